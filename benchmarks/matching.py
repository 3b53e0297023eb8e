"""`paper` beside the exact nearest-match searches of FAISS and scikit-learn, on the same attributes and bins.

python benchmarks/matching.py DIRECTORY
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import pandas as pd
from common import TARGET, load_table, print_markdown, split_table, time_call
from sklearn.neighbors import KNeighborsClassifier

import awps_sql as awps


def encode_rows(model: awps.Model, table: pd.DataFrame) -> tuple[np.ndarray, list[int]]:
    """The selected attributes as the model's own bin numbers (0 is unseen), and how many bins each has."""
    bins, columns, sizes = model.bins, [], []
    for attribute in model.attributes.query("selected").itertuples():
        attribute_bins, cells = bins[bins.attribute == attribute.attribute], table[attribute.attribute]
        present = attribute_bins[attribute_bins.value != "(missing)"]
        if attribute.kind == "number":
            bin_numbers = present.bin.to_numpy()[np.searchsorted(present.high.dropna(), cells.fillna(0))]
        else:
            bin_numbers = (
                cells.astype(str)
                .str.strip()
                .map(dict(zip(present.value, present.bin, strict=True)))
                .fillna(0)
            )
        columns.append(np.where(cells.isna(), int(len(attribute_bins) > len(present)), bin_numbers))
        sizes.append(len(attribute_bins))
    return np.column_stack(columns).astype(np.int32), sizes


def encode_one_hot(table: np.ndarray, sizes: list[int]) -> np.ndarray:
    bits = np.hstack([table[:, [index]] == np.arange(size + 1) for index, size in enumerate(sizes)])
    # FAISS is fastest on whole 64-bit words.
    return np.packbits(np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64))), axis=1)


def make_wide_table() -> pd.DataFrame:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 4, (40_000, 60))).map("v{}".format).add_prefix("c")
    return table.assign(**{TARGET: random.integers(0, 2, len(table))})


def benchmark_table(name: str, table: pd.DataFrame, peer_rows: int) -> dict[str, Any]:
    train, test = split_table(table)
    model, fit_seconds = time_call(awps.fit, train, TARGET, method="paper")
    model.connection.from_df(test).create("test")
    _, seconds = time_call(model.predict, "test", into="scored", replace=True, repeats=2)
    (training_rows, sizes), (test_rows, _) = encode_rows(model, train), encode_rows(model, test[:peer_rows])

    bits = encode_one_hot(training_rows, sizes)
    index = faiss.IndexBinaryFlat(8 * bits.shape[1])
    _, build_seconds = time_call(index.add, bits)
    (distances, _), faiss_seconds = time_call(index.search, encode_one_hot(test_rows, sizes), 1)
    match_counts = (
        model.connection.execute("SELECT match_count FROM scored").df().match_count[: len(test_rows)]
    )
    if (match_counts != len(sizes) - distances[:, 0] // 2).any():
        raise SystemExit(f"{name}: our match counts differ from FAISS's")
    few = test_rows[: peer_rows // 20]
    knn = KNeighborsClassifier(1, metric="hamming", algorithm="brute", n_jobs=2).fit(
        training_rows, train[TARGET]
    )
    faiss_seconds *= len(test) / len(test_rows)
    knn_seconds = time_call(knn.predict, few)[1] * len(test) / len(few)
    return {
        "table": name,
        "our fit (s)": fit_seconds,
        "FAISS build (s)": build_seconds,
        "our scoring (s)": seconds,
        "FAISS (s)": faiss_seconds,
        "kNN (s)": knn_seconds,
        "× FAISS": faiss_seconds / seconds,
        "× kNN": knn_seconds / seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--tables", default="flights,census_income,adult,connect_4")
    parser.add_argument(
        "--peer-rows",
        type=int,
        default=20_000,
        help="the peers scan, so their time is scaled up from this many test rows (kNN: a twentieth)",
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = [
        benchmark_table(name, load_table(options.directory, name), options.peer_rows)
        for name in options.tables.split(",")
    ]
    print_markdown(
        "Matching", [*rows, benchmark_table("random wide rows", make_wide_table(), options.peer_rows)], 2
    )


if __name__ == "__main__":
    main()
