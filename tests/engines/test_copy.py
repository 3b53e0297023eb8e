"""A model keeps its predictions when it is copied or exported from one engine to another."""

import duckdb
import pytest
from jinja2 import Template
from support.frames import assert_frames_equal
from support.models import FAST_OPTIONS, get_small_options
from support.tables import SPECIAL_TARGET, make_shipments, make_special_characters

import awps_sql as awps
from awps_sql.methods import METHODS
from awps_sql.output import copy


@pytest.fixture(scope="module")
def local_con():
    with duckdb.connect() as con:
        con.from_df(make_special_characters(100, 0)).create("training")
        con.from_df(make_shipments(400, 0, classes=4).astype({"sent": "datetime64[us]"})).create("shipments")
        yield con


@pytest.mark.slow
def test_the_command_copies_to_a_new_file_and_within_one(cli, local_con, tmp_path):
    rows = local_con.table("training").df()
    with awps.fit(rows, SPECIAL_TARGET, db=tmp_path / "awps.duckdb", name="m", **FAST_OPTIONS) as model:
        model.save_threshold(0.1)
        expected, model_id = model.predict(rows), model.info["model_id"]
    cli("copy", "m", "other.duckdb")
    assert "exists" in cli("copy", "m", "other.duckdb", status=1).stderr
    assert "version 2" in cli("copy", "m", "other.duckdb", "--replace").stdout
    cli("copy", "m", "./awps.duckdb", "--new-name", "twin")
    for name, file in (("m", "other"), ("m@1", "other"), ("twin", "awps")):
        with awps.load(name, tmp_path / f"{file}.duckdb") as copied:
            assert copied.predict(rows).equals(expected)
            assert (copied.info["model_id"] == model_id) == (name != "m")


def test_a_kept_version_is_copied_without_its_select(local_con, con, monkeypatch):
    monkeypatch.setattr(copy, "_ROWS_PER_STATEMENT", 7)
    rows = local_con.table("training").df()
    model = awps.fit(
        "SELECT * FROM training WHERE 'secret' <> ''",
        SPECIAL_TARGET,
        db=local_con,
        name="kept",
        **FAST_OPTIONS,
    )
    expected = model.predict(rows)
    model.refit("SELECT * FROM training LIMIT 30", force=True)
    copied = awps.load("kept@1", local_con).copy(con)
    assert copied.predict(rows).equals(expected) and not model.predict(rows).equals(expected)
    assert "secret" not in str(con.sql("FROM awps_kept.info").fetchall())


def test_a_failed_copy_leaves_no_file(local_con, tmp_path):
    with pytest.raises(awps.OptionError, match="name"):
        awps.fit("training", SPECIAL_TARGET, db=local_con, **FAST_OPTIONS).copy(
            tmp_path / "new.duckdb", new_name=" "
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.engines
@pytest.mark.parametrize("method", METHODS)
def test_out_of_postgres_and_back(postgres_client, local_con, con, method):
    table, target = ("shipments", "fate") if method == "graded" else ("training", SPECIAL_TARGET)
    options = get_small_options(method) | {"estimate": False}
    rows = postgres_client.copy_table(local_con, table)
    with awps.fit(rows, target, db=postgres_client.db, name=f"out_{method}", **options) as server_model:
        expected, local_model = server_model.predict(rows, reasons=2), server_model.copy(con)
        con.from_arrow(local_con.table(table).to_arrow_table()).create(rows)
        assert_frames_equal(local_model.predict(rows, reasons=2), expected)
        assert_frames_equal(local_model.explain(rows), server_model.explain(rows))
        assert_frames_equal(con.sql(server_model.export(select=rows)).df(), expected.drop(columns="reasons"))
    with local_model.copy(postgres_client.db, new_name=f"back_{method}") as round_trip_model:
        assert_frames_equal(round_trip_model.predict(rows, reasons=2), expected)
    in_sql = postgres_client.fetch_frame(f"SELECT * FROM awps_back_{method}.predict_reasons(NULL::{rows}, 2)")
    assert_frames_equal(in_sql.iloc[:, 1:], expected.iloc[:, len(local_con.table(table).columns) :])


@pytest.mark.engines
def test_a_script_out_of_postgres(postgres_client, local_con, con):
    rows = postgres_client.copy_table(local_con, "training")
    with awps.fit(rows, SPECIAL_TARGET, db=postgres_client.db, name="piped", **FAST_OPTIONS) as server_model:
        con.execute(server_model.export())
        assert_frames_equal(
            awps.load("piped", con).predict(local_con.table("training").df()).iloc[:, -3:],
            server_model.predict(rows).iloc[:, -3:],
        )


@pytest.mark.engines
@pytest.mark.parametrize("options", [{"rounds": 0, "vote": "no"}, {"method": "paper"}, {"method": "rules"}])
def test_a_dbt_model_takes_a_reference_with_an_alias(postgres_client, local_con, options):
    """`dbt run --empty` writes such references."""
    rows, model = (
        postgres_client.copy_table(local_con, "training"),
        awps.fit("training", SPECIAL_TARGET, db=local_con, estimate=False, **options),
    )
    template, expected = (
        Template(model.export(select=rows, dbt=True, dialect="postgres")),
        model.predict("training"),
    )
    empty = postgres_client.fetch_frame(
        template.render(ref="(select * from {} where false limit 0) _dbt_limit".format)
    )
    assert empty.empty and list(empty) == list(expected)
    assert_frames_equal(postgres_client.fetch_frame(template.render(ref=str)), expected)


@pytest.mark.engines
def test_through_spark(spark_client, postgres_client, local_con):
    local_model = awps.fit(
        "shipments", "fate", db=local_con, name="travels", rounds=1, vote="no", estimate=False
    )
    expected, in_spark = local_model.predict("shipments"), local_model.copy(spark_client.db)
    assert local_model.fitted.predictor.trees.tree_count
    assert_frames_equal(in_spark.predict(spark_client.copy_table(local_con, "shipments")), expected)
    assert_frames_equal(local_con.sql(in_spark.export(select="shipments")).df(), expected)
    with in_spark.copy(postgres_client.db) as in_postgres:
        assert_frames_equal(in_postgres.predict(postgres_client.copy_table(local_con, "shipments")), expected)
