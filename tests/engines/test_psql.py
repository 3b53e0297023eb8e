"""A model's functions give psql the results that Python gets from DuckDB."""

import re

import duckdb
import pytest
from support.frames import assert_frames_equal
from support.plans import explain_query

import awps_sql as awps
from awps_sql.engines.postgres.settings import SETTINGS

psycopg = pytest.importorskip("psycopg")
pytestmark = pytest.mark.engines

ORDERS = """
    CREATE TABLE orders AS
    SELECT
        i AS id,
        ['parcel late and broken', 'great service thank you', 'très bon, merci à vous'][1 + i * 7 % 11 % 3]
        || ' order ' || i * 37 % 101 AS note,
        TIMESTAMP '2024-01-01' + to_minutes(CAST(i * 977 AS INTEGER)) AS seen,
        TIME '00:00' + to_minutes(CAST(i * 313 % 1440 AS INTEGER)) AS hour,
        '$' || format('{:,.2f}', i * 7919 % 3001 / 1.5) AS price,
        CASE i % 50 WHEN 1 THEN 'NaN' WHEN 3 THEN NULL ELSE CAST(i * 53 % 97 / 7 AS DOUBLE) END AS kg,
        ['it''s $1', '$awps$', '⟦source⟧'][1 + i % 3] AS shop,
        CASE WHEN i * 7 % 11 % 3 + i * 7919 % 3001 // 1000 + i % 2 < 2 THEN 'yes' ELSE 'no' END AS returned
    FROM range(200) AS r (i)
"""
MODELS = {
    "words": {"rounds": 1, "vote": "no"},
    "streams": {"rounds": 0, "vote": "no", "exclude": ["note"]},
    "votes": {"rounds": 0, "vote": "yes", "exclude": ["note"]},
    "selects": {"method": "paper", "exclude": ["note"]},
}
# A call in SQL -> its method and options in Python.
CALLS = {
    "predict(@)": ("predict", {}),
    "predict(@, threshold => 0.1)": ("predict", {"threshold": 0.1}),
    "predict(@, min_confidence => 0.9)": ("predict", {"min_confidence": 0.9}),
    "predict_reasons(@)": ("predict", {"reasons": 3}),
    "predict_reasons(@, 1, threshold => 0.9)": ("predict", {"reasons": 1, "threshold": 0.9}),
    "evaluate(@)": ("evaluate", {}),
    "evaluate(@, threshold => 0.1, top => 7)": ("evaluate", {"threshold": 0.1, "top": 7}),
    "evaluate(@, min_confidence => 0.9)": ("evaluate", {"min_confidence": 0.9}),
    "confusion(@, threshold => 0.1)": ("confusion", {"threshold": 0.1}),
    **{
        f"{name}(@)": (name, {})
        for name in ("scores", "explain", "contributions", "roc", "calibration", "gains", "coverage", "drift")
    },
}


@pytest.fixture(scope="module")
def local_con():
    with duckdb.connect() as con:
        con.execute(ORDERS)
        con.execute("CREATE TABLE later AS FROM orders WHERE id % 5 < 2")
        yield con


@pytest.fixture(scope="module")
def tables(postgres_client, local_con):
    return {name: postgres_client.copy_table(local_con, name) for name in ("orders", "later")}


@pytest.fixture(scope="module")
def get_local_model(postgres_client, local_con, tables):
    """Fits a model on both engines, once, and returns DuckDB's."""
    fitted = {}

    def get_model(name):
        if name not in fitted:
            options = MODELS[name] | {"name": name, "key": "id", "estimate": False}
            awps.fit(tables["orders"], "returned", db=postgres_client.db, **options).close()
            fitted[name] = awps.fit("orders", "returned", db=local_con, **options)
        return fitted[name]

    return get_model


@pytest.mark.parametrize("name", MODELS)
def test_each_function(postgres_client, local_con, tables, get_local_model, name):
    local_model, ids = get_local_model(name), list(local_con.table("later").df().id)
    for call, (action, options) in CALLS.items():
        source = f"awps_{name}.{call.replace('@', 'NULL::' + tables['later'])}"
        if (name, action) == ("selects", "contributions"):
            with pytest.raises(Exception, match='method "paper" has no contributions'):
                postgres_client.fetch_frame(f"SELECT * FROM {source}")
            continue
        expected = getattr(local_model, action)("later", **options)
        has_rows = action in ("predict", "scores", "explain", "contributions")
        with postgres_client.connection.transaction():
            postgres_client.execute("SET TRANSACTION READ ONLY")
            actual = postgres_client.fetch_frame(f"SELECT {'(input_row).id, ' * has_rows}* FROM {source}")
        if action == "predict":
            expected = expected.drop(columns=local_con.table("later").columns[1:])
        elif has_rows:
            expected.insert(0, "id", [ids[row - 1] for row in expected.row_id])
        assert_frames_equal(actual.drop(columns=["input_row"] * has_rows), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("predict(NULL::@, threshold => 1.5)", "threshold must be a number from"),
        ("evaluate(NULL::@, threshold => 'NaN')", "threshold must be a number from"),
        ("predict(NULL::@, min_confidence => 2)", "min_confidence must be a number from 0 to 1"),
        ("evaluate(NULL::@, top => 0)", "top must be a whole number"),
        ("predict_reasons(NULL::@, NULL)", "reason_count must be a whole number"),
        ("scores(NULL::integer)", "by its row type"),
        ("evaluate(NULL::unlabelled)", 'unlabelled has no column "returned"'),
        ("drift(NULL::narrow)", 'narrow has no column "kg"'),
        ("predict(NULL::unlabelled)", 'awps: column "kg" holds numbers, but has the value "heavy"'),
    ],
)
def test_bad_calls(postgres_client, tables, get_local_model, call, message):
    get_local_model("streams")
    postgres_client.execute(f"""
        CREATE OR REPLACE VIEW narrow AS SELECT seen, hour, price, shop FROM {tables["later"]};
        CREATE OR REPLACE VIEW unlabelled AS SELECT *, CAST('heavy' AS TEXT) AS kg FROM narrow
    """)
    with pytest.raises(psycopg.Error, match=message) as caught:
        postgres_client.execute(f"SELECT * FROM awps_streams.{call.replace('@', tables['later'])}")
    assert len(str(caught.value)) < 500


def test_a_threshold_needs_a_positive_class(postgres_client, tables):
    awps.fit(tables["later"], "shop", db=postgres_client.db, name="shops", method="naive_bayes").close()
    with pytest.raises(psycopg.Error, match="positive class"):
        postgres_client.execute(
            f"SELECT * FROM awps_shops.predict(NULL::{tables['later']}, threshold => 0.5)"
        )


@pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
def test_many_rows_are_scored_in_parallel_and_come_back_in_order(
    postgres_client, tables, get_local_model, tmp_path
):
    expected, plans = get_local_model("streams").predict("orders"), []
    postgres_client.execute(f"""
        CREATE TABLE many AS
        SELECT n, o.* FROM generate_series(1, 150) AS n, {tables["orders"]} AS o ORDER BY n, id;
        ANALYZE many
    """)
    [[query]] = postgres_client.fetch_frame("SELECT awps_streams.query_of('predict', 'many')").values
    with postgres_client.connection.transaction():
        for name, value in SETTINGS.items():
            postgres_client.execute(f"SET LOCAL {name} = '{value}'")
        postgres_client.execute(f"PREPARE q (FLOAT8, FLOAT8) AS {query.replace('<<source>>', 'many')}")
        plans.append(postgres_client.fetch_frame("EXPLAIN EXECUTE q (NULL, NULL)").iloc[:, 0])
        postgres_client.execute("DEALLOCATE q")
    with awps.load("streams", postgres_client.db) as model:
        with model.open_query("predict", "many", {}) as query:
            plans.append(explain_query(model.engine, query))
        scored = model.predict("many")
        model.predict("many", out=tmp_path / "scored.parquet")
    for plan in plans:
        assert re.search("Gather|Join|Loop", "".join(plan))[0] == "Gather"
    order = [(n, i) for n in range(1, 151) for i in range(200)]
    assert list(zip(scored.n, scored.id, strict=True)) == order
    assert duckdb.sql(f"SELECT n, id FROM '{tmp_path}/scored.parquet'").fetchall() == order
    in_sql = postgres_client.fetch_frame(
        "SELECT DISTINCT (input_row).id, positive_probability"
        " FROM awps_streams.predict(NULL::many) ORDER BY 1"
    )
    assert_frames_equal(in_sql, expected[["id", "positive_probability"]])


def test_a_model_too_wide_for_two_columns_an_attribute(postgres_client):
    cells = ", ".join(f"abs(hashint4(i * 1000 + {n})) % 3 AS k{n}" for n in range(850))
    # Copies of rows are looked for in all columns at once.
    postgres_client.execute(
        f"CREATE TABLE wide AS SELECT i % 2 = 0 AS y, {cells}"
        " FROM generate_series(1, 12) AS i, generate_series(1, 2)"
    )
    with awps.fit("wide", "y", db=postgres_client.db, name="wide", rounds=0, vote="no") as model:
        expected = model.predict("wide")
        postgres_client.execute(
            "CREATE TABLE unseen AS SELECT * FROM wide LIMIT 1; UPDATE unseen SET k849 = 77"
        )
        lines, reasons = model.explain("unseen"), model.predict("unseen", reasons=3).reasons
    assert list(expected.predicted_y) == list(expected.y)
    assert list(lines.value[lines.attribute == "k849"]) == ["77"]
    assert reasons[0].count("=") == 3
    assert (
        postgres_client.fetch_frame("SELECT reasons FROM awps_wide.predict_reasons(NULL::unseen)").reasons[0]
        == reasons[0]
    )
    assert_frames_equal(
        postgres_client.fetch_frame("SELECT * FROM awps_wide.predict(NULL::wide)").iloc[:, 1:],
        expected.iloc[:, 851:],
    )
