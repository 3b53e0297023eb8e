"""Ratios, products, differences and integer codes that the fit of `graded` finds."""

import warnings

import duckdb
import numpy as np
import pandas as pd
import pytest
from support.interfaces import assert_probabilities, assert_rejected, copy_model
from support.models import LINEAR_OPTIONS, get_metric
from support.tables import make_edge_case_orders, make_orders

import awps_sql as awps

DAYS, RATIO, CODE = "as_of - last_order_at (days)", "price / weight", "shop (category)"


def list_derived(model):
    return [attribute.name for attribute in model.fitted.attributes if attribute.operation]


def fit_derived(rows, target="label", **options):
    with awps.fit(rows, target, **LINEAR_OPTIONS | options) as model:
        return list_derived(model)


def make_numbers(row_count, names="abcd"):
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: rng.normal(size=row_count).round(3) for name in names})


@pytest.fixture(scope="module")
def orders_con():
    with duckdb.connect() as con:
        con.from_df(make_orders(2000, 0)).create("orders")
        con.from_df(make_edge_case_orders().reset_index(names="id")).create("edge_cases")
        yield con


@pytest.fixture(scope="module")
def model(orders_con):
    return awps.fit("orders", "is_lost", db=orders_con, name="orders", rounds=1, vote="no")


def test_derived_attributes_are_named_in_every_output(model):
    rows, expected = make_orders(50, 1), {DAYS, RATIO, CODE}
    assert set(list_derived(model)) == expected
    assert set(model.view("importance").attribute[:3]) == expected
    assert expected <= set(model.drift(rows).attribute)
    reasons, explanation = "; ".join(model.predict(rows, reasons=2).reasons), model.explain(rows).to_csv()

    for text in (reasons, explanation, model.report(), " ".join(model.notes)):
        assert all(name in text for name in expected)
    assert "Could not use" not in " ".join(model.notes)


@pytest.mark.parametrize("name", [RATIO, DAYS])
def test_bins_count_the_values_that_pandas_computes(model, name):
    rows = make_orders(2000, 0)
    values = rows.price / rows.weight if name == RATIO else (rows.as_of - rows.last_order_at).dt.days
    bins = model.view("bins").query("attribute == @name").fillna({"low": -np.inf, "high": np.inf})
    expected = [
        ((values > low) & (values <= high)).sum() for low, high in zip(bins.low, bins.high, strict=True)
    ]
    assert len(bins) > 20 and bins.row_count.tolist() == expected


def test_a_later_snapshot_gives_the_same_predictions(model):
    with warnings.catch_warnings(action="error"):
        current, later = (model.predict(make_orders(200, 1, date)) for date in ("2025-03-01", "2027-01-01"))
    np.testing.assert_allclose(later.positive_probability, current.positive_probability, atol=1e-9)


def test_several_snapshots_do_not_go_stale():
    dates = ["2024-11-01", "2025-01-01", "2025-03-01"]
    rows = pd.concat([make_orders(600, seed, date) for seed, date in enumerate(dates)])
    with awps.fit(rows, "is_lost", **LINEAR_OPTIONS) as model:
        current, later = (
            get_metric(model, make_orders(500, 9, d), "roc_auc") for d in (dates[2], "2026-01-01")
        )
        assert "last_order_at" not in set(model.attributes.attribute) and later > current - 0.005


def test_an_included_date_is_kept():
    with awps.fit(make_orders(600, 0), "is_lost", include=["last_order_at"], **LINEAR_OPTIONS) as model:
        assert {DAYS, "last_order_at"} <= set(model.attributes.attribute)


def test_only_an_important_date_is_reported_as_stale():
    def make_rows(seed, as_of):
        rows = make_orders(280, seed, as_of)[["last_order_at"]]
        noise = rows.last_order_at.sample(frac=1, random_state=0).to_numpy()
        return rows.assign(noise=noise, label=rows.last_order_at > rows.last_order_at.median())

    with awps.fit(make_rows(0, "2025-03-01"), "label", **LINEAR_OPTIONS) as model:
        later = make_rows(1, "2025-06-01")
        with pytest.warns(awps.AwpsWarning, match='"last_order_at" are after the training range') as caught:
            model.predict(later)
        psi = model.drift(later).set_index("attribute").psi
    assert len(caught) == 1 and psi["last_order_at"] > 1 and psi["noise"] == 0


def test_undefined_and_extreme_values_are_readable(model):
    lines = model.explain(make_edge_case_orders())
    values = lines.query("part == 'value' and attribute == @RATIO").set_index("row_id").value
    assert values[[1, 2, 3]].tolist() == ["(missing)"] * 3
    assert values[[8, 9]].tolist() == ["-1.5", "1000000"]


def test_every_interface_scores_alike(model, orders_con, engine_client):
    expected = model.predict("edge_cases").positive_probability
    copy, table = copy_model(model, engine_client), engine_client.copy_table(orders_con, "edge_cases")
    assert_probabilities(engine_client, copy, table, expected)
    actual = copy.predict(table, reasons=3).sort_values("id")
    assert list(actual.reasons) == list(model.predict("edge_cases", reasons=3).reasons)
    assert DAYS in set(copy.drift(table).attribute)


def test_a_replaced_date_is_still_validated(model, orders_con, duckdb_client):
    orders_con.execute("CREATE TABLE invalid AS SELECT * REPLACE ('soon' AS last_order_at) FROM edge_cases")
    table = duckdb_client.copy_table(orders_con, "invalid")
    assert_rejected(duckdb_client, copy_model(model, duckdb_client), table, "last_order_at.*soon")


@pytest.mark.slow_on_spark
def test_engines_and_row_orders_derive_alike(con, engine_client):
    rows = pd.concat(
        [make_orders(1600, 0), make_edge_case_orders()[:9].assign(as_of=pd.Timestamp("2025-03-01"))]
    )
    con.from_df(rows.sample(frac=1, random_state=0)[rows.columns[::-1]]).create("shuffled")
    table = engine_client.copy_table(con, "shuffled")
    actual = awps.fit(table, "is_lost", db=engine_client.db, name=table, **LINEAR_OPTIONS)
    with awps.fit(rows, "is_lost", **LINEAR_OPTIONS) as expected:
        assert list_derived(actual) == list_derived(expected) and len(list_derived(actual)) >= 3
        pd.testing.assert_frame_equal(actual.view("importance"), expected.view("importance"), atol=1e-6)


def test_a_product_is_found_among_several_classes_and_renamed_on_collision():
    rows = make_numbers(1000, ["a", "b'\"", "A * B'\"", "B'\" * A"])
    rows["label"] = np.digitize(rows.a * rows["b'\""], [-0.2, 0.2])
    assert fit_derived(rows)[0] in ("a * b'\" (derived)", "b'\" * a (derived)")


@pytest.mark.parametrize("class_count", [2, 5])
def test_nothing_is_derived_from_noise(class_count):
    rng, rows = np.random.default_rng(1), make_numbers(1500, "abcdefghijkl")
    rows["code"], rows["label"] = rng.integers(0, 200, 1500), rng.integers(0, class_count, 1500)
    for name in ("start", "end"):
        rows[name] = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 300, 1500), unit="D")
    assert fit_derived(rows) == []


def test_nothing_is_derived_from_a_small_table():
    rows = make_numbers(299, "ab")
    assert fit_derived(rows.assign(label=rows.a * rows.b > 0)) == []


def test_a_step_in_an_integer_is_neither_a_code_nor_a_pair():
    rows = make_numbers(3000, "ab").assign(age=np.random.default_rng(1).integers(18, 90, 3000))
    assert fit_derived(rows.assign(label=rows.age.between(31, 44))) == []


def test_an_integer_that_only_identifies_a_group_is_not_a_code():
    rng = np.random.default_rng(0)
    groups = pd.DataFrame(
        {"person": range(200), "income": rng.permutation(200), "label": rng.random(200) > 0.5}
    )
    rows = pd.concat([groups] * 6).assign(visit=rng.choice(list("abcdefgh"), 1200))
    assert fit_derived(rows, group="person") == []


def test_validation_rows_do_not_select():
    """Only in the validation set, which is the latest day, does the label follow the product."""
    rows = make_numbers(5000, "abc").assign(day=np.arange(5000) // 1000)
    rows["label"] = np.where(rows.day == 4, rows.a * rows.b > 0, rows.pop("c") > 0)
    assert fit_derived(rows, split_by="day", exclude=["day"]) == []


def test_local_formats_and_array_elements_are_operands(tmp_path):
    rows = make_orders(600, 0)
    text_rows = rows.assign(last_order_at=rows.last_order_at.dt.strftime("%d.%m.%Y"))
    text_rows.to_csv(path := tmp_path / "orders.csv", sep=";", decimal=",", index=False)
    array_rows = rows.assign(v=rows[["price", "weight"]].to_numpy().tolist()).drop(
        columns=["price", "weight"]
    )
    for source, ratio in ((path, RATIO), (array_rows, "v[1] / v[2]")):
        with awps.fit(source, "is_lost", **LINEAR_OPTIONS) as model:
            assert {DAYS, ratio} <= set(list_derived(model))
            assert get_metric(model, source, "roc_auc") > 0.85


def test_many_codes_do_as_well_as_text():
    rng = np.random.default_rng(0)
    indexes = rng.integers(0, 700, 6000)
    labels = rng.normal(0, 2, 700)[indexes] + rng.logistic(size=6000) > 0
    codes, aucs = pd.Series(rng.permutation(90_000)[indexes] + 10_000), []
    for column in (codes, "c" + codes.astype(str)):
        rows = pd.DataFrame({"merchant": column, "label": labels})
        with awps.fit(rows[:4000], "label", **LINEAR_OPTIONS) as model:
            aucs.append(get_metric(model, rows[4000:], "roc_auc"))
    assert aucs[0] > aucs[1] - 0.02 > 0.7
