"""Resolves the user's related tables, and refuses those that cannot be joined safely."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...compiler import Relation
from ...engines import Engine
from ...errors import InputError, OptionError
from ...related.features import DAY, Link, TimeColumn
from ...related.keys import (
    choose_key_type,
    has_matching_key,
    is_parquet_path,
    open_related_table,
    render_key,
    validate_key_types,
)
from ...related.tables import Events, Lookup, RelatedConfig, RelatedTable, parse_delay
from ...related.times import get_time_type, render_seconds
from ...sources import Source, normalize_name
from ..roles import ColumnRoles

# The rows that tell whether a text column holds dates.
_TEXT_SAMPLE_ROWS = 1_000


@dataclass(frozen=True)
class LinkedTable:
    link: Link
    # Name -> type, of the columns that features may read.
    columns: dict[str, str]
    details: Sequence[LinkedTable] = ()


class LinkResolver:
    """Also partitions the fit's `exclude` into TABLE.COLUMN, names of features, and all others."""

    def __init__(
        self, engine: Engine, source: Source, as_of: TimeColumn, config: RelatedConfig, roles: ColumnRoles
    ) -> None:
        self._engine, self._source, self._as_of = engine, source, as_of
        self._tables = [*config.lookups, *config.events]
        source_names = set(map(normalize_name, source.columns))
        self._exclusions = [name for name in roles.exclude if normalize_name(name) not in source_names]
        self.other_exclusions = list(roles.exclude)
        self._target, self.notes = roles.target, list[str]()
        self.excluded_features = list[str]()

    def resolve_tables(self) -> list[LinkedTable]:
        tables = [self._resolve_table(table, self._source) for table in self._tables]
        links = [table.link for table in tables]
        if repeated := [link for link, count in Counter(links).items() if count > 1]:
            raise OptionError(f'the related table "{repeated[0].table_name}" is given twice')
        name_counts = Counter(link.name for link in links)
        for name in self._exclusions:
            if ": " in name and normalize_name(name).startswith(tuple(map(normalize_name, name_counts))):
                self.other_exclusions = [other for other in self.other_exclusions if other != name]
                self.excluded_features.append(name)
        return [
            replace(table, link=replace(link, name=f"{link.name} by {link.parent_key}"))
            if name_counts[link.name] > 1
            else table
            for table, link in zip(tables, links, strict=True)
        ]

    def _resolve_table(self, table: RelatedTable, parent: Source) -> LinkedTable:
        engine, (parts, name) = self._engine, _parse_table_name(self._engine, table.table)
        opened, (parent_key, key) = open_related_table(engine, parts), table.key_names
        [parent_key] = parent.find_columns([parent_key], "key column")
        [key] = opened.find_columns([key], "key column")
        link = Link(parts, name, parent_key, key, choose_key_type(engine, opened.columns[key]))
        validate_key_types(engine, link, parent, opened)
        if not has_matching_key(engine, link, parent):
            raise InputError(
                f'no value of the key "{parent_key}" of {parent.title} is in "{key}" of {opened.title}'
            )
        if isinstance(table, Lookup):
            _validate_unique_key(engine, link, opened)
        details, used = [], [key, *opened.find_columns([*table.exclude, *self._pop_exclusions(table, name)])]
        if isinstance(table, Events):
            time = self._inspect_event_time(opened, table.time)
            link = replace(link, time=time, delay_seconds=parse_delay(table.delay))
            details = [self._resolve_table(each, opened) for each in table.related]
            used += [time.name, *(each.link.parent_key for each in details)]
        # An outcome is known only some time after its row's, which a delay can express.
        for column in () if link.delay_seconds else opened.columns:
            if column not in used and normalize_name(column) == normalize_name(self._target):
                used.append(column)
                self.notes.append(f'Left out "{column}" of "{link.table_name}": it has the target\'s name.')
        return LinkedTable(link, {c: t for c, t in opened.columns.items() if c not in used}, details)

    def _pop_exclusions(self, table: RelatedTable, name: str) -> list[str]:
        columns = {
            text: text[len(prefix) :]
            for prefix in (f"{name}.", f"{table.table}.")
            for text in self._exclusions
            if text.lower().startswith(prefix.lower())
        }
        self.other_exclusions = [text for text in self.other_exclusions if text not in columns]
        return list(columns.values())

    def _inspect_event_time(self, table: Source, name: str) -> TimeColumn:
        [name] = table.find_columns([name], "time column")
        if not (time := inspect_time_column(self._engine, table.relation, name, table.columns[name])):
            raise InputError(f'the time column "{name}" of {table.title} must hold ISO dates or timestamps')
        if time.is_zoned != self._as_of.is_zoned:
            names = [f'"{name}" of {table.title}', f'the as-of column "{self._as_of.name}"']
            zoned, local = names if time.is_zoned else reversed(names)
            raise InputError(
                f"{zoned} has a time zone and {local} has none, so later rows could count as earlier:"
                " convert one of them in a view, with AT TIME ZONE"
            )
        return time


def inspect_as_of(engine: Engine, source: Source, name: str) -> TimeColumn:
    [name] = source.find_columns([name], "as-of column")
    if not (column := _inspect_time_type(engine, source.relation, name, source.columns[name])):
        raise InputError(f'the as-of column "{name}" must hold an ISO date or timestamp in every row')
    return column


def inspect_time_column(engine: Engine, rows: Relation, name: str, sql_type: str) -> TimeColumn | None:
    """None unless the column holds dates or timestamps."""
    column = _inspect_time_type(engine, rows, name, sql_type)
    if column is None or column.time_type == "date":
        return column
    # pandas and some warehouses store a date as a timestamp at midnight.
    day_fraction = t"fractional_part({render_seconds(engine.sql, column, 'e')} / {DAY})"
    is_daily = t"2 * sum(indicator({day_fraction} = 0)) > count({day_fraction})"
    if column.time_type == "text":
        style = t"parse_time_style(lower(trim_whitespace(as_text({engine.sql.quote_name('e', name)}))))"
        is_daily = t"{is_daily} OR bool_or({style} = 'date')"
    [row] = engine.fetch_rows(engine.sql.translate(t"SELECT {is_daily} AS is_daily FROM {rows} AS e"))
    return replace(column, is_daily=bool(row["is_daily"]))


def _inspect_time_type(engine: Engine, rows: Relation, name: str, sql_type: str) -> TimeColumn | None:
    if (time_type := get_time_type(engine, sql_type)) != "text":
        return TimeColumn(name, time_type, time_type == "zoned", time_type == "date") if time_type else None
    text = t"lower(trim_whitespace(as_text({engine.sql.quote_name('e', name)})))"
    [row] = engine.fetch_rows(
        engine.sql.translate(
            t"""SELECT bool_and(is_iso_timestamp(s.cell)) AS is_time,
                bool_or(parse_time_style(s.cell) = 'zoned') AS is_zoned
            FROM (SELECT {text} AS cell FROM {rows} AS e WHERE NOT is_blank({text})
                LIMIT {_TEXT_SAMPLE_ROWS}) AS s"""
        )
    )
    return TimeColumn(name, "text", bool(row["is_zoned"])) if row["is_time"] else None


def _parse_table_name(engine: Engine, text: str) -> tuple[tuple[str, ...], str]:
    """Its parts, and the name that its features start with."""
    if engine.get_relation_kind([text]):
        return (text,), text
    if is_parquet_path(text) and not engine.is_server:
        if not os.path.isfile(path := os.path.abspath(os.path.expanduser(text))):
            raise InputError(f'there is no table, view or file named "{text}"')
        return (path,), Path(path).stem
    parts = engine.sql.parse_table_name(text) or [text]
    return tuple(parts), parts[-1]


def _validate_unique_key(engine: Engine, link: Link, table: Source) -> None:
    key = render_key(engine.sql, link, "l")
    repeated = t"SELECT {key} AS entity FROM {table.relation} AS l GROUP BY 1 HAVING count(*) > 1"
    query = t"SELECT min(as_text(r.entity)) AS example, count(r.entity) AS key_count FROM ({repeated}) AS r"
    [row] = engine.fetch_rows(engine.sql.translate(query))
    if row["key_count"]:
        raise InputError(
            f'the lookup "{link.table_name}" must have one row per "{link.key}", but {row["key_count"]:,}'
            f' key(s) repeat, such as "{row["example"]}": remove the duplicates, or give it as --events'
        )
