"""`graded` beside a 100-tree forest and LightGBM on large tables. All start from the same DataFrame.

python benchmarks/forest.py DIRECTORY [--chart chart.png]
"""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import TARGET, build_encoder, load_table, print_markdown, split_table, time_call
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

import awps_sql as awps


def fit_peer(name: str, train: pd.DataFrame) -> Any:
    model = (
        LGBMClassifier(n_jobs=2, verbose=-1)
        if name == "LightGBM"
        else RandomForestClassifier(n_jobs=2, random_state=0)
    )
    return make_pipeline(build_encoder(train, ordinal=name != "forest"), model).fit(train, train[TARGET])


def benchmark_table(name: str, table: pd.DataFrame, peers: list[str]) -> list[dict[str, Any]]:
    train, test = split_table(table)
    model, fit = time_call(awps.fit, train, TARGET)
    scored, scoring = time_call(model.predict, test, repeats=3)
    results = {"graded": (scored[f"predicted_{TARGET}"], fit, scoring)}
    for other in peers:
        fitted, seconds = time_call(fit_peer, other, train)
        predicted, scoring_seconds = time_call(fitted.predict, test, repeats=3)
        results[other] = (predicted, seconds, scoring_seconds)
    return [
        {
            "table": name,
            "method": method,
            "accuracy": float(np.mean(predicted == test[TARGET])),
            "fit (s)": fit_seconds,
            "scoring (s)": score_seconds,
            "total ÷ ours": (fit_seconds + score_seconds) / (fit + scoring),
            "scoring ÷ ours": score_seconds / scoring,
        }
        for method, (predicted, fit_seconds, score_seconds) in results.items()
    ]


def benchmark_ranking(name: str, table: pd.DataFrame, *, shuffle: bool) -> dict[str, Any]:
    table = table.assign(**{TARGET: table[TARGET] == table[TARGET].value_counts().idxmin()})
    train, test = split_table(table, shuffle=shuffle)
    probabilities = {
        "graded": awps.fit(train, TARGET, positive=True).predict(test).positive_probability.to_numpy(),
        "forest": fit_peer("forest", train).predict_proba(test)[:, 1],
    }
    row: dict[str, Any] = {"table": name, "split": "random" if shuffle else "row order"}
    for method, probability in probabilities.items():
        row[f"{method} AUC"] = float(roc_auc_score(test[TARGET], probability))
        row[f"{method} top 500"] = int(
            test[TARGET].to_numpy()[np.argsort(-probability, kind="stable")[:500]].sum()
        )
    return row


def draw_chart(results: pd.DataFrame, path: Path) -> None:
    from matplotlib import pyplot, ticker

    tables = results.table.unique()
    figure, panels = pyplot.subplots(
        1, len(tables), figsize=(2.6 * len(tables), 3), squeeze=False, layout="constrained"
    )
    for panel, name in zip(panels[0], tables, strict=True):
        for index, row in enumerate(results[results.table == name].to_dict("records")):
            seconds = row["fit (s)"] + row["scoring (s)"]
            panel.scatter(
                seconds,
                100 * row["accuracy"],
                s=55,
                color=f"C{index}",
                marker="os^D"[index],
                label=row["method"],
            )
        middle = 100 * results[results.table == name].accuracy.mean()
        panel.set(
            title=name,
            xscale="log",
            xlim=(0.1, 60),
            ylim=(middle - 2.5, middle + 2.5),
            xlabel="fit + scoring (s)",
        )
        panel.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        panel.grid(alpha=0.3)
    panels[0][0].set_ylabel("accuracy (%)")
    figure.legend(
        *panels[0][0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--tables", default="flights,census_income,adult,connect_4")
    parser.add_argument("--ranking-tables", default="telco_churn,bank_marketing")
    parser.add_argument("--chart", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    peers = ["forest", "forest, ordinal codes", "LightGBM"]
    names = filter(None, options.tables.split(","))
    results = pd.DataFrame(
        [row for name in names for row in benchmark_table(name, load_table(options.directory, name), peers)]
    )
    if len(results):
        print_markdown("Accuracy and time", results)
        print_markdown("Mean accuracy", results.groupby("method").accuracy.mean().reset_index(), 4)
    if options.chart:
        draw_chart(results, options.chart)
    if names := list(filter(None, options.ranking_tables.split(","))):
        tables = {name: load_table(options.directory, name) for name in names}
        print_markdown(
            "Ranking", [benchmark_ranking(n, t, shuffle=s) for n, t in tables.items() for s in (True, False)]
        )


if __name__ == "__main__":
    main()
