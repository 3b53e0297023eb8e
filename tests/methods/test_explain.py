"""Explanations, reasons, outliers and drift."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from reference.graded import softmax
from support.models import LINEAR_OPTIONS, get_small_options
from support.tables import make_categories, make_customers

import awps_sql as awps

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


@pytest.mark.parametrize(
    ("train", "test", "target"),
    [
        (make_customers(300), make_customers(40, 1), "churned"),
        (make_customers(7000), make_customers(200, 1), "churned"),
        (make_categories(200, 6, 4), make_categories(40, 6, 4, 4, 1), "label"),
        (make_categories(300, 6, 40), make_categories(40, 6, 40, 4, 1), "label"),
    ],
    ids=["two classes", "blocks", "four classes", "no value scores"],
)
def test_graded_is_recomputed_from_its_explanation(train, test, target):
    model = awps.fit(train, target, rounds=1, vote="yes", estimate=False)
    lines = model.explain(test)
    sums = lines.pivot_table(index="row_id", columns="class", values="contribution", aggfunc="sum")
    scores = model.scores(test).pivot(index="row_id", columns="class", values="probability")
    assert softmax(sums.to_numpy()) == approx(scores.to_numpy(), abs=2e-6)
    patterns = lines[lines.part == "match"].groupby(["row_id", "pattern_id"])
    assert list(patterns.contribution.sum()) == approx(list(patterns.pattern_score.first()))


def test_paper_is_recomputed_from_its_explanation():
    model, test = (
        awps.fit(make_categories(200, 6, 3), "label", method="paper"),
        make_categories(40, 6, 3, 4, 1),
    )
    patterns = model.explain(test).groupby(["row_id", "class", "pattern_id"])
    patterns = patterns.agg(
        score=("contribution", "sum"), rows=("row_count", "first"), count=("agrees", "sum")
    )
    sums = patterns.assign(total=patterns.score * patterns.rows).groupby(["row_id", "class"]).sum()
    averages, scored = (sums.total / sums.rows).unstack(), model.predict(test)
    assert list(averages.max(axis=1)) == approx(list(scored.pattern_score))
    assert [averages.at[n, label] for n, label in enumerate(scored.predicted_label, 1)] == approx(
        list(scored.pattern_score)
    )
    assert list(patterns["count"].groupby("row_id").max()) == list(scored.match_count)


@pytest.mark.parametrize("method", ["graded", "paper"])
def test_explanations_use_keys_and_the_users_words(method):
    train = make_customers(300).assign(number=lambda table: [f"C-{n}" for n in table.index])
    model = awps.fit(
        train,
        "churned",
        key="number",
        method=method,
        **{"keep": 5} if method == "paper" else {"vote": "yes", "rounds": 0},
    )
    lines = model.explain(train[:1])
    tenure = lines[lines.attribute == "tenure"].value.iloc[0].split(" to ")
    assert int(tenure[0]) <= train.tenure[0] <= int(tenure[-1])
    assert any("C-0" in keys.split(", ") for keys in lines.training_keys.dropna())


@pytest.mark.parametrize("method", ["graded", "paper"])
def test_reasons_are_the_rows_own_values(method):
    model = awps.fit(make_customers(2000), "churned", positive="yes", **get_small_options(method))
    risky = make_customers(2).assign(tenure=[2, -5], contract="monthly", charges=30.0, paperless=False)
    first, second = (reasons.split("; ") for reasons in model.predict(risky, reasons=2).reasons)
    assert sorted(first) == ["contract = monthly", "tenure = 2"]
    assert sorted(second) == ["contract = monthly", "tenure = -5"]


@pytest.mark.slow
@pytest.mark.parametrize(("method", "rows"), [("graded", 2000), ("graded", 9000), ("paper", 2000)])
def test_outliers_are_rare_among_ordinary_rows_and_common_among_unusual_ones(method, rows):
    def make_correlated_table(count, seed):
        random = np.random.default_rng(seed)
        hidden = random.normal(size=(count, 1))
        return pd.DataFrame(hidden + 0.3 * random.normal(size=(count, 10))).assign(y=hidden[:, 0] // 0.8 % 2)

    model, ordinary = (
        awps.fit(make_correlated_table(rows, 0), "y", **get_small_options(method)),
        make_correlated_table(3000, 1),
    )
    assert 0.001 < model.predict(ordinary).is_outlier.mean() < 0.025
    outliers = pd.DataFrame(np.random.default_rng(2).uniform(-6, 6, (300, 10)))
    assert model.predict(outliers).is_outlier.mean() > 0.7


def test_drift_against_a_direct_count():
    train, new_rows = make_customers(2000), make_customers(1000, seed=1)
    new_rows.loc[:99, "contract"], new_rows.loc[:199, "tenure"], new_rows.loc[:299, "joined"] = (
        "weekly",
        100,
        None,
    )
    drift = awps.fit(train, "churned", **LINEAR_OPTIONS).drift(new_rows).set_index("attribute")
    shares = pd.concat([table.contract.value_counts(normalize=True) for table in (train, new_rows)], axis=1)
    expected_share, actual_share = shares.fillna(1e-4).to_numpy().T
    assert drift.psi["contract"] == approx(
        ((actual_share - expected_share) * np.log(actual_share / expected_share)).sum()
    )
    assert drift.psi["paperless"] < 0.01
    actual = (
        drift.unseen_share["contract"],
        drift.out_of_range_share["tenure"],
        drift.missing_share["joined"],
    )
    assert actual == approx((0.1, 0.2, 0.3))
