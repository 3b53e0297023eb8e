"""Under any DuckDB setting, the result is unchanged or the error names the setting."""

import duckdb
import pandas as pd
import pytest
from support.models import get_small_options
from support.tables import make_customers

import awps_sql as awps
from awps_sql.scoring import batches

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")

REJECTED_IN_SQL = {
    "default_order": "desc",
    "default_null_order": "nulls_first",
    "integer_division": "true",
    "default_collation": "noaccent",
    "ieee_floating_point_ops": "false",
    "Calendar": "hebrew",
}
HARMLESS = {"preserve_insertion_order": "false", "TimeZone": "Asia/Kathmandu", "threads": "1"}
SETTINGS = REJECTED_IN_SQL | HARMLESS
TABLE = make_customers(150).assign(
    town=["Malmö", "Malmo", "Lund"] * 50, joined=lambda table: table.joined.dt.tz_localize("UTC")
)


def apply_settings(con, settings):
    for name, value in settings.items():
        con.execute(f"SET {name} = '{value}'")


@pytest.mark.slow
def test_settings_change_no_prediction_or_are_rejected_by_macros(con):
    expected = awps.fit(TABLE, "churned", estimate=False).predict(TABLE)
    con.from_df(TABLE).create("t")
    apply_settings(con, SETTINGS)
    before = con.execute("SELECT name, value FROM duckdb_settings()").fetchall()
    model = awps.fit("t", "churned", db=con, estimate=False)
    pd.testing.assert_frame_equal(model.predict(TABLE), expected)
    assert con.execute("SELECT name, value FROM duckdb_settings()").fetchall() == before

    queries = ("FROM awps_model.predict('t')", model.export(select="t"))
    con.execute("; ".join(f"RESET {name}" for name in REJECTED_IN_SQL))
    for query in queries:
        actual = con.execute(query).df().set_index("tenure").predicted_confidence
        assert sorted(actual.items()) == sorted(expected.set_index("tenure").predicted_confidence.items())
        for name, value in REJECTED_IN_SQL.items():
            apply_settings(con, {name: value})
            with pytest.raises(duckdb.Error, match=f"setting of {name}"):
                con.execute(query).fetchall()
            con.execute(f"RESET {name}")


@pytest.mark.parametrize("method", ["graded", "paper", "rules", "naive_bayes"])
def test_views_hold_under_any_setting(con, method):
    awps.fit(TABLE, "churned", db=con, estimate=False, **get_small_options(method))
    names = ["attributes", "classes", "entropy", "bins", *["rules", "candidate_rules"] * (method == "rules")]
    before = [con.table(f"awps_model.{name}").df() for name in names]
    apply_settings(con, REJECTED_IN_SQL)
    for name, rows in zip(names, before, strict=True):
        pd.testing.assert_frame_equal(con.table(f"awps_model.{name}").df(), rows)


def test_a_users_select_keeps_its_meaning(con):
    model = awps.fit("SELECT range % 9 AS x, x > 4 AS y FROM range(90)", "y", db=con, method="naive_bayes")
    con.execute("SET integer_division = true; SET default_order = 'desc'")
    assert list(model.predict("SELECT range / 2 AS x FROM range(6) ORDER BY range LIMIT 3").x) == [2, 2, 1]


def test_predictions_stay_with_their_rows_in_batches(con, monkeypatch):
    model = awps.fit("SELECT range % 7 AS x, x > 2 AS y FROM range(70)", "y", db=con, method="naive_bayes")
    con.execute("CREATE TABLE many AS SELECT range AS id, hash(range) % 7 AS x FROM range(600000)")
    con.execute("SET preserve_insertion_order = false")
    monkeypatch.setattr(batches, "_CELLS_PER_BATCH", 400_000)
    for source in ("many", "FROM many"):
        scored = model.predict(source)
        assert list(scored.id) == list(range(600000))
        assert (scored.predicted_y == (scored.x > 2)).all()
    error_count_query = (
        "SELECT count(*) FILTER (predicted_y <> (x > 2)), count(*) FROM awps_model.predict('many')"
    )
    assert con.execute(error_count_query).fetchall() == [(0, 600000)]
