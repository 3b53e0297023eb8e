"""Derives attributes from column types: lists, numeric arrays, categoricals, and the formats inside text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from ..compiler import Relation
from ..encoding.attribute import DATE_FORMATS, Attribute
from ..engines import Engine
from ..pipeline import EagerRunner
from ..sources import Source
from ..sources.local_formats import (
    count_format_patterns,
    find_first_years,
    infer_training_formats,
    may_hold_text,
)
from .roles import ColumnRoles

# DuckDB and PostgreSQL write the element type first, and Spark inside.
_LIST_TYPE = re.compile(r"(?s)(.*)\[[0-9]*\]|array<(.*)>")


def is_enum_column(source: Source, column: str) -> bool:
    return column in source.categorical_columns or bool(
        re.fullmatch(r"(?s)ENUM\(.*\)", source.columns[column])
    )


def build_attributes(
    engine: Engine, source: Source, columns: Sequence[str], overridden: Collection[str]
) -> list[Attribute]:
    """An attribute per column, or per element of an array. The types of `overridden` columns are ignored."""
    lengths = _find_array_lengths(engine, source, [column for column in columns if column not in overridden])
    attributes = list[Attribute]()
    for column in columns:
        if length := lengths.get(column):
            attributes += [
                Attribute(
                    number, f"{column}[{index}]", array_name=column, array_length=length, element_index=index
                )
                for number, index in enumerate(range(1, length + 1), len(attributes) + 1)
            ]
        else:
            levels = () if column in overridden else source.categorical_columns.get(column, ())
            attributes.append(Attribute(len(attributes) + 1, column, levels=tuple(levels)))
    return attributes


def _find_array_lengths(engine: Engine, source: Source, columns: Sequence[str]) -> dict[str, int | None]:
    """The length of each numeric list column, or None if it varies."""
    sql, lengths = engine.sql, {}
    for column in columns:
        match = _LIST_TYPE.fullmatch(source.columns[column])
        if match and engine.get_type_family(match[1] or match[2]) in ("integer", "fraction"):
            length = t"get_array_length({sql.quote_name('s', column)})"
            lengths[column] = sql.translate(t"CASE WHEN min({length}) = max({length}) THEN min({length}) END")
    if not lengths:
        return {}
    return engine.fetch_rows(t"SELECT {sql.alias_columns(lengths)} FROM {source.relation} AS s")[0]


def infer_text_formats(
    run: EagerRunner,
    source: Source,
    roles: ColumnRoles,
    attributes: list[Attribute],
    raw_value_counts: Relation,
) -> list[Attribute]:
    """Finds the text columns that hold free text, tags, or numbers and dates in a local format."""
    # A file's categorical columns are normalized too, or 1,0 would not match the number 1 of a table.
    skipped = [*roles.text, *([] if source.delimiter else roles.categorical)]
    columns = {
        a.number: a.name
        for a in attributes
        if not (a.array_name or a.levels or a.name in skipped) and may_hold_text(run.engine, source, a.name)
    }
    profiles, formats, first_years = [], {}, {}
    if columns:
        format_patterns = count_format_patterns(run, source, raw_value_counts, columns)
        profiles = run.fetch_rows("encode/kinds/column_profiles", format_patterns=format_patterns)
        is_standard = {p["attribute_id"]: p["is_standard"] for p in profiles if p["is_number_like"]}
        if is_standard and (source.delimiter or source.options.decimal or not all(is_standard.values())):
            formats = infer_training_formats(
                run, source, format_patterns, {number: columns[number] for number in is_standard}
            )
        if dates := [number for number, name in columns.items() if formats.get(name) in DATE_FORMATS]:
            first_years = find_first_years(run, format_patterns, dates)
    kinds = {columns[profile["attribute_id"]]: profile["kind"] for profile in profiles}
    kinds |= dict.fromkeys(roles.text, "text")
    kinds |= {name: "tags" for name in kinds if _LIST_TYPE.fullmatch(source.columns[name])}
    kinds |= dict.fromkeys(roles.categorical)
    return [
        replace(
            a, part=kinds.get(a.name), local_format=formats.get(a.name), first_year=first_years.get(a.number)
        )
        for a in attributes
    ]
