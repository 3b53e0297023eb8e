"""Metrics use the weight column of the fit."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from support.interfaces import copy_model
from support.models import FAST_OPTIONS

import awps_sql as awps
from awps_sql.errors import InputError

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame({"plan": RANDOM.choice(list("abcde"), 60), "region": RANDOM.choice(list("xyz"), 60)})
ROWS = ROWS.assign(y=RANDOM.random(60) < 0.2 + 0.5 * (ROWS.plan < "c"), w=RANDOM.integers(0, 9, 60))
REPEATED = ROWS.loc[ROWS.index.repeat(ROWS.w)].assign(w=1)


@pytest.fixture(scope="module")
def model():
    with awps.fit(ROWS, "y", weight="w", **FAST_OPTIONS) as model:
        yield model


def get_overall(table):
    return table[table["class"].isna()].set_index("metric").value


@pytest.mark.parametrize(
    ("action", "options"),
    [
        ("evaluate", {"min_confidence": 0.7, "top": 25}),
        ("evaluate", {"by": "region"}),
        *((action, {}) for action in ("confusion", "roc", "calibration", "gains", "coverage")),
    ],
)
def test_integer_weights_give_the_figures_of_repeated_rows(model, action, options):
    compute_metric = getattr(model, action)
    pd.testing.assert_frame_equal(compute_metric(ROWS, **options), compute_metric(REPEATED, **options))


@pytest.mark.parametrize("goal", [{"cost_fp": 1, "cost_fn": 3}, {"recall": 1.0}])
def test_a_threshold_is_that_of_the_repeated_rows_at_any_scale(model, goal):
    expected = model.threshold(REPEATED, **goal)
    assert model.threshold(ROWS, **goal) == approx(expected)
    with pytest.warns(awps.AwpsWarning, match="is based on only"):
        assert model.threshold(ROWS.assign(w=ROWS.w / 30), **goal)["threshold"] == expected["threshold"]


def test_fractional_weights_give_scikit_learns_metrics(model):
    rows = ROWS.assign(share=np.random.default_rng(1).dirichlet(np.ones(60)))
    scored, table = model.predict(rows), model.evaluate(rows, weight="share")
    actual, weights = get_overall(table), {"sample_weight": rows.share}
    assert actual["accuracy"] == approx(metrics.accuracy_score(rows.y, scored.predicted_y, **weights))
    assert actual["roc_auc"] == approx(metrics.roc_auc_score(rows.y, scored.positive_probability, **weights))
    assert actual["log_loss"] == approx(metrics.log_loss(rows.y, scored.positive_probability, **weights))
    positive = table[table["class"] == "true"].set_index("metric").value
    assert positive["f1"] == approx(metrics.f1_score(rows.y, scored.predicted_y, **weights))
    assert positive["k"] == approx(0.1, abs=0.001) and len(model.gains(rows, weight="share")) == 13


def test_two_models_are_compared_on_weighted_rows(model):
    other = awps.fit(ROWS.drop(columns="plan"), "y", db=model.connection, **FAST_OPTIONS)
    actual, expected = (
        model.evaluate(rows, against=other)[["value", "against"]] for rows in (ROWS, REPEATED)
    )
    pd.testing.assert_frame_equal(actual, expected)


def test_rows_without_the_column_count_once_and_a_bad_weight_is_rejected(model):
    with pytest.warns(awps.AwpsWarning, match='by "w", which these rows lack'):
        unweighted = model.evaluate(ROWS.drop(columns="w"))
    assert get_overall(unweighted)["rows"] == 60 and unweighted.equals(model.evaluate(ROWS, weight=""))
    with pytest.raises(InputError, match='weight column "w" has the value "-1"'):
        model.evaluate(ROWS.assign(w=-1))


@pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
def test_every_interface_weighs_rows(model, engine_client, con):
    copy = copy_model(model, engine_client)
    calls = {"duckdb": "evaluate('{}')", "postgres": "evaluate(NULL::{})"}
    for rows in [ROWS, REPEATED.drop(columns="w")][: 1 if engine_client.dialect == "spark" else 2]:
        con.from_df(rows).create_view("weighted")
        results = [copy.evaluate(table := engine_client.copy_table(con, "weighted"))]
        if call := calls.get(engine_client.dialect):
            queries = [f"SELECT * FROM awps_{copy.name}.{call.format(table)}", copy.sql("evaluate", table)]
            results += map(engine_client.fetch_frame, queries)
        for actual in results:
            assert dict(get_overall(actual)) == approx(dict(get_overall(model.evaluate(REPEATED))))
