"""The validation of options in SQL that both DuckDB and PostgreSQL accept."""

from collections.abc import Iterator

from ..compiler import Dialect, Sql, join
from ..options import describe_range
from ..pipeline import Scalar
from ..scoring.action_table import GOAL_COMBINATIONS, GOALS, Option


def build_option_checks(sql: Dialect, option: Option, positive_id: Scalar[int]) -> Iterator[tuple[Sql, Sql]]:
    """Each is a condition under which the parameter is invalid, and an expression for the error message."""
    name = sql.quote_name(option.name)
    if option.range:
        (low, high), number = option.range, t"CAST({name} AS DOUBLE PRECISION)"
        is_invalid = t"{number} NOT BETWEEN {low} AND {high}"
        if option.is_integer:
            is_invalid = t"{is_invalid} OR {number} <> floor({number})"
        if option.default != "NULL":
            is_invalid = t"{is_invalid} OR {name} IS NULL"
        start = f"{option.name} must be {describe_range(low, high, whole=option.is_integer)}, not "
        yield sql.render(is_invalid), sql.render(t"{start} || coalesce(CAST({name} AS TEXT), 'NULL')")
    if option.needs_positive_class:
        message = f"{option.name} needs a model with a positive class"
        yield sql.render(t"{name} IS NOT NULL AND {positive_id} = 0"), sql.render_literal(message)
    if option in GOALS:
        message = "give both cost_fp and cost_fn, or precision, or recall"
        matches = (
            join((sql.render(t"({goal.name:name} IS NOT NULL) = {goal in goals}") for goal in GOALS), " AND ")
            for goals in GOAL_COMBINATIONS
        )
        yield sql.render(t"NOT ({join(matches, ' OR ')})"), sql.render_literal(message)
