"""One client interface over the three engines, for tests that run on each."""

import json
import subprocess
import sys
from itertools import count
from pathlib import Path

import duckdb
import pandas as pd
import pytest
import sqlglot

from support.servers import find_postgres_program

_table_numbers = count()


def quote_name(name):
    return '"' + name.replace('"', '""') + '"'


class DuckDBClient:
    dialect = "duckdb"

    def __init__(self, connection):
        self.db = connection

    def copy_table(self, con, table):
        name = f"{table}_{next(_table_numbers)}"
        self.db.from_arrow(con.table(table).to_arrow_table()).create(name)
        return name

    def execute(self, statement):
        self.db.execute(statement).fetchall()

    def fetch_frame(self, query):
        return self.db.execute(query).df()


class PostgresClient:
    dialect = "postgres"

    def __init__(self, url):
        import psycopg

        self.db, self.connection = url, psycopg.connect(url, autocommit=True)

    def copy_table(self, con, table):
        """Copies a DuckDB table here, and returns its new name."""
        name, rows = f"{table}_{next(_table_numbers)}", con.table(table)
        types = [
            str(column_type).replace("DOUBLE", "FLOAT8").replace("_NS", "") for column_type in rows.types
        ]
        columns = ", ".join(
            f"{quote_name(column)} {column_type}"
            for column, column_type in zip(rows.columns, types, strict=True)
        )
        self.execute(f"CREATE TABLE {name} ({columns})")
        with self.connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
            for row in rows.fetchall():
                copy.write_row(row)
        return name

    def execute(self, statement):
        self.connection.execute(statement)

    def fetch_frame(self, query):
        cursor = self.connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[column.name for column in cursor.description])

    def run_script(self, text):
        """Runs through psql, and returns what it printed as CSV."""
        command = [find_postgres_program("psql"), "-Xq", "--csv", "-v", "ON_ERROR_STOP=1", self.db]
        process = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120)
        assert process.returncode == 0, process.stderr
        return process.stdout


class SparkClient:
    dialect = "spark"

    def __init__(self, session, directory):
        self.db, self.directory = session, directory

    def copy_table(self, con, table):
        name = f"{table}_{next(_table_numbers)}"
        con.table(table).write_parquet(path := str(self.directory / f"{name}.parquet"))
        self.db.read.parquet(path).write.saveAsTable(name)
        return name

    def execute(self, statement):
        self.db.sql(statement).collect()

    def fetch_frame(self, query):
        result = self.db.sql(query)
        return pd.DataFrame(map(tuple, result.collect()), columns=result.columns)

    def run_script(self, text):
        ends = [
            token.end + 1 for token in sqlglot.tokenize(text, "spark") if token.token_type.name == "SEMICOLON"
        ]
        for start, end in zip([0, *ends], ends, strict=False):
            self.execute(text[start:end])


@pytest.fixture(scope="module")
def duckdb_client():
    with duckdb.connect() as connection:
        yield DuckDBClient(connection)


@pytest.fixture(scope="module")
def postgres_client(postgres_url):
    engine_client = PostgresClient(postgres_url)
    yield engine_client
    engine_client.connection.close()


@pytest.fixture(scope="module")
def spark_client(spark, tmp_path_factory):
    return SparkClient(spark, tmp_path_factory.mktemp("spark"))


@pytest.fixture(
    scope="module",
    params=["duckdb", *(pytest.param(name, marks=pytest.mark.engines) for name in ("postgres", "spark"))],
)
def engine_client(request):
    """Each engine in turn."""
    return request.getfixturevalue(f"{request.param}_client")


def run_duckdb_cli(database, run_script, *flags):
    """The rows of the script's last query, from the DuckDB command line program."""
    program = Path(sys.executable).with_name("duckdb")
    process = subprocess.run(
        [program, "-json", "-bail", *flags, str(database)], input=run_script, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout or "[]")
