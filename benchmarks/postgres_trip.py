"""Scores flights table to table in PostgreSQL, beside the trip through pandas and a boosting library.

    python benchmarks/postgres_trip.py DATASETS [--scoring-only]

A peer reads the table by COPY, predicts, and writes all its columns back by COPY with the answers. Each
scoring time is the best of three, and psql's includes starting the program. It starts its own server, with
PostgreSQL's default settings. With --scoring-only, the model is fitted in DuckDB and copied over, and
CatBoost is left out.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import psycopg
from boosting import Peer
from common import TARGET, print_markdown, time_call
from engines import SCORED, build_accuracy_query, copy_in, copy_out, split_flights

import awps_sql as awps

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.servers import find_postgres_program, start_postgres

REPEATS = 3
AWPS_INTERFACES = ("awps-sql from Python", "awps-sql from psql")

# Scores the table of this name into a new table `scored`.
Scorer = Callable[[str], object]


def build_awps_scorers(url: str, model: awps.Model) -> tuple[Scorer, Scorer]:
    outputs = f"predicted_{TARGET}, predicted_confidence, positive_probability"

    def score_with_psql(table: str) -> None:
        query = f"CREATE TABLE scored AS SELECT (input_row).*, {outputs} FROM awps_m.predict(NULL::{table})"
        subprocess.run([find_postgres_program("psql"), "-Xq", "-c", query, url], check=True)

    return (lambda table: model.predict(table, into="scored")), score_with_psql


def build_peer_scorer(connection: Any, name: str) -> Scorer:
    peer = Peer(name, copy_out(connection, "train"))

    def score(table: str) -> None:
        rows = copy_out(connection, table)
        probabilities = peer.model.predict_proba(peer.encode(rows))
        rows[f"predicted_{TARGET}"] = peer.classes[probabilities.argmax(axis=1)]
        rows["predicted_confidence"] = probabilities.max(axis=1)
        copy_in(connection, "scored", rows)

    return score


def measure_scorer(connection: Any, score: Scorer, tables: dict[str, pd.DataFrame]) -> dict[str, float]:
    best_seconds = {}
    for table in SCORED:
        times = []
        for _ in range(REPEATS):
            connection.execute("DROP TABLE IF EXISTS scored")
            times.append(time_call(score, table)[1])
        assert connection.execute("SELECT count(*) FROM scored").fetchone() == (len(tables[table]),)
        best_seconds[table] = min(times)
    return best_seconds | {
        "accuracy": float(connection.execute(build_accuracy_query("scored")).fetchone()[0])
    }


def run_benchmark(tables: dict[str, pd.DataFrame], scoring_only: bool) -> dict[str, dict[str, float]]:
    with start_postgres() as url, psycopg.connect(url, autocommit=True) as connection:
        for name, table in tables.items():
            copy_in(connection, name, table)
        connection.execute("VACUUM ANALYZE " + ", ".join(tables))
        if scoring_only:
            model, fit = awps.fit(tables["train"], TARGET, name="m").copy(url), float("nan")
        else:
            model, fit = time_call(awps.fit, "train", TARGET, name="m", db=url)
        with model:
            results = {
                name: {"fit": fit} | measure_scorer(connection, score, tables)
                for name, score in zip(AWPS_INTERFACES, build_awps_scorers(url, model), strict=True)
            }
        for name in ("LightGBM",) if scoring_only else ("LightGBM", "CatBoost"):
            score, fit = time_call(build_peer_scorer, connection, name)
            results[name] = {"fit": fit} | measure_scorer(connection, score, tables)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path, help="the directory that holds large/flights.parquet")
    parser.add_argument("--scoring-only", action="store_true")
    parser.add_argument("--rows", type=int, help="cut the table to this many rows before the split")
    options = parser.parse_args()

    tables = split_flights(options.datasets, options.rows)
    results = run_benchmark(tables, options.scoring_only)
    titles = {"fit": f"fit {len(tables['train']):,}"} | {
        name: f"score {len(tables[name]):,}" for name in SCORED
    }
    seconds = [
        {"": name} | {titles.get(key, key): value for key, value in row.items()}
        for name, row in results.items()
    ]
    print_markdown("Seconds", seconds)
    ratios = []
    for name in AWPS_INTERFACES:
        awps_times, row = results[name], dict[str, Any]({"": name})
        row |= {
            f"{titles[table]}, LightGBM": results["LightGBM"][table] / awps_times[table] for table in SCORED
        }
        if peer := results.get("CatBoost"):
            row["fit and score, CatBoost"] = (peer["fit"] + peer["test"]) / (
                awps_times["fit"] + awps_times["test"]
            )
        ratios.append(row)
    print_markdown("The peer's time divided by ours", ratios, 2)


if __name__ == "__main__":
    main()
