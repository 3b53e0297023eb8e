"""Labels, categories and numbers are parsed consistently, and mismatched input is reported."""

import unicodedata

import duckdb
import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from support.tables import make_customers

import awps_sql as awps
from awps_sql.sklearn import AWPSClassifier


def fit_model(table, target="y", **options):
    return awps.fit(table, target, estimate=False, **{"method": "naive_bayes"} | options)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [(["yes", "no"], "yes"), (["Y", "N"], "Y"), ([True, False], "true"), ([1, 0], "1"), (["a", "b"], "b")],
)
def test_the_positive_class_is_yes_or_else_the_rarer(labels, positive):
    table = pd.DataFrame({"x": list("ppq") * 5, "y": [labels[0], *labels] * 5})
    assert fit_model(table).info["positive_class"] == positive


def test_refit_keeps_the_positive_class():
    before, after = (pd.DataFrame({"x": list(ys) * 5, "y": list(ys) * 5}) for ys in ("aab", "abb"))
    model = fit_model(before).refit(after)
    assert model.info["positive_class"] == "b"
    assert model.predict(after).groupby("x").positive_probability.max().idxmax() == "b"


@pytest.fixture
def grades():
    return pd.DataFrame({"x": list("pqr") * 20, "y": list("AaB") * 20})


def test_common_labels_that_differ_by_case_are_rejected(grades, macro_con):
    with pytest.raises(awps.InputError, match=r'"A" and "a".*--case'):
        fit_model(grades)
    macro_con.from_df(grades).create("grades")
    with pytest.raises(duckdb.Error, match="letter_case"):
        macro_con.execute("FROM awps_fit('grades', 'y')").fetchall()
    macro_con.execute("CREATE TABLE m AS FROM awps_fit('grades', 'y', letter_case := 'keep')")
    assert list(macro_con.sql("FROM awps_predict('m', 'grades')").df().predicted_y) == list(grades.y)


def test_case_says_whether_labels_are_one_class(grades):
    kept = fit_model(grades, case="keep", positive="A")
    assert list(kept.predict(grades).predicted_y) == list(grades.y)
    assert kept.info["positive_class"] == "A"
    assert kept.evaluate(grades).set_index("metric").value["accuracy"] == 1
    assert list(fit_model(grades, case="ignore").classes.row_count) == [40, 20]
    assert awps.compare(grades, "y", methods="pmc", folds=2, case="keep").accuracy[0] == 1


def test_yes_in_any_case_is_one_label():
    assert len(fit_model(pd.DataFrame({"x": list("ppq") * 20, "y": ["Yes", "YES", "no"] * 20})).classes) == 2


def test_frequent_case_variants_stay_distinct_and_rare_ones_merge(con):
    table = pd.DataFrame({"x": ["AAA"] * 31 + ["Aaa"] * 30 + ["aaA", *["B"] * 30, "b"]})
    table["y"] = table.x.map({"AAA": "s&p", "aaA": "s&p", "Aaa": "moodys"}).fillna("junk")
    model = fit_model(table, db=con)
    assert dict(zip(model.bins.value, model.bins.row_count, strict=True)) == {"AAA": 32, "Aaa": 30, "B": 31}
    con.execute("CREATE TABLE new AS SELECT unnest(['AAA', ' Aaa ', 'aAA', 'b']) AS x")
    for scored in (model.predict("new"), con.sql("FROM awps_model.predict('new')").df()):
        assert list(scored.predicted_y) == ["s&p", "moodys", "s&p", "junk"]
    assert [len(fit_model(table, case=case).bins) for case in ("ignore", "keep")] == [2, 5]


def test_unicode_forms_are_one_value():
    one, other = (unicodedata.normalize(form, "Café") for form in ("NFC", "NFD"))
    table = pd.DataFrame({"x": [one, other, "Bar"] * 10, "y": [one, other, "Bar"] * 10})
    model = fit_model(table)
    assert sorted(model.bins.row_count) == sorted(model.classes.row_count) == [10, 20]
    assert model.evaluate(table).set_index("metric").value["accuracy"] == 1


@pytest.fixture
def comma_file(tmp_path):
    lines = (f'"{n // 30},{n % 30 * 33:03}",{n % 28 + 1:02}/01/2024,{n > 120}\n' for n in range(270))
    (path := tmp_path / "train.csv").write_text("v,day,y\n" + "".join(lines))
    (tmp_path / "new.csv").write_text('v,day\n"1,250",02/01/2024\n')
    return path


def test_formats_given_at_fit_hold_at_scoring(comma_file):
    model = fit_model(comma_file, decimal="comma", dates="dmy")
    new = comma_file.with_name("new.csv")
    assert list(model.drift(new).out_of_range_share) == [0, 0]
    assert list(model.drift(new, decimal="point", dates="mdy").out_of_range_share) == [1, 1]


def test_a_format_that_fit_found_is_not_contradicted_in_silence(comma_file):
    with pytest.raises(awps.InputError, match="--decimal"):
        fit_model(comma_file).predict(comma_file.with_name("new.csv"), dates="dmy")


def test_a_workbooks_number_cells_are_not_reread(tmp_path):
    rows = [("x", "price", "mixed", "y"), (1.001, "3,5", 1.002, "a"), (2.345, "4,5", "7,25", "b")]
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for line, row in enumerate(rows):
            sheet.write_row(line, 0, row)
    for options in ({}, {"decimal": "comma"}):
        actual = fit_model(path, binning="none", **options).bins.value
        assert list(actual) == ["1.002", "7.25", "3.5", "4.5", "1.001", "2.345"]


def test_compare_splits_by_the_dates_that_fit_reads(tmp_path):
    table = make_customers(80)
    table.to_csv(path := tmp_path / "t.csv", index=False, date_format="%d/%m/%Y")
    actual, expected = (
        awps.compare(rows, "churned", methods="pmc", split_by="joined") for rows in (path, table)
    )
    assert actual.log_loss[0] == expected.log_loss[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [("t.json", b"[]"), ("t.json.gz", b""), ("t.txt", b'{"x": 1, "y": "a"}\n'), ("t.dat", b"\0\xff\1")],
)
def test_a_format_that_is_not_read_is_reported(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(awps.InputError, match="format that awps-sql does not read"):
        fit_model(tmp_path / name)


@pytest.mark.parametrize("bins", [2, 5])
def test_there_are_no_more_bins_than_asked_for(bins):
    x = [*range(100), *[20] * 60, *[50] * 60, *[80] * 60]
    actual = fit_model(pd.DataFrame({"x": x, "y": np.arange(280) % 2}), binning="quantile", bins=bins).bins
    assert (len(actual), actual.row_count.sum()) == (bins, 280)


def test_a_mistyped_class_weight_is_rejected():
    table = make_customers(40)
    with pytest.raises(awps.OptionError, match="'Yes', which is not a class"):
        AWPSClassifier(class_weight={"Yes": 2}).fit(table.drop(columns="churned"), table.churned)


@pytest.fixture(scope="module")
def shop_model():
    con = duckdb.connect()
    for name, start in (("training", 0), ("later", 8000)):
        con.execute(
            f"""CREATE TABLE {name} AS SELECT 's' || (hash(i) % 400) AS shop,
            'p' || (hash(i, 1) % 9000) AS post,
            hash(i, 2) % 100 AS price, hash(i) % 400 < 100 AS y FROM range({start}, {start + 8000}) r(i)"""
        )
    with con:
        yield fit_model("training", db=con)


def test_drift_tells_new_codes_from_rare_ones(shop_model):
    assert shop_model.drift("later").psi.max() < 0.05
    for expression in ("'new' || shop", "'s7'", "NULL"):
        psi = (
            shop_model.drift(f"SELECT * REPLACE ({expression} AS shop) FROM later").set_index("attribute").psi
        )
        assert psi["shop"] > 5


def test_drift_of_no_rows_is_an_error(shop_model):
    with pytest.raises(awps.InputError, match="no rows"):
        shop_model.drift("FROM later LIMIT 0")
    with pytest.raises(duckdb.Error, match="no rows"):
        shop_model.connection.execute("WITH e AS (FROM later LIMIT 0) FROM awps_model.drift('e')").fetchall()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("100 + 100 * price AS price", '100% of the values in "price" lie outside the range'),
        ("NULL AS price", '100% of the values in "price" are missing'),
        ("CASE WHEN y THEN 'churn' ELSE 'false' END AS y", 'never saw, such as "churn"'),
        ("NULL AS y", "No row has a label"),
    ],
)
def test_input_that_does_not_fit_gets_a_warning(shop_model, change, message):
    with pytest.warns(awps.AwpsWarning, match=message):
        shop_model.evaluate(f"SELECT * REPLACE ({change}) FROM training")


def test_labels_of_which_none_is_a_class_are_an_error(shop_model):
    shop_model.connection.execute("CREATE VIEW odd AS SELECT * REPLACE (y::INT + 2 AS y) FROM training")
    with pytest.raises(awps.InputError, match=r'none of the labels.*"2".*"false"'):
        shop_model.evaluate("odd")
    with pytest.raises(duckdb.Error, match="none of the labels"):
        shop_model.connection.execute("FROM awps_model.evaluate('odd')").fetchall()


def test_a_macro_rejects_a_negative_top(shop_model):
    with pytest.raises(duckdb.Error, match="top must be a whole number"):
        shop_model.connection.execute("FROM awps_model.evaluate('training', top := -5)").fetchall()
