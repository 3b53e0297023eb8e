"""Features from related tables: accuracy beside LightGBM, speed beside featuretools, and growth with size.

python benchmarks/related.py DATASETS [--parts accuracy,speed,scale] [--tasks a,b] [--featuretools PYTHON]

DATASETS/relational/manifest.csv lists the tasks. In its keys, a>b:key is a lookup, and a<b:key gives many
rows of b per row of a. PYTHON is an interpreter that has featuretools and pyarrow.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import duckdb
import pandas as pd
from common import TARGET, print_markdown, time_call
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score

import awps_sql as awps
from awps_sql.engines import connect
from awps_sql.related.tables import RelatedConfig
from awps_sql.sources import FileOptions, open_source
from awps_sql.training.related import add_features
from awps_sql.training.roles import ColumnRoles

TRAINING_ROWS = "SELECT * EXCLUDE (split) FROM labels WHERE split = 'train'"
LIGHTGBM_OPTIONS = {
    "n_estimators": 300,
    "learning_rate": 0.03,
    "num_leaves": 8,
    "min_child_samples": 50,
    "colsample_bytree": 0.5,
    "subsample": 0.7,
    "subsample_freq": 1,
    "reg_lambda": 10,
    "random_state": 0,
    "verbose": -1,
}
# Events, entities, and as-of dates per entity.
SCALE_CASES = (
    (2_000_000, 10_000, 10),
    (2_000_000, 1_000, 100),
    (2_000_000, 250, 400),
    (20_000_000, 1_000_000, 1),
    (20_000_000, 10_000, 100),
)


def read_tasks(directory: Path) -> dict[str, dict[str, Any]]:
    return {
        row.task: {
            "paths": {name: str(directory / row.task / f"{name}.parquet") for name in row.tables.split()},
            "links": re.findall(r"(\w+)([<>])(\w+):(\w+)", row.keys),
            "times": dict(column.split(".") for column in row.time_columns.split()),
        }
        for row in pd.read_csv(directory / "manifest.csv").itertuples()
    }


def open_task(task: dict[str, Any], **settings: Any) -> tuple[Any, list[Any]]:
    """A database with the task's tables, and the related tables of its labels."""
    connection, related = duckdb.connect(config=settings), []
    for name, path in task["paths"].items():
        connection.read_parquet(path).create(name)
    for parent, direction, table, key in task["links"]:
        if parent == "labels" and direction == ">":
            related.append(awps.Lookup(table, key))
        elif parent == "labels":
            details = [awps.Details(child, on) for each, _, child, on in task["links"] if each == table]
            related.append(awps.Events(table, key, task["times"][table], related=details))
    return connection, related


def measure_accuracy(task: dict[str, Any]) -> dict[str, Any]:
    """LightGBM gets the columns that the model reads: the labels' own, and the features."""
    connection, related = open_task(task)
    model = awps.fit(TRAINING_ROWS, TARGET, db=connection, as_of="as_of", related=related)
    scored, rows = model.predict("FROM labels WHERE split = 'test'"), model.features("labels")
    attributes = rows[model.fitted.attribute_columns]
    attributes = attributes.astype(dict.fromkeys(attributes.select_dtypes(exclude="number"), "category"))
    attributes.columns = [f"column_{index}" for index in range(attributes.shape[1])]
    is_test = rows["split"] == "test"
    peer = LGBMClassifier(**LIGHTGBM_OPTIONS, n_jobs=1).fit(attributes[~is_test], rows[TARGET][~is_test])
    return {
        "features": len(model.list_features()),
        "awps": roc_auc_score(
            scored[TARGET].astype(str) == model.info["positive_class"], scored["positive_probability"]
        ),
        "LightGBM": roc_auc_score(rows[TARGET][is_test], peer.predict_proba(attributes[is_test])[:, 1]),
    }


def select_features(connection: Any, source: str, related: list[Any]) -> None:
    """What `fit` does before it encodes: it lists the candidates, selects, and computes the selected."""
    engine = connect(connection)
    with engine.open_transaction():
        opened = open_source(engine, source, [], FileOptions())
        add_features(engine, opened, ColumnRoles(TARGET), RelatedConfig.create("as_of", related))


def measure_speed(task: dict[str, Any], python: str, time_limit: float) -> dict[str, Any]:
    """On one thread, for all label rows. featuretools' time is extrapolated if it reaches the limit."""
    connection, related = open_task(task, threads=1)
    model = awps.fit(
        TRAINING_ROWS, TARGET, db=connection, as_of="as_of", related=related, method="naive_bayes"
    )
    _, build_seconds = time_call(model.features, "labels", into="features")
    _, selection_seconds = time_call(
        select_features, connection, "SELECT * EXCLUDE (split) FROM labels", related
    )
    command = [
        python,
        str(Path(__file__).with_name("related_featuretools.py")),
        json.dumps(task),
        str(time_limit),
    ]
    peer = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)
    return {
        "features": len(model.list_features()),
        "build s": build_seconds,
        "select and build s": selection_seconds,
        "featuretools features": peer["feature_count"],
        "fraction of cutoffs": peer["fraction"],
        "featuretools s": peer["seconds"],
        "build speedup": peer["seconds"] / build_seconds,
        "select and build speedup": peer["seconds"] / selection_seconds,
    }


def measure_scale(event_count: int, entity_count: int, date_count: int) -> dict[str, Any]:
    """The label depends on an entity's recent events, and the fit is on 5,000 of the labels."""
    with tempfile.TemporaryDirectory() as directory, duckdb.connect(Path(directory) / "scale.duckdb") as db:
        db.execute(f"""
            SET memory_limit = '2GB';
            CREATE TABLE events AS SELECT
                CAST(hash(range, 1) % {entity_count} AS BIGINT) AS id,
                TIMESTAMP '2022-01-01' + to_seconds(CAST(hash(range, 2) % (900 * 86400) AS BIGINT)) AS time,
                hash(range, 3) % 10000 / 100 AS amount,
                ['web', 'shop', 'app'][CAST(1 + hash(range, 4) % 3 AS INTEGER)] AS channel
            FROM range({event_count});
            CREATE TABLE labels AS SELECT
                e.range AS id, TIMESTAMP '2024-06-01' - to_days(CAST(d.range AS INTEGER)) AS as_of
            FROM range({entity_count}) AS e, range({date_count}) AS d;
            CREATE TABLE training AS SELECT
                l.*, (
                    SELECT coalesce(avg(e.amount), 50) FROM events AS e
                    WHERE e.id = l.id AND e.time < l.as_of AND e.time >= l.as_of - INTERVAL 30 DAY
                ) + hash(l.id, l.as_of) % 20 > 60 AS "{TARGET}"
            FROM (FROM labels ORDER BY hash(id, as_of) LIMIT 5000) AS l;
        """)
        related = [awps.Events("events", "id", "time")]
        model, fit_seconds = time_call(
            awps.fit, "training", TARGET, db=db, as_of="as_of", related=related, method="naive_bayes"
        )
        row_count, seconds = time_call(model.features, "labels", into="features")
        sizes = {"events": event_count, "labels": int(row_count), "dates per entity": date_count}
        return sizes | {"features": len(model.list_features()), "fit s": fit_seconds, "build s": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path)
    parser.add_argument("--parts", default="accuracy,speed,scale")
    parser.add_argument("--tasks")
    parser.add_argument("--featuretools", default=sys.executable)
    parser.add_argument("--time-limit", type=float, default=12, help="featuretools' seconds per task")
    options = parser.parse_args()
    warnings.simplefilter("ignore", awps.AwpsWarning)
    tasks, parts = read_tasks(options.datasets / "relational"), options.parts.split(",")
    tasks = {name: tasks[name] for name in options.tasks.split(",")} if options.tasks else tasks
    if "accuracy" in parts:
        rows = [{"task": name, **measure_accuracy(task)} for name, task in tasks.items()]
        means = pd.DataFrame(rows)[["awps", "LightGBM"]].mean().to_dict()
        print_markdown("Test AUC", [*rows, {"task": "mean", "features": "", **means}])
    if "speed" in parts:
        rows = [
            {"task": name, **measure_speed(task, options.featuretools, options.time_limit)}
            for name, task in tasks.items()
        ]
        means = {key: geometric_mean(row[key] for row in rows) for key in rows[0] if key.endswith("speedup")}
        print_markdown("Speed", [*rows, dict.fromkeys(rows[0], "") | {"task": "geometric mean", **means}], 2)
    if "scale" in parts:
        print_markdown("Scale, under memory_limit='2GB'", [measure_scale(*case) for case in SCALE_CASES], 1)


if __name__ == "__main__":
    main()
