"""Parquet directories are read completely, and wide numbers keep every digit."""

from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.models import FAST_OPTIONS

import awps_sql as awps
from awps_sql.errors import InputError, OptionError

ROWS = pd.DataFrame({"visits": [1, 5] * 5, "y": [0, 1] * 5})


@pytest.fixture(scope="module")
def model():
    with awps.fit(ROWS, "y", **FAST_OPTIONS) as model:
        yield model


@pytest.fixture
def dataset_directory(tmp_path):
    """Its parent directory is named like a partition, but is not one."""
    return write_part(tmp_path / "city=above" / "lake" / "city=Oslo" / "part.parquet").parent.parent


def write_part(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    ROWS.to_parquet(path)
    return path


def test_a_directory_is_read_whole_with_its_partitions_decoded(model, dataset_directory, tmp_path):
    (dataset_directory / "city=S%C3%A3o%20Paulo%2FSP").symlink_to(
        write_part(tmp_path / "archive" / "a.parquet").parent
    )
    write_part(dataset_directory / "city=__HIVE_DEFAULT_PARTITION__" / "000000_0")
    for name in ("_SUCCESS", "README.md", ".part.parquet.crc"):
        (dataset_directory / name).write_text("not rows")
    scored = model.predict(dataset_directory)
    assert list(scored.columns[:4]) == ["visits", "y", "city", "predicted_y"]
    assert list(scored.city.fillna("")) == ["Oslo"] * 10 + ["São Paulo/SP"] * 10 + [""] * 10


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda dataset_directory: (dataset_directory / "_delta_log").mkdir(), "Delta Lake"),
        (
            lambda dataset_directory: write_part(dataset_directory / "metadata" / "v1.metadata.json"),
            "Iceberg",
        ),
        (lambda dataset_directory: (dataset_directory / "city=Rome").symlink_to("gone"), "link to nothing"),
        (
            lambda dataset_directory: (dataset_directory / "city=Rome").symlink_to(dataset_directory),
            "directory that holds it",
        ),
        (lambda dataset_directory: (dataset_directory / "city=Rome").symlink_to("city=Oslo"), "read twice"),
        (
            lambda dataset_directory: (dataset_directory / "more.csv").write_text("visits\n1"),
            "more.csv is not a Parquet file",
        ),
        (lambda dataset_directory: write_part(dataset_directory / "loose.parquet"), 'no partition of "city"'),
    ],
)
def test_a_directory_that_cannot_be_read_whole_is_rejected(model, dataset_directory, change, message):
    change(dataset_directory)
    with pytest.raises(InputError, match=message):
        model.predict(dataset_directory)


def test_a_pattern_or_a_partition_inside_a_delta_table_is_rejected(model, dataset_directory):
    (dataset_directory / "_delta_log").mkdir()
    for source in (dataset_directory / "*" / "*.parquet", dataset_directory / "city=Oslo"):
        with pytest.raises(InputError, match="Delta Lake"):
            model.predict(source)


@pytest.mark.parametrize(
    ("sql_type", "text"),
    [
        ("HUGEINT", str(10**24 + 1)),
        ("HUGEINT", str(2**127 - 1)),
        ("UHUGEINT", "7"),
        ("BIGNUM", str(10**50 + 1)),
        ("DECIMAL(38, 0)", str(2**53 + 1)),
        ("DECIMAL(30, 10)", "12345678901234567890.0123456789"),
    ],
)
def test_wide_numbers_keep_every_digit(model, tmp_path, sql_type, text):
    query = f"SELECT v::{sql_type} AS id, 1 AS visits FROM (VALUES ('{text}'), (NULL)) AS t (v)"
    model.predict(query, out=tmp_path / "out.parquet")
    model.predict(query, out=tmp_path / "out.csv")
    for ids in (
        model.predict(query).id,
        pq.read_table(tmp_path / "out.parquet")["id"].to_pylist(),
        pd.read_csv(tmp_path / "out.csv", dtype=str).id,
    ):
        assert Decimal(str(ids[0])) == Decimal(text) and pd.isna(ids[1])


def test_a_decimal_that_a_float_holds_is_a_float_and_one_in_a_list_is_exact(model):
    scored = model.predict(
        "SELECT 1.25::DECIMAL(18, 3) AS price, [12345678901234567.89] AS prices, 1 AS visits"
    )
    assert scored.price.dtype == float and scored.prices[0] == [Decimal("12345678901234567.89")]


def test_wide_numbers_of_json_and_polars_keep_every_digit(model, tmp_path):
    (path := tmp_path / "rows.jsonl").write_text(f'{{"id": {10**24 + 1}, "visits": 1.5}}\n')
    for source in (path, pl.DataFrame({"id": pl.Series([10**24 + 1], dtype=pl.Int128), "visits": [1.5]})):
        scored = model.predict(source)
        assert int(scored.id[0]) == 10**24 + 1 and scored.visits[0] == 1.5


def test_a_parquet_decimal_that_duckdb_would_round_is_rejected(model, tmp_path):
    ids = pa.array([Decimal(10**40 + 1)], pa.decimal256(50, 0))
    pq.write_table(pa.table({"id": ids, "visits": [1]}), path := tmp_path / "rows.parquet")
    assert duckdb.read_parquet(str(path)).types[0] == "DOUBLE"
    with pytest.raises(InputError, match='"id" has decimals of over 38 digits'):
        model.predict(path)


def test_a_workbooks_cell_limit_counts_utf_16_units(model, tmp_path):
    assert model.predict("SELECT repeat('😀', 16383) AS note, 1 AS visits", out=tmp_path / "fits.xlsx") == 1
    with pytest.raises(OptionError, match="32,767 characters"):
        model.predict("SELECT repeat('😀', 16384) AS note, 1 AS visits", out=tmp_path / "long.xlsx")
