"""Output never overwrites input, and preserves passthrough values."""

import json
import os
import shutil
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from jinja2 import Template
from python_calamine import CalamineWorkbook
from support.servers import find_postgres_program

import awps_sql as awps

ROWS = "SELECT i % 9 AS k, i % 9 > 4 AS y FROM generate_series(1, 90) AS r (i)"
LINE_BREAK_VALUES = ["a\r\nb", "a\nb", "a\rb", "a\\\x01\x0b\x0c\x1a\x85\u2028'{\r{{b"]


def fit_model(source, db, **options):
    return awps.fit(source, "y", **{"name": "m", "db": db, "method": "pmc", "estimate": False} | options)


@pytest.fixture(scope="module")
def database_template(tmp_path_factory):
    with duckdb.connect(path := tmp_path_factory.mktemp("template") / "d.duckdb") as con:
        con.execute(f"CREATE TABLE training AS {ROWS}")
        fit_model("training", con)
    return path


@pytest.fixture
def model(database_template, tmp_path, monkeypatch):
    shutil.copy(database_template, tmp_path)
    monkeypatch.chdir(tmp_path)
    with duckdb.connect("d.duckdb") as con:
        con.execute(f"""
            CREATE TABLE t AS {ROWS}; CREATE TABLE other AS {ROWS};
            COPY t TO 'a.csv'; COPY t TO 'a.parquet'; ATTACH 'e.duckdb' AS e;
            CREATE SCHEMA s; CREATE TABLE s.other AS {ROWS}; USE s; CREATE VIEW near AS FROM other; USE main;
            CREATE VIEW v AS FROM t; CREATE VIEW "w AS x" AS FROM v; CREATE VIEW of_file AS FROM 'a.csv';
            CREATE MACRO all_rows() AS TABLE FROM t""")
        yield awps.load("m", con)


def test_the_database_is_never_written_over(model):
    os.symlink("d.duckdb", "soft.csv")
    os.link("d.duckdb", "hard.csv")
    for out in ("d.duckdb", "./d.duckdb.wal", "e.duckdb", "e.duckdb.wal", "soft.csv", "hard.csv"):
        for write in (model.export, model.report, lambda **options: model.predict("t", **options)):
            with pytest.raises(awps.OptionError, match="open database"):
                write(out=out, replace=True)


def test_a_table_that_is_read_is_never_replaced(model):
    sources = ["t", "v", "w AS x", "FROM all_rows()", "FROM query_table('t')", "WITH t AS (FROM t) FROM t"]
    sources += ["FROM other WHERE k IN (SELECT k FROM d.main.t)", model.connection.table("t").limit(5)]
    pairs = [(source, "t") for source in sources]
    pairs += [("t", 'MAIN."T"'), ("t", "d.t"), ("t", "training"), ("s.near", "s.other")]
    for source, into in pairs:
        with pytest.raises(awps.OptionError, match="would be lost"):
            model.predict(source, into=into, replace=True, top=5)
        assert model.connection.sql(f"FROM {into}").shape == (90, 2)
    for source in ("s.near", "WITH other AS (FROM t) FROM other", "SELECT k, 'other' AS other FROM t"):
        assert model.predict(source, into="other", replace=True, top=5) == 5


def test_a_file_that_is_read_is_never_replaced(model):
    os.symlink("a.csv", "soft.csv")
    os.link("a.csv", "hard.csv")
    before = Path("a.csv").read_text()
    sources = [Path("a.csv"), "of_file", "FROM 'a.csv'", "FROM a.csv", "FROM read_csv(['a*.csv'], sep = ',')"]
    pairs = [(source, "a.csv") for source in sources] + [("a.csv", "soft.csv"), ("a.csv", "hard.csv")]
    for source, out in [*pairs, ("FROM read_parquet('*.parquet')", "a.parquet")]:
        for write in (model.predict, model.report):
            with pytest.raises(awps.OptionError, match="would be lost"):
                write(source, out=out, replace=True)
    with pytest.raises(awps.OptionError, match="training source"):
        fit_model("a.csv", None).export(out="hard.csv", replace=True)
    assert Path("a.csv").read_text() == before
    os.mkdir("csv")
    assert [model.predict("a.csv", out="csv/a.csv", replace=True) for _ in range(2)] == [90, 90]


def test_a_tilde_is_the_home_directory(model, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    model.export(out="~/m.sql")
    model.report(out="~/m.html")
    model.predict("t", out="~/m.csv")
    assert len(list(tmp_path.glob("m.*"))) == 3


def test_a_negative_top_is_rejected(model):
    for action in (model.predict, model.evaluate):
        with pytest.raises(awps.OptionError, match="top must be"):
            action("t", top=-1)


def test_an_export_omits_the_training_select(model, con):
    assert "a.csv" not in fit_model("a.csv", None).export()
    script = fit_model(f"{ROWS} WHERE 'hunter2' <> ''", None).export()
    assert "hunter2" not in script
    con.execute(script)
    with pytest.raises(awps.ModelError, match="give refit the rows"):
        awps.load("m", con).refit()
    assert awps.load("m", con).refit(ROWS).info["training_rows"] == 90
    assert '"source": "training"' in model.export()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_workbook_holds_each_value_exactly(model):
    values = {
        "1234567890.123456789": "1234567890.123456789",
        "12.50": 12.5,
        "9007199254740993": "9007199254740993",
        "7::HUGEINT": 7,
        "0.1::DOUBLE + 0.2::DOUBLE": 0.1 + 0.2,
        "0.1::FLOAT": 0.1,
        "'nan'::DOUBLE": "nan",
        "DATE '1850-06-01'": "1850-06-01",
        "DATE '1900-02-28'": "1900-02-28",
        "DATE 'infinity'": "infinity",
        "DATE '2024-02-29'": date(2024, 2, 29),
        "TIMESTAMP '2024-01-01 13:45:01.25'": datetime(2024, 1, 1, 13, 45, 1, 250_000),
        "TIMESTAMP '2024-01-01 13:45:01.000123'": "2024-01-01 13:45:01.000123",
        "TIMESTAMP_NS '2024-01-01 13:45:01.000000001'": "2024-01-01 13:45:01.000000001",
        "TIME '13:45:01'": "13:45:01",
        "'<r>a & b</r>'": "<r>a & b</r>",
        "E' a\\r\\nb '": " a\r\nb ",
        "false": False,
    }
    cells = ", ".join(f"{value} AS c{index}" for index, value in enumerate(values))
    model.predict(f"SELECT {cells}, 1 AS k", out="o.xlsx")
    row = CalamineWorkbook.from_path("o.xlsx").get_sheet_by_index(0).to_python()[1]
    assert row[: len(values)] == list(values.values())


def make_line_break_table(name="v\r\n{\rw"):
    """Each value has its own class, so a changed line break changes a prediction."""
    return pd.DataFrame(
        {name: LINE_BREAK_VALUES * 20, "y": pd.Categorical([f"{value}!" for value in LINE_BREAK_VALUES] * 20)}
    )


def build_correct_count_query(rows):
    return f"SELECT count(*) AS n FROM {rows} AS q WHERE hex(y::TEXT) = hex(predicted_y::TEXT)"


@pytest.mark.parametrize(("method", "name"), [("pmc", "v\r\n{\rw"), ("rules", "v\n{\rw")])
def test_line_ends_survive_the_client_and_jinja(tmp_path, method, name):
    with duckdb.connect(tmp_path / "d.duckdb") as con:
        con.from_df(make_line_break_table(name)).create("t")
        model = fit_model(make_line_break_table(name), None, method=method)
        rendered = Template(model.export(select="t", dbt=True)).render(ref=str)
        assert con.execute(build_correct_count_query(f"({rendered})")).fetchall() == [(80,)]
    model.export(select="t", out=tmp_path / "select.sql")
    scripts = [build_correct_count_query(f"({(tmp_path / 'select.sql').read_bytes().decode()})")]
    if method == "pmc":
        scripts.append(model.export() + build_correct_count_query("awps_m.predict('t')"))
    for script in scripts:
        client = [Path(sys.executable).with_name("duckdb"), "-json", tmp_path / "d.duckdb"]
        process = subprocess.run(client, input=script.encode(), capture_output=True)
        assert json.loads(process.stdout) == [{"n": 80}], process.stderr


def test_a_name_that_the_client_would_change_is_rejected():
    with pytest.raises(awps.OptionError, match="carriage return"):
        fit_model(make_line_break_table(), None, method="rules").export()


@pytest.mark.engines
def test_line_ends_survive_psql(postgres_url):
    import psycopg

    table = make_line_break_table()
    model, counted = (
        fit_model(table, None, name="odd"),
        "SELECT count(*) FROM ({}) AS q WHERE y = predicted_y;",
    )
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute(f'CREATE TABLE odd ("{table.columns[0]}" TEXT, y TEXT)')
        connection.cursor().executemany("INSERT INTO odd VALUES (%s, %s)", table.to_numpy().tolist())
    script = model.export(dialect="postgres")
    assert "\r" not in script
    script += counted.format("SELECT (input_row).y, predicted_y FROM awps_odd.predict(NULL::odd)")
    script += counted.format(
        Template(model.export(dialect="postgres", select="odd", dbt=True)).render(ref=str)
    )
    process = subprocess.run(
        [find_postgres_program("psql"), "-XqAt", postgres_url], input=script.encode(), capture_output=True
    )
    assert process.stdout.split() == [b"80", b"80"], process.stderr


@pytest.mark.engines
def test_line_ends_survive_on_spark(spark):
    table = make_line_break_table()
    spark.createDataFrame(table.to_numpy().tolist(), list(table.columns)).createOrReplaceTempView("odd")
    select = Template(fit_model(table, None).export(dialect="spark", select="odd", dbt=True)).render(ref=str)
    assert [row.predicted_y for row in spark.sql(select).collect()] == list(table.y)


@pytest.mark.engines
def test_postgres_keeps_the_tables_that_are_read(postgres_url):
    with fit_model(ROWS, postgres_url, name="keeps") as model:
        model.connection.execute(f"""
            CREATE TABLE whole (k INT, y BOOLEAN) PARTITION BY LIST (y);
            CREATE TABLE part PARTITION OF whole DEFAULT; INSERT INTO whole {ROWS};
            CREATE VIEW seen AS SELECT * FROM whole; CREATE TABLE spare (k INT)""")
        pairs = [("seen", "PUBLIC.whole"), ("whole", "part"), ("part", "whole")]
        for source, into in [*pairs, ("SELECT * FROM seen", "shop.public.part")]:
            with pytest.raises(awps.OptionError, match="would be lost"):
                model.predict(source, into=into, replace=True, top=5)
        assert model.predict("seen", into="spare", replace=True) == 90


@pytest.mark.engines
def test_spark_keeps_the_tables_that_are_read(spark):
    spark.sql("CREATE TABLE kept USING parquet AS SELECT id % 9 AS k, id % 9 > 4 AS y FROM range(90)")
    spark.sql("CREATE VIEW kept_view AS SELECT * FROM kept")
    spark.table("kept").createOrReplaceTempView("kept_frame")
    model = fit_model(ROWS, None, name="keeps", method="naive_bayes").copy(spark)
    for source in ("kept", "kept_view", "SELECT * FROM kept_frame"):
        with pytest.raises(awps.OptionError, match="would be lost"):
            model.predict(source, into="default.KEPT", replace=True, top=5)
    assert spark.table("kept").count() == 90
