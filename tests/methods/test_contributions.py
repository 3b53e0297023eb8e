"""The action `contributions`, and the reasons that it ranks."""

import io

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from reference.contributions import format_number
from reference.graded import softmax
from support.frames import assert_frames_equal
from support.models import FAST_OPTIONS, get_probabilities
from support.tables import make_customers, make_orders, make_shipments, make_tickets

import awps_sql as awps
from awps_sql.scoring import batches

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


def make_noted_shipments(row_count, seed):
    rows = make_shipments(row_count, seed, 5)
    return rows.assign(note=make_tickets(row_count, seed).note + " " + rows.fate)


# Name -> the function that makes its rows, their number in training, the target and the options.
MODELS = {
    "orders": (make_orders, 600, "is_lost", {"rounds": 1, "vote": "yes", "class_weight": "balanced"}),
    "shipments": (lambda n, seed: make_shipments(n, seed, 5), 600, "fate", {"rounds": 1, "vote": "no"}),
    "notes": (make_noted_shipments, 200, "fate", {"method": "naive_bayes"}),
    "forest": (make_customers, 200, "churned", {"method": "forest", "trees": 3, "max_depth": 3}),
}


@pytest.fixture(scope="module")
def get_model():
    """Fits a model once, and returns it with rows to score."""
    with duckdb.connect() as con:
        fitted = {}

        def get_model(name):
            if name not in fitted:
                make_rows, row_count, target, options = MODELS[name]
                model = awps.fit(
                    make_rows(row_count, 0), target, db=con, name=name, estimate=False, **options
                )
                rows = make_rows(40, 1).drop(columns=target)
                fitted[name] = model, rows.mask(np.eye(*rows.shape, dtype=bool))
            return fitted[name]

        yield get_model


@pytest.mark.parametrize("name", MODELS)
def test_contributions_sum_to_the_scores(get_model, name):
    model, rows = get_model(name)
    contributions = model.contributions(rows)
    table = contributions.pivot(index=["row_id", "class"], columns="attribute", values="contribution")
    assert set(table.columns) == {"(base)", *["(vote)"] * (name == "orders"), *model.attributes.attribute}
    assert table.notna().all(axis=None)
    assert (table["(base)"].unstack().std() < 1e-9).all()
    sums = table.sum(axis=1).unstack().to_numpy()
    expected = get_probabilities(model, rows).to_numpy()
    assert (sums if name == "forest" else softmax(sums)) == approx(expected, abs=2e-6)
    model.connection.register("new_rows", rows)
    assert_frames_equal(
        model.connection.sql(f"FROM awps_{name}.contributions('new_rows')").df(), contributions
    )


@pytest.mark.parametrize("name", ["orders", "shipments", "forest"])
def test_reasons_are_the_largest_contributions(get_model, name):
    model, rows = get_model(name)
    predictions = model.predict(rows, reasons=2)
    targets = {"orders": True, "forest": "yes"}
    explained = predictions.predicted_fate if name == "shipments" else [targets[name]] * len(rows)
    candidates = model.contributions(rows).dropna(subset="value").query("contribution > 0")
    for row_id, (label, actual) in enumerate(zip(explained, predictions.reasons, strict=True), 1):
        is_explained = (candidates.row_id == row_id) & (candidates["class"] == label)
        top = candidates[is_explained].nlargest(2, "contribution")
        assert actual == "; ".join(top.attribute + " = " + top.value)


def test_naive_bayes_contributions_equal_centered_log_likelihoods():
    rows = make_customers(200)[["contract", "paperless", "churned"]]
    with awps.fit(rows, "churned", **FAST_OPTIONS) as model:
        actual = model.contributions(rows).query("attribute == 'contract' and `class` == 'yes'")
    counts = pd.crosstab(rows.contract, rows.churned) + 1
    likelihoods = np.log(counts / counts.sum())
    halves = rows.contract.map((likelihoods.yes - likelihoods.no) / 2)
    assert list(actual.contribution) == approx(list(halves - halves.mean()), abs=1e-7)


def test_values_are_the_rows_own_in_every_batch(get_model, monkeypatch):
    model, rows = get_model("orders")[0], make_orders(1300, 2)
    monkeypatch.setattr(batches, "_CELLS_PER_BATCH", 1)
    actual = (
        model.contributions(rows).query("`class`").pivot(index="row_id", columns="attribute", values="value")
    )
    days = (rows.as_of - rows.last_order_at).dt.days
    numbers = {
        "price": rows.price,
        "price / weight": rows.price / rows.weight,
        "as_of - last_order_at (days)": days,
    }
    for attribute, values in numbers.items():
        assert list(actual[attribute]) == list(values.map(format_number))
    assert set(actual.as_of) == {"2025-03-01"}


def test_a_date_part_shows_its_own_value():
    times = pd.Series(pd.date_range("2024-01-01", periods=400, freq="7h"))
    with awps.fit(pd.DataFrame({"at": times, "y": times.dt.hour < 9}), "y", **FAST_OPTIONS) as model:
        actual = model.contributions(pd.DataFrame({"at": times})).query(
            "`class` and attribute == 'at (hour)'"
        )
    assert list(actual.value) == list(times.dt.hour.astype(str))


def test_explain_divides_the_other_trees_among_attributes(get_model):
    model, rows = get_model("shipments")
    lines = model.explain(rows).query("part == 'other conditions'")
    # Only the trees' means have no attribute.
    assert lines.contribution[lines.attribute.isna()].abs().sum() < lines.contribution.abs().sum() / 3


def test_the_notebook_shows_importance(get_model):
    model, _ = get_model("orders")
    expected = model.view("importance")
    assert all(f"<td>{share:.3f}</td>" in model._repr_html_() for share in expected.importance[:3])
    assert "<th>importance</th>" in get_model("forest")[0]._repr_html_()


def test_the_command_prints_contributions_or_names_the_method_that_has_none(cli, tmp_path):
    make_customers(60).to_csv(tmp_path / "rows.csv", index=False)
    for method in ("naive_bayes", "pmc"):
        awps.fit(
            tmp_path / "rows.csv",
            "churned",
            db=tmp_path / "m.duckdb",
            name=method,
            method=method,
            estimate=False,
        ).close()
    printed = pd.read_csv(
        io.StringIO(cli("contributions", "naive_bayes", "rows.csv", "--db", "m.duckdb").stdout)
    )
    assert list(printed.columns) == ["row_id", "class", "attribute", "value", "contribution"]
    assert len(printed) == 60 * 2 * 6
    refused = cli("contributions", "pmc", "rows.csv", "--db", "m.duckdb", status=1)
    assert 'method "pmc" has no contributions' in refused.stderr
