"""Runs the windows over all of a fit's rows in steps that many tasks share.

Spark gives each partition of a window to one task: a window over all rows, or over a class, sorts on one
core. A plain ORDER BY is shared out. So the rows are sorted and numbered first, and then summed in blocks.

A stage opts in with a header line such as `-- Distributed windows: numbered, result.`, which names CTEs, or
`result` for its last SELECT. Their windows are row_number, a running sum, or an aggregate with no order. No
partition key may be NULL, and a running sum goes by ROWS or has no ties.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import sqlglot
from sqlglot import exp

from ...compiler import Sql, as_subquery
from ...compiler.dialects.spark import RenderedStage
from ...compiler.rewrites import expand_repeated_columns
from ...compiler.stage import load_stage
from ...compiler.transpiler import find_axis
from ..session import Session

_BLOCK_ROWS = 200_000
_AGGREGATES: dict[type, str] = {exp.Count: "count", exp.Sum: "sum", exp.Max: "max"}
_DECLARATION = re.compile(r"(?m)^-- Distributed windows: (.*)\.$")
_LAST_SELECT = "result"


def list_distributed_selects(stage: str) -> list[str]:
    match = _DECLARATION.search(load_stage(stage).text)
    return match[1].split(", ") if match else []


def distribute_windows(engine: Session, stage: RenderedStage) -> Sql:
    """A query with the stage's rows, which reads the temporary tables that this creates."""
    return _WindowRewriter(engine, stage).build_query() if list_distributed_selects(stage.name) else stage


class _WindowRewriter:
    def __init__(self, engine: Session, stage: RenderedStage) -> None:
        self.engine, self.stage, self.inputs = engine, stage.name, dict(stage.inputs)
        self.numbers = count()

    def build_query(self) -> Sql:
        text, select_names = load_stage(self.stage).text, list_distributed_selects(self.stage)
        tree: Any = sqlglot.parse_one(text, read="duckdb")
        if axis := find_axis(text):
            expand_repeated_columns(tree, axis, self.inputs[f"{axis}_count"])
        ctes = list(tree.ctes)
        if unknown := set(select_names) - {_LAST_SELECT, *(cte.alias for cte in ctes)}:
            raise ValueError(
                f"stage {self.stage} declares distributed windows in unknown CTEs {sorted(unknown)}"
            )
        if ctes:
            ctes[0].parent.pop()
        for index, cte in enumerate(ctes):
            if cte.alias in select_names:
                cte.set("this", self._remove_windows(cte.this, ctes[:index]))
        if _LAST_SELECT in select_names:
            tree = self._remove_windows(tree, ctes)
        return self._render(tree, ctes)

    def _render(self, query: Any, ctes: list[Any]) -> Sql:
        with_clause = "WITH " + ", ".join(cte.sql("duckdb", comments=False) for cte in ctes) if ctes else ""
        return self.engine.sql.transpile(f"{with_clause} {query.sql('duckdb', comments=False)}", self.inputs)

    def _remove_windows(self, select: Any, ctes: list[Any]) -> Any:
        named = {window.name: window.pop() for window in list(select.args.get("windows") or [])}
        for window in select.find_all(exp.Window):
            if name := window.args.pop("alias", None):
                definition = named[name.name].copy()
                for clause in ("partition_by", "order"):
                    window.set(clause, definition.args.get(clause))
        while windows := list(select.find_all(exp.Window)):
            select = self._materialize_windows(
                select, [w for w in windows if _get_window_keys(w) == _get_window_keys(windows[0])], ctes
            )
        return select

    def _materialize_windows(self, select: Any, windows: list[Any], ctes: list[Any]) -> Any:
        """Materializes what `select` reads, and returns a SELECT over that with a column for each window."""
        partition, order = _get_window_keys(windows[0])
        stored: dict[str, Any] = {
            "awps_partition": exp.Tuple(expressions=partition) if partition else exp.Literal.number(0)
        }
        totals = {}
        for window in windows:
            call, amount, total = window.this, self._generate_name(), self._generate_name()
            stored[amount] = (
                exp.Literal.number(1) if isinstance(call, exp.RowNumber | exp.Count) else call.this
            )
            totals[total] = (type(call), amount)
            window.replace(exp.Var(this=total))
        stars = [column for column in select.expressions if column.is_star]
        columns = [exp.alias_(c.unalias(), c.alias_or_name) for c in select.expressions if not c.is_star]
        for cell in list(_find_operands(columns)):
            stored[name := self._generate_name()] = cell
            cell.replace(exp.column(name))

        select.set("expressions", [*stars, *(exp.alias_(cell, name) for name, cell in stored.items())])
        select.set("order", exp.Order(expressions=[*partition, *order]) if order else None)
        rows = self._add_totals(self._render(select, ctes), totals, bool(partition), bool(order))
        self.inputs[name := self._generate_name()] = rows
        helper_columns = ", ".join([*stored, *totals, *["awps_row_id"] * bool(order)])
        texts = [f"* EXCLUDE ({helper_columns})"] * bool(stars) + [
            c.sql("duckdb", comments=False) for c in columns
        ]
        return sqlglot.parse_one(f"SELECT {', '.join(texts)} FROM {name}", read="duckdb")

    def _add_totals(
        self, query: Sql, totals: dict[str, tuple[type, str]], has_partitions: bool, has_order: bool
    ) -> Sql:
        """`totals` has the function of each new column, and the column that it is applied to."""
        engine, sql = self.engine, self.engine.sql
        rows = stored = (
            as_subquery(engine.number_rows(as_subquery(query)))
            if has_order
            else engine.materialize("rows", query)
        )
        for name, (function, amount) in totals.items():
            total = sql.quote_name(name)
            if function is exp.RowNumber and not has_partitions:
                step = sql.render(t"SELECT *, awps_row_id AS {total} FROM {rows} AS r")
            elif has_order:
                assert function in (exp.RowNumber, exp.Sum), function
                step = sql.render_stage(
                    "engines/spark/running_total",
                    rows=rows,
                    stored=stored,
                    total=total,
                    amount=Sql(amount),
                    block_rows=_BLOCK_ROWS,
                )
            else:
                aggregate = Sql(f"{_AGGREGATES[function]}({amount})")
                step = sql.render_stage(
                    "engines/spark/partition_total",
                    rows=rows,
                    stored=stored,
                    total=total,
                    aggregate=aggregate,
                )
            rows = as_subquery(step)
        return rows

    def _generate_name(self) -> str:
        return f"awps_{next(self.numbers)}"


def _get_window_keys(window: Any) -> tuple[list[Any], list[Any]]:
    """A window's partition and order."""
    order = window.args.get("order")
    return list(window.args.get("partition_by") or []), list(order.expressions if order else [])


def _find_operands(nodes: Iterable[Any]) -> Iterator[Any]:
    """The columns in these expressions, and the aggregates of a GROUP BY."""
    for node in nodes:
        is_aggregate = isinstance(node, exp.AggFunc) and not isinstance(node.parent, exp.Window)
        if is_aggregate or isinstance(node, exp.Column):
            yield node
        else:
            yield from _find_operands(node.iter_expressions())
