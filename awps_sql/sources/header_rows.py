"""Finds the rows under a file's header that describe its columns and are not data."""

import re
from collections.abc import Sequence

_NUMBER_OR_DATE = re.compile(r"[-+($€£ ]*[0-9.][-+0-9.,:/%)eETZ ]*")
_MISSING = re.compile(r"(?i)([?.]|--?|n/?a|null|none|nan|nat|<na>|#.*|\\n)?")
_QUALTRICS_ID = re.compile(r'\{"ImportId":.*\}')
_SURVEYMONKEY_CELLS = {"Response", "Open-Ended Response"}
_UNDERLINE = re.compile(r"-+")
_MIN_SAMPLE_ROWS = 5
_MIN_ROWS_PER_CATEGORY = 4

type Row = Sequence[str]


def count_known_header_rows(rows: Sequence[Row]) -> int:
    """How many of the first rows are those that Qualtrics, SurveyMonkey or a SQL client adds."""
    for index, row in enumerate(rows[:2]):
        if (cells := _list_filled_cells(row)) and all(map(_QUALTRICS_ID.fullmatch, cells)):
            return index + 1
    if rows and (cells := _list_filled_cells(rows[0])):
        has_response_cells = any(
            cell in _SURVEYMONKEY_CELLS and all(row[index] != cell for row in rows[1:] if index < len(row))
            for index, cell in enumerate(rows[0])
        )
        # One or two dashes are also a missing-value marker.
        is_underline = len(cells) > 1 and all(map(_UNDERLINE.fullmatch, cells)) and "---" in " ".join(cells)
        # SurveyMonkey leaves the respondent's id empty in that row.
        return int((has_response_cells and not rows[0][0]) or is_underline)
    return 0


def find_header_like_cell(rows: Sequence[Row]) -> str | None:
    """A cell of the first row, if it has only unique texts where the others have numbers or categories."""
    if not rows:
        return None
    first, rest = rows[0], [row for row in rows[1:] if len(row) == len(rows[0])]
    over_numbers, over_categories = [], []
    for index, cell in enumerate(cell.strip() for cell in first):
        if _MISSING.fullmatch(cell):
            continue
        column = [row[index].strip() for row in rest if not _MISSING.fullmatch(row[index].strip())]
        if _NUMBER_OR_DATE.fullmatch(cell) or cell in column:
            return None
        if len(column) >= _MIN_SAMPLE_ROWS and all(map(_NUMBER_OR_DATE.fullmatch, column)):
            over_numbers.append(cell)
        elif len(column) >= _MIN_ROWS_PER_CATEGORY * max(len(set(column)), 2):
            over_categories.append(cell)
    # One rare category is no evidence.
    return next(iter(over_numbers or over_categories[1:]), None)


def _list_filled_cells(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]
