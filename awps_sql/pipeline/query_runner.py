"""Collects stages as the CTEs of one query: for a macro, an export, or scoring in one statement.

Deferred conditions and loops are DuckDB's alone.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import fields, is_dataclass, replace
from string.templatelib import Template
from typing import Any

from ..compiler import Dialect, Relation, Sql, join, prepend_ctes
from .loop_state import list_accumulated_names
from .runner import Runner
from .scalars import Deferred, Scalar, if_else, negate


class QueryRunner(Runner):
    def __init__(self, sql: Dialect) -> None:
        super().__init__(sql)
        self._ctes: dict[Sql, Sql] = {}
        self._name_counts: Counter[str] = Counter()
        self._scalar_ctes: dict[str, Relation] = {}

    def render(self, stage: str, /, **inputs: Any) -> Sql:
        return super().render(stage, **{name: self.cache_scalar(value) for name, value in inputs.items()})

    def filter_rows(self, rows: Relation, condition: Sql | bool) -> Relation:
        return super().filter_rows(rows, self.cache_scalar(condition))

    def build_query(self, final: Sql) -> Sql:
        return prepend_ctes(self._ctes, final)

    def evaluate(self, expression: Template) -> Any:
        return self._read_relation(self.materialize_query("scalar", t"SELECT ({expression}) AS result"))(
            "result"
        )

    def has_rows(self, rows: Relation) -> Deferred:
        return Deferred(f"(SELECT count(*) > 0 FROM {rows})")

    def assert_valid(self, rows: Relation, errors: Relation) -> Relation:
        return self.materialize("pipeline/assert_valid", checked_rows=rows, errors=errors)

    def union_by_name(self, parts: Iterable[Relation]) -> Sql:
        """The SELECT of all their rows. A column that a part lacks is NULL there."""
        return join(map(self.sql.select_all, parts), " UNION ALL BY NAME ")

    def pack_rows(self, rows: Relation) -> Sql:
        """An expression for a relation as one list of structs."""
        return Sql(f"(SELECT list(awps_row) FROM {rows} AS awps_row)")

    def unpack_rows(self, name: str, row: Relation, column: Sql) -> Relation:
        """The inverse of `pack_rows`, for a column of the one-row relation `row`."""
        return self._materialize(name, _select_list_rows(row, column, Sql("TRUE")))

    def choose(self, condition: Scalar[bool], if_true: Any, if_false: Any) -> Any:
        if not isinstance(condition, Deferred):
            return if_true if condition else if_false
        if if_true is None or if_false is None or if_true == if_false:
            return if_false if if_true is None else if_true
        condition = self.cache_scalar(condition)
        if is_dataclass(if_true) and not isinstance(if_true, type):
            sides = {f.name: (getattr(if_true, f.name), getattr(if_false, f.name)) for f in fields(if_true)}
            return replace(if_true, **{name: self.choose(condition, *pair) for name, pair in sides.items()})
        if isinstance(if_true, Sql) and not isinstance(if_true, Deferred):
            true_rows = t"SELECT * FROM {if_true} WHERE {condition}"
            false_rows = t"SELECT * FROM {if_false} WHERE {negate(condition)}"
            return self._materialize("chosen", self.sql.render(t"{true_rows} UNION ALL BY NAME {false_rows}"))
        return if_else(condition, if_true, if_false)

    def loop[S](
        self,
        state: S,
        step: Callable[[S], S],
        *,
        max_iterations: Scalar[int],
        condition: Callable[[S], Scalar[bool]] | None = None,
        unit: str = "iteration",
    ) -> S:
        packed = self.pack_loop(state, step, max_iterations, condition)
        return unpack_state(self, packed, state, is_final=True)

    def pack_loop[S](
        self,
        state: S,
        step: Callable[[S], S],
        max_iterations: Scalar[int],
        condition: Callable[[S], Scalar[bool]] | None,
    ) -> Relation:
        """One step is written once, as the recursive part of a CTE. `unpack_state` reads the result."""

        def pack_state(state: S, iteration: Sql) -> Sql:
            largest, *others = [state] if isinstance(state, Sql) else vars(state).values()
            lists = {f"list_{index}": self.pack_rows(rows) for index, rows in enumerate(others)}
            return self.render(
                "engines/duckdb/loop_state",
                largest=largest,
                lists=self.sql.alias_columns({"is_largest": False, **lists}),
                iteration=iteration,
                max_iterations=max_iterations,
                condition=condition(state) if condition else True,
            )

        initial, outer_names = pack_state(state, Sql("0")), set(self._ctes)
        name = self._create_name("iterations")
        previous = self._inline("previous", Sql(f"SELECT * FROM {name} WHERE should_continue"))
        iteration = Sql(f"(SELECT max(iteration_index) + 1 FROM {previous})")
        following = pack_state(step(unpack_state(self, previous, state, is_final=False)), iteration)
        inner = {name: self._ctes.pop(name) for name in list(self._ctes) if name not in outer_names}
        return self.materialize(
            "engines/duckdb/loop",
            iterations=name,
            initial=initial,
            following=prepend_ctes(inner, following),
            keeps_lists=bool(list_accumulated_names(state)),
        )

    def cache_scalar(self, value: Any) -> Any:
        if not isinstance(value, Deferred) or value.count("(SELECT ") < 2:
            return value
        # A CTE that was added inside a loop is out of scope after it.
        if self._scalar_ctes.get(value) not in self._ctes:
            self._scalar_ctes[value] = self._materialize(
                "scalar", self.sql.render(t"SELECT {value} AS result")
            )
        return self._read_relation(self._scalar_ctes[value])("result")

    def _materialize(self, name: str, query: Sql) -> Relation:
        return self._add_cte(name, query, self.sql.materialized_cte)

    def _inline(self, name: str, query: Sql) -> Relation:
        return self._add_cte(name, query, self.sql.inlined_cte)

    def _add_cte(self, stage: str, query: Sql, hint: str) -> Relation:
        name = self._create_name(stage.rpartition("/")[2])
        self._ctes[name] = Sql(f"{name} AS {hint}(\n{query}\n)")
        return name

    def _create_name(self, stem: str) -> Sql:
        # The prefix keeps a stage's own CTEs from shadowing it.
        self._name_counts[stem] += 1
        return self.sql.quote_name(
            f"awps_{stem}" + f"_{self._name_counts[stem]}" * (self._name_counts[stem] > 1)
        )

    def _fetch_stage(self, stage: str, query: Sql) -> Callable[[str], Any]:
        return self._read_relation(self._materialize(stage, query))

    def _read_relation(self, rows: Relation) -> Callable[[str], Any]:
        return lambda column: Deferred(self.sql.render(t"(SELECT {column:name} FROM {rows})"))


def unpack_state(run: Runner, packed: Relation, prototype: Any, *, is_final: bool) -> Any:
    """The state in some rows of engines/duckdb/loop_state.sql, as the type of `prototype`."""
    largest = run.inline_query("state", Sql(f"SELECT largest.* FROM {packed} WHERE is_largest"))
    if isinstance(prototype, Sql):
        return largest
    accumulated, others = list_accumulated_names(prototype), []
    for index, name in enumerate(list(vars(prototype))[1:]):
        condition = Sql("NOT should_continue" if is_final and name not in accumulated else "TRUE")
        others.append(run.materialize_query(name, _select_list_rows(packed, Sql(f"list_{index}"), condition)))
    return type(prototype)(largest, *others)


def _select_list_rows(rows: Relation, column: Sql, condition: Sql) -> Sql:
    return Sql(f"SELECT awps_row.* FROM (SELECT unnest({column}) AS awps_row FROM {rows} WHERE {condition})")
