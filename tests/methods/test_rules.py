import numpy as np
import pandas as pd
import pytest
from reference.rules import OrderedReference, Reference, format_rule
from support.tables import DATASETS, make_categories, make_customers

import awps_sql as awps
from awps_sql.errors import OptionError
from awps_sql.methods.rules import mining

WEATHER = DATASETS / "weather.csv"
SPECIAL_TEXT = "it's ${x} */ -- \\ $1"


def fit_rules(source, target="label", **options):
    return awps.fit(source, target, method="rules", **{"estimate": False} | options)


def list_view_rules(view):
    return list(zip(view.conditions, view["class"], view.support, view.confidence, strict=True))


def list_reference_rules(rules, row_count):
    return [
        (format_rule(rule), rule.label, rule.hits / row_count, rule.hits / rule.matches) for rule in rules
    ]


@pytest.mark.parametrize(("support", "coverage", "mined", "kept"), [(0.05, 0.8, 72, 5), (0.1, 1.0, 21, 6)])
def test_the_weather_table_gives_the_sources_counts(support, coverage, mined, kept):
    model = fit_rules(WEATHER, "play", support=support, confidence=0.8, coverage=coverage)
    candidates, rules = model.view("candidate_rules"), model.view("rules")
    assert list(candidates["rank"]) == list(range(1, mined + 1))
    assert list_view_rules(candidates)[0] == ("outlook=overcast", "yes", 4 / 14, 1)
    assert list_view_rules(candidates)[-1] == ("humidity=normal", "yes", 6 / 14, 6 / 7)
    assert list(rules) == ["rank", "conditions", "class", "support", "confidence", "coverage"]
    assert list(rules.coverage * 14) == pytest.approx([4, 7, 10, 11, 12, 14][:kept])


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        pytest.param((150, 6, 3), {"coverage": 1.0}, id="several batches and over 63 rules"),
        pytest.param((60, 5, 4), {"confidence": 0.25, "support": 0.04}, id="one set, several classes"),
        pytest.param((80, 7, 2, 2), {"max_conditions": 6, "support": 0.02}, id="six conditions"),
        pytest.param(
            (84, 3, 2), {"max_conditions": 1, "support": 0.07, "confidence": 0.5}, id="one condition"
        ),
        pytest.param((9000, 3, 3), {"confidence": 0.5}, id="many duplicates"),
        pytest.param((9000, 8, 2, 4), {"max_conditions": 3, "coverage": 0.8}, id="wide blocks"),
        pytest.param((120, 40, 2), {"max_conditions": 2}, id="keys of two words"),
        pytest.param((100, 3, 3), {"support": 0.9}, id="no rule"),
    ],
)
def test_rules_and_predictions_match_the_reference(shape, options):
    table = make_categories(*shape)
    assert_matches(
        table, shape, fit_rules(table, **{"coverage": 0.9} | options), Reference(table, "label", **options)
    )


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        pytest.param((400, 4, 3), {}, id="several passes"),
        pytest.param((9000, 3, 3), {"max_rules": 7}, id="cut short"),
        pytest.param((200, 5, 4), {"confidence": 0.7, "support": 0.02}, id="sure rules only"),
        pytest.param((100, 3, 3), {"support": 0.9}, id="no rule"),
    ],
)
def test_the_ordered_list_matches_the_reference(shape, options):
    table = make_categories(*shape)
    assert_matches(table, shape, fit_rules(table, **options), OrderedReference(table, "label", **options))


def test_random_labels_select_few_rules():
    table = make_categories(300, 5, 2)[:300]
    model = fit_rules(table.assign(label=np.random.default_rng(5).permutation(table.label)))
    assert len(model.view("rules")) < 4 < len(model.view("candidate_rules"))


def assert_matches(table, shape, model, reference):
    assert list_view_rules(model.view("candidate_rules")) == list_reference_rules(reference.mined, len(table))
    assert list_view_rules(model.view("rules")) == list_reference_rules(reference.kept, len(table))
    assert list(model.view("rules").coverage) == [float(share) for share in reference.coverages]
    assert list(model.view("fallback").default_class) == [reference.default]

    # One more value than training had, and more missing ones.
    new = make_categories(100, *shape[1:3], values=5, seed=1, missing=0.2).drop(columns="label")
    new = pd.concat([new, table.drop(columns="label").head(300)], ignore_index=True)
    rows = new.to_dict("records")
    predictions = [reference.predict(row) for row in rows]
    assert list(model.predict(new).predicted_label) == predictions

    scores = model.scores(new).pivot(index="row_id", columns="class", values="probability")
    assert list(scores.idxmax(axis="columns")) == predictions
    assert ((scores > 0) & (scores < 1)).all(axis=None)
    assert np.allclose(scores.sum(axis="columns"), 1)

    lines = model.explain(new)
    assert list(zip(lines.row_id, lines.conditions, lines["class"], strict=True)) == [
        (number, *line)
        for number, row in enumerate(rows, 1)
        for line in [(format_rule(rule), rule.label) for rule in reference.list_matching_rules(row)]
        or [("(default)", reference.default)]
    ]


def test_a_rules_probability_is_its_smoothed_confidence():
    model = fit_rules(WEATHER, "play", support=0.1, confidence=0.8)
    overcast = model.predict(WEATHER).iloc[2]
    assert overcast.predicted_confidence == pytest.approx((4 + 2 * 9 / 14) / (4 + 2), abs=1e-5)


def test_support_is_not_rounded_up_by_floating_point():
    table = pd.DataFrame({"x": ["rare"] * 7 + ["common"] * 93, "label": ["a"] * 7 + ["b"] * 93})
    assert "x=rare" in list(fit_rules(table, support=0.07).view("candidate_rules").conditions)


def test_numbers_are_named_by_their_ranges_and_the_end_bins_are_open():
    ages = list(range(20, 60)) * 2
    model = fit_rules(pd.DataFrame({"age": ages, "label": [int(age >= 40) for age in ages]}))
    assert list_view_rules(model.view("rules")) == [("age 20 to 39", 0, 0.5, 1)]
    assert list(model.predict(pd.DataFrame({"age": [3, 39.5, 39.6, 99]})).predicted_label) == [0, 0, 1, 1]


def test_row_and_column_order_change_nothing():
    table = make_customers()
    shuffled = table.sample(frac=1, random_state=1)[table.columns[::-1]]
    pd.testing.assert_frame_equal(
        fit_rules(table, "churned", estimate=True).view("rules"), fit_rules(shuffled, "churned").view("rules")
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"support": 0.05, "coverage": 0.9},
            'No rule predicts "d", so it is only the default. It has 4 row(s) and a rule needs 6',
        ),
        ({"coverage": 0.8}, 'No rule predicts "d", so it is never the answer. Better rules reached'),
        ({"max_rules": 1}, 'No rule predicts "c", so it is never the answer. No rule for it was selected'),
        ({"support": 0.9}, "No rule has enough support"),
    ],
)
def test_fit_reports_a_class_that_no_rule_reaches(options, message):
    letters = list("a" * 60 + "b" * 35 + "c" * 10 + "d" * 4)
    notes = fit_rules(pd.DataFrame({"x": letters, "label": letters}), **options).notes
    assert any(message in note for note in notes), notes
    assert not any('predicts "a"' in note for note in notes)


def test_too_many_candidates_are_rejected_before_counting(con):
    with pytest.raises(OptionError, match=r"sets of 3 conditions. Lower --max-conditions to 2 .* --support"):
        fit_rules(make_categories(30, 400, 2, values=2), db=con)
    assert awps.models(con).empty


@pytest.mark.parametrize("limit", ["_MAX_SUPPORT_COUNTS", "_MAX_WORDS_COUNTED", "_MAX_WORDS_STORED"])
def test_each_limit_rejects(limit, monkeypatch):
    monkeypatch.setattr(mining, limit, 10)
    with pytest.raises(OptionError, match="too large"):
        fit_rules(WEATHER, "play")


@pytest.mark.parametrize(
    "option", [{"support": 5}, {"confidence": -1}, {"coverage": 0}, {"max_conditions": 0}, {"max_rules": 0}]
)
def test_bad_options_are_reported(option):
    with pytest.raises(OptionError, match=next(iter(option))):
        fit_rules(WEATHER, "play", **option)


def test_the_command_line_shows_the_rules(cli):
    cli("fit", "w", WEATHER, "--target", "play", "--db", "x.duckdb", "--method", "rules", "--support", "0.1")
    assert "outlook=overcast" in cli("show", "w", "--db", "x.duckdb").stdout


def make_mixed_table(rows, seed):
    """A column of every kind, each of which the label depends on."""
    table, random = make_customers(rows, seed), np.random.default_rng(seed)
    table["Plan name"] = random.choice([SPECIAL_TEXT, " Ünï ", "basic"], rows)
    table["zip"] = random.choice(["007", "012", "345"], rows)
    table["floor"] = random.integers(1, 4, rows)
    table["flag"] = random.integers(0, 2, rows)
    table.loc[(table.joined > "2022-01-01") & (table.flag == 1), "churned"] = SPECIAL_TEXT
    table["joined"] = table.joined.dt.date
    return table


@pytest.fixture(scope="module", params=[1.0, None], ids=["by coverage", "ordered"])
def exported(request):
    """A model, new rows, and its predictions for them."""
    with fit_rules(
        make_mixed_table(600, 0), "churned", categorical="floor", positive="yes", coverage=request.param
    ) as model:
        assert model.attributes.selected.sum() > (8 if request.param else 4)
        new = make_mixed_table(150, 1).drop(columns="churned").assign(number=range(150))
        new.loc[:9, "zip"] = "7"
        new.loc[10:19, "contract"] = "YEARLY "
        new.loc[20:24, "contract"] = "weekly"
        new.loc[25:29, "tenure"] = 500
        new.loc[30, ["contract", "Plan name", "zip"]] = None
        yield model, new, model.predict(new)


def assert_same_predictions(actual, expected):
    actual = actual.sort_values("number", ignore_index=True)
    assert list(actual) == list(expected)
    assert list(actual.predicted_churned) == list(expected.predicted_churned)
    for column in ("predicted_confidence", "positive_probability"):
        assert list(actual[column]) == pytest.approx(list(expected[column]), abs=1e-11)


def list_tuples(table):
    return [tuple(row) for row in table.astype(object).where(table.notna(), None).to_numpy().tolist()]


def test_the_exported_select_needs_no_model(exported, con):
    model, new, predictions = exported
    con.from_df(new).create("new_rows")
    assert_same_predictions(con.sql(model.export(select="new_rows")).df(), predictions)


def test_the_stored_macro_agrees(exported):
    model, new, predictions = exported
    model.connection.from_df(new).create("new_rows")
    assert_same_predictions(model.connection.sql("FROM awps_model.predict('new_rows')").df(), predictions)


def test_a_model_with_no_rule_exports_its_default(con):
    table = pd.DataFrame({"x": list("abab" * 3), "label": [7, 7, 8, 8] * 2 + [7] * 4})
    con.from_df(table).create("new_rows")
    assert con.sql(fit_rules(table, confidence=1).export()).df().predicted_label.tolist() == [7] * 12


COLUMN_TYPES = ("INT", "FLOAT8", "TEXT", "BOOLEAN", "DATE", "TEXT", "TEXT", "INT", "INT", "INT")


@pytest.mark.engines
def test_the_exported_select_runs_on_postgres(exported, postgres_url):
    import psycopg

    model, new, predictions = exported
    with psycopg.connect(postgres_url) as connection:
        columns = ", ".join(f'"{name}" {kind}' for name, kind in zip(new, COLUMN_TYPES, strict=True))
        connection.execute(f"CREATE TEMPORARY TABLE new_rows ({columns})")
        with connection.cursor().copy("COPY new_rows FROM STDIN") as copy:
            for row in list_tuples(new):
                copy.write_row(row)
        actual = connection.execute(model.export(select="new_rows", dialect="postgres"))
        names = [column.name for column in actual.description]
        assert_same_predictions(pd.DataFrame(actual.fetchall(), columns=names), predictions)


@pytest.mark.engines
def test_the_exported_select_runs_on_spark(exported, spark):
    model, new, predictions = exported
    kinds = [{"FLOAT8": "DOUBLE", "TEXT": "STRING"}.get(kind, kind) for kind in COLUMN_TYPES]
    columns = ", ".join(f"`{name}` {kind}" for name, kind in zip(new, kinds, strict=True))
    spark.createDataFrame(list_tuples(new), columns).createOrReplaceTempView("new_rows")
    actual = spark.sql(model.export(select="new_rows", dialect="spark"))
    assert_same_predictions(pd.DataFrame(actual.collect(), columns=actual.columns), predictions)


@pytest.mark.engines
@pytest.mark.parametrize("server", ["postgres_url", "spark"])
@pytest.mark.parametrize(
    ("kind", "options"), [(Reference, {"coverage": 0.9}), (OrderedReference, {"max_rules": 3})]
)
@pytest.mark.slow_on_spark
def test_other_engines_fit_the_same_rules(server, kind, options, request):
    # Under 20 rows there is only one fit, which keeps Spark's run short.
    table = make_categories(16, 5, 3)
    rows = ", ".join(
        "(" + ", ".join("NULL" if cell is None else f"'{cell}'" for cell in row) + ")"
        for row in list_tuples(table)
    )
    source = f"SELECT * FROM (VALUES {rows}) AS v ({', '.join(table)})"
    db, reference = request.getfixturevalue(server), kind(table, "label", **options)
    with fit_rules(source, db=db, name="jb", **options) as model:
        assert list_view_rules(model.view("candidate_rules")) == list_reference_rules(
            reference.mined, len(table)
        )
        assert list_view_rules(model.view("rules")) == list_reference_rules(reference.kept, len(table))
        actual = model.predict(source)
        expected = [reference.predict(row) for row in actual[list(table)].to_dict("records")]
        assert list(actual.predicted_label) == expected
    awps.drop("jb", db)
