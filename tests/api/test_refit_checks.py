"""A refit replaces the current version only if it passes its checks, or is forced."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu
from support.tables import make_customers
from support.versions import build_month_query, fit_month, get_learned_month, list_versions

import awps_sql as awps
from awps_sql.training import refit


def fit_model(db, rows, **options):
    return awps.fit(rows, "churned", name="churn", db=db, method="naive_bayes", **options)


def shuffle_labels(rows, share=1.0):
    """Permutes the labels of a random `share` of the rows."""
    random, labels = np.random.default_rng(0), rows.churned.to_numpy().copy()
    chosen = random.random(len(rows)) < share
    labels[chosen] = random.permutation(labels[chosen])
    return rows.assign(churned=labels)


def make_rare_class_table(seed):
    """3% of the rows are positive, and no row's probability reaches 0.5."""
    random = np.random.default_rng(seed)
    risk = random.integers(0, 5, 6000)
    left = random.random(6000) < np.where(risk == 4, 0.13, 0.005)
    return pd.DataFrame({"risk": risk, "noise": random.random(6000), "churned": np.where(left, "yes", "no")})


def test_a_refit_at_the_baseline_replaces_only_a_model_at_the_baseline(con):
    model, bad = fit_model(con, make_customers(1500)), shuffle_labels(make_customers(1500, seed=1))
    for rows, reason in (
        (bad, "no better than the majority-class baseline"),
        (make_customers(12), "12 rows"),
    ):
        with pytest.raises(awps.NotBetterError, match=f"stays at version 1.*{reason}.*--force"):
            model.refit(rows)
    assert list_versions(model) == {1: True}
    assert "This version was forced" in model.refit(bad, force=True).notes[-1]
    assert model.refit(bad).info["version"] == 3
    model.rollback(1)
    assert fit_model(con, bad, replace=True).info["version"] == 4


def test_a_rare_class_is_checked_by_auc(con):
    info = (model := fit_model(con, make_rare_class_table(0))).refit(make_rare_class_table(1)).info
    assert info["estimated_accuracy"] <= info["baseline_accuracy"]
    with pytest.raises(awps.NotBetterError, match="AUC"):
        model.refit(shuffle_labels(make_rare_class_table(2)))


@pytest.mark.parametrize(("rows", "positives"), [(60, 20), (400, 12), (2000, 900)])
def test_auc_significance_agrees_with_mann_whitney(rows, positives):
    random, outcomes = np.random.default_rng(rows), set()
    for shift in np.linspace(0, 5 / positives**0.5, 40):
        test = mannwhitneyu(
            random.normal(shift, size=positives),
            random.normal(size=rows - positives),
            alternative="greater",
            method="asymptotic",
            use_continuity=False,
        )
        auc = test.statistic / positives / (rows - positives)
        outcomes.add(is_significant := refit.is_above_baseline(rows, 0.5, 0.6, auc, positives))
        assert is_significant == (test.pvalue < 0.025)
    assert outcomes == {True, False}


@pytest.mark.slow_on_spark
def test_if_better(engine_client):
    model = fit_month(engine_client.db, 2, name="better")
    holdout = build_month_query(5)
    with pytest.raises(awps.NotBetterError, match="The new model is worse than version 1"):
        model.refit(build_month_query(1), if_better=holdout)
    assert "is better than version 1" in model.refit(build_month_query(4), if_better=holdout).notes[-1]
    assert (get_learned_month(model), list_versions(model)) == (4, {1: False, 2: True})
    awps.drop("better", engine_client.db)


def test_a_tie_is_rejected_unless_forced(con):
    model = fit_month(con, 2)
    with pytest.raises(awps.NotBetterError, match="the same AUC"):
        model.refit(if_better=build_month_query(5))
    assert (
        "forced. The new model is worse"
        in model.refit(build_month_query(1), if_better=build_month_query(5), force=True).notes[-1]
    )


def test_a_holdout_that_was_trained_on_is_rejected(con, tmp_path):
    rows = make_customers(600)
    model = fit_model(con, shuffle_labels(rows.head(40), 0.5))
    part = pd.concat([rows.tail(50), make_customers(150, seed=1)])
    part.assign(loaded="today").rename(columns=str.upper).to_csv(tmp_path / "part.csv", index=False)
    for holdout in (part, tmp_path / "part.csv"):
        with pytest.raises(awps.InputError, match="50 of the holdout's 200 rows are among the training rows"):
            model.refit(rows, if_better=holdout)
    with pytest.raises(awps.InputError, match="among the training rows"):
        fit_month(con, 2).refit(build_month_query(3), if_better=build_month_query(3))
    assert model.refit(rows, if_better=part.tail(150)).info["version"] == 2


def test_a_holdout_that_can_decide_nothing_is_rejected(con):
    model = fit_month(con, 2)
    for holdout, cause in (
        (f"{build_month_query(5)} WHERE i > 6", "two classes"),
        (f"{build_month_query(5)} WHERE i > 60", "no rows"),
        (f"SELECT k FROM ({build_month_query(5)})", "no target column"),
    ):
        with pytest.raises(awps.InputError, match=cause):
            model.refit(build_month_query(4), if_better=holdout)


@pytest.mark.engines
def test_a_win_over_a_version_that_has_been_replaced_does_not_count(postgres_url, monkeypatch):
    compare = refit.RefitValidator.compare

    def compare_then_replace(self, fitted):
        compare(self, fitted)
        monkeypatch.undo()
        fit_month(postgres_url, 5, name="raced", replace=True).close()

    with fit_month(postgres_url, 2, name="raced") as model:
        monkeypatch.setattr(refit.RefitValidator, "compare", compare_then_replace)
        with pytest.raises(awps.ModelError, match="changed during this refit"):
            model.refit(build_month_query(4), if_better=build_month_query(5))
        assert get_learned_month(model) == 5
    awps.drop("raced", postgres_url)


@pytest.mark.engines
def test_a_refit_does_not_bring_back_a_model_that_was_dropped_meanwhile(postgres_url):
    def drop_once(stage, statement, seconds):
        if stage == "source" and model.engine.trace:
            model.engine.trace = None
            awps.drop("gone", postgres_url)

    with fit_month(postgres_url, 2, name="gone") as model, pytest.raises(awps.ModelError, match="no model"):
        model.engine.trace = drop_once
        model.refit()


def test_a_rejected_refit_has_its_own_exit_status(cli, tmp_path):
    fit_month(tmp_path / "awps.duckdb", 2).close()
    assert (
        "stays at version 1"
        in cli("refit", "m", build_month_query(1), "--if-better", build_month_query(5), status=3).stderr
    )
    cli("refit", "m", build_month_query(1), "--if-better", "nowhere", status=1)
