"""Naive Bayes, tree, forest and k-means against independent references."""

from collections import Counter
from fractions import Fraction

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import CategoricalNB
from support.models import get_probabilities
from support.tables import make_categories, make_customers

import awps_sql as awps

METHODS = {"naive_bayes": {}, "tree": {}, "forest": {"trees": 7}, "kmeans": {}}
pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


def make_grid(rows, seed, attributes=4):
    """Few enough different numbers for each to be a bin."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({f"x{n:02}": random.integers(0, 12, rows) + 0.5 for n in range(attributes)})
    logit = table.iloc[:, 0] + (table.iloc[:, -1] - 6).abs() + random.normal(0, 1.5, rows)
    return table.assign(label=np.digitize(logit, [7, 11]))


def test_naive_bayes_equals_scikit_learn():
    table = make_categories(150, 5, 3, values=4)
    codes = table.drop(columns="label").apply(lambda column: pd.factorize(column.fillna("none"))[0])
    expected = CategoricalNB().fit(codes, table.label).predict_proba(codes)
    actual = get_probabilities(awps.fit(table, "label", method="naive_bayes", estimate=False), table)
    np.testing.assert_allclose(actual, expected, atol=1e-7)


def test_naive_bayes_skips_a_value_that_it_never_saw():
    table = make_categories(100, 3, 2)
    model = awps.fit(table, "label", method="naive_bayes", estimate=False)
    narrower = awps.fit(table, "label", method="naive_bayes", exclude="c000", estimate=False)
    np.testing.assert_allclose(
        get_probabilities(model, table.assign(c000="new")), get_probabilities(narrower, table), atol=1e-9
    )


def compute_purity(rows):
    return Fraction(sum(count**2 for count in Counter(row["label"] for row in rows).values()), len(rows))


def build_reference_tree(rows, values, depth, min_leaf):
    """Maps a row to its leaf's labels. Ties go to the first attribute, then the highest threshold."""
    splits = []
    for index, name in enumerate(values if depth and len({row["label"] for row in rows}) > 1 else []):
        for threshold in {row[name] for row in rows}:
            left, right = [r for r in rows if r[name] <= threshold], [r for r in rows if r[name] > threshold]
            if min(len(left), len(right)) >= min_leaf:
                splits.append(
                    (compute_purity(left) + compute_purity(right), -index, threshold, name, left, right)
                )
    if not splits:
        return lambda row: [member["label"] for member in rows]
    _, _, threshold, name, left, right = max(splits, key=lambda split: split[:3])
    order = values[name]
    middle = order[(order.index(threshold) + order.index(min(row[name] for row in right))) // 2]
    below, above = (build_reference_tree(side, values, depth - 1, min_leaf) for side in (left, right))
    return lambda row: below(row) if row[name] <= middle else above(row)


@pytest.mark.parametrize(("attributes", "max_depth", "min_leaf"), [(4, 30, 1), (13, 4, 6)])
def test_tree_equals_a_recursive_one(attributes, max_depth, min_leaf):
    train, test = make_grid(160, 0, attributes), make_grid(200, 1, attributes)
    values = {name: sorted(set(train[name])) for name in train.columns[:-1]}
    find_leaf = build_reference_tree(train.to_dict("records"), values, max_depth, min_leaf)
    leaves = [find_leaf(row) for row in test.to_dict("records")]
    model = awps.fit(train, "label", method="tree", max_depth=max_depth, min_leaf=min_leaf, estimate=False)
    expected = [np.bincount(leaf, minlength=3) / len(leaf) for leaf in leaves]
    np.testing.assert_allclose(get_probabilities(model, test), expected, atol=1e-7)


def test_forest_is_close_to_scikit_learn():
    train, test = make_grid(300, 0, 6), make_grid(1500, 1, 6)
    peer = RandomForestClassifier(300, random_state=0).fit(train.iloc[:, :-1], train.label)
    actual = get_probabilities(awps.fit(train, "label", method="forest", estimate=False), test).to_numpy()
    assert np.abs(actual - peer.predict_proba(test.iloc[:, :-1])).mean() < 0.04
    assert (actual.argmax(1) == test.label).mean() > peer.score(test.iloc[:, :-1], test.label) - 0.02


def test_each_tree_has_a_bootstrap_and_attributes_of_its_own():
    table = make_grid(200, 0, 9)
    model = awps.fit(table, "label", method="forest", trees=20, max_depth=1, estimate=False)
    leaves = model.view("leaves").assign(tree=lambda leaves: leaves.node // 2)
    assert leaves.groupby("tree").row_count.sum().tolist() == [200] * 20
    assert leaves[leaves.class_id == 1].groupby("tree").row_count.sum().nunique() > 5
    assert model.view("nodes").attribute_id.nunique() > 3
    other = awps.fit(table, "label", method="forest", trees=20, max_depth=1, seed=1, estimate=False)
    assert not get_probabilities(other, table).equals(get_probabilities(model, table))


def test_a_pure_node_is_a_leaf():
    table = make_grid(100, 0, 1).assign(label=lambda rows: rows.x00 > 6)
    assert len(awps.fit(table, "label", method="forest", trees=5, estimate=False).view("nodes")) == 5


def test_kmeans_ends_at_a_fixed_point_of_lloyds_algorithm():
    table = make_grid(120, 0, 3).assign(colour=np.random.default_rng(2).choice(list("abc"), 120))
    numbers = table.filter(like="x")
    points = np.hstack([(numbers - numbers.mean()) / numbers.std(ddof=0), pd.get_dummies(table.colour)])
    model = awps.fit(table, "label", method="kmeans", clusters=5, estimate=False)
    lines = model.explain(table).groupby("row_id")
    cluster = lines.cluster_id.first().to_numpy()
    ids = np.unique(cluster)
    distances = np.array([((points - points[cluster == k].mean(0)) ** 2).sum(1) for k in ids])
    assert len(ids) == 5
    assert (ids[distances.argmin(0)] == cluster).all()
    np.testing.assert_allclose(lines.distance.sum(), distances.min(0), atol=1e-3)
    shares = pd.crosstab(cluster, table.label, normalize="index")
    np.testing.assert_allclose(get_probabilities(model, table), shares.loc[cluster], atol=1e-9)


@pytest.mark.parametrize("method", ["naive_bayes", "tree", "forest"])
def test_explain_adds_up_to_the_probabilities(method):
    model, rows = (
        awps.fit(make_customers(150), "churned", method=method, **METHODS[method], estimate=False),
        make_customers(20, 1),
    )
    sums = model.explain(rows).pivot_table("contribution", "row_id", "class", "sum")
    if method == "naive_bayes":
        sums = np.exp(sums).div(np.exp(sums).sum(axis=1), axis=0)
    np.testing.assert_allclose(sums, get_probabilities(model, rows), atol=1e-7)
    assert model.attributes.weight.sum() == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_order_threads_labels_and_macros_change_nothing(method, con):
    train, test = make_customers(200), make_customers(60, 1)
    test.loc[0, ["tenure", "contract"]] = [None, "never seen"]
    model = awps.fit(train, "churned", name="m", db=con, method=method, **METHODS[method])
    expected = get_probabilities(model, test)
    assert len(expected) == len(test)
    shuffled = train.sample(frac=1, random_state=0).iloc[:, ::-1]
    single_thread_con = duckdb.connect(config={"threads": 1})
    other = awps.fit(
        shuffled, "churned", db=single_thread_con, method=method, estimate=False, **METHODS[method]
    )
    assert get_probabilities(other, test).equals(expected)
    assert get_probabilities(model, test.drop(columns="churned")).equals(expected)
    assert get_probabilities(model, test.assign(churned=test.churned[::-1].to_numpy())).equals(expected)
    con.register("new_rows", test)
    assert con.sql("FROM awps_m.predict('new_rows')").df().positive_probability.tolist() == pytest.approx(
        model.predict(test).positive_probability.tolist()
    )
    assert len(con.sql("FROM awps_m.explain('new_rows')").df()) == len(model.explain(test))


@pytest.mark.parametrize("method", METHODS)
def test_a_table_with_nothing_to_split_on_gives_the_larger_class(method):
    table = pd.DataFrame({"same": ["a"] * 9, "label": ["x"] * 8 + ["y"]})
    model = awps.fit(table, "label", method=method, **METHODS[method], estimate=False)
    assert model.predict(pd.DataFrame({"same": ["a", "b", None]})).predicted_label.tolist() == ["x"] * 3


@pytest.mark.parametrize(
    ("method", "option", "value"),
    [("forest", "trees", 0), ("tree", "max_depth", 49), ("tree", "bins", 63), ("kmeans", "clusters", 1.5)],
)
def test_bad_options_are_rejected(method, option, value):
    with pytest.raises(awps.OptionError, match=option):
        awps.fit(make_customers(30), "churned", method=method, **{option: value})
