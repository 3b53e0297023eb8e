import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pytest import approx
from reference import graded as reference
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from support.models import LINEAR_OPTIONS, get_metric, get_probabilities
from support.tables import make_categories, make_checkerboard, make_customers, make_shipments, make_tickets

import awps_sql as awps
from awps_sql.methods.graded.method import Graded
from awps_sql.methods.graded.predictor import GradedPredictor

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


def add_numeric_columns(table, count, seed):
    """Numbers that never repeat. Every other column is skewed and has missing values."""
    random = np.random.default_rng(seed)
    for number in range(count):
        column = random.normal(size=len(table)) + (table.label == "k000")
        table[f"n{number}"] = np.exp(column).mask(random.random(len(table)) < 0.1) if number % 2 else column
    return table


def assert_matches_reference(train, test, seed=0, **options):
    expected = reference.predict_graded(train, test, seed)
    model = awps.fit(train, "label", seed=seed, rounds=0, **options)
    attributes = model.attributes.set_index("attribute").sort_index()
    assert attributes.score.to_dict() == approx(expected.attributes.score.to_dict(), abs=1e-8)
    assert attributes.weight.to_dict() == approx(expected.attributes.weight.to_dict())
    predicted = model.predict(test)
    assert list(predicted.pattern_score) == approx(list(expected.pattern_score))
    assert list(predicted.match_count) == list(expected.match_count)
    scores = model.scores(test)
    for label, probabilities in expected.probabilities.items():
        assert list(scores.probability[scores["class"] == label]) == approx(list(probabilities), abs=2e-5)


# Shrinking a seed is uninformative, and each attempt costs a fit.
@settings(max_examples=4, phases=[Phase.generate])
@given(
    attributes=st.integers(1, 8),
    numbers=st.integers(0, 2),
    classes=st.integers(2, 5),
    seed=st.integers(0, 999),
)
def test_agrees_with_brute_force(attributes, numbers, classes, seed):
    train = add_numeric_columns(make_categories(80, attributes, classes, 4, seed), numbers, seed)
    test = add_numeric_columns(make_categories(30, attributes, classes, 5, seed + 1), numbers, seed + 1)
    assert_matches_reference(train, test, seed, estimate=False)


def test_agrees_with_brute_force_on_more_rows_than_probes_and_more_categories_than_positions():
    def table(rows, missing, seed):
        postcodes = make_categories(rows, 1, 3, 60, seed, missing).c000
        return add_numeric_columns(
            make_categories(rows, 3, 3, 4, seed, missing).assign(postcode=postcodes), 2, seed
        )

    test = table(60, 0.1, 1)
    test.loc[:5, "n0"] = [np.nan, np.nan, np.nan, -50, 50, 0]
    assert_matches_reference(table(400, 0, 0), test, seed=7)


@pytest.mark.parametrize("classes", [2, 3])
def test_agrees_with_brute_force_where_newtons_step_overshoots(classes):
    def table(rows, seed):
        table = add_numeric_columns(make_categories(rows, 2, 2, 3, seed), 1, seed)
        is_rare = table.index < 20
        common = table.label if classes == 3 else "common"
        return table.assign(n0=table.n0 + 10 * is_rare, label=np.where(is_rare, "rare", common))

    assert_matches_reference(table(600, 0), table(40, 1), estimate=False)


def test_it_ranks_as_well_as_a_forest_and_is_calibrated():
    train, test = make_customers(1500), make_customers(3000, seed=1)
    model = awps.fit(train, "churned", positive="yes")
    encode = lambda table: pd.get_dummies(table.drop(columns=["churned", "joined"]))  # noqa: E731
    forest = RandomForestClassifier(random_state=0).fit(encode(train), train.churned)
    assert get_metric(model, test, "roc_auc") > roc_auc_score(
        test.churned, forest.predict_proba(encode(test))[:, 1]
    )
    bands = model.calibration(test)
    assert np.average(abs(bands.predicted_rate - bands.actual_rate), weights=bands.row_count) < 0.04
    assert model.scores(test).probability.between(0, 1, inclusive="neither").all()


def test_it_finds_columns_that_matter_only_together(monkeypatch):
    monkeypatch.setattr(Graded, "derives_attributes", False)
    model = awps.fit(make_checkerboard(800, 0), "y", vote="yes", rounds=2)
    assert get_metric(model, make_checkerboard(500, 1), "accuracy") > 0.88
    assert set(model.attributes.nlargest(2, "weight").attribute) == {"a", "b"}


def test_partitions_of_a_large_table_ignore_row_order():
    train, test = make_checkerboard(8000, 0), make_checkerboard(500, 1)
    model = awps.fit(train, "y", rounds=0)
    assert model.view("patterns").groupby("node").row_count.sum().between(1, 96).all()
    assert get_metric(model, test, "accuracy") > 0.9
    shuffled = awps.fit(train.sample(frac=1, random_state=0).iloc[:, ::-1], "y", rounds=0)
    pd.testing.assert_frame_equal(shuffled.predict(test), model.predict(test), atol=1e-11, rtol=0)
    pd.testing.assert_frame_equal(
        model.predict(test[7:8]), model.predict(test)[7:8], atol=1e-11, rtol=0, check_dtype=False
    )


def test_noise_columns_barely_lower_the_auc():
    def add_noise_columns(table, seed):
        random = np.random.default_rng(seed)
        noise = {f"noise{n}": random.normal(size=len(table)) for n in range(15)}
        return table.assign(postcode=[f"P{n}" for n in random.integers(0, 700, len(table))], **noise)

    train, test = make_customers(1000), make_customers(1500, seed=1)
    plain = get_metric(awps.fit(train, "churned"), test, "roc_auc")
    assert (
        get_metric(awps.fit(add_noise_columns(train, 2), "churned"), add_noise_columns(test, 3), "roc_auc")
        > plain - 0.015
    )


def test_balanced_weights_find_a_rare_class():
    def make_rare_class_table(seed):
        table = make_customers(4000, seed)
        return table[(table.churned == "no") | (table.index % 10 == 0)]

    plain, balanced = (
        awps.fit(make_rare_class_table(0), "churned", class_weight=weight, rounds=1)
        for weight in (None, "balanced")
    )
    assert (
        get_metric(balanced, make_rare_class_table(1), "balanced_accuracy")
        > get_metric(plain, make_rare_class_table(1), "balanced_accuracy") + 0.1
    )


def test_a_dominant_value_has_its_own_bin_and_the_rest_are_binned():
    table = pd.DataFrame({"days": [999] * 960 + list(range(40)), "y": [0] * 980 + [1] * 20})
    bins = awps.fit(table, "y", **LINEAR_OPTIONS).bins
    assert bins.iloc[-1][["value", "row_count"]].tolist() == ["999", 960]
    assert len(bins) == 32


@pytest.mark.slow
def test_a_thousand_classes_and_a_thousand_attributes():
    numbers = np.arange(3000) % 1000
    table = pd.DataFrame({"a": numbers % 10, "b": numbers // 10 % 10, "c": numbers // 100, "y": numbers})
    assert list(awps.fit(table, "y").predict(table[:50]).predicted_y) == list(numbers[:50])
    wide = make_categories(40, 1000, 2)
    assert list(awps.fit(wide, "label", rounds=1).predict(wide).predicted_label) == list(wide.label)


def test_a_class_weight_multiplies_the_odds():
    table = make_customers()
    plain, heavy = (
        awps.fit(table, "churned", class_weight=weights, rounds=1).predict(table[:20]).positive_probability
        for weights in (None, {"yes": 3})
    )
    assert list(heavy) == approx(list(3 * plain / (1 + 2 * plain)), abs=1e-5)
    with pytest.raises(awps.InputError, match='"maybe", which is not a class'):
        awps.fit(table, "churned", class_weight={"maybe": 2})


@pytest.mark.parametrize("class_count", [2, 4])
def test_joins_projection_and_contributions_agree(con, monkeypatch, class_count):
    """The linear model, the trees and the text model are each scored in these three ways."""

    def make_rows(row_count, seed):
        table = make_shipments(row_count, seed, class_count).join(make_tickets(row_count, seed, class_count))
        labels = table.fate.where(table.index % 3 > 0, table.team.str.replace("t", "k"))
        return table.assign(fate=labels).drop(columns="team")

    model = awps.fit(make_rows(900, 0), "fate", db=con, vote="no", rounds=2, estimate=False)
    predictor = model.fitted.predictor
    assert predictor.trees and predictor.text and predictor.can_project
    con.from_df(make_rows(60, 1)).create("new_rows")
    contributions = model.explain("new_rows").pivot_table("contribution", "row_id", "class", "sum")
    projected = con.sql("FROM awps_model.predict('new_rows')").df()
    monkeypatch.setattr(GradedPredictor, "can_project", False)
    joined = get_probabilities(model, "new_rows")

    assert list(projected.predicted_fate) == list(joined.idxmax(axis=1))
    assert list(projected.predicted_confidence) == approx(list(joined.max(axis=1)), abs=1e-9)
    assert reference.softmax(contributions.to_numpy()) == approx(joined.to_numpy(), abs=1e-5)
