"""The report's model summary, against counts computed from the training table."""

import re

import numpy as np
import pandas as pd
import pytest
from support.models import LINEAR_OPTIONS
from support.tables import make_checkerboard

import awps_sql as awps
from awps_sql.methods.graded.method import Graded
from awps_sql.output.model_summary import build_model_summary
from awps_sql.pipeline import EagerRunner


def compute_summary(model):
    with model.engine.open_transaction():
        summary = build_model_summary(EagerRunner(model.engine), model.fitted)
    return {name: None if rows is None else pd.DataFrame(rows) for name, rows in vars(summary).items()}


def match_value(table, attribute, value):
    """A mask of the rows whose `attribute` matches `value`, as the report formats it."""
    column = table[attribute]
    if value in ("missing", "(missing)"):
        return column.isna()
    if column.dtype.kind not in "if":
        return column == value
    low, _, high = value.partition(" to ")
    return column.between(float(low), float(high or low))


def assert_pattern_statistics(patterns, table, is_positive):
    for pattern in patterns.itertuples():
        conditions = [condition.split(" is ") for condition in pattern.conditions.split(" and ")]
        is_match = np.all([match_value(table, *condition) for condition in conditions], axis=0)
        expected = (is_match.mean(), is_positive[is_match].mean(), is_positive.mean())
        assert (pattern.support, pattern.rate, pattern.prior) == pytest.approx(expected)


@pytest.fixture(scope="module")
def churn():
    """Churn needs three things at once, or one of thirty shops. Two columns are noise with many values."""
    random, rows = np.random.default_rng(0), 2500
    table = pd.DataFrame(
        {
            "tenure": np.where(random.random(rows) < 0.05, np.nan, random.integers(1, 72, rows)),
            "calls": random.integers(0, 5, rows),
            "contract": random.choice(["monthly", "yearly", "back to back"], rows),
            "shop": [f"s{n}" for n in random.integers(0, 30, rows)],
            "noise": random.integers(0, 900, rows),
            "ticket": [f"t{n}" for n in random.integers(0, 200, rows)],
        }
    )
    at_risk = (table.tenure < 28) & (table.calls >= 3) & (table.contract == "monthly")
    table["left"] = random.random(rows) < 0.02 + 0.8 * at_risk + 0.5 * (table.shop == "s17") * ~at_risk
    return table, compute_summary(awps.fit(table, "left", **LINEAR_OPTIONS))


@pytest.mark.parametrize("method", ["graded", "naive_bayes"])
def test_noise_has_low_importance(churn, method):
    table, summary = churn
    if method != "graded":
        summary = compute_summary(awps.fit(table, "left", method=method, estimate=False))
    importance = summary["importance"].set_index("attribute")
    assert set(importance.index[:4]) == {"tenure", "calls", "contract", "shop"}
    assert not importance.is_leading["noise"]
    assert importance.importance.sum() == pytest.approx(1)


def test_uninformative_attributes_have_zero_importance():
    rows = "SELECT range % 2 AS y, range // 2 % 2 AS x, 1 AS same FROM range(40)"
    summary = compute_summary(awps.fit(rows, "y", method="naive_bayes", estimate=False))
    assert list(summary["importance"].importance) == [0, 0]
    assert summary["effects"].empty


def test_effects_are_the_training_rows_shares(churn):
    table, summary = churn
    for attribute, bands in summary["effects"].groupby("attribute"):
        assert bands.row_count.sum() == len(table) and len(bands) <= 9
        named = [band for band in bands.itertuples() if "others" not in band.value]
        rest = ~np.any([match_value(table, attribute, band.value) for band in named], axis=0)
        for band in bands.itertuples():
            rows = table[rest if "others" in band.value else match_value(table, attribute, band.value)]
            assert (band.row_count, band.rate) == (len(rows), pytest.approx(rows.left.mean()))
    values = summary["effects"].groupby("attribute").value.agg(list)
    assert values["calls"] == list("01234")
    assert (values["shop"][0], values["shop"][-1]) == ("s17", "(23 others)")


def test_the_generating_pattern_is_found_with_exact_counts(churn):
    table, summary = churn
    first = summary["patterns"].conditions[0].split(" and ")
    assert {"calls is 3 to 4", "contract is monthly"} < set(first)
    assert any(re.fullmatch(r"tenure is 1 to 2\d", condition) for condition in first)
    assert_pattern_statistics(summary["patterns"], table, table.left)


def test_columns_that_matter_only_together_make_a_pattern(monkeypatch):
    table = make_checkerboard(800, 0).round(2)
    monkeypatch.setattr(Graded, "derives_attributes", False)
    patterns = compute_summary(awps.fit(table, "y", rounds=2, vote="no"))["patterns"]
    assert sorted(re.findall(r"(\w) is", patterns.conditions[0])) == ["a", "b"]
    assert patterns.rate[0] > 0.9 and patterns.support[0] > 0.2
    assert_pattern_statistics(patterns, table, table.y)


def test_random_labels_make_no_pattern(churn):
    table = churn[0].assign(left=np.random.default_rng(1).random(len(churn[0])) < 0.3)
    summary = compute_summary(awps.fit(table, "left", **LINEAR_OPTIONS))
    assert summary["effects"].attribute.nunique() > 1
    assert summary["patterns"].empty


@pytest.mark.parametrize(("method", "classes"), [("graded", 2), ("naive_bayes", 3)])
def test_each_class_gets_its_own_words(method, classes):
    class_words = {
        "billing": ["invoice", "refund"],
        "delivery": ["parcel", "courier"],
        "login": ["password", "locked"],
    }
    random, common = np.random.default_rng(0), ["please", "help", "today", "thanks", "again"]
    teams = random.choice(list(class_words)[:classes], 180)
    notes = [" ".join([*random.choice(common, 5), random.choice(class_words[team])]) for team in teams]
    table = pd.DataFrame({"note": notes, "size": random.integers(0, 3, len(teams)), "team": teams})
    words = compute_summary(awps.fit(table, "team", text="note", method=method, estimate=False))["terms"]
    assert words.groupby("class").term.agg(set).to_dict() == {
        team: set(class_words[team]) for team in set(teams)
    }
