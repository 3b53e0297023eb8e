"""`awps_fit` beside `awps fit`, in one run: accuracy, time, and the planning of a small fit.

python benchmarks/sql_fit.py DIRECTORY [--tables flights,nursery]

Each learns from the same three quarters of a DuckDB table, and scores the rest into a table. `--tables mid`
takes the whole suite.
"""

import argparse
import sys
import warnings
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from boosting import MID
from common import TARGET, load_table, print_markdown, split_table, time_call

import awps_sql as awps

FIT = f"CREATE OR REPLACE TABLE m AS FROM awps_fit('training', '{TARGET}')"
COMPARED = f"""
    SELECT
        100 * avg((p."predicted_{TARGET}" = p."{TARGET}")::INT) AS "awps fit accuracy",
        100 * avg((s."predicted_{TARGET}" = s."{TARGET}")::INT) AS "awps_fit accuracy",
        count(*) FILTER (p."predicted_{TARGET}" <> s."predicted_{TARGET}") AS "classes that differ",
        format('{{:.0e}}', max(abs(p.predicted_confidence - s.predicted_confidence))) AS "largest difference"
    FROM by_python AS p POSITIONAL JOIN by_sql AS s
"""


def benchmark_table(connection: duckdb.DuckDBPyConnection, table: pd.DataFrame) -> dict[str, Any]:
    for name, rows in zip(("training", "unseen"), split_table(table), strict=True):
        connection.execute(f"DROP TABLE IF EXISTS {name}")
        connection.from_df(rows).create(name)
    model, python_fit = time_call(awps.fit, "training", TARGET, db=connection, replace=True)
    _, sql_fit = time_call(connection.execute, FIT)
    _, python_scoring = time_call(model.predict, "unseen", into="by_python", replace=True)
    _, sql_scoring = time_call(
        connection.execute, "CREATE OR REPLACE TABLE by_sql AS FROM awps_predict('m', 'unseen')"
    )
    [comparison] = connection.execute(COMPARED).df().to_dict("records")
    fits = {"awps fit s": python_fit, "awps_fit s": sql_fit, "ratio": sql_fit / python_fit}
    return comparison | fits | {"awps predict s": python_scoring, "awps_predict s": sql_scoring}


def benchmark_small_fit(connection: duckdb.DuckDBPyConnection) -> dict[str, float]:
    """EXPLAIN is slow to print so deep a plan. So planning is timed by a fit that fails on its first row."""
    rows = f'SELECT range % 7 AS a, range % 5 AS b, range % 3 AS "{TARGET}" FROM range(100)'
    connection.execute(f"CREATE OR REPLACE TABLE training AS {rows}")
    connection.execute("CREATE VIEW failing AS FROM training WHERE error('stop at ' || a)")

    def plan_fit() -> None:
        try:
            connection.execute(FIT.replace("'training'", "'failing'"))
        except duckdb.InvalidInputException as error:
            if "stop at" not in str(error):
                raise

    return {
        "planning s": time_call(plan_fit, repeats=3)[1],
        "whole fit s": time_call(connection.execute, FIT, repeats=3)[1],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--tables", default="flights,adult,bank_marketing,telco_churn,nursery")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        awps.install(connection)
        print_markdown("awps_fit on 100 rows", [benchmark_small_fit(connection)], 2)
        results = []
        for name in (MID if options.tables == "mid" else options.tables).split(","):
            results.append(
                {"table": name, **benchmark_table(connection, load_table(options.directory, name))}
            )
            print(results[-1], file=sys.stderr)
    print_markdown("awps_fit beside awps fit", results, 2)


if __name__ == "__main__":
    main()
