"""The fast and low-memory paths for large inputs change no prediction."""

import re

import numpy as np
import pandas as pd
import pytest
from support.models import LINEAR_OPTIONS
from support.tables import make_categories, make_customers

import awps_sql as awps
from awps_sql.compiler.dialects import duckdb as dialect
from awps_sql.encoding import encoder
from awps_sql.scoring import batches

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


def make_measurements(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "plain": random.normal(size=rows),
            "tiny": random.exponential(1e-9, rows),
            "whole": random.integers(-(10**12), 10**12, rows),
            "single": random.random(rows).astype("float32"),
            "gappy": np.where(random.random(rows) < 0.2, np.nan, random.random(rows)),
            "kind": random.choice(["a", "b", "c"], rows),
        }
    )
    return table.assign(y=table.plain + table.single + random.random(rows) > 1)


@pytest.mark.parametrize("min_planned_rows", [0, 10**9])
@pytest.mark.parametrize("as_text", [False, True])
def test_a_number_gets_the_bin_that_the_bins_view_says(con, monkeypatch, min_planned_rows, as_text):
    """Both of the encoder's searches, from Python and in a macro."""
    monkeypatch.setattr(dialect, "_MIN_ROWS_FOR_LARGE_PLANS", min_planned_rows)
    train, rows = make_measurements(1500, 0), make_measurements(300, 1)
    model = awps.fit(train, "y", db=con, method="paper", binning="quantile", bins=32, estimate=False)
    bins = model.bins.query("attribute == 'plain'")
    thresholds = bins.high.dropna().to_numpy()
    boundary_values = [
        *thresholds,
        *np.nextafter(thresholds, np.inf),
        np.inf,
        -np.inf,
        99,
        -0.0,
        0.5,
        0.1,
        0.25,
    ]
    rows.loc[: len(boundary_values) - 1, "plain"] = boundary_values
    expected = list(bins.value.to_numpy()[np.searchsorted(thresholds, rows.plain)])
    out_of_range_share = 1 - rows.plain.between(train.plain.min(), train.plain.max()).mean()
    if as_text:
        rows = rows.astype("string")
        rows.loc[len(boundary_values) - 3 : len(boundary_values) - 1, "plain"] = [" 0.5 ", "+1e-1", "\xa0.25"]
    con.from_df(rows).create("many")
    for query in ("FROM awps_model.new_values('many')", model.sql("new_values", "many")):
        actual = con.execute(query).df().query("attribute == 'plain'").sort_values("row_id")
        assert list(actual.value) == expected
    drift = model.drift("many").set_index("attribute")
    assert drift.out_of_range_share["plain"] == pytest.approx(out_of_range_share)


@pytest.mark.slow
def test_joined_and_listed_lookups_agree_with_the_plain_form(macro_con, monkeypatch):
    con = macro_con
    table = make_customers(300).assign(code=["007", "AAA", "Aaa", "é", None] * 60)
    new = make_customers(8, seed=1).assign(
        code=["7", " AAA", "Aaa ", "aaa", "E\u0301", "NaN", "", "new"],
        paperless=["Y", "f", "1", "0.0", "?", None, "maybe", "TRUE"],
    )
    con.from_df(table).create("training")
    con.from_df(new).create("new")
    con.execute(
        "CREATE TABLE m AS FROM awps_fit('training', 'churned', categorical := ['tenure'], rounds := 0)"
    )
    expected = con.execute("FROM awps_predict('m', 'new')").df()
    for max_listed_values in (0, 1000):
        monkeypatch.setattr(encoder, "_MAX_INLINED_VALUES", max_listed_values)
        model = awps.fit("training", "churned", db=con, categorical="tenure", rounds=0, replace=True)
        pd.testing.assert_frame_equal(model.predict("new"), expected)


def test_a_cast_takes_no_text_for_a_number():
    model = awps.fit(make_measurements(1500, 0), "y", **LINEAR_OPTIONS)
    rows = make_measurements(2500, 1).astype("string")
    for text in ("1_0", "0x1", "+-1"):
        rows.loc[7, "whole"] = text
        with pytest.raises(
            awps.InputError, match=f'"whole" holds numbers, but has the value "{re.escape(text)}"'
        ):
            model.predict(rows)


def test_numbers_and_their_text_fit_the_same_model(monkeypatch):
    table = make_measurements(1200, 0).astype({"y": "boolean"})
    table.loc[5, "y"] = None
    as_text = table.astype({"plain": "string", "gappy": "string"})
    as_text.loc[5, "plain"] = "no number, and no label"
    text_model = awps.fit(as_text, "y", estimate=False, rounds=1)
    monkeypatch.setattr(dialect, "_MIN_ROWS_FOR_LARGE_PLANS", 0)
    typed_model = awps.fit(table, "y", estimate=False, rounds=1)
    pd.testing.assert_frame_equal(
        typed_model.bins.drop(columns="value"), text_model.bins.drop(columns="value")
    )
    pd.testing.assert_frame_equal(typed_model.predict(table[10:]), text_model.predict(table[10:]))


@pytest.mark.slow
def test_batches_give_the_predictions_of_one_statement(con, monkeypatch):
    model = awps.fit(make_customers(300), "churned", db=con, rounds=1, vote="yes", estimate=False)
    con.from_df(make_customers(3500, seed=1)).create("many")
    monkeypatch.setattr(batches, "_CELLS_PER_BATCH", 1)
    for action in ("predict", "scores", "evaluate", "confusion"):
        expected = con.execute(f"FROM awps_model.{action}('many')").df()
        pd.testing.assert_frame_equal(getattr(model, action)("many"), expected)


def test_labels_stay_with_their_rows_when_duckdb_may_reorder_them(con):
    con.execute("SET preserve_insertion_order = false")
    con.execute("CREATE TABLE t AS SELECT hash(range) % 7 AS a, a % 2 AS y FROM range(400000)")
    assert awps.fit("t", "y", db=con, method="naive_bayes").info["estimated_accuracy"] == 1


def test_explaining_wide_rows_does_not_pair_every_row_with_every_pattern(con):
    model = awps.fit(make_categories(600, 100, 2), "label", db=con, method="paper", estimate=False)
    con.execute("SET memory_limit = '400MB'; SET temp_directory = ''")
    rows = make_categories(600, 100, 2, seed=1)
    assert model.explain(rows).row_id.nunique() == len(rows)
