"""Spark Connect, DataFrames, streams, and fits that are distributed over tasks."""

import re

import duckdb
import pandas as pd
import pytest
from support.engine_clients import SparkClient
from support.frames import assert_frames_equal
from support.plans import explain_query
from support.servers import connect_spark_client
from support.spark_settings import NON_DEFAULT_SETTINGS, override_settings
from support.stage_files import STAGES
from support.tables import make_shipments, make_support_cases

import awps_sql as awps
from awps_sql.encoding import encoder
from awps_sql.engines import Spark
from awps_sql.engines.spark import session as spark_session
from awps_sql.engines.spark import settings as spark_settings
from awps_sql.engines.spark import windows as spark_windows
from awps_sql.errors import DatabaseError, InputError, OptionError
from awps_sql.methods.graded.predictor import GradedPredictor
from awps_sql.methods.linear import fit as linear_fit
from awps_sql.methods.text import regression
from awps_sql.scoring import source_rows

pytestmark = [
    pytest.mark.engines,
    pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:The SQL config"),
]


@pytest.fixture(scope="module")
def remote(spark):
    with connect_spark_client(spark) as session:
        yield session


@pytest.fixture(params=["spark", "remote"], ids=["classic", "connect"])
def session(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module", autouse=True)
def joined_lookups():
    """So that `ticket`, with 50 values, is looked up by a join."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "_MAX_INLINED_VALUES", 40)
        yield


@pytest.fixture(scope="module")
def exported_model(spark, tmp_path_factory):
    """Exports a model with trees to Spark. Yields a directory of rows, and DuckDB's predictions."""
    directory, engine_client = tmp_path_factory.mktemp("parcels"), SparkClient(spark, None)
    with duckdb.connect() as con:
        con.from_df(make_shipments(400, 0, classes=4).astype({"sent": "datetime64[us]"})).create("parcels")
        local_model = awps.fit(
            "parcels", "fate", db=con, name="parcels", vote="no", rounds=1, include="ticket"
        )
        assert local_model.fitted.predictor.trees.tree_count and any(
            c.is_joined for c in local_model.fitted.columns
        )
        engine_client.run_script(local_model.export(dialect="spark"))
        con.table("parcels").write_parquet(str(directory / "rows.parquet"))
        yield str(directory), local_model.predict("parcels")
    awps.drop("parcels", spark)


def to_pandas(create_frame):
    return create_frame.toArrow().to_pandas()


@pytest.mark.slow
def test_a_fit_through_connect_reads_every_kind_of_column(remote, monkeypatch):
    """It also takes the path of a large input, where no window may see a whole column, or class, of rows."""
    monkeypatch.setattr(linear_fit, "_ITERATIONS", 2)
    for name in ("_MAX_ITERATIONS", "_MAX_REFIT_ITERATIONS"):
        monkeypatch.setattr(regression, name, 2)
    monkeypatch.setattr(spark_session, "_MAX_SINGLE_TASK_SORT_ROWS", 0)
    monkeypatch.setattr(spark_windows, "_BLOCK_ROWS", 50)
    rows, new, statements = make_support_cases(160, 0), make_support_cases(40, 1), []
    options = {"name": "tickets", "weight": "w", "rounds": 0, "vote": "no"}
    engine = Spark(remote)
    engine.trace = lambda stage, statement, seconds: statements.append((stage, statement))

    def create_frame(table):
        string_frame = remote.createDataFrame(table.astype({"opened": str}))
        return string_frame.withColumn("opened", string_frame.opened.cast("timestamp_ntz"))

    with override_settings(remote, NON_DEFAULT_SETTINGS):
        server_model = awps.fit(create_frame(rows), "y", db=engine, **options)
    with awps.fit(rows, "y", **options) as local_model:
        assert server_model.notes == local_model.notes
        assert_frames_equal(
            to_pandas(server_model.predict(create_frame(new))).iloc[:, 8:],
            local_model.predict(new).iloc[:, 8:],
        )
    distributed = [
        text
        for stage, text in statements
        if stage in STAGES and spark_windows.list_distributed_selects(stage)
    ]
    assert distributed and not re.search(
        r"OVER \((ORDER|\)|PARTITION BY (s\.)?class_id)", "".join(distributed)
    )
    assert server_model.info["recipe"]["source"] is None
    assert not remote.sql("SHOW VIEWS LIKE 'awps_*'").collect()
    awps.drop("tickets", remote)


def test_a_dataframe_gives_a_dataframe(session, exported_model, monkeypatch):
    (directory, expected), model = exported_model, awps.load("parcels", session)
    rows, plans, create_spark_frame = session.read.parquet(directory), [], Spark.create_dataframe

    def explain_and_create(engine, query):
        plans.append(explain_query(engine, query)[0])
        return create_spark_frame(engine, query)

    # As for a large input.
    monkeypatch.setattr(source_rows, "_WARNING_SAMPLE_ROWS", 10)
    monkeypatch.setattr(spark_settings, "_MAX_TINY_ROWS", 399)
    monkeypatch.setattr(spark_settings, "_MAX_SINGLE_TASK_CELLS", 0)
    monkeypatch.setattr(Spark, "create_dataframe", explain_and_create)
    with override_settings(session, {"autoBroadcastJoinThreshold": "-1"}):
        scored = model.predict(rows)
    assert type(scored) is type(rows)
    assert_frames_equal(to_pandas(scored), expected)
    assert set(re.findall(r"\w*Exchange|Sort\w*|Window", plans[0])) == {"BroadcastExchange"}


def test_other_actions_on_a_dataframe(remote, exported_model):
    (directory, expected), model = exported_model, awps.load("parcels", remote)
    rows = remote.read.parquet(directory)
    chosen = to_pandas(model.scores(rows).where("is_predicted"))
    assert list(chosen["class"]) == list(expected.predicted_fate)
    assert isinstance(model.confusion(rows), pd.DataFrame)
    with pytest.raises(InputError, match=r'holds numbers, but has the value "heavy"$'):
        model.predict(rows.drop("weight").selectExpr("*", "'heavy' AS weight"))


def test_a_dataframes_own_table_is_not_replaced(spark, exported_model):
    spark.read.parquet(exported_model[0]).write.saveAsTable("arrived")
    with pytest.raises(OptionError, match="holds the rows of the source"):
        awps.load("parcels", spark).predict(spark.table("arrived").limit(3), into="arrived", replace=True)
    assert spark.table("arrived").count() == 400
    spark.sql("DROP TABLE arrived")


def test_a_dataframe_from_elsewhere_is_rejected(spark, remote, exported_model):
    for other in (spark.newSession(), remote):
        with pytest.raises(InputError, match="another Spark session"):
            awps.load("parcels", spark).predict(other.read.parquet(exported_model[0]))
        assert not other.sql("SHOW VIEWS LIKE 'awps_*_frame'").collect()
    with pytest.raises(InputError, match=r"db=frame.sparkSession"):
        awps.fit(spark.range(3), "id")
    with pytest.raises(OptionError, match=r"builder.remote"):
        awps.models("sc://127.0.0.1")


def read_stream(session, directory):
    return session.readStream.schema(session.read.parquet(directory).schema).parquet(directory)


def test_a_stream_is_scored(session, exported_model, tmp_path):
    (directory, expected), model = exported_model, awps.load("parcels", session)
    scored = model.predict(read_stream(session, directory))
    assert scored.isStreaming
    # Neither the model's tables nor the settings of the call are needed any longer.
    table = model.fitted.predictor.trees.leaf_values
    session.sql(f"ALTER TABLE {table} RENAME TO awps_parcels.away")
    try:
        with override_settings(session, NON_DEFAULT_SETTINGS):
            writer = scored.writeStream.option("checkpointLocation", str(tmp_path / "progress"))
            writer.trigger(availableNow=True).start(str(tmp_path / "out"), "parquet").awaitTermination()
    finally:
        session.sql(f"ALTER TABLE awps_parcels.away RENAME TO {table}")
    assert_frames_equal(to_pandas(session.read.parquet(str(tmp_path / "out"))), expected)
    for view in session.sql("SHOW VIEWS LIKE 'awps_*_stream'").collect():
        session.catalog.dropTempView(view.viewName)


def test_what_a_stream_cannot_do_is_left_to_foreach_batch(spark, exported_model, tmp_path):
    (directory, expected), model = exported_model, awps.load("parcels", spark)
    stream = read_stream(spark, directory)
    for option in ({"reasons": 1}, {"into": "streamed"}):
        with pytest.raises(OptionError, match=f"with {next(iter(option))}: .*foreachBatch"):
            model.predict(stream, **option)
    with pytest.raises(InputError, match="only predict takes a stream"):
        model.drift(stream)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(OptionError, match="takes a vote"):
        patch.setattr(GradedPredictor, "can_project", False)
        model.predict(stream)

    def score_batch(batch, number):
        rows = batch.selectExpr("*", "monotonically_increasing_id() AS n")
        awps.load("parcels", batch.sparkSession).predict(rows, into="streamed", append=True, key="n")

    writer = stream.writeStream.option("checkpointLocation", str(tmp_path)).trigger(availableNow=True)
    writer.foreachBatch(score_batch).start().awaitTermination()
    assert_frames_equal(to_pandas(spark.table("streamed").orderBy("n"))[list(expected)], expected)
    spark.sql("DROP TABLE streamed")


def test_a_second_client_scores_until_it_stops(spark, remote, exported_model):
    with connect_spark_client(spark) as session:
        model = awps.load("parcels", session)
        assert_frames_equal(
            to_pandas(model.predict(session.read.parquet(exported_model[0]))), exported_model[1]
        )
    with pytest.raises(DatabaseError, match="the Spark session has stopped"):
        model.predict("SELECT 1")
