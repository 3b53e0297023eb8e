"""Lays out a table in a given width. Only input columns are ever truncated or omitted."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len, chop_cells, set_cell_size

_GAP = "  "
_MAX_UNWRAPPED_NAME = 11
# A UUID stays whole.
_MAX_INPUT_WIDTH = 36
_MIN_TEXT_WIDTH = 24


@dataclass(eq=False)
class Column:
    name: str
    cells: list[str]
    is_number: bool
    width: int = 0

    def __post_init__(self) -> None:
        self.width = max(map(cell_len, [self.name, *self.cells]))

    @property
    def stacked_width(self) -> int:
        """With the name in several lines, broken after its underscores. A short name stays whole."""
        parts = self.name.replace("_", "_ ").split() if len(self.name) > _MAX_UNWRAPPED_NAME else [self.name]
        return min(self.width, max(map(cell_len, [*parts, *self.cells])))

    @property
    def min_width(self) -> int:
        return self.stacked_width if self.is_number else min(self.stacked_width, _MIN_TEXT_WIDTH)

    def truncate(self, max_width: int) -> None:
        self.cells = [
            c if cell_len(c) <= max_width else set_cell_size(c, max_width - 1) + "…" for c in self.cells
        ]
        self.width = min(self.width, max_width)


def render_table(columns: list[Column], max_width: int, inputs: Sequence[str] = ()) -> Iterator[str]:
    """`inputs` are the columns that may be omitted, the last of them first. The first always stays."""
    notes: list[str] = []
    if _measure_width(columns) > max_width:
        columns, notes = (
            _omit_inputs(columns, max_width, inputs) if inputs else _omit_constants(columns, max_width)
        )
    for index, block in enumerate(_split_columns(columns, max_width)):
        _shrink_columns(block, max_width)
        yield from [""] * bool(index)
        yield from _render_row(
            block, [_wrap_text(column.name, column.width, "_") for column in block], align_bottom=True
        )
        yield "─" * _measure_width(block)
        for cells in zip(*(column.cells for column in block), strict=True):
            yield from _render_row(
                block, [_wrap_text(cell, c.width, " ") for c, cell in zip(block, cells, strict=True)]
            )
    for note in notes:
        yield from _wrap_text(note, max_width, " ")


def _measure_width(columns: Collection[Column]) -> int:
    return sum(column.width + len(_GAP) for column in columns) - len(_GAP)


def _can_fit(columns: Collection[Column], max_width: int) -> bool:
    return sum(column.min_width + len(_GAP) for column in columns) - len(_GAP) <= max_width


def _omit_inputs(
    columns: list[Column], max_width: int, inputs: Sequence[str]
) -> tuple[list[Column], list[str]]:
    for column in columns:
        if column.name in inputs:
            column.truncate(_MAX_INPUT_WIDTH)
    shown = [column for column in columns if any(column.cells) or column.name == inputs[0]]
    for name in reversed(inputs[1:]):
        if sum(column.stacked_width + len(_GAP) for column in shown) - len(_GAP) > max_width:
            shown = [column for column in shown if column.name != name]
    hidden = len(columns) - len(shown)
    note = f"{hidden} input or empty column(s) are not shown. A file or a pipe gets all."
    return shown, [note] * bool(hidden)


def _omit_constants(columns: list[Column], max_width: int) -> tuple[list[Column], list[str]]:
    """A constant column is printed once, below the table."""
    empty = [column for column in columns[1:] if not any(column.cells)]
    filled = [column for column in columns if column not in empty]
    constant = [
        c for c in filled[1:] if len(c.cells) > len(set(c.cells)) == 1 and not _can_fit(filled, max_width)
    ]
    notes = [f"{column.name}: {column.cells[0]}" for column in constant]
    notes += [f"Empty: {', '.join(column.name for column in empty)}"] * bool(empty)
    return [column for column in filled if column not in constant], notes


def _split_columns(columns: list[Column], max_width: int) -> Iterator[list[Column]]:
    """Columns that do not fit go into a further table, which repeats the first."""
    block = columns[:1]
    for column in columns[1:]:
        if len(block) > 1 and not _can_fit([*block, column], max_width):
            yield block
            block = columns[:1]
        block.append(column)
    yield block


def _shrink_columns(block: list[Column], max_width: int) -> None:
    """First long names take several lines, and then the widest texts."""
    for column in sorted(block, key=lambda column: column.stacked_width - column.width):
        if _measure_width(block) > max_width:
            column.width = min(column.stacked_width, max_width)
    while _measure_width(block) > max_width and (
        texts := [c for c in block if not c.is_number and c.width > 2]
    ):
        max(texts, key=lambda column: column.width).width -= 1


def _wrap_text(text: str, width: int, separator: str) -> list[str]:
    """The text in lines, each broken after a `separator` if it can be."""
    if cell_len(text) <= width:
        return [text]
    lines = [""]
    for word in text.replace(separator, separator + "\0").split("\0"):
        if cell_len((lines[-1] + word).rstrip()) <= width:
            lines[-1] += word
        else:
            lines += chop_cells(word, width)
    return [line.rstrip() for line in lines if line.strip()]


def _render_row(block: list[Column], cells: list[list[str]], *, align_bottom: bool = False) -> Iterator[str]:
    if align_bottom:
        cells = [[""] * (max(map(len, cells)) - len(lines)) + lines for lines in cells]
    for line in zip_longest(*cells, fillvalue=""):
        yield _GAP.join(map(_pad_cell, block, line, strict=True)).rstrip()


def _pad_cell(column: Column, text: str) -> str:
    padding = " " * (column.width - cell_len(text))
    return padding + text if column.is_number else text + padding
