"""`evaluate(against=...)`: a paired comparison of two models on the same rows."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from reference.decisions import compute_margins, compute_weighted_metrics, make_payments
from support.models import FAST_OPTIONS, get_probabilities
from support.tables import make_categories, make_customers

import awps_sql as awps
from awps_sql.scoring.against import Comparison

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


@pytest.fixture(scope="module")
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture(scope="module")
def model_pairs(con):
    """Name -> a model, another that differs in columns or method or classes, and rows to compare them on."""

    def fit_model(name, table, target, **options):
        return awps.fit(table, target, name=name, db=con, **FAST_OPTIONS | options)

    rare, many = make_payments(1500, 0), make_categories(300, 5, 4)
    con.from_df(make_payments(2000, 1)).create("holdout")
    return {
        "rare": (
            fit_model("rare", rare, "fraud", method="graded", rounds=0, vote="no"),
            fit_model("blind", rare, "fraud", exclude=["amount"]),
            make_payments(400, 1),
        ),
        "common": (
            fit_model("common", make_customers(300), "churned", positive="yes"),
            fit_model("paper", make_customers(200, 2), "churned", method="paper"),
            make_customers(200, 1),
        ),
        "many": (
            fit_model("no_k3", many[many.label != "k003"], "label"),
            fit_model("no_k0", many[many.label != "k000"], "label", exclude=["c001"]),
            make_categories(150, 5, 4, seed=1),
        ),
    }


def build_reference_metrics(first, second, test):
    target, positive = first.info["target"], first.info["positive_class"]
    classes = sorted({*first.classes["class"], *second.classes["class"]})
    sides = [
        (
            model.predict(test)[f"predicted_{target}"].to_numpy(str),
            get_probabilities(model, test).reindex(columns=classes),
        )
        for model in (first, second)
    ]
    actual = test[target].to_numpy(str)
    return lambda weights: [
        compute_weighted_metrics(actual, p, c.fillna(0), positive, weights) for p, c in sides
    ]


@pytest.mark.parametrize(
    ("pair", "measure"), [("rare", "average_precision"), ("common", "roc_auc"), ("many", "accuracy")]
)
def test_differences_and_intervals_agree_with_scikit_learn(model_pairs, pair, measure):
    first, second, test = model_pairs[pair]
    test = test.assign(household=np.arange(len(test)) % 25)
    table = first.evaluate(test, against=second, group="Household")
    comparison, compute_metrics = table.set_index("metric"), build_reference_metrics(first, second, test)
    first_metrics, other = compute_metrics(np.ones(len(test)))
    assert list(comparison.index) == [*first_metrics.index, "rows", "changed_answers", "right_alone"]
    assert comparison.loc[first_metrics.index, ["value", "against", "difference"]].to_numpy() == approx(
        np.c_[first_metrics, other, first_metrics - other], abs=1e-8
    )
    margin = compute_margins(
        lambda weights: np.subtract(*compute_metrics(weights)), test.household.to_numpy()
    )
    assert comparison.loc[first_metrics.index, ["low", "high"]].to_numpy() == approx(
        np.c_[first_metrics - other - margin, first_metrics - other + margin], rel=1e-3, abs=1e-6
    )
    assert list(comparison.index[comparison.decides]) == [measure] == [table.attrs["measure"]]
    assert table.attrs["wins"] == (first_metrics[measure] > other[measure])

    target = first.info["target"]
    first_predictions, second_predictions = (
        model.predict(test)[f"predicted_{target}"] for model in (first, second)
    )
    is_right, was_right = first_predictions == test[target], second_predictions == test[target]
    assert comparison.value[["rows", "changed_answers", "right_alone"]].to_list() == [
        len(test),
        (first_predictions != second_predictions).sum(),
        (is_right & ~was_right).sum(),
    ]
    assert comparison.against["right_alone"] == (was_right & ~is_right).sum()


def test_the_interval_width_agrees_with_a_bootstrap(model_pairs):
    first, second, test = model_pairs["common"]
    comparison = first.evaluate(test, against=second).set_index("metric")
    compute_metrics, random = build_reference_metrics(first, second, test), np.random.default_rng(0)
    draws = pd.DataFrame(
        [np.subtract(*compute_metrics(random.exponential(size=len(test)))) for _ in range(80)]
    )
    for metric in ("accuracy", "roc_auc", "average_precision", "brier_score"):
        assert (comparison.high - comparison.low)[metric] == approx(2 * 1.96 * draws[metric].std(), rel=0.3)


def test_duplicates_narrow_the_interval_unless_grouped(model_pairs):
    first, second, test = model_pairs["common"]
    copies = pd.concat([test.reset_index(names="customer")] * 4)
    once, ungrouped, grouped = (
        first.evaluate(rows, against=second, **options).set_index("metric").eval("high - low")["roc_auc"]
        for rows, options in ((test, {}), (copies, {}), (copies, {"group": "customer"}))
    )
    assert (ungrouped, grouped) == (approx(once / 2, rel=0.1), approx(once))


def test_a_model_fitted_on_groups_counts_them_together(model_pairs, con):
    _, second, test = model_pairs["common"]
    training_rows, copies = (
        pd.concat([rows.reset_index(names="customer")] * 3) for rows in (make_customers(100, 3), test)
    )
    first = awps.fit(training_rows, "churned", db=con, group="customer", **FAST_OPTIONS)
    pd.testing.assert_frame_equal(
        first.evaluate(copies, against=second), first.evaluate(copies, against=second, group="customer")
    )
    assert first.evaluate(test, against=second).low.notna().any()


def test_a_rare_class_is_compared_by_average_precision(model_pairs):
    first, second, _ = model_pairs["rare"]
    table, reverse = first.evaluate("holdout", against="blind"), second.evaluate("holdout", against="rare")
    assert table.set_index("metric").verdict["accuracy"] in ("same", "unclear")
    assert (table.attrs["wins"], table.attrs["is_clear"]) == (True, True)
    assert table.attrs["reason"].startswith('"rare" is better than "blind": its average precision is 0.')
    assert (reverse.attrs["wins"], reverse.attrs["is_clear"]) == (False, True)
    assert reverse.attrs["reason"].startswith('"blind" is worse than "rare"')


def test_few_rows_give_no_clear_winner_and_one_class_gives_none(model_pairs):
    first, second, test = model_pairs["rare"]
    few = first.evaluate(test.groupby("fraud").head(3), against=second).attrs
    assert not few["is_clear"] and "chance could explain" in few["reason"]
    for rows in (test[test.fraud == "no"], test.assign(fraud=None)):
        verdict = first.evaluate(rows, against=second).attrs
        assert (verdict["wins"], verdict["measure"]) == (False, None)


@pytest.mark.parametrize(
    ("lead", "worse_on", "wins"),
    [("unclear", "log_loss", False), ("unclear", "recall", True), ("better", "log_loss", True)],
)
def test_an_insignificant_lead_loses_to_a_worse_log_loss(lead, worse_on, wins):
    leading_row = {"metric": "roc_auc", "value": 0.8, "against": 0.7, "difference": 0.1, "low": None}
    rows = [
        leading_row | {"verdict": lead, "decides": True},
        {"metric": worse_on, "verdict": "worse", "decides": False},
    ]
    comparison = Comparison(rows, ("the new", "the old"))
    assert comparison.wins == wins
    assert f"clearly worse on {worse_on}{'.' if wins else ', and so does not win.'}" in comparison.reason


def test_a_model_does_not_beat_itself(model_pairs):
    first, _, test = model_pairs["many"]
    table = first.evaluate(test, against=awps.load(first.name, first.connection.cursor()))
    assert set(table.verdict.dropna()) == {"same"}
    assert not table.attrs["wins"] and "the same accuracy" in table.attrs["reason"]


def test_each_model_uses_its_own_threshold(model_pairs, con):
    first, test = (
        awps.fit(make_customers(300), "churned", db=con, positive="yes", **FAST_OPTIONS),
        make_customers(200, 1),
    )
    first.save_threshold(0.1)
    probability = first.predict(test).positive_probability
    comparison = first.evaluate(test, against="common").set_index("metric")
    assert comparison.value["changed_answers"] == probability.between(0.1, 0.5).sum() > 0
    assert (comparison.verdict["recall"], comparison.verdict["precision"]) == ("better", "worse")
    assert (
        first.evaluate(test, against="common", threshold=0.3).set_index("metric").value["changed_answers"]
        == 0
    )


def test_classes_are_matched_across_types(con):
    table = make_customers(200).assign(churned=lambda t: t.churned == "yes")
    first = awps.fit(table, "churned", db=con, **FAST_OPTIONS)
    second = awps.fit(table.astype({"churned": int}), "churned", db=con, **FAST_OPTIONS)
    assert set(first.evaluate(table, against=second).verdict.dropna()) == {"same"}


@pytest.mark.parametrize("ordered", [True, False])
def test_the_macro_agrees_with_python_on_unordered_rows(model_pairs, con, ordered):
    expected = model_pairs["rare"][0].evaluate("holdout", against="blind", group="country")
    con.execute(f"SET preserve_insertion_order = {ordered}")
    shuffled = "WITH shuffled AS (FROM holdout ORDER BY random())"
    comparison = con.execute(
        f"{shuffled} FROM awps_rare.against('shuffled', 'blind', group_column := 'Country')"
    ).df()
    con.execute("RESET preserve_insertion_order")
    pd.testing.assert_frame_equal(comparison, expected, check_dtype=False, atol=1e-9)


@pytest.mark.usefixtures("model_pairs")
def test_a_version_is_compared_from_python_and_by_the_printed_query(con):
    model = awps.fit(make_payments(300, 0), "fraud", name="monthly", db=con, **FAST_OPTIONS)
    before = model.evaluate("FROM holdout").set_index("metric").value["log_loss"]
    comparison = model.refit(make_payments(900, 2), force=True).evaluate("holdout", against="monthly@1")
    row = comparison.set_index("metric").loc["log_loss"]
    assert row.against == approx(before) and row.value != approx(before)
    printed = con.execute(model.sql("evaluate", "holdout", against="monthly@1")).df()
    pd.testing.assert_frame_equal(printed, comparison, check_dtype=False, atol=1e-9)
    with pytest.raises(duckdb.Error, match="print the query with awps sql"):
        con.execute("FROM awps_monthly.against('holdout', 'monthly@1')")


def test_invalid_calls_are_reported(model_pairs):
    first, second, test = model_pairs["rare"]
    with pytest.raises(awps.ModelError, match='no model "nobody"'):
        first.evaluate(test, against="nobody")
    with pytest.raises(awps.OptionError, match="not in this model's database"):
        first.evaluate(test, against=awps.fit(test, "fraud", name="blind", **FAST_OPTIONS))
    with pytest.raises(awps.OptionError, match="cannot go with"):
        first.evaluate(test, against=second, by="country")
    with pytest.raises(awps.InputError, match='no group column "card"'):
        first.evaluate(test, against=second, group="card")
    with pytest.raises(awps.InputError, match='no column "charges"'):
        first.evaluate(test, against="common")
    with pytest.raises(awps.InputError, match='the model to compare with has "k000"'):
        first.evaluate(test.join(model_pairs["many"][2]), against="no_k3")


def test_the_command_prints_the_comparison(cli, tmp_path):
    make_payments(800, 0).to_csv(path := tmp_path / "training.csv", index=False)
    for name, exclude in (("new", []), ("old", ["amount"])):
        awps.fit(
            path, "fraud", name=name, db=tmp_path / "awps.duckdb", exclude=exclude, **FAST_OPTIONS
        ).close()
    process = cli("evaluate", "new", "training.csv", "--against", "old")
    assert "of 800 answers change" in process.stdout and '"new" is better than "old"' in process.stdout
    assert '"old" was fitted on this source' in process.stderr
    assert max(map(len, process.stdout.splitlines())) <= 100
    assert (
        json.loads(cli("evaluate", "old", "training.csv", "--against", "new", "--json").stdout)["wins"]
        is False
    )
