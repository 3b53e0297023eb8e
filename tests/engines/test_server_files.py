"""Passthrough columns keep their values from a server to a frame or a file."""

import csv
import math
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook
from support.models import FAST_OPTIONS

import awps_sql as awps
from awps_sql.errors import InputError

pytestmark = pytest.mark.engines


def test_rows_scored_in_postgres_reach_a_file_and_a_pipe(postgres_url, cli, tmp_path):
    rows = "SELECT n % 2 AS x, '=1+1' AS note, n % 2 AS y FROM generate_series(1, 12) AS n"
    with awps.fit(rows, "y", name="to_file", db=postgres_url, method="paper") as model:
        assert model.predict(rows, out=tmp_path / "scored.csv") == 12
    frame = pd.read_csv(tmp_path / "scored.csv")
    assert list(frame.predicted_y) == [1, 0] * 6
    assert set(frame.note) == {"'=1+1"}
    piped = cli("predict", "to_file", rows, "--db", postgres_url).stdout
    assert piped == (tmp_path / "scored.csv").read_text()
    awps.drop("to_file", postgres_url)


def score_to_all_formats(model, rows, directory):
    """The columns of the frame, and of each kind of file."""
    for suffix in ("csv", "parquet", "xlsx"):
        model.predict(rows, out=directory / f"out.{suffix}", verbatim=True)
    with (directory / "out.csv").open(newline="", encoding="utf-8") as file:
        lines = list(csv.reader(file))
    sheet = CalamineWorkbook.from_path(directory / "out.xlsx").get_sheet_by_index(0).to_python()
    text, cells = ({name: list(rest) for name, *rest in zip(*table, strict=True)} for table in (lines, sheet))
    return model.predict(rows), text, pq.read_table(directory / "out.parquet").to_pydict(), cells


def build_query_with_nulls(values):
    """A row of these values, and a row of NULLs."""
    cells = ", ".join(f"{value} AS c{index}" for index, value in enumerate(values))
    return f"SELECT 1 AS x, {cells} UNION ALL SELECT 0{', NULL' * len(values)}"


def assert_unchanged(model, typed, texts, directory):
    """`typed` gives an expression's value in Python and its text in CSV; `texts` only the text."""
    cases = typed | {value: (text, text) for value, text in texts.items()}
    frame, text, parquet, cells = score_to_all_formats(model, build_query_with_nulls(cases), directory)
    for index, (source, (value, written)) in enumerate(cases.items()):
        name = f"c{index}"
        assert text[name] == [written, ""], source
        assert parquet[name] == [value, None], source
        assert frame[name][0] == value, source
        assert pd.isna(frame[name][1]), source
        if source in texts:
            assert cells[name] == [written, ""], source
    assert frame.predicted_confidence.dtype == float
    assert type(parquet["predicted_confidence"][0]) is float


@pytest.fixture(scope="module")
def postgres_model(postgres_url):
    rows = "SELECT n % 2 AS x, n % 2 AS y FROM generate_series(1, 12) AS n"
    with awps.fit(rows, "y", name="passing", db=postgres_url, method="naive_bayes") as model:
        yield model
    awps.drop("passing", postgres_url)


def test_postgres_values(postgres_model, tmp_path):
    typed = {
        "12345678901234567.89": (Decimal("12345678901234567.89"), "12345678901234567.89"),
        "19.9::numeric(6, 2)": (Decimal("19.90"), "19.90"),
        "9007199254740993": (9007199254740993, "9007199254740993"),
        "1e30::numeric": (Decimal(10**30), str(10**30)),
        "0.1::float8 + 0.2": (0.1 + 0.2, "0.30000000000000004"),
        "true": (True, "true"),
        "date '2024-02-29'": (date(2024, 2, 29), "2024-02-29"),
        "timestamp '1500-01-02 03:04:05.678901'": (
            datetime(1500, 1, 2, 3, 4, 5, 678901),
            "1500-01-02 03:04:05.678901",
        ),
        "timestamptz '2024-01-02 03:04+05:30'": (
            datetime(2024, 1, 1, 21, 34, tzinfo=UTC),
            "2024-01-01 21:34:00+00",
        ),
        r"'\x00ff'::bytea": (b"\x00\xff", r"\x00\xFF"),
        f"'{UUID(int=1)}'::uuid": (UUID(int=1), str(UUID(int=1))),
        "ARRAY[9007199254740993, NULL]": ([9007199254740993, None], "[9007199254740993, NULL]"),
        r"""ARRAY['a,"b\', 'NULL', NULL, '']""": (
            ['a,"b\\', "NULL", None, ""],
            r"""['a,"b\\', 'NULL', NULL, '']""",
        ),
        "'{}'::int[]": ([], "[]"),
        "''": ("", ""),
        r"E'a\r\n\"b\",\\.'": ('a\r\n"b",\\.', 'a\r\n"b",\\.'),
    }
    texts = {
        """'{"a": 0.10000000000000000001, "b": true}'::jsonb""": '{"a": 0.10000000000000000001, "b": true}',
        "'null'::jsonb": "null",
        "interval '1 year -2 days 0.000001 seconds'": "1 year -2 days +00:00:00.000001",
        "ROW(1, 'a b')::pair": '(1,"a b")',
        "'infinity'::timestamptz": "infinity",
        "'-infinity'::date": "-infinity",
        "date '0044-03-15 BC'": "0044-03-15 BC",
        "time '24:00'": "24:00:00",
        "12.5::money": "$12.50",
        "int4range(1, 5)": "[1,5)",
        "'[0:1]={1,2}'::int[]": "[0:1]={1,2}",
    }
    postgres_model.connection.execute("CREATE TYPE pg_temp.pair AS (n int, t text); SET TimeZone = 'UTC'")
    assert_unchanged(postgres_model, typed, texts, tmp_path)


def test_postgres_values_that_only_text_holds_in_a_file(postgres_model, tmp_path):
    texts = {
        "'NaN'::numeric(6, 2)": "NaN",
        "1e50::numeric + 0.5": f"{10**50}.5",
        "timetz '03:04+05:30'": "03:04:00+05:30",
        "ARRAY[[1, 2], [3, 4]]": "{{1,2},{3,4}}",
    }
    frame, text, parquet, _ = score_to_all_formats(postgres_model, build_query_with_nulls(texts), tmp_path)
    for index, written in enumerate(texts.values()):
        assert (text[f"c{index}"], parquet[f"c{index}"]) == ([written, ""], [written, None])
    assert frame.c1[0] == Decimal(f"{10**50}.5")


def test_no_rows_and_a_long_row(postgres_model, tmp_path):
    assert postgres_model.predict("SELECT 1 AS x, 1.5 AS n WHERE false", out=tmp_path / "none.parquet") == 0
    postgres_model.predict("SELECT 1 AS x, repeat('ab', 9000000) AS t", out=tmp_path / "long.parquet")
    assert pq.read_table(tmp_path / "long.parquet")["t"][0].as_py() == "ab" * 9_000_000


def test_columns_that_a_file_would_rename_are_rejected(postgres_model, tmp_path):
    with pytest.raises(InputError, match="differ only in case"):
        postgres_model.predict('SELECT 1 AS x, 2 AS a, 3 AS "A"', out=tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def spark_model(spark):
    rows = "SELECT range % 2 AS x, range % 2 AS y FROM range(12)"
    yield awps.fit(rows, "y", name="passing", **FAST_OPTIONS).copy(spark)
    awps.drop("passing", spark)


def test_spark_values(spark_model, tmp_path):
    timestamp = datetime(2024, 1, 1, 21, 34, tzinfo=UTC)
    typed = {
        "12345678901234567.89": (Decimal("12345678901234567.89"), "12345678901234567.89"),
        "9007199254740993": (9007199254740993, "9007199254740993"),
        "timestamp '2024-01-02 03:04:00+05:30'": (timestamp, "2024-01-01 21:34:00+00"),
        "timestamp_ntz '1500-01-02 03:04:05'": (datetime(1500, 1, 2, 3, 4, 5), "1500-01-02 03:04:05"),
        "X'00ff'": (b"\x00\xff", r"\x00\xFF"),
        "array(9007199254740993, NULL)": ([9007199254740993, None], "[9007199254740993, NULL]"),
        "named_struct('n', 1.10, 'at', timestamp '2024-01-01 21:34:00Z')": (
            {"n": Decimal("1.10"), "at": timestamp},
            "{'n': 1.10, 'at': '2024-01-01 21:34:00+00'}",
        ),
    }
    texts = {
        "interval 14 months": "INTERVAL '14' MONTH",
        "interval -0.000001 seconds": "INTERVAL '-00.000001' SECOND",
        "make_interval(1, 0, 0, 2)": "1 years 2 days",
        "array(interval 1 year)": """["INTERVAL '1' YEAR"]""",
        """parse_json('{"a": 1}')""": '{"a":1}',
    }
    assert_unchanged(spark_model, typed, texts, tmp_path)


def test_spark_maps_and_early_years(spark_model, tmp_path):
    rows = "SELECT 1 AS x, map(1, 'a') AS `m.n`, date '-0043-03-15' AS day, NULL AS nothing"
    frame = spark_model.predict(rows)
    assert list(frame.iloc[0, :4]) == [1, {1: "a"}, "-0043-03-15", None]
    spark_model.predict(rows, out=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("1,{1=a},0044-03-15 (BC),,")


@pytest.mark.parametrize("server", ["postgres_model", "spark_model"])
def test_nan_is_not_null(server, request, tmp_path):
    model, rows = request.getfixturevalue(server), build_query_with_nulls(["CAST('NaN' AS FLOAT)"])
    model.predict(rows, out=tmp_path / "out.parquet")
    for nan, null in (model.predict(rows).c0, pq.read_table(tmp_path / "out.parquet")["c0"].to_pylist()):
        assert math.isnan(nan)
        assert null is None
