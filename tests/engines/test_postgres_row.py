"""`predict(row)` and `predict_reasons(row)` in PostgreSQL, which run from a cached plan."""

import re
import secrets
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from support.frames import assert_frames_equal
from support.paths import ROOT

import awps_sql as awps
from awps_sql.deploy import postgres_row

psycopg = pytest.importorskip("psycopg")
pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")]

CUSTOMERS = """
    CREATE TABLE customers AS
    SELECT
        i AS id,
        i % 7 AS visits,
        CASE WHEN i % 23 > 0 THEN CAST(i * 53 % 97 / 7 AS DOUBLE) END AS spend,
        ['it''s $1', '$awps$', 'a\\b'][1 + i % 3] AS found,
        (visits > 3) <> (coalesce(spend, 0) > 7) AS churned,
        ['x', 'y', 'z'][1 + (CAST(churned AS INTEGER) + CAST(i % 3 = 0 AS INTEGER))] AS plan
    FROM range(400) AS r (i)
"""
MODELS = {
    "trees": ("churned", {"rounds": 1, "vote": "no"}),
    "classes": ("plan", {"rounds": 1, "vote": "no"}),
    "rules": ("churned", {"method": "rules", "max_conditions": 2}),
}
RISK = "SELECT p.positive_probability FROM {} AS c, awps_{}.predict(c) AS p ORDER BY c.id"


@pytest.fixture(scope="module")
def local_con():
    with duckdb.connect() as con:
        con.execute(CUSTOMERS)
        con.execute("CREATE TABLE few AS FROM customers WHERE id < 12")
        con.execute("INSERT INTO few (id, spend, found) VALUES (12, 1e9, 'new'), (NULL, NULL, NULL)")
        yield con


@pytest.fixture(scope="module")
def models(postgres_client, local_con):
    """DuckDB's, each of which has a copy of the same name on the server."""
    fitted = {}
    for name, (target, options) in MODELS.items():
        other = {"churned": "plan", "plan": "churned"}[target]
        options = {"name": f"row_{name}", "key": "id", "exclude": [other], "estimate": False} | options
        fitted[name] = awps.fit("customers", target, db=local_con, **options)
        fitted[name].copy(postgres_client.db).close()
    return fitted


@pytest.fixture
def table(postgres_client, local_con):
    return postgres_client.copy_table(local_con, "few")


def fetch_risks(client, table, name="row_trees"):
    return list(client.fetch_frame(RISK.format(table, name)).positive_probability)


def count_planning(client):
    """This transaction's calls that write or plan a query, and its scans of the trees' tables."""
    [[count]] = client.fetch_frame("""SELECT
        (SELECT coalesce(sum(calls), 0) FROM pg_stat_xact_user_functions
            WHERE funcname IN ('query_of', 'evaluate_constant'))
        + (SELECT sum(seq_scan) FROM pg_stat_xact_user_tables
            WHERE relname IN ('leaf_values', 'bin_split_masks'))
    """).values
    return count


@pytest.mark.parametrize("name", MODELS)
def test_a_row_gets_its_tables_answer_from_one_plan(postgres_client, models, table, name):
    assert name == "rules" or models[name].fitted.predictor.trees
    threshold = "NULL" if name == "classes" else 0.2
    for call in (f"predict(@, min_confidence => 0.8, threshold => {threshold})", "predict_reasons(@, 2)"):
        function = f"awps_row_{name}.{call}"
        expected = postgres_client.fetch_frame(
            f"SELECT * FROM {function.replace('@', f'NULL::{table}')} ORDER BY (input_row).id"
        )
        query = f"SELECT p.* FROM {table} AS c, {function.replace('@', 'c')} AS p"
        with postgres_client.connection.transaction():
            counts = [count_planning(postgres_client)]
            postgres_client.execute(f"{query} WHERE c.id = 1")
            counts.append(count_planning(postgres_client))
            assert_frames_equal(postgres_client.fetch_frame(f"{query} ORDER BY c.id"), expected)
            assert counts[0] < counts[1] == count_planning(postgres_client)


def test_a_cached_plan_follows_each_change_of_the_model(
    postgres_client, local_con, models, table, monkeypatch
):
    flipped = "SELECT visits, spend, visits < 2 AS churned FROM customers"
    other = awps.fit(flipped, "churned", db=local_con, name="flipped", rounds=0, vote="no", estimate=False)
    with psycopg.connect(postgres_client.db, autocommit=True) as writer, ThreadPoolExecutor() as pool:
        models["trees"].copy(writer, new_name="row_live")
        first_risks = fetch_risks(postgres_client, table, "row_live")
        with writer.transaction():
            other.copy(writer, new_name="row_live", replace=True)
            waiting = pool.submit(fetch_risks, postgres_client, table, "row_live")
            while not writer.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount:
                assert not waiting.done()
                time.sleep(0.01)
        assert waiting.result() == pytest.approx(list(other.predict("few").positive_probability))
        model = awps.load("row_live", writer)
        model.rollback()
        assert fetch_risks(postgres_client, table, "row_live") == first_risks
        monkeypatch.setattr(postgres_row, "_MAX_CACHED_ATTRIBUTES", 1)
        model.rollback(2)
        assert fetch_risks(postgres_client, table, "row_live") == waiting.result()
        awps.drop("row_live", writer)


def test_a_cached_plan_follows_the_rows_columns(postgres_client, models, table):
    expected = fetch_risks(postgres_client, table)
    postgres_client.execute(f"""
        ALTER TABLE {table} RENAME spend TO old_spend;
        ALTER TABLE {table} ADD spend NUMERIC;
        UPDATE {table} SET spend = old_spend, old_spend = 0
    """)
    assert fetch_risks(postgres_client, table) == expected
    postgres_client.execute(f"ALTER TABLE {table} ALTER spend TYPE TEXT USING 'a lot'")
    with pytest.raises(psycopg.Error, match=r'^awps: column "spend" holds numbers, .* "a lot"'):
        fetch_risks(postgres_client, table)
    postgres_client.execute(f"ALTER TABLE {table} DROP spend")
    with pytest.raises(psycopg.errors.UndefinedColumn, match=f'{table} has no column "spend"'):
        fetch_risks(postgres_client, table)


def test_a_cached_plan_needs_the_privileges_of_a_new_one(postgres_client, models, table):
    role, expected = f"reader_{secrets.token_hex(4)}", fetch_risks(postgres_client, table)
    with postgres_client.connection.transaction(force_rollback=True):
        postgres_client.execute(f"""
            CREATE ROLE {role}; GRANT {role} TO analyst; GRANT SELECT ON {table} TO {role};
            GRANT USAGE ON SCHEMA awps_row_trees TO {role};
            GRANT SELECT ON ALL TABLES IN SCHEMA awps_row_trees TO {role};
            SET LOCAL ROLE {role}
        """)
        assert fetch_risks(postgres_client, table) == expected
        postgres_client.execute(f"RESET ROLE; REVOKE SELECT ON awps_row_trees.leaf_values FROM {role}")
        assert fetch_risks(postgres_client, table) == expected
        postgres_client.execute(f"SET LOCAL ROLE {role}")
        with pytest.raises(psycopg.errors.InsufficientPrivilege, match="leaf_values"):
            fetch_risks(postgres_client, table)


def test_the_documented_trigger(postgres_client, models, table):
    [script] = re.findall(r"```sql\n([^`]*CREATE TRIGGER[^`]*)```", (ROOT / "docs/engines.md").read_text())
    script = re.sub(r"\bcustomers\b", table, script.replace("awps_churn", "awps_row_trees"))
    expected = models["trees"].predict("SELECT 6 AS visits, 1 AS spend, 'new' AS found", reasons=2)
    with postgres_client.connection.transaction(force_rollback=True):
        postgres_client.execute(script)
        postgres_client.execute(f"INSERT INTO {table} (id, visits, spend, found) VALUES (99, 6, 1, 'new')")
        postgres_client.execute(f"UPDATE {table} SET visits = 6, spend = 1, found = 'new' WHERE id = 1")
        rows = postgres_client.fetch_frame(f"SELECT * FROM {table} WHERE churn_risk IS NOT NULL")
    assert list(rows.churn_risk) == pytest.approx(2 * list(expected.positive_probability))
    assert list(rows.churn_reasons) == 2 * list(expected.reasons)
