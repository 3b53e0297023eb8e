"""Opens a related table, and compares its keys with its parent's."""

import re
from collections.abc import Sequence

from ..compiler import Dialect, Relation, Sql
from ..engines import Engine
from ..errors import InputError
from ..sources import Source
from .features import Link

# The types of numeric keys. All others are compared as text.
KEY_TYPES = {"integer": "BIGINT", "wide_integer": "DECIMAL(38, 0)", "text": None}


def open_related_table(engine: Engine, parts: Sequence[str]) -> Source:
    is_file = not engine.is_server and len(parts) == 1 and is_parquet_path(parts[0])
    if not (is_file or engine.get_relation_kind(parts)):
        raise InputError(
            f'the related table "{".".join(parts)}" is not a table or view in this database: create it there'
        )
    relation = engine.sql.quote_name(*parts)
    return Source(relation, engine.get_column_types(relation), title=f'the table "{".".join(parts)}"')


def is_parquet_path(name: str) -> bool:
    """DuckDB reads a file whose path is given as a table's name."""
    return name.lower().endswith(".parquet")


def choose_key_type(engine: Engine, sql_type: str) -> str:
    if engine.get_type_family(sql_type) not in ("integer", "fraction"):
        return "text"
    return "wide_integer" if re.fullmatch("(?i)ubigint|u?hugeint", sql_type) else "integer"


def render_key(sql: Dialect, link: Link, alias: str) -> Sql:
    """A numeric key stays as it is, so that the engine can prune the related table by it."""
    cell = sql.quote_name(alias, link.key)
    return cell if KEY_TYPES[link.key_type] else render_parent_key(sql, link, cell)


def render_parent_key(sql: Dialect, link: Link, cell: Sql) -> Sql:
    if sql_type := KEY_TYPES[link.key_type]:
        return sql.render(t"CAST({cell} AS {Sql(sql_type)})")
    return sql.translate(t"as_text({cell})")


def validate_key_types(engine: Engine, link: Link, parent: Source, table: Source) -> None:
    """Both keys are whole numbers, or neither is a number. A text file's cells have no type."""
    [name] = parent.find_columns([link.parent_key], "key column")
    sql_type, is_number = parent.columns[name], link.key_type != "text"
    types = [table.columns[table.find_columns([link.key])[0]], *([] if parent.delimiter else [sql_type])]
    if any((choose_key_type(engine, each) != "text") != is_number for each in types):
        raise InputError(
            f'the key "{name}" of {parent.title} is {sql_type}, and "{link.key}" of {table.title} is'
            f" {types[0]}: both must be {'integers' if is_number else 'text'}"
        )
    if is_number and engine.get_type_family(sql_type) != "integer":
        cell = engine.sql.quote_name("s", name)
        is_invalid = t"coalesce(fractional_part(as_number({cell})) <> 0, {cell} IS NOT NULL)"
        query = t"SELECT min(as_text({cell})) AS example FROM {parent.relation} AS s WHERE {is_invalid}"
        if (example := engine.fetch_rows(engine.sql.translate(query))[0]["example"]) is not None:
            raise InputError(
                f'the key "{name}" of {parent.title} has the value "{example[:80]}", but "{link.key}" of'
                f" {table.title} is {types[0]}: a numeric key must be a whole number"
            )


def has_matching_key(engine: Engine, link: Link, parent: Source) -> bool:
    sql = engine.sql
    parent_keys = select_parent_keys(sql, link, parent.relation, *parent.find_columns([link.parent_key]))
    query = t"SELECT 1 FROM {sql.quote_name(*link.table)} AS e WHERE {render_key(sql, link, 'e')}"
    return bool(engine.fetch_rows(t"{query} IN ({parent_keys}) LIMIT 1"))


def select_parent_keys(sql: Dialect, link: Link, rows: Relation, column: str) -> Sql:
    return sql.render(t"SELECT {render_parent_key(sql, link, sql.quote_name('s', column))} FROM {rows} AS s")
