"""Training and scoring with nothing but a DuckDB client."""

import pandas as pd
import pytest
from jinja2 import Template
from pytest import approx
from support.engine_clients import run_duckdb_cli
from support.models import get_small_options
from support.tables import load_electronics, make_customers

import awps_sql as awps
from awps_sql.compiler import DIALECTS
from awps_sql.pipeline import QueryRunner
from awps_sql.pipeline.views import ViewBuilder

PREDICTION_COLUMNS = ["predicted_confidence", "match_count", "pattern_score", "is_outlier"]


def assert_same_predictions(actual, expected, target):
    actual = pd.DataFrame(actual)
    assert list(actual[f"predicted_{target}"]) == list(expected[f"predicted_{target}"])
    assert actual[PREDICTION_COLUMNS].to_numpy(float) == approx(
        expected[PREDICTION_COLUMNS].to_numpy(float), abs=1e-9, nan_ok=True
    )


def test_the_ranking_stages_chain_as_ctes(con):
    model = awps.fit(load_electronics(), "buys_computer", db=con, method="paper")
    run = QueryRunner(DIALECTS["duckdb"]())
    views = model.fitted.relocate(ViewBuilder.create_inline(run), {}).views
    chained = con.execute(run.build_query(run.sql.select_all(views["attributes"]))).df()
    assert list(chained.score) == approx([0.504767, 0.479096, 0.354854, 0.340608], abs=1e-6)
    assert list(chained.weight) == approx([0.4, 0.3, 0.2, 0.1])


@pytest.mark.parametrize("method", ["graded", "paper"])
def test_export_recreates_a_model_elsewhere(tmp_path, method):
    replacements = {"contract": {"yearly": "it's {{ x }}; -- \n.quit"}}
    model, new = (
        awps.fit(
            make_customers(200).replace(replacements), "churned", name="churn", **get_small_options(method)
        ),
        make_customers(30, 1),
    )
    new.replace(replacements).to_parquet(tmp_path / "new.parquet")
    load, expected = (
        f"CREATE TABLE new AS FROM '{tmp_path / 'new.parquet'}';\n",
        model.predict(new.replace(replacements)),
    )
    database = tmp_path / "imported.duckdb"
    assert_same_predictions(
        run_duckdb_cli(database, load + model.export() + "FROM awps_churn.predict('new');"),
        expected,
        "churned",
    )
    with awps.load("churn", database) as imported:
        pd.testing.assert_frame_equal(imported.attributes, model.attributes)

    dbt_model = Template(model.export(select="new", dbt=True)).render(ref=lambda name: name)
    for select in (model.export(select="new"), dbt_model):
        assert_same_predictions(
            run_duckdb_cli(":memory:", f"{load}CREATE VIEW v AS ({select}); FROM v;"), expected, "churned"
        )
