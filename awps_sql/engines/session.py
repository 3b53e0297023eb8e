"""An engine's first layer: statements, transactions and temporary tables."""

import re
import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from string.templatelib import Template
from typing import Any

lazy import pandas as pd

from ..compiler import DIALECTS, Sql
from ..errors import AwpsError, DatabaseError


class Session(ABC):
    """One connection. All use of it happens inside `open_transaction`."""

    dialect: str
    title: str
    # Whether the database is another process, which cannot read the user's files and data frames.
    is_server = False
    # Whether its planner needs the size of each scoring stage's result. If not, the stages run as one
    # statement, and a large input is scored in batches.
    materializes_stages = False
    # Whether `number_rows` gives each row the same number every time that it is read.
    numbers_rows_stably = False

    def __init__(self, connection: Any, *, owned: bool) -> None:
        self.connection = connection
        self.owned = owned
        self.sql = DIALECTS[self.dialect]()
        self.stage = "preparing"
        # Called after each statement with its stage, its text and its duration in seconds.
        self.trace: Callable[[str, str, float], object] | None = None
        self.cleanup = ExitStack()
        self._temp_tables: list[Sql] = []
        self._in_transaction = False
        self._lock = threading.RLock()

    def close(self) -> None:
        if self.owned:
            self.connection.close()

    def close_after_failure(self) -> None:
        """Closes after a failure, and removes what opening created."""
        self.close()

    def require_duckdb(self, feature: str) -> None:
        if self.is_server:
            raise DatabaseError(
                f"{feature} needs a DuckDB database; on {self.title}, rows come from a table, a view or a"
                " SELECT"
            )

    # Statements

    @abstractmethod
    def execute(self, statement: Sql | Template) -> None: ...

    @abstractmethod
    def fetch_rows(self, query: Sql | Template) -> list[dict[str, Any]]: ...

    @abstractmethod
    def fetch_frame(self, query: Sql | Template) -> pd.DataFrame: ...

    @abstractmethod
    def translate_error(self, error: Exception) -> BaseException | None:
        """This package's error for a driver's `error`; None for any other exception."""

    def _render(self, statement: Sql | Template) -> Sql:
        return self.sql.render(statement) if isinstance(statement, Template) else statement

    def count_rows(self, table: Sql) -> int:
        return self.fetch_rows(t"SELECT count(*) AS n FROM {table} AS t")[0]["n"]

    def number_rows(self, relation: Sql) -> Sql:
        """The relation's rows, numbered from 1 in a first column."""
        return self.sql.number_rows(relation)

    def repartition(self, rows: Sql) -> Sql:
        """The rows, partitioned so that a server's tasks process them in parallel."""
        return rows

    def get_progress(self) -> float | None:
        """The completed fraction of the running statement, if the database reports it. Thread-safe."""
        return None

    @contextmanager
    def enter_stage(self, stage: str) -> Iterator[None]:
        previous, self.stage = self.stage, stage
        try:
            yield
        finally:
            self.stage = previous

    @contextmanager
    def trace_statement(self, statement: str) -> Iterator[None]:
        """Wraps every statement that the database runs."""
        started = time.perf_counter()
        try:
            yield
        finally:
            if self.trace:
                self.trace(self.stage, statement, time.perf_counter() - started)

    # Types

    @abstractmethod
    def get_column_types(self, relation: Sql) -> dict[str, str]:
        """Column name -> type."""

    def get_type_family(self, sql_type: str) -> str:
        """One of text, integer, fraction, boolean, time, zoned (with a time zone), other."""
        families = {
            "text": "varchar|character|character varying|bpchar|text|name|string|enum",
            "integer": "u?(tiny|small|big|huge)?int(eger)?",
            "fraction": "float|real|double|double precision|decimal|numeric",
            "boolean": "boolean",
            "time": r"date|time(stamp)?(_\w+| without time zone)?",
            "zoned": "time(stamp)? with time zone",
        }
        base_type = re.sub(r"(?s)\(.*\)", "", sql_type.lower())
        return next((family for family, names in families.items() if re.fullmatch(names, base_type)), "other")

    def list_numeric_fields(self, types: Mapping[str, str]) -> list[str]:
        """The fields whose cast to DOUBLE equals the parse of their text."""
        double = self.sql.double_type
        return [
            name
            for name, sql_type in types.items()
            if self.get_type_family(sql_type) == "integer" or sql_type.upper() == double
        ]

    # Transactions

    @contextmanager
    def open_transaction(self) -> Iterator[None]:
        """Reentrant. Inside a caller's transaction, it neither commits nor rolls back."""
        with self._lock:
            if self._in_transaction:
                yield
                return
            self._in_transaction = owns_transaction = True
            try:
                with self.cleanup:
                    owns_transaction = self.begin()
                    try:
                        with self.scope_temp_tables():
                            yield
                        if owns_transaction:
                            self.commit()
                    except BaseException:
                        if owns_transaction:
                            self.rollback()
                        raise
            except Exception as driver_error:
                error = self.translate_error(driver_error)
                if error is None:
                    raise
                if not owns_transaction and isinstance(error, AwpsError) and self.is_aborted():
                    error = type(error)(f"{error}. The database aborted your transaction: roll it back")
                raise error from None
            finally:
                self._in_transaction = False

    @abstractmethod
    def begin(self) -> bool:
        """Starts a transaction and returns True, unless the caller has one open."""

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def rollback(self) -> None: ...

    @abstractmethod
    def is_aborted(self) -> bool: ...

    def check_may_write(self) -> None:  # noqa: B027
        """Raises after `read_only=True`, where the database itself would allow a write."""

    def check_sees_commits(self, reason: str) -> None:  # noqa: B027
        """Raises if the caller's isolation level hides concurrent commits."""

    # Temporary tables

    def materialize(self, stage: str, query: Sql) -> Sql:
        with self.enter_stage(stage):
            table = self._create_temp_table(self.generate_temp_name(stage), query)
        self._temp_tables.append(table)
        return table

    def copy_source(self, query: Sql) -> Sql:
        """Materializes a user's view or SELECT, under the user's settings."""
        return self.materialize("source", query)

    @contextmanager
    def scope_temp_tables(self) -> Iterator[None]:
        """On exit, drops the temporary tables created inside it."""
        first = len(self._temp_tables)
        try:
            yield
        finally:
            tables, self._temp_tables = self._temp_tables[first:], self._temp_tables[:first]
            if tables and not self.is_aborted():
                self._drop_temp_tables(tables)

    @contextmanager
    def open_rollback_savepoint(self) -> Iterator[None]:
        """`scope_temp_tables` for a block that writes nothing else, and so may be rolled back."""
        with self.scope_temp_tables():
            yield

    @contextmanager
    def create_staging_schema(self) -> Iterator[None]:
        """Wraps a fit, whose role has the privilege to create schemas."""
        yield

    def check_may_store(self) -> None:  # noqa: B027
        """Raises if this session cannot create temporary tables."""

    def generate_temp_name(self, stage: str) -> str:
        return f"awps_{secrets.token_hex(4)}_{stage.rpartition('/')[2]}"

    def _create_temp_table(self, name: str, query: Sql) -> Sql:
        self.execute(t"CREATE TEMPORARY TABLE {name:name} AS {query}")
        return self.sql.quote_name(name)

    def _drop_temp_tables(self, tables: Sequence[Sql]) -> None:
        for table in tables:
            self.execute(t"DROP TABLE IF EXISTS {table}")
