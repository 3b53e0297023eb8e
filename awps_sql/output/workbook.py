"""Writes a query's rows as an Excel sheet. A value that Excel cannot hold exactly goes as text."""

import re
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..compiler import Sql
from ..engines import Engine
from ..errors import OptionError
from ..extras import require

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL_LENGTH = 1_048_575, 16_384, 32_767
# Excel keeps milliseconds, and its calendar is wrong before March 1900.
_TIME = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{1,3})?)?")
_TIME_FORMAT = "yyyy-mm-dd hh:mm:ss"
_MIN_DATE = "1900-03-01"


class _ExactFloat(float):
    """XlsxWriter formats a number to 16 digits, and a double can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0").upper()


def write_workbook(engine: Engine, query: Sql, path: Path) -> int:
    xlsxwriter = require("xlsxwriter", "excel")
    columns = engine.get_column_types(engine.sql.render(t"({query})"))
    # As text, since Python's own types would change an infinite date or a nanosecond.
    rows = engine.fetch_rows(t"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ({query}) LIMIT {_MAX_ROWS + 1}")
    if len(rows) > _MAX_ROWS or len(columns) > _MAX_COLUMNS:
        raise OptionError(
            f"a sheet holds {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns: write CSV or Parquet"
        )
    types = [(type_name, engine.get_type_family(type_name)) for type_name in columns.values()]
    settings = {"constant_memory": True, "default_date_format": _TIME_FORMAT, "tmpdir": str(path.parent)}
    try:
        with xlsxwriter.Workbook(path, settings) as book:
            sheet = book.add_worksheet("scored")
            for column_index, name in enumerate(columns):
                _write_cell(sheet, 0, column_index, name)
            for row_index, row in enumerate(rows, 1):
                for column_index, text in enumerate(row.values()):
                    if text is not None:
                        _write_cell(sheet, row_index, column_index, _convert_cell(text, *types[column_index]))
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    return len(rows)


def _convert_cell(text: str, type_name: str, family: str) -> Any:
    if family == "boolean":
        return text == "true"
    if family == "time" and _TIME.fullmatch(text) and text >= _MIN_DATE:
        return datetime.fromisoformat(text)
    # Excel shows 15 digits, and has no NaN or infinity.
    if family in ("integer", "fraction") and (1e-307 < abs(number := float(text)) < 1e15 or number == 0):
        is_exact = not type_name.startswith("DECIMAL") or Decimal(f"{number:.15g}") == Decimal(text)
        return _ExactFloat(number) if is_exact else text
    return text


def _write_cell(sheet: Any, row_index: int, column_index: int, value: Any) -> None:
    if not isinstance(value, str):
        sheet.write(row_index, column_index, value)
    elif len(value.encode("utf-16-le")) // 2 > _MAX_CELL_LENGTH:
        raise OptionError(
            f"a cell holds {_MAX_CELL_LENGTH:,} characters, and an emoji counts as two: write CSV or Parquet"
        )
    elif value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(row_index, column_index, value[0], value[1], value[2:])
    else:
        sheet.write_string(row_index, column_index, value)
