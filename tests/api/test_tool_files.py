"""Files as R, SPSS, Excel, pandas, database clients and survey tools write them."""

import csv
from functools import cache

import numpy as np
import pandas as pd
import pytest
from support.interfaces import compute_probabilities
from support.models import FAST_OPTIONS

import awps_sql as awps
from awps_sql.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


def build_rows():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"plan": random.choice(["basic", "plus", "pro"], 90), "visits": random.integers(1, 6, 90)}
    )
    rows["status"] = np.where((rows.visits > 3) ^ (rows.plan == "pro"), "left", "stayed")
    rows = rows.astype({"visits": "Int64"})
    for step, column in zip((7, 9, 11), rows, strict=True):
        rows.loc[3::step, column] = None
    return rows.dropna(how="all").reset_index(drop=True)


ROWS = build_rows()
CLEAN_LINES = ROWS.to_csv(index=False).splitlines()


@pytest.fixture(scope="module")
def clean_model():
    with awps.fit(ROWS, "status", **FAST_OPTIONS) as model:
        yield model


@pytest.fixture
def write_lines(tmp_path):
    def write(lines):
        (path := tmp_path / "rows.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    return write


@cache
def get_clean_results(clean_model):
    return list(clean_model.predict(ROWS).positive_probability), clean_model.evaluate(ROWS)


def assert_scored_as_clean(clean_model, source, model=None):
    model, (probabilities, metrics) = model or clean_model, get_clean_results(clean_model)
    assert list(model.predict(source).positive_probability) == probabilities
    pd.testing.assert_frame_equal(model.evaluate(source), metrics)


@pytest.mark.parametrize("marker", ["NA", "NULL", "\\N", "#N/A", "#NULL!", "#DIV/0!", ".", "<NA>", "[NULL]"])
def test_a_marker_is_missing_in_labels_categories_and_numbers(clean_model, write_lines, marker):
    path = write_lines(ROWS.to_csv(index=False, na_rep=marker).splitlines())
    assert_scored_as_clean(clean_model, path)
    with awps.fit(path, "status", **FAST_OPTIONS) as model:
        assert_scored_as_clean(clean_model, ROWS, model)
        # The model stores the marker, so it also applies to a table that was loaded from such a file.
        model.connection.from_df(ROWS.astype(object).fillna(marker).astype(str)).create("loaded")
        actual = model.connection.sql("FROM awps_model.predict('loaded')").df().positive_probability
        assert list(actual) == get_clean_results(clean_model)[0]


COUNTRIES = pd.DataFrame(
    {"country": ["NA", "ZA", "BW", None] * 10, "visits": range(40), "y": [1, 0, 0, 0] * 10}
)


def test_na_among_country_codes_is_namibia(write_lines):
    path = write_lines(COUNTRIES.to_csv(index=False).splitlines())
    assert list(compute_probabilities(path, "y")) == list(compute_probabilities(COUNTRIES, "y"))


def test_r_quotes_namibia_and_leaves_a_missing_value_bare(write_lines):
    text = COUNTRIES.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).replace('""', "NA")
    path = write_lines(text.splitlines())
    assert list(compute_probabilities(path, "y")) == list(compute_probabilities(COUNTRIES, "y"))
    assert sorted(awps.fit(path, "country", **FAST_OPTIONS).classes["class"]) == ["BW", "NA", "ZA"]


def test_a_label_that_could_be_a_marker_needs_the_missing_option(write_lines, cli):
    path = write_lines(COUNTRIES.to_csv(index=False).splitlines())
    with pytest.raises(InputError, match='label "NA", which could be a class or a missing value'):
        awps.fit(path, "country", **FAST_OPTIONS)
    assert sorted(awps.fit(path, "country", missing="NA", **FAST_OPTIONS).classes["class"]) == ["BW", "ZA"]
    assert (
        "3 classes"
        in cli("fit", "m", path, "--target", "country", "--method", "rules", "--missing", "").stdout
    )


def test_a_marker_of_the_users_own_is_missing_in_any_type(clean_model):
    coded = ROWS.fillna({"visits": -999, "plan": "-999", "status": "-999"}).astype({"visits": float})
    with awps.fit(coded, "status", missing=[-999], **FAST_OPTIONS) as model:
        assert_scored_as_clean(clean_model, coded, model)


def test_a_marker_among_a_tables_yes_and_no_is_rejected():
    with pytest.raises(InputError, match='label "NA", which looks like a missing value'):
        awps.fit(pd.DataFrame({"x": range(30), "y": ["yes", "no", "NA"] * 10}), "y", **FAST_OPTIONS)


@pytest.mark.parametrize("index_name", ["", "Unnamed: 0", "__index_level_0__", "column0"])
def test_an_unnamed_index_is_left_out_even_if_it_repeats(clean_model, write_lines, index_name):
    path = write_lines(ROWS.set_axis(np.arange(len(ROWS)) % 20).to_csv(index_label=index_name).splitlines())
    with awps.fit(path, "status", **FAST_OPTIONS) as model:
        assert any("unnamed row index" in note for note in model.notes)
        assert_scored_as_clean(clean_model, ROWS, model)


TOTAL = ROWS.visits.sum()
QUALTRICS_ROWS = [
    'Which plan?,"How many\nvisits?",Status',
    ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(3)),
]
SKIPPED_ROWS = {
    "totals": [*CLEAN_LINES, f"Total,{TOTAL},"],
    "totals with no caption": [*CLEAN_LINES, f",{TOTAL},"],
    "totals first": [CLEAN_LINES[0], f"Grand Total,{TOTAL},", *CLEAN_LINES[1:]],
    "qualtrics": [CLEAN_LINES[0], *QUALTRICS_ROWS, *CLEAN_LINES[1:]],
    "surveymonkey": [CLEAN_LINES[0], ",Open-Ended Response,Response", *CLEAN_LINES[1:]],
    "underline": [CLEAN_LINES[0], "----,------,------", *CLEAN_LINES[1:]],
    "concatenated": [*CLEAN_LINES[:40], CLEAN_LINES[0], *CLEAN_LINES[40:]],
}


@pytest.mark.parametrize("layout", SKIPPED_ROWS)
def test_rows_that_are_not_data_are_skipped_and_reported(clean_model, write_lines, layout):
    with pytest.warns(awps.AwpsWarning, match="Skipped"):
        assert_scored_as_clean(clean_model, write_lines(SKIPPED_ROWS[layout]))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([*CLEAN_LINES, "Total,3.1,"], "looks like a totals row"),
        (
            [CLEAN_LINES[0], "Which plan?,How many?,Still here?", *CLEAN_LINES[1:]],
            "line 2.*second header row",
        ),
        ([",".join(f"c{n}" for n in range(20_000)), ",".join("1" * 20_000)], "20,000 columns; the limit"),
    ],
    ids=["averages", "questions", "too wide"],
)
def test_an_ambiguous_file_is_rejected_with_the_cause(write_lines, lines, message):
    with pytest.raises(InputError, match=message):
        awps.fit(write_lines(lines), "status", **FAST_OPTIONS)


def test_a_category_named_total_is_data(write_lines):
    rows = pd.DataFrame({"loss": ["Partial", "Total"] * 10, "claims": [1] * 19 + [19], "y": [0, 1] * 10})
    assert len(compute_probabilities(write_lines(rows.to_csv(index=False).splitlines()), "y")) == 20


@pytest.mark.parametrize(
    "lines",
    [["color", "red", "color", "blue"], ["color,size", "-,--", "red,1", "blue,2"]],
    ids=["name", "dashes"],
)
def test_a_data_row_that_resembles_a_header_row_is_scored(tmp_path, lines):
    rows = "SELECT * FROM (VALUES ('red', 'a'), ('blue', 'b'), ('color', 'a')) v(color, label), range(4)"
    model = awps.fit(rows, "label", method="paper", include="color", exclude="range")
    (path := tmp_path / "rows.csv").write_text("\n".join(lines) + "\n")
    assert list(model.predict(path).color) == [line.split(",")[0] for line in lines[1:]]
