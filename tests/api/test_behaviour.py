"""Expected results on each engine. The tests share two models, since a fit on Spark is slow."""

import re
import unicodedata

import duckdb
import pandas as pd
import pytest
from pytest import approx
from support.tables import load_electronics, make_electronics_samples

import awps_sql as awps
from awps_sql.encoding import encoder

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::awps_sql.AwpsWarning")

# Even rows are of class "a" and odd rows of "b", and every attribute determines the class.
MIXED = """
    SELECT [1.5, 2.5][k]::DOUBLE AS amount, [NULL, 1.5][k]::DOUBLE AS gap, ['yes', 'no'][k] AS flag,
        [1, 0][k] AS bit, [DATE '2020-01-01', DATE '2021-01-01'][k] AS day, ['007', '010'][k] AS code,
        ['007', '7'][k] AS twin, ['AAA', 'Aaa'][k] AS grade, ['Café', 'Bar'][k] AS place,
        's' || i % 40 AS shop, i % 40 AS aisle, k AS floor, ['a', 'b'][k] AS y
    FROM (SELECT range AS i, range % 2 + 1 AS k FROM range(400))
"""
# A row of each class as text, with the raw values of training.
COLUMNS = ["amount", "gap", "flag", "bit", "day", "code", "twin", "grade", "place", "shop", "aisle", "floor"]
BASE_ROWS = {
    "a": ["1.5", None, "yes", "1", "2020-01-01", "007", "007", "AAA", "Café", "s0", "0", "1"],
    "b": ["2.5", "1.5", "no", "0", "2021-01-01", "010", "7", "Aaa", "Bar", "s1", "1", "2"],
}


def create_table(engine_client, rows):
    """Creates a table from a frame or a DuckDB query, and returns its name."""
    with duckdb.connect() as con:
        (con.sql(rows) if isinstance(rows, str) else con.from_df(rows)).create("given")
        return engine_client.copy_table(con, "given")


def create_variant_table(engine_client, changes):
    """A table of text: for each (class, column, cell), that class's base row with the cell replaced."""
    rows = [
        dict(zip(COLUMNS, BASE_ROWS[label], strict=True)) | {column: cell} for label, column, cell in changes
    ]
    return create_table(engine_client, pd.DataFrame(rows, dtype="string"))


def fit_model(engine_client, table, target, name, method="paper", **options):
    return awps.fit(table, target, db=engine_client.db, name=name, method=method, estimate=False, **options)


@pytest.fixture(scope="module")
def trace_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("traces")


@pytest.fixture(scope="module")
def training_table(engine_client):
    return create_table(engine_client, load_electronics())


@pytest.fixture(scope="module")
def samples(engine_client):
    return create_table(engine_client, make_electronics_samples())


@pytest.fixture(scope="module")
def paper_model(engine_client, training_table, trace_directory):
    with fit_model(
        engine_client,
        training_table,
        "buys_computer",
        "worked",
        trace=trace_directory / f"{engine_client.dialect}.sql",
    ) as model:
        yield model


@pytest.fixture(scope="module")
def mixed_model(engine_client):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "_MAX_INLINED_VALUES", 32)
        model = fit_model(
            engine_client,
            create_table(engine_client, MIXED),
            "y",
            "mixed",
            keep=len(COLUMNS),
            categorical=["aisle", "floor"],
        )
    with model:
        yield model


def test_the_papers_worked_example(paper_model, samples):
    attributes = paper_model.attributes
    assert list(attributes.attribute) == ["age", "income", "credit_rating", "student"]
    assert list(attributes.score) == approx([0.504767, 0.479096, 0.354854, 0.340608], abs=1e-6)
    assert list(attributes.weight) == approx([0.4, 0.3, 0.2, 0.1])
    assert list(attributes.selected) == [True, True, True, False]
    scores = paper_model.scores(samples)
    assert list(scores["class"]) == ["yes", "no"] * 2
    assert list(scores.pattern_score) == approx([0.60, 0.55, 0.58, 0.50])


def test_kinds_and_joined_lookups(mixed_model):
    kinds = dict.fromkeys(COLUMNS, "category") | dict.fromkeys(["amount", "gap", "bit"], "number")
    assert dict(mixed_model.attributes[["attribute", "kind"]].values) == kinds | {
        "flag": "boolean",
        "day": "date",
    }
    joined = {column.attribute.name for column in mixed_model.fitted.columns if column.is_joined}
    assert joined == {"shop", "aisle"}


def test_text_matches_training_values(engine_client, mixed_model):
    same = [
        *(("a", "amount", cell) for cell in (" 1.50 ", "15e-1")),
        *(("a", "gap", cell) for cell in ("", "?", "NaN", " n/a ")),
        *(("a", "flag", cell) for cell in ("T", "1", " true")),
        ("b", "flag", "N"),
        ("b", "bit", "false"),
        ("a", "day", "2020-01-01T00:00:00"),
        ("b", "day", "2021-01-01 02:00:00+02"),
        ("a", "code", "7"),
        ("b", "grade", " Aaa "),
        ("a", "place", "CAFÉ"),
        ("b", "shop", " S1"),
        ("b", "aisle", "1.0"),
        ("b", "floor", "2.00"),
    ]
    different = [
        ("a", "amount", None),
        ("b", "gap", "?"),
        ("a", "flag", "perhaps"),
        ("a", "twin", "7"),
        ("b", "twin", "007"),
        ("a", "grade", "Aaa"),
        ("b", "grade", "AAA"),
        *(("a", "shop", cell) for cell in ("s2", "s40", None)),
        *(("a", "aisle", cell) for cell in ("2", "0.5", "many")),
        ("a", "floor", "1.5"),
    ]
    # Spark has no function for Unicode forms.
    (different if engine_client.dialect == "spark" else same).append(
        ("a", "place", unicodedata.normalize("NFD", "Café"))
    )
    changes = same + different
    scored = mixed_model.predict(create_variant_table(engine_client, changes))
    assert list(scored.predicted_y) == [label for label, _, _ in changes]
    unmatched = dict(zip(changes, len(COLUMNS) - scored.match_count, strict=True))
    assert unmatched == dict.fromkeys(same, 0) | dict.fromkeys(different, 1)


def test_other_types_match_training_values(engine_client, mixed_model):
    rows = f"""
        SELECT * REPLACE (
            amount::DECIMAL(5, 2) AS amount, coalesce(gap, 'NaN') AS gap, y = 'a' AS flag, y = 'a' AS bit,
            day::TIMESTAMP AS day, code::INTEGER AS code, aisle::DOUBLE AS aisle, floor::FLOAT AS floor
        ) FROM ({MIXED}) LIMIT 40
    """
    scored = mixed_model.predict(create_table(engine_client, rows))
    assert list(scored.predicted_y) == ["a", "b"] * 20
    assert set(scored.match_count) == {len(COLUMNS)}


@pytest.mark.parametrize(("column", "kind"), [("amount", "numbers"), ("day", "dates")])
def test_an_unparsable_value_is_reported(engine_client, mixed_model, column, kind):
    with pytest.raises(awps.InputError) as caught:
        mixed_model.predict(create_variant_table(engine_client, [("a", column, "many")]))
    assert str(caught.value) == f'column "{column}" holds {kind}, but has the value "many"'


def test_common_labels_that_differ_by_case_are_rejected(engine_client):
    grades = create_table(engine_client, pd.DataFrame({"x": list("pqr") * 20, "y": list("AaB") * 20}))
    with pytest.raises(awps.InputError, match=r'"A" and "a".*--case'):
        fit_model(engine_client, grades, "y", "grades")


def test_drift_of_no_rows_is_an_error(paper_model, training_table):
    with pytest.raises(awps.InputError, match="no rows"):
        paper_model.drift(f"SELECT * FROM {training_table} WHERE 1 = 0")


def test_labels_of_which_none_is_a_class_are_an_error(paper_model, samples):
    with pytest.raises(awps.InputError, match=r'none of the labels.*"maybe"'):
        paper_model.evaluate(f"SELECT *, 'maybe' AS buys_computer FROM {samples}")


def test_the_plain_query_runs_unmodified(engine_client, paper_model, samples):
    plain = engine_client.fetch_frame(paper_model.sql("plain", samples))
    assert list(plain["class"]) == ["yes", "no"] * 2
    assert list(plain.match_count) == [2] * 4
    assert list(plain.average_pattern_score) == approx([0.60, 0.55, 0.58, 0.50])
    assert list(plain.wins) == [True, False] * 2


@pytest.mark.slow_on_spark
def test_printed_sql_runs_unmodified_until_a_refit(engine_client):
    # Spark plans a CTE anew wherever it is read, which makes the query of `paper` too slow for a test.
    model = fit_model(
        engine_client,
        create_table(engine_client, pd.DataFrame({"x": list("pq") * 4, "y": list("ab") * 4})),
        "y",
        "printed",
        "naive_bayes",
    )
    with model:
        rows = create_table(engine_client, pd.DataFrame({"x": list("pqqp"), "y": list("abbb")}))
        predict = model.sql("predict", rows)
        assert list(engine_client.fetch_frame(predict).predicted_y) == list("abba")
        assert (
            engine_client.fetch_frame(model.sql("evaluate", rows)).set_index("metric").value["accuracy"]
            == 0.75
        )
        model.refit()
    with pytest.raises(Exception, match="is for another fit"):
        engine_client.fetch_frame(predict)


def test_a_trace_records_statements(engine_client, paper_model, samples, trace_directory):
    def read_statements(path):
        return re.findall(r"(?ms)^-- (\S+): \d+\.\d+ s\n(.*?);$", path.read_text())

    fit_statements = read_statements(trace_directory / f"{engine_client.dialect}.sql")
    assert {"encode/kinds/parsed", "saving"} <= {stage for stage, _ in fit_statements}
    for out in (None, trace_directory / f"{engine_client.dialect}.csv"):
        paper_model.predict(samples, out=out, trace=trace_directory / "scoring.sql")
        # The statement that gives the rows, and not only one that asks for their types.
        texts = [
            text for _, text in read_statements(trace_directory / "scoring.sql") if "LIMIT 0" not in text
        ]
        assert any("predicted_buys_computer" in text for text in texts)
