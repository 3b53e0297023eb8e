"""A column's type keeps its meaning: categoricals, lists, arrays, decimals, and text in any script."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.interfaces import (
    assert_probabilities,
    assert_rejected,
    compute_probabilities,
    copy_model,
)
from support.models import FAST_OPTIONS

import awps_sql as awps
from awps_sql.errors import OptionError
from awps_sql.sklearn import AWPSClassifier

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
BRANCHES = np.random.default_rng(0).integers(100, 140, 400)


@pytest.fixture(scope="module")
def categorical_branches():
    rows = pd.DataFrame({"branch": BRANCHES, "y": BRANCHES % 2 == 0})
    return rows, compute_probabilities(rows, "y", categorical="branch")


@pytest.mark.parametrize(
    "build_frame",
    [
        lambda y: pd.DataFrame({"branch": pd.Categorical(BRANCHES), "y": y}),
        lambda y: pl.DataFrame({"branch": pl.Series(BRANCHES.astype(str), dtype=pl.Categorical), "y": y}),
        lambda y: pa.table({"branch": pa.array(BRANCHES).dictionary_encode(), "y": y}),
    ],
    ids=["pandas", "polars", "arrow"],
)
def test_a_categorical_of_numbers_holds_categories(categorical_branches, build_frame):
    rows, expected = categorical_branches
    assert list(compute_probabilities(build_frame(rows.y.to_numpy()), "y", rows)) == list(expected)


LEVELS = ["none", "low", "mid", "unused", "high", "top"]
RANKS = np.random.default_rng(0).choice([0, 1, 2, 4, 5], 200)
GRADES = pd.DataFrame(
    {"id": range(200), "grade": pd.Categorical.from_codes(RANKS, LEVELS, ordered=True), "y": RANKS > 2}
)


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, pa.table, lambda rows: pl.from_pandas(rows).cast({"grade": pl.Enum(LEVELS)})]
)
def test_an_ordered_categorical_is_binned_in_its_order(convert):
    with awps.fit(convert(GRADES), "y", key="id", **FAST_OPTIONS) as model:
        assert list(model.bins.value) == ["none to mid", "high to top"]
        scored = model.predict(pd.DataFrame({"grade": ["LOW", "top", "other", None]})).positive_probability
    assert (
        scored[0] < 0.1
        and scored[1] > 0.9
        and scored[2] == scored[3] == pytest.approx(GRADES.y.mean(), abs=0.01)
    )


def test_levels_that_look_like_codes_keep_their_order():
    months = pd.Categorical.from_codes(RANKS, ["10", "11", "12", "01", "02", "03"], ordered=True)
    rows = GRADES.assign(grade=months, unset=pd.Categorical([None] * 200, ["a", "b"], ordered=True))
    assert list(compute_probabilities(rows, "y", key="id") > 0.5) == list(GRADES.y)


def test_every_interface_reads_levels_by_name(engine_client, con):
    con.from_df(GRADES.astype({"grade": str})).create("grades")
    model = copy_model(awps.fit(GRADES, "y", key="id", **FAST_OPTIONS), engine_client)
    expected = compute_probabilities(GRADES.assign(grade=RANKS), "y", key="id")
    assert_probabilities(engine_client, model, engine_client.copy_table(con, "grades"), expected)


def test_a_split_on_levels_is_explained_by_their_names():
    rows = GRADES.assign(flag=np.arange(200) % 2 == 0)
    with awps.fit(rows.assign(y=rows.y ^ rows.flag), "y", key="id", rounds=2, vote="no") as model:
        conditions = model.view("tree_splits").true_condition
    assert "grade <= mid" in set(conditions)


def test_text_codes_keep_their_trailing_zeros():
    rows = pd.DataFrame({"version": ["3.1", "3.2", "2.50"] * 20, "y": [True, False, True] * 20})
    new_rows = pd.DataFrame({"version": ["3.1", "3.10", "other", "2.50", "2.5"]})
    exact, longer, unseen, padded, stripped = compute_probabilities(
        rows, "y", new_rows, categorical="version"
    )
    assert exact > 0.9 and longer == unseen and padded == stripped > 0.9


def build_tagged_rows():
    random, tags = np.random.default_rng(0), ["men's", 'size 5"', "a\\b", "red", "on sale", "gift"]
    cells = [random.choice(tags, random.integers(1, 4), replace=False).tolist() for _ in range(120)]
    return pd.DataFrame(
        {"id": range(120), "tags": cells, "y": [tags[0] in cell or tags[2] in cell for cell in cells]}
    )


def test_tags_with_quotes_are_the_same_in_every_interface(engine_client, con):
    con.from_df(rows := build_tagged_rows()).create("tagged")
    model = awps.fit(rows, "y", key="id", **FAST_OPTIONS)
    expected = model.predict(rows.assign(tags=rows.tags.map(",".join))).positive_probability
    assert expected[rows.y].min() > expected[~rows.y].mean()
    assert_probabilities(
        engine_client, copy_model(model, engine_client), engine_client.copy_table(con, "tagged"), expected
    )


def test_any_collection_is_a_list():
    rows = build_tagged_rows()
    with awps.fit(rows, "y", key="id", **FAST_OPTIONS) as model:
        expected = list(model.predict(rows).positive_probability)
        for container in (np.array, tuple, set):
            assert (
                list(model.predict(rows.assign(tags=rows.tags.map(container))).positive_probability)
                == expected
            )


def test_an_array_of_numbers_is_an_attribute_per_element(engine_client, con):
    values = np.random.default_rng(0).normal(size=(100, 3)).round(3)
    rows = pd.DataFrame({"id": range(100), "v": list(values), "y": values[:, 1] > values[:, 2]})
    columns = rows.drop(columns="v").assign(**{f"v[{index + 1}]": values[:, index] for index in range(3)})
    con.from_df(rows).create("vectors")
    con.execute("CREATE TABLE short_vectors AS SELECT id, v[1:2] AS v FROM vectors")
    table = engine_client.copy_table(con, "vectors")
    model = awps.fit(
        table, "y", name="vectors", db=engine_client.db, key="id", binning="width", **FAST_OPTIONS
    )
    assert_probabilities(
        engine_client, model, table, compute_probabilities(columns, "y", key="id", binning="width")
    )
    assert_rejected(
        engine_client, model, engine_client.copy_table(con, "short_vectors"), '"v" holds arrays of 3 numbers'
    )
    assert engine_client.dialect == "spark" or len(engine_client.fetch_frame(model.sql())) == 1


def test_decimals_and_integers_beyond_a_sample_keep_their_digits(con):
    prices = [Decimal("1.5")] * 3000 + [Decimal("12345.67891"), Decimal("1.5")]
    rows = pd.DataFrame({"price": prices, "id": pd.Series([1] * 3000 + [10**24 + 1, 1], dtype=object)})
    model = awps.fit(pd.DataFrame({"price": [1.5, 9.5] * 5, "y": [0, 1] * 5}), "y", db=con, **FAST_OPTIONS)
    model.predict(rows, into="scored")
    assert con.sql("SELECT max(price), max(id) FROM scored").fetchall() == [(max(prices), 10**24 + 1)]


SCRIPTS = {
    "chinese": (["我们", "今天", "商品", "包装", "快递", "客服", "价格", "3个"], "满意", "失望"),
    "japanese": (["これは", "きのう", "とどいた", "サイズ", "です", "商品"], "すばらしい", "ひどかった"),
    "thai": (["วันนี้", "สินค้า", "ราคา", "ร้าน", "ส่ง", "ของ"], "ชอบมาก", "ผิดหวัง"),
}


def build_reviews(script):
    random, (neutral, *cues) = np.random.default_rng(0), SCRIPTS[script]
    texts = [
        "".join(random.permutation([*random.choice(neutral, 5), cues[index % 2]])) for index in range(160)
    ]
    return pd.DataFrame({"id": range(160), "review": texts, "y": np.arange(160) % 2})


@pytest.mark.parametrize("script", SCRIPTS)
def test_text_with_no_spaces_is_tokenized(script):
    rows = build_reviews(script)
    assert list(compute_probabilities(rows[:120], "y", rows[120:], key="id") > 0.5) == list(rows.y[120:] == 1)


def test_every_engine_splits_and_lowers_text_alike(engine_client, con):
    rows = pd.concat(map(build_reviews, SCRIPTS), ignore_index=True).assign(id=range(480))
    rows.loc[::7, "review"] = np.where(rows.y[::7], "ΟΔΟΣ", "İZMİR")
    rows.loc[1, "review"] += "!" * 5_000
    con.from_df(rows).create("reviews")
    model = awps.fit(rows, "y", key="id", **FAST_OPTIONS)
    expected = model.predict(rows).positive_probability
    assert_probabilities(
        engine_client, copy_model(model, engine_client), engine_client.copy_table(con, "reviews"), expected
    )


def test_of_minus_one_and_one_the_positive_class_is_one():
    rows = pd.DataFrame({"x": [0, 1, 1] * 5, "y": [-1, 1, 1] * 5})
    assert awps.fit(rows, "y", **FAST_OPTIONS).info["positive_class"] == "1"


NAMES = [
    "awps_row",
    "awps_input",
    "\u00a0price\u00a0",
    "unit\u00a0cost\u2003",
    "source",
    "threshold",
    "s",
    "row_id",
]


@pytest.mark.parametrize(
    "options", [{"rounds": 0, "vote": "no", "method": "graded"}, {}], ids=["streams", "joins"]
)
def test_any_column_name_works_in_every_interface(engine_client, con, options):
    values = np.random.default_rng(0).integers(0, 3, (60, len(NAMES)))
    rows = pd.DataFrame(values, columns=NAMES).assign(id=range(60), y=values.sum(axis=1) > 8)
    con.from_df(rows).create("named")
    model = awps.fit(rows, "y", key="id", **FAST_OPTIONS | options)
    expected = model.predict(rows).positive_probability
    assert_probabilities(
        engine_client, copy_model(model, engine_client), engine_client.copy_table(con, "named"), expected
    )


def test_the_classifiers_options_mean_what_they_mean_to_fit(tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"visits": random.integers(0, 7, 90), "w": random.integers(1, 4, 90), "zip": BRANCHES[:90]}
    )
    y = np.where(X.visits > 3, "left", "stayed")
    options = {"weight": "w", "positive": "left", "categorical": "zip", "include": ["visits"]}
    expected = compute_probabilities(X.assign(y=y), "y", **options)
    classifier = AWPSClassifier(
        "naive_bayes", options=options | {"name": "churn", "db": tmp_path / "m.duckdb"}
    )
    restored = pickle.loads(pickle.dumps(classifier.fit(X, y)))
    assert restored.predict_proba(X)[:, 0] == pytest.approx(expected)
    assert restored.model_.predict(X).positive_probability.to_numpy() == pytest.approx(expected)
    with pytest.raises(OptionError, match="not both"):
        classifier.fit(X, y, sample_weight=X.w)


@pytest.mark.slow
def test_awps_fit_reads_these_columns_alike_or_rejects_them(macro_con):
    con = macro_con
    rows = build_reviews("chinese").assign(
        branch=pd.Categorical(BRANCHES[:160].astype(str)), version=["3.1", "3.10"] * 80
    )
    rows = rows.assign(
        **{"Unnamed: 0": rows.id % 9, "t": pd.date_range("2024-01-01", periods=160, freq="h", tz="UTC")}
    )
    con.from_df(rows.drop(columns="id")).create("training")
    con.execute("CREATE TABLE m AS FROM awps_fit('training', 'y', categorical := ['version'], rounds := 0)")
    expected = compute_probabilities(
        "training", "y", db=con, categorical="version", method="graded", rounds=0
    )
    actual = con.sql("FROM awps_predict('m', 'training')").df().positive_probability
    assert list(actual) == pytest.approx(expected, abs=1e-9)
    con.execute("CREATE VIEW naive AS SELECT * REPLACE (t::TIMESTAMP AS t), [y, 0.5] AS v FROM training")
    with pytest.raises(Exception, match="with a time zone"):
        con.sql("FROM awps_predict('m', 'naive')").fetchall()
    with pytest.raises(Exception, match='"v" holds arrays of numbers'):
        con.sql("FROM awps_fit('naive', 'y')").fetchall()
