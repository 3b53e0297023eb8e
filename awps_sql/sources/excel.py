"""Reads a workbook's sheet by converting it to CSV."""

import csv
import re
from collections.abc import Sequence
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..extras import require
from .delimited import HEADER_SEARCH_LINES
from .source import format_names, normalize_name

_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.][0-9]{3}")


def convert_sheet_to_csv(
    path: Path, directory: Path, expected: Sequence[str], sheet: str | None
) -> tuple[Path, dict[int, str | None]]:
    """The CSV file, and `Source.number_columns` by column index."""
    calamine = require("python_calamine", "excel")
    try:
        book = calamine.CalamineWorkbook.from_path(str(path))
        name = sheet or _find_sheet(book, expected)
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    except calamine.WorksheetNotFound:
        raise InputError(
            f'{path.name} has no sheet "{sheet}"; it has {format_names(book.sheet_names)}'
        ) from None
    except (calamine.CalamineError, OSError) as error:
        raise InputError(f"{path.name} cannot be read as a workbook: {error}") from None
    csv_path = directory / "sheet.csv"
    with csv_path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(zip(*map(_restore_column_types, zip(*rows, strict=True)), strict=True))
    return csv_path, {
        index: next((cell for cell in cells if isinstance(cell, str) and _THOUSANDS.fullmatch(cell)), None)
        for index, cells in enumerate(zip(*rows, strict=True))
        if any(isinstance(_restore_integer(cell), float) for cell in cells)
    }


def _find_sheet(book: Any, expected: Sequence[str]) -> str:
    """The one sheet that has the expected columns."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    expected_keys = {normalize_name(name) for name in expected}
    matching_sheets = []
    for name in book.sheet_names:
        head = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEADER_SEARCH_LINES)
        if any(expected_keys <= {normalize_name(str(cell)) for cell in row} for row in head):
            matching_sheets.append(name)
    if len(matching_sheets) > 1:
        raise InputError(
            f"the sheets {format_names(matching_sheets)} all have the columns needed: choose one with --sheet"
        )
    return (matching_sheets or book.sheet_names)[0]


def _restore_column_types(cells: Sequence[Any]) -> list[Any]:
    """The reader gives a timestamp at midnight as a date."""
    if any(isinstance(cell, datetime) for cell in cells):
        cells = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]
    return list(map(_restore_integer, cells))


def _restore_integer(cell: Any) -> Any:
    """Excel stores every number as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell
