"""The interface through which all code runs stages. A stage gets exactly its declared inputs, by keyword."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import partial
from string.templatelib import Template
from typing import Any, overload

from ..compiler import Dialect, Relation, Sql, join
from ..compiler.stage import load_stage
from .scalars import Deferred, Scalar, negate


class Runner(ABC):
    def __init__(self, sql: Dialect) -> None:
        self.sql = sql

    def render(self, stage: str, /, **inputs: Any) -> Sql:
        return self.sql.render_stage(stage, **inputs)

    def materialize(self, stage: str, /, **inputs: Any) -> Relation:
        """Computes a stage once."""
        return self._materialize(stage, self.render(stage, **inputs))

    def inline(self, stage: str, /, **inputs: Any) -> Relation:
        """Computes a stage as part of each stage that reads it."""
        return self._inline(stage, self.render(stage, **inputs))

    def materialize_lookup(self, stage: str, /, **inputs: Any) -> Relation:
        """For a small stage with one reader, which only some planners need materialized."""
        return (self.materialize if self.sql.materializes_small_joins else self.inline)(stage, **inputs)

    def materialize_query(self, name: str, query: Sql | Template) -> Relation:
        """For a SELECT with no stage file. A t-string is portable SQL, as in `Dialect.translate`."""
        return self._materialize(name, self.sql.translate(query) if isinstance(query, Template) else query)

    def inline_query(self, name: str, query: Sql | Template) -> Relation:
        return self._inline(name, self.sql.translate(query) if isinstance(query, Template) else query)

    def cache(self, name: str, rows: Relation) -> Relation:
        """Materializes an inlined relation that will have several readers."""
        return self._materialize(name, self.sql.select_all(rows))

    def cache_scalar(self, value: Any) -> Any:
        """Computes a deferred expression once. DuckDB's planning time is quadratic in the subqueries."""
        return value

    def union(self, name: str, parts: Iterable[Relation]) -> Relation:
        return self._inline(name, join(map(self.sql.select_all, parts), " UNION ALL "))

    def filter_rows(self, rows: Relation, condition: Sql | bool) -> Relation:
        if condition is True:
            return rows
        return self._inline(
            "filtered", self.sql.render(t"SELECT * FROM {rows} AS filtered WHERE {condition}")
        )

    def repartition(self, rows: Relation) -> Relation:
        """Distributes the rows over all threads, however few they are."""
        return self.sql.repartition(rows)

    def fetch_row[R](self, stage: str, row_type: type[R], /, **inputs: Any) -> R:
        """The columns of a one-row stage that the dataclass names. A repeated column gives a list."""
        axes = dict(re.findall(r"AS (\w+)__([a-z]+)\b", load_stage(stage).text))
        get_value, values = self._fetch_stage(stage, self.render(stage, **inputs)), {}
        for name in _list_field_names(row_type):
            indexes = range(inputs[f"{axes[name]}_count"]) if name in axes else None
            values[name] = [get_value(f"{name}_{index}") for index in indexes] if indexes else get_value(name)
        return row_type(**values)

    def read_row[R](self, rows: Relation, row_type: type[R]) -> R:
        """`fetch_row` for a relation."""
        get_value = self._read_relation(rows)
        return row_type(**{name: get_value(name) for name in _list_field_names(row_type)})

    @abstractmethod
    def evaluate(self, expression: Template) -> Any:
        """The `Scalar` of a portable expression, which may be a subquery."""

    @abstractmethod
    def has_rows(self, rows: Relation) -> Scalar[bool]: ...

    @abstractmethod
    def assert_valid(self, rows: Relation, errors: Relation) -> Relation:
        """Returns `rows`, or fails with the first `error_message` of `errors`."""

    @abstractmethod
    def choose[T](self, condition: Scalar[bool], if_true: T, if_false: T) -> T:
        """One of two scalars, relations, or dataclasses of those.

        Under a deferred condition they are merged field by field, and None yields to the other side.
        """

    def restrict(self, condition: Scalar[bool], data: Any) -> Any:
        """`data` with no rows unless the condition holds. It is a relation, or has its own `filter_rows`."""
        if condition is True:
            return data
        return (
            self.filter_rows(data, condition) if isinstance(data, Sql) else data.filter_rows(self, condition)
        )

    @overload
    def branch[D, T](self, condition: Scalar[bool], data: D, then: Callable[[D], T]) -> T | None: ...

    @overload
    def branch[D, T](
        self, condition: Scalar[bool], data: D, then: Callable[[D], T], otherwise: Callable[[D], T]
    ) -> T: ...

    def branch[D, T](
        self,
        condition: Scalar[bool],
        data: D,
        then: Callable[[D], T],
        otherwise: Callable[[D], T] | None = None,
    ) -> T | None:
        """Calls `then` or `otherwise` on `data`. With no `otherwise`, a false condition gives None.

        A deferred condition builds both sides, and gives no rows to the one that is not taken.
        """
        if isinstance(condition := self.cache_scalar(condition), Deferred):
            if_true = then(self.restrict(condition, data))
            if_false = otherwise(self.restrict(negate(condition), data)) if otherwise else None
            return self.choose(condition, if_true, if_false)
        side = then if condition else otherwise
        return side(data) if side else None

    @abstractmethod
    def loop[S](
        self,
        state: S,
        step: Callable[[S], S],
        *,
        max_iterations: Scalar[int],
        condition: Callable[[S], Scalar[bool]] | None = None,
        unit: str = "iteration",
    ) -> S:
        """Applies `step` while `condition` holds. `unit` names an iteration in the progress display.

        `loop_state` describes the state.
        """

    def fuse_loop[S](
        self,
        state: S,
        step: Callable[[Runner, S], S],
        *,
        max_iterations: Scalar[int],
        condition: Callable[[Runner, S], Scalar[bool]] | None = None,
        unit: str = "iteration",
    ) -> S:
        """`loop` as one statement where the engine can, so that the step is planned once.

        `step` and `condition` must use only their runner argument.
        """
        return self.loop(
            state,
            partial(step, self),
            max_iterations=max_iterations,
            condition=partial(condition, self) if condition else None,
            unit=unit,
        )

    def build_query(self, final: Sql) -> Sql:
        """The complete query of which `final` is the last SELECT."""
        return final

    @abstractmethod
    def _materialize(self, name: str, query: Sql) -> Relation: ...

    @abstractmethod
    def _inline(self, name: str, query: Sql) -> Relation: ...

    @abstractmethod
    def _fetch_stage(self, stage: str, query: Sql) -> Callable[[str], Any]:
        """Maps a column of a one-row SELECT to its `Scalar`."""

    @abstractmethod
    def _read_relation(self, rows: Relation) -> Callable[[str], Any]: ...


def _list_field_names(row_type: Any) -> list[str]:
    return [field.name for field in fields(row_type)]
