"""The body of a PostgreSQL function that scores one row from a cached plan.

Its query is the one that scores a table. Only the arrays of the model's tables differ: a table's query
aggregates them as it runs, and this one has them as constants of its plan.
"""

from collections.abc import Sequence
from functools import cache

from ..compiler import Dialect, Sql, join
from ..compiler.dialects.postgres import PostgresDialect
from ..compiler.transpiler import Transpiler
from ..pipeline import QueryRunner
from ..scoring.fitted import FittedModel
from ..scoring.options import ActionOptions
from ..scoring.standalone import build_standalone_query
from .postgres_row_trees import index_trees

# The function holds two more copies of the encoder, and each session keeps its plan in memory.
_MAX_CACHED_ATTRIBUTES = 500


def can_cache_plan(fitted: FittedModel) -> bool:
    """Otherwise a row is scored as a table is, with a new plan for each call."""
    return fitted.related is None and len(fitted.columns) <= _MAX_CACHED_ATTRIBUTES


def build_row_body(
    sql: Dialect, fitted: FittedModel, options: ActionOptions, row: Sql, evaluate_constant: Sql
) -> Sql:
    """`predict` for the parameter `row`. `evaluate_constant` is the name of that function."""
    dialect = _ConstantArrayDialect(evaluate_constant, pretty=sql.pretty)
    # Unlike a subquery, this keeps the row's type.
    source = sql.render(t"unnest(ARRAY[{row}])")
    query = build_standalone_query(
        dialect.run, index_trees(fitted), "predict", source, options, whole_rows=True
    )
    reads = (
        sql.render(t"SELECT t IS NULL FROM {table} AS t WHERE FALSE")
        for table in fitted.tables.values()
        if table in query
    )

    def select_columns(row: Sql) -> Sql:
        return sql.render_stage("engines/postgres/functions/row_columns", row=row)

    columns_query = str(select_columns(Sql("$1")))
    return sql.render_stage(
        "engines/postgres/functions/row_action",
        table_reads=join(reads, "\nUNION ALL "),
        current_columns=select_columns(row),
        planned_columns=sql.render(
            t"{evaluate_constant}({columns_query}, CAST(NULL AS TEXT), {_render_typed_null(row)})"
        ),
        query=query,
    )


class _ConstantArrayDialect(PostgresDialect):
    def __init__(self, evaluate_constant: Sql, *, pretty: bool) -> None:
        super().__init__(pretty=pretty)
        self._evaluate_constant, self.run = evaluate_constant, QueryRunner(self)

    @classmethod
    @cache
    def _get_transpiler(cls) -> Transpiler:
        """Its stages are already parsed."""
        return PostgresDialect._get_transpiler()

    def join_lookup_arrays(self, rows: Sql, lists: Sql, names: Sequence[str]) -> tuple[Sql, dict[str, Sql]]:
        """Each array is named once, since the planner evaluates every call."""
        arrays = {}
        for name in names:
            query = self.render(t"SELECT {name:name} FROM {lists} AS lists")
            text, result_type = str(self.run.build_query(query)), _render_typed_null(Sql(f"({query})"))
            arrays[name] = self.render(t"{self._evaluate_constant}({text}, {result_type}, 0)")
        joined = self.render(t"(SELECT *, {self.alias_columns(arrays)} FROM {rows} AS r{Sql(self.fence)})")
        return joined, {name: self.quote_name(name) for name in names}


def _render_typed_null(value: Sql) -> Sql:
    """The planner folds it to a constant NULL of the value's type."""
    return Sql(f"CASE WHEN FALSE THEN {value} END")
