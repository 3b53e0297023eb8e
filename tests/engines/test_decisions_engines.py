"""Comparisons, thresholds and drift on PostgreSQL and Spark equal DuckDB's, for exported models."""

from types import SimpleNamespace

import duckdb
import pandas as pd
import pytest
from pytest import approx
from reference.decisions import make_payments

import awps_sql as awps

pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")]


def add_third_class(table):
    """Three classes, and no positive one."""
    return table.assign(fraud=table.fraud.where(table.amount > 10, "small"))


@pytest.fixture(scope="module")
def local_con():
    rows = make_payments(400, 1, scale=2)
    rows["paid"] = pd.date_range("2025-01-20", periods=400, freq="3h", unit="us").where(rows.index % 9 > 0)
    rows["card"] = rows.index % 60
    with duckdb.connect() as con:
        con.from_df(rows).create("holdout")
        awps.fit(make_payments(600, 0), "fraud", name="cut_new", db=con, rounds=0, vote="no")
        awps.fit(
            add_third_class(make_payments(600, 0)), "fraud", name="cut_old", db=con, method="naive_bayes"
        )
        yield con


@pytest.fixture(scope="module", params=["postgres", "spark"])
def model_sides(request, local_con):
    engine_client = request.getfixturevalue(f"{request.param}_client")
    for name in ("cut_new", "cut_old"):
        engine_client.run_script(awps.load(name, local_con).export(dialect=engine_client.dialect))
    server, local = (
        SimpleNamespace(new=awps.load("cut_new", db), old=awps.load("cut_old", db), rows=rows)
        for db, rows in (
            (engine_client.db, engine_client.copy_table(local_con, "holdout")),
            (local_con, "holdout"),
        )
    )
    yield server, local, engine_client
    for model in (server.new, server.old):
        model.close()


def normalize_nulls(table):
    """Replaces each client's missing values by None."""
    return pd.DataFrame(table.astype(object).where(table.notna(), None).to_dict("records"))


def assert_results_equal(actual, expected):
    pd.testing.assert_frame_equal(
        *map(normalize_nulls, (actual, expected)), check_dtype=False, atol=1e-8, rtol=0
    )


@pytest.mark.parametrize(
    ("model", "action", "options"),
    [
        ("new", "evaluate", {"against": "cut_old", "group": "card"}),
        ("new", "evaluate", {"by": "paid", "min_confidence": 0.9}),
        ("old", "evaluate", {"by": "amount"}),
        ("old", "predict", {"min_confidence": 0.9}),
        ("old", "drift", {}),
        ("new", "prediction_drift", {}),
    ],
)
def test_an_action_gives_duckdbs_result(model_sides, model, action, options):
    assert_results_equal(
        *(getattr(getattr(side, model), action)(side.rows, **options) for side in model_sides[:2])
    )


def test_the_curves_are_duckdbs(model_sides):
    names = ["evaluate", "gains", "coverage", "roc", "calibration"]
    actual, expected = (side.new.fetch_actions(side.rows, names) for side in model_sides[:2])
    for name in names:
        assert_results_equal(pd.DataFrame(actual[name]), pd.DataFrame(expected[name]))


def test_a_saved_threshold_flags_the_reported_count(model_sides):
    server, local, engine_client = model_sides
    with pytest.raises(awps.InputError, match=r"no threshold reaches a precision of 0.99 .* nearest flags"):
        server.new.threshold(
            f"SELECT * FROM {server.rows} WHERE country = 'a' AND amount < 60", precision=0.99
        )
    selection = server.new.threshold(server.rows, cost_fp=1, cost_fn=10, save=True)
    assert selection == approx(local.new.threshold(local.rows, cost_fp=1, cost_fn=10))
    assert selection["flagged"] > selection["current_flagged"]
    scored = [
        server.new.predict(server.rows),
        engine_client.fetch_frame(server.new.sql("predict", server.rows)),
    ]
    if engine_client.dialect == "postgres":
        scored.append(engine_client.fetch_frame(f"SELECT * FROM awps_cut_new.predict(NULL::{server.rows})"))
    assert [(rows.predicted_fraud == "yes").sum() for rows in scored] == [selection["flagged"]] * len(scored)
    server.new.save_threshold(None)
