"""The same stage files on PostgreSQL and Spark give DuckDB's results."""

import io
import re
import traceback
from urllib.parse import urlsplit

import duckdb
import pandas as pd
import pytest
from support.frames import assert_frames_equal
from support.models import get_small_options
from support.plans import explain_query
from support.servers import find_free_port
from support.tables import (
    PENGUINS,
    SPECIAL_TARGET,
    load_electronics,
    make_categories,
    make_electronics_samples,
    make_ledger,
    make_shipments,
    make_special_characters,
    make_survey,
)

import awps_sql as awps
from awps_sql.compiler import Sql
from awps_sql.deploy.schema import build_schema_statements
from awps_sql.engines import Definition, Postgres, connect
from awps_sql.engines.spark import settings as spark_settings
from awps_sql.errors import DatabaseError, ExistsError, InputError, OptionError
from awps_sql.methods import METHODS
from awps_sql.methods.graded import fit as graded_fit
from awps_sql.methods.graded.method import Graded
from awps_sql.methods.linear import fit as linear_fit
from awps_sql.methods.neighbors import fit as neighbors_fit
from awps_sql.scoring import source_rows
from awps_sql.store import schema
from awps_sql.training import fit

pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore::FutureWarning")]

ELECTRONICS_TARGET = load_electronics().columns[-1]
PATTERN_METHODS = ("paper", "pmc", "graded")


@pytest.fixture(scope="module")
def local_con():
    """The tables, in DuckDB."""
    frames = {
        "electronics": load_electronics(),
        "samples": make_electronics_samples(),
        "training": make_special_characters(150, 0),
        "arrivals": make_special_characters(50, 1),
        "shipments": make_shipments(400, 0, classes=4).astype({"sent": "datetime64[us]"}),
        "ledger": make_ledger(700, 36, 0).assign(w=lambda rows: 1 + rows.index % 7 / 3),
        "ties": make_categories(120, 14, 3).assign(label=lambda table: table.label.str[1:].astype(int)),
    }
    with duckdb.connect() as con:
        for name, frame in frames.items():
            con.from_df(frame).create(name)
        yield con


@pytest.fixture(scope="module", params=["postgres", "spark"])
def engine_client(request):
    """The servers alone, since DuckDB is what they are compared with."""
    return request.getfixturevalue(f"{request.param}_client")


@pytest.fixture
def skip_validation_fit(monkeypatch):
    """Skips the validation fit, which doubles Spark's time."""
    monkeypatch.setattr(fit, "_MIN_ROWS_TO_VALIDATE", 10**9)


def fit_on_server_and_duckdb(engine_client, local_con, table, target, name="twin", **options):
    options |= {"name": name, "replace": True}
    return awps.fit(
        engine_client.copy_table(local_con, table), target, db=engine_client.db, **options
    ), awps.fit(table, target, db=local_con, **options)


@pytest.fixture(scope="module")
def paper_models(engine_client, local_con):
    """The worked example's model on the server and in DuckDB, and its table's name on the server."""
    local_model = awps.fit(
        "electronics", ELECTRONICS_TARGET, db=local_con, name="buys", method="paper", replace=True
    )
    with local_model.copy(engine_client.db, replace=True, with_training_rows=True) as server_model:
        yield server_model, local_model, engine_client.copy_table(local_con, "electronics")


@pytest.mark.parametrize("method", ["pmc", "graded"])
@pytest.mark.slow_on_spark
def test_worked_example(engine_client, local_con, method):
    server_model, local_model = fit_on_server_and_duckdb(
        engine_client, local_con, "electronics", ELECTRONICS_TARGET, method=method
    )
    assert_frames_equal(
        server_model.predict(engine_client.copy_table(local_con, "samples")), local_model.predict("samples")
    )
    assert_frames_equal(server_model.attributes, local_model.attributes)


@pytest.mark.parametrize("method", PATTERN_METHODS)
@pytest.mark.slow_on_spark
def test_numbers_nulls_and_special_names(engine_client, local_con, method, request):
    if engine_client.dialect == "spark" and method != "paper":
        request.getfixturevalue("skip_validation_fit")
    server_model, local_model = fit_on_server_and_duckdb(
        engine_client, local_con, "training", SPECIAL_TARGET, method=method
    )
    arrivals = engine_client.copy_table(local_con, "arrivals")
    assert server_model.notes == local_model.notes
    assert_frames_equal(server_model.predict(arrivals, reasons=2), local_model.predict("arrivals", reasons=2))
    if method != "pmc":
        assert_frames_equal(server_model.explain(arrivals), local_model.explain("arrivals"))
        assert_frames_equal(server_model.bins, local_model.bins)


@pytest.mark.slow_on_spark
def test_graded_with_partitions(engine_client, local_con, monkeypatch, skip_validation_fit):
    for module in (graded_fit, neighbors_fit):
        monkeypatch.setattr(module, "MAX_UNPARTITIONED_ROWS", 40)
    monkeypatch.setattr(neighbors_fit, "_MAX_DEPTH", 3)
    monkeypatch.setattr(neighbors_fit, "_MIN_LEAF_ROWS", 10)
    monkeypatch.setattr(linear_fit, "_ITERATIONS", 2)
    # So that Spark also takes the path of large tables.
    monkeypatch.setattr(spark_settings, "_MAX_TINY_ROWS", 100)
    monkeypatch.setattr(spark_settings, "_MAX_SINGLE_TASK_CELLS", 2_000)
    server_model, local_model = fit_on_server_and_duckdb(engine_client, local_con, "ties", "label", rounds=0)
    assert server_model.fitted.predictor.index.partitions.depth > 1
    engine, plans = server_model.engine, {}
    create = engine._create_temp_table

    def create_and_explain(name, query):
        if name.endswith("_votes"):
            plans[name] = "\n".join(explain_query(engine, query))
        return create(name, query)

    monkeypatch.setattr(engine, "_create_temp_table", create_and_explain)
    assert_frames_equal(
        server_model.predict(server_model.info["recipe"]["source"]), local_model.predict("ties")
    )
    [plan] = plans.values()
    assert re.search(r"(Hash Cond|Join).*node", plan)
    assert not re.search(r"Nested ?Loop|Cartesian", plan)


@pytest.mark.slow_on_spark
def test_trees(engine_client, local_con, monkeypatch):
    monkeypatch.setattr(linear_fit, "_ITERATIONS", 2)
    monkeypatch.setattr(linear_fit, "_BASE_ITERATIONS", 2)
    monkeypatch.setattr(linear_fit, "_WARM_ITERATIONS", 1)
    server_model, local_model = fit_on_server_and_duckdb(
        engine_client, local_con, "shipments", "fate", vote="no", rounds=1, estimate=False
    )
    rows, expected = server_model.info["recipe"]["source"], local_model.predict("shipments")
    assert server_model.fitted.predictor.trees.tree_count == 14
    assert_frames_equal(server_model.predict(rows), expected)
    assert_frames_equal(server_model.explain(rows), local_model.explain("shipments"))
    assert_frames_equal(server_model.view("importance"), local_model.view("importance"))
    monkeypatch.setattr(source_rows, "_WARNING_SAMPLE_ROWS", 10)
    assert_frames_equal(server_model.predict(rows), expected)
    assert_frames_equal(
        engine_client.fetch_frame(local_model.export(select=rows, dialect=engine_client.dialect)), expected
    )


@pytest.mark.slow_on_spark
def test_feature_selection(engine_client, local_con, monkeypatch):
    monkeypatch.setattr(linear_fit, "_BASE_ITERATIONS", 2)
    monkeypatch.setattr(linear_fit, "_WARM_ITERATIONS", 1)
    local_con.from_df(make_survey(300, 0, 45)).create("survey")
    server_model, local_model = fit_on_server_and_duckdb(
        engine_client, local_con, "survey", "label", vote="no", rounds=1, estimate=False
    )
    assert not local_model.attributes.selected.all()
    assert_frames_equal(server_model.attributes, local_model.attributes)
    rows = server_model.info["recipe"]["source"]
    assert_frames_equal(server_model.predict(rows), local_model.predict("survey"))


@pytest.mark.slow_on_spark
def test_many_classes_with_weights(engine_client, local_con, monkeypatch):
    monkeypatch.setattr(linear_fit, "_ITERATIONS", 4)
    monkeypatch.setattr(linear_fit, "_WARM_ITERATIONS", 1)
    monkeypatch.setattr(Graded, "derives_attributes", False)
    server_model, local_model = fit_on_server_and_duckdb(
        engine_client, local_con, "ledger", "account", weight="w", vote="no", rounds=1, estimate=False
    )
    assert server_model.fitted.predictor.trees.tree_count == 14
    rows = server_model.info["recipe"]["source"]
    assert_frames_equal(server_model.predict(rows), local_model.predict("ledger"))


@pytest.mark.parametrize("vote", ["no", "yes"])
def test_the_postgres_function_reads_trees(postgres_client, local_con, vote):
    server_model, local_model = fit_on_server_and_duckdb(
        postgres_client, local_con, "shipments", "fate", vote=vote, rounds=2
    )
    stored = postgres_client.fetch_frame(
        f"SELECT * FROM awps_twin.predict(NULL::{server_model.info['recipe']['source']})"
    )
    assert_frames_equal(stored.drop(columns="input_row"), local_model.predict("shipments").iloc[:, 6:])
    assert server_model.notes == local_model.notes


@pytest.mark.parametrize(
    ("table", "target", "method"),
    [
        *(("ties", "label", method) for method in METHODS if method != "ensemble"),
        # `test_numbers_nulls_and_special_names` has this table with the other methods.
        *(("training", SPECIAL_TARGET, method) for method in METHODS if method not in PATTERN_METHODS),
    ],
)
def test_every_method_on_postgres(postgres_client, local_con, method, table, target):
    server_model, local_model = fit_on_server_and_duckdb(
        postgres_client, local_con, table, target, estimate=table == "ties", **get_small_options(method)
    )
    rows, expected = server_model.info["recipe"]["source"], local_model.predict(table)
    assert_frames_equal(server_model.predict(rows), expected)
    assert_frames_equal(server_model.explain(rows), local_model.explain(table))
    stored = postgres_client.fetch_frame(f"SELECT * FROM awps_twin.predict(NULL::{rows})").drop(
        columns="input_row"
    )
    assert_frames_equal(stored, expected.iloc[:, len(local_con.table(table).columns) :])


@pytest.mark.parametrize("method", ["naive_bayes", "tree", "forest", "kmeans", "rules"])
@pytest.mark.slow_on_spark
def test_other_methods_on_spark(spark_client, local_con, method, skip_validation_fit):
    server_model, local_model = fit_on_server_and_duckdb(
        spark_client, local_con, "electronics", ELECTRONICS_TARGET, method=method
    )
    assert_frames_equal(
        server_model.predict(server_model.info["recipe"]["source"]), local_model.predict("electronics")
    )


def test_views_and_measures(paper_models):
    server_model, local_model, rows = paper_models
    for view in ("classes", "entropy"):
        assert_frames_equal(server_model.view(view), local_model.view(view))
    for action in ("evaluate", "confusion", "matches", "drift"):
        assert_frames_equal(getattr(server_model, action)(rows), getattr(local_model, action)("electronics"))


@pytest.mark.slow_on_spark
def test_compare(engine_client, local_con):
    options = (
        {"methods": "naive_bayes", "folds": 2}
        if engine_client.dialect == "spark"
        else {"folds": 2, "rounds": 1}
    )
    server_model = awps.compare(
        engine_client.copy_table(local_con, "electronics"), ELECTRONICS_TARGET, db=engine_client.db, **options
    )
    local_model = awps.compare("electronics", ELECTRONICS_TARGET, db=local_con, **options)
    assert_frames_equal(
        server_model.filter(regex="^(?!.*seconds)"), local_model.filter(regex="^(?!.*seconds)")
    )


def test_cells_are_read_alike(engine_client, local_con):
    raw_values = [
        *(
            "1.50",
            "-.5",
            "1e400",
            "-1E99999",
            "1e-400",
            "0e5000",
            "inf",
            "1e",
            "12abc",
            "12\n",
            "\u00a0ÉTÉ\t",
            "7.00",
            "Yes",
        ),
        *(
            "2024-02-29",
            "2023-02-29",
            "1900-02-29",
            "2024-4-31",
            "2024-13-01",
            "2024-1-2",
            "2024-01-02 03:04",
        ),
        *(
            "2024-01-02T03:04:05.25Z",
            "2024-01-02 03:04:05+05:30",
            "2024-01-02 03:04:05-08",
            "2024-01-02 25:00",
        ),
    ]
    results = []
    for engine in (connect(engine_client.db), connect(local_con)):
        rows = engine.sql.select_values(
            ["attribute_id", "raw_value", "typed_number", "row_count"],
            [(n, s, engine.sql.translate(t"cast(NULL AS DOUBLE)"), 1) for n, s in enumerate(raw_values)],
        )
        with engine.open_transaction():
            parsed = engine.fetch_frame(
                engine.sql.render_stage("encode/kinds/parsed", raw_values=Sql(f"({rows})"))
            )
        results.append(parsed.sort_values("attribute_id"))
        engine.close()
    assert_frames_equal(*results)


def test_row_numbers_do_not_overflow(engine_client):
    engine = connect(engine_client.db)
    with engine.open_transaction():
        query = engine.sql.translate(t"SELECT row_number() OVER (ORDER BY 1) * 2000000000 * 2 // 3 AS n")
        assert engine.fetch_rows(query) == [{"n": 1_333_333_333}]


@pytest.mark.parametrize("rows", [0, 7, 30_000])
def test_spark_numbers_rows_across_partitions(spark, rows, monkeypatch):
    monkeypatch.setattr(spark_settings, "_MAX_SINGLE_TASK_CELLS", 0)
    engine = connect(spark)
    for partitions in (1, 11):
        with engine.open_transaction():
            numbered = engine.number_rows(
                engine.sql.wrap_subquery(f"SELECT id FROM range(0, {rows}, 1, {partitions})")
            )
            actual = engine.fetch_rows(numbered)
        assert sorted((row["awps_row_id"], row["id"]) for row in actual) == [(n + 1, n) for n in range(rows)]


def test_a_fit_leaves_postgres_only_its_model(postgres_client, local_con):
    schemas = "SELECT nspname FROM pg_namespace WHERE nspname NOT LIKE 'pg_%'"
    before = set(postgres_client.fetch_frame(schemas).nspname)
    awps.fit(
        postgres_client.copy_table(local_con, "electronics"),
        ELECTRONICS_TARGET,
        name="alone",
        db=postgres_client.db,
    ).close()
    assert set(postgres_client.fetch_frame(schemas).nspname) - before == {"awps_alone"}


def test_into_replace_and_append(engine_client, paper_models):
    server_model, local_model, rows = paper_models
    first = f"SELECT * FROM {rows} WHERE age = 'youth'"
    assert server_model.predict(first, into="scored") == 5
    with pytest.raises(ExistsError):
        server_model.predict(rows, into="scored")
    assert server_model.predict(rows, into="scored", replace=True) == 14
    expected = local_model.predict("electronics")
    order = list(expected.columns[:5])
    assert_frames_equal(
        engine_client.fetch_frame("SELECT * FROM scored").sort_values(order), expected.sort_values(order)
    )
    added = [
        server_model.predict(source, into="nightly", append=True, key=order) for source in (first, rows, rows)
    ]
    assert added == [5, 9, 0]
    assert (
        list(engine_client.fetch_frame("SELECT model_id FROM nightly").model_id)
        == [server_model.info["model_id"]] * 14
    )


def test_files_and_frames_are_rejected(paper_models):
    for source in (PENGUINS, load_electronics()):
        with pytest.raises(DatabaseError, match="rows come from a table, a view or a SELECT"):
            paper_models[0].predict(source)


def test_a_failed_save_leaves_the_old_model(engine_client, paper_models, monkeypatch):
    server_model, local_model, rows = paper_models
    with server_model.engine.open_transaction():
        before = sorted(server_model.engine.list_objects("awps_buys"))
    broken = Definition.create(
        "VIEW", server_model.engine.sql.quote_name("awps_buys", "broken"), Sql("SELECT * FROM nowhere")
    )
    monkeypatch.setattr(
        schema, "build_schema_statements", lambda *arguments: [broken, *build_schema_statements(*arguments)]
    )
    with pytest.raises(DatabaseError, match="nowhere"):
        awps.fit(
            rows, ELECTRONICS_TARGET, name="buys", db=engine_client.db, method="naive_bayes", replace=True
        )
    with awps.load("buys", engine_client.db) as again, again.engine.open_transaction():
        assert sorted(again.engine.list_objects("awps_buys")) == before
        assert_frames_equal(again.predict(rows), local_model.predict("electronics"))


@pytest.mark.slow_on_spark
def test_exports(engine_client, local_con):
    # Spark plans a CTE anew for each reader, and so repeats each attribute's parser many times.
    excluded = ["joined", "paperless", "select"] if engine_client.dialect == "spark" else []
    for method in ("paper", "graded"):
        name = f"exported_{method}"
        local_model = awps.fit(
            "training",
            SPECIAL_TARGET,
            db=local_con,
            name=name,
            replace=True,
            exclude=excluded,
            **get_small_options(method),
        )
        arrivals, expected = engine_client.copy_table(local_con, "arrivals"), local_model.predict("arrivals")
        assert_frames_equal(
            engine_client.fetch_frame(local_model.export(dialect=engine_client.dialect, select=arrivals)),
            expected,
        )
        engine_client.run_script(local_model.export(dialect=engine_client.dialect))
        assert_frames_equal(
            engine_client.fetch_frame(f"SELECT * FROM awps_{name}.attributes"), local_model.attributes
        )
        with awps.load(name, engine_client.db) as server_model:
            assert_frames_equal(server_model.predict(arrivals), expected)
        awps.drop(name, engine_client.db)
        assert name not in set(awps.models(engine_client.db).name)


def test_rules_export_as_a_plain_select(engine_client, local_con):
    local_model = awps.fit("training", SPECIAL_TARGET, db=local_con, method="rules")
    actual = engine_client.fetch_frame(
        local_model.export(
            dialect=engine_client.dialect, select=engine_client.copy_table(local_con, "arrivals")
        )
    )
    assert_frames_equal(actual, local_con.sql(local_model.export(select="arrivals")).df())


def test_the_spark_session_is_unchanged(spark_client, local_con):
    session = spark_client.db
    rows = spark_client.copy_table(local_con, "electronics")
    before = session.conf.getAll, session.sql("SHOW TABLES").collect()
    with pytest.raises(InputError, match="only one class"):
        awps.fit(f"SELECT * FROM {rows} WHERE age = 'middle_aged'", ELECTRONICS_TARGET, db=session)
    assert (session.conf.getAll, session.sql("SHOW TABLES").collect()) == before
    with pytest.raises(OptionError, match="underscores"):
        awps.fit(rows, ELECTRONICS_TARGET, db=session, name="my model")


@pytest.fixture(scope="module")
def shop_models(postgres_client, local_con):
    """The model `shop` on PostgreSQL and in DuckDB, and its table's name."""
    server_model, local_model = fit_on_server_and_duckdb(
        postgres_client, local_con, "electronics", ELECTRONICS_TARGET, name="shop", method="paper"
    )
    with server_model:
        yield server_model, local_model, server_model.info["recipe"]["source"]


def test_psql_scores_in_a_read_only_transaction(postgres_client, shop_models):
    _, local_model, rows = shop_models
    query = f"SELECT (input_row).*, predicted_{ELECTRONICS_TARGET} FROM awps_shop.predict(NULL::{rows})"
    printed = pd.read_csv(io.StringIO(postgres_client.run_script(f"BEGIN READ ONLY; {query};")))
    assert_frames_equal(
        printed, local_model.predict("electronics").iloc[:, : len(load_electronics().columns) + 1]
    )


def test_the_callers_transaction_is_preserved(postgres_url, shop_models):
    import psycopg

    with psycopg.connect(postgres_url, row_factory=psycopg.rows.dict_row) as connection:
        connection.execute("SET work_mem = '5MB'")
        model = awps.fit(shop_models[2], ELECTRONICS_TARGET, db=connection, name="undone", method="pmc")
        with pytest.raises(DatabaseError, match="division by zero"):
            model.predict(f"SELECT *, 1 / 0 AS x FROM {shop_models[2]}")
        assert connection.execute("SHOW work_mem").fetchone() == {"work_mem": "5MB"}
        assert "undone" in set(awps.models(connection).name)
        connection.rollback()
        assert "undone" not in set(awps.models(connection).name)


def test_a_users_view_of_a_model_is_never_dropped(postgres_client, shop_models):
    postgres_client.execute("CREATE VIEW my_weights AS SELECT * FROM awps_shop.attributes")
    with pytest.raises(DatabaseError, match="my_weights"):
        awps.drop("shop", postgres_client.db)
    assert len(postgres_client.fetch_frame("SELECT * FROM my_weights")) == 4
    postgres_client.execute("DROP VIEW my_weights")


def test_a_missing_privilege(postgres_client, shop_models):
    rows, url_parts = shop_models[2], urlsplit(postgres_client.db)
    postgres_client.execute(f"CREATE ROLE visitor LOGIN PASSWORD 'guest'; GRANT SELECT ON {rows} TO visitor")
    url = f"postgresql://visitor:guest@127.0.0.1:{url_parts.port}{url_parts.path}"
    with pytest.raises(DatabaseError, match="lacks a privilege"):
        awps.fit(rows, ELECTRONICS_TARGET, db=url, method="paper")
    assert awps.models(url).empty
    with (
        awps.load("shop", postgres_client.db, read_only=True) as model,
        pytest.raises(DatabaseError, match="read-only"),
    ):
        model.predict(rows, into="refused")


def test_a_lost_connection_writes_nothing(postgres_client, shop_models):
    engine = connect(postgres_client.db)
    assert isinstance(engine, Postgres)

    def terminate_backend(stage, statement, seconds):
        if stage == "saving":
            postgres_client.execute(
                f"SELECT pg_terminate_backend({engine.connection.info.backend_pid}, 5000)"
            )

    engine.trace = terminate_backend
    with pytest.raises(DatabaseError, match="connection to PostgreSQL is lost"):
        awps.fit(shop_models[2], ELECTRONICS_TARGET, db=engine, name="shop", method="pmc", replace=True)
    assert awps.load("shop", postgres_client.db).info == shop_models[0].info


def test_a_password_is_never_shown_or_stored(postgres_url, shop_models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url_parts = urlsplit(postgres_url)
    assert url_parts.password not in str(shop_models[0].stored_info)
    passwords = ("sesame", "sesame%zz", "open@sesame", "open/sesame")
    invalid_urls = [
        f"postgresql://analyst:{password}@127.0.0.1:{url_parts.port}/shop" for password in passwords
    ]
    invalid_urls += [f"postgresql://analyst:sesame@127.0.0.1:{find_free_port()}/shop"]
    server = f"host=127.0.0.1 port={url_parts.port} dbname=shop user=analyst"
    invalid_urls += [f"{server} password={password}" for password in ("sesame", "open sesame")]
    for db in invalid_urls:
        with pytest.raises((DatabaseError, OptionError), match="PostgreSQL") as caught:
            awps.fit(shop_models[2], ELECTRONICS_TARGET, db=db)
        assert "sesame" not in "".join(traceback.format_exception(caught.value))
