"""Runs stages: one statement at a time, or compiled into one query."""
# ruff: noqa: F401

from ..engines import Engine
from .eager_runner import EagerRunner, require_eager
from .loop_state import accumulated_field
from .query_runner import QueryRunner
from .runner import Runner
from .scalars import (
    Deferred,
    Scalar,
    all_true,
    any_true,
    if_else,
    is_equal,
    is_less,
    negate,
    raise_if,
    require_value,
)


def create_scoring_runner(engine: Engine) -> Runner:
    return EagerRunner(engine) if engine.materializes_stages else QueryRunner(engine.sql)
