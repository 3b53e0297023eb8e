"""A Spark session's settings change no prediction, and replacing a table loses no data."""

import re
import threading
from contextlib import suppress

import duckdb
import pandas as pd
import pytest
from support.engine_clients import SparkClient
from support.models import FAST_OPTIONS
from support.plans import explain_query
from support.spark_settings import NON_DEFAULT_SETTINGS, override_settings

import awps_sql as awps
from awps_sql.compiler import Sql
from awps_sql.engines import Spark, connect
from awps_sql.engines.spark import settings as spark_settings
from awps_sql.errors import DatabaseError, InputError

pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore::FutureWarning")]

# The class changes at 06:00 UTC, in the hour that New York's clocks repeat.
ROWS = """
    SELECT id, timestamp_seconds(1730613600 + (id - 20) * 150) AS seen, concat('K', id % 3) AS Kind,
        CASE WHEN id < 20 THEN 'early' ELSE 'late' END AS y
    FROM range(40)
"""


def fit_model(db, rows, name):
    return awps.fit(rows, "y", db=db, name=name, method="naive_bayes", exclude=["id"], estimate=False)


@pytest.fixture(scope="module")
def model(spark):
    with override_settings(spark, NON_DEFAULT_SETTINGS):
        fitted = fit_model(spark, ROWS, "unusual")
    yield fitted
    awps.drop("unusual", spark)


def fetch_sorted_rows(spark, query):
    return sorted(map(tuple, spark.sql(query).collect()))


@pytest.mark.parametrize(
    "settings", [NON_DEFAULT_SETTINGS, {"session.timeZone": "Asia/Tokyo"}], ids=["same", "other"]
)
def test_settings_change_no_prediction(spark, model, settings):
    with duckdb.connect() as con:
        rows = ROWS.replace("timestamp_seconds(", "make_timestamp(1000000 * (").replace("150)", "150))")
        rows = rows.replace("range(40)", "range(40) AS t(id)")
        expected = fit_model(con, rows, "twin").predict(rows)
    with override_settings(spark, settings):
        actual = model.predict(ROWS)
    assert list(actual.predicted_y) == ["early"] * 20 + ["late"] * 20
    pd.testing.assert_series_equal(actual.predicted_confidence, expected.predicted_confidence, atol=1e-9)


def test_input_errors_under_non_default_settings(spark, model):
    with (
        override_settings(spark, NON_DEFAULT_SETTINGS),
        pytest.raises(InputError, match=r'holds dates, but has the value "soon"$'),
    ):
        model.predict("SELECT 'soon' AS seen, 'K1' AS Kind")


def test_an_exported_select_reads_instants_in_any_time_zone(spark):
    rows = "SELECT range AS id, to_timestamp(range * 3600) AS seen, range > 9 AS y FROM range(20)"
    with duckdb.connect() as con:
        query = fit_model(con, rows, "hours").export(dialect="spark", select="hours")
    spark.sql("SELECT timestamp_seconds(id * 3600) AS seen FROM range(9, 11)").createOrReplaceTempView(
        "hours"
    )
    with override_settings(spark, {"session.timeZone": "Asia/Tokyo", "timestampType": "TIMESTAMP_NTZ"}):
        assert list(SparkClient(spark, None).fetch_frame(query).predicted_y) == [False, True]


def test_a_source_means_what_the_session_says(spark, model):
    rows = r"SELECT *, CAST('many' AS INT) AS n, '\d' AS pattern, hour(seen) AS h FROM (" + ROWS + ") LIMIT 1"
    settings = {name: NON_DEFAULT_SETTINGS[name] for name in ("ansi.enabled", "parser.escapedStringLiterals")}
    with override_settings(spark, settings | {"session.timeZone": "Asia/Tokyo"}):
        assert list(model.predict(rows).loc[0, ["n", "pattern", "h"]]) == [None, r"\d", 14]


def test_a_timestamp_key_is_the_same_instant_in_any_time_zone(spark, model):
    def append_row(zone, at, into):
        with override_settings(spark, {"session.timeZone": zone}):
            rows = f"SELECT {at} AS at, seen, Kind FROM ({ROWS}) WHERE id = 0"
            return model.predict(rows, into=into, append=True, key="at")

    assert append_row("Asia/Tokyo", "seen", "instants") == 1
    assert append_row("America/New_York", "'2024-11-03 05:10:00Z'", "instants").skipped == 1
    for number, kind in enumerate(["STRING", "TIMESTAMP_NTZ"]):
        spark.sql(f"CREATE TABLE keyed_{number} (at {kind})")
        with pytest.raises(InputError, match='"at" is timestamp'):
            append_row("Asia/Tokyo", "seen", f"keyed_{number}")


@pytest.mark.slow
def test_partitions_left_to_the_platform(spark, model, monkeypatch):
    """Open-source Spark rejects "auto", so the session's configuration is mocked."""
    kind, name, assigned_values = type(spark.conf), "spark.sql.shuffle.partitions", ["auto"]
    get, get_all, set_value = kind.get, kind.getAll.fget, kind.set
    expected = model.predict(ROWS)
    monkeypatch.setattr(
        kind, "get", lambda conf, key, *rest: assigned_values[-1] if key == name else get(conf, key, *rest)
    )
    monkeypatch.setattr(kind, "getAll", property(lambda conf: get_all(conf) | {name: assigned_values[-1]}))
    monkeypatch.setattr(
        kind,
        "set",
        lambda conf, key, to: assigned_values.append(to) if key == name else set_value(conf, key, to),
    )
    monkeypatch.setattr(spark_settings, "_MAX_TINY_ROWS", 50)
    monkeypatch.setattr(spark_settings, "_MAX_SINGLE_TASK_CELLS", 0)
    pd.testing.assert_frame_equal(model.predict(ROWS), expected)
    assert set(assigned_values) == {"auto", "1"} and assigned_values[-1] == "auto"


def test_the_planner_is_told_each_work_tables_size(spark, monkeypatch):
    monkeypatch.setattr(spark_settings, "_MAX_TINY_ROWS", 100)
    monkeypatch.setattr(spark_settings, "_MAX_SINGLE_TASK_CELLS", 0)
    engine = connect(spark)

    def materialize(stage, query):
        table = engine.materialize(stage, engine.sql.render(query))
        [plan] = explain_query(engine, f"COST SELECT * FROM {table}")
        assert engine.get_column_types(table) == {"n": "int"}
        return table, re.search(r"Statistics\((.*)\)", plan)[1]

    with engine.open_transaction():
        one, _ = materialize("one", t"SELECT 1 AS n")
        # A repeated stage keeps its size, shrinks, exceeds its size estimate, and becomes large.
        for rows in (10, 11, 2, 5, 40, 300):
            table, statistics = materialize("again", t"SELECT explode(sequence(1, {rows})) AS n FROM {one}")
            assert engine.fetch_rows(t"SELECT count(*) AS n FROM {table}") == [{"n": rows}]
            assert engine.count_rows(table) == rows
            assert (
                "EiB" in statistics
                if rows > 100
                else rows <= int(statistics.rpartition("=")[2]) <= 4 * rows + 1
            )
        assert materialize("joined", t"SELECT n FROM {table} JOIN {table} USING (n)")[1] == statistics


def replace_table(spark, table, query):
    engine = connect(spark)
    with engine.open_transaction():
        engine.create_table(engine.sql.quote_name(table), Sql(query), replacing=True)


@pytest.fixture
def get_table_definition(spark):
    spark.sql(
        r"CREATE TABLE laid_out (n INT COMMENT 'a count', day STRING) USING orc PARTITIONED BY (day)"
        r" COMMENT 'Ann\'s C:\\new' TBLPROPERTIES ('team' = 'risk')"
    )
    spark.sql("INSERT INTO laid_out VALUES (1, 'mon')")
    yield lambda: spark.sql("SHOW CREATE TABLE laid_out").first()[0]
    spark.sql("DROP TABLE laid_out")
    assert not fetch_sorted_rows(spark, "SHOW TABLES LIKE 'awps_*'")


def test_replace_keeps_a_tables_definition(spark, get_table_definition, model):
    before = get_table_definition()
    replace_table(spark, "laid_out", "SELECT 'tue' AS day, 2 AS n")
    assert (get_table_definition(), fetch_sorted_rows(spark, "SELECT * FROM laid_out")) == (
        before,
        [(2, "tue")],
    )
    assert model.predict(f"SELECT *, 'wed' AS day FROM ({ROWS})", into="laid_out", replace=True) == 40
    assert get_table_definition().partition("USING")[2] == before.partition("USING")[2]
    assert fetch_sorted_rows(spark, "SHOW PARTITIONS laid_out") == [("day=wed",)]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT 2 AS n", "day"),
        ("SELECT 2 AS n, '' AS day", "would change some values"),
        ("SELECT CAST(1 / id AS INT) AS n, 'tue' AS day FROM range(2)", "zero"),
    ],
)
def test_a_failed_replace_keeps_the_rows(spark, get_table_definition, query, cause):
    with pytest.raises((DatabaseError, InputError), match=cause):
        replace_table(spark, "laid_out", query)
    assert fetch_sorted_rows(spark, "SELECT * FROM laid_out") == [(1, "mon")]


@pytest.mark.parametrize("fails", [False, True])
def test_replacing_a_partition_that_was_written_with_its_table(spark, monkeypatch, fails):
    spark.sql("CREATE TABLE daily USING parquet PARTITIONED BY (day) AS SELECT 1 AS n, 'mon' AS day")
    execute = Spark.execute

    def fail_at_the_swap(engine, statement):
        if fails and "_draft` RENAME" in engine._render(statement):
            raise KeyboardInterrupt
        execute(engine, statement)

    monkeypatch.setattr(Spark, "execute", fail_at_the_swap)
    with suppress(KeyboardInterrupt):
        replace_table(spark, "daily", "SELECT 2L AS n, 'mon' AS day")
    assert fetch_sorted_rows(spark, "SELECT * FROM daily") == [(1 if fails else 2, "mon")]
    spark.sql("DROP TABLE daily")


def test_a_table_with_its_own_location_is_not_replaced(spark, tmp_path):
    spark.sql(f"CREATE TABLE placed USING parquet LOCATION '{tmp_path}/placed' AS SELECT 1 AS n")
    with pytest.raises(DatabaseError, match="has a location"):
        replace_table(spark, "placed", "SELECT 2 AS n")
    assert fetch_sorted_rows(spark, "SELECT * FROM placed") == [(1,)]
    spark.sql("DROP TABLE placed")


@pytest.mark.parametrize("shared", [True, False], ids=["one session", "two sessions"])
def test_an_append_waits_for_another_and_sees_its_rows(spark, shared):
    spark.sql("CREATE TABLE queue AS SELECT 1 AS n")
    first, second = connect(spark), connect(spark if shared else spark.newSession())
    assert second.connection.table("queue").count() == 1
    before, row_counts = spark.conf.getAll, []

    def count_locked_rows():
        with second.open_transaction():
            second.lock_destination(table := second.sql.quote_name("default", "QUEUE"))
            row_counts.append(second.count_rows(table))

    other = threading.Thread(target=count_locked_rows)
    with first.open_transaction():
        first.lock_destination(first.sql.quote_name("queue"))
        other.start()
        other.join(1)
        first.execute(t"INSERT INTO queue VALUES (2)")
    other.join()
    spark.sql("DROP TABLE queue")
    assert (row_counts, spark.conf.getAll) == ([2], before)


def test_drop_leaves_a_users_function(spark):
    awps.fit("SELECT range % 2 AS x, x AS y FROM range(8)", "y", name="kept", **FAST_OPTIONS).copy(spark)
    spark.sql("CREATE FUNCTION awps_kept.mine(x INT) RETURNS INT RETURN x + 1")
    with pytest.raises(awps.ModelError, match="function mine"):
        awps.drop("kept", spark)
    assert spark.sql("SELECT awps_kept.mine(1)").first()[0] == 2
