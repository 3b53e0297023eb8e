"""Builds a model's views in order, each over its tables and the earlier views."""

from collections.abc import Callable
from typing import Any, Self

from ..compiler import Dialect, Relation, Sql
from .runner import Runner


class ViewBuilder:
    """`define` is given a view's name and a function that renders its SELECT. It returns the relation."""

    def __init__(self, sql: Dialect, define: Callable[[str, Callable[[], Sql]], Relation]) -> None:
        self.sql, self._define = sql, define
        self.relations: dict[str, Relation] = {}

    @classmethod
    def create_inline(cls, run: Runner) -> Self:
        """For views that are not stored."""
        return cls(run.sql, lambda name, render: run.inline_query(name, render()))

    def add(self, name: str, stage: str, /, **inputs: Any) -> Relation:
        self.relations[name] = self._define(name, lambda: self.sql.render_stage(stage, **inputs))
        return self.relations[name]
