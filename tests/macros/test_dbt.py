"""A dbt project trains in one model and scores in the next, as docs/sql.md shows.

dbt may be in an environment of its own: the variable AWPS_DBT then names its program.
"""

import os
import re
import shutil
import subprocess

import duckdb
import pandas as pd
import pytest
from support.paths import ROOT
from support.tables import make_customers

import awps_sql as awps

DBT = os.environ.get("AWPS_DBT") or shutil.which("dbt")
MANUAL = ROOT / "docs" / "sql.md"
FILES = {
    "dbt_project.yml": "name: shop\nprofile: shop\nflags: {send_anonymous_usage_stats: false}",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb, schema: marts}}}",
    "models/customers.sql": "SELECT * FROM main.past",
    "models/new_customers.sql": "SELECT * FROM main.arrivals",
}

pytestmark = pytest.mark.skipif(not DBT, reason="dbt-duckdb is not installed")


@pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
def test_the_manuals_project_gives_the_predictions_of_awps_fit(tmp_path):
    def run_dbt(*flags):
        process = subprocess.run([DBT, "run", *flags], cwd=tmp_path, capture_output=True, text=True)
        assert process.returncode == 0, process.stdout + process.stderr

    models = dict(re.findall(r"(?s)```jinja\n-- (models/\w+\.sql)\n(.*?)```", MANUAL.read_text("utf-8")))
    (tmp_path / "models").mkdir()
    for name, text in (FILES | models).items():
        (tmp_path / name).write_text(text)
    database, past, arrivals = tmp_path / "shop.duckdb", make_customers(150), make_customers(30, seed=1)
    with duckdb.connect(database) as con:
        con.from_df(past).create("past")
        con.from_df(arrivals).create("arrivals")
    awps.install(database)

    run_dbt()
    # Scoring again leaves the model as it is.
    run_dbt("--select", "churn_scores")
    with duckdb.connect(database) as con:
        actual = con.table("marts.churn_scores").df()
    expected = awps.fit(past, "churned").predict(arrivals, reasons=3)
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, atol=1e-9, rtol=0)
