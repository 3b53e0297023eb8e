"""Variants of a file's format give the predictions of the plain file, or an error that names the cause."""

import csv
import gzip

import pandas as pd
import pytest
from support.models import FAST_OPTIONS
from support.tables import make_customers

import awps_sql as awps

pytestmark = pytest.mark.filterwarnings("ignore:Skipped|The header")
TABLE = make_customers(120).assign(contract=lambda t: t.contract.replace("yearly", "année"))
# With quantile bins, every column affects the probabilities.
OPTIONS = FAST_OPTIONS | {"binning": "quantile"}
CLEAN = TABLE.to_csv(index=False)


def format_grouped_charges(decimal_separator, thousands):
    format_number = lambda x: "" if x != x else f"{x:,.2f}".translate({44: thousands, 46: decimal_separator})  # noqa: E731
    return TABLE.assign(charges=TABLE.charges.map(format_number))


VARIANTS = {
    "semicolons": TABLE.to_csv(index=False, sep=";"),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "thousands": format_grouped_charges(".", ",").to_csv(index=False),
    "thousands dots": format_grouped_charges(",", ".").to_csv(index=False, sep=";"),
    "thousands spaces": format_grouped_charges(",", "\xa0").to_csv(index=False, sep=";"),
    "currency": TABLE.assign(charges=TABLE.charges.map("${:,.2f}".format, na_action="ignore")).to_csv(
        index=False
    ),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 30),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,\n", 3) + "\n\n",
    "lines of spaces": CLEAN.replace("\n", "\n  \n", 2) + " ",
    "title rows": "Customers, spring\n\nchurned,,,,,\n" + CLEAN,
    "sep line": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "day first": TABLE.to_csv(index=False, date_format="%d/%m/%Y"),
    "month first": TABLE.to_csv(index=False, date_format="%m/%d/%y"),
    "dotted dates": TABLE.to_csv(index=False, date_format="%d.%m.%Y"),
    "named months": TABLE.to_csv(index=False, date_format="%b %d, %Y"),
    "question marks": TABLE.to_csv(index=False, na_rep="?"),
    "NA": TABLE.to_csv(index=False, na_rep="NA"),
    "spaces": TABLE.to_csv(index=False, na_rep=" "),
    "padded": CLEAN.replace(",", " , "),
    "upper case": CLEAN.upper(),
}


def predict_probabilities(model, path, **options):
    return list(model.predict(path, **options).positive_probability)


@pytest.fixture(scope="module")
def baseline_fit():
    model = awps.fit(TABLE, "churned", **OPTIONS)
    return model, predict_probabilities(model, TABLE)


def assert_same_as_baseline(baseline_fit, path, **options):
    model, expected = baseline_fit
    assert predict_probabilities(model, path, **options) == expected
    assert predict_probabilities(awps.fit(path, "churned", **options, **OPTIONS), TABLE) == expected


@pytest.mark.slow
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_format_variant_gives_the_same_predictions(baseline_fit, tmp_path, variant):
    (path := tmp_path / "it's [1]*.csv").write_bytes(VARIANTS[variant].encode())
    assert_same_as_baseline(baseline_fit, path)


def test_gzip_parquet_and_excel(baseline_fit, tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    TABLE.to_parquet(tmp_path / "t[1].parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as workbook:
        pd.DataFrame({"about": ["notes"]}).to_excel(workbook, sheet_name="notes")
        TABLE.to_excel(workbook, sheet_name="data", index=False, startrow=2, startcol=1)
    for name in ("t.csv.gz", "t[1].parquet", "t.xlsx"):
        assert_same_as_baseline(baseline_fit, tmp_path / name)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_other_encodings_need_the_option(baseline_fit, tmp_path, encoding):
    (path := tmp_path / "t.csv").write_bytes(CLEAN.encode(encoding))
    with pytest.raises(awps.InputError, match="--encoding"):
        awps.fit(path, "churned")
    assert_same_as_baseline(baseline_fit, path, encoding=encoding)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,a\n2,b,extra\n3,a\n", "line 3: this row has more"),
        ("title\nx,y\n1,a\n\n2\n3,a\n", "line 5: this row has fewer"),
        ("x,y\n" + "1,a\n" * 500 + "1,b,9\n", "line 502"),
        ('x,y\n1,a\n"2,b\n3,a\n', "quote"),
        ("x,X ,y\n1,2,a\n", "same name"),
        ("x,y\n01/02/2024,a\n03/04/2024,b\n", '"x".*01/02/2024.*--dates'),
        ("x;y\n1.234;a\n2.500;b\n", '"x".*1.234.*--decimal'),
        ("x,z\n1,2\n", 'no target column "y"'),
    ],
    ids=lambda value: value[:20],
)
def test_bad_file_is_reported(tmp_path, text, message):
    (path := tmp_path / "t.csv").write_text(text)
    with pytest.raises(awps.InputError, match=message):
        awps.fit(path, "y")


def test_options_resolve_an_ambiguous_file(tmp_path):
    (path := tmp_path / "t.csv").write_text("d;x;y\n01/02/2024;1.234;a\n03/04/2024;2.500;b\n")
    model = awps.fit(path, "y", dates="mdy", decimal="comma", **OPTIONS)
    assert list(model.bins.value) == ["2024-01-02", "2024-03-04", "1234", "2500"]


def test_a_late_fraction_is_not_rounded(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\n" + "1,a\n2,b\n" * 15_000 + "1.7,c\n")
    assert list(awps.fit(path, "y", method="paper", binning="none").bins.value) == ["1", "1.7", "2"]


def test_input_is_written_back_as_it_came(baseline_fit, tmp_path):
    (path := tmp_path / "t.csv").write_text(VARIANTS["thousands dots"])
    baseline_fit[0].predict(path, out=tmp_path / "out.csv")
    before = list(csv.reader(path.open(), delimiter=";"))
    assert [row[:6] for row in csv.reader((tmp_path / "out.csv").open())] == before


def test_formulas_stay_text(baseline_fit, tmp_path):
    from python_calamine import CalamineWorkbook

    texts = ["=1+1", "@x", "+cmd|a", "-2+3", "-1", "-1.5e3", "plain"]
    rows = TABLE.head(7).assign(**{"=head": texts})
    for name, verbatim in (("safe.csv", False), ("raw.csv", True), ("book.xlsx", False)):
        baseline_fit[0].predict(rows, out=tmp_path / name, verbatim=verbatim)
    column = lambda rows: [row[6] for row in rows]  # noqa: E731
    escaped = ["'=head", "'=1+1", "'@x", "'+cmd|a", "'-2+3", "-1", "-1.5e3", "plain"]
    assert column(csv.reader((tmp_path / "safe.csv").open())) == escaped
    assert column(csv.reader((tmp_path / "raw.csv").open())) == ["=head", *texts]
    workbook = CalamineWorkbook.from_path(str(tmp_path / "book.xlsx"))
    assert column(workbook.get_sheet_by_index(0).to_python()) == ["=head", *texts]


def test_sources_with_many_dots(baseline_fit, tmp_path):
    (path := tmp_path / "a.b.c.d.csv").write_text(CLEAN)
    assert predict_probabilities(baseline_fit[0], str(path)) == baseline_fit[1]
    assert (
        awps.fit("SELECT 1.5 AS a, 2.5 AS b, 3.5 AS c, range % 2 AS y FROM range(4)", "y", **OPTIONS).info[
            "training_rows"
        ]
        == 4
    )
