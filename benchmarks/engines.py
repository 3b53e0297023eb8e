"""Fits and scores flights inside PostgreSQL or Spark, beside the usual way to do it there.

    python benchmarks/engines.py DATASETS --engine postgres
    python benchmarks/engines.py DATASETS --engine spark
    python benchmarks/engines.py DATASETS --engine spark --executors 2 --scored-rows 10000000 --runs 1

It starts a server of its own on loopback, or a local Spark, as the tests do.
"""

import argparse
import io
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from math import ceil, inf, nan
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
from common import TARGET, load_table, split_table, time_call

import awps_sql as awps

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.servers import start_postgres, start_spark

TREES = 100
# The table `test_4x` holds each test row four times, to show how scoring grows.
COPIES = 4
SCORED = ("test", f"test_{COPIES}x")
MLLIB_PEERS = ["forest:100:12", "forest:100:14", "boosting:50:6", "boosting:100:8"]
RUN_NAMES = ("first", "second")

Result = tuple[str, float, list[float], float]


def split_flights(datasets: Path, rows: int | None) -> dict[str, pd.DataFrame]:
    train, test = split_table(
        load_table(datasets, "flights").sample(frac=1, random_state=0)[:rows], shuffle=False
    )
    return {"train": train, SCORED[0]: test, SCORED[1]: pd.concat([test] * COPIES)}


def list_text_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name != TARGET and not pd.api.types.is_numeric_dtype(table[name])]


def benchmark_method(db: Any, method: str, fetch_number: Callable[[str], float]) -> Result:
    model, fit_seconds = time_call(awps.fit, "train", TARGET, name=method, method=method, db=db, replace=True)
    seconds = [time_call(model.predict, table, into=f"{method}_{table}", replace=True)[1] for table in SCORED]
    model.close()
    return f"awps-sql `{method}`", fit_seconds, seconds, fetch_number(build_accuracy_query(f"{method}_test"))


def build_accuracy_query(table: str) -> str:
    return f"SELECT avg(CASE WHEN {TARGET} = predicted_{TARGET} THEN 1.0 ELSE 0.0 END) FROM {table}"


def copy_in(connection: Any, name: str, table: pd.DataFrame) -> None:
    types = {"i": "bigint", "f": "float8", "b": "boolean"}
    columns = ", ".join(f'"{column}" {types.get(kind.kind, "text")}' for column, kind in table.dtypes.items())
    connection.execute(f"CREATE TABLE {name} ({columns})")
    with connection.cursor().copy(f"COPY {name} FROM STDIN (FORMAT csv)") as copy:
        copy.write(table.to_csv(index=False, header=False))


def copy_out(connection: Any, name: str) -> pd.DataFrame:
    with connection.cursor().copy(f"COPY {name} TO STDOUT (FORMAT csv, HEADER)") as copy:
        return pd.read_csv(io.BytesIO(b"".join(copy)), dtype={TARGET: str})


def benchmark_pandas_forest(connection: Any, fetch_number: Callable[[str], float]) -> Result:
    """Rows go both ways by COPY, the fastest way that psycopg has."""
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder

    def fit() -> Any:
        train = copy_out(connection, "train")
        encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
        return make_pipeline(
            make_column_transformer((encoder, list_text_columns(train)), remainder="passthrough"),
            RandomForestClassifier(TREES, n_jobs=-1, random_state=0),
        ).fit(train.drop(columns=TARGET), train[TARGET])

    def score(table: str) -> None:
        rows = copy_out(connection, table)
        probabilities = forest.predict_proba(rows.drop(columns=TARGET))
        rows[f"predicted_{TARGET}"] = forest.classes_[probabilities.argmax(axis=1)]
        rows["predicted_confidence"] = probabilities.max(axis=1)
        copy_in(connection, f"peer_{table}", rows)

    forest, fit_seconds = time_call(fit)
    seconds = [time_call(score, table)[1] for table in SCORED]
    return (
        f"pandas, {TREES}-tree forest, write back",
        fit_seconds,
        seconds,
        fetch_number(build_accuracy_query("peer_test")),
    )


def benchmark_postgres(tables: dict[str, pd.DataFrame], options: argparse.Namespace) -> Iterator[Result]:
    import psycopg

    with start_postgres() as url, psycopg.connect(url, autocommit=True) as connection:

        def fetch_number(query: str) -> float:
            return float(connection.execute(query).fetchall()[0][0])

        for name, table in tables.items():
            copy_in(connection, name, table)
        connection.execute(f"ANALYZE {', '.join(tables)}")
        for method in options.methods:
            yield benchmark_method(url, method, fetch_number)
        if not options.no_peer:
            yield benchmark_pandas_forest(connection, fetch_number)


def benchmark_spark(tables: dict[str, pd.DataFrame], options: argparse.Namespace) -> Iterator[Result]:
    """Each candidate gets its own JVM, so none profits from another's warm-up."""
    from mllib import Peer

    for candidate in [*options.methods, *map(Peer.parse, [] if options.no_peer else options.peers)]:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            yield from pool.submit(benchmark_in_new_session, tables, candidate, options).result()


@contextmanager
def open_session(options: argparse.Namespace, directory: Path) -> Iterator[Any]:
    master, settings = "local[*]", {}
    if options.executors:
        import pyspark

        # The workers write their logs under Spark's home.
        for part in Path(pyspark.__file__).parent.iterdir():
            (directory / part.name).symlink_to(part)
        os.environ |= {"SPARK_HOME": str(directory), "SPARK_SCALA_VERSION": "2.13"}
        master = f"local-cluster[{options.executors},1,{options.executor_megabytes}]"
        settings = {
            "spark.executor.memory": f"{options.executor_megabytes}m",
            "spark.scheduler.minRegisteredResourcesRatio": 1,
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
            "spark.cores.max": options.executors,
        }
    with start_spark(options.memory, master=master, settings=settings) as spark:
        yield spark


def benchmark_in_new_session(
    tables: dict[str, pd.DataFrame], candidate: Any, options: argparse.Namespace
) -> list[Result]:
    import mllib

    with tempfile.TemporaryDirectory() as directory, open_session(options, Path(directory)) as spark:

        def fetch_number(query: str) -> float:
            return float(spark.sql(query).first()[0])

        def peer() -> Result:
            texts = list_text_columns(tables["train"])
            bins = max(32, *(tables["train"][name].nunique() + 1 for name in texts))
            with mllib.cancel_on_timeout(spark, options.fit_limit):
                model, fit_seconds = time_call(candidate.fit, spark.table("train"), texts, bins)
            seconds = [
                time_call(mllib.score_table, model, spark.table(name), f"peer_{name}")[1] for name in SCORED
            ]
            return str(candidate), fit_seconds, seconds, fetch_number(build_accuracy_query("peer_test"))

        cores = spark.sparkContext.defaultParallelism
        for name in ("train", SCORED[0]):
            tables[name].to_parquet(f"{directory}/{name}.parquet", index=False)
            spark.read.parquet(f"{directory}/{name}.parquet").repartition(cores).write.saveAsTable(name)
        copies = spark.range(0, options.copies, 1, min(options.copies, 4 * cores)).select()
        copies.crossJoin(spark.table(SCORED[0]).hint("broadcast")).write.saveAsTable(SCORED[1])
        results = []
        for run_name in RUN_NAMES[: options.runs]:
            try:
                name, *figures = (
                    benchmark_method(spark, candidate, fetch_number) if isinstance(candidate, str) else peer()
                )
            except TimeoutError:
                return [*results, (f"{candidate}, stopped in its {run_name} run", inf, [nan, nan], nan)]
            results.append((f"{name}, {run_name} run", *figures))
        return results


def print_ratios(results: list[Result]) -> None:
    """Our first method against MLlib's quickest model of equal accuracy, or else its most accurate."""
    for run_name in RUN_NAMES:
        runs = [result for result in results if result[0].endswith(f", {run_name} run")]
        awps_runs, peers = (
            [run for run in runs if run[0].startswith(prefix)] for prefix in ("awps", "MLlib")
        )
        if not awps_runs or not peers:
            continue
        _, fit, seconds, accuracy = awps_runs[0]
        equals = [peer for peer in peers if peer[3] >= accuracy]
        reference_peer = (
            min(equals, key=lambda peer: peer[1] + peer[2][0]) if equals else max(peers, key=lambda p: p[3])
        )
        reason = "the quickest of equal accuracy" if equals else "the most accurate"
        ratio = (reference_peer[1] + reference_peer[2][0]) / (fit + seconds[0])
        print(f"\nFit plus scoring is {ratio:.2f} times as fast as {reference_peer[0]} ({reason}).")
        for name, _, peer_seconds, _ in peers:
            print(
                f"Scoring is {peer_seconds[0] / seconds[0]:.2f} times as fast as {name},"
                f" and {peer_seconds[1] / seconds[1]:.2f} times on the larger table."
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path, help="the directory that holds large/flights.parquet")
    parser.add_argument("--engine", choices=("postgres", "spark"), required=True)
    parser.add_argument("--rows", type=int, help="cut the table to this many rows before the split")
    parser.add_argument("--methods", nargs="*", default=["graded"])
    parser.add_argument("--no-peer", action="store_true")
    spark = parser.add_argument_group("Spark")
    spark.add_argument("--peers", nargs="+", default=MLLIB_PEERS, help="KIND:TREES:DEPTH; forest or boosting")
    spark.add_argument("--fit-limit", type=float, default=600, help="seconds after which a peer is stopped")
    spark.add_argument("--runs", type=int, choices=(1, 2), default=2, help="in each contender's JVM")
    spark.add_argument(
        "--scored-rows", type=int, help="repeat the test rows until the larger table has this many"
    )
    spark.add_argument("--executors", type=int, help="run this many processes of one core (local-cluster)")
    spark.add_argument("--executor-megabytes", type=int, default=4096)
    spark.add_argument("--memory", default="8g", help="of the driver")
    options = parser.parse_args()
    warnings.simplefilter("ignore", FutureWarning)

    tables = split_flights(options.datasets, options.rows)
    sizes = [len(table) for table in tables.values()]
    if options.engine == "spark":
        options.copies = ceil((options.scored_rows or sizes[2]) / sizes[1])
        sizes[2] = options.copies * sizes[1]
    train, few, many = (f"{size:,}" for size in sizes)
    print(f"| {options.engine} | fit {train}, s | score {few}, s | both, s | score {many}, s | accuracy |")
    print("|---|--:|--:|--:|--:|--:|")
    run = benchmark_postgres if options.engine == "postgres" else benchmark_spark
    results = []
    for result in run(tables, options):
        results.append(result)
        name, fit, (first, second), accuracy = result
        print(
            f"| {name} | {fit:.1f} | {first:.1f} | {fit + first:.1f} | {second:.1f} | {accuracy:.1%} |",
            flush=True,
        )
    print_ratios(results)


if __name__ == "__main__":
    main()
