"""Reads a delimited text file strictly, every cell as text. Kinds are decided later, over all rows."""

import csv
import gzip
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import TextIO

import duckdb

from ..compiler import Sql, join, join_balanced
from ..engines import Engine
from ..errors import InputError
from ..limits import MAX_ATTRIBUTES, MAX_FILE_COLUMNS, MAX_LINE_BYTES
from .header_rows import count_known_header_rows, find_header_like_cell
from .missing_markers import BARE_MARKERS
from .source import FileOptions, Source, check_unique_names, normalize_name
from .totals_rows import drop_totals_row

HEADER_SEARCH_LINES = 50
_SAMPLE_LINES = 200
_COMPARED_NAMES = 20
_BARE_VALUE = re.compile(r"[-+0-9.,:eE ]*|TRUE|FALSE|NA|NULL|NaN|-?Inf")
_MARKUP = re.compile(r'(?i)[\s\[]*\{\s*"[^"]*"\s*:|\s*<(\?xml|!doctype|html)')
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class _Header:
    delimiter: str
    names: list[str]
    first_line: int
    last_line: int
    # The rows under the names that are not data. `last_line` includes them.
    extra_row_count: int = 0
    quotes_text: bool = False


def read_delimited(
    engine: Engine,
    path: Path,
    directory: Path,
    expected: Sequence[str],
    options: FileOptions,
    file_name: str,
    number_columns: dict[int, str | None],
) -> Source:
    body = directory / "body.csv"
    header = _split_off_header(path, body, expected, options.encoding, file_name)
    names = [name if name.strip() else f"column_{index}" for index, name in enumerate(header.names, 1)]
    check_unique_names(names)
    sql = engine.sql
    types = [sql.render(t"{name}: 'VARCHAR'") for name in names]
    quotes_text = header.quotes_text and options.missing is None
    query = sql.render_engine_stage(
        "read_text",
        path=str(body),
        delimiter=header.delimiter,
        types=types,
        null_texts=["", *BARE_MARKERS * quotes_text],
        allow_quoted_nulls=not quotes_text,
    )
    try:
        table = engine.materialize("file", query)
    except duckdb.InvalidInputException as error:
        raise _build_line_error(str(error), header, file_name) from None
    unnamed = set(names) - set(header.names)
    source, row_count = _drop_blanks(engine, table, names, unnamed)
    source.delimiter, source.quotes_text = header.delimiter, quotes_text
    source.index_columns = [name for name in takewhile(unnamed.__contains__, names) if name in source.columns]
    source.number_columns = {names[index]: text for index, text in number_columns.items()}
    if (line := header.first_line) > 1:
        source.notes.append(f"The header of {file_name} is on line {line}; the lines above were skipped.")
    if header.extra_row_count:
        source.notes.append(f"Skipped {header.extra_row_count} more header row(s) in {file_name}.")
    return drop_totals_row(engine, source, row_count, expected, file_name)


def _split_off_header(
    path: Path, body: Path, expected: Sequence[str], encoding: str, file_name: str
) -> _Header:
    """Copies what follows the header to `body`, as UTF-8 with LF line ends."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with (
            opener(path, "rt", encoding=encoding) as file,
            body.open("w", encoding="utf-8", newline="") as copy,
        ):
            head = list(islice(file, _SAMPLE_LINES))
            if not "".join(head).strip("\ufeff \n"):
                raise InputError(f"{file_name} is empty")
            if "\0" in head[0]:
                raise UnicodeError
            head[0] = head[0].lstrip("\ufeff")
            if _MARKUP.match("".join(head)):
                raise InputError(
                    f"{file_name} holds JSON, XML or HTML, a format that awps-sql does not read."
                    " A file of JSON Lines must end in .jsonl"
                )
            header = _inspect_first_rows(_find_header(head[:HEADER_SEARCH_LINES], expected), head, file_name)
            _copy_body("".join(head[header.last_line :]), file, copy)
    except UnicodeError:
        raise InputError(
            f"{file_name} is not {encoding} text: name its encoding with --encoding (in Python, encoding=),"
            " such as cp1252 or utf-16. Or it is in a format that awps-sql does not read"
        ) from None
    except (OSError, EOFError, zlib.error, csv.Error) as error:
        raise InputError(f"{file_name} cannot be read: {error}") from None
    return header


def _copy_body(start: str, file: TextIO, copy: TextIO) -> None:
    """Empties the lines of spaces, which would count as ragged rows, unless they are inside quotes."""
    quotes, chunk = 0, start
    while chunk := chunk + file.read(1 << 22) + file.readline():
        for piece in re.split(r"(?m)^( +)$", chunk) if " \n" in chunk or chunk[-1] == " " else [chunk]:
            if piece.strip(" ") or quotes % 2:
                copy.write(piece)
            quotes += piece.count('"')
        chunk = ""


def _find_header(head: list[str], expected: Sequence[str]) -> _Header:
    """The first row, under any delimiter, that has the most of the expected names."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    expected_keys = {normalize_name(name) for name in expected}
    candidates = []
    for delimiter in _DELIMITERS:
        reader, first_line = csv.reader(head, delimiter=delimiter), 1
        for row in reader:
            filled = {normalize_name(cell) for cell in row} - {""}
            score = (len(expected_keys & filled), min(len(filled), 2), -first_line, len(row))
            candidates.append((score, _Header(delimiter, row, first_line, reader.line_num)))
            first_line = reader.line_num + 1
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _inspect_first_rows(header: _Header, head: list[str], file_name: str) -> _Header:
    if len(header.names) > MAX_FILE_COLUMNS:
        raise InputError(
            f"{file_name} has {len(header.names):,} columns; the limit is {MAX_FILE_COLUMNS:,} for a"
            f" file, of which {MAX_ATTRIBUTES:,} can be attributes"
        )
    reader = csv.reader(head[header.last_line :], delimiter=header.delimiter)
    rows = [(row, header.last_line + reader.line_num) for row in reader if "".join(row).strip()]
    if extra_row_count := count_known_header_rows([row for row, _ in rows]):
        header = replace(header, last_line=rows[extra_row_count - 1][1], extra_row_count=extra_row_count)
    if cell := find_header_like_cell([row for row, _ in rows[extra_row_count:]]):
        raise InputError(
            f'{file_name}, line {rows[extra_row_count][1]}: this row, with "{cell[:80]}", looks like a second'
            " header row: delete it or, if it is data, move it further down"
        )
    unquoted = re.sub(r'"[^"]*"', "", "".join(head[header.first_line - 1 :]))
    bare_values = set(re.split(f"[{header.delimiter}\n]", unquoted)) - {""}
    return replace(header, quotes_text=bool(bare_values) and all(map(_BARE_VALUE.fullmatch, bare_values)))


def _build_line_error(message: str, header: _Header, file_name: str) -> InputError:
    line = re.search(r"Line: (\d+)", message)
    location = f"{file_name}, line {int(line[1]) + header.last_line}" if line else file_name
    if match := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
        comparison = "more" if int(match[2]) > int(match[1]) else "fewer"
        return InputError(f"{location}: this row has {comparison} fields than the header's {match[1]}")
    if "Maximum line size" in message:
        return InputError(f"{location}: a row may have at most {MAX_LINE_BYTES:,} bytes")
    return InputError(f"{location}: a quote is not closed, or text follows a closing quote")


def _drop_blanks(engine: Engine, table: Sql, names: list[str], unnamed: set[str]) -> tuple[Source, int]:
    """Drops empty rows, empty unnamed columns and repeated headers. Also returns the remaining row count."""
    sql = engine.sql
    is_filled = {name: sql.render(t"coalesce(ltrim({name:name}) <> '', false)") for name in names}
    has_text = join_balanced(list(is_filled.values()), "OR")
    named = [name for name in names if name not in unnamed][:_COMPARED_NAMES]
    equals_name = [sql.render(t"ltrim({name:name}, chr(65279)) = {name}") for name in named]
    # In a single column, a value can equal the column's name.
    is_header = join(equals_name, " AND ") if len(named) > 1 else Sql("false")
    # One scan. A CASE short-circuits its condition, and count_if or FILTER would not.
    conditions = [True, has_text, is_header, *(is_filled[name] for name in unnamed)]
    counts = [sql.render(t"count(CASE WHEN {condition} THEN 1 END)") for condition in conditions]
    [result] = engine.fetch_rows(t"SELECT [{counts}] AS counts FROM {table}")
    total_rows, filled_rows, header_rows, *filled_cells = result["counts"]
    empty_columns = {name for name, count in zip(unnamed, filled_cells, strict=True) if not count}
    kept = [name for name in names if name not in empty_columns]
    blank_rows = total_rows - filled_rows
    is_data = t"({has_text}) AND NOT coalesce({is_header}, false)" if blank_rows or header_rows else True
    relation = sql.render(t"(SELECT {[*map(sql.quote_name, kept)]} FROM {table} WHERE {is_data})")
    notes = [f"Skipped {blank_rows:,} blank row(s)."] if blank_rows else []
    notes += [f"Skipped {header_rows:,} row(s) that repeat the header."] if header_rows else []
    return Source(relation, dict.fromkeys(kept, "VARCHAR"), notes=notes), filled_rows - header_rows
