"""The values of derived attributes and date parts, which no input cell holds, for display."""

from collections.abc import Sequence

from ..compiler import Dialect, Relation, Sql
from ..encoding.arithmetic import render_operation
from ..encoding.attribute import DATE_PARTS, Attribute
from ..pipeline import Runner


def is_computed(attribute: Attribute) -> bool:
    return attribute.has_two_operands or attribute.part in DATE_PARTS


def attach_computed_values(
    run: Runner, codes: Relation, fields: Relation, attributes: Sequence[Attribute]
) -> Relation:
    """`codes` in which the `raw_value` of each of these `attributes` is its computed value."""
    sql, operands = run.sql, {o.number: o for attribute in attributes for o in attribute.operands}
    # An operation repeats its operands, so they are parsed in a layer of their own.
    columns = {f"p{number}": _parse_operand(sql, operand) for number, operand in operands.items()}
    columns |= {f"p{a.number}": a.render_cell(sql, sql.quote_name(a.field)) for a in attributes if a.part}
    parsed = run.materialize_query(
        "parsed_fields", sql.render(t"SELECT row_id, {sql.alias_columns(columns)} FROM {fields} AS f")
    )
    cells = [[a.number, sql.translate(t"as_text({_render_value(sql, a)})")] for a in attributes]
    return run.inline(
        "predict/computed_values",
        codes=codes,
        parsed_fields=parsed,
        cells=sql.unpivot(["attribute_id", "raw_value"], cells),
    )


def _parse_operand(sql: Dialect, operand: Attribute) -> Sql:
    cell = sql.quote_name(operand.field)
    return (
        operand.parse_day(sql, cell) if operand.parsed_type == "date" else sql.translate(t"as_number({cell})")
    )


def _render_value(sql: Dialect, attribute: Attribute) -> Sql:
    values = [sql.quote_name(f"p{source.number}") for source in attribute.inputs]
    return render_operation(sql, attribute.operation, *values) if attribute.operation else values[0]
