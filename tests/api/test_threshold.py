"""Choosing and saving a decision threshold, and abstaining below `min_confidence`."""

import json

import duckdb
import pandas as pd
import pytest
from pytest import approx
from reference.decisions import enumerate_thresholds, make_payments
from sklearn.metrics import precision_recall_curve
from support.tables import make_categories

import awps_sql as awps
from awps_sql.scoring import source_rows

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
COUNTS = ["flagged", "true_positives", "false_positives", "false_negatives"]
STREAMING = {"method": "graded", "rounds": 0, "vote": "no"}
CASES = {
    "rare": (make_payments(1500, 0), make_payments(1200, 1), "fraud", STREAMING),
    "tied": (
        make_payments(1500, 0, coarse=True),
        make_payments(1200, 1, coarse=True),
        "fraud",
        {"method": "naive_bayes"},
    ),
    # Its probabilities include 0 and 1.
    "many": (
        make_categories(300, 5, 4),
        make_categories(300, 5, 4, seed=1),
        "label",
        {"method": "paper", "positive": "k002"},
    ),
    "rules": (
        make_categories(200, 4, 3),
        make_categories(150, 4, 3, seed=1),
        "label",
        {"method": "rules", "positive": "k001"},
    ),
}


@pytest.fixture(scope="module", params=CASES)
def model(request):
    """Its database has the labelled table `holdout`."""
    training_rows, holdout, target, options = CASES[request.param]
    with duckdb.connect() as con:
        con.from_df(holdout.rename(columns={target: "y"})).create("holdout")
        yield awps.fit(
            training_rows.rename(columns={target: "y"}), "y", name="m", db=con, estimate=False, **options
        )


@pytest.fixture(scope="module")
def scored(model):
    rows = model.predict("holdout")
    return rows.assign(is_positive=rows.y == model.info["positive_class"])


@pytest.fixture(scope="module")
def candidates(scored):
    return enumerate_thresholds(scored.positive_probability, scored.is_positive)


def assert_flags(model, selection, expected):
    assert [selection[name] for name in COUNTS] == list(expected[COUNTS])
    # Rounded as it is printed.
    rows = model.predict("holdout", threshold=float(f"{selection['threshold']:.12f}"))
    flagged = rows[rows.predicted_y == model.info["positive_class"]]
    assert (len(flagged), (flagged.y == flagged.predicted_y).sum()) == (
        selection["flagged"],
        selection["true_positives"],
    )


@pytest.mark.parametrize(("cost_fp", "cost_fn"), [(0.1, 0.1), (5, 100), (1e6, 1), (1, 1e6)])
def test_the_threshold_minimizes_cost(model, scored, candidates, cost_fp, cost_fn):
    selection = model.threshold("holdout", cost_fp=cost_fp, cost_fn=cost_fn)
    costs = (cost_fp * candidates.false_positives + cost_fn * candidates.false_negatives).round(6)
    assert_flags(model, selection, candidates.loc[costs.idxmin()])
    is_flagged = scored.predicted_y == model.info["positive_class"]
    current = (
        cost_fp * (is_flagged & ~scored.is_positive).sum()
        + cost_fn * (~is_flagged & scored.is_positive).sum()
    )
    assert (selection["cost"], selection["current_cost"]) == approx((costs.min(), current))


@pytest.mark.parametrize(("goal", "other"), [("precision", "recall"), ("recall", "precision")])
def test_a_goal_is_met_with_the_best_of_the_other(model, scored, candidates, goal, other):
    curve = precision_recall_curve(scored.is_positive, scored.positive_probability)
    curve = pd.DataFrame({"precision": curve[0][:-1], "recall": curve[1][:-1]})[curve[2] > 0]
    # A level that one threshold meets exactly, and one between two thresholds.
    for level in (candidates[goal][len(candidates) // 2], 0.87 * candidates[goal].max()):
        selection, feasible = (
            model.threshold("holdout", **{goal: level}),
            candidates[candidates[goal] >= level],
        )
        best = feasible.sort_values([other, "true_positives"], ascending=False, kind="stable").iloc[0]
        assert_flags(model, selection, best)
        assert selection[other] == approx(curve[other][curve[goal] >= level].max())


def test_a_saved_threshold_holds_in_every_interface_until_it_is_cleared(model, scored):
    con, positive = model.connection, model.info["positive_class"]
    selection = model.threshold("holdout", cost_fp=1, cost_fn=8, save=True)
    expected = model.predict("holdout", threshold=selection["threshold"])
    assert not expected.predicted_y.equals(scored.predicted_y)
    queries = ["FROM awps_m.predict('holdout')", "FROM awps_m.predict_reasons('holdout')"]
    queries += [model.sql("predict", "holdout"), model.export(select="holdout")]
    for actual in (awps.load("m", con).predict("holdout"), *(con.execute(query).df() for query in queries)):
        assert list(actual.predicted_y) == list(expected.predicted_y)
        assert list(actual.predicted_confidence) == approx(list(expected.predicted_confidence))
    for confusion in (model.confusion("holdout"), con.execute("FROM awps_m.confusion('holdout')").df()):
        assert confusion.row_count[confusion.predicted == positive].sum() == selection["flagged"]
    for metrics in (model.evaluate("holdout"), con.execute("FROM awps_m.evaluate('holdout')").df()):
        assert metrics.set_index(["metric", "class"]).value["recall", positive] == approx(selection["recall"])
    assert model.threshold("holdout", recall=0.1)["current_flagged"] == selection["flagged"]
    overridden = con.execute("FROM awps_m.predict('holdout', threshold := 0.9)").df()
    assert list(overridden.predicted_y == positive) == list(scored.positive_probability >= 0.9)
    model.save_threshold(None)
    assert list(con.execute(queries[0]).df().predicted_y) == list(scored.predicted_y)


def test_the_macro_chooses_the_same_threshold(model):
    for goal in ({"cost_fp": 2, "cost_fn": 9}, {"precision": 0.2}, {"recall": 0.5}):
        arguments = ", ".join(f"{name} := {value}" for name, value in goal.items())
        actual = model.connection.execute(f"FROM awps_m.threshold('holdout', {arguments})").fetchall()
        assert actual == [tuple(model.threshold("holdout", **goal).values())]
    assert model.connection.execute(model.sql("threshold", "holdout", **goal)).fetchall() == actual


def test_min_confidence_abstains_in_every_interface(model, scored, monkeypatch):
    # A confidence that some row has exactly. That row gets a prediction.
    con, min_confidence = model.connection, scored.predicted_confidence.quantile(0.4, "lower")
    is_confident = scored.predicted_confidence >= min_confidence
    assert 0 < is_confident.sum() < len(scored)
    actual = [model.predict("holdout", min_confidence=min_confidence, reasons=reasons) for reasons in (0, 1)]
    queries = [f"FROM awps_m.predict('holdout', min_confidence := {min_confidence})"]
    queries += [model.sql("predict", "holdout", min_confidence=min_confidence)]
    queries += [model.export(select="holdout", min_confidence=min_confidence)]
    actual += [con.execute(query).df() for query in queries]
    monkeypatch.setattr(source_rows, "_WARNING_SAMPLE_ROWS", 10)
    actual += [model.predict("holdout", min_confidence=min_confidence)]
    for rows in actual:
        assert list(rows.predicted_y.fillna("?")) == list(scored.predicted_y.where(is_confident, "?"))
        assert list(rows.predicted_confidence) == approx(list(scored.predicted_confidence))

    is_right = scored.predicted_y == scored.y
    metrics = model.evaluate("holdout", min_confidence=min_confidence).set_index("metric").value
    assert list(metrics[["coverage", "answered_accuracy", "accuracy"]]) == approx(
        [is_confident.mean(), is_right[is_confident].mean(), is_right.mean()]
    )
    assert "coverage" not in set(model.evaluate("holdout").metric)
    curve = model.coverage("holdout")
    assert curve.min_confidence[0] == 0 and curve.answered.is_unique and len(curve) > 2
    for row in curve.itertuples():
        answered = is_right[scored.predicted_confidence >= row.min_confidence]
        assert (row.answered, row.coverage, row.accuracy) == approx(
            (len(answered), len(answered) / len(scored), answered.mean())
        )


@pytest.fixture(scope="module")
def binary_model():
    """It gives "a" a probability of about 0.8, and "b" about 0.2."""
    table = pd.DataFrame({"x": list("aaaaabbbbb") * 4, "y": [1, 1, 1, 1, 0, 1, 0, 0, 0, 0] * 4})
    with duckdb.connect() as con:
        con.from_df(table).create("holdout")
        yield awps.fit(table, "y", name="m", db=con, estimate=False, **STREAMING)


def test_the_threshold_is_short_and_lies_between_the_rows(binary_model):
    with pytest.warns(awps.AwpsWarning, match="only 16 positive"):
        assert binary_model.threshold("holdout", precision=0.8)["threshold"] == 0.5


def test_an_abstention_keeps_the_label_type(binary_model):
    rows = binary_model.predict(pd.DataFrame({"x": ["a", "never seen"]}), min_confidence=0.6)
    assert rows.predicted_y.dtype == "Int64" and list(rows.predicted_y.isna()) == [False, True]


def test_the_macro_folds_an_absent_min_confidence(binary_model):
    def count_case_expressions(arguments):
        query = f"FROM awps_m.predict('holdout'{arguments})"
        [(plan,)] = binary_model.connection.execute(
            "SELECT json_serialize_plan(?, optimize := true)", [query]
        ).fetchall()
        return plan.count("CASE_EXPR")

    assert count_case_expressions(", min_confidence := 0.6") > count_case_expressions("")


def test_a_small_source_is_counted_once(binary_model, tmp_path):
    binary_model.predict("holdout", trace=(trace := tmp_path / "trace.sql"))
    assert trace.read_text().count('SELECT count(*) AS n FROM "holdout"') == 1


def test_an_unreachable_goal_is_an_error_and_saves_nothing(binary_model):
    with pytest.raises(
        awps.InputError, match=r"precision of 0.9 on these rows: the nearest flags 20 .* 0.8 and"
    ):
        binary_model.threshold("holdout", precision=0.9, save=True)
    assert binary_model.info["threshold"] is None
    for rows in ("FROM holdout WHERE y = 0", "FROM holdout WHERE y = 1", "FROM holdout LIMIT 0"):
        with pytest.raises(awps.InputError, match="both the positive class and another"):
            binary_model.threshold(rows, recall=0.5)


@pytest.mark.parametrize(
    "goal",
    [
        *({}, {"cost_fp": 1}, {"cost_fp": 0, "cost_fn": 1}, {"cost_fp": 1, "cost_fn": 1, "recall": 0.5}),
        *({"precision": 0.5, "recall": 0.5}, {"precision": 80}, {"recall": 0}),
    ],
)
def test_exactly_one_complete_goal_is_required(binary_model, goal):
    with pytest.raises(awps.OptionError, match=r"cost.f|precision|recall"):
        binary_model.threshold("holdout", **goal)
    arguments = "".join(f", {name} := {value}" for name, value in goal.items())
    with pytest.raises(
        duckdb.Error, match=r"give both cost_fp and cost_fn|(cost_fp|precision|recall) must be"
    ):
        binary_model.connection.execute(f"FROM awps_m.threshold('holdout'{arguments})").fetchall()


def test_other_invalid_calls_are_reported(binary_model):
    with pytest.raises(awps.OptionError, match="min_confidence must be"):
        binary_model.predict("holdout", min_confidence=80)
    with pytest.raises(duckdb.Error, match="min_confidence must be a number from 0 to 1"):
        binary_model.connection.execute("FROM awps_m.predict('holdout', min_confidence := 80)").fetchall()
    with pytest.raises(awps.OptionError, match="min_confidence cannot go with explain"):
        binary_model.sql("explain", min_confidence=0.5)
    table = make_categories(60, 2, 3)
    with pytest.raises(awps.OptionError, match="--positive"):
        awps.fit(table, "label", method="naive_bayes", estimate=False).threshold(table, recall=0.5)


@pytest.mark.slow
def test_the_command_saves_shows_and_clears(cli, tmp_path):
    make_payments(1200, 1).to_csv(tmp_path / "holdout.csv", index=False)
    awps.fit(
        make_payments(800, 0), "fraud", name="m", db=tmp_path / "awps.duckdb", method="naive_bayes"
    ).close()
    stdout = cli("threshold", "m", "holdout.csv", "--cost-fp", 5, "--cost-fn", 100, "--save").stdout
    selection = json.loads(cli("threshold", "m", "--json").stdout)["threshold"]
    flagged = sum(
        line.split(",")[4] == "yes" for line in cli("predict", "m", "holdout.csv").stdout.splitlines()
    )
    assert f"A threshold of {selection} flags {flagged} row(s)" in stdout
    measured = cli("evaluate", "m", "holdout.csv", "--roc", "--calibration", "--min-confidence", 0.9).stdout
    assert f"At the saved threshold of {selection}" in measured
    assert all(f"\n{title}\n" in measured for title in ("Gains", "Coverage", "Thresholds", "Calibration"))
    assert "from a probability of 0.25 on" in cli("threshold", "m", "--set", 0.25).stdout
    assert "no saved threshold" in cli("threshold", "m", "--clear").stdout
    assert "give labelled rows" in cli("threshold", "m", "--recall", 0.5, status=1).stderr
