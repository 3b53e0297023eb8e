"""Prints results. Users' text is never read as markup or as a terminal's control codes."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from pathlib import Path
from typing import Any

lazy from ..compiler import Sql
lazy from ..engines import Engine
lazy from ..output.file import write_file
lazy from .tables import Column, render_table

Rows = Sequence[Mapping[str, Any]]
_MAX_PRINTED_ROWS = 40
_DEFAULT_WIDTH = 100


def _escape_controls(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda code: repr(code[0])[1:-1], text)


def print_message(text: str = "", *, to_stderr: bool = False) -> None:
    print(_escape_controls(text), file=sys.stderr if to_stderr else sys.stdout)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))


def _format_cells(values: list[Any]) -> list[str]:
    """Floats have four decimals, or as few as show them all exactly."""
    floats = [value for value in values if isinstance(value, float) and value == value]
    decimals = next((n for n in range(4) if all(round(value, n) == value for value in floats)), 4)
    return [_format_cell(value, decimals) for value in values]


def _format_cell(value: Any, decimals: int) -> str:
    if value is None or value != value:
        return ""
    if not isinstance(value, float):
        return _escape_controls(str(value)).replace("\n", "\\n")
    if abs(value) >= 1e15:
        return f"{value:.4g}"
    # A count may be in a column of fractions.
    is_count = decimals == 4 and value.is_integer() and abs(value) > 1
    return f"{value:,.{0 if is_count else decimals}f}"


def print_table(rows: Rows, title: str | None = None, *, keep_last: int = 0, key: Sequence[str] = ()) -> None:
    """With `keep_last`, the columns before those are input, and are dropped to fit: the `key` last."""
    if title:
        print_message(f"\n{title}")
    if not rows:
        print_message("(no rows)")
        return
    columns = []
    for name in rows[0]:
        values = [row.get(name) for row in rows]
        is_number = any(type(value) in (int, float, Decimal) and value == value for value in values)
        columns.append(Column(_format_cell(name, 0), _format_cells(values), is_number))
    inputs = [column.name for column in columns[:-keep_last]]
    inputs.sort(key=lambda name: name.lower() not in map(str.lower, key))
    print_message(
        "\n".join(render_table(columns, shutil.get_terminal_size((_DEFAULT_WIDTH, 0)).columns, inputs))
    )


def print_rows(
    engine: Engine, query_context: AbstractContextManager[Sql], *, verbatim: bool, **layout: Any
) -> None:
    """A table of the first rows on a terminal; all rows as CSV into a pipe.

    `query_context` gives the query. It exits, which clears its progress line, before anything is printed.
    `layout` is for `print_table`.
    """
    if not sys.stdout.isatty():
        with tempfile.TemporaryDirectory(prefix="awps") as directory:
            with query_context as query:
                write_file(engine, query, path := Path(directory) / "rows.csv", verbatim=verbatim)
            with path.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
        return
    with query_context as query:
        sql = engine.sql
        first = sql.render(t"(SELECT * FROM ({query}) AS q LIMIT {_MAX_PRINTED_ROWS + 1})")
        # Lists, structs and the like are shown as the database formats them.
        cells = {
            name: sql.translate(
                t"as_text({name:name})" if engine.get_type_family(sql_type) == "other" else t"({name:name})"
            )
            for name, sql_type in engine.get_column_types(first).items()
        }
        shown = sql.render(t"SELECT {sql.alias_columns(cells)} FROM {first} AS f")
        rows = engine.fetch_frame(shown).to_dict("records")
    print_table(rows[:_MAX_PRINTED_ROWS], **layout)
    if len(rows) > _MAX_PRINTED_ROWS:
        print_message(
            f"The first {_MAX_PRINTED_ROWS} rows. For all of them, redirect the output to a file or a pipe."
        )
