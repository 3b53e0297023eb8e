"""Values that Python may not know yet, and the conditions that can be built from them."""

from typing import Any

from ..compiler import DIALECTS, Sql

# Only DuckDB's macros defer a condition.
_SQL = DIALECTS["duckdb"]()


class Deferred(Sql):
    """A scalar subquery or a macro's parameter, in a query that has not run yet."""

    def __bool__(self) -> bool:
        raise TypeError(f"{self[:60]} has no value until the query runs: use Runner.branch or Runner.choose")


type Scalar[T] = T | Deferred


def require_value[T](scalar: Scalar[T]) -> T:
    """For code that no macro reaches."""
    if isinstance(scalar, Deferred):
        raise TypeError(f"{scalar[:60]} has no value until the query runs")
    return scalar


def negate(condition: Scalar[bool]) -> Scalar[bool]:
    return Deferred(f"(NOT {condition})") if isinstance(condition, Deferred) else not condition


def all_true(*conditions: Scalar[bool]) -> Scalar[bool]:
    deferred = [condition for condition in conditions if isinstance(condition, Deferred)]
    result = all(condition for condition in conditions if not isinstance(condition, Deferred))
    return Deferred(f"({' AND '.join(deferred)})") if result and deferred else result


def any_true(*conditions: Scalar[bool]) -> Scalar[bool]:
    return negate(all_true(*map(negate, conditions)))


def is_less(left: Any, right: Any) -> Scalar[bool]:
    return Deferred(_SQL.render(t"({left} < {right})")) if _is_deferred(left, right) else left < right


def is_equal(left: Any, right: Any) -> Scalar[bool]:
    return Deferred(_SQL.render(t"({left} = {right})")) if _is_deferred(left, right) else left == right


def _is_deferred(*values: Any) -> bool:
    return any(isinstance(value, Deferred) for value in values)


def if_else(condition: Scalar[bool], if_true: Any, if_false: Any) -> Any:
    if isinstance(condition, Deferred):
        return Deferred(_SQL.render(t"CASE WHEN {condition} THEN {if_true} ELSE {if_false} END"))
    return if_true if condition else if_false


def raise_if(condition: Scalar[bool], error: Exception) -> Scalar[bool]:
    """Returns a true condition. A deferred one raises only where the query evaluates that result."""
    if condition is True:
        raise error
    return if_else(condition, _SQL.render(t"CAST(error({'awps: ' + str(error)}) AS BOOLEAN)"), True)
