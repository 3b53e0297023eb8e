"""PostgreSQL as it is run in production: other sessions, roles, settings, poolers and long transactions."""

import gzip
import json
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from support.models import get_small_options
from support.paths import FIXTURES
from support.servers import start_pgbouncer

import awps_sql as awps
from awps_sql.engines import connect
from awps_sql.errors import DatabaseError, InputError
from awps_sql.methods import METHODS

psycopg = pytest.importorskip("psycopg")
pytestmark = pytest.mark.engines

TABLES = """
    CREATE TABLE t AS SELECT i AS id, i % 20 AS k, i % 7 AS j, i % 20 > 13 AS y
    FROM generate_series(1, 100) AS i;
    CREATE TABLE flipped AS SELECT id, k, NOT y AS y FROM t
"""
SCORE = "SELECT predicted_y FROM awps_m.predict(NULL::t) ORDER BY (input_row).id"
SETTINGS = "SELECT name, setting FROM pg_settings WHERE name NOT LIKE 'plpgsql.%'"
LABELS = [i % 20 > 13 for i in range(1, 101)]
FLIPPED_LABELS = [not y for y in LABELS]


@pytest.fixture
def url(postgres_url):
    """A database of the test's own."""
    name = f"test_{secrets.token_hex(4)}"
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield postgres_url.removesuffix("shop") + name
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def session(url):
    connections = []

    def open_connection():
        connections.append(psycopg.connect(url, autocommit=True))
        return connections[-1]

    yield open_connection
    for connection in connections:
        connection.close()


@pytest.fixture
def pg(session):
    connection = session()
    connection.execute(TABLES)
    return connection


@pytest.fixture
def model(pg):
    return fit_model(pg)


@pytest.fixture
def role(pg):
    name = f"reader_{secrets.token_hex(4)}"
    pg.execute(f"CREATE ROLE {name}; GRANT {name} TO analyst; GRANT SELECT ON t TO {name}")
    return name


@pytest.fixture
def pool():
    threads = ThreadPoolExecutor()
    yield threads
    threads.shutdown(wait=False)


def fit_model(db, source="t", **options):
    options = {
        "name": "m",
        "method": "naive_bayes",
        "key": "id",
        "estimate": False,
        "replace": True,
    } | options
    return awps.fit(source, "y", db=db, **options)


def fetch_column(connection, query):
    return [row[0] for row in connection.execute(query)]


def wait_until_blocked(monitor, *jobs):
    while len(fetch_column(monitor, "SELECT DISTINCT pid FROM pg_locks WHERE NOT granted")) < len(jobs):
        assert not any(job.done() for job in jobs), [job.result() for job in jobs if job.done()]
        time.sleep(0.01)


def test_scoring_that_meets_a_refit_gets_the_new_model(pg, model, session, pool):
    other, caller = awps.load("m", session()), session()
    assert fetch_column(caller, SCORE) == LABELS
    with pg.transaction():
        model.refit("flipped")
        jobs = (
            pool.submit(fetch_column, caller, SCORE),
            pool.submit(lambda: list(other.predict("t").predicted_y)),
        )
        wait_until_blocked(session(), *jobs)
    assert [job.result() for job in jobs] == [FLIPPED_LABELS, FLIPPED_LABELS]


@pytest.mark.parametrize("first", ["info", "counts", "attributes"])
def test_refits_wait_for_a_reader_who_takes_locks_in_any_order(pg, model, session, pool, first):
    with pg.transaction():
        pg.execute(f"SELECT * FROM awps_m.{first}")
        refits = [pool.submit(fit_model, session(), "flipped") for _ in range(2)]
        wait_until_blocked(session(), *refits)
        assert fetch_column(pg, SCORE) == LABELS
    assert all(refit.result() for refit in refits)
    assert fetch_column(pg, SCORE) == FLIPPED_LABELS


def test_a_snapshot_older_than_the_refit_is_rejected(pg, model, session):
    pg.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    fit_model(session(), "flipped")
    with pytest.raises(DatabaseError, match="REPEATABLE READ"):
        model.predict("t")
    with pytest.raises(psycopg.errors.SerializationFailure, match="isolation level"):
        pg.execute(SCORE)


def test_a_renamed_model_never_reads_its_successor(pg, model):
    pg.execute("ALTER SCHEMA awps_m RENAME TO awps_old")
    fit_model(pg, "flipped")
    renamed = SCORE.replace("awps_m", "awps_old")
    with pytest.raises(psycopg.Error, match="renamed"):
        pg.execute(renamed)
    assert list(awps.models(pg).name) == ["m", "old"]
    old = awps.load("old", pg)
    assert list(old.predict("t").predicted_y) == LABELS
    old.refit()
    assert (fetch_column(pg, renamed), fetch_column(pg, SCORE)) == (LABELS, FLIPPED_LABELS)


def test_a_refit_keeps_grants_and_users_views(pg, role):
    fit_model(pg, method="paper")
    pg.execute(f"""
        GRANT USAGE ON SCHEMA awps_m TO {role}; GRANT SELECT ON ALL TABLES IN SCHEMA awps_m TO {role};
        REVOKE ALL ON FUNCTION awps_m.predict(anyelement) FROM PUBLIC;
        GRANT ALL ON FUNCTION awps_m.predict(anyelement) TO {role};
        CREATE VIEW weights AS SELECT * FROM awps_m.attributes; CREATE VIEW answers AS {SCORE};
        CREATE VIEW fitted AS SELECT * FROM awps_m.info
    """)
    # So many attributes that the table of patterns needs more columns.
    more = ", ".join(f"k + {n} AS k{n}" for n in range(40))
    fit_model(pg, f"SELECT flipped.*, {more} FROM flipped", method="paper")
    assert (
        fetch_column(pg, "SELECT count(*) FROM weights")
        == fetch_column(pg, "SELECT attribute_count FROM fitted")
        == [41]
    )
    fit_model(pg, "flipped", method="paper")
    assert fetch_column(pg, "SELECT * FROM answers") == FLIPPED_LABELS
    with pytest.raises(DatabaseError, match="answers"):
        fit_model(pg, "SELECT id, k, CAST(y AS TEXT) AS y FROM t", method="paper")
    pg.execute("DROP VIEW answers")
    for method in METHODS:
        fresh = fit_model(pg, name=method, **get_small_options(method)).predict("t")
        replaced = fit_model(pg, **get_small_options(method))
        pg.execute(f"SET ROLE {role}")
        assert replaced.predict("t").equals(fresh)
        assert fetch_column(pg, SCORE) == list(fresh.predicted_y)
        pg.execute("RESET ROLE")
        assert fetch_column(
            pg, "SELECT has_function_privilege('public', 'awps_m.predict(anyelement)', 'EXECUTE')"
        ) == [False]


def test_replace_keeps_row_security_and_views(pg, model, role):
    model.predict("t", into="scored")
    pg.execute(f"""
        GRANT SELECT ON scored TO {role}; ALTER TABLE scored ENABLE ROW LEVEL SECURITY;
        CREATE POLICY few ON scored USING (id <= 25); CREATE VIEW ids AS SELECT id FROM scored
    """)
    assert model.predict("SELECT *, 1 AS extra FROM t WHERE id > 5", into="scored", replace=True) == 95
    for source in ("SELECT k, j FROM t", "SELECT CAST(id AS TEXT) AS id, k, j FROM t"):
        with pytest.raises(DatabaseError, match="nothing was changed"):
            model.predict(source, into="scored", replace=True)
    assert fetch_column(pg, "SELECT count(*) FROM ids") == [95]
    pg.execute(f"SET ROLE {role}")
    assert fetch_column(pg, "SELECT sum(extra) FROM scored") == [20]


def test_replace_keeps_a_partition_in_its_set(pg, model):
    model.predict("SELECT * FROM t WHERE id < 10", into="low")
    pg.execute("""
        CREATE TABLE whole (LIKE low) PARTITION BY RANGE (id);
        ALTER TABLE whole ATTACH PARTITION low FOR VALUES FROM (0) TO (50)
    """)
    model.predict("SELECT * FROM t WHERE id < 50", into="low", replace=True)
    for source in ("t", "SELECT *, 1 AS extra FROM t WHERE id < 5"):
        with pytest.raises(DatabaseError, match="partition"):
            model.predict(source, into="low", replace=True)
    assert fetch_column(pg, "SELECT count(*) FROM whole") == [49]


def test_replace_never_empties_a_table_that_inherits(pg, model):
    pg.execute(
        "CREATE TABLE parent (id int); CREATE TABLE child () INHERITS (parent); INSERT INTO child VALUES (1)"
    )
    with pytest.raises(DatabaseError):
        model.predict("t", into="parent", replace=True)
    assert fetch_column(pg, "SELECT id FROM child") == [1]


def test_behind_a_pooler(pg, url):
    with start_pgbouncer(url) as pooled, psycopg.connect(pooled, autocommit=True) as other:
        other.execute("CREATE TEMPORARY TABLE used AS SELECT 1; DROP TABLE used")
        before = other.execute(SETTINGS).fetchall()
        with fit_model(pooled) as model:
            assert list(model.refit().predict("t").predicted_y) == fetch_column(other, SCORE) == LABELS
        assert other.execute(SETTINGS).fetchall() == before
        assert fetch_column(other, "SELECT relname FROM pg_class WHERE relpersistence = 't'") == []


def test_calls_in_one_transaction_stop_taking_locks(pg, model):
    locks = "SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype <> 'transactionid'"
    with pg.transaction():
        before = fetch_column(pg, locks)
        model.predict("SELECT * FROM t")
        assert fetch_column(pg, locks) == before
        counts = []
        for _ in range(45):
            assert model.predict("t", into="scored", replace=True) == 100
            counts += fetch_column(pg, locks)
        assert counts[-1] == counts[-2]
        assert list(fit_model(pg, "flipped").predict("t").predicted_y) == FLIPPED_LABELS
    assert fetch_column(pg, "SELECT predicted_y FROM scored ORDER BY id") == LABELS
    assert fetch_column(pg, "SELECT relname FROM pg_class WHERE relpersistence = 't'") == []


def test_one_append_at_a_time(pg, session, pool):
    first, second = connect(pg), connect(session())
    second.connection.execute("SET default_transaction_isolation = 'repeatable read'")

    def read_destination():
        with second.open_transaction():
            assert second.get_relation_kind(["scored"]) is None
            second.lock_destination(second.sql.quote_name("public", "scored"))
            return second.get_relation_kind(["scored"]), second.count_rows(second.sql.quote_name("scored"))

    with first.open_transaction():
        first.lock_destination(first.sql.quote_name("scored"))
        job = pool.submit(read_destination)
        wait_until_blocked(session(), job)
        first.execute(t"CREATE TABLE scored AS SELECT 1 AS id")
    assert job.result() == ("table", 1)
    with (
        second.connection.transaction(),
        pytest.raises(DatabaseError, match="REPEATABLE READ"),
        second.open_transaction(),
    ):
        second.lock_destination(second.sql.quote_name("scored"))


NON_DEFAULT_SETTINGS = """
    SET DateStyle = 'SQL, DMY'; SET IntervalStyle = sql_standard; SET TimeZone = 'Asia/Kolkata';
    SET extra_float_digits = -15; SET bytea_output = escape; SET standard_conforming_strings = off;
    SET transform_null_equals = on; SET array_nulls = off; SET quote_all_identifiers = on;
    SET parallel_setup_cost = 0; SET default_transaction_isolation = serializable; SET row_security = off;
    SET search_path = public, pg_catalog; SET client_encoding = LATIN1
"""
TYPED_EXPRESSIONS = [
    "make_interval(days => n)",
    "decode(repeat('41', n + 1), 'hex')",
    "tstzrange(to_timestamp(n), NULL)",
    "to_timestamp(n * 9999)",
    "DATE '2024-01-01' + n",
    "CAST(1 + n / 1000.0 AS FLOAT8)",
    "n || '.0'",
    "repeat('Ж', n + 1)",
]


@pytest.mark.parametrize("fitted_under", ["usual", "odd"])
def test_settings_change_no_prediction(pg, session, fitted_under):
    cells = ", ".join(f"{kind} AS c{index}" for index, kind in enumerate(TYPED_EXPRESSIONS))
    pg.execute(f"""
        CREATE TABLE typed AS SELECT id, {cells}, id % 7 < n AS y FROM t, LATERAL (SELECT id % 4 AS n) AS s;
        CREATE FUNCTION public.ln(float8) RETURNS float8 RETURN 0
    """)
    score = "SELECT CAST(floor(positive_probability * 1e9) AS BIGINT) FROM awps_m.predict(NULL::typed)"
    fit_model(pg, "typed")
    expected, non_default_con = fetch_column(pg, score), session()
    assert len(set(expected)) == 4
    non_default_con.execute(NON_DEFAULT_SETTINGS)
    with non_default_con.transaction():
        before = non_default_con.execute(SETTINGS).fetchall()
        model = (
            fit_model(non_default_con, "typed") if fitted_under == "odd" else awps.load("m", non_default_con)
        )
        assert [int(p * 1e9) for p in model.predict("typed").positive_probability] == expected
        assert fetch_column(non_default_con, score) == expected
        assert non_default_con.execute(SETTINGS).fetchall() == before
    assert fetch_column(pg, score) == expected


def test_a_select_is_read_under_the_callers_settings(pg, model):
    pg.execute("SET DateStyle = German")
    scored = model.predict("SELECT 1 AS k, 1 AS j, CAST(DATE '2024-03-02' AS TEXT) AS day")
    assert list(scored.day) == ["02.03.2024"]


def test_keywords_name_a_server_and_make_no_file(pg, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url_parts = urlsplit(url)
    monkeypatch.setenv("PGPASSWORD", url_parts.password)
    fit_model(f"host=127.0.0.1 port={url_parts.port} dbname={url_parts.path[1:]} user=analyst").close()
    assert fetch_column(pg, SCORE) == LABELS
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("count", "kind"), [(1598, "INTEGER"), (1100, "FLOAT8")])
def test_too_many_attributes(pg, count, kind):
    cells = ", ".join(f"CAST(k AS {kind}) AS k{n}" for n in range(count))
    with pytest.raises(InputError, match="about 1,590 attributes"):
        fit_model(pg, f"SELECT id, y, {cells} FROM t")


@pytest.mark.parametrize("method", ["graded", "paper"])
def test_a_model_of_the_first_format(pg, method):
    stored = json.loads(gzip.decompress((FIXTURES / "format_1_postgres.json.gz").read_bytes()))
    fixture, name = stored["models"][method], f"released_{method}"
    pg.execute(fixture["script"])
    pg.execute(f"""
        CREATE TABLE given AS {stored["rows"]};
        CREATE VIEW answers AS SELECT predicted_y FROM awps_{name}.predict(NULL::given);
        CREATE VIEW weights AS SELECT * FROM awps_{name}.attributes
    """)
    pg.execute(f"REVOKE ALL ON FUNCTION awps_{name}.predict FROM PUBLIC")
    model = awps.load(name, pg)
    scored = model.predict("given")
    assert list(scored.predicted_y) == fetch_column(pg, "SELECT * FROM answers") == fixture["classes"]
    assert list(scored.predicted_confidence) == pytest.approx(fixture["confidences"], abs=1e-9)
    fresh = fit_model(pg, "given", method=method, estimate=True).predict("given")
    assert model.refit(force=True).predict("given").equals(fresh)
    assert fetch_column(pg, "SELECT * FROM answers") == list(fresh.predicted_y)
    is_open = "has_function_privilege('public', oid, 'EXECUTE')"
    is_public = fetch_column(
        pg, f"SELECT {is_open} FROM pg_proc WHERE pronamespace = to_regnamespace('awps_{name}')"
    )
    assert len(is_public) > 1 and not any(is_public)
    pg.execute("DROP VIEW answers, weights")
    awps.drop(name, pg)
    assert list(awps.models(pg).name) == ["m"]
