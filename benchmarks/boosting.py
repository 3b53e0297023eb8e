"""`graded` beside LightGBM, XGBoost and CatBoost, each at its defaults, in one run.

python benchmarks/boosting.py DIRECTORY [--tables flights,adult] [--methods graded,LightGBM] [--scored-rows N]

`--methods` also takes `logistic`, a one-hot logistic regression, for tables with no missing number.
Each learns from three quarters of a table and is measured on the rest. Scoring is timed from a DuckDB table
into a DuckDB table, on the test rows repeated: a peer's round trip reads them into pandas, codes the
categories, predicts and writes back. A table named as `kropt:3000` learns from only that many rows.
"""

import argparse
import sys
import warnings
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from common import TARGET, load_table, print_markdown, split_table, time_call
from peer_process import CatBoost
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import awps_sql as awps

MID = "flights,census_income,adult,connect_4,bank_marketing,nursery,telco_churn,letter,kropt,fars,diamonds"
FURTHER = "magic,penbased,satimage,ring,splice,movies,marriages,computer_jobs,phone_churn,hotel_guests"
VARIED = (
    "protein,grid_stability,wine_quality,texture,income_band,magic,satimage,credit_status,phone_churn,"
    "hotel_guests,crash_deaths,storms,health_cover,rodent_species"
)
# Generated tables, and the positive class's share of each.
RARE = {"one_in_100": 0.01, "one_in_1000": 0.001}
# Generated tables, and the class count of each.
MANY_CLASSES = {"classes_48": 48, "classes_100": 100, "classes_500": 500}
SUITES = {
    "mid": MID,
    "further": FURTHER,
    "varied": VARIED,
    "rare": ",".join(["power_failures", *RARE]),
    "classes": ",".join(MANY_CLASSES),
}
PEERS = ("LightGBM", "XGBoost", "CatBoost")


class Peer:
    """Reads categories and text as ordinal codes, and times as numbers."""

    def __init__(self, name: str, train: pd.DataFrame) -> None:
        rows = train.drop(columns=TARGET)
        self.categories = {
            c: pd.Index(sorted(rows[c].dropna().unique()))
            for c in rows.select_dtypes(exclude=["number", "datetime"])
        }
        self.columns = list(rows)
        self.classes, labels = np.unique(train[TARGET], return_inverse=True)
        self.model = make_peer(name, [self.columns.index(c) for c in self.categories]).fit(
            self.encode(rows), labels
        )

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        codes = {name: categories.get_indexer(rows[name]) for name, categories in self.categories.items()}
        codes |= {name: rows[name].astype("int64") for name in rows.select_dtypes("datetime")}
        return rows[self.columns].assign(**codes).to_numpy(np.float32, na_value=np.nan)

    def score_round_trip(self, connection: duckdb.DuckDBPyConnection, table: str = "many") -> float:
        """Returns the seconds of the bare `predict`."""
        rows = connection.table(table).df()
        probabilities, seconds = time_call(self.model.predict_proba, self.encode(rows))
        predictions = pd.DataFrame(
            {"predicted": self.classes[probabilities.argmax(1)], "confidence": probabilities.max(1)}
        )
        connection.register("answers", predictions)
        connection.execute(f"CREATE OR REPLACE TABLE scored AS FROM {table} POSITIONAL JOIN answers")
        return seconds


def make_peer(name: str, category_indexes: list[int]) -> Any:
    if name == "LightGBM":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(verbose=-1)
    if name == "XGBoost":
        from xgboost import XGBClassifier

        return XGBClassifier()
    if name == "logistic":
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), category_indexes), remainder=StandardScaler()
        )
        return make_pipeline(encoder, LogisticRegression(max_iter=300))
    return CatBoost()


def make_rare_table(share: float, rows: int = 200_000) -> pd.DataFrame:
    """The odds rise with one number, in the tail of another, and where two columns meet."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 8))).add_prefix("n")
    table["kind"] = random.choice(list("abcdefgh"), rows)
    odds = np.exp(1.2 * table.n0 + 2.5 * (table.n1 > 2) + 2.5 * ((table.n2 > 0.5) & (table.kind < "c")))
    return table.assign(**{TARGET: np.where(random.random(rows) < share * odds / odds.mean(), "yes", "no")})


def make_class_table(class_count: int, rows: int = 16_000) -> pd.DataFrame:
    """Each class has two usual vendors and a center among four numbers. Class sizes follow a power law."""
    random = np.random.default_rng(0)
    shares = 1 / np.sqrt(np.arange(1, class_count + 1))
    labels = random.choice(class_count, rows, p=shares / shares.sum())
    usual = random.integers(0, class_count, (class_count, 2))[labels, random.integers(0, 2, rows)]
    vendors = np.where(random.random(rows) < 0.85, usual, random.integers(0, class_count, rows))
    numbers = random.normal(size=(class_count, 4))[labels] + random.normal(size=(rows, 4))
    columns = {"vendor": [f"v{n}" for n in vendors], TARGET: [f"c{n}" for n in labels]}
    return pd.DataFrame(numbers).add_prefix("n").assign(**columns)


def load_or_generate(directory: Path, name: str) -> pd.DataFrame:
    if name in MANY_CLASSES:
        return make_class_table(MANY_CLASSES[name])
    return make_rare_table(RARE[name]) if name in RARE else load_table(directory, name.partition(":")[0])


def measure_quality(classes: np.ndarray, probabilities: np.ndarray, labels: pd.Series) -> dict[str, float]:
    is_true = labels.to_numpy()[:, None] == classes
    metrics = {
        "accuracy": 100 * is_true[np.arange(len(labels)), probabilities.argmax(1)].mean(),
        "log loss": -np.log(np.maximum((probabilities * is_true).sum(1), 1e-15)).mean(),
    }
    if len(classes) == 2:
        rare = is_true.sum(0).argmin()
        metrics["average precision"] = average_precision_score(is_true[:, rare], probabilities[:, rare])
        metrics["predicted ÷ actual"] = probabilities[:, rare].sum() / is_true[:, rare].sum()
    return metrics


def run_graded(
    connection: duckdb.DuckDBPyConnection, train: pd.DataFrame, test: pd.DataFrame, scores_many: bool
) -> dict:
    model, seconds = time_call(awps.fit, train, TARGET, db=connection, name="m")
    probabilities = model.scores(test).pivot(index="row_id", columns="class", values="probability")
    metrics = measure_quality(probabilities.columns.to_numpy(), probabilities.to_numpy(), test[TARGET]) | {
        "fit": seconds
    }
    if scores_many:
        metrics["scoring"] = time_call(model.predict, "many", into="scored", replace=True)[1]
        metrics["macro"] = time_call(
            connection.execute, "CREATE OR REPLACE TABLE scored AS FROM awps_m.predict('many')"
        )[1]
    return metrics | {"model": next(note for note in model.notes if note.startswith("The model has"))}


def benchmark_table(
    name: str, table: pd.DataFrame, methods: list[str], scored_rows: int
) -> list[dict[str, Any]]:
    train, test = split_table(table)
    train = train[: int(name.partition(":")[2] or len(train))]
    results = []
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.from_df(test.drop(columns=TARGET).iloc[np.arange(scored_rows) % len(test)]).create("many")
        for method in methods:
            if method == "graded":
                metrics = run_graded(connection, train, test, bool(scored_rows))
            else:
                peer, seconds = time_call(Peer, method, train)
                metrics = measure_quality(
                    peer.classes, peer.model.predict_proba(peer.encode(test)), test[TARGET]
                )
                metrics["fit"] = seconds
                if scored_rows:
                    metrics["bare predict"], metrics["scoring"] = time_call(peer.score_round_trip, connection)
            results.append({"table": name, "method": method, **metrics})
            print(
                {key: round(v, 3) if isinstance(v, float) else v for key, v in results[-1].items()},
                file=sys.stderr,
            )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--tables", default="mid", help="mid, varied, further, rare, classes, or names")
    parser.add_argument("--methods", default=",".join(("graded", *PEERS)))
    parser.add_argument("--scored-rows", type=int, default=1_000_000)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    methods, names = options.methods.split(","), SUITES.get(options.tables, options.tables).split(",")
    results = pd.DataFrame(
        [
            row
            for name in names
            for row in benchmark_table(
                name, load_or_generate(options.directory, name), methods, options.scored_rows
            )
        ]
    )
    times = ("fit", "scoring", "macro", "bare predict")
    for measure in results.columns.drop(["table", "method", "model"], errors="ignore"):
        wide = results.pivot(index="table", columns="method", values=measure).loc[names, methods]
        wide = wide.dropna(how="all").dropna(how="all", axis="columns")
        wide.loc["geometric mean" if measure in times else "mean"] = (
            np.exp(np.log(wide).mean()) if measure in times else wide.mean()
        )
        print_markdown(measure, wide.reset_index(), 2 if measure in (*times, "accuracy") else 3)


if __name__ == "__main__":
    main()
