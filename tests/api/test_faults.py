"""A write that is killed, interrupted or out of disk space changes nothing."""

import resource
import shutil
import signal
import subprocess
import sys
import threading

import duckdb
import pytest
from support.tables import make_customers

import awps_sql as awps

# Signals itself during a write, after its transaction has dropped the old model or table.
SIGNALING_SCRIPT = """
import os, sys
import awps_sql as awps
from awps_sql.engines import DuckDB

number, action = int(sys.argv[1]), sys.argv[2]
execute = DuckDB.fetch_rows if action == "out" else DuckDB.execute
def signalling(self, statement):
    result = execute(self, statement)
    if self._render(statement).startswith(("CREATE VIEW", "CREATE OR REPLACE TABLE", "COPY")):
        os.kill(os.getpid(), number)
    return result
setattr(DuckDB, execute.__name__, signalling)
model = awps.load("churn", "shop.duckdb")
if action == "fit":
    model.refit("customers")
else:
    model.predict("customers", replace=True, **{action: "scored" if action == "into" else "scored.csv"})
"""


@pytest.fixture(scope="module")
def database_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "shop.duckdb"
    with awps.fit(make_customers(), "churned", name="churn", db=path, method="paper") as model:
        model.connection.from_df(make_customers(20_000)).create("customers")
        model.connection.execute("CREATE TABLE scored AS SELECT 'old' AS x")
    return path


@pytest.fixture
def is_unchanged(database_template, tmp_path):
    def read_state():
        with duckdb.connect(tmp_path / "shop.duckdb") as con:
            model = awps.load("churn", con)
            rows = con.execute("FROM awps_churn.predict('customers') LIMIT 5").fetchall()
            return (
                model.info,
                rows,
                con.execute("FROM scored").fetchall(),
                (tmp_path / "scored.csv").read_text(),
            )

    shutil.copy(database_template, tmp_path)
    (tmp_path / "scored.csv").write_text("old")
    before = read_state()
    return lambda: read_state() == before


@pytest.mark.slow
@pytest.mark.parametrize("action", ["fit", "into", "out"])
@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_a_signal_in_mid_write(tmp_path, is_unchanged, signal_number, action):
    process = subprocess.run(
        [sys.executable, "-c", SIGNALING_SCRIPT, str(int(signal_number)), action],
        cwd=tmp_path,
        capture_output=True,
    )
    assert process.returncode == -signal_number, process.stderr
    assert is_unchanged()


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "fit churn customers --target churned --method paper --replace",
        "predict churn customers --into scored --replace",
        "predict churn customers --out scored.csv --replace",
    ],
)
def test_a_full_disk(cli_process, is_unchanged, command):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert (
        "disk is full"
        in cli_process(*command.split(), "--db", "shop.duckdb", status=1, preexec_fn=limit_file_size).stderr
    )
    assert is_unchanged()


def test_ctrl_c_stops_a_running_query(con):
    timer = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        awps.fit("SELECT sum(hash(range) % 2) AS x, 1 AS y FROM range(1000000000000)", "y", db=con)
    assert awps.models(con).empty


def test_locked_and_read_only_files(cli, cli_process, tmp_path, is_unchanged):
    with duckdb.connect(tmp_path / "shop.duckdb"):
        assert "is locked" in cli_process("show", "churn", "--db", "shop.duckdb", status=1).stderr
    with awps.load("churn", tmp_path / "shop.duckdb", read_only=True) as model:
        for write in (lambda: model.refit("customers"), lambda: model.predict("customers", into="other")):
            with pytest.raises(awps.DatabaseError, match="read-only"):
                write()
    assert "not a DuckDB database" in cli("models", "--db", "scored.csv", status=1).stderr
    assert is_unchanged()


def test_a_failed_fit_removes_only_a_file_that_it_made(tmp_path):
    new, old = tmp_path / "new.duckdb", tmp_path / "old.duckdb"
    duckdb.connect(old).close()
    for path in (new, old):
        with pytest.raises(awps.InputError, match="no target column"):
            awps.fit(make_customers(30), "nothing", db=path)
    assert list(tmp_path.iterdir()) == [old]
