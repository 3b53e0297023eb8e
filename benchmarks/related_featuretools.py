"""Times featuretools on one task of related.py, in an environment of its own, and prints JSON.

It computes the cutoffs in a random order until the time limit, and extrapolates to all of them.
"""

import json
import sys
import time
import warnings
from typing import Any

import featuretools as ft
import numpy as np
import pandas as pd
import pyarrow.parquet as pq

# The aggregates that awps-sql has too. featuretools gets no windows.
PRIMITIVES = ["count", "sum", "mean", "percent_true", "time_since_first", "time_since_last"]


def read_table(path: str) -> pd.DataFrame:
    table = pq.read_table(path).to_pandas(date_as_object=False)
    for name in table.select_dtypes("datetimetz"):
        table[name] = table[name].dt.tz_convert(None)
    return table.astype(dict.fromkeys(table.select_dtypes("datetime"), "datetime64[ns]"))


def build_entity_set(task: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Any:
    """featuretools relates labels and events through a parent table, which a lookup is or their keys make."""
    entities = ft.EntitySet("task")

    def add_table(name: str, rows: pd.DataFrame, index: str) -> None:
        types = dict.fromkeys(rows.select_dtypes("object"), "Categorical")
        entities.add_dataframe(
            rows, name, index, types, make_index=index not in rows, time_index=task["times"].get(name)
        )

    add_table("labels", tables["labels"].drop(columns=["class", "split", "as_of"]), "label_id")
    detail_keys = {parent: key for parent, _, _, key in task["links"] if parent != "labels"}
    for key in dict.fromkeys(key for parent, _, _, key in task["links"] if parent == "labels"):
        links = [(direction, table) for parent, direction, table, on in task["links"] if on == key]
        keys = [tables[name][key] for name in ("labels", *(table for _, table in links))]
        rows = pd.concat(keys).dropna().drop_duplicates().to_frame()
        for lookup in (table for direction, table in links if direction == ">"):
            rows = rows.merge(tables[lookup], how="left", on=key)
        add_table(f"{key}_entities", rows, key)
        for child in ("labels", *(table for direction, table in links if direction == "<")):
            if child not in entities.dataframe_dict:
                add_table(child, tables[child], detail_keys.get(child, "event_id"))
            entities.add_relationship(f"{key}_entities", key, child, key)
    for parent, _, table, key in task["links"]:
        if parent != "labels":
            add_table(table, tables[table], "detail_id")
            entities.add_relationship(parent, key, table, key)
    return entities


def main() -> None:
    warnings.simplefilter("ignore")
    task, time_limit = json.loads(sys.argv[1]), float(sys.argv[2])
    tables = {name: read_table(path) for name, path in task["paths"].items()}
    entities = build_entity_set(task, tables)
    has_details = any(parent != "labels" for parent, *_ in task["links"])
    features = ft.dfs(
        entityset=entities,
        target_dataframe_name="labels",
        agg_primitives=PRIMITIVES,
        trans_primitives=[],
        max_depth=2 + has_details,
        drop_contains=["(labels"],
        features_only=True,
    )
    cutoffs = pd.DataFrame({"instance_id": tables["labels"].index, "time": tables["labels"]["as_of"]})
    times = np.random.default_rng(0).permutation(cutoffs["time"].unique())
    # Several cutoffs share a call, so that its fixed cost does not count for each.
    done_count, started = 0, time.perf_counter()
    for batch in np.array_split(times, min(len(times), 30)):
        rows = cutoffs[cutoffs["time"].isin(batch)]
        ft.calculate_feature_matrix(features, entities, cutoff_time=rows, include_cutoff_time=False)
        done_count += len(batch)
        if (seconds := time.perf_counter() - started) > time_limit:
            break
    fraction = done_count / len(times)
    print(json.dumps({"feature_count": len(features), "fraction": fraction, "seconds": seconds / fraction}))


if __name__ == "__main__":
    main()
