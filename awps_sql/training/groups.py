"""Finds and validates the columns that group rows for the validation split."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string.templatelib import Template

from ..compiler import Relation
from ..encoding.attribute import Attribute
from ..errors import InputError
from ..pipeline import EagerRunner
from .roles import ColumnRoles

ENTITY_NAME = re.compile(
    r"(?i)(customer|cust|client|user|account|acct|member|subscriber|patient|subject|participant|respondent|person"
    r"|student|employee|applicant|borrower|household|visitor|player|driver)"
    r"[ _-]?(id|key|uuid|guid|no|nr|num|number|code|ref|name)?"
)
ID_NAME = re.compile(r"(^|[^A-Za-z])(?i:id|key|uuid)$|[a-z]I[dD]$")
_MIN_DISTINCT_KEYS = 5


@dataclass(frozen=True)
class Grouping:
    # The column whose groups are held out whole, and its field.
    column: str | None
    field: str | None
    key_repeats: bool
    # By name, for the attributes that the split excludes.
    exclusion_reasons: dict[str, str]


def choose_grouping(
    run: EagerRunner,
    roles: ColumnRoles,
    attributes: Sequence[Attribute],
    fields: Relation,
    raw_value_counts: Relation,
) -> Grouping:
    """By the `group` column, or else a repeating `key`, or else an entity column."""
    key_repeats = bool(roles.key) and run.evaluate(
        t"""SELECT count(DISTINCT as_text(row_key)) BETWEEN {_MIN_DISTINCT_KEYS} AND count(row_key) - 1
        FROM {fields} AS f"""
    )
    reasons = {roles.split_by: "the split goes by it"} if roles.split_by else {}
    column, field = None, None
    if roles.group:
        if _count_distinct(run, fields, t"as_text(raw_group)") < 2:
            raise InputError(f'"{roles.group}" has fewer than two groups, so none could be held out')
        column, field = roles.group, "raw_group"
    elif key_repeats:
        column, field = roles.key, "row_key"
    elif entity := _find_entity_column(run, attributes, raw_value_counts):
        column, field = entity.name, entity.field
        reasons[column] = "it identifies the entity of a row, and new ones would match nothing"
    return Grouping(column, field, key_repeats, reasons)


def validate_time_column(run: EagerRunner, fields: Relation, column: str) -> None:
    if _count_distinct(run, fields, t"row_time") < 2:
        raise InputError(f'"{column}" has no earlier and later values to split the rows by')


def _count_distinct(run: EagerRunner, fields: Relation, expression: Template) -> int:
    return run.evaluate(t"SELECT count(DISTINCT {expression}) FROM {fields} AS f")


def _find_entity_column(
    run: EagerRunner, attributes: Sequence[Attribute], raw_value_counts: Relation
) -> Attribute | None:
    entity_ids = [a.number for a in attributes if ENTITY_NAME.fullmatch(a.name.strip()) and not a.part]
    candidates = {a.number: a for a in attributes if a.number in entity_ids or ID_NAME.search(a.name)}
    if not candidates:
        return None
    rows = run.fetch_rows(
        "encode/splits/entity_columns",
        raw_value_counts=raw_value_counts,
        id_attributes=list(candidates),
        entity_attributes=entity_ids or [0],
    )
    return candidates[rows[0]["attribute_id"]] if rows else None
