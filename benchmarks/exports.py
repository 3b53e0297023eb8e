"""Measures each table's exported SELECT, and checks it against `predict` on SQLite.

    python benchmarks/exports.py DATASETS [TABLE ...]

A `graded` model with no vote is fitted on three quarters of a table, and scores the rest. The default tables
are the varied ones. The size is that of the dialect with the longest SELECT, whatever that engine's limit.
"""

import argparse
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd
from common import TARGET, load_table, print_markdown, split_table

import awps_sql as awps
from awps_sql.output.portable import PORTABLE_DIALECTS


def measure_bytes(model: awps.Model, dialect: str) -> int:
    with patch.object(PORTABLE_DIALECTS[dialect], "max_bytes", 10**9):
        return len(model.export(select="test", dialect=dialect).encode())


def measure_table(directory: Path, name: str) -> dict[str, Any]:
    train, test = split_table(load_table(directory, name))
    with awps.fit(train, TARGET, vote="no") as model, closing(sqlite3.connect(":memory:")) as connection:
        test.to_sql("test", connection, index=False)
        actual = pd.read_sql(model.export(select="test", dialect="sqlite"), connection)
        expected, label = model.predict(test), f"predicted_{TARGET}"
        difference = (actual.predicted_confidence - expected.predicted_confidence).abs().max()
        return {
            "table": name,
            "training rows": len(train),
            "classes": model.info["class_count"],
            "KiB": round(max(measure_bytes(model, dialect) for dialect in PORTABLE_DIALECTS) / 1024),
            "test rows": len(test),
            "other class": int((actual[label] != expected[label]).sum()),
            "largest difference": f"{difference:.0e}",
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("datasets", type=Path)
    parser.add_argument("tables", nargs="*")
    arguments = parser.parse_args()
    names = arguments.tables or pd.read_csv(arguments.datasets / "varied" / "manifest.csv").name
    print_markdown("Exports", [measure_table(arguments.datasets, name) for name in names])


if __name__ == "__main__":
    main()
