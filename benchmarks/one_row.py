"""Times the scoring of one row, on generated tables of 20 and 200 columns.

    python benchmarks/one_row.py [--engines duckdb postgres] [--columns 20 200] [--rows 20000]

In DuckDB it times Python's `predict` and the stored macro. In PostgreSQL it times `predict(row)` and
`predict_reasons(row)` beside a lookup by primary key, all as prepared statements over loopback. It starts its
own server, with PostgreSQL's default settings. Each time is the median of the calls after the first, and each
call scores another row.
"""

import argparse
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from common import TARGET, print_markdown, time_call

import awps_sql as awps

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.engine_clients import PostgresClient
from support.servers import start_postgres

DUCKDB_CALLS, POSTGRES_CALLS = 15, 200


def generate_table(row_count: int, column_count: int) -> pd.DataFrame:
    """Every fifth column is a category. The label depends on 16 columns, some of them in pairs."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(row_count, column_count))
    columns: dict[str, Any] = {"id": np.arange(row_count)}
    for index, values in enumerate(numbers.T):
        categories = np.array(list("abcdefgh"))[np.digitize(values, np.linspace(-1.5, 1.5, 7))]
        columns[f"x{index}"] = categories if index % 5 == 4 else values.round(3)
    logits = numbers[:, :8].sum(axis=1) / 2 + (numbers[:, 8:12] * numbers[:, 12:16]).sum(axis=1)
    return pd.DataFrame(columns | {TARGET: logits + random.logistic(size=row_count) > 0})


def time_rows(score: Callable[[int], object], call_count: int) -> dict[str, float]:
    first, *others = (1000 * time_call(score, row_id)[1] for row_id in range(call_count + 1))
    return {"first call, ms": first, "later calls, ms": statistics.median(others)}


def measure_duckdb(con: Any, model: awps.Model) -> list[dict[str, Any]]:
    frame = con.sql(f"FROM customers WHERE id <= {DUCKDB_CALLS} ORDER BY id").df()
    for row_id in frame.id:
        con.execute(f"CREATE TABLE row_{row_id} AS FROM customers WHERE id = {row_id}")
    scorers = {
        "Python, a frame": lambda row_id: model.predict(frame[row_id : row_id + 1]),
        "Python, a table": lambda row_id: model.predict(f"row_{row_id}"),
        "the macro": lambda row_id: con.execute(f"FROM awps_m.predict('row_{row_id}')").fetchall(),
    }
    return [{"call": name, **time_rows(score, DUCKDB_CALLS)} for name, score in scorers.items()]


def measure_postgres(con: Any, model: awps.Model, url: str) -> list[dict[str, Any]]:
    client = PostgresClient(url)
    table = client.copy_table(con, "customers")
    client.execute(f"ALTER TABLE {table} ADD PRIMARY KEY (id); ANALYZE {table}")
    model.copy(url, replace=True).close()
    rows, outputs = f"{table} AS c", f"p.predicted_{TARGET}, p.positive_probability"
    queries = {
        "lookup by primary key": f"SELECT c.id, c.{TARGET} FROM {rows}",
        "predict(row)": f"SELECT {outputs} FROM {rows}, awps_m.predict(c) AS p",
        "predict_reasons(row)": f"SELECT {outputs}, p.reasons FROM {rows}, awps_m.predict_reasons(c) AS p",
    }

    def fetch_row(query: str, row_id: int) -> None:
        [_] = client.connection.execute(f"{query} WHERE c.id = %s", [row_id], prepare=True)

    with client.connection:
        times = {
            name: time_rows(partial(fetch_row, query), POSTGRES_CALLS) for name, query in queries.items()
        }
    lookup = times["lookup by primary key"]["later calls, ms"]
    return [{"call": name, **row, "× lookup": row["later calls, ms"] / lookup} for name, row in times.items()]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--engines", nargs="+", choices=["duckdb", "postgres"], default=["duckdb", "postgres"]
    )
    parser.add_argument("--columns", nargs="+", type=int, default=[20, 200], help="each at least 16")
    parser.add_argument("--rows", type=int, default=20_000, help="training rows")
    arguments = parser.parse_args()
    for column_count in arguments.columns:
        with duckdb.connect() as con:
            con.from_df(generate_table(arguments.rows, column_count)).create("customers")
            model = awps.fit("customers", TARGET, db=con, name="m", key="id")
            print(f"\n## {column_count} columns\n\n{' '.join(model.notes)}")
            if "duckdb" in arguments.engines:
                print_markdown("DuckDB", measure_duckdb(con, model))
            if "postgres" in arguments.engines:
                with start_postgres() as url:
                    print_markdown("PostgreSQL", measure_postgres(con, model, url))


if __name__ == "__main__":
    main()
