"""The `rules` method beside its source's figures and its peers.

python benchmarks/rules.py DIRECTORY accuracy [--ripper-rows 2000] [--ripper-folds 3]
python benchmarks/rules.py DIRECTORY pyfim
python benchmarks/rules.py DIRECTORY speed [--rows 1000000] [--repeats 3]
"""

import argparse
import sys
import time
import warnings
from collections.abc import Iterable
from math import ceil
from pathlib import Path
from typing import Any
from unittest.mock import patch

import duckdb
import fim
import numpy as np
import pandas as pd
from common import TARGET, build_encoder, list_suite, load_table, print_markdown, time_call
from mlxtend.frequent_patterns import apriori, fpgrowth
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from wittgenstein import RIPPER

import awps_sql as awps
from awps_sql.engines import connect
from awps_sql.methods.rules import Rules
from awps_sql.methods.rules.mining import mine_rules
from awps_sql.sources import FileOptions, open_source
from awps_sql.training.columns import prepare_training_table
from awps_sql.training.fit import fit_model
from awps_sql.training.roles import ColumnRoles

PUBLISHED = Rules(confidence=0.6, coverage=0.9)
FOLDS = 10
SOURCE_RULE_COUNTS = {
    "adult": 97,
    "balance": 79,
    "breast_cancer": 47,
    "car": 41,
    "chess_kr_vs_kp": 24,
    "connect_4": 273,
    "hayes_roth": 34,
    "lymphography": 29,
    "nursery": 109,
    "spect_heart": 11,
    "tic_tac_toe": 14,
    "voting": 13,
}
MINED_TABLES = ("breast_cancer", "car", "tic_tac_toe", "voting", "nursery", "mushroom", "chess_kr_vs_kp")


def predict_ripper(train: pd.DataFrame, test: pd.DataFrame) -> tuple[np.ndarray, int]:
    """wittgenstein learns one class at a time: the rarest goes first, and the largest is the default."""
    *classes, largest = train[TARGET].value_counts(ascending=True).index
    predictions, rule_count = np.full(len(test), None), 0
    for label in classes:
        learner = RIPPER(random_state=0)
        learner.fit(train.drop(columns=TARGET), (train[TARGET] == label).astype(int), pos_class=1)
        predictions[
            pd.isna(predictions) & np.array(learner.predict(test.drop(columns=TARGET)), dtype=bool)
        ] = label
        rule_count += len(learner.ruleset_.rules)
        train = train[train[TARGET] != label]
    return np.where(pd.isna(predictions), largest, predictions), rule_count


def evaluate_fold(
    table: pd.DataFrame, nominal: list[str], test_indexes: np.ndarray, ripper_rows: int | None
) -> dict[str, float]:
    labels = table[TARGET].to_numpy()[test_indexes]
    figures, options = {}, {"method": "rules", "categorical": nominal, "estimate": False}
    for name, coverage in (("list", None), ("coverage", PUBLISHED.coverage)):
        with awps.fit(table.drop(index=test_indexes), TARGET, coverage=coverage, **options) as model:
            predictions = model.predict(table.iloc[test_indexes])[f"predicted_{TARGET}"].to_numpy()
            figures[f"{name} rules"] = len(model.view("rules"))
            figures[f"{name} accuracy"] = 100 * np.mean(predictions == labels)

    words = [*nominal, *table.drop(columns=TARGET).select_dtypes(exclude="number")]
    filled = table.assign(
        **{column: table[column].fillna("?").astype(str).astype(object) for column in words}
    )
    train, test = filled.drop(index=test_indexes), filled.iloc[test_indexes]
    tree = make_pipeline(build_encoder(train), DecisionTreeClassifier(random_state=0)).fit(
        train, train[TARGET]
    )
    figures |= {"tree leaves": tree[-1].get_n_leaves(), "tree accuracy": 100 * tree.score(test, labels)}
    if ripper_rows:
        predictions, rule_count = predict_ripper(
            train.sample(min(len(train), ripper_rows), random_state=0), test
        )
        figures |= {"RIPPER rules": rule_count, "RIPPER accuracy": 100 * np.mean(predictions == labels)}
    return figures


def cross_validate(table: pd.DataFrame, nominal: list[str], ripper_rows: int, ripper_folds: int) -> pd.Series:
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(table, table[TARGET])
    return pd.DataFrame(
        evaluate_fold(table, nominal, test_indexes, ripper_rows if fold < ripper_folds else None)
        for fold, (_, test_indexes) in enumerate(folds)
    ).mean()


def benchmark_accuracy(options: argparse.Namespace) -> None:
    manifest = pd.read_csv(
        options.directory / "small" / "manifest.csv", index_col="name", keep_default_na=False
    )
    rows = []
    for name in sorted(list_suite(options.directory, "jb"), key=manifest.rows.get):
        table = load_table(options.directory, name)
        nominal = [column for column in manifest.nominal_int_columns[name].split(";") if column]
        is_sampled = len(table) * (FOLDS - 1) / FOLDS > options.ripper_rows
        figures = cross_validate(
            table, nominal, options.ripper_rows, options.ripper_folds if is_sampled else FOLDS
        )
        rows.append(
            {"table": name + " *" * is_sampled, "source's rules": SOURCE_RULE_COUNTS[name], **figures}
        )
        print(rows[-1], file=sys.stderr, flush=True)
    rows.append({"table": "mean", **pd.DataFrame(rows).drop(columns="table").mean().to_dict()})
    print_markdown(f"Rule counts and accuracy (%): {FOLDS} folds, default options", rows, digits=1)
    print(
        f"\n\\* RIPPER learned from {options.ripper_rows:,} of the training rows,"
        f" on {options.ripper_folds} of the folds. The article reports 84.9% on average."
    )


def compute_min_rows(row_count: int) -> int:
    return ceil(round(PUBLISHED.support * row_count, 6))


def mine_with_pyfim(transactions: Iterable[Any], labels: Iterable[Any], row_count: int) -> list[Any]:
    """(class, conditions, rows with both, rows with the conditions). Mode "o" counts support as we do."""
    return fim.fpgrowth(
        transactions,
        target="r",
        supp=-compute_min_rows(row_count),
        conf=100 * PUBLISHED.confidence,
        zmin=2,
        zmax=PUBLISHED.max_conditions + 1,
        report="ab",
        mode="o",
        appear={None: "a"} | dict.fromkeys(labels, "c"),
    )


def compare_with_pyfim(options: argparse.Namespace) -> None:
    rows = []
    for name in MINED_TABLES:
        table = load_table(options.directory, name)
        transactions = [
            [f"{column}={value}" for column, value in row.items() if pd.notna(value)]
            for row in table.to_dict("records")
        ]
        labels = [f"{TARGET}={label}" for label in table[TARGET].unique()]
        pyfim_result = {
            (label, frozenset(conditions), hits, matches)
            for label, conditions, hits, matches in mine_with_pyfim(transactions, labels, len(table))
        }
        with awps.fit(
            table, TARGET, method="rules", coverage=0.9, categorical=list(table.drop(columns=TARGET))
        ) as model:
            mined = model.view("candidate_rules").itertuples(index=False)
        awps_result = {
            (
                f"{TARGET}={label}",
                frozenset(conditions.split(" and ")),
                round(support * len(table)),
                round(support * len(table) / confidence),
            )
            for _, conditions, label, support, confidence in mined
        }
        counts = {
            "ours": awps_result,
            "pyfim": pyfim_result,
            "only ours": awps_result - pyfim_result,
            "only pyfim's": pyfim_result - awps_result,
        }
        rows.append({"table": name} | {heading: len(rules) for heading, rules in counts.items()})
    print_markdown("Mined rules, compared by conditions, class and both counts", rows)


def time_mining(con: duckdb.DuckDBPyConnection, repeats: int) -> dict[str, Any]:
    """Seconds of mining alone, and with the reading and encoding of the table that comes before it."""
    columns = [column for column in con.table("data").columns if column != TARGET]
    mining, with_reading = [], []

    def mine_and_time(*arguments: Any) -> Any:
        result, seconds = time_call(mine_rules, *arguments)
        mining.append(seconds)
        with_reading.append(time.perf_counter() - started)
        return result

    for _ in range(repeats):
        started = time.perf_counter()
        with (
            patch("awps_sql.methods.rules.mine_rules", mine_and_time),
            (engine := connect(con)).open_transaction(),
        ):
            source = open_source(engine, "data", [TARGET], FileOptions())
            table = prepare_training_table(engine, source, ColumnRoles(TARGET, categorical=columns))
            fitted = fit_model(engine, table, Rules(coverage=0.9), estimate=False).model
            rule_count = engine.count_rows(fitted.predictor.mined_rules)
    return {"rules": rule_count, "mining s": min(mining), "with reading s": min(with_reading)}


def mine_with_mlxtend(con: duckdb.DuckDBPyConnection, miner: Any) -> int:
    """Its `association_rules` would make every rule, so those for a class are picked from the sets here."""
    flags = pd.get_dummies(con.table("data").df().astype("category"), prefix_sep="=")
    support = (compute_min_rows(len(flags)) - 0.5) / len(flags)
    options = {"low_memory": True} if miner is apriori else {}
    itemsets = miner(
        flags, min_support=support, max_len=PUBLISHED.max_conditions + 1, use_colnames=True, **options
    )
    counts = dict(zip(itemsets.itemsets, (itemsets.support * len(flags)).round(), strict=True))
    labels = {column for column in flags if column.startswith(f"{TARGET}=")}
    return sum(
        len(items) > 1 and bool(items & labels) and hits / counts[items - labels] >= PUBLISHED.confidence
        for items, hits in counts.items()
    )


def export_to_pyfim(con: duckdb.DuckDBPyConnection) -> int:
    items = {column: f"'{column}=' || \"{column}\"" for column in con.table("data").columns}
    transactions = con.sql(f"SELECT {', '.join(items.values())} FROM data").fetchall()
    labels = [label for (label,) in con.sql(f"SELECT DISTINCT {items[TARGET]} FROM data").fetchall()]
    return len(mine_with_pyfim(transactions, labels, len(transactions)))


def benchmark_table(
    name: str, table: pd.DataFrame, peers: dict[str, Any], repeats: int
) -> list[dict[str, Any]]:
    with duckdb.connect() as con:
        con.from_df(table).create("data")
        awps_result, rows = time_mining(con, repeats), []
        for peer, mine in peers.items():
            rule_count, seconds = time_call(mine, con, repeats=repeats)
            rows.append(
                {"table": name, "rows": len(table), "distinct": len(table.drop_duplicates()), **awps_result}
                | {"peer": peer, "peer's rules": rule_count, "peer s": seconds}
                | {
                    "× mining": seconds / awps_result["mining s"],
                    "× with reading": seconds / awps_result["with reading s"],
                }
            )
    return rows


def benchmark_speed(options: argparse.Namespace) -> None:
    mushroom = load_table(options.directory, "mushroom")
    miners = {
        f"mlxtend {miner.__name__}": lambda con, miner=miner: mine_with_mlxtend(con, miner)
        for miner in (fpgrowth, apriori)
    }
    rows = benchmark_table("mushroom", mushroom.head(options.rows), miners, options.repeats)
    # pyfim cannot bin numbers or skip a NULL, so these tables hold only categories.
    for name in ("mushroom", "adult"):
        words = load_table(options.directory, name).select_dtypes(exclude="number").fillna("unknown")
        table = words.sample(options.rows, replace=True, random_state=0)
        rows += benchmark_table(
            f"{name}, resampled", table, {"export to pyfim": export_to_pyfim}, options.repeats
        )
    # Shuffling each column within a class leaves fewer duplicates.
    random = np.random.default_rng(0)
    shuffled = table.groupby(TARGET).transform(lambda column: random.permutation(column.to_numpy()))
    table = shuffled.assign(**{TARGET: table[TARGET].to_numpy()})
    rows += benchmark_table("adult, shuffled", table, {"export to pyfim": export_to_pyfim}, options.repeats)
    print_markdown("Mining a table that is in DuckDB, default options", rows, digits=2)


def main() -> None:
    parts = {"accuracy": benchmark_accuracy, "pyfim": compare_with_pyfim, "speed": benchmark_speed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument(
        "--ripper-rows", type=int, default=2_000, help="the most rows that RIPPER learns from"
    )
    parser.add_argument("--ripper-folds", type=int, default=3, help="its folds, on a table with more rows")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    parts[options.part](options)


if __name__ == "__main__":
    main()
