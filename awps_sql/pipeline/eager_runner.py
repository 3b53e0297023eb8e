"""Runs each stage at once, into a temporary table that the engine drops afterwards."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from string.templatelib import Template
from typing import Any

from ..compiler import Relation, Sql, as_subquery
from ..engines import Engine
from ..errors import InputError
from .loop_state import list_accumulated_names
from .progress import track_loop
from .query_runner import QueryRunner, unpack_state
from .runner import Runner
from .scalars import Scalar, require_value


class EagerRunner(Runner):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine.sql)
        self.engine = engine

    def fetch_rows(self, stage: str, /, **inputs: Any) -> list[dict[str, Any]]:
        with self.engine.enter_stage(stage):
            return self.engine.fetch_rows(self.render(stage, **inputs))

    def repartition(self, rows: Relation) -> Relation:
        return self.engine.repartition(super().repartition(rows))

    def evaluate(self, expression: Template) -> Any:
        return self.engine.fetch_rows(self.sql.translate(t"SELECT ({expression}) AS result"))[0]["result"]

    def has_rows(self, rows: Relation) -> bool:
        return bool(self.engine.fetch_rows(t"SELECT 1 FROM {rows} AS q LIMIT 1"))

    def assert_valid(self, rows: Relation, errors: Relation) -> Relation:
        if message := self.evaluate(t"SELECT min(e.error_message) FROM {errors} AS e"):
            raise InputError(message)
        return rows

    def choose[T](self, condition: Scalar[bool], if_true: T, if_false: T) -> T:
        return if_true if condition else if_false

    def loop[S](
        self,
        state: S,
        step: Callable[[S], S],
        *,
        max_iterations: Scalar[int],
        condition: Callable[[S], Scalar[bool]] | None = None,
        unit: str = "iteration",
    ) -> S:
        states: list[Any] = [state]
        for _ in track_loop(range(require_value(max_iterations)), unit, at_most=condition is not None):
            if condition and not condition(states[-1]):
                break
            states.append(step(states[-1]))
        names = list_accumulated_names(state)
        unions = {name: self.union(name, (getattr(each, name) for each in states)) for name in names}
        return replace(states[-1], **unions) if unions else states[-1]

    def fuse_loop[S](
        self,
        state: S,
        step: Callable[[Runner, S], S],
        *,
        max_iterations: Scalar[int],
        condition: Callable[[Runner, S], Scalar[bool]] | None = None,
        unit: str = "iteration",
    ) -> S:
        if not self.sql.has_recursive_loops:
            return super().fuse_loop(
                state, step, max_iterations=max_iterations, condition=condition, unit=unit
            )
        query = QueryRunner(self.sql)
        packed = query.pack_loop(
            state, partial(step, query), max_iterations, partial(condition, query) if condition else None
        )
        rows = self.materialize_query(f"{unit}s", query.build_query(self.sql.select_all(packed)))
        return unpack_state(self, rows, state, is_final=True)

    def _materialize(self, name: str, query: Sql) -> Relation:
        return self.engine.materialize(name, query)

    def _inline(self, name: str, query: Sql) -> Relation:
        return as_subquery(query)

    def _fetch_stage(self, stage: str, query: Sql) -> Callable[[str], Any]:
        with self.engine.enter_stage(stage):
            return self.engine.fetch_rows(query)[0].__getitem__

    def _read_relation(self, rows: Relation) -> Callable[[str], Any]:
        return self.engine.fetch_rows(self.sql.select_all(rows))[0].__getitem__


def require_eager(run: Runner) -> EagerRunner:
    """For a method that `awps_fit` lacks, and that may therefore use Python's control flow."""
    if not isinstance(run, EagerRunner):
        raise TypeError(f"this method needs an EagerRunner, not a {type(run).__name__}")
    return run
