"""The AWPS paper's study, redone: our methods and their peers on the same stratified folds of its 40 tables.

python benchmarks/study.py DIRECTORY [--methods graded,paper,pmc] [--peers forest,...] [--save scores.csv]
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from common import TARGET, build_encoder, list_suite, load_table, print_markdown, time_call
from lightgbm import LGBMClassifier
from peer_process import CatBoost
from scipy import stats
from sklearn import metrics
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

import awps_sql as awps

# Name -> the peer with its default settings, and its column in the paper's tables.
PEERS = {
    "sk_knn": (KNeighborsClassifier, "KNN"),
    "sk_tree": (partial(DecisionTreeClassifier, random_state=0), "TREE"),
    "sk_svm": (partial(SVC, probability=True, random_state=0), "SVM"),
    "sk_forest": (partial(RandomForestClassifier, random_state=0), "RF"),
    "sk_mlp": (partial(MLPClassifier, random_state=0), "NN"),
    "sk_naive_bayes": (GaussianNB, "NB"),
    "sk_logistic": (partial(LogisticRegression, max_iter=1000), "LR"),
    "sk_adaboost": (partial(AdaBoostClassifier, random_state=0), "AB"),
    "lightgbm": (partial(LGBMClassifier, n_jobs=1, verbose=-1), None),
    "catboost": (partial(CatBoost, thread_count=1), None),
}


def predict(name: str, train: pd.DataFrame, test: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """The predicted classes, and the probabilities by class."""
    if name in PEERS:
        transform = build_encoder(train, scale=True).fit(train).transform
        peer, rows = PEERS[name][0]().fit(transform(train), train[TARGET]), transform(test)
        return peer.predict(rows), pd.DataFrame(peer.predict_proba(rows), columns=peer.classes_)
    with duckdb.connect(config={"threads": 1}) as connection:
        scores = awps.fit(train, TARGET, db=connection, method=name, estimate=False).scores(test)
    probabilities = scores.pivot(index="row_id", columns="class", values="probability")
    return scores["class"][scores.is_predicted].to_numpy(), probabilities


def measure_quality(
    actual: np.ndarray, predicted: np.ndarray, probabilities: pd.DataFrame
) -> dict[str, float]:
    present = np.unique(actual)
    probabilities = probabilities.reindex(columns=sorted({*probabilities, *present}), fill_value=0.0)
    of_actual = probabilities.to_numpy()[np.arange(len(actual)), probabilities.columns.get_indexer(actual)]

    def compute_mean_auc(rank_by: Any) -> float:
        if len(present) < 2:
            return np.nan
        return float(np.mean([metrics.roc_auc_score(actual == label, rank_by(label)) for label in present]))

    return {
        "accuracy": float(np.mean(actual == predicted)),
        "auc": compute_mean_auc(lambda label: probabilities[label]),
        # The paper's (1 + TP rate - FP rate) / 2 is the AUC of the bare decision.
        "auc_eq15": compute_mean_auc(lambda label: predicted == label),
        "log_loss": float(-np.log(np.maximum(of_actual, 1e-15)).mean()),
    }


def benchmark_table(directory: Path, names: list[str], folds: int, table_name: str) -> list[dict[str, Any]]:
    warnings.simplefilter("ignore")
    table = load_table(directory, table_name)
    table[TARGET] = pd.factorize(table[TARGET], sort=True)[0]
    rows = []
    with threadpool_limits(1):
        for training_rows, test_rows in list(
            StratifiedKFold(10, shuffle=True, random_state=0).split(table, table[TARGET])
        )[:folds]:
            train, test = table.iloc[training_rows], table.iloc[test_rows]
            for name in names:
                predictions, seconds = time_call(predict, name, train, test)
                quality = measure_quality(test[TARGET].to_numpy(), *predictions)
                rows.append({"table": table_name, "method": name, **quality, "seconds": seconds})
    return rows


def print_report(scores: pd.DataFrame, directory: Path) -> None:
    by_table = scores.groupby(["method", "table"]).mean()
    accuracy = by_table.accuracy.unstack("method")
    summary = by_table.groupby("method").mean()
    summary.insert(1, "rank", accuracy.round(9).rank(axis=1, ascending=False).mean())
    if (directory / "published.csv").exists():
        published = pd.read_csv(directory / "published.csv").groupby("metric").mean(numeric_only=True)
        columns = {name: column for name, (_, column) in PEERS.items()} | {"paper": "AWPS"}
        for metric in ("accuracy", "auc"):
            summary[f"published_{metric}"] = summary.index.map(columns).map(published.loc[metric])
    print_markdown(
        f"Means over {len(accuracy)} tables", summary.sort_values("accuracy")[::-1].reset_index(), 4
    )
    if accuracy.shape[1] > 2:
        groups = [accuracy[name] for name in accuracy]
        for test, result in (
            ("ANOVA", stats.f_oneway(*groups)),
            ("Friedman", stats.friedmanchisquare(*groups)),
        ):
            print(f"\n{test} on accuracy: statistic {result.statistic:.2f}, p = {result.pvalue:.2g}")
    for method in accuracy.columns.intersection(["graded", "ensemble"]) if "sk_forest" in accuracy else []:
        lead = accuracy[method] - accuracy.sk_forest
        print(f"\n{method} less sk_forest: {lead.mean():+.4f}, standard error {lead.sem():.4f}")
    print_markdown("Accuracy by table", accuracy.reset_index())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--methods", default="graded,paper,pmc")
    parser.add_argument("--peers", default=",".join(PEERS))
    parser.add_argument("--suite", default="awps")
    parser.add_argument("--folds", type=int, default=10, help="how many of the 10 folds to run")
    parser.add_argument("--jobs", type=int, default=2, help="tables at a time, each on one thread")
    parser.add_argument(
        "--save", type=Path, help="keep each fold's scores here; methods already in it are not rerun"
    )
    options = parser.parse_args()
    kept = (
        pd.read_csv(options.save) if options.save and options.save.exists() else pd.DataFrame({"method": []})
    )
    requested = f"{options.methods},{options.peers}".split(",")
    names = [name for name in requested if name and name not in set(kept.method)]
    tables = sorted(
        list_suite(options.directory, options.suite),
        key=lambda name: -load_table(options.directory, name).size,
    )
    with ProcessPoolExecutor(options.jobs) as pool:
        results = pool.map(partial(benchmark_table, options.directory, names, options.folds), tables)
        scores = pd.concat([kept, *map(pd.DataFrame, results)])
    if options.save:
        scores.to_csv(options.save, index=False)
    print_report(scores, options.directory)


if __name__ == "__main__":
    main()
