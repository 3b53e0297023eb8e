"""The accuracy estimate of `fit`, its validation split, and its warnings of target leakage."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binomtest
from support.models import get_small_options
from support.tables import make_customers

import awps_sql as awps
from awps_sql.errors import InputError

# `paper` memorizes its training rows, which exposes any leakage, and it fits quickly.
MEMORIZING_OPTIONS = {"method": "paper", "keep": 6}


def make_visits(entity_count=150, rows_per_entity=6, seed=0):
    """An entity's attributes and label are random, so they predict nothing about a new entity."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.choice(list("abcdef"), (entity_count, 6)), columns=list("ghijkl"))
    table = table.assign(who=np.arange(entity_count), y=random.random(entity_count) < 0.5)
    return table.loc[table.index.repeat(rows_per_entity)].assign(
        visit=np.arange(entity_count * rows_per_entity) * 7 % 11
    )


def fit_and_get_info(table, **options):
    with awps.fit(table, "y", **options) as model:
        return model.info | {"attributes": set(model.attributes.attribute)}


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("who", {"group": "who"}),
        ("who", {"key": "who"}),
        ("CustomerID", {}),
        ("patient", {}),
        ("deal_id", {}),
    ],
)
def test_whole_groups_are_held_out(column, options):
    info = fit_and_get_info(make_visits().rename(columns={"who": column}), **MEMORIZING_OPTIONS, **options)
    assert info["split"] == f'whole groups of "{column}"' and info["split"] in info["notes"][-1]
    assert info["estimate_rows"] % 6 == 0 and column not in info["attributes"]
    # The interval is that of about 30 entities, not of 180 rows.
    assert (
        info["estimate_low"] < 0.5 < info["estimate_high"]
        and info["estimate_high"] - info["estimate_low"] > 0.2
    )


def test_without_groups_the_estimate_is_optimistic():
    assert (
        fit_and_get_info(make_visits().drop(columns="who"), **MEMORIZING_OPTIONS)["estimated_accuracy"] > 0.9
    )


def test_the_groups_also_decide_the_rounds_and_the_vote():
    with awps.fit(make_visits(), "y", group="who", rounds=4) as model:
        assert model.predict(make_visits(seed=1)).predicted_confidence.mean() < 0.7


def test_duplicates_are_held_out_together_unless_coincidental():
    info = fit_and_get_info(make_visits().drop(columns=["who", "visit"]), **MEMORIZING_OPTIONS)
    assert info["split"] == "rows together with their copies" and info["estimate_low"] < 0.5
    random = np.random.default_rng(0)
    coarse = pd.DataFrame(random.integers(0, 3, (900, 4))).assign(y=random.random(900) < 0.5)
    assert fit_and_get_info(coarse, **MEMORIZING_OPTIONS)["split"] == "random rows"


def test_a_shops_id_is_an_ordinary_column():
    table = make_customers(600).rename(columns={"churned": "y"}).assign(shop_id=np.arange(600) % 25)
    info = fit_and_get_info(table, method="naive_bayes")
    assert info["split"] == "random rows" and "shop_id" in info["attributes"]


def make_concept_drift():
    """The label is inverted in the last two months of ten."""
    month, x = np.arange(1000) // 100 + 1, np.random.default_rng(0).random(1000)
    return pd.DataFrame({"month": [f"2024-{m:02}-01" for m in month], "x": x, "y": (x > 0.5) ^ (month > 8)})


def test_split_by_checks_on_the_latest_rows_and_then_learns_from_them():
    info = fit_and_get_info(make_concept_drift(), split_by="month", method="naive_bayes")
    assert info["split"] == 'the latest rows by "month"'
    assert (info["estimate_rows"], info["training_rows"]) == (200, 1000) and info["estimated_accuracy"] < 0.05


def test_compare_splits_as_fit_does():
    grouped = awps.compare(make_visits(), "y", methods="paper", keep=6, folds=3, group="who").iloc[0]
    assert grouped.accuracy < 0.65 and grouped.split == 'whole groups of "who"'
    result = awps.compare(
        make_visits().drop(columns=["who", "visit"]), "y", methods="paper", keep=6, folds=3
    ).iloc[0]
    assert result.accuracy < 0.65 and result.split == "rows together with their copies"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "one"}, "fewer than two groups"),
        ({"split_by": "one"}, "no earlier and later values"),
        ({"split_by": "g"}, "must hold a date or a number"),
        ({"group": "nobody"}, '"nobody"'),
    ],
)
def test_a_split_that_cannot_be_made_is_rejected(options, message):
    with pytest.raises(InputError, match=message):
        awps.fit(make_visits().assign(one=1), "y", **options)


@pytest.mark.parametrize("method", ["graded", "naive_bayes"])
def test_groups_that_are_the_classes_still_fit(method):
    table = make_visits(40).assign(who=lambda table: table.y)
    info = fit_and_get_info(table, group="who", **get_small_options(method))
    assert info["training_rows"] == 240 and info["estimate_low"] <= 0.5


def test_independent_rows_get_the_wilson_interval():
    info = fit_and_get_info(make_customers(2000).rename(columns={"churned": "y"}), method="naive_bayes")
    rows = info["estimate_rows"]
    expected = binomtest(round(info["estimated_accuracy"] * rows), rows).proportion_ci(method="wilson")
    assert (info["estimate_low"], info["estimate_high"]) == approx(tuple(expected), abs=5e-4)


def make_payments(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)).round(2), columns=list("abc"))
    return table.assign(y=np.where(random.logistic(size=rows) < 1.5 * table.a - 4.5, "fraud", "fine"))


def test_a_rare_class_reports_auc_first():
    with awps.fit(make_payments(10_000, 0), "y", method="naive_bayes") as model:
        info, new_metrics = model.info, model.evaluate(make_payments(20_000, 1)).drop_duplicates("metric")
    new_metrics = new_metrics.set_index("metric").value
    assert info["notes"][-1].startswith(f"Expected AUC: {info['estimated_auc']:.3f}")
    assert info["estimated_auc"] == approx(new_metrics["roc_auc"], abs=0.06)
    assert info["estimated_lift"] == approx(new_metrics["lift_at_k"], rel=0.3)
    assert 0.08 < info["estimated_average_precision"] < 0.4


def test_target_leakage_of_a_rare_class_is_reported():
    table = make_payments(3000, 0)
    is_fraud, days = table.y == "fraud", pd.to_timedelta(table.index, unit="min")
    table["cancelled_at"] = pd.Series(pd.Timestamp("2024-01-01") + days).where(is_fraud)
    table["case_ref"] = ("C" + table.index.astype(str) + "x").where(is_fraud)
    table["status"] = np.where(is_fraud, "blocked", np.where(table.b > 0, "open", "settled"))
    table["coupon"] = table.b.where(table.c > 1.9)
    notes = fit_and_get_info(table, method="naive_bayes", estimate=False)["notes"]
    named = {note.split('"')[1] for note in notes if "leaks the target" in note}
    assert named == {"cancelled_at", "case_ref", "status"}


def test_a_column_of_one_value_is_named_as_unused():
    notes = fit_and_get_info(make_payments(200, 0).assign(land="UK", void=None), method="naive_bayes")[
        "notes"
    ]
    assert [note for note in notes if '"land"' in note] == [
        'Could not use "land", "void": every row has the same value, or none.'
    ]
