"""An append is idempotent, and changes no value."""

from itertools import count

import duckdb
import pytest

import awps_sql as awps

ROWS = "SELECT i AS id, i % 9 AS k, i % 9 > 4 AS y FROM generate_series(1, 90) AS r (i)"
_table_numbers = count()


def fit_model(db, rows=ROWS):
    return awps.fit(
        rows, "y", name="nightly", db=db, method="naive_bayes", key="id", estimate=False, replace=True
    )


@pytest.fixture(scope="module", params=["duckdb", pytest.param("postgres", marks=pytest.mark.engines)])
def model(request):
    with fit_model(request.getfixturevalue("postgres_url") if request.param == "postgres" else None) as model:
        yield model


@pytest.fixture
def table():
    return f"appended_{next(_table_numbers)}"


def fetch_rows(model, query):
    return model.connection.execute(query).fetchall()


def test_a_second_run_of_top_adds_nothing(model, table):
    counts = [
        model.predict(f"{ROWS} ORDER BY id {order}", into=table, append=True, top=top)
        for order, top in (("ASC", 10), ("DESC", 10), ("DESC", 12))
    ]
    assert [(appended, appended.skipped) for appended in counts] == [(10, 0), (0, 10), (2, 10)]
    assert fetch_rows(model, f"SELECT count(DISTINCT id), bool_and(y) FROM {table}") == [(12, True)]


def test_a_key_of_several_columns(model, table):
    rows = 'SELECT id % 30 AS id, floor((id - 1) / 30) AS month, id AS "a,b", k FROM ({}) AS q'.format
    with pytest.raises(awps.InputError, match='key "id" repeats'):
        model.predict(rows(ROWS), into=table, append=True)
    assert model.predict(rows(f"{ROWS} WHERE i <= 40"), into=table, append=True, key="id,month") == 40
    keys = (["ID", "month"], "id, month", "a,b", '"a,b",id')
    counts = [model.predict(rows(ROWS), into=table, append=True, key=key) for key in keys]
    assert [(appended, appended.skipped) for appended in counts] == [(50, 40), (0, 90), (0, 90), (0, 90)]


def test_the_source_may_look_at_the_destination(model, table):
    model.predict(f"{ROWS} WHERE i <= 40", into=table, append=True)
    assert model.predict(f"{ROWS} WHERE i NOT IN (SELECT id FROM {table})", into=table, append=True) == 50


def test_keys_of_another_type(model, table):
    def append_row(key, into=table):
        return model.predict(f"SELECT {key} AS id, 1 AS k", into=into, append=True)

    assert [append_row(key) for key in ("7", "'7'::TEXT", "7.0", "'8'::TEXT", "8")] == [1, 0, 0, 1, 0]
    for key in ("'007'::TEXT", "7.4"):
        with pytest.raises(awps.InputError, match="nothing was added"):
            append_row(key)
    assert [append_row(key, f"{table}_text") for key in ("'007'::TEXT", "7", "7", "'7'::TEXT")] == [
        1,
        1,
        0,
        0,
    ]
    with pytest.raises(awps.InputError, match="one type"):
        append_row("7.0", f"{table}_text")


@pytest.mark.parametrize(
    ("sql_type", "value", "stored"),
    [
        ("DATE", "TIMESTAMP '2024-01-01 13:45:00'", None),
        ("DATE", "TIMESTAMP '2024-01-01 00:00:00'", "2024-01-01"),
        ("DATE", "'2024-01-01 13:45'::TEXT", None),
        ("TIMESTAMP", "'2024-01-10T13:40:00'::TEXT", "2024-01-10 13:40:00"),
        ("TIMESTAMP", "'2024-01-01 13:45:00+02'::TEXT", None),
        ("TIMESTAMP", "TIMESTAMPTZ '2024-01-01 13:45:00+02'", None),
        ("TIMESTAMP(0)", "TIMESTAMP '2024-01-01 13:45:00.25'", None),
        ("TIMESTAMPTZ", "'2024-01-01 13:45:00.1234567+02'::TEXT", None),
        ("FLOAT8", "9007199254740993", None),
        ("FLOAT8", "'9007199254740993'::TEXT", None),
        ("FLOAT8", "'0.000010'::TEXT", "1e-05"),
        ("REAL", "0.123456789::FLOAT8", None),
        ("DECIMAL(12, 2)", "1000000.001", None),
        ("DECIMAL(12, 2)", "0.1::FLOAT8", "0.10"),
        ("INTEGER", "'1.0'::TEXT::FLOAT8", "1"),
        ("INTEGER", "'100'::TEXT", "100"),
        ("BOOLEAN", "2", None),
        ("BOOLEAN", "'t'::TEXT", "true"),
        ("TEXT", "1.50", "1.50"),
    ],
)
def test_a_value_arrives_unchanged_or_not_at_all(model, table, sql_type, value, stored):
    model.predict(f"SELECT 1 AS id, 1 AS k, NULL::{sql_type} AS v", into=table, append=True)
    try:
        model.predict(f"SELECT 2 AS id, 1 AS k, {value} AS v", into=table, append=True)
    except awps.InputError as error:
        assert 'column "v"' in str(error)
    assert fetch_rows(model, f"SELECT v::TEXT FROM {table} WHERE id = 2") == [(stored,)] * bool(stored)


def test_output_columns_take_the_destination_types(model, table):
    model.predict(f"{ROWS} LIMIT 1", into=table, append=True)
    for change in ("predicted_confidence TYPE REAL", "scored_at TYPE TIMESTAMP"):
        model.connection.execute(f"ALTER TABLE {table} ALTER {change}")
    assert model.predict(ROWS, into=table, append=True) == 89


@pytest.mark.engines
@pytest.mark.parametrize("sql_type", ["VARCHAR(3)", "CHAR(3)"])
def test_text_is_not_truncated(postgres_url, table, sql_type):
    with fit_model(postgres_url) as model:
        model.predict(f"SELECT 1 AS id, 1 AS k, 'a'::{sql_type} AS v", into=table, append=True)
        with pytest.raises(awps.InputError, match="abcd"):
            model.predict("SELECT 2 AS id, 1 AS k, 'abcd' AS v", into=table, append=True)
        assert model.predict("SELECT 2 AS id, 1 AS k, 'abc' AS v", into=table, append=True) == 1


@pytest.mark.engines
def test_append_on_spark(spark, table):
    model = fit_model(None).copy(spark)

    def append_row(key, day, number):
        return model.predict(
            f"SELECT {key} AS id, 1 AS k, {day} AS d, {number} AS n", into=table, append=True
        )

    assert append_row(1, "DATE '2024-01-01'", 1.5) == append_row("'2'", "'2024-01-02'", "'2.50'") == 1
    assert append_row("'1'", "DATE '2024-01-01'", 1.5).skipped == 1
    with pytest.raises(awps.InputError, match='column "d"'):
        append_row(3, "TIMESTAMP '2024-01-01 13:45:00'", 1.5)
    assert spark.table(table).count() == 2


@pytest.mark.parametrize("is_committed", [False, True])
def test_of_two_duckdb_connections_the_later_is_rejected(tmp_path, is_committed):
    with duckdb.connect(tmp_path / "d.duckdb") as first, first.cursor() as second:
        fit_model(first).predict(f"{ROWS} LIMIT 1", into="scored", append=True)
        first.execute("COMMENT ON TABLE scored IS 'mine'; CREATE UNIQUE INDEX by_id ON scored (id); BEGIN")
        second.execute("BEGIN; FROM scored").fetchall()
        assert awps.load("nightly", first).predict(ROWS, into="scored", append=True) == 89
        if is_committed:
            first.execute("COMMIT")
        with pytest.raises(awps.DatabaseError, match="another connection"):
            awps.load("nightly", second).predict(ROWS, into="main.SCORED", append=True)
        second.execute("ROLLBACK")
        if not is_committed:
            first.execute("COMMIT")
    with duckdb.connect(tmp_path / "d.duckdb") as con:
        query = (
            "SELECT (SELECT count(*) FROM scored), comment FROM duckdb_tables() WHERE table_name = 'scored'"
        )
        assert con.execute(query).fetchall() == [(90, "mine")]


def test_a_time_with_no_offset_does_not_go_into_a_zoned_column(con):
    model = awps.fit("SELECT range % 2 AS k, k AS y FROM range(8)", "y", db=con, method="naive_bayes")
    options = {"into": "zoned", "append": True, "key": "t"}
    model.predict("SELECT 1 AS k, TIMESTAMPTZ '2024-11-03 05:10:00+00' AS t", **options)
    assert model.predict("SELECT 1 AS k, '2024-11-03 14:10:00+09' AS t", **options).skipped == 1
    with pytest.raises(awps.InputError, match="2024-11-03 05:10:00"):
        model.predict("SELECT 1 AS k, '2024-11-03 05:10:00' AS t", **options)
