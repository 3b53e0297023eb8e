"""PostgreSQL's connections, statements, transactions, temporary tables and errors."""

import hashlib
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from string.templatelib import Template
from typing import Any, Self

from ...compiler import Sql, as_subquery, prepend_ctes
from ...errors import DatabaseError, InputError
from ...extras import require
from ..server import Server
from ..session import Session
from .rows import load_columns, read_copy_file
from .settings import SEARCH_PATH, SETTINGS, ZONED_TYPES

_MIN_SERVER_VERSION = 15
# By default the server has capacity for about 10,000 locks, shared by all its sessions.
_MAX_LOCKS_BEFORE_REUSE = 1_000
# An untranslatable character, an invalid byte sequence, and an invalid regular expression.
_ENCODING_ERRORS = ("22P05", "22021", "2201B")
_ROLLBACK_TRANSACTION = t"ROLLBACK TO SAVEPOINT awps_work; RELEASE SAVEPOINT awps_work"
_ROLLBACK_STEP = t"ROLLBACK TO SAVEPOINT awps_step; RELEASE SAVEPOINT awps_step"
_SESSION_PROPERTIES = {
    "required_path": Sql(SEARCH_PATH),
    "is_read_only": Sql("CAST(pg_catalog.current_setting('transaction_read_only') AS BOOLEAN)"),
    "may_store": Sql("pg_catalog.has_database_privilege(pg_catalog.current_database(), 'TEMPORARY')"),
}


class PostgresSession(Server):
    dialect, title = "postgres", "PostgreSQL"

    def __init__(self, connection: Any, *, owned: bool, read_only: bool = False) -> None:
        super().__init__(connection, owned=owned, read_only=read_only)
        self._psycopg = require("psycopg", "postgres")
        self._is_nested = self._has_written = self._reuses_tables = False
        self._caller_settings: dict[str, str] = {}
        self._required_settings: dict[str, str] = {}
        self._encoding: dict[str, str] = {}
        self._reused_tables: set[Sql] = set()
        self._staging_schema: str | None = None
        self._is_read_only_session, self._may_store = False, True
        # A session that cannot create temporary tables, as on a read replica, keeps their queries instead.
        self._virtual_tables: dict[Sql, Sql] = {}

    @classmethod
    def open(cls, url: str, *, read_only: bool) -> Self:
        psycopg = require("psycopg", "postgres")
        password = _parse_password(url)
        try:
            connection = psycopg.connect(url, autocommit=True, client_encoding="utf8")
        except psycopg.Error as error:
            reason = str(error).strip().splitlines()[0]
        else:
            return cls(connection, owned=True, read_only=read_only)
        # Raised outside the handler, so that the driver's exception is not kept as its context.
        raise DatabaseError(
            f"cannot connect to PostgreSQL: {reason.replace(password, '***') if password else reason}"
        )

    # Statements

    def _fetch_tuples(self, statement: Sql) -> tuple[list[str], Sequence[Sequence[Any]]]:
        with self._open_cursor(statement) as cursor:
            if cursor.description is None:
                return [], []
            return [column.name for column in cursor.description], cursor.fetchall()

    @contextmanager
    def _open_cursor(self, statement: Sql) -> Iterator[Any]:
        statement = self._prepend_virtual_tables(statement)
        with self.connection.cursor(row_factory=self._psycopg.rows.tuple_row) as cursor:
            with self.trace_statement(statement):
                cursor.execute(statement, prepare=False)
            is_query = cursor.description is not None and cursor.statusmessage.startswith("SELECT")
            self._has_written |= not is_query
            yield cursor

    def _execute_transient(self, statement: Template) -> None:
        """Runs a statement whose effect need not outlast `open_transaction`."""
        has_written = self._has_written
        self.execute(statement)
        self._has_written = has_written

    def _fetch_columns(self, query: Sql) -> Iterator[tuple[str, list[Any]]]:
        types = self.get_column_types(as_subquery(query)).values()
        with self._disable_parallelism(), self._open_cursor(query) as cursor:
            yield from load_columns(cursor, types)

    def _copy_rows(self, local: Session, query: Sql) -> Sql:
        """Streams the rows into a file that lasts as long as the transaction of `local`."""
        types = self.get_column_types(as_subquery(query))
        path = Path(local.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="awps-"))) / "rows.csv"
        query = self._prepend_virtual_tables(query)
        statement = self.sql.render(t"COPY ({query}) TO STDOUT (FORMAT csv, HEADER, ENCODING 'UTF8')")
        with (
            self._disable_parallelism(),
            path.open("wb") as file,
            self.trace_statement(statement),
            self.connection.cursor() as cursor,
            cursor.copy(statement) as lines,
        ):
            max_line_bytes = max(map(file.write, lines))
        time_zone = self.connection.info.parameter_status("TimeZone")
        return read_copy_file(local, path, types, max_line_bytes, time_zone)

    @contextmanager
    def _disable_parallelism(self) -> Iterator[None]:
        """Parallel workers would interleave the rows."""
        with self._open_savepoint(keep=False):
            self._apply_settings({"max_parallel_workers_per_gather": "0"})
            yield

    def get_column_types(self, relation: Sql) -> dict[str, str]:
        columns, locale = self._describe_columns(relation), self._caller_settings.get("lc_monetary", "C")
        if "money" in columns.values() and not re.match(r"(C|POSIX|en_US)\b", locale):
            raise InputError(f"under lc_monetary={locale}, cast each column of type money to numeric")
        if any(re.sub(r"\(\d+\)", "", sql_type) in ZONED_TYPES for sql_type in columns.values()):
            self._apply_settings({"TimeZone": "UTC"})
        return columns

    def _describe_columns(self, relation: Sql) -> dict[str, str]:
        with self._open_cursor(self.sql.render(t"SELECT * FROM {relation} AS s LIMIT 0")) as cursor:
            result = cursor.pgresult
            names = [column.name for column in cursor.description]
            types = [(result.ftype(index), result.fmod(index)) for index in range(len(names))]
        type_names = [self.sql.render(t"pg_catalog.format_type({pair})") for pair in types]
        return dict(
            zip(names, self._fetch_tuples(self.sql.render(t"SELECT {type_names}"))[1][0], strict=True)
        )

    def translate_error(self, error: Exception) -> BaseException | None:
        if not isinstance(error, self._psycopg.Error):
            return None
        text = error.diag.message_primary or str(error).strip().splitlines()[0]
        if match := re.search(r'"awps: (.*)"', text, re.S):
            return InputError(match[1])
        if self.connection.closed:
            return DatabaseError(
                f"the connection to PostgreSQL is lost, and unfinished work was undone ({text})"
            )
        if error.sqlstate == "42501":
            return DatabaseError(f"your PostgreSQL role lacks a privilege, and nothing was changed: {text}")
        if error.sqlstate == "54011" or text.startswith("row is too big"):
            return InputError(
                f"the input is too wide for PostgreSQL ({text}), which leaves room for about 1,590"
                " attributes, or 990 of eight bytes each: select fewer columns"
            )
        if error.sqlstate in ("2BP01", "0A000") and error.diag.message_detail:
            return DatabaseError(f"{text}, so nothing was changed: {error.diag.message_detail}")
        encoding = self.connection.info.parameter_status("server_encoding")
        if error.sqlstate in _ENCODING_ERRORS and encoding != "UTF8":
            return DatabaseError(
                f"this database's encoding is {encoding}, and UTF8 is required for free text, for numbers and"
                f" dates in a local format, and for any character that {encoding} lacks ({text})"
            )
        if error.sqlstate == "53200":
            return DatabaseError(f"{text}. {error.diag.message_hint or ''}".strip())
        return DatabaseError(text)

    # Transactions

    def begin(self) -> bool:
        """Inside a caller's transaction, a savepoint is used instead, so that a failure leaves it usable."""
        if self.connection.info.server_version < _MIN_SERVER_VERSION * 10_000:
            raise DatabaseError(f"this needs PostgreSQL {_MIN_SERVER_VERSION} or later")
        self._virtual_tables.clear()
        self._is_nested = self._get_transaction_status() != "IDLE"
        if self._is_nested:
            self.execute(t"SAVEPOINT awps_work")
        else:
            # After waiting for a lock, we must see what its holder wrote.
            verb = "BEGIN" if self.connection.autocommit else "SET TRANSACTION"
            self.execute(t"{Sql(verb)} ISOLATION LEVEL READ COMMITTED")
        try:
            self._override_settings()
            locks = Sql("(SELECT 1 FROM pg_catalog.pg_locks WHERE pid = pg_backend_pid())")
            self._reuses_tables = self._is_nested and self.count_rows(locks) > _MAX_LOCKS_BEFORE_REUSE
        except BaseException:
            self.rollback()
            raise
        self._has_written = False
        return True

    def commit(self) -> None:
        if not self._is_nested:
            self.connection.commit()
        elif self._has_written:
            self._apply_settings(self._caller_settings | self._encoding)
            self.execute(t"RELEASE SAVEPOINT awps_work")
        else:
            # A dropped table keeps its locks until the transaction ends, unless its creation is rolled back.
            self.execute(_ROLLBACK_TRANSACTION)

    def rollback(self) -> None:
        # The server rolls back by itself when the connection is lost.
        with suppress(self._psycopg.Error):
            if self._is_nested:
                self.execute(_ROLLBACK_TRANSACTION)
            else:
                self.connection.rollback()

    def is_aborted(self) -> bool:
        return self._get_transaction_status() not in ("IDLE", "INTRANS")

    def _get_transaction_status(self) -> str:
        return self.connection.info.transaction_status.name

    def _override_settings(self) -> None:
        """For this transaction only: behind a pooler, the next one may be another client's."""
        self._encoding = {"client_encoding": self.connection.info.parameter_status("client_encoding")}
        self._apply_settings({"client_encoding": "UTF8"})
        current = {
            name: self.sql.render(t"pg_catalog.current_setting({name})")
            for name in (*SETTINGS, "search_path", "TimeZone")
        }
        [settings] = self.fetch_rows(t"SELECT {self.sql.alias_columns(current | _SESSION_PROPERTIES)}")
        self._is_read_only_session = settings.pop("is_read_only")
        self._may_store = settings.pop("may_store") and not self._is_read_only_session
        self._required_settings = SETTINGS | {"search_path": settings.pop("required_path")}
        self._caller_settings = settings
        self._apply_settings(self._required_settings)

    def _apply_settings(self, settings: Mapping[str, str]) -> None:
        calls = [self.sql.render(t"pg_catalog.set_config({pair}, true)") for pair in settings.items()]
        self.execute(t"SELECT {calls}")

    @contextmanager
    def _open_savepoint(self, *, keep: bool = True) -> Iterator[None]:
        """Rolls the block back, which releases its locks, if it fails or `keep` is false."""
        has_written = self._has_written
        self.execute(t"SAVEPOINT awps_step")
        try:
            yield
        except Exception:
            with suppress(self._psycopg.Error):
                self.execute(_ROLLBACK_STEP)
            raise
        self.execute(t"RELEASE SAVEPOINT awps_step" if keep else _ROLLBACK_STEP)
        self._has_written = keep or has_written

    def check_may_write(self) -> None:
        super().check_may_write()
        if self._is_read_only_session:
            raise DatabaseError("this session is read-only, as on a read replica, and this action writes")

    def check_sees_commits(self, reason: str) -> None:
        query = t"SELECT upper(current_setting('transaction_isolation')) AS level"
        level = self.fetch_rows(query)[0]["level"]
        if not level.startswith("READ"):
            raise DatabaseError(
                f"{reason}, and your transaction's isolation level is {level}: make this call outside it,"
                " or under READ COMMITTED"
            )

    # Temporary tables

    @contextmanager
    def open_rollback_savepoint(self) -> Iterator[None]:
        with self._open_savepoint(keep=False), self.scope_temp_tables():
            yield

    @contextmanager
    def create_staging_schema(self) -> Iterator[None]:
        """Parallel workers cannot read temporary tables. This schema is dropped before any commit."""
        schema = self.generate_temp_name("work")
        self.execute(t"CREATE SCHEMA {schema:name}")
        self._staging_schema = schema
        try:
            with self.scope_temp_tables():
                yield
        finally:
            self._staging_schema = None
        self.execute(t"DROP SCHEMA {schema:name}")

    def check_may_store(self) -> None:
        if not self._may_store:
            raise DatabaseError(
                "this action needs temporary tables, and so the privilege TEMPORARY in a session that is not"
                " read-only"
            )

    def copy_source(self, query: Sql) -> Sql:
        """The user's SELECT or view runs under their session's settings."""
        if not (self._may_store or self._staging_schema):
            return super().copy_source(query)
        with self.enter_stage("source"):
            self._apply_settings(self._caller_settings | {"synchronize_seqscans": "off"})
            table = self._create_new_temp_table(self.generate_temp_name("source"), query)
            self._apply_settings(self._required_settings)
            self._analyze(table)
        self._temp_tables.append(table)
        return table

    def _create_temp_table(self, name: str, query: Sql) -> Sql:
        if not (self._may_store or self._staging_schema):
            self._virtual_tables[self.sql.quote_name(name)] = query
            return self.sql.quote_name(name)
        table = (
            self._reuse_temp_table(query) if self._reuses_tables else self._create_new_temp_table(name, query)
        )
        self._analyze(table)
        return table

    def _create_new_temp_table(self, name: str, query: Sql) -> Sql:
        table = self.sql.quote_name(self._staging_schema or "pg_temp", name)
        kind = Sql("UNLOGGED" if self._staging_schema else "TEMPORARY")
        self._execute_transient(t"CREATE {kind} TABLE {table} AS {query}")
        return table

    def _reuse_temp_table(self, query: Sql) -> Sql:
        """Every new table takes locks until the caller commits. A reused one takes no more."""
        signature = repr((self.stage, self._describe_columns(as_subquery(query))))
        digest = hashlib.sha256(signature.encode()).hexdigest()[:16]
        tables = (self.sql.quote_name("pg_temp", f"awps_{digest}_{number}") for number in count())
        table = next(table for table in tables if table not in self._temp_tables)
        self._reused_tables.add(table)
        create = t"CREATE TEMPORARY TABLE IF NOT EXISTS {table} ON COMMIT DROP AS {query} WITH NO DATA"
        self._execute_transient(t"{create}; INSERT INTO {table} {query}")
        return table

    def _analyze(self, table: Sql) -> None:
        self._execute_transient(t"ANALYZE {table}")

    def _drop_temp_tables(self, tables: Sequence[Sql]) -> None:
        tables = [table for table in tables if not self._virtual_tables.pop(table, None)]
        if reused := [table for table in tables if table in self._reused_tables]:
            self._execute_transient(t"TRUNCATE {reused}")
        if others := [table for table in tables if table not in self._reused_tables]:
            self._execute_transient(t"DROP TABLE IF EXISTS {others}")

    def _prepend_virtual_tables(self, statement: Sql) -> Sql:
        """Recomputes, as CTEs, the virtual tables that a SELECT reads."""
        ctes = {
            name: Sql(f"{name} AS MATERIALIZED (\n{query}\n)") for name, query in self._virtual_tables.items()
        }
        return prepend_ctes(ctes, statement) if ctes else statement


def _parse_password(url: str) -> str:
    """Rejects a URL whose password the driver would misread, and then quote as a host or a bad token."""
    psycopg = require("psycopg", "postgres")
    is_url = url.startswith(("postgresql://", "postgres://"))
    before_query = re.split(r"\?(?=\w+=)", url.partition("://")[2])[0]
    if not (is_url and re.search(r"[@/].*@", before_query)):
        with suppress(psycopg.Error, ValueError):
            return psycopg.conninfo.conninfo_to_dict(url).get("password") or ""
    raise DatabaseError(
        "the PostgreSQL URL cannot be read: write postgresql://user:password@host:port/database,"
        " with any @, / or % in the password as %40, %2F or %25"
        if is_url
        else "the PostgreSQL connection string cannot be read: write host=... dbname=... user=...,"
        " with single quotes around a value that has a space"
    )
