"""Spark's partitioned form of each global window gives the stage's own rows. DuckDB can run both."""

import duckdb
import pytest
from support.stage_files import STAGES
from support.tables import make_support_cases

import awps_sql as awps
from awps_sql.compiler.dialects.duckdb import DuckDBDialect
from awps_sql.compiler.dialects.spark import RenderedStage
from awps_sql.engines import DuckDB
from awps_sql.engines.spark import windows as spark_windows

DISTRIBUTED_STAGES = [stage for stage in STAGES if spark_windows.list_distributed_selects(stage)]


@pytest.fixture(scope="module")
def differences():
    """Stage -> how many rows differed, each time that it ran."""
    counts, render_stage, materialize = {}, DuckDBDialect.render_stage, DuckDB.materialize

    def render_with_inputs(sql, name, /, **inputs):
        stage = RenderedStage(render_stage(sql, name, **inputs))
        stage.name, stage.inputs = name, inputs
        return stage

    def materialize_both_forms(engine, name, query):
        table = materialize(engine, name, query)
        if getattr(query, "name", None) in DISTRIBUTED_STAGES:
            distributed = materialize(engine, name, spark_windows.distribute_windows(engine, query))
            assert engine.count_rows(table)
            assert list(engine.get_column_types(distributed)) == list(engine.get_column_types(table))
            difference = t"""((FROM {table} EXCEPT ALL FROM {distributed})
                UNION ALL (FROM {distributed} EXCEPT ALL FROM {table}))"""
            counts.setdefault(name, set()).add(engine.count_rows(engine.sql.render(difference)))
        return table

    with pytest.MonkeyPatch.context() as patch, duckdb.connect() as con:
        patch.setattr(DuckDBDialect, "render_stage", render_with_inputs)
        patch.setattr(DuckDB, "materialize", materialize_both_forms)
        patch.setattr(spark_windows, "_BLOCK_ROWS", 7)
        rows, excluded = make_support_cases(160, 0), ["note", "opened", "due", "customer_id"]
        awps.fit(rows, "y", db=con, weight="w", method="naive_bayes")
        awps.fit(rows, "y", db=con, split_by="due", method="tree", max_depth=2, exclude=["note", "opened"])
        for method in ("paper", "rules"):
            awps.fit(rows, "y", db=con, method=method, exclude=excluded)
        for exclude in (excluded, excluded[:-1]):
            awps.compare(rows, "y", db=con, methods="pmc", folds=2, exclude=exclude)
    return counts


def test_distributed_windows_give_each_stages_rows(differences):
    assert DISTRIBUTED_STAGES
    assert differences == {stage: {0} for stage in DISTRIBUTED_STAGES}
