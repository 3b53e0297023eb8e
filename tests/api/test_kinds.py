"""A column is read the same way in training and in scoring, whatever type it comes in."""

import numpy as np
import pandas as pd
import pytest
from support.models import FAST_OPTIONS, get_small_options
from support.tables import make_customers

import awps_sql as awps
from awps_sql.encoding import values


@pytest.fixture(params=["graded", "paper"])
def method_options(request):
    return get_small_options(request.param)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trained", "scored", "kind"),
    [
        (("1", "2"), ("1.0::DOUBLE", "2.0::DOUBLE"), "number"),
        (("1.0::DOUBLE", "2.0::DOUBLE"), ("'1'", "' 2 '"), "number"),
        (("0.1::FLOAT", "0.2::FLOAT"), ("0.1::DOUBLE", "0.20::DECIMAL(5, 2)"), "number"),
        (("'yes'", "'no'"), ("true", "false"), "boolean"),
        (("true", "false"), ("'T'", "'f'"), "boolean"),
        (("true", "false"), ("1", "0"), "boolean"),
        (("1", "0"), ("true", "false"), "number"),
        (("'a'::ENUM('a', 'b')", "'b'::ENUM('a', 'b')"), ("' A'", "'B '"), "category"),
        (("DATE '2020-01-01'", "DATE '2021-01-01'"), ("'2020-01-01'", "'2021-01-01T00:00:00'"), "date"),
        (("'2020-01-01'", "'2021-01-01'"), ("TIMESTAMP '2020-01-01 00:00:00'", "DATE '2021-01-01'"), "date"),
        (("'007'", "'010'"), ("7", "10"), "category"),
        (("'007'", "'7'"), ("'007'", "'7'"), "category"),
        (("'a b'", "'c'"), ("'a' || chr(160) || 'b'", "'c'"), "category"),
        (("1.5", "1234567890123456::DOUBLE"), ("2", "1e16"), "number"),
        (("'F'", "'M'"), ("'f'", "'m'"), "category"),
        (("'inf'::DOUBLE", "1.0"), ("'inf'::DOUBLE", "'-inf'::DOUBLE"), "number"),
        (("NULL", "1.5"), ("'nan'::DOUBLE", "1.5"), "number"),
        (("NULL", "1.5"), ("'?'", "'1.5'"), "number"),
        (("9007199254740993", "9007199254740992"), ("'9007199254740993'", "'9007199254740992'"), "category"),
    ],
)
def test_scoring_types_match_training_types(con, trained, scored, kind):
    train = f"SELECT x, label FROM (VALUES ({trained[0]}, 'a'), ({trained[1]}, 'b')) v(x, label), range(8)"
    model = awps.fit(train, "label", db=con, method="paper")
    assert list(model.attributes.kind) == [kind]
    con.execute(f'CREATE TABLE new AS FROM (VALUES ({scored[0]}), ({scored[1]})) v(" X")')
    assert list(model.predict("new").predicted_label) == ["a", "b"]
    actual = con.execute("SELECT predicted_label, match_count FROM awps_model.predict('new')").fetchall()
    assert actual == [("a", 1), ("b", 1)]


def test_categorical_numbers_match_by_value():
    model = awps.fit(
        pd.DataFrame({"x": [1, 2, 3] * 4, "y": list("aba") * 4}), "y", method="paper", categorical="x"
    )
    assert list(model.attributes.kind) == ["category"]
    assert list(model.predict(pd.DataFrame({"x": ["2.0", "3", "2.5"]})).match_count) == [1, 1, 0]


def test_merged_raw_values_are_reported():
    table = pd.DataFrame({"town": ["Oslo", "oslo ", "Oslo", "Rome"], "y": ["A", "a", "A", "b"]})
    model = awps.fit(table, "y", **FAST_OPTIONS)
    assert 'Merged spellings in "town": "Oslo" and "oslo ".' in model.notes
    assert list(model.classes["class"]) == ["A", "b"]


def test_text_in_a_number_column_is_reported(con):
    table = make_customers()
    model = awps.fit(table, "churned", db=con, **FAST_OPTIONS)
    invalid_rows = table.astype({"tenure": str})
    invalid_rows.loc[7, "tenure"] = "twelve"
    con.register("spoiled", invalid_rows)
    for attempt in (
        lambda: awps.fit(invalid_rows, "churned", **FAST_OPTIONS),
        lambda: model.predict(invalid_rows),
    ):
        with pytest.raises(awps.InputError, match=r'"tenure".*"twelve"'):
            attempt()
    with pytest.raises(Exception, match=r'"tenure".*"twelve"'):
        con.execute("FROM awps_model.predict('spoiled')").fetchall()


def test_missing_column_is_named_and_extra_ones_pass(method_options):
    table = make_customers(100)
    model = awps.fit(table, "churned", **method_options)
    with pytest.raises(awps.InputError, match='no column "tenure"'):
        model.predict(table.drop(columns="tenure"))
    extra = table.assign(note=[[1]] * len(table)).set_axis(table.index[::-1])
    pd.testing.assert_frame_equal(model.predict(extra)[extra.columns], extra)


def test_unseen_and_empty_rows_are_answered_and_flagged(method_options):
    train = pd.DataFrame({"a": list("xxyyx") * 4, "b": list("ppqqp") * 4, "y": list("kkllk") * 4})
    model = awps.fit(train, "y", **method_options)
    rows = pd.DataFrame({"a": ["new", None, "other", "newer", "y"], "b": ["new", None, "q2", "q3", "q"]})
    with pytest.warns(awps.AwpsWarning, match='80% of the values in "[ab]" were never seen'):
        scored = model.predict(rows)
    assert list(scored.predicted_y) == list("kkkkl")
    assert list(scored.is_outlier) == [True] * 4 + [False]


@pytest.mark.parametrize(
    "labels",
    [["NULL", "None"], [10, 20], [True, False], [1.5, 2.5], list(pd.to_datetime(["2020", "2021"]))],
)
def test_labels_come_back_in_their_type(labels):
    table = pd.DataFrame({"x": [f"v{i}" for i in range(len(labels))] * 6, "y": labels * 6})
    scored = awps.fit(table, "y", **FAST_OPTIONS).predict(table)
    assert list(scored.predicted_y) == labels * 6
    assert scored.predicted_y.dtype.kind == table.y.dtype.kind


def test_unlabelled_rows_are_counted():
    model = awps.fit(pd.DataFrame({"x": list("abab"), "y": [1.0, 2.0, np.nan, None]}), "y", **FAST_OPTIONS)
    assert (model.info["training_rows"], model.info["unlabelled_rows"]) == (2, 2)


@pytest.mark.parametrize(
    ("select", "message"),
    [
        ("SELECT 1 x, 1 y WHERE false", "no rows"),
        ("SELECT 1 x, 1 y", "only one class"),
        ("SELECT range x, 'a' y FROM range(9)", "only one class"),
        ("SELECT range x, NULL y FROM range(9)", "empty in every row"),
        ("SELECT range % 3 x, range % 50 / 7 y FROM range(500)", "continuous"),
        ("SELECT range % 3 x, 'c' || range y FROM range(500)", "an ID"),
        ("SELECT range % 2 y FROM range(9)", "no column to learn from"),
        ("SELECT range % 3 x, range % 2001 y FROM range(9000)", "limit is 2,000"),
        ("SELECT repeat('x', 100001) x, range % 2 y FROM range(4)", "limit is 100,000"),
        ('SELECT 1 x, 2 "x ", range % 2 y FROM range(4)', "same name"),
        ("SELECT 1 x, 2 y; DROP TABLE t", "single SELECT"),
        ("SELECT " + ", ".join(f"1 c{i}" for i in range(2001)) + ", 1 y", "limit is 2,000"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_fitted_is_rejected(select, message):
    with pytest.raises(awps.InputError, match=message):
        awps.fit(select, "y")


def test_degenerate_columns_and_a_class_of_one(method_options):
    table = make_customers(60).assign(constant=1, empty=None, huge=[np.inf, -np.inf, 1e308] * 20)
    table.loc[0, "churned"] = "maybe"
    model = awps.fit(table, "churned", **method_options)
    assert model.scores(table).groupby("row_id").probability.sum().to_numpy() == pytest.approx(1)
    assert len(model.predict(table.head(0))) == 0


def test_only_constant_columns_give_the_largest_class(method_options):
    table = pd.DataFrame({"x": 1, "z": None, "y": list("abb") * 10})
    assert set(awps.fit(table, "y", **method_options).predict(table).predicted_y) == {"b"}


def test_uninformative_high_cardinality_columns_are_excluded(monkeypatch):
    monkeypatch.setattr(values, "_HIGH_CARDINALITY", 500)
    random, rows = np.random.default_rng(0), 6000
    y, draws = random.random(rows) < 0.5, random.integers(0, 2000, (4, rows))
    # Too few rows are informative for a test of the whole column to be significant.
    is_informative = y & (np.arange(rows) < 90)
    columns = {
        "noise": draws[0],
        "kept": draws[1],
        "few_tell": np.where(is_informative, -1, draws[2]),
        "all_tell": draws[3] // 2 * 2 + (y ^ (random.random(rows) < 0.2)),
        "few_values": draws[0] % 400,
    }
    table = pd.DataFrame(columns).map("v{}".format).assign(y=y)
    with awps.fit(table, "y", method="naive_bayes", include=["kept"], estimate=False) as model:
        assert set(columns) - set(model.attributes.attribute) == {"noise"}
        assert any(note.startswith('Left out "noise": its many values say nothing') for note in model.notes)


def test_identifiers_are_excluded():
    table = make_customers().assign(
        customer_id=lambda t: t.index * 977, mail=lambda t: [f"u{i}@x" for i in t.index]
    )
    model = awps.fit(table, "churned", **FAST_OPTIONS)
    assert set(model.attributes.attribute) == set(make_customers().columns) - {"churned"}
    assert len(model.predict(make_customers(5))) == 5


SPECIAL_NAMES = [
    "order",
    "first name",
    "a.b",
    "it's",
    '"q"',
    "class",
    "score",
    "年齢",
    "É" * 100,
    "source",
    "row_id",
]
SPECIAL_NAMES += [
    "x'); DROP TABLE t; --",
    "$input",
    "⟦table:kinds⟧",
    "a1",
    "(a|b)*",
    "prefix",
    "back\\slash",
    "new\nline",
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "method"),
    [
        *((table, "paper") for table in ("input", "cells", "by_row", "select")),
        *((table, "graded") for table in ("awps_input", "patterns", "my table")),
    ],
)
def test_any_names_and_values(con, table, method):
    frame = pd.DataFrame(
        {name: [name, "'; --"] * 6 for name in SPECIAL_NAMES} | {"la'b\"el": ["it's", '"'] * 6}
    )
    con.from_df(frame).create(f'"{table}"')
    model = awps.fit(table, "la'b\"el", name="o'dd \"name", db=con, method=method)
    assert list(model.predict(table)["predicted_la'b\"el"]) == ["it's", '"'] * 6
    actual = con.execute(f"""FROM "awps_o'dd ""name".predict('"{table}"')""").df()
    pd.testing.assert_frame_equal(actual, model.predict(table))


@pytest.mark.slow
def test_frames_of_every_kind(con):
    import duckdb
    import polars
    import pyarrow

    table = make_customers(100)
    expected = list(
        awps.fit(table, "churned", binning="quantile", **FAST_OPTIONS).predict(table).predicted_confidence
    )
    arrow = pyarrow.Table.from_pandas(table)
    frames = [arrow, polars.from_arrow(arrow), polars.from_arrow(arrow).lazy(), con.from_df(table)]
    for frame in [
        *frames,
        duckdb.from_df(table),
        table.astype({"contract": "category", "churned": "category"}),
    ]:
        assert (
            list(
                awps.fit(frame, "churned", db=con, binning="quantile", **FAST_OPTIONS)
                .predict(frame)
                .predicted_confidence
            )
            == expected
        )


def test_a_collation_hides_no_raw_value(con):
    con.execute("CREATE TABLE t (x VARCHAR COLLATE NOACCENT, y VARCHAR COLLATE NOACCENT)")
    con.execute("INSERT INTO t SELECT ['é', 'e'][range % 2 + 1] AS x, x FROM range(12000)")
    scored = awps.fit("t", "y", db=con, method="paper").predict("t")
    assert list(scored.predicted_y) == list(scored.x)
