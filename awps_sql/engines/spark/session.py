"""Spark's statements and errors. A temporary table is a view of a checkpoint."""

import re
import sys
import threading
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any
from weakref import WeakKeyDictionary

from ...compiler import Sql
from ...compiler.dialects.spark import RenderedStage
from ...errors import DatabaseError, InputError
from ...extras import require
from ..server import Server
from ..session import Session
from .checkpoints import Checkpoints, checkpoint
from .rows import convert_to_arrow, load_columns
from .settings import Settings, Size
from .windows import distribute_windows

_MAX_SINGLE_TASK_SORT_ROWS = 1_000_000
_SESSION_LOCKS: WeakKeyDictionary[Any, threading.RLock] = WeakKeyDictionary()


class SparkSqlSession(Server):
    dialect, title = "spark", "Spark"
    # `number_rows` materializes the rows first.
    numbers_rows_stably = True

    def __init__(self, session: Any, *, read_only: bool = False) -> None:
        super().__init__(session, owned=False, read_only=read_only)
        self._errors = require("pyspark.errors", "spark")
        # Two concurrent transactions would each take the other's settings for the caller's.
        self._lock = _SESSION_LOCKS.setdefault(session, self._lock)
        # Keyed by the relation's SQL text.
        self._sizes: dict[Sql, Size] = {}
        self._view_names: dict[Sql, str] = {}
        self._has_stopped = False

    def begin(self) -> bool:
        """Spark has no transactions: this only overrides the session's settings."""
        self._sizes.clear()
        self._max_numbered_rows, self._has_stopped, self._checkpoints = 0, False, Checkpoints()
        self._settings = Settings(self.connection)
        return True

    def commit(self) -> None:
        self._settings.restore()

    def rollback(self) -> None:
        if not self.is_aborted():
            self.commit()

    def is_aborted(self) -> bool:
        # A Connect client tries for minutes to reach a server that is gone, so it is probed only once.
        if not self._has_stopped:
            try:
                self.connection.range(0).isLocal()
            except Exception:
                self._has_stopped = True
        return self._has_stopped

    def translate_error(self, error: Exception) -> BaseException | None:
        from_java = type(error).__module__.startswith("py4j") or isinstance(error, ConnectionError)
        from_spark = from_java or isinstance(error, self._errors.PySparkException)
        # A classic session that is stopped drops its handle on the JVM.
        if (from_spark or isinstance(error, AttributeError)) and self.is_aborted():
            return DatabaseError("the Spark session has stopped")
        if not from_spark:
            return None
        text = str(error).strip()
        if match := re.search(r"\[USER_RAISED_EXCEPTION\] awps: (.*?) SQLSTATE", text, re.S):
            return InputError(match[1])
        return DatabaseError(re.split(r"\s*SQLSTATE|\n\s+at |\n\s*JVM stacktrace", text)[0])

    # Statements

    def _list_input_sizes(self, statement: Sql) -> list[Size]:
        return [size for rows, size in self._sizes.items() if rows in statement]

    def _plan(self, statement: Sql) -> Any:
        """The statement as a DataFrame, under settings that suit the tables it is known to read."""
        if self._in_transaction:
            self._settings.adapt(self._list_input_sizes(statement))
        return self.connection.sql(statement)

    def _fetch_tuples(self, statement: Sql) -> tuple[list[str], Sequence[Sequence[Any]]]:
        with self.trace_statement(statement):
            result = self._plan(statement)
            return result.columns, result.collect()

    def _fetch_columns(self, query: Sql) -> Iterable[tuple[str, list[Any]]]:
        with self.trace_statement(query):
            return list(load_columns(self._plan(query)))

    def _copy_rows(self, local: Session, query: Sql) -> Sql:
        local.execute(t"SET TimeZone = 'UTC'")
        with self.trace_statement(query):
            local.connection.register(
                name := local.generate_temp_name("rows"), convert_to_arrow(self._plan(query))
            )
        return local.sql.quote_name(name)

    def get_column_types(self, relation: Sql) -> dict[str, str]:
        return dict(self.connection.sql(self.sql.render(t"SELECT * FROM {relation} AS s")).dtypes)

    def get_type_family(self, kind: str) -> str:
        return "zoned" if kind == "timestamp" else super().get_type_family(kind)

    def count_rows(self, table: Sql) -> int:
        if table not in self._view_names:
            self._sizes.pop(table, None)
            self._sizes[table] = Size(super().count_rows(table), len(self.get_column_types(table)))
        return self._sizes[table].rows

    def number_rows(self, relation: Sql) -> Sql:
        sql = self.sql
        with_ids = t"SELECT monotonically_increasing_id() AS awps_row_id, s.* FROM {relation} AS s"
        rows_with_ids = self.materialize("rows_with_ids", sql.render(with_ids))
        partitions = self.fetch_rows(sql.render_engine_stage("partition_sizes", rows=rows_with_ids))
        counts, size = (
            {row["partition_id"]: row["row_count"] for row in partitions},
            self._sizes[rows_with_ids],
        )
        self._max_numbered_rows = max(self._max_numbered_rows, size.rows)
        # One file may arrive as one partition, and leave the other cores idle.
        if not size.fits_one_task and len(partitions) < self._settings.choose_partition_count(size.rows):
            rows_with_ids = self.materialize(
                "rows_with_ids", self._add_repartition_hint(rows_with_ids, size.rows)
            )
        offsets = accumulate((counts.get(index, 0) for index in range(max(counts, default=0))), initial=0)
        return sql.render_engine_stage("numbered_rows", rows=rows_with_ids, offsets=list(offsets))

    def repartition(self, rows: Sql) -> Sql:
        sizes = self._list_input_sizes(rows)
        if all(size.is_tiny for size in sizes) or not all(size.fits_one_task for size in sizes):
            return rows
        row_count = max(size.rows for size in sizes)
        repartitioned = self._add_repartition_hint(rows, row_count)
        self._sizes[repartitioned] = Size(row_count, columns=sys.maxsize)
        return repartitioned

    def _add_repartition_hint(self, rows: Sql, count: int) -> Sql:
        return self.sql.render(
            t"(SELECT /*+ REPARTITION({self._settings.choose_partition_count(count)}) */ * FROM {rows} AS s)"
        )

    # DataFrames

    def create_dataframe(self, query: Sql) -> Any:
        """A query's rows as a DataFrame that outlives this transaction's tables and settings."""
        with self.trace_statement(query):
            return checkpoint(self._plan(query), eager=True)

    def create_stream(self, query: Sql) -> Any:
        """Like `spark_frame`, for a query that reads a stream."""
        # Connect would read the text again under the caller's settings. A view keeps its meaning.
        with self.trace_statement(query):
            self._plan(query).createTempView(name := self.generate_temp_name("stream"))
        return self.connection.table(name)

    def register_frame(self, frame: Any) -> str:
        """The name of a view of a DataFrame, until the transaction ends."""
        with self._settings.use_caller_settings():
            self._settings.adapt([])
            frame.createTempView(name := self.generate_temp_name("frame"))
        self.cleanup.callback(lambda: self.is_aborted() or frame.sparkSession.catalog.dropTempView(name))
        if not self.connection.catalog.tableExists(name):
            raise InputError(
                "the DataFrame belongs to another Spark session: give db=frame.sparkSession to fit or load"
            )
        return name

    # Temporary tables

    def materialize(self, stage: str, query: Sql) -> Sql:
        if self._max_numbered_rows > _MAX_SINGLE_TASK_SORT_ROWS and isinstance(query, RenderedStage):
            with self.enter_stage(stage):
                query = distribute_windows(self, query)
        return super().materialize(stage, query)

    def copy_source(self, query: Sql) -> Sql:
        """The user's SELECT or view runs under their session's settings."""
        with self._settings.use_caller_settings():
            return super().copy_source(query)

    def materialize_on_driver(self, query: Sql) -> Sql:
        """A small temporary table that is embedded in its readers' plans, and so survives a lost executor."""
        with self.trace_statement(query):
            rows = self._plan(query)
            copied = self.connection.createDataFrame(rows.toArrow(), rows.schema)
        return self.sql.quote_name(self.register_frame(copied))

    def _create_temp_table(self, name: str, query: Sql) -> Sql:
        with self.trace_statement(f"CREATE TEMPORARY VIEW {name} AS {query}"):
            planned, sizes = self._plan(query), self._list_input_sizes(query)
            is_small = bool(sizes) and all(size.fits_one_task for size in sizes)
            rows, size = self._checkpoints.create(planned, self.stage, has_small_inputs=is_small)
            rows.createTempView(name)
        table = self.sql.quote_name(name)
        self._sizes[table], self._view_names[table] = size, name
        return table

    def _drop_temp_tables(self, tables: Sequence[Sql]) -> None:
        for table in tables:
            del self._sizes[table]
            self.connection.catalog.dropTempView(self._view_names.pop(table))
