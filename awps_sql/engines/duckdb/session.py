"""DuckDB's connections, statements, transactions and errors."""

import os
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from string.templatelib import Template
from typing import Any, Self

import duckdb
lazy import pandas as pd

from ...compiler import DIALECTS, Sql, join
from ...errors import DatabaseError, InputError
from ..session import Session
from .rows import plan_frame_columns

OLDEST_CLIENT = "v1.4.0"
_IS_UNUSED = (
    t"SELECT count = 1 AND NOT EXISTS (FROM duckdb_tables()) AS is_unused FROM duckdb_connection_count()"
)
# The settings that change what our SQL means, and the values that it is written for.
_REQUIRED_SETTINGS = {
    "preserve_insertion_order": True,
    "integer_division": False,
    "ieee_floating_point_ops": True,
    "default_order": "ASCENDING",
    "default_null_order": "NULLS_LAST",
    "default_collation": "",
    "Calendar": "gregorian",
    "disable_timestamptz_casts": False,
    "preserve_identifier_case": "preserve_case",
}


class DuckDBSession(Session):
    dialect, title = "duckdb", "DuckDB"
    numbers_rows_stably = True

    def __init__(self, connection: duckdb.DuckDBPyConnection, *, owned: bool) -> None:
        super().__init__(connection, owned=owned)
        self._worker = ThreadPoolExecutor(1)
        self._process_id = os.getpid()
        self._new_file: str | None = None
        self._caller_settings: dict[str, Any] = {}

    @classmethod
    def open(cls, path: str | None, *, create: bool, read_only: bool) -> Self:
        file = None if path is None or path == ":memory:" else os.path.expanduser(path)
        is_new = file is not None and not os.path.lexists(file)
        try:
            connection = duckdb.connect() if file is None else _open_file(file, create, read_only)
        except (duckdb.Error, OSError) as error:
            raise _translate_error(error, path) from None
        # DuckDB measures a statement's progress only while its own bar is on.
        has_terminal = sys.stderr is not None and sys.stderr.isatty()
        connection.execute(f"SET enable_progress_bar_print = false; SET enable_progress_bar = {has_terminal}")
        engine = cls(connection, owned=True)
        engine._new_file = file if is_new else None
        return engine

    def close_after_failure(self) -> None:
        # Another connection of this process may have written to the new file meanwhile.
        with suppress(duckdb.Error, OSError):
            if self._new_file and self.fetch_rows(_IS_UNUSED)[0]["is_unused"]:
                self.close()
                os.remove(self._new_file)
        self.close()

    def execute(self, statement: Sql | Template) -> None:
        self._run_interruptibly(statement, "fetchall")

    def fetch_rows(self, query: Sql | Template) -> list[dict[str, Any]]:
        rows = self._run_interruptibly(query, "fetchall")
        names = [column[0] for column in self.connection.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def fetch_frame(self, query: Sql | Template) -> pd.DataFrame:
        with self.scope_temp_tables():
            rows = self.materialize("result", self._render(query))
            cells, object_columns = plan_frame_columns(self, rows)
            frame = self._run_interruptibly(t"SELECT {cells} FROM {rows}", "df")
            for name in object_columns:
                values = self._run_interruptibly(t"SELECT {name:name} FROM {rows}", "fetchall")
                frame[name] = pd.Series([value for (value,) in values], dtype=object)
        return frame

    def _run_interruptibly(self, statement: Sql | Template, fetch_method: str) -> Any:
        """DuckDB ignores Ctrl-C while it writes, so it runs on a worker thread while this one waits."""
        statement = self._render(statement)
        if self._process_id != os.getpid():
            # A forked process has none of its parent's threads.
            self._worker, self._process_id = ThreadPoolExecutor(1), os.getpid()
        future = self._worker.submit(lambda: getattr(self.connection.execute(statement), fetch_method)())
        try:
            with self.trace_statement(statement):
                while not wait([future], timeout=0.2).done:
                    pass
        except BaseException:
            while not future.done():
                self.connection.interrupt()
                wait([future], timeout=0.05)
            raise
        return future.result()

    def get_column_types(self, relation: Sql) -> dict[str, str]:
        columns = self.fetch_rows(t"DESCRIBE SELECT * FROM {relation} AS s")
        return {column["column_name"]: column["column_type"] for column in columns}

    def get_progress(self) -> float | None:
        return percent / 100 if (percent := self.connection.query_progress()) >= 0 else None

    def translate_error(self, error: Exception) -> BaseException | None:
        if isinstance(error, duckdb.InterruptException):
            return KeyboardInterrupt()
        return _translate_error(error, "the database") if isinstance(error, duckdb.Error) else None

    def begin(self) -> bool:
        self._caller_settings = self._read_conflicting_settings()
        self._apply_settings({name: _REQUIRED_SETTINGS[name] for name in self._caller_settings})
        self.cleanup.callback(self._restore_settings)
        # A second BEGIN would abort the caller's transaction. Outside one, each statement has a new id.
        first, second = (self.fetch_rows(t"SELECT txid_current() AS id") for _ in range(2))
        if first != second:
            self.execute(t"BEGIN")
        return first != second

    def commit(self) -> None:
        self.execute(t"COMMIT")

    def rollback(self) -> None:
        # A failed commit has rolled back already.
        with suppress(duckdb.Error):
            self.execute(t"ROLLBACK")

    def is_aborted(self) -> bool:
        try:
            self.execute(t"SELECT 1")
        except duckdb.Error:
            return True
        return False

    def _read_conflicting_settings(self) -> dict[str, Any]:
        calls = {name: self.sql.render(t"current_setting({name})") for name in _REQUIRED_SETTINGS}
        [current] = self.fetch_rows(t"SELECT {self.sql.alias_columns(calls)}")
        return {name: value for name, value in current.items() if value != _REQUIRED_SETTINGS[name]}

    def _apply_settings(self, settings: dict[str, Any]) -> None:
        for name, value in settings.items():
            self.execute(t"SET SESSION {Sql(name)} = {value}")

    def _restore_settings(self) -> None:
        """A value that was inherited from the global settings is inherited again."""
        if self._caller_settings and not self.is_aborted():
            for name in self._caller_settings:
                self.execute(t"RESET SESSION {Sql(name)}")
            current = self._read_conflicting_settings()
            self._apply_settings({n: v for n, v in self._caller_settings.items() if current.get(n) != v})

    def copy_source(self, query: Sql) -> Sql:
        """The user's settings apply, except that the rows keep their order."""
        settings = {n: v for n, v in self._caller_settings.items() if n != "preserve_insertion_order"}
        self._apply_settings(settings)
        table = super().copy_source(query)
        self._apply_settings({name: _REQUIRED_SETTINGS[name] for name in settings})
        return table
        return table

    def copy_frame(self, view: Sql) -> Sql:
        """Materializes a pandas frame, typing its object columns by all their values, not a sample."""
        [sample] = self.fetch_rows(t"SELECT current_setting('pandas_analyze_sample') AS size")
        self._apply_settings({"pandas_analyze_sample": 2**40})
        try:
            return self.materialize("frame", self.sql.select_all(view))
        finally:
            if not self.is_aborted():
                self._apply_settings({"pandas_analyze_sample": sample["size"]})

    def _create_temp_table(self, name: str, query: Sql) -> Sql:
        super()._create_temp_table(name, query)
        return self.sql.quote_name("temp", "main", name)

    def _drop_temp_tables(self, tables: Sequence[Sql]) -> None:
        self.execute(join((self.sql.render(t"DROP TABLE {table}") for table in tables), ";"))


def _open_file(path: str, create: bool, read_only: bool) -> duckdb.DuckDBPyConnection:
    if "://" in path:
        raise DatabaseError("db must be a DuckDB file or a postgresql:// URL")
    if not os.path.exists(path):
        if not create:
            raise DatabaseError(f"there is no database file {path}")
        # Created on a separate connection: DuckDB rejects a second connection to a file with other settings.
        with duckdb.connect() as connection:
            attach = t"ATTACH {path} AS new_database (STORAGE_VERSION {OLDEST_CLIENT})"
            connection.execute(DIALECTS["duckdb"]().render(attach))
    with open(path, "rb") as file:
        # DuckDB would open a CSV or Parquet file as a database in memory, and the model would be lost.
        if file.read(12)[8:] != b"DUCK":
            raise DatabaseError(f"{path} is not a DuckDB database")
    return duckdb.connect(path, read_only=read_only or not os.access(path, os.W_OK))


def _translate_error(error: Exception, database: str | None) -> DatabaseError | InputError:
    text = re.split(r"\n\s*(?:LINE \d+:|Possible solutions)", str(error))[0].strip()
    if match := re.search(r"Error: awps: (.*)", text, re.S):
        return InputError(match[1])
    if "Could not set lock" in text:
        return DatabaseError(
            f"{database} is locked: another program has it open. Close it there and try again"
        )
    if "write-write conflict" in text:
        return DatabaseError("another connection is writing there, so nothing was written: try again")
    if "read-only mode" in text:
        return DatabaseError(f"{database} is read-only, and this action writes to it")
    if "No space left" in text or "File too large" in text:
        return DatabaseError(f"the disk is full, and nothing was changed ({text})")
    return DatabaseError(text)
