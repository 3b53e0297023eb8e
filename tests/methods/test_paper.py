import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from reference.paper import Reference, find_mdl_thresholds, list_rows
from support.models import get_small_options
from support.tables import PENGUINS, make_categories, make_customers

import awps_sql as awps
from awps_sql.encoding import values as encoded_values

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


def assert_agrees(train, test, method, checked_rows=None):
    reference = Reference(train, "label", by_count=method == "pmc")
    model = awps.fit(train, "label", method=method, categorical=train.columns[:-1], estimate=False)
    assert dict(zip(model.attributes.attribute, model.attributes.score, strict=True)) == approx(
        reference.scores
    )
    scored = model.predict(test).head(checked_rows)
    columns = ["predicted_label", "match_count", "pattern_score", "predicted_confidence"]
    for row, actual in zip(list_rows(test), scored[columns].itertuples(index=False), strict=False):
        assert tuple(actual) == approx(reference.predict(row), abs=1e-11)
    return model


@settings(max_examples=6)
@given(
    attributes=st.integers(1, 9),
    classes=st.integers(2, 6),
    values=st.integers(1, 6),
    seed=st.integers(0, 999),
    method=st.sampled_from(["paper", "pmc"]),
)
def test_agrees_with_brute_force(attributes, classes, values, seed, method):
    train = make_categories(40, attributes, classes, values, seed)
    assert_agrees(train, make_categories(40, attributes, classes, values + 2, seed + 1), method)


@pytest.mark.parametrize(("attributes", "classes"), [(1, 100), (300, 2), (40, 100)])
def test_agrees_at_the_extremes(attributes, classes):
    assert_agrees(
        make_categories(250, attributes, classes),
        make_categories(20, attributes, classes, 4, seed=1),
        "paper",
    )


@pytest.mark.parametrize("method", ["paper", "pmc"])
def test_the_hash_levels_agree_with_brute_force(method):
    train, test = make_categories(3000, 14, 3, 4), make_categories(3000, 14, 3, 5, seed=1)
    mixed = pd.concat([test, train.head(300), train.tail(900).assign(c003="new")]).sample(
        frac=1, random_state=0
    )
    model = assert_agrees(train, mixed, method, checked_rows=120)
    assert model.fitted.predictor.max_level >= 3
    # A small input skips the hash levels, and must get the same predictions from the scan.
    pd.testing.assert_frame_equal(model.predict(mixed.head(7)), model.predict(mixed).head(7))


def test_outlier_threshold_is_the_first_percentile_left_one_out():
    train = make_categories(200, 8, 3, 5)
    reference = Reference(train, "label")
    averages = sorted(reference.predict(row, without=row)[2] for row in reference.rows)
    model = awps.fit(train, "label", method="paper")
    assert model.fitted.predictor.outlier_threshold == approx(averages[2])


def test_mdl_weighs_runs_of_numbers_where_they_are_many(monkeypatch):
    monkeypatch.setattr(encoded_values, "_MAX_MDL_NUMBERS", 60)
    x = np.arange(600) + 0.5
    y = ((x > 203) & (x < 418)) ^ (np.random.default_rng(0).random(600) < 0.1)
    last_of_run = x // 10 * 10 + 9.5
    expected = find_mdl_thresholds(list(zip(last_of_run, y, strict=True)))
    with awps.fit(pd.DataFrame({"x": x, "y": y}), "y", method="paper", estimate=False) as model:
        assert list(model.bins.high[:-1]) == expected != find_mdl_thresholds(list(zip(x, y, strict=True)))


def test_mdl_bins_agree_with_brute_force():
    penguins = pd.read_csv(PENGUINS)
    bins = awps.fit(penguins, "species", method="paper").bins
    for name in ("bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "year"):
        expected = find_mdl_thresholds(
            penguins[[name, "species"]].dropna().itertuples(index=False, name=None)
        )
        assert list(bins[bins.attribute == name].high.dropna()) == approx(expected)


@pytest.mark.parametrize(
    ("binning", "sizes"), [("quantile", [5, 5, 5, 5]), ("width", [10, 4, 3, 3]), ("none", [1] * 20)]
)
def test_other_binnings(binning, sizes):
    table = pd.DataFrame({"x": np.arange(20) ** 2 + 0.5, "label": ["a", "b"] * 10})
    assert list(awps.fit(table, "label", method="paper", binning=binning, bins=4).bins.row_count) == sizes


@pytest.mark.parametrize("method", ["paper", "graded"])
def test_order_and_threads_change_nothing(method):
    train, test = make_customers(600), make_customers(200, seed=1)
    expected = awps.fit(train, "churned", **get_small_options(method))
    shuffled = train.sample(frac=1, random_state=1)[train.columns[::-1]]
    model = awps.fit(
        shuffled, "churned", db=duckdb.connect(config={"threads": 1}), **get_small_options(method)
    )
    actual = model.predict(test.iloc[::-1, ::-1]).sort_index()
    pd.testing.assert_frame_equal(actual, expected.predict(test), check_like=True, check_exact=True)
    assert model.notes == expected.notes
