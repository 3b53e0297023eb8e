"""Raw free text and timestamps, against peers that are given engineered features.

python benchmarks/columns.py DIRECTORY [--benchmarks banking77,bird_strikes,timestamps]

Scoring is timed from a DuckDB table into a DuckDB table, on the test rows repeated.
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from common import TARGET, load_table, print_markdown, split_table, time_call
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import awps_sql as awps

PUBLISHED_TRAINING_ROWS, SCORED_ROWS = 10_003, 200_000
Rows = list[dict[str, Any]]


def measure_quality(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    with awps.fit(train, TARGET) as model:
        metrics = model.evaluate(test).drop_duplicates("metric").set_index("metric").value
        results = {"accuracy": 100 * metrics["accuracy"], "AUC": metrics["roc_auc"]}
        shares = [100 * model.predict(rows).is_outlier.mean() for rows in (train, test)]
        return results | dict(zip(("outliers in training", "outliers in test"), shares, strict=True))


def benchmark_banking77(directory: Path) -> Rows:
    table = load_table(directory, "banking77")
    train, test = table[:PUBLISHED_TRAINING_ROWS], table[PUBLISHED_TRAINING_ROWS:]
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    connection.from_df(test[["text"]].iloc[np.arange(SCORED_ROWS) % len(test)]).create("many")

    def score_round_trip(peer: Any) -> None:
        probabilities = peer.predict_proba(connection.table("many").df().text)
        predictions = pd.DataFrame(
            {"predicted": peer.classes_[probabilities.argmax(1)], "confidence": probabilities.max(1)}
        )
        connection.register("answers", predictions)
        connection.execute("CREATE OR REPLACE TABLE scored AS FROM many POSITIONAL JOIN answers")

    model, seconds = time_call(awps.fit, train, TARGET, db=connection)
    accuracy = (model.predict(test)[f"predicted_{TARGET}"] == test[TARGET]).mean()
    scoring = time_call(model.predict, "many", into="scored", replace=True, repeats=2)[1]
    results = [{"method": "graded", "accuracy": 100 * accuracy, "fit": seconds, "scoring": scoring}]
    for name, longest, inverse_penalty in (("words", 1, 10), ("words and pairs", 2, 30)):
        words = TfidfVectorizer(ngram_range=(1, longest), sublinear_tf=True)
        peer = make_pipeline(words, LogisticRegression(C=inverse_penalty, max_iter=1000))
        seconds = time_call(peer.fit, train.text, train[TARGET])[1]
        quality = {"accuracy": 100 * peer.score(test.text, test[TARGET]), "fit": seconds}
        results.append(
            {
                "method": f"TF-IDF of {name}",
                **quality,
                "scoring": time_call(score_round_trip, peer, repeats=2)[1],
            }
        )
    return results


def benchmark_bird_strikes(directory: Path) -> Rows:
    from lightgbm import LGBMClassifier

    train, test = split_table(load_table(directory, "bird_strikes"))
    others = train.drop(columns=[TARGET, "remarks"])
    numbers, categories = list(others.select_dtypes("number")), list(others.select_dtypes(exclude="number"))
    words = TfidfVectorizer(min_df=2).fit(train.remarks.fillna(""))
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1).fit(train[categories])

    def encode_rows(rows: pd.DataFrame) -> Any:
        plain = np.hstack([rows[numbers], codes.transform(rows[categories])])
        return sparse.hstack([plain, words.transform(rows.remarks.fillna(""))], format="csr")

    peer = LGBMClassifier(verbose=-1).fit(encode_rows(train), train[TARGET])
    auc = roc_auc_score(test[TARGET], peer.predict_proba(encode_rows(test))[:, 1])
    return [
        {"method": "graded", "AUC": measure_quality(train, test)["AUC"]},
        {"method": "LightGBM with TF-IDF", "AUC": auc},
    ]


def make_payments(rows: int = 60_000) -> pd.DataFrame:
    """Two years in which fraud is likelier at night, at weekends and for large amounts."""
    random = np.random.default_rng(0)
    at = pd.Timestamp("2023-01-01") + pd.to_timedelta(
        np.sort(random.integers(0, 730 * 86_400, rows)), unit="s"
    )
    amount = random.lognormal(3, 1, rows).round(2)
    logit = -6.5 + 2.5 * (at.hour < 5) + 1.2 * (at.dayofweek >= 5) + 0.5 * np.log(amount)
    is_fraud = random.logistic(size=rows) < logit
    return pd.DataFrame({"at": at, "amount": amount, TARGET: np.where(is_fraud, "fraud", "fine")})


def load_flights(directory: Path) -> pd.DataFrame:
    """With the date and the scheduled departure as one timestamp."""
    table = load_table(directory, "flights")
    hour, minute = divmod(table.sched_dep_time, 100)
    parts = {"year": 2013, "month": table.month, "day": table.day, "hour": hour, "minute": minute}
    derived = ["month", "day", "weekday", "sched_dep_time", "hour", "minute"]
    return table.drop(columns=derived, errors="ignore").assign(at=pd.to_datetime(pd.DataFrame(parts)))


def benchmark_timestamps(directory: Path) -> Rows:
    results = []
    for name, table, shuffle in (
        ("payments, later rows", make_payments(), False),
        ("flights", load_flights(directory), True),
    ):
        engineered = table.assign(hour=table["at"].dt.hour, weekday=table["at"].dt.day_name())
        # As a number, the timestamp gets no parts of its own.
        engineered["at"] = (table["at"] - table["at"].min()).dt.total_seconds()
        for columns, rows in (("raw", table), ("by hand", engineered)):
            results.append(
                {"table": name, "columns": columns, **measure_quality(*split_table(rows, shuffle=shuffle))}
            )
    return results


BENCHMARKS = {
    run.__name__.removeprefix("benchmark_"): run
    for run in (benchmark_banking77, benchmark_bird_strikes, benchmark_timestamps)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--benchmarks", default=",".join(BENCHMARKS))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.benchmarks.split(","):
        print_markdown(name, BENCHMARKS[name](options.directory))


if __name__ == "__main__":
    main()
