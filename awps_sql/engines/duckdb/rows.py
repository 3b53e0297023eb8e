"""Exports DuckDB's rows losslessly, where its own conversion to pandas or Parquet would round or fail."""

import re
from string.templatelib import Template

from ...compiler import Sql, as_subquery
from ..session import Session

_QUOTED_TEXT = re.compile(r"""'[^']*'|"[^"]*\"""")
_WIDE_INTEGER = re.compile(r"""('[^']*'|"[^"]*")|\bU?HUGEINT\b""")
_EXACT_NUMERIC_TYPE = re.compile(r"HUGEINT|DECIMAL\(")
_INTEGER_TYPE = re.compile(r"U?HUGEINT|DECIMAL\([0-9]+,0\)")


def plan_frame_columns(engine: Session, rows: Sql) -> tuple[list[Sql], list[str]]:
    """The select list for pandas, and the columns to fetch as Python objects, which are NULL in that list."""
    cells, object_columns = {}, []
    for name, sql_type in engine.get_column_types(rows).items():
        if (cell := _choose_frame_cell(engine, rows, engine.sql.quote_name(name), sql_type)) is None:
            object_columns.append(name)
        cells[name] = cell
    return engine.sql.alias_columns(cells), object_columns


def _choose_frame_cell(engine: Session, rows: Sql, cell: Sql, sql_type: str) -> Sql | None:
    def has_any(condition: Template) -> bool:
        return bool(engine.fetch_rows(t"SELECT 1 FROM {rows} WHERE {condition} LIMIT 1"))

    if _INTEGER_TYPE.fullmatch(sql_type):
        overflows = has_any(t"{cell} IS NOT NULL AND TRY_CAST({cell} AS BIGINT) IS NULL")
        return None if overflows else engine.sql.render(t"CAST({cell} AS BIGINT)")
    if engine.get_type_family(sql_type) == "fraction":
        # A double holds any decimal of 15 digits.
        exceeds_double = t"length(trim(translate(CAST({cell} AS VARCHAR), '-.', ''), '0')) > 15"
        return None if sql_type.startswith("DECIMAL") and has_any(exceeds_double) else cell
    if _EXACT_NUMERIC_TYPE.search(_QUOTED_TEXT.sub("", sql_type)):
        return None
    is_date = re.fullmatch(r"DATE|TIMESTAMP[\w ]*", sql_type)
    exceeds_python_dates = t"NOT isfinite({cell}) OR year({cell}) NOT BETWEEN 1 AND 9999"
    if sql_type == "BIGNUM" or (is_date and has_any(exceeds_python_dates)):
        return engine.sql.render(t"CAST({cell} AS VARCHAR)")
    return cell


def cast_wide_integers(engine: Session, query: Sql) -> Sql:
    """The query with its 128-bit integers as decimals, or as text if one has 39 digits. Parquet has none."""
    sql, types = engine.sql, engine.get_column_types(as_subquery(query))
    if not (names := [name for name in types if _replace_wide_integers(types[name], "") != types[name]]):
        return query
    rows, casts = engine.materialize("result", query), {}
    for name in names:
        cell = sql.quote_name(name)
        is_too_long = t"regexp_matches(CAST({cell} AS VARCHAR), '[0-9]{{39}}')"
        overflows = engine.fetch_rows(t"SELECT 1 FROM {rows} WHERE {is_too_long} LIMIT 1")
        replacement = "VARCHAR" if overflows else "DECIMAL(38, 0)"
        casts[name] = Sql(f"CAST({cell} AS {_replace_wide_integers(types[name], replacement)})")
    return sql.render(t"SELECT * REPLACE ({sql.alias_columns(casts)}) FROM {rows}")


def _replace_wide_integers(sql_type: str, replacement: str) -> str:
    return _WIDE_INTEGER.sub(lambda match: match[1] or replacement, sql_type)
