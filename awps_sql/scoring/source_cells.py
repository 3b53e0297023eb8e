"""The expressions that read a model's fields, and a row's weight, from a source's rows `s`."""

from dataclasses import replace
from typing import NamedTuple

from ..compiler import Dialect, Sql
from ..encoding.attribute import Attribute, deduplicate_by_column
from ..engines import Engine
from ..errors import warn
from ..pipeline import EagerRunner
from ..sources import Source, normalize_name
from ..sources.local_formats import infer_scoring_formats, normalize_source_cell
from ..sources.missing_markers import add_scoring_markers
from .action_table import get_action
from .fitted import FittedModel
from .options import ActionOptions


class Cells(NamedTuple):
    """By field: its expression, and for an attribute's field its SQL type."""

    expressions: dict[str, Sql]
    types: dict[str, str]


def resolve_weight(fitted: FittedModel, source: Source, action: str, options: ActionOptions) -> ActionOptions:
    """Sets `weight` to the source's name for the column given, or else for the fit's if the source has it."""
    is_default = options.weight is None and get_action(action).needs_labels
    column = fitted.weight_column if is_default else options.weight
    if column and is_default and normalize_name(column) not in map(normalize_name, source.columns):
        warn(f'The fit weighted its rows by "{column}", which these rows lack, so each has weight 1.')
        column = None
    return replace(options, weight=source.find_columns([column], "weight column")[0] if column else "")


def read_weight_text(engine: Engine, source: Source, column: str) -> Sql:
    sql, attribute = engine.sql, Attribute(0, column, "number")
    local_format = infer_scoring_formats(engine, source, {column: attribute}).get(column)
    attribute = replace(attribute, local_format=local_format)
    return sql.translate(
        t"as_text({normalize_source_cell(sql, source, column, attribute, sql.quote_name('s', column))})"
    )


def read_cells(engine: Engine, fitted: FittedModel, source: Source, by: str | None = None) -> Cells:
    """Inspects the source for its missing-value markers and its number and date formats."""
    sql, attributes = engine.sql, deduplicate_by_column(fitted.attributes)
    attributes = add_scoring_markers(EagerRunner(engine), source, attributes, fitted.summary.domain)
    columns = list(
        zip(source.find_columns([attribute.column for attribute in attributes]), attributes, strict=True)
    )
    # The segment column may hold dates in the source's own format.
    inspected = ({} if by is None else {by: Attribute(0, by, "date")}) | dict(columns)
    formats = infer_scoring_formats(engine, source, inspected)

    def read_cell(column: str, attribute: Attribute) -> Sql:
        cell = attribute.extract_value(sql, sql.quote_name("s", column))
        return normalize_source_cell(
            sql, source, column, replace(attribute, local_format=formats.get(column)), cell
        )

    cells = {attribute.field: read_cell(column, attribute) for column, attribute in columns}
    if by is not None:
        cells |= {"segment": sql.quote_name("s", by), "normalized_segment": read_cell(by, inspected[by])}
    return Cells(cells, {a.field: sql.double_type if a.array_name else source.columns[c] for c, a in columns})


def render_untyped_cells(sql: Dialect, fitted: FittedModel) -> dict[str, Sql]:
    """For SQL that cannot inspect its input, and so assumes the training formats."""
    attributes = deduplicate_by_column(fitted.attributes)
    return {a.field: a.normalize_cell(sql, sql.select_column(a.column)) for a in attributes}
