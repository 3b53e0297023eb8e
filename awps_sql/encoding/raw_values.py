"""Counts and parses each column's distinct raw values. Kinds and bins are inferred from these alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from ..compiler import Relation, Sql
from ..pipeline import Runner
from .attribute import Attribute
from .labels import Target


@dataclass(frozen=True)
class RawValues:
    # attribute_id, raw_value, typed_number, class_id and row_count, of the labelled rows.
    class_counts: Relation
    # As in encode/kinds/parsed.sql.
    parsed: Relation

    def append(self, run: Runner, other: Self) -> RawValues:
        class_counts = run.union("raw_class_counts", [self.class_counts, other.class_counts])
        return RawValues(class_counts, run.union("parsed", [self.parsed, other.parsed]))


def count_raw_values(
    run: Runner,
    fields: Relation,
    attributes: Iterable[Attribute],
    types: Mapping[str, str],
    row_count: int,
    *,
    is_weighted: bool = False,
) -> Relation:
    """The rows of encode/kinds/raw_value_counts.sql. `types` has the SQL type of each field.

    If `is_weighted`, a row counts as its `effective_weight`.
    """
    sql, cells = run.sql, []
    for attribute in attributes:
        cell = attribute.render_cell(sql, sql.quote_name(attribute.field))
        text, number = t"coalesce(as_text({cell}), '')", t"cast(NULL AS DOUBLE)"
        if types[attribute.field].upper() == sql.double_type and not attribute.part:
            # A DOUBLE is not formatted only to be parsed again: '0' is a placeholder for its text.
            is_finite = t"abs(cast_number({cell})) < 1e300"
            text = t"CASE WHEN {is_finite} THEN '0' ELSE {text} END"
            number = t"CASE WHEN {is_finite} THEN cast_number({cell}) END"
        cells.append([attribute.number, sql.translate(text), sql.translate(number)])
    counts = []
    for group in (
        [[cell] for cell in cells] if sql.counts_columns_separately(row_count, len(cells)) else [cells]
    ):
        columns = sql.unpivot(["attribute_id", "raw_value", "typed_number"], group)
        weight = Sql("effective_weight" if is_weighted else "1")
        rows = run.inline_query(
            "cells", t"SELECT {columns}, as_text(label) AS label, {weight} AS weight FROM {fields} AS f"
        )
        counts.append(
            run.inline("encode/weights/raw_value_weights", cells=rows)
            if is_weighted
            else run.inline("encode/kinds/raw_value_counts", cells=rows)
        )
    return run.union("raw_value_counts", counts)


def count_by_class(run: Runner, target: Target, raw_value_counts: Relation) -> Relation:
    return run.materialize_query(
        "raw_class_counts",
        t"""SELECT c.attribute_id, c.raw_value, c.typed_number, l.class_id, c.row_count
        FROM {raw_value_counts} AS c JOIN {target.label_codes} AS l ON c.label = l.label""",
    )


def parse_raw_values(run: Runner, target: Target, raw_value_counts: Relation) -> RawValues:
    class_counts = count_by_class(run, target, raw_value_counts)
    distinct = run.inline_query(
        "raw_values",
        t"""SELECT attribute_id, raw_value, typed_number, cast(sum(row_count) AS BIGINT) AS row_count
        FROM {class_counts} AS c GROUP BY attribute_id, raw_value, typed_number""",
    )
    return RawValues(class_counts, run.materialize("encode/kinds/parsed", raw_values=distinct))
