"""The operations of derived attributes. Each gives the same number on every engine, and never an error."""

from ..compiler import Dialect, Sql, join

OPERATIONS = ("difference", "product", "ratio")


def render_operation(sql: Dialect, operation: str, left: Sql, right: Sql) -> Sql:
    """NULL if an operand is NULL, or if the divisor is 0. Adding 0 turns -0 into 0."""
    left, right = _limit_magnitude(sql, left), _limit_magnitude(sql, right)
    results = {
        "difference": t"{left} - {right}",
        "product": t"{left} * {right} + 0.0",
        "ratio": t"{left} / nullif({right}, 0) + 0.0",
    }
    return sql.translate(results[operation])


def render_any_operation(sql: Dialect) -> Sql:
    """For a stage: `d.operation` on `a.number` and `b.number`. Any other operation gives `a.number`."""
    left, right = Sql("a.number"), Sql("b.number")
    cases = (
        sql.render(t"WHEN {name} THEN {render_operation(sql, name, left, right)}") for name in OPERATIONS
    )
    return sql.render(t"CASE d.operation {join(cases, ' ')} ELSE {left} END")


def _limit_magnitude(sql: Dialect, number: Sql) -> Sql:
    """PostgreSQL raises an error on overflow and on underflow."""
    return sql.translate(
        t"CASE WHEN abs({number}) < 1e-100 THEN 0.0 WHEN abs({number}) > 1e100 THEN sign({number}) * 1e100"
        t" ELSE {number} END"
    )
