"""The ensemble schemes on the Cleveland heart table, and our forest's speed beside its peers.

python benchmarks/ensembles.py DIRECTORY heart [--repeats 3]
python benchmarks/ensembles.py DIRECTORY speed [--trees 100] [--time-limit 600]
"""

import argparse
import pickle
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from common import TARGET, build_encoder, load_table, print_markdown, split_table, time_call
from peer_process import send_request, start_process
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

import awps_sql as awps
from awps_sql.engines import connect
from awps_sql.methods import make_method
from awps_sql.methods.base import Method
from awps_sql.scoring.fitted import FittedModel
from awps_sql.scoring.options import ActionOptions
from awps_sql.scoring.source_rows import build_action_query
from awps_sql.sources import FileOptions, open_source
from awps_sql.training.columns import prepare_training_table
from awps_sql.training.fit import fit_model
from awps_sql.training.roles import ColumnRoles

FOLDS = 10
THREE = "naive_bayes,tree,forest"
FOUR = f"{THREE},kmeans"


def make_ensemble(scheme: str, members: str | None) -> Method:
    return make_method("ensemble", {"scheme": scheme, "members": members})


# What is fitted -> the methods that can score from its tables. A fit takes far longer than a scoring.
FITS = {
    make_ensemble("serial", FOUR): [
        *(
            make_ensemble(name, THREE)
            for name in ("parallel", "serial", "gated", "parallel_serial", "average")
        ),
        *(make_ensemble(name, FOUR) for name in ("parallel", "serial")),
    ],
    **{
        method: [method]
        for method in (
            make_ensemble("corrected", THREE),
            make_ensemble("average", None),
            *(make_method(name, {}) for name in FOUR.split(",")),
        )
    },
}


def select_members(fitted: FittedModel, method: Method) -> FittedModel:
    """A fitted ensemble under the scheme of `method`, with only its members."""
    if method == fitted.method:
        return fitted
    ensemble = fitted.predictor
    members = {name: ensemble.predictors[name] for name in method.members}
    return replace(
        fitted, method=method, predictor=replace(ensemble, predictors=members, scheme=method.scheme)
    )


def evaluate_fold(train: pd.DataFrame, test: pd.DataFrame) -> Iterator[dict[str, Any]]:
    with duckdb.connect(config={"threads": 1}) as connection:
        engine = connect(connection, create=False, read_only=False)
        with engine.open_transaction():
            training_rows, test_rows = (
                open_source(engine, rows, [TARGET], FileOptions()) for rows in (train, test)
            )
            training = prepare_training_table(engine, training_rows, ColumnRoles(TARGET))
            for fitted_method, methods in FITS.items():
                fitted = fit_model(engine, training, fitted_method, estimate=False).model
                for method in methods:
                    query = build_action_query(
                        engine, select_members(fitted, method), test_rows, "scores", ActionOptions()
                    )
                    scores, actual = engine.fetch_frame(query), test[TARGET].to_numpy()
                    yield {
                        "method": getattr(method, "scheme", method.name),
                        "members": ", ".join(getattr(method, "members", ())),
                        "accuracy": (scores["class"][scores.is_predicted] == actual).mean(),
                        "auc": roc_auc_score(
                            actual == actual[0], scores.probability[scores["class"] == actual[0]]
                        ),
                    }


def benchmark_heart(directory: Path, repeats: int) -> None:
    table = load_table(directory, "heart_cleveland")
    folds = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=repeats, random_state=0)
    rows = [
        row
        for training_rows, test_rows in folds.split(table, table[TARGET])
        for row in evaluate_fold(table.iloc[training_rows], table.iloc[test_rows])
    ]
    by_method = pd.DataFrame(rows).groupby(["method", "members"], sort=False)
    # Repeats reuse the same rows, so they do not shrink the error: it is that of one round of folds.
    errors = (by_method.std() / FOLDS**0.5).add_suffix("_se")
    summary = by_method.mean().join(errors)[["accuracy", "accuracy_se", "auc", "auc_se"]]
    print_markdown(f"heart_cleveland, {repeats} × {FOLDS}-fold cross-validation", summary.reset_index())


def score_in_sql(connection: duckdb.DuckDBPyConnection, query: str, column: str) -> pd.Series:
    connection.execute(f"CREATE OR REPLACE TABLE scored AS {query}")
    return connection.table("scored").select(column).df()[column]


@contextmanager
def call_on_timeout(seconds: float, callback: Callable[[], object]) -> Iterator[None]:
    (timer := threading.Timer(seconds, callback)).start()
    try:
        yield
    finally:
        timer.cancel()


def benchmark_orbital(
    options: dict, training: tuple[Any, Any], rows: pd.DataFrame, actual: pd.Series, limit: float
) -> dict:
    """The forest is fitted again in the peers' process, whose scikit-learn cannot read this one's."""
    with start_process() as process, call_on_timeout(limit, process.kill):
        try:
            send_request(process, "fit_forest", *training, options)
            pickle.load(process.stdout)
            send_request(process, "export_orbital", list(rows))
            query, export_seconds = pickle.load(process.stdout)
        except EOFError:
            return {"note": f"writing the SQL failed, or was stopped after {limit:g} s"}
    note = f"SQL written in {export_seconds:.1f} s"
    with duckdb.connect() as connection, call_on_timeout(limit, connection.interrupt):
        connection.execute("SET max_expression_depth = 100000")
        connection.from_df(rows).create("new_rows")
        try:
            predictions, seconds = time_call(score_in_sql, connection, query, "output_label")
        except duckdb.Error:
            return {"note": f"{note}; running it failed, or was stopped after {limit:g} s"}
    return {"score_seconds": seconds, "accuracy": (predictions == actual).mean(), "note": note}


def benchmark_speed(directory: Path, trees: int, rows: int | None, limit: float) -> None:
    table = load_table(directory, "flights")
    table[TARGET] = pd.factorize(table[TARGET], sort=True)[0]
    train, test = split_table(table.sample(rows, random_state=0) if rows else table)
    with duckdb.connect() as connection:
        connection.from_df(train).create("train")
        connection.from_df(test).create("test")
        model, fit_seconds = time_call(
            awps.fit, "train", TARGET, name="m", db=connection, method="forest", trees=trees
        )
        query = f"SELECT predicted_{TARGET} AS answer FROM awps_m.predict('test')"
        predictions, score_seconds = time_call(score_in_sql, connection, query, "answer")
        leaves = len(model.view("nodes")) // trees + 1
    results = [
        {
            "forest": "ours",
            "leaves_a_tree": leaves,
            "fit_seconds": fit_seconds,
            "score_seconds": score_seconds,
            "accuracy": (predictions == test[TARGET]).mean(),
            "note": "the predict macro",
        }
    ]
    # Categories as ordinals: one column each, as we have, and the faster way for both peers.
    encoding = build_encoder(train, ordinal=True)
    encoded, encoding_seconds = time_call(encoding.fit_transform, train)
    new_rows = pd.DataFrame(encoding.transform(test)).add_prefix("x").astype(float)
    same_size = {"max_leaf_nodes": max(leaves, 2), "max_samples": min(len(train), 20_000)}
    for name, options in (("scikit-learn, defaults", {}), ("scikit-learn, our size", same_size)):
        forest = RandomForestClassifier(trees, n_jobs=-1, random_state=0, **options)
        _, fit_seconds = time_call(forest.fit, encoded, train[TARGET])
        predictions, score_seconds = time_call(forest.predict, new_rows.to_numpy())
        leaves = int(sum(tree.get_n_leaves() for tree in forest.estimators_)) // trees
        results.append(
            {
                "forest": name,
                "leaves_a_tree": leaves,
                "fit_seconds": encoding_seconds + fit_seconds,
                "score_seconds": score_seconds,
                "accuracy": (predictions == test[TARGET]).mean(),
                "note": "scores rows already encoded",
            }
        )
    training = encoded, train[TARGET].to_numpy()
    in_sql = benchmark_orbital(forest.get_params(), training, new_rows, test[TARGET], limit)
    results.append({"forest": "orbital, our size", "leaves_a_tree": leaves, **in_sql})
    print_markdown(f"flights: {trees} trees, {len(train):,} rows to fit and {len(test):,} to score", results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("parts", nargs="*", default=["heart", "speed"], help="heart, speed or both")
    parser.add_argument("--repeats", type=int, default=3, help="heart: rounds of cross-validation")
    parser.add_argument("--trees", type=int, default=100, help="speed: trees in each forest")
    parser.add_argument("--rows", type=int, help="speed: use only this many rows")
    parser.add_argument("--time-limit", type=float, default=600, help="speed: seconds for each orbital step")
    options = parser.parse_args()
    if unknown := set(options.parts) - {"heart", "speed"}:
        parser.error(f"unknown part {unknown.pop()}")
    warnings.simplefilter("ignore")
    if "heart" in options.parts:
        benchmark_heart(options.directory, options.repeats)
    if "speed" in options.parts:
        benchmark_speed(options.directory, options.trees, options.rows, options.time_limit)


if __name__ == "__main__":
    main()
