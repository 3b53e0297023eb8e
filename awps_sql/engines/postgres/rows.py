"""Exports PostgreSQL's rows losslessly: a column that the destination cannot hold exactly stays text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...compiler import Sql, as_subquery
from ...extras import require
from ..session import Session

# DuckDB holds every value of these types.
_SAME_TYPES = {
    "boolean": "BOOLEAN",
    "smallint": "SMALLINT",
    "integer": "INTEGER",
    "bigint": "BIGINT",
    "real": "FLOAT",
    "double precision": "DOUBLE",
    "uuid": "UUID",
    "text": "VARCHAR",
    "character varying": "VARCHAR",
}
# DuckDB and Python hold most values of these.
_TIME_TYPES = {
    "date": "DATE",
    "time without time zone": "TIME",
    "timestamp without time zone": "TIMESTAMP",
    "timestamp with time zone": "TIMESTAMPTZ",
}
_PYTHON_TYPES = {*_SAME_TYPES, *_TIME_TYPES, "numeric", "bytea", "character", "time with time zone"}


def load_columns(cursor: Any, sql_types: Iterable[str]) -> Iterator[tuple[str, list[Any]]]:
    """The name and Python values of each column of a cursor's result."""
    psycopg = require("psycopg", "postgres")
    result, loaders = cursor.pgresult, psycopg.adapt.Transformer(cursor)
    for index, (column, sql_type) in enumerate(zip(cursor.description, sql_types, strict=True)):
        cells = [result.get_value(row, index) for row in range(result.ntuples)]
        oids = [psycopg.postgres.types["text"].oid]
        # An array that does not start at 1 is written with its bounds first.
        has_bounds = any(cell and cell[:1] == b"[" for cell in cells)
        if _strip_modifiers(sql_type).removesuffix("[]") in _PYTHON_TYPES and not has_bounds:
            oids.insert(0, column.type_code)
        for oid in oids:
            # Raised for infinity, a year BC, or 24:00.
            with suppress(psycopg.DataError):
                load = loaders.get_loader(oid, psycopg.pq.Format.TEXT).load
                values = [None if cell is None else load(cell) for cell in cells]
                break
        yield column.name, values


def read_copy_file(
    local: Session, path: Path, sql_types: Mapping[str, str], max_line_bytes: int, time_zone: str
) -> Sql:
    """The CSV file that COPY wrote, as a relation of the DuckDB `local`."""
    sql = local.sql
    texts = {name: sql.quote_name(f"c{index}") for index, name in enumerate(sql_types)}
    query = sql.render_engine_stage(
        "read_postgres_copy",
        path=str(path),
        types=[sql.render(t"{text}: 'VARCHAR'") for text in texts.values()],
        buffer_bytes=2 * max_line_bytes + 2**24,
    )
    rows = as_subquery(query)
    if local.fetch_rows(t"FROM pg_timezone_names() WHERE name = {time_zone}"):
        local.execute(t"SET TimeZone = {time_zone}")
    cells = {name: _cast_column(local, rows, texts[name], sql_type) for name, sql_type in sql_types.items()}
    return sql.render(t"(SELECT {sql.alias_columns(cells)} FROM {rows})")


def _cast_column(local: Session, rows: Sql, text: Sql, sql_type: str) -> Sql:
    """Casts a column of PostgreSQL's text to DuckDB's type for it, unless that would change a value."""
    base_type = _strip_modifiers(sql_type)
    if base_type in _SAME_TYPES:
        return local.sql.render(t"CAST({text} AS {Sql(_SAME_TYPES[base_type])})")
    if element_type := _SAME_TYPES.get(base_type.removesuffix("[]")):
        elements = local.sql.render_engine_stage("postgres_array", text=text)
        cell = t"CAST({elements} AS {Sql(element_type)}[])"
        # A list has one dimension, and starts at 1.
        candidates = [(cell, t"{text}[1] = '[' OR {text}[2] = '{{'")]
    elif base_type == "bytea":
        candidates = [(t"unhex({text}[3:])", rt"{text}[:2] <> '\x'")]
    else:
        types = (
            _list_numeric_types(local, rows, text, sql_type)
            if base_type == "numeric"
            else [_TIME_TYPES.get(base_type)]
        )
        # Workbooks and Parquet readers would take these three for other times.
        is_special = t"{text} IN ('infinity', '-infinity', '24:00:00')"
        casts = [t"TRY_CAST({text} AS {Sql(name)})" for name in types if name]
        candidates = [(c, t"CAST({c} AS VARCHAR) IS DISTINCT FROM {text} OR {is_special}") for c in casts]
    for cell, is_changed in candidates:
        if not local.fetch_rows(t"SELECT 1 FROM {rows} WHERE {is_changed} LIMIT 1"):
            return local.sql.render(cell)
    return text


def _list_numeric_types(local: Session, rows: Sql, text: Sql, sql_type: str) -> list[str]:
    if (declared := re.fullmatch(r"numeric\((\d+),(\d+)\)", sql_type)) and (
        int(declared[2]) <= int(declared[1]) <= 38
    ):
        return [f"DECIMAL({declared[1]}, {declared[2]})"]
    [scale] = local.fetch_rows(t"SELECT max(length(split_part({text}, '.', 2))) AS n FROM {rows}")
    # Sums of integers, such as counts, are of this type.
    return ["BIGINT", f"DECIMAL(38, {min(scale['n'] or 0, 38)})"]


def _strip_modifiers(sql_type: str) -> str:
    return re.sub(r"\(.*?\)", "", sql_type)
