"""What the benchmarks share: the tables, the peers' encoding, timing and printing."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from peer_process import get_clock
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

TARGET = "class"


def list_suite(directory: Path, name: str) -> list[str]:
    manifest = pd.read_csv(directory / "small" / "manifest.csv")
    return sorted(manifest.name[[name in suites.split(";") for suites in manifest.suites]])


def load_table(directory: Path, name: str) -> pd.DataFrame:
    large = directory / "large" / f"{name}.parquet"
    if large.exists():
        return pd.read_parquet(large)
    [path] = directory.glob(f"*/{name}.csv.gz")
    return pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)


def split_table(table: pd.DataFrame, *, shuffle: bool = True) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Three quarters to train on, and a quarter to test."""
    if shuffle:
        table = table.iloc[np.random.default_rng(0).permutation(len(table))]
    train_size = len(table) * 3 // 4
    return table[:train_size].reset_index(drop=True), table[train_size:].reset_index(drop=True)


def build_encoder(table: pd.DataFrame, *, scale: bool = False, ordinal: bool = False) -> Any:
    """What a peer needs before it can read a table: categories one-hot, missing numbers filled."""
    attributes = table.drop(columns=TARGET)
    numbers = list(attributes.select_dtypes(["number", "bool"]))
    categories = (
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2)
        if ordinal
        else OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32)
    )
    filled = make_pipeline(SimpleImputer(strategy="median"), *([StandardScaler()] if scale else []))
    return make_column_transformer(
        (filled, numbers), (categories, [c for c in attributes if c not in numbers])
    )


def time_call(
    function: Callable[..., Any], *arguments: Any, repeats: int = 1, **options: Any
) -> tuple[Any, float]:
    """The function's result, and its best time in seconds."""
    best = float("inf")
    for _ in range(repeats):
        started = get_clock()
        result = function(*arguments, **options)
        best = min(best, get_clock() - started)
    return result, best


def print_markdown(title: str, rows: Any, digits: int = 3) -> None:
    def format_cell(value: Any) -> str:
        if isinstance(value, float):
            return "" if value != value else f"{value:,.{digits if abs(value) < 100 else 0}f}"
        return f"{value:,}" if type(value) is int else str(value)

    table = pd.DataFrame(rows)
    lines = [
        list(table),
        ["---"] * table.shape[1],
        *(map(format_cell, row.values()) for row in table.to_dict("records")),
    ]
    print(f"\n### {title}\n", *("| " + " | ".join(line) + " |" for line in lines), sep="\n", flush=True)
