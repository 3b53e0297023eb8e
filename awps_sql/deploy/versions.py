"""The tables `info` and `past_versions`, and the views `history` and `versions` over the two."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..compiler import Dialect, Sql
from ..engines import Definition

type Row = dict[str, Any]

PAST_VERSIONS = "past_versions"
VERSION_VIEWS = ("history", "versions")
VERSION_COLUMNS = (
    *("version", "is_current", "fitted_at", "source", "method", "target", "training_rows"),
    *("estimated_accuracy", "baseline_accuracy", "estimated_auc", "estimated_average_precision"),
    *("threshold", "model_id"),
)
# The other nullable columns are DOUBLE.
_NULLABLE_TYPES = dict.fromkeys(("positive_class", "source", "notes", "state"), "VARCHAR")
_NULLABLE_TYPES["replaced_version"] = "INTEGER"


def add_source_column(info: Row) -> Row:
    """SQL has no portable way to read JSON, so the recipe's source gets a column of its own."""
    return info | {"source": json.loads(info["recipe"])["source"]}


def define_info(sql: Dialect, schema: str, info: Row) -> Definition:
    return _define_table(
        sql, schema, "info", sql.render(t"SELECT {sql.alias_columns(_cast_nulls(sql, info))}")
    )


def define_past_versions(sql: Dialect, schema: str, info: Row, past: Sequence[Row]) -> Definition:
    """It has the columns of `info`, even when it has no rows."""
    columns = list(_cast_nulls(sql, info))
    rows = [_cast_nulls(sql, row) for row in past or [info | {"state": None, "notes": None}]]
    values = sql.select_values(columns, ([row[column] for column in columns] for row in rows))
    return _define_table(sql, schema, PAST_VERSIONS, sql.render(t"{values} WHERE {bool(past)}"))


def define_version_views(sql: Dialect, schema: str) -> Iterator[Definition]:
    """On Spark a version has a row in both tables while it is being switched, and `info` takes precedence."""
    columns = {name: sql.quote_name(name) for name in VERSION_COLUMNS}
    current, past = (sql.alias_columns(columns | {"is_current": flag}) for flag in (True, False))
    info, history, versions = (sql.quote_name(schema, name) for name in ("info", *VERSION_VIEWS))
    query = (
        t"SELECT {current}, TRUE AS is_kept FROM {info}\nUNION ALL\n"
        t"SELECT {past}, state IS NOT NULL AS is_kept FROM {schema:name}.{PAST_VERSIONS:name}\n"
        t"WHERE version <> (SELECT max(i.version) FROM {info} AS i)"
    )
    yield define_view(sql, history, sql.render(query))
    query = t"SELECT {list(columns.values())} FROM {history} WHERE is_kept ORDER BY version ASC"
    yield define_view(sql, versions, sql.render(query))


def define_view(sql: Dialect, name: Sql, query: Sql) -> Definition:
    return Definition.create("VIEW" if sql.has_transactional_ddl else "OR REPLACE VIEW", name, query)


def _define_table(sql: Dialect, schema: str, name: str, query: Sql) -> Definition:
    """With no transactional DDL it is a view, which one statement can replace."""
    table = sql.quote_name(schema, name)
    return (
        Definition.create("TABLE", table, query)
        if sql.has_transactional_ddl
        else define_view(sql, table, query)
    )


def _cast_nulls(sql: Dialect, info: Row) -> Row:
    row = add_source_column(info)
    types = {name: sql.render_type(_NULLABLE_TYPES.get(name, "DOUBLE")) for name in row if row[name] is None}
    return row | {name: sql.render(t"CAST(NULL AS {sql_type})") for name, sql_type in types.items()}
