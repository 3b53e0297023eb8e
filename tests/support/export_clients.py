"""One client interface over the engines that only run exports."""

import json
import os
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, time
from itertools import count
from urllib.request import ProxyHandler, Request, build_opener

import pandas as pd
import pytest

from support.servers import start_mysql

_table_numbers = count()
# DuckDB's type -> those of SQLite, ClickHouse, MySQL and Trino.
_TYPES = {
    "BIGINT": ("INTEGER", "Int64", "BIGINT", "BIGINT"),
    "DOUBLE": ("REAL", "Float64", "DOUBLE", "DOUBLE"),
    "FLOAT": ("REAL", "Float32", "FLOAT", "REAL"),
    "DECIMAL(9,2)": ("NUMERIC", "Decimal(9, 2)", "DECIMAL(9, 2)", "DECIMAL(9, 2)"),
    "BOOLEAN": ("BOOLEAN", "Bool", "BOOLEAN", "BOOLEAN"),
    "VARCHAR": ("TEXT COLLATE NOCASE", "String", "TEXT", "VARCHAR"),
    "DATE": ("TEXT", "Date32", "DATE", "DATE"),
    "TIME": ("TEXT", "String", "TIME", "TIME"),
    "TIMESTAMP": ("TEXT", "DateTime64(3, 'Asia/Tokyo')", "DATETIME(3)", "TIMESTAMP(3)"),
    "TIMESTAMP WITH TIME ZONE": (
        *("TEXT", "DateTime64(3, 'Asia/Tokyo')"),
        *("TIMESTAMP(3) NULL", "TIMESTAMP(3) WITH TIME ZONE"),
    ),
}


class ExportClient:
    """No client's time zone is UTC, on which an export must not rely."""

    dialect, type_index, quote = "", 0, '"'

    def copy_table(self, con, table):
        """Copies a DuckDB table here, and returns its new name."""
        name, relation = f"{table}_{next(_table_numbers)}", con.table(table)
        types = [_TYPES[str(column_type)][self.type_index] for column_type in relation.types]
        names = [
            self.quote + column.replace(self.quote, 2 * self.quote) + self.quote
            for column in relation.columns
        ]
        # Through its text, a FLOAT's 0.1 stays 0.1.
        floats = [
            f'"{c}"::TEXT::DOUBLE AS "{c}"'
            for c, t in zip(relation.columns, relation.types, strict=True)
            if t == "FLOAT"
        ]
        rows = relation.select(f"* REPLACE ({', '.join(floats)})") if floats else relation
        self.create_table(
            name,
            dict(zip(names, types, strict=True)),
            [list(r.values()) for r in rows.to_arrow_table().to_pylist()],
        )
        return name

    def format_columns(self, types):
        return ", ".join(f"{name} {column_type}" for name, column_type in types.items())


class SQLiteClient(ExportClient):
    dialect = "sqlite"

    def __init__(self, connection):
        self.connection = connection

    def create_table(self, name, types, rows):
        self.connection.execute(f"CREATE TABLE {name} ({self.format_columns(types)})")
        rows = [[v if isinstance(v, int | float | None) else str(v) for v in row] for row in rows]
        self.connection.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(types))})", rows)

    def fetch_frame(self, query):
        cursor = self.connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


class ClickHouseClient(ExportClient):
    dialect, type_index = "clickhouse", 1

    def __init__(self, session):
        self.session = session
        session.query("SET date_time_input_format = 'best_effort', precise_float_parsing = 0")
        session.query("SET compile_expressions = 0, max_threads = 1")

    def create_table(self, name, types, rows):
        columns = self.format_columns(
            {column.replace("\\", "\\\\"): f"Nullable({t})" for column, t in types.items()}
        )
        self.session.query(f"CREATE TABLE {name} ({columns}) ENGINE = Memory")
        lines = "\n".join(json.dumps(row, default=str, ensure_ascii=False) for row in rows)
        self.session.query(
            f"INSERT INTO {name} SETTINGS precise_float_parsing = 1 FORMAT JSONCompactEachRow {lines}"
        )

    def fetch_frame(self, query):
        result = json.loads(self.session.query(query, "JSONCompact").bytes())
        return pd.DataFrame(result["data"], columns=[column["name"] for column in result["meta"]])


class MySQLClient(ExportClient):
    dialect, type_index, quote = "mysql", 2, "`"

    def __init__(self, connection):
        self.connection = connection

    def create_table(self, name, types, rows):
        def convert_value(value):
            is_zoned = isinstance(value, datetime) and value.tzinfo
            return value.astimezone(UTC) if is_zoned else None if value != value else value

        with self.connection.cursor() as cursor:
            cursor.execute("SET time_zone = '+00:00', sql_mode = DEFAULT")
            cursor.execute(f"CREATE TABLE {name} ({self.format_columns(types)})")
            statement = f"INSERT INTO {name} VALUES ({', '.join(['%s'] * len(types))})"
            cursor.executemany(statement, [list(map(convert_value, row)) for row in rows])
            cursor.execute("SET time_zone = '+09:00', sql_mode = concat(@@sql_mode, ',NO_BACKSLASH_ESCAPES')")

    def fetch_frame(self, query):
        with self.connection.cursor() as cursor:
            cursor.execute(query)
            return pd.DataFrame(list(cursor.fetchall()), columns=[column[0] for column in cursor.description])


class TrinoClient(ExportClient):
    """For a server with a catalog `memory`, through Trino's HTTP protocol."""

    dialect, type_index = "trino", 3

    def __init__(self, url):
        self.url, self.opener = url, build_opener(ProxyHandler({}))

    def create_table(self, name, types, rows):
        def render_value(value):
            text = str(value).replace("nan", "NaN") if isinstance(value, float | date | time) else str(value)
            return "NULL" if value is None else "'" + text.replace("'", "''") + "'"

        values = ", ".join(f"({', '.join(map(render_value, row))})" for row in rows)
        casts = ", ".join(
            f"CAST({column} AS {column_type}) AS {column}" for column, column_type in types.items()
        )
        self.fetch_frame(f"DROP TABLE IF EXISTS {name}")
        self.fetch_frame(
            f"CREATE TABLE {name} AS SELECT {casts} FROM (VALUES {values}) AS v ({', '.join(types)})"
        )

    def fetch_frame(self, query):
        headers = {"User": "analyst", "Catalog": "memory", "Schema": "default", "Time-Zone": "Asia/Tokyo"}
        headers = {f"X-Trino-{name}": value for name, value in headers.items()}
        page, rows = {"nextUri": f"{self.url}/v1/statement"}, []
        while "nextUri" in page:
            request = Request(page["nextUri"], None if "id" in page else query.encode(), headers)
            with self.opener.open(request, timeout=120) as response:
                page = json.load(response)
            if "error" in page:
                raise RuntimeError(page["error"]["message"])
            rows += page.get("data", [])
        return pd.DataFrame(rows, columns=[column["name"] for column in page.get("columns", [])])


@contextmanager
def open_export_client(dialect):
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:")) as connection:
            yield SQLiteClient(connection)
    elif dialect == "clickhouse":
        from chdb.session import Session

        with closing(Session()) as session:
            yield ClickHouseClient(session)
    elif dialect == "mysql":
        with start_mysql() as connection:
            yield MySQLClient(connection)
    else:
        yield TrinoClient(os.environ["AWPS_TRINO_URL"])


@pytest.fixture(
    scope="module", params=["sqlite", "clickhouse", "mysql", *["trino"] * ("AWPS_TRINO_URL" in os.environ)]
)
def export_client(request):
    """Each engine in turn. Trino is too large to install for CI, so it runs only if AWPS_TRINO_URL is set."""
    with open_export_client(request.param) as client:
        yield client
