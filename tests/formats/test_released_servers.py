"""Models of older formats on PostgreSQL, which upgrades in place, and on Spark, which has no transactions."""

import gzip
import json

import pytest
from support.duckdb_release import open_fixture
from support.engine_clients import PostgresClient
from support.frames import assert_frames_equal
from support.paths import FIXTURES
from support.postgres_release import POSTGRES_MODELS, THRESHOLDS

import awps_sql as awps
from awps_sql.store.format import FORMAT_VERSION

pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")]
COLUMNS = ["predicted_churned", "positive_probability"]


def read_fixture(file_name):
    return gzip.decompress((FIXTURES / file_name).read_bytes()).decode()


@pytest.fixture(scope="module")
def client(postgres_client):
    """Of a database with the models of format 2."""
    postgres_client.execute("CREATE DATABASE format_2")
    client = PostgresClient(postgres_client.db.replace("/shop", "/format_2"))
    client.run_script(read_fixture("release_0.3.0.postgres.sql.gz"))
    yield client
    client.connection.close()


def assert_predictions(client, name, version, *, is_current):
    expected = client.fetch_frame(f"SELECT * FROM predict_{name}_{version} ORDER BY id")[COLUMNS]
    model = awps.load(f"{name}@{version}", client.connection)
    assert model.info["threshold"] == THRESHOLDS[version]
    assert_frames_equal(model.predict("new_rows", reasons=2)[COLUMNS], expected)
    if is_current:
        query = f"SELECT * FROM awps_{name}.predict_reasons(NULL::new_rows, 2) ORDER BY (input_row).id"
        assert_frames_equal(client.fetch_frame(query)[COLUMNS], expected)


@pytest.mark.parametrize("name", [name for name in POSTGRES_MODELS if name != "trees"])
def test_format_2_through_an_upgrade_a_refit_and_a_rollback(client, name):
    model = awps.load(name, client.connection)
    assert_frames_equal(model.evaluate("new_rows"), client.fetch_frame(f"TABLE evaluate_{name}"))
    for format_version in (2, FORMAT_VERSION):
        assert model.info["format_version"] == format_version
        assert_predictions(client, name, 1, is_current=False)
        assert_predictions(client, name, 2, is_current=True)
        model.upgrade()
    options = {"method": "naive_bayes", "estimate": False, "replace": True}
    awps.fit("training_rows", "churned", name=name, db=client.connection, **options)
    assert_predictions(client, name, 2, is_current=False)
    model.rollback(to=1)
    assert_predictions(client, name, 1, is_current=True)


def test_an_upgrade_keeps_each_tables_grants_and_users_views_and_hides_private_rows(client):
    client.execute("""
        CREATE ROLE upgraded_scorer; GRANT upgraded_scorer TO analyst;
        GRANT USAGE ON SCHEMA awps_trees TO upgraded_scorer;
        GRANT SELECT ON new_rows, predict_trees_2 TO upgraded_scorer;
        GRANT SELECT ON ALL TABLES IN SCHEMA awps_trees TO upgraded_scorer;
        REVOKE SELECT ON awps_trees.position_names, awps_trees.position_names__v1 FROM upgraded_scorer;
        CREATE VIEW own_labels AS SELECT spelling FROM awps_trees.labels;
        CREATE VIEW own_logits AS SELECT logit FROM awps_trees.value_scores
    """)
    private_tables = ("pattern_keys", "patterns", "pattern_keys__v1", "patterns__v1")
    row_counts = "SELECT " + ", ".join(
        f"(SELECT count(*) FROM awps_trees.{t}) AS {t}" for t in private_tables
    )
    queries = (row_counts, "TABLE own_labels ORDER BY 1", "TABLE own_logits ORDER BY 1")
    expected = list(map(client.fetch_frame, queries))
    awps.load("trees", client.connection).upgrade()
    for query, rows in zip(queries, expected, strict=True):
        assert_frames_equal(client.fetch_frame(query), rows)
    client.execute("SET ROLE upgraded_scorer")
    try:
        assert_predictions(client, "trees", 2, is_current=True)
        assert expected[0].all(axis=None) and not client.fetch_frame(row_counts).any(axis=None)
        unreadable = """
            SELECT relname FROM pg_class
            WHERE relnamespace = 'awps_trees'::regnamespace AND NOT has_table_privilege(oid, 'SELECT')
        """
        assert set(client.fetch_frame(unreadable).relname) == {"bin_names", "bin_names__v1"}
    finally:
        client.execute("RESET ROLE")


def test_format_1_keeps_its_grants_and_views_through_a_refit_and_a_rollback(postgres_client):
    fixture = json.loads(read_fixture("format_1_postgres.json.gz"))
    released, con = fixture["models"]["graded"], postgres_client.connection
    con.execute(released["script"])
    con.execute(f"""
        CREATE TABLE input_rows AS {fixture["rows"]};
        CREATE VIEW own_predictions AS
            SELECT predicted_confidence FROM awps_released_graded.predict(NULL::input_rows);
        CREATE ROLE old_scorer; GRANT old_scorer TO analyst; GRANT SELECT ON input_rows TO old_scorer;
        GRANT USAGE ON SCHEMA awps_released_graded TO old_scorer;
        GRANT SELECT ON ALL TABLES IN SCHEMA awps_released_graded TO old_scorer
    """)
    model = awps.load("released_graded", con).refit("SELECT * FROM input_rows LIMIT 30", force=True)
    con.execute("CREATE VIEW own_versions AS TABLE awps_released_graded.versions")
    expected = pytest.approx(released["confidences"], abs=1e-9)
    assert list(postgres_client.fetch_frame("TABLE own_predictions").predicted_confidence) != expected
    model.rollback()
    assert list(postgres_client.fetch_frame("TABLE own_predictions").predicted_confidence) == expected
    con.execute("SET ROLE old_scorer")
    assert list(model.predict("input_rows").predicted_confidence) == expected
    assert list(postgres_client.fetch_frame("TABLE awps_released_graded.versions").is_current) == [
        True,
        False,
    ]
    con.execute("RESET ROLE; DROP VIEW own_predictions, own_versions")
    awps.drop("released_graded", con)


@pytest.mark.slow
def test_spark_writes_the_upgraded_tables_beside_the_old_ones(spark_client, tmp_path):
    """There is no fixture for Spark, so a DuckDB model gets the names that it would have had there."""
    spark_client.execute("CREATE SCHEMA awps_old")
    with open_fixture("release_0.3.0.duckdb.gz", tmp_path) as con:
        suffix = con.table("awps_naive_bayes.info").df().model_id[0][:8]
        for table in con.sql("SHOW TABLES FROM awps_naive_bayes").df().name:
            con.execute(f"CREATE OR REPLACE TEMP TABLE staged AS FROM awps_naive_bayes.{table}")
            if table in ("info", "past_versions"):
                target = f"VIEW awps_old.{table}"
            elif table in (
                "labels",
                "kinds",
                "domain",
                "value_keys",
                "counts",
                "priors",
                "value_logits",
                "attribute_uses",
            ):
                target = f"TABLE awps_old.{table}__{suffix}"
            else:
                continue
            spark_client.execute(f"CREATE {target} AS SELECT * FROM {spark_client.copy_table(con, 'staged')}")
        rows, expected = spark_client.copy_table(con, "new"), con.table("predict_naive_bayes").df()
    model = awps.load("old", spark_client.db)
    for format_version in (2, FORMAT_VERSION):
        assert model.info["format_version"] == format_version
        assert_frames_equal(model.predict(rows)[COLUMNS[:2]], expected[COLUMNS[:2]])
        model.upgrade()
    assert len(spark_client.fetch_frame("SELECT * FROM awps_old.attributes")) == model.info["attribute_count"]
    assert not spark_client.db.catalog.tableExists(f"awps_old.labels__{suffix}")
    awps.drop("old", spark_client.db)
