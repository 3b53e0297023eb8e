"""Models in a database: macros, replacing, batch scoring, and what must never be touched."""

import duckdb
import pandas as pd
import pytest
from support.engine_clients import run_duckdb_cli
from support.models import FAST_OPTIONS, get_small_options
from support.tables import make_customers

import awps_sql as awps


@pytest.fixture
def shop_con(con):
    con.from_df(make_customers().reset_index(names="id")).create("customers")
    con.from_df(make_customers(30, seed=1).reset_index(names="id")).create("new")
    return con


def fit_model(db, **options):
    return awps.fit(
        "customers", "churned", **{"name": "churn", "db": db, "key": "id", "method": "paper"} | options
    )


def count_rows(con, table):
    return con.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["paper", "graded"])
def test_macros_work_in_the_plain_client_on_a_renamed_read_only_file(tmp_path, method):
    new = make_customers(20, seed=1)
    with awps.fit(
        make_customers(), "churned", name="churn", db=tmp_path / "a.duckdb", **get_small_options(method)
    ) as model:
        model.connection.from_df(new).create("new")
        actions = [
            "predict",
            "scores",
            "matches",
            "explain",
            "evaluate",
            "confusion",
            "roc",
            "calibration",
            "drift",
            *["contributions"] * (method == "graded"),
        ]
        expected = {action: getattr(model, action)("new") for action in actions}
        views = {view: model.view(view) for view in ("attributes", "classes", "entropy", "bins")}
    path = (tmp_path / "a.duckdb").rename(tmp_path / "b.duckdb")
    calls = {f"{action}('new')": rows for action, rows in expected.items()} | views
    for call, rows in calls.items():
        actual = pd.DataFrame(run_duckdb_cli(path, f"FROM awps_churn.{call};", "-readonly"))
        assert list(actual.columns) == list(rows.columns)
        numbers = rows.select_dtypes("float").columns
        pd.testing.assert_frame_equal(actual[numbers].astype(float), rows[numbers])


def test_macros_take_a_cte_and_reject_a_name_collision(shop_con):
    fit_model(shop_con)
    assert count_rows(shop_con, "(WITH few AS (FROM new LIMIT 3) FROM awps_churn.predict('few'))") == 3
    shop_con.execute("CREATE TABLE once AS FROM awps_churn.predict('new')")
    with pytest.raises(duckdb.Error, match="already has a column"):
        shop_con.execute("FROM awps_churn.predict('once')").fetchall()
    with pytest.raises(awps.InputError, match="prefix"):
        awps.load("churn", shop_con).predict("once")
    again = shop_con.execute("FROM awps_churn.predict('once', prefix := 'b\"')").df()
    pd.testing.assert_frame_equal(again, awps.load("churn", shop_con).predict("once", prefix='b"'))


def test_an_attached_model_never_reads_another_of_the_same_name(shop_con, tmp_path):
    awps.fit(
        make_customers(seed=5), "churned", name="churn", db=tmp_path / "other.duckdb", method="paper"
    ).close()
    fit_model(shop_con)
    shop_con.execute(f"ATTACH '{tmp_path / 'other.duckdb'}' AS other (READ_ONLY)")
    for macro in ("predict", "scores", "explain", "evaluate", "drift"):
        with pytest.raises(duckdb.Error, match="USE the database"):
            shop_con.execute(f"FROM other.awps_churn.{macro}('new')").fetchall()
    shop_con.execute("USE other")
    assert count_rows(shop_con, "awps_churn.predict('memory.new')") == 30


def test_models_are_frozen_and_share_nothing(shop_con):
    first = fit_model(shop_con)
    before = first.predict("new")
    shop_con.execute("UPDATE customers SET churned = CASE churned WHEN 'yes' THEN 'no' ELSE 'yes' END")
    fit_model(shop_con, name="second")
    assert list(awps.models(shop_con).name) == ["churn", "second"]
    awps.drop("second", shop_con)
    pd.testing.assert_frame_equal(first.predict("new"), before)
    assert (first.refit().predict("new").predicted_churned != before.predicted_churned).mean() > 0.8
    assert count_rows(shop_con, "duckdb_tables() WHERE temporary") == 0


def test_nothing_is_replaced_without_replace(shop_con, tmp_path):
    model = fit_model(shop_con)
    (tmp_path / "out.csv").write_text("mine")
    shop_con.execute("CREATE TABLE scored AS SELECT 1 AS mine")
    attempts = [
        lambda **options: fit_model(shop_con, **options),
        lambda **options: model.predict("new", into="scored", **options),
        lambda **options: model.predict("new", out=tmp_path / "out.csv", **options),
    ]
    for attempt in attempts:
        with pytest.raises(awps.ExistsError):
            attempt()
    assert ((tmp_path / "out.csv").read_text(), count_rows(shop_con, "scored")) == ("mine", 1)
    for attempt in attempts:
        attempt(replace=True)
    assert len(pd.read_csv(tmp_path / "out.csv")) == count_rows(shop_con, "scored") == 30


def test_user_objects_are_never_modified(shop_con):
    shop_con.execute("CREATE SCHEMA awps_mine; CREATE TABLE awps_mine.info AS SELECT 1 AS x")
    fit_model(shop_con)
    shop_con.execute("CREATE TABLE awps_churn.my_notes AS SELECT 1 AS x")
    for name in ("mine", "churn"):
        with pytest.raises(awps.ModelError):
            fit_model(shop_con, name=name, replace=True)
        with pytest.raises(awps.ModelError):
            awps.drop(name, shop_con)
    with pytest.raises(awps.OptionError):
        awps.load("churn", shop_con).predict("new", into="awps_churn.counts", replace=True)
    assert count_rows(shop_con, "awps_mine.info") == count_rows(shop_con, "awps_churn.my_notes") == 1


def test_append_scores_only_new_keys(shop_con, tmp_path):
    model = fit_model(shop_con)
    assert model.predict("FROM new WHERE id < 10", into="scored", append=True) == 10
    assert model.predict("new", into="scored", append=True) == 20
    assert model.predict("new", into="scored", append=True) == 0
    new_batch = make_customers(35, seed=1).reset_index(names="id")
    new_batch.to_csv(tmp_path / "night.csv", index=False)
    assert model.predict(tmp_path / "night.csv", into="scored", append=True) == 5
    stamps = shop_con.execute(
        "SELECT count(DISTINCT id), min(model_id), count(scored_at) FROM scored"
    ).fetchall()
    assert stamps == [(35, model.info["model_id"], 35)]
    for rows, message in (
        (new_batch.assign(id=None), "is empty"),
        (new_batch.assign(id=new_batch.id + 99, tenure=1.5), "round"),
    ):
        with pytest.raises(awps.InputError, match=message):
            model.predict(rows, into="scored", append=True)
    assert count_rows(shop_con, "scored") == 35


def test_the_callers_transaction_and_settings_are_preserved(shop_con):
    settings = shop_con.execute("FROM duckdb_settings()").fetchall()
    shop_con.execute("BEGIN; CREATE TABLE mine AS SELECT 1 AS x")
    fit_model(shop_con).predict(make_customers(5), into="scored")
    for invalid_call in (
        lambda: fit_model(shop_con),
        lambda: awps.fit("nowhere", "y", db=shop_con),
        lambda: awps.fit("new", "y", db=shop_con),
    ):
        with pytest.raises(awps.AwpsError):
            invalid_call()
    assert count_rows(shop_con, "mine") == 1
    with pytest.raises(awps.InputError, match="aborted your transaction"):
        awps.load("churn", shop_con).predict(make_customers(5).assign(tenure="many"))
    shop_con.execute("ROLLBACK")
    assert awps.models(shop_con).empty
    assert shop_con.execute("SHOW TABLES").fetchall() == [("customers",), ("new",)]
    assert shop_con.execute("FROM duckdb_settings()").fetchall() == settings


def test_a_newer_format_is_rejected(shop_con):
    fit_model(shop_con)
    shop_con.execute("UPDATE awps_churn.info SET format_version = 99")
    with pytest.raises(awps.ModelError, match="upgrade"):
        awps.load("churn", shop_con)


def test_new_files_use_the_storage_of_duckdb_1_4(tmp_path):
    with awps.fit(make_customers(), "churned", db=tmp_path / "m.duckdb", **FAST_OPTIONS) as model:
        [(tags,)] = model.connection.execute(
            "SELECT tags FROM duckdb_databases() WHERE database_name = 'm'"
        ).fetchall()
    assert tags["storage_version"].startswith("v1.4")


def test_memory_does_not_grow_with_pairs(con):
    columns = ", ".join(f"'v' || hash(range, {n}) % 7 AS c{n}" for n in range(16))
    con.execute(f"CREATE TABLE t AS SELECT {columns}, range % 2 AS y, range AS id FROM range(40000)")
    model = awps.fit("FROM t WHERE id < 20000", "y", db=con, method="paper")
    con.execute("SET memory_limit = '300MB'; SET temp_directory = ''")
    assert model.predict("FROM t WHERE id >= 20000", into="scored") == 20_000
