"""Scoring where no table can be made: on a standby, in a read-only session, or with no TEMPORARY."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
from support.servers import find_free_port, make_postgres_runner, start_postgres

import awps_sql as awps
from awps_sql.errors import DatabaseError, InputError

psycopg = pytest.importorskip("psycopg")
pytestmark = pytest.mark.engines

TABLE = """
    CREATE TABLE t AS
    SELECT i AS id, i % 20 AS k, i % 7 || ',5' AS kg, 'c' || i % 3 AS shop, i % 20 + i % 7 > 15 AS y
    FROM generate_series(1, 120) AS i
"""
MODELS = {
    "streams": {"rounds": 0, "vote": "no"},
    "votes": {"rounds": 0, "vote": "yes"},
    "paper": {"method": "paper"},
}
ACCESS = "local all all trust\nhost replication postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5\n"


@contextmanager
def start_standby(url, directory):
    run, url_parts, port = make_postgres_runner(directory), urlsplit(url), find_free_port()
    run("pg_basebackup", "-RN", "-cfast", "-Upostgres", "-h127.0.0.1", f"-p{url_parts.port}")
    settings = f"-c listen_addresses=127.0.0.1 -c port={port} -c unix_socket_directories={directory}"
    run("pg_ctl", "-w", "-l", f"{directory}/log", "-o", settings, "start")
    try:
        yield url.replace(f":{url_parts.port}/", f":{port}/")
    finally:
        run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(scope="module")
def urls():
    """A primary with the models, and three ways to connect that cannot create tables."""
    with tempfile.TemporaryDirectory(prefix="awps-standby-") as directory:
        os.chmod(directory, 0o755)
        Path(directory, "access").write_text(ACCESS)
        with start_postgres("fsync=off", f"hba_file={directory}/access") as url:
            with psycopg.connect(url, autocommit=True) as pg:
                pg.execute(TABLE)
                for name, options in MODELS.items():
                    awps.fit("t", "y", db=pg, name=name, key="id", estimate=False, **options)
                schemas = ", ".join(["public", *(f"awps_{name}" for name in MODELS)])
                pg.execute(f"""
                    REVOKE TEMPORARY ON DATABASE shop FROM PUBLIC;
                    CREATE ROLE reader; GRANT reader TO analyst;
                    GRANT USAGE ON SCHEMA {schemas} TO reader;
                    GRANT SELECT ON ALL TABLES IN SCHEMA {schemas} TO reader
                """)
            with start_standby(url, directory) as standby:
                yield {
                    "primary": url,
                    "standby": standby,
                    "read-only": f"{url}?options=-cdefault_transaction_read_only%3Don",
                    "reader": f"{url}?options=-crole%3Dreader",
                }


@pytest.mark.parametrize(
    ("access_mode", "name"),
    [*(("standby", name) for name in MODELS), ("read-only", "votes"), ("reader", "votes")],
)
def test_python_gets_the_primarys_predictions(urls, access_mode, name):
    source = "SELECT * FROM t WHERE id % 3 > 0 ORDER BY k, id"
    with awps.load(name, urls[access_mode]) as server_model, awps.load(name, urls["primary"]) as primary:
        calls = [("predict", {"reasons": 2}), ("predict", {"top": 5})]
        for action, options in calls + [
            (action, {}) for action in ("predict", "scores", "explain", "evaluate", "drift")
        ]:
            actual, expected = (
                getattr(model, action)(source, **options) for model in (server_model, primary)
            )
            assert len(expected)
            if access_mode == "reader" and action == "explain":
                # Only the owner sees the keys.
                assert (
                    actual.pop("training_keys").isna().all() and expected.pop("training_keys").notna().any()
                )
            pd.testing.assert_frame_equal(actual, expected, atol=1e-9)


def test_psql_and_the_command_line_score_on_a_standby(urls, cli, tmp_path):
    query = "SELECT (input_row).id, predicted_y, reasons FROM awps_votes.predict_reasons(NULL::t)"
    results = []
    for access_mode in ("standby", "primary"):
        with psycopg.connect(urls[access_mode]) as pg:
            assert pg.execute("SELECT pg_is_in_recovery()").fetchone() == (access_mode == "standby",)
            rows = pg.execute(query).fetchall()
        cli("predict", "votes", "t", "--db", urls[access_mode], "--out", f"{access_mode}.csv")
        measured = cli("evaluate", "votes", "t", "--db", urls[access_mode], "--json").stdout
        results.append((rows, (tmp_path / f"{access_mode}.csv").read_text(), measured))
    assert results[0] == results[1]
    assert len(results[0][0]) == 120


def test_many_rows_stream_on_a_standby(urls):
    many = "SELECT t.* FROM t, generate_series(1, 200) AS n ORDER BY n, id"
    with awps.load("streams", urls["standby"]) as model:
        expected = list(model.predict("t").positive_probability)
        assert list(model.predict(many).positive_probability) == expected * 200


def test_unusual_rows_are_still_noticed(urls):
    with awps.load("votes", urls["standby"]) as model:
        with pytest.warns(awps.AwpsWarning, match='"shop" were never seen'):
            model.predict("SELECT k, kg, 'new' AS shop FROM t")
        with pytest.raises(InputError, match="heavy"):
            model.predict("SELECT k, 'heavy' AS kg, shop FROM t")


def test_what_must_write_is_rejected(urls):
    db = urls["standby"]
    with awps.load("paper", db) as model:
        for write in (model.refit, lambda: model.predict("t", into="scored"), lambda: awps.drop("paper", db)):
            with pytest.raises(DatabaseError, match="this session is read-only"):
                write()
    with pytest.raises(DatabaseError, match="needs temporary tables"):
        awps.compare("t", "y", db=db, methods="naive_bayes", folds=2)
