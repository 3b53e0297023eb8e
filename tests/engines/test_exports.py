"""An exported SELECT gives, on each engine that only runs exports, what `predict` gives on DuckDB."""

from datetime import time
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from jinja2 import Template
from sqlglot import exp
from support.duckdb_release import open_fixture
from support.export_clients import open_export_client
from support.frames import assert_frames_equal
from support.models import LINEAR_OPTIONS

import awps_sql as awps
from awps_sql.errors import OptionError

pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")]

CITY = 'the "city` {{x}}\\'
CITIES = ["Zürich", "it's", "a\\b", "ΟΔΟΣ", "İzmir", "two\nlines", "{{ x }} _n1", "007", "zurich"]
LABELS = ["it's", 'a\\"b"', "日本 {%"]
SIZES = ["S", "M", "L", "XL"]


def make_orders(row_count, seed):
    """Every column bears on the labels, so that the models use every kind of attribute."""
    random = np.random.default_rng(seed)

    def draw(high):
        return random.integers(0, high, row_count)

    rows = pd.DataFrame({"id": range(row_count), "store": 100 + draw(24), "visits": draw(9)})
    rows["price"], rows["weight"] = np.exp(random.normal(0, 2, (2, row_count)))
    rows["price"] = rows.weight * np.exp(random.normal(0, 0.3, row_count))
    rows["rate"], rows["fee"] = (draw(4) / 10).astype("float32"), draw(900) / 100
    rows["seen"] = pd.Timestamp("2021-01-01") + pd.to_timedelta(draw(86_400 * 1_200), "s")
    rows["due"] = pd.Timestamp("1968-01-01") + pd.to_timedelta(draw(1_500), "D")
    rows["sent"] = pd.Timestamp("2024-03-01", tz="UTC") + pd.to_timedelta(draw(24 * 3), "h")
    rows["opens"] = draw(24)
    rows[CITY], rows["grade"] = random.choice(CITIES, row_count), random.choice(["ab", "AB", "c"], row_count)
    rows["size"], rows["is_gift"] = pd.Categorical.from_codes(draw(4), SIZES, ordered=True), draw(2) == 1
    effects = [
        *(rows.price / rows.weight > 1.15, rows.store * 7 % 5 < 2, rows.rate > 0.15, rows.fee > 4),
        *(rows.seen.dt.hour > 14, rows.seen.dt.day_of_week > 3, rows.due.dt.month > 6, rows.due.dt.day > 15),
        *(rows.sent.dt.hour < 9, rows.opens > 11, rows[CITY].isin(CITIES[::2]), rows.grade == "AB"),
        *(rows["size"] > "M", rows.is_gift),
    ]
    score = sum(effect.astype(float) for effect in effects) + 1.5 * sum(
        effects[n] * 1 for n in (0, 1, 4, 5, 6, 7)
    )
    score += 4 * ((rows.visits > 4) != rows.is_gift) + random.normal(0, 0.3, row_count)
    rows["returned"] = np.where(score > score.median(), "yes", "no")
    rows["outcome"] = pd.qcut(score, 3, labels=LABELS).astype(str)
    rows["bucket"] = (rows.store % 9 * 4 + 2 * effects[2] + ((rows.visits > 4) != rows.is_gift)).astype(int)
    rows["is_late"] = ((rows.seen - rows.due).dt.days > 19_200) ^ (draw(20) == 0)
    rows["due"], rows["opens"] = rows.due.dt.date, [time(hour, 30) for hour in rows.opens]
    rows["visits"] = rows.visits.mask(draw(20) == 0, -999)
    for column in ("price", "seen", CITY):
        rows[column] = rows[column].mask(draw(25) == 0)
    return rows


# A column -> values that training lacks, or has in another form.
ODD_VALUES = {
    "store": [7, 500],
    "visits": [-999, 1000, -5],
    "price": [0.0, -1e-7, 0.000123456, 99.996, 123456.7, 1e19, 1e200, 1e-200, float("nan")],
    "weight": [0.0, -3.0, 1e200],
    "seen": ["2030-02-28 23:59:59", "2000-02-29 00:00:00"],
    "due": ["2024-02-29", "1950-12-31"],
    CITY: [
        " ZÜRICH\t",
        "ZURICH",
        "Zu\u0308rich",
        "zürIch\u00a0",
        "οδοσ",
        "IZMIR",
        "7",
        "7.00",
        "",
        "#N/A",
        "new",
    ],
    "grade": ["Ab", " AB ", "C", "\\N"],
    "size": ["xl", "XXL", "none"],
}
TARGETS = ("returned", "outcome", "bucket", "is_late")
FEW_COLUMNS = ["visits", "is_gift", "price", CITY]
# A name -> its target and its options.
MODELS = {
    "graded": ("returned", {"rounds": 2, "vote": "no"}),
    "difference": ("is_late", {"rounds": 0, "vote": "no", "columns": ["seen", "due"]}),
    "three_classes": (
        "outcome",
        {"columns": FEW_COLUMNS, "rounds": 1, "vote": "no", "class_weight": {LABELS[0]: 2}},
    ),
    "many_classes": (
        "bucket",
        {"rounds": 1, "vote": "no", "positive": 3, "columns": ["store", "rate", "visits", "is_gift"]},
    ),
    "naive_bayes": ("outcome", {"method": "naive_bayes", "binning": "width"}),
    "tree": ("outcome", {"method": "tree", "max_depth": 9}),
    "voting_rules": (
        "outcome",
        {"columns": FEW_COLUMNS, "method": "rules", "confidence": 0.5, "coverage": 0.9},
    ),
    "ordered_rules": ("returned", {"columns": FEW_COLUMNS, "method": "rules", "max_rules": 8}),
}


@pytest.fixture(scope="module")
def local_con():
    rows = make_orders(150, seed=1).drop(columns=list(TARGETS))
    rows = rows.astype({"size": object, "is_gift": object, "sent": object})
    odd_rows = [
        (column, value) for column in rows.columns[1:] for value in [None, *ODD_VALUES.get(column, ())]
    ]
    types = "fee::DECIMAL(9, 2) AS fee, seen::TIMESTAMP AS seen"
    with duckdb.connect() as con:
        con.execute("SET TimeZone = 'UTC'; SET threads = 1")
        con.from_df(rows).select(f"* REPLACE ({types})").create("arrivals")
        for row_id, (column, value) in enumerate(odd_rows):
            name = column.replace('"', '""')
            con.execute(
                f'UPDATE arrivals SET "{name}" = ? WHERE id = ?',
                [str(value) if value is not None else None, row_id],
            )
        con.execute("INSERT INTO arrivals (id) VALUES (150)")
        yield con


@pytest.fixture(scope="module")
def get_model(local_con):
    # Only a frame has an ordered categorical.
    orders = make_orders(1_200, seed=0)

    @cache
    def fit_model(name):
        target, options = MODELS[name]
        options = {"name": name, "key": "id", "estimate": False, "missing": ["-999"]} | options
        columns = options.pop("columns", local_con.table("arrivals").columns[1:])
        return awps.fit(orders[["id", *columns, target]], target, db=local_con, **options)

    return fit_model


@pytest.fixture(scope="module")
def predict_locally(get_model):
    return cache(lambda name: get_model(name).predict("arrivals", reasons=4))


@pytest.fixture(scope="module")
def arrivals(export_client, local_con):
    return export_client.copy_table(local_con, "arrivals")


@pytest.fixture(scope="module")
def sqlite_client():
    with open_export_client("sqlite") as client:
        yield client


def assert_same_predictions(actual, expected):
    """The text of a time with a zone is each engine's own."""
    expected = expected.drop(columns=["match_count", "pattern_score", "is_outlier"], errors="ignore")
    assert list(actual) == list(expected)
    frames = [
        frame.sort_values("id").filter(regex="^id$|^predicted_|^positive_|^reasons")
        for frame in (actual, expected)
    ]
    for frame in frames:
        if "reasons" in frame:
            frame["reasons"] = frame.reasons.str.replace(r"\bsent = 2[^;]*", "sent = ...", regex=True)
    assert_frames_equal(*frames)


def test_the_models_have_every_kind_of_attribute(get_model):
    attributes = [a for name in MODELS for a in get_model(name).fitted.attributes]
    assert {a.part for a in attributes} == {None, "hour", "weekday", "day of month", "month"}
    assert {a.operation for a in attributes} >= {"difference", "ratio", "category"}
    assert {a.parsed_type for a in attributes} == {"number", "date", "time", "boolean", "text"}
    assert {a.time_style for a in attributes} == {None, "date", "local", "zoned"}
    assert any(a.levels for a in attributes) and any(a.missing_markers for a in attributes)
    assert all(get_model(name).fitted.predictor.trees for name in ("graded", "three_classes", "many_classes"))
    assert get_model("many_classes").info["class_count"] == 36
    assert [get_model(f"{kind}_rules").fitted.predictor.is_ordered for kind in ("voting", "ordered")] == [
        False,
        True,
    ]


@pytest.mark.parametrize("name", ["graded", "naive_bayes", "tree", "voting_rules"])
def test_each_method_on_each_engine(export_client, arrivals, get_model, predict_locally, name):
    query = get_model(name).export(select=arrivals, dialect=export_client.dialect)
    assert_same_predictions(export_client.fetch_frame(query), predict_locally(name).drop(columns="reasons"))


@pytest.mark.parametrize("name", MODELS)
def test_each_model_with_reasons(sqlite_client, local_con, get_model, predict_locally, name):
    table = sqlite_client.copy_table(local_con, "arrivals")
    query = get_model(name).export(select=table, dialect="sqlite", reasons=4)
    assert_same_predictions(sqlite_client.fetch_frame(query), predict_locally(name))


def test_a_dbt_model_with_reasons(export_client, arrivals, get_model, predict_locally):
    text = get_model("graded").export(select=arrivals, dialect=export_client.dialect, reasons=4, dbt=True)
    actual = export_client.fetch_frame(Template(text).render(ref=str))
    assert_same_predictions(actual, predict_locally("graded"))


@pytest.fixture(scope="module")
def price_model(local_con):
    """Each price is a reason for the class that it predicts."""
    prices = [*ODD_VALUES["price"], 0.1, 100.0, 100.23574, 999.96, 1234.5, -12.5, 1e15 + 2, 1e-301, 1e301]
    local_con.from_df(pd.DataFrame({"id": range(len(prices)), "price": prices})).create("prices")
    training = "SELECT i AS price, ['low', 'middle', 'high'][1 + i // 20] AS y FROM range(60) AS r (i)"
    model = awps.fit(training, "y", db=local_con, method="tree", include=["price"], estimate=False)
    return model, model.predict("prices", reasons=1)


def test_numbers_in_reasons(export_client, local_con, price_model):
    (model, expected), table = price_model, export_client.copy_table(local_con, "prices")
    query = model.export(select=table, dialect=export_client.dialect, reasons=1)
    assert_same_predictions(export_client.fetch_frame(query), expected)
    assert {"price = 100.2", "price = 123457", "price = 0.0001235", "price = 1000"} < set(expected.reasons)


def test_a_saved_threshold_and_min_confidence(sqlite_client, local_con, get_model, predict_locally):
    plain, model = predict_locally("ordered_rules"), get_model("ordered_rules")
    model.save_threshold(0.35)
    expected = model.predict("arrivals", min_confidence=0.7)
    query = model.export(
        select=sqlite_client.copy_table(local_con, "arrivals"), dialect="sqlite", min_confidence=0.7
    )
    labels = expected.predicted_returned
    assert labels.isna().any() and (labels.notna() & (labels != plain.predicted_returned)).any()
    assert_same_predictions(sqlite_client.fetch_frame(query), expected)
    model.save_threshold(None)


@pytest.mark.parametrize(("column", "value"), [("price", "$1,200"), ("seen", "31/12/2024 10:00")])
def test_text_that_is_no_number_or_date_is_an_error(export_client, local_con, get_model, column, value):
    local_con.execute(
        f"CREATE OR REPLACE TABLE untyped AS SELECT * REPLACE ('{value}' AS {column}) FROM arrivals LIMIT 1"
    )
    query = get_model("naive_bayes").export(
        select=export_client.copy_table(local_con, "untyped"), dialect=export_client.dialect
    )
    with pytest.raises(Exception, match=rf'awps: .?"{column}.?" is not a|Cannot (parse|cast)|cannot be cast'):
        export_client.fetch_frame(query)


def test_a_product_of_two_columns(sqlite_client, con):
    rows = "SELECT i AS id, sin(i) AS a, sin(i * i) AS b, a * b > 0.1 AS y FROM range({}) AS r (i)"
    model = awps.fit(rows.format(600), "y", db=con, key="id", **LINEAR_OPTIONS)
    assert "product" in {attribute.operation for attribute in model.fitted.attributes}
    con.sql(rows.format(50)).create("new")
    query = model.export(select=sqlite_client.copy_table(con, "new"), dialect="sqlite")
    assert_same_predictions(
        sqlite_client.fetch_frame(query), model.predict("new").astype({"predicted_y": int})
    )


def test_an_unused_attribute_is_not_read(sqlite_client, con):
    con.execute(
        "CREATE TABLE training AS SELECT i % 7 AS a, i % 5 AS b, a + b > 5 AS y FROM range(140) AS r (i)"
    )
    model = awps.fit("training", "y", db=con, **LINEAR_OPTIONS)
    unused_ids = "SELECT value_id FROM awps_model.domain WHERE attribute_id = 2 OR code = 3"
    is_unused = f"value_id IN ({unused_ids}) OR value_id = -2"
    con.execute(f"UPDATE awps_model.coefficients SET coefficient = 0 WHERE {is_unused}")
    expected = model.predict("SELECT i AS id, i AS a, 0 AS b FROM range(7) AS r (i)").drop(columns="b")
    con.execute(f"DELETE FROM awps_model.coefficients WHERE {is_unused}")
    con.execute("CREATE TABLE narrow AS SELECT i AS id, i AS a FROM range(7) AS r (i)")
    query = model.export(select=sqlite_client.copy_table(con, "narrow"), dialect="sqlite")
    assert_same_predictions(sqlite_client.fetch_frame(query), expected)


@pytest.mark.parametrize(
    ("release", "names"),
    [("0.2.0", ["naive_bayes", "rules", "tree"]), ("0.3.0", ["tree", "tables", "covering_rules"])],
)
def test_models_of_older_formats(sqlite_client, tmp_path, release, names):
    with open_fixture(f"release_{release}.duckdb.gz", tmp_path) as con:
        con.execute("CREATE TABLE typed AS SELECT * REPLACE (TRY_CAST(tenure AS DOUBLE) AS tenure) FROM new")
        table = sqlite_client.copy_table(con, "typed")
        for name in names:
            actual = sqlite_client.fetch_frame(awps.load(name, con).export(select=table, dialect="sqlite"))
            assert_same_predictions(actual, con.table(f"predict_{name}").df().drop(columns="reasons"))
        with pytest.raises(OptionError, match=r"a vote of training rows.*--vote no"):
            awps.load("blocks", con).export(select=table, dialect="sqlite")


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
def test_sqlglot_parses_the_dialects_that_cannot_run(get_model, dialect):
    query = get_model("naive_bayes").export(select="shop.arrivals", dialect=dialect, reasons=1)
    tree = sqlglot.parse_one(query, read=dialect)
    assert not {call.name for call in tree.find_all(exp.Anonymous)}
    assert {*LABELS, "it's", "a\\b", "two\nlines"} <= {literal.name for literal in tree.find_all(exp.Literal)}
    columns = {column.name for column in tree.find_all(exp.Column) if column.table}
    assert {CITY, "PRICE" if dialect == "snowflake" else "price"} <= columns
