"""The settings under which Spark runs a statement, which fix its semantics and depend on its inputs' size."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

_MAX_TINY_ROWS = 10_000
_MAX_SINGLE_TASK_CELLS = 4_000_000
_ROWS_PER_PARTITION = 500_000

_PARTITIONS = "spark.sql.shuffle.partitions"
_FORMAT = "spark.sql.sources.default"
# Off unless the caller has set it. Spark warns whenever it is set.
_DEPRECATED = "spark.sql.parser.escapedStringLiterals"
# The stages' semantics depend on these. All but the first are Spark's defaults. `caseSensitive` and the time
# zone stay the caller's, since their tables are found and read by them: the stages work under any.
_OFF = """
    variable.substitute parser.escapedStringLiterals parser.quotedRegexColumnNames
    ansi.doubleQuotedIdentifiers ansi.enforceReservedKeywords ansi.relationPrecedence
    preserveCharVarcharTypeInfo legacy.castComplexTypesToString.enabled legacy.createHiveTableByDefault
    legacy.exponentLiteralAsDecimal.enabled legacy.inlineCTEInCommands legacy.integerGroupingId
    legacy.keepCommandOutputSchema legacy.parser.havingWithoutGroupByAsWhere legacy.percentileDiscCalculation
    legacy.raiseErrorWithoutErrorClass legacy.scalarSubqueryCountBugBehavior legacy.setopsPrecedence.enabled
    legacy.statisticalAggregate legacy.storeAnalyzedPlanForView legacy.typeCoercion.datetimeToString.enabled
"""
_ON = """
    ansi.enabled crossJoin.enabled decimalOperations.allowPrecisionLoss groupByAliases groupByOrdinal
    orderByOrdinal icu.caseMappings.enabled lateralColumnAlias.enableImplicitResolution
    legacy.literal.pickMinimumPrecision
"""
_REQUIRED = {
    **{f"spark.sql.{name}": "false" for name in _OFF.split()},
    **{f"spark.sql.{name}": "true" for name in _ON.split()},
    "spark.sql.binaryOutputStyle": None,
    "spark.sql.error.messageFormat": "PRETTY",
    "spark.sql.legacy.ctePrecedencePolicy": "CORRECTED",
    "spark.sql.storeAssignmentPolicy": "ANSI",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    # Inferring constraints from a stage's long expressions takes longer than running them.
    "spark.sql.constraintPropagation.enabled": "false",
    # The JVM never compiles a longer method, such as the joins for all of a tree's levels written as one.
    "spark.sql.codegen.hugeMethodLimit": "8000",
    # The parser's cache never shrinks, and a few fits would fill gigabytes. This is a percentage of the heap.
    "spark.sql.parser.manageParserCaches": "true",
    "spark.sql.parser.parserDfaCacheFlushRatio": "30",
}
# Most of a fit reads a bounded sample, on which a shuffle costs more than the work.
_SINGLE_TASK = {
    _PARTITIONS: "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.maxSinglePartitionBytes": str(2**63 - 1),
}
# A few rows are not worth compiling or broadcasting for.
_INTERPRETED = {
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
}


@dataclass(frozen=True)
class Size:
    rows: int
    columns: int

    @property
    def is_tiny(self) -> bool:
        return self.rows <= _MAX_TINY_ROWS

    @property
    def fits_one_task(self) -> bool:
        return self.is_tiny or self.rows * self.columns <= _MAX_SINGLE_TASK_CELLS


class Settings:
    """Overrides a session's settings until `restore`."""

    def __init__(self, session: Any) -> None:
        self._session, self._conf = session, session.conf
        # All at once: through Connect, each read is a round trip.
        explicit = self._conf.getAll
        self._required = {
            name: value for name, value in _REQUIRED.items() if name in explicit or name != _DEPRECATED
        }
        # These formats would not give a model's tables back as they were written.
        if self._conf.get(_FORMAT).lower() in ("csv", "json", "text", "xml"):
            self._required[_FORMAT] = "parquet"
        names = self._required | _SINGLE_TASK | _INTERPRETED
        self._caller_settings = {name: explicit.get(name) for name in names}
        self._current = dict(self._caller_settings)
        # Some platforms allow "auto", and then choose for each shuffle.
        configured = self._conf.get(_PARTITIONS)
        self._max_partitions = int(configured) if configured.isdigit() else None
        self.adapt([])

    @cached_property
    def _core_count(self) -> int:
        """Spark splits a range into a partition for each core."""
        return self._session.range(100_000).selectExpr("spark_partition_id() + 1").tail(1)[0][0]

    def choose_partition_count(self, rows: int) -> int:
        partition_count = max(self._core_count, rows // _ROWS_PER_PARTITION)
        return min(partition_count, self._max_partitions or partition_count)

    def adapt(self, sizes: list[Size]) -> None:
        settings = self._caller_settings | self._required
        if sizes:
            if all(size.fits_one_task for size in sizes):
                settings |= _SINGLE_TASK
            elif self._max_partitions:
                settings[_PARTITIONS] = str(self.choose_partition_count(max(size.rows for size in sizes)))
            if all(size.is_tiny for size in sizes):
                settings |= _INTERPRETED
        self._apply(settings)

    @contextmanager
    def use_caller_settings(self) -> Iterator[None]:
        required, self._required = self._required, {}
        try:
            yield
        finally:
            self._required = required
            self.adapt([])

    def restore(self) -> None:
        self._apply(self._caller_settings)

    def _apply(self, settings: dict[str, Any]) -> None:
        for name, value in settings.items():
            if value != self._current[name]:
                self._current[name] = value
                if value is None:
                    self._conf.unset(name)
                else:
                    self._conf.set(name, value)
