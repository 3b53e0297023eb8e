import shutil
import signal
from functools import partial

import duckdb
import pytest
from hypothesis import HealthCheck, settings
from support.cli import run_cli, run_cli_process
from support.engine_clients import duckdb_client, engine_client, postgres_client, spark_client  # noqa: F401
from support.export_clients import export_client  # noqa: F401
from support.servers import postgres_url, spark  # noqa: F401

import awps_sql as awps

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=12,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A background job inherits an ignored SIGINT, and the tests of Ctrl-C would then wait forever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def cli(tmp_path):
    return partial(run_cli, tmp_path)


@pytest.fixture
def cli_process(tmp_path):
    return partial(run_cli_process, tmp_path)


@pytest.fixture(scope="session")
def macro_database(tmp_path_factory):
    awps.install(path := tmp_path_factory.mktemp("macros") / "macros.duckdb")
    return path


@pytest.fixture
def macro_con(macro_database, tmp_path):
    """A new database that has `awps_fit` and the other macros."""
    with duckdb.connect(shutil.copy(macro_database, tmp_path)) as connection:
        # This optimizer takes most of each call's time. The test of the DuckDB client leaves it on.
        connection.execute("SET disabled_optimizers = 'projection_pullup'")
        yield connection


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("slow_on_spark") and "spark" in item.name:
            item.add_marker("slow")
