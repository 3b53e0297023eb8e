"""Drops the totals row at the end or the start of a text file or a sheet."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from string.templatelib import Template

from ..compiler import Sql
from ..engines import Engine
from ..errors import InputError
from .source import Source, normalize_name

_CAPTION = re.compile(
    r"(grand |sub-?)?(totals?|sum)( general| général| geral)?|average|summe|gesamt(summe|ergebnis)?|ergebnis"
    r"|(eind)?totaal|totale|итого|[合总總][计計]"
)
# With no caption, a sum counts only if this many rows add to it. Fewer could match by chance.
_MIN_TERMS, _MIN_TERMS_WITH_CAPTION = 10, 2
_SAMPLE_ROWS = 1_000


def drop_totals_row(
    engine: Engine, source: Source, row_count: int, expected: Collection[str], file_name: str
) -> Source:
    """`expected` names the columns that a model reads. A caption in one of those could be a category."""
    if row_count <= _MIN_TERMS_WITH_CAPTION:
        return source
    for end, offset, other_rows in (
        ("last", row_count - 1, f"LIMIT {row_count - 1}"),
        ("first", 0, "OFFSET 1"),
    ):
        [row] = engine.fetch_rows(t"FROM {source.relation} LIMIT 1 OFFSET {offset}")
        cells = {column: cell.strip() for column, cell in row.items() if cell and cell.strip()}
        others = engine.sql.render(t"(FROM {source.relation} {Sql(other_rows)})")
        caption_column = _find_caption_column(engine, cells, others)
        has_empty_cell = len(cells) < len(row)
        if not (caption_column or has_empty_cell):
            continue
        sample = engine.sql.render(
            t"(FROM {source.relation} LIMIT {min(_SAMPLE_ROWS, row_count - 2)} OFFSET 1)"
        )
        min_terms = _MIN_TERMS_WITH_CAPTION if caption_column else _MIN_TERMS
        if _has_column_sum(engine, cells, others, sample, min_terms):
            notes = [*source.notes, f"Skipped the {end} row of {file_name}, which holds totals."]
            return replace(
                source, relation=engine.materialize("file", engine.sql.select_all(others)), notes=notes
            )
        if caption_column and (
            has_empty_cell or normalize_name(caption_column) not in map(normalize_name, expected)
        ):
            raise InputError(
                f'the {end} row of {file_name} starts with "{cells[caption_column]}", and looks like a totals'
                " row: delete it, and any rows of subtotals"
            )
    return source


def _find_caption_column(engine: Engine, cells: Mapping[str, str], others: Sql) -> str | None:
    """The column of the row's first cell, if that is a word for "total" which no other row has there."""
    column, cell = next(iter(cells.items()))
    if not _CAPTION.fullmatch(cell.lower().rstrip(": ")):
        return None
    is_repeated = engine.fetch_rows(t"SELECT 1 FROM {others} WHERE trim({column:name}) = {cell} LIMIT 1")
    return None if is_repeated else column


def _has_column_sum(
    engine: Engine, cells: Mapping[str, str], others: Sql, sample: Sql, min_terms: int
) -> bool:
    """Whether a cell is the sum of its column in `others`, and larger than any term of it."""
    sql, is_largest, is_sum = engine.sql, [], []
    for column, cell in cells.items():
        if re.fullmatch(r"\W*[0-9][0-9.,' ]*\W*", cell):
            # Any other number is compared by its digits alone, whatever its separators and currency sign.
            is_standard = re.fullmatch(r"-?[0-9]+([.][0-9]+)?", cell)
            term, total = (
                sql.translate(t"parse_number({x if is_standard else t"regexp_sub({x}, '[^-0-9]', '')"})")
                for x in (sql.quote_name(column), cell)
            )
            is_largest.append(t"max(abs({term})) < abs({total})")
            is_close = t"abs(sum({term}) - {total}) <= 1e-9 * abs({total})"
            is_sum.append(t"{is_largest[-1]} AND {is_close} AND count_if({term} <> 0) >= {min_terms}")
    # A sample of `others` rules out most columns, and often the whole scan.
    in_sample = _evaluate_tests(engine, is_largest, sample)
    remaining = [test for test, result in zip(is_sum, in_sample, strict=True) if result is not False]
    return any(_evaluate_tests(engine, remaining, others))


def _evaluate_tests(engine: Engine, tests: Sequence[Template], rows: Sql) -> list[bool | None]:
    query = t"SELECT [{[*map(engine.sql.render, tests)]}] AS results FROM {rows}"
    return engine.fetch_rows(query)[0]["results"] if tests else []
