"""Sources of several files, JSON Lines and pipes; and tables whose numbers and dates are text."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.tables import make_customers

import awps_sql as awps
from awps_sql.errors import InputError

OPTIONS = {"method": "naive_bayes", "binning": "quantile", "estimate": False}
TABLE = make_customers(200)


def fit_and_predict(source, new=TABLE, **options):
    with awps.fit(source, "churned", **OPTIONS, **options) as model:
        return model.predict(new).positive_probability.to_numpy()


@pytest.fixture(scope="module")
def expected():
    return fit_and_predict(TABLE)


def test_json_lines(tmp_path, expected):
    TABLE.to_json(path := tmp_path / "rows.jsonl", orient="records", lines=True, date_format="iso")
    assert fit_and_predict(path) == approx(expected)
    assert fit_and_predict(TABLE, path) == approx(expected)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_pattern_of_files_with_their_columns_in_any_order(tmp_path, expected, suffix):
    for name, part in (("a", TABLE[:90]), ("b", TABLE[90:].iloc[:, ::-1])):
        getattr(part, f"to_{suffix}")(tmp_path / f"{name}.{suffix}", index=False)
    pattern = str(tmp_path / f"*.{suffix}")
    assert fit_and_predict(pattern, pattern) == approx(expected)
    getattr(TABLE.drop(columns="tenure"), f"to_{suffix}")(tmp_path / f"c.{suffix}", index=False)
    with pytest.raises(InputError, match=f'c.{suffix} has no column "tenure"'):
        fit_and_predict(pattern)


def test_a_directory_of_parquet_with_partitions(tmp_path, expected):
    TABLE.to_parquet(directory := tmp_path / "month=1" / "rows", partition_cols=["contract"], index=False)
    (directory / "_temporary").mkdir()
    TABLE.to_parquet(directory / "_temporary" / "half written.parquet")
    assert fit_and_predict(directory) == approx(expected)
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="has no Parquet files"):
        fit_and_predict(tmp_path / "empty")


def test_standard_input(cli, cli_process, tmp_path, expected):
    arguments = ["--target", "churned", "--method", "naive_bayes", "--binning", "quantile"]
    cli_process("fit", "m", "-", *arguments, input=TABLE.to_csv(index=False))
    lines = TABLE.to_json(orient="records", lines=True, date_format="iso")
    cli_process("predict", "m", "-", "--out", "scored.csv", input=lines)
    assert pd.read_csv(tmp_path / "scored.csv").positive_probability.to_numpy() == approx(expected)
    assert "no recorded source" in cli("refit", "m", status=1).stderr


def format_column(column, format_value):
    return TABLE.assign(**{column: TABLE[column].map(format_value, na_action="ignore")})


MONTHS = TABLE.assign(joined=TABLE.joined.dt.to_period("M").dt.to_timestamp())
LOCAL = {
    "pounds": (format_column("charges", lambda x: f"-£{x:,.2f}"), TABLE.assign(charges=-TABLE.charges)),
    "brackets": (format_column("charges", lambda x: f"(${x:,.2f})"), TABLE.assign(charges=-TABLE.charges)),
    "euros": (format_column("charges", lambda x: f"{x:_.2f} €".replace(".", ",").replace("_", ".")), TABLE),
    "percent": (format_column("tenure", lambda x: f"{x}%"), TABLE.assign(tenure=TABLE.tenure / 100)),
    "day first": (format_column("joined", lambda day: day.strftime("%d/%m/%Y")), TABLE),
    "month first": (format_column("joined", lambda day: day.strftime("%m/%d/%y")), TABLE),
    "month's name": (format_column("joined", lambda day: day.strftime("%b-%Y")), MONTHS),
}


@pytest.mark.slow
@pytest.mark.parametrize("style", LOCAL)
def test_text_in_a_table_reads_as_its_numbers_and_dates(con, style):
    as_text, typed = LOCAL[style]
    typed_model = awps.fit(typed, "churned", **OPTIONS)
    expected = approx(typed_model.predict(typed).positive_probability.to_numpy())
    for name, rows in (("as_text", as_text), ("typed", typed)):
        con.from_df(rows).create(name)
    model = awps.fit("as_text", "churned", db=con, name="m", **OPTIONS)
    for name in ("as_text", "typed"):
        assert model.predict(name).positive_probability.to_numpy() == expected
        assert con.sql(f"FROM awps_m.predict('{name}')").df().positive_probability.to_numpy() == expected
    with duckdb.connect() as other:
        other.from_df(as_text).create("as_text")
        assert other.sql(model.export(select="as_text")).df().positive_probability.to_numpy() == expected
    assert typed_model.predict(as_text).positive_probability.to_numpy() == expected


def test_ambiguous_dates_need_the_dates_option():
    early = TABLE[TABLE.joined.dt.day <= 12]
    as_text = early.assign(joined=early.joined.dt.strftime("%d/%m/%Y"))
    with pytest.raises(InputError, match="day or the month first"):
        fit_and_predict(as_text)
    assert fit_and_predict(as_text, as_text, dates="dmy") == approx(fit_and_predict(early, early))


def test_blank_labels_in_a_table_are_missing():
    labels = np.where(TABLE.index < 10, np.resize(["", "  "], len(TABLE)), TABLE.churned)
    with awps.fit(TABLE.assign(churned=labels), "churned", **OPTIONS) as model:
        assert (model.info["class_count"], model.info["unlabelled_rows"]) == (2, 10)
