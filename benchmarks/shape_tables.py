"""Generated tables of many shapes, for shapes.py."""

from dataclasses import dataclass
from pathlib import Path

import duckdb

FEW_ROWS = 1_000


@dataclass(frozen=True)
class Shape:
    train_rows: int
    test_rows: int
    numbers: int = 10
    categories: int = 10
    category_values: int = 8
    classes: int = 2
    # The second of two classes is kept only in this share of the rows that would have it.
    kept_share: float = 1.0
    timestamps: int = 0
    words: int = 0
    distinct_rows: int = 10**12
    memory_limit: str = "16GB"


SHAPES = {
    "small": Shape(1_000, 1_000),
    "medium": Shape(25_000, 100_000),
    "one_row": Shape(25_000, 1),
    "long": Shape(2_500_000, 1_000_000),
    "10M_scored": Shape(100_000, 10_000_000, numbers=6, categories=6, memory_limit="1GB"),
    "wide": Shape(5_000, 5_000, numbers=250, categories=250),
    "classes": Shape(20_000, 20_000, classes=200),
    "many_values": Shape(200_000, 100_000, numbers=0, category_values=100_000),
    "duplicates": Shape(250_000, 250_000, distinct_rows=500),
    "rare": Shape(100_000, 1_000_000, kept_share=0.02),
    "timestamps": Shape(100_000, 1_000_000, numbers=5, categories=5, timestamps=2),
    "free_text": Shape(25_000, 100_000, numbers=5, categories=5, words=15),
}


def generate_tables(path: Path, shape: Shape) -> None:
    """Writes the tables `train`, `test`, and `few` with the first test rows."""
    with duckdb.connect(path) as connection:
        connection.execute("SET enable_progress_bar = false")
        for table, start, rows in (("train", 0, shape.train_rows), ("test", 10**9, shape.test_rows)):
            connection.execute(
                f"CREATE TABLE {table} AS SELECT {', '.join(_build_columns(shape))},"
                f" {_build_label(shape)} AS class"
                f" FROM (SELECT range % {shape.distinct_rows} AS r FROM range({start}, {start + rows}))"
            )
        connection.execute(f"CREATE TABLE few AS FROM test LIMIT {FEW_ROWS}")


def _draw(name: str) -> str:
    """A number from 0 to 1 for each row `r`."""
    return f"(hash(hash(r, '{name}')) % 1000003 / 1000003)"


def _build_columns(shape: Shape) -> list[str]:
    columns = [f"{_draw(f'n{n}')} AS n{n}" for n in range(shape.numbers)]
    for n in range(shape.categories):
        # The first has few values, so that there is always something to learn.
        values = shape.category_values if n else 8
        columns.append(f"'v' || CAST(floor({_draw(f'c{n}')} * {values}) AS INTEGER) AS c{n}")
    for n in range(shape.timestamps):
        columns.append(f"TIMESTAMP '2024-01-01' + to_seconds(floor({_draw(f't{n}')} * 3e7)) AS t{n}")
    if shape.words:
        # Cubing makes some words common and most rare. The first word goes with the class.
        ranks = [
            "floor(n0 * 20)",
            *(f"floor(pow({_draw(f'w{n}')}, 3) * 5000)" for n in range(1, shape.words)),
        ]
        words = (
            f"translate(left(md5(CAST({rank} AS VARCHAR)), 6), '0123456789', 'ghiklmnors')" for rank in ranks
        )
        columns.append(f"concat_ws(' ', {', '.join(words)}) AS notes")
    return columns


def _build_label(shape: Shape) -> str:
    signal = "(n0 + n1 * n2) / 2" if shape.numbers else _draw("c0")
    if shape.timestamps:
        signal += " + CAST(hour(t0) < 6 AS INTEGER) / 4"
    label = f"CAST(floor(({signal}) * {shape.classes} + {_draw('noise')} - 0.5) + {shape.classes} AS INTEGER)"
    if shape.classes == 2:
        label = f"CAST({signal} + {_draw('noise')} / 2 > 0.65 AS INTEGER)"
    return f"{label} % {shape.classes} * CAST({_draw('kept')} < {shape.kept_share} AS INTEGER)"
