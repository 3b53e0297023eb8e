"""Every scheme, recomputed from its members' own probabilities."""

from collections import Counter
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest
from reference import graded as reference
from support.models import get_probabilities, get_small_options
from support.tables import make_categories, make_customers

import awps_sql as awps
from awps_sql.methods.ensemble import SCHEMES

# With only categories, a member fitted alone sees the same codes as inside an ensemble.
TABLE = make_categories(330, 6, 3, values=4)
TRAIN, TEST = TABLE[:180], TABLE[180:330]
OPTIONS = {
    "forest": {"trees": 5, "max_depth": 3},
    "tree": {"max_depth": 3, "min_leaf": 5},
}
VOTING_MEMBERS = ("naive_bayes", "tree", "forest")
pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


@cache
def score_member(member):
    model = awps.fit(TRAIN, "label", method=member, **OPTIONS.get(member, {}), estimate=False)
    return model.predict(TEST).predicted_label.tolist(), get_probabilities(model, TEST)


@cache
def fit_ensemble(scheme, members):
    options = OPTIONS["forest"] if "forest" in members else {}
    return awps.fit(
        TRAIN, "label", method="ensemble", scheme=scheme, members=members, **options, estimate=False
    )


def select_decider(scheme, ranked_members, predictions, confidences):
    fallback = "kmeans" if "kmeans" in ranked_members else ranked_members[0]
    in_series = next((m for m in ranked_members if m != "kmeans" and confidences[m] >= 0.8), fallback)
    unanimous = len(set(predictions.values())) == 1
    return {
        "parallel": "vote",
        "serial": in_series,
        "gated": in_series if confidences["naive_bayes"] > 0.6 else "vote",
        "parallel_serial": "vote" if unanimous else in_series,
        "corrected": "vote" if unanimous else "regression",
    }[scheme]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scheme", "members"),
    [
        *((scheme, VOTING_MEMBERS) for scheme in SCHEMES if scheme != "average"),
        ("serial", ("kmeans", "naive_bayes", "forest")),
        ("parallel", ("paper", "kmeans", "naive_bayes", "forest")),
    ],
)
def test_a_scheme_follows_its_definition(scheme, members):
    model = fit_ensemble(scheme, members)
    ranking = model.view("standings").sort_values("rank")
    ranked_members = ranking.member.tolist()
    assert scheme == "corrected" or ranking.accuracy.is_monotonic_decreasing
    predicted, actual, lines = (
        model.predict(TEST).predicted_label,
        get_probabilities(model, TEST),
        model.explain(TEST),
    )
    deciders = []
    for row in range(len(TEST)):
        predictions = {member: score_member(member)[0][row] for member in ranked_members}
        distributions = {member: score_member(member)[1].iloc[row] for member in members}
        decider = select_decider(
            scheme, ranked_members, predictions, {m: round(distributions[m].max(), 9) for m in members}
        )
        deciders.append(decider)
        explained = lines[lines.row_id == row + 1].set_index("member")["class"]
        assert explained[ranked_members].to_dict() == predictions
        assert explained[decider] == predicted.iloc[row]
        votes = Counter(predictions.values())
        predictions["vote"] = max(predictions.values(), key=votes.get)
        distributions["vote"] = [votes[label] / len(members) for label in actual]
        if decider != "regression":
            assert predicted.iloc[row] == predictions[decider]
            np.testing.assert_allclose(actual.iloc[row], distributions[decider], atol=1e-9)
    assert lines[lines.decided].member.tolist() == deciders
    assert scheme == "parallel" or len(set(deciders)) > 1


def test_average_is_the_mean_of_the_members():
    members = ("graded", "rules", "pmc")
    model = fit_ensemble("average", members)
    expected = sum(score_member(member)[1] for member in members) / 3
    np.testing.assert_allclose(get_probabilities(model, TEST), expected, atol=1e-9)
    lines = model.explain(TEST.head(1))
    assert lines.member.tolist() == [*members, "average"]
    assert lines.decided.tolist() == [False, False, False, True]


def test_the_correction_is_a_logistic_regression_on_the_better_half():
    model = fit_ensemble("corrected", VOTING_MEMBERS)
    classes = model.classes["class"].tolist()
    y = pd.get_dummies(TRAIN.label)[classes].to_numpy(float)
    top_attributes = [reference.Attribute(TRAIN[name], y) for name in model.attributes.attribute[:3]]
    [expected] = reference.predict_linear(
        top_attributes, y, [column.encode(TEST[column.name]) for column in top_attributes]
    )
    corrected = model.explain(TEST).query("member == 'regression'").row_id - 1
    assert len(corrected) > 10
    np.testing.assert_allclose(
        get_probabilities(model, TEST)[classes].iloc[corrected], expected[corrected], atol=2e-5
    )


def test_members_are_ranked_on_rows_that_they_did_not_learn_from():
    noise = make_customers(300).assign(churned=np.random.default_rng(98).choice(["yes", "no"], 300))
    model = awps.fit(
        noise,
        "churned",
        method="ensemble",
        scheme="serial",
        members="tree,naive_bayes",
        min_leaf=1,
        estimate=False,
    )
    assert model.view("standings").accuracy.between(0.3, 0.7).all()


def test_exact_matchers_get_coarse_bins():
    amount = np.arange(320) + 0.5
    table = pd.DataFrame({"amount": amount, "label": np.where(amount < 100, "low", "high")})
    model = awps.fit(
        table, "label", method="ensemble", members="naive_bayes,paper,rules", include="amount", estimate=False
    )
    assert model.view("bin_mapping").coarse_id.nunique() == 2
    assert (model.predict(table).predicted_label == table.label).all()


@pytest.mark.slow
@pytest.mark.parametrize("scheme", SCHEMES)
def test_no_scheme_reads_a_label(scheme):
    random = np.random.default_rng(99)
    train, test = (
        make_customers(rows, seed).assign(churned=random.choice(["yes", "no"], rows))
        for rows, seed in ((100, 0), (800, 1))
    )
    model = awps.fit(
        train,
        "churned",
        method="ensemble",
        scheme=scheme,
        members="naive_bayes,tree",
        max_depth=4,
        estimate=False,
    )
    predicted = model.predict(test).predicted_churned
    assert (predicted == test.churned).mean() == pytest.approx(0.5, abs=0.06)
    for rows in (test.drop(columns="churned"), test.assign(churned=random.permutation(test.churned))):
        assert model.predict(rows).predicted_churned.equals(predicted)


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["average", "gated", "corrected"])
def test_order_threads_and_macros_change_nothing(scheme, tmp_path):
    train, test, path = make_customers(150), make_customers(60, 1), str(tmp_path / "shop.duckdb")
    options = (
        get_small_options("ensemble")
        if scheme == "average"
        else {"method": "ensemble", "members": VOTING_MEMBERS, "trees": 3, "max_depth": 3}
    )
    options |= {"scheme": scheme}
    shuffled = train.sample(frac=1, random_state=0).iloc[:, ::-1]
    other = awps.fit(shuffled, "churned", db=duckdb.connect(config={"threads": 1}), estimate=False, **options)
    awps.fit(train, "churned", name="m", db=path, **options).close()
    with duckdb.connect(path, read_only=True) as con:
        con.register("new_rows", test)
        actual, expected = con.sql("FROM awps_m.predict('new_rows')").df(), other.predict(test)
        assert actual.predicted_churned.tolist() == expected.predicted_churned.tolist()
        np.testing.assert_allclose(actual.positive_probability, expected.positive_probability, atol=1e-9)
        assert con.sql("FROM awps_m.explain('new_rows')").df().decided.sum() == len(test)


def test_four_rows_are_enough():
    table = pd.DataFrame({"colour": list("aabb"), "label": list("xxyy")})
    model = awps.fit(table, "label", method="ensemble", scheme="serial", members="tree,kmeans")
    assert model.predict(table).predicted_label.tolist() == list("xxyy")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"members": "tree"}, "two or more"),
        ({"members": "tree,tree"}, "two or more"),
        ({"members": ["tree", "ensemble"]}, "other than ensemble"),
        ({"members": "tree,oak"}, "unknown method"),
        ({"members": 3}, "list of methods"),
        ({"scheme": "gated", "members": "tree,forest"}, "needs naive_bayes"),
        ({"scheme": "loudest"}, "scheme must be"),
        ({"clusters": 3}, "none of the members"),
        ({"trees": 0}, "trees must be"),
    ],
)
def test_bad_options_are_rejected(options, message):
    with pytest.raises(awps.OptionError, match=message):
        awps.fit(TRAIN, "label", method="ensemble", **options)


def build_select(table):
    """Rows in SQL that every engine reads."""
    cells = table[["tenure", "charges", "contract", "churned"]].round().itertuples(index=False, name=None)
    rows = ", ".join(map(repr, cells)).replace("nan", "NULL").replace(".0", "")
    return f"SELECT * FROM (VALUES {rows}) AS listed (tenure, charges, contract, churned)"


@pytest.mark.engines
@pytest.mark.parametrize("server", ["postgres_url", "spark"])
@pytest.mark.parametrize(
    "options",
    [
        {"method": "tree", "max_depth": 3},
        {"method": "kmeans", "clusters": 2},
        {"method": "naive_bayes"},
        {"method": "ensemble", "trees": 3, "max_depth": 3},
        {"method": "ensemble", "scheme": "gated", "members": "naive_bayes,tree,paper", "max_depth": 2},
        {"method": "ensemble", "scheme": "corrected", "members": "rules,tree", "max_depth": 2},
    ],
    ids=lambda options: options.get("scheme", options["method"]),
)
@pytest.mark.slow_on_spark
def test_a_server_gives_duckdbs_predictions(server, options, request):
    train, test = build_select(make_customers(120)), build_select(make_customers(40, 1))
    expected = awps.fit(train, "churned", **options, estimate=False)
    database = request.getfixturevalue(server)
    with awps.fit(
        train, "churned", name="joined", db=database, replace=True, **options, estimate=False
    ) as model:
        np.testing.assert_allclose(
            get_probabilities(model, test), get_probabilities(expected, test), atol=1e-7
        )
        actual, lines = model.explain(test), expected.explain(test)
    assert actual["class"].fillna("").tolist() == lines["class"].fillna("").tolist()
