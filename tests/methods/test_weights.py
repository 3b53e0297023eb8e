"""Row weights."""

import itertools

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.tables import make_customers

import awps_sql as awps
from awps_sql.errors import InputError, OptionError
from awps_sql.output import report
from awps_sql.sklearn import AWPSClassifier

TABLE = make_customers(120)
METHOD_OPTIONS = {
    "paper": {},
    "pmc": {},
    "naive_bayes": {},
    "rules": {"max_conditions": 2},
    "tree": {"max_depth": 3},
    "forest": {"max_depth": 3, "trees": 5},
    "kmeans": {"clusters": 3},
}


def make_categories(row_count, seed=0):
    """Few distinct rows, so that ties are common. The weight `w` is 2, 3, 5 or 7."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame({name: random.choice(list("pqr"), row_count) for name in "abc"})
    is_positive = random.random(row_count) < 0.15 + 0.5 * (rows.a == "p") + 0.25 * (rows.b == "q")
    return rows.assign(y=np.where(is_positive, "yes", "no"), w=random.choice([2, 3, 5, 7], row_count))


ROWS = make_categories(90)
GRID = pd.DataFrame(itertools.product("pqr", repeat=3), columns=list("abc"))


def fit_weighted(rows, method, **options):
    options = {"estimate": False} | METHOD_OPTIONS.get(method, {}) | options
    return awps.fit(rows, "y", weight="w", method=method, **options)


def predict_grid(rows, method, **options):
    with fit_weighted(rows, method, **options) as model:
        return model.predict(GRID)


def repeat_rows(rows):
    return rows.loc[rows.index.repeat(rows.w)].drop(columns="w")


def assert_same_predictions(actual, expected):
    assert list(actual.predicted_y) == list(expected.predicted_y)
    assert list(actual.positive_probability) == approx(list(expected.positive_probability), abs=1e-6)


@pytest.mark.parametrize("method", ["paper", "pmc", "tree"])
def test_a_method_without_smoothing_gives_the_answers_of_repeated_rows(method):
    rows = ROWS.assign(w=ROWS.w * (ROWS.index % 9 > 0))
    with (
        fit_weighted(rows, method) as actual,
        awps.fit(repeat_rows(rows), "y", method=method, estimate=False, **METHOD_OPTIONS[method]) as expected,
    ):
        assert_same_predictions(actual.predict(GRID), expected.predict(GRID))
        assert actual.classes.equals(expected.classes)
        assert list(actual.view("bins").row_count) == list(expected.view("bins").row_count)
        assert actual.info["training_rows"] == 80


@pytest.mark.slow
@pytest.mark.parametrize("method", METHOD_OPTIONS)
def test_the_scale_of_weights_and_the_order_of_rows_change_nothing(method):
    expected = predict_grid(ROWS, method)
    assert_same_predictions(predict_grid(ROWS[::-1].assign(w=ROWS.w * 0.0137).copy(), method), expected)
    unweighted = predict_grid(ROWS.assign(w=1), method)
    assert list(unweighted.positive_probability) != approx(list(expected.positive_probability), abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHOD_OPTIONS)
def test_extreme_weights_follow_the_heavy_rows(method):
    heavy = ROWS.assign(y=np.where(ROWS.a == "p", "yes", "no"), w=1e9)
    light = pd.concat([ROWS] * 2).assign(y=lambda rows: np.where(rows.a == "p", "no", "yes"), w=1e-9)
    options = {"clusters": 27} if method == "kmeans" else {"keep": 3} if method == "pmc" else {}
    predicted = predict_grid(pd.concat([heavy, light]), method, **options)
    assert predicted.positive_probability.between(0, 1).all()
    # `paper` averages the scores of a class's matches, whatever their weight.
    assert method == "paper" or ((predicted.predicted_y == "yes") == (GRID.a == "p")).mean() > 0.85


def test_naive_bayes_smooths_each_class_by_its_effective_rows():
    rows = ROWS.assign(w=np.random.default_rng(0).random(len(ROWS)) * np.where(ROWS.y == "no", 100, 1))
    scores = {}
    for label, group in rows.groupby("y"):
        effective = group.w * group.w.sum() / (group.w**2).sum()
        scores[label] = group.w.sum() * np.prod(
            [
                (GRID[name].map(effective.groupby(group[name]).sum()) + 1) / (effective.sum() + 3)
                for name in "abc"
            ],
            axis=0,
        )
    expected = scores["yes"] / (scores["yes"] + scores["no"])
    assert list(predict_grid(rows, "naive_bayes").positive_probability) == approx(list(expected), rel=1e-3)


def test_a_single_cluster_has_the_weighted_mean_and_class_shares():
    with fit_weighted(ROWS, "kmeans", clusters=1) as model:
        assert model.predict(GRID[:1]).positive_probability[0] == approx(
            np.average(ROWS.y == "yes", weights=ROWS.w)
        )
        distance = model.explain(GRID[:1]).set_index("attribute").distance["a"]
    centroid = ROWS.groupby("a").w.sum() / ROWS.w.sum()
    assert distance == approx(((centroid - [1, 0, 0]) ** 2).sum(), abs=1e-4)


def test_rules_have_weighted_support_and_confidence():
    with fit_weighted(ROWS.assign(w=ROWS.w / 3), "rules") as model:
        rule = model.view("candidate_rules").set_index(["conditions", "class"]).loc["a=p", "yes"]
    weight = ROWS.query("a == 'p' and y == 'yes'").w.sum()
    assert [rule.support, rule.confidence] == approx(
        [weight / ROWS.w.sum(), weight / ROWS.w[ROWS.a == "p"].sum()]
    )


def test_min_leaf_counts_rows():
    rows = pd.DataFrame(
        {"a": ["p"] * 2 + ["q"] * 10, "y": ["yes"] * 2 + ["no"] * 10, "w": [50] * 2 + [1] * 10}
    )
    assert predict_grid(rows, "tree", min_leaf=3).predicted_y.nunique() == 1
    assert predict_grid(rows, "tree", min_leaf=2).predicted_y.nunique() == 2


def test_mdl_binning_is_not_misled_by_class_weights():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(300, 2)), columns=["signal", "noise"])
    rows["y"] = rows.signal + 0.5 * random.normal(size=300) > 0.5
    with fit_weighted(rows.assign(w=np.where(rows.y, 1, 200)), "naive_bayes") as actual:
        with awps.fit(rows, "y", method="naive_bayes", estimate=False) as expected:
            assert list(actual.view("bins").value) == list(expected.view("bins").value)
        assert actual.view("bins").attribute.value_counts()["signal"] > 1


@pytest.mark.parametrize(
    ("method", "scale"), [("pmc", 1), ("naive_bayes", 0.0137), ("rules", 0.0137), ("forest", 1)]
)
def test_an_aggregated_table_is_learned_from_its_counts(method, scale):
    counts = [(x, "yes", 1103 + 407 * x) for x in range(6)] + [(x, "no", 3001 - 353 * x) for x in range(6)]
    rows = pd.DataFrame(counts, columns=["x", "y", "w"])
    with fit_weighted(rows.assign(w=rows.w * scale), method) as model:
        assert list(model.predict(rows[:6]).predicted_y) == ["no"] * 3 + ["yes"] * 3
        assert f"counts of {rows.w.sum():,} individuals" in str(model.info["notes"])


def test_an_aggregated_table_holds_out_all_classes_of_a_cell():
    rows = (
        make_categories(5_000)
        .groupby(["a", "b", "c", "y"], as_index=False)
        .size()
        .rename(columns={"size": "w"})
    )
    with fit_weighted(rows, "pmc", estimate=True, keep=3) as model:
        assert model.info["estimated_accuracy"] > 0.55


def test_a_word_of_one_heavy_row_is_not_stored():
    random = np.random.default_rng(0)
    words = ["late", "parcel", "refund", "thanks", "broken", "quick", "again", "order"]
    notes = [" ".join(random.choice(words, 6)) for _ in range(60)]
    rows = pd.DataFrame(
        {"note": ["zebulon " + notes[0], *notes[1:]], "y": ["yes", "no"] * 30, "w": [50] + [1] * 59}
    )
    with fit_weighted(rows, "naive_bayes", text="note") as model:
        explained = model.explain(rows[:1].assign(note="zebulon refund"))
    assert {"refund", "zebulon"} & set(explained.value) == {"refund"}


@pytest.mark.slow
@pytest.mark.parametrize("method", ["naive_bayes", "graded"])
def test_a_word_predicts_the_class_of_its_heavy_rows(method):
    random = np.random.default_rng(0)
    words = ["late", "parcel", "thanks", "broken", "quick", "again", "order"]
    rows = pd.DataFrame(
        [
            (" ".join([word, *random.choice(words, 5)]), label, weight)
            for word, heavy, light in [("refund", "yes", "no"), ("invoice", "no", "yes")]
            for label, weight in [(heavy, 9), (light, 1), (light, 1)] * 25
        ],
        columns=["note", "y", "w"],
    )
    with fit_weighted(
        rows, method, text="note", **({"rounds": 0, "vote": "no"} if method == "graded" else {})
    ) as model:
        assert list(model.predict(pd.DataFrame({"note": ["refund", "invoice"]})).predicted_y) == ["yes", "no"]


@pytest.mark.slow
def test_the_vote_follows_the_weights_at_any_scale():
    """Both classes have the same rows, and the weights are an interaction that no linear model fits."""
    rows = pd.concat([GRID.assign(y="yes"), GRID.assign(y="no")] * 2)
    rows["w"] = np.where((rows.a == rows.b) == (rows.y == "yes"), 20, 1)
    contributions = []
    for scale in (1, 1000):
        with fit_weighted(rows.assign(w=scale * rows.w), "graded", rounds=0, vote="yes") as model:
            assert list(model.predict(GRID).predicted_y == "yes") == list(GRID.a == GRID.b)
            contributions.append(list(model.explain(GRID[:1]).contribution))
    assert contributions[0] == approx(contributions[1])


def test_the_estimate_is_weighted_and_has_the_effective_sample_size():
    rows = make_categories(400).assign(day=range(400))
    rows["w"] = rows.w**3 * np.where(rows.y == "yes", 3, 1)
    training, validation = rows[:320], rows[320:]
    with fit_weighted(training.drop(columns="day"), "naive_bayes") as model:
        is_correct = model.predict(validation).predicted_y.to_numpy() == validation.y
    with fit_weighted(rows, "naive_bayes", estimate=True, split_by="day") as model:
        assert model.info["estimate_rows"] == 80
        assert model.info["estimated_accuracy"] == approx(
            np.average(is_correct, weights=validation.w), abs=1e-5
        )
        assert model.info["baseline_accuracy"] == approx(
            np.average(validation.y == "yes", weights=validation.w), abs=1e-5
        )
        assert (
            model.fitted.metadata.independent_rows <= validation.w.sum() ** 2 / (validation.w**2).sum() + 0.01
        )
        assert model.fitted.metadata.validation_positives == (validation.y == "yes").sum()


def test_the_standard_error_of_a_time_split_does_not_depend_on_the_scale():
    rows = ROWS.assign(day=range(len(ROWS)), w=1000 * ROWS.w)
    [result] = awps.compare(rows, "y", weight="w", methods="naive_bayes", split_by="day").itertuples()
    weights = rows.w[68:]
    variance = result.accuracy * (1 - result.accuracy) * (weights**2).sum() / weights.sum() ** 2
    assert result.accuracy_se == approx(variance**0.5, rel=1e-3)


def test_large_weights_do_not_make_a_report_significant(monkeypatch):
    sample_sizes = []
    monkeypatch.setattr(
        report, "is_above_baseline", lambda *_, independent_rows: sample_sizes.append(independent_rows)
    )
    with fit_weighted(ROWS, "naive_bayes") as model:
        model.report(ROWS.assign(w=1000 * ROWS.w))
    assert sample_sizes == approx([ROWS.w.sum() ** 2 / (ROWS.w**2).sum()])


@pytest.mark.parametrize("scale", [1e-3, 1e9])
def test_fractions_give_each_class_its_share(scale):
    weights = scale * np.random.default_rng(0).random(len(TABLE)) * np.where(TABLE.churned == "yes", 4, 1)
    with awps.fit(TABLE.assign(w=weights), "churned", weight="w", method="naive_bayes") as model:
        classes = model.classes.set_index("class")
        assert "w" not in set(model.attributes.attribute)
    assert classes.share["yes"] == approx(weights[TABLE.churned == "yes"].sum() / weights.sum(), abs=1e-5)
    assert classes.row_count.sum() == len(TABLE)


def test_an_unlabelled_row_does_not_set_the_scale():
    unlabelled = ROWS[:1].assign(y=None, w=1e30)
    assert_same_predictions(predict_grid(pd.concat([ROWS, unlabelled]), "pmc"), predict_grid(ROWS, "pmc"))


@pytest.mark.engines
@pytest.mark.parametrize(
    ("method", "power"),
    [("pmc", 1), ("naive_bayes", 20.5), ("rules", 1.5), ("tree", 20.5), ("kmeans", 1.5), ("graded", 1.5)],
)
def test_postgres_gives_duckdbs_answers(con, postgres_client, method, power):
    rows = ROWS.assign(w=ROWS.w**power, x=np.arange(len(ROWS)) % 11 + 3.0 * (ROWS.y == "yes"))
    con.from_df(rows).create("weighted")
    table = postgres_client.copy_table(con, "weighted")
    options = {"estimate": True} | ({"rounds": 0, "vote": "yes"} if method == "graded" else {})
    with (
        fit_weighted(table, method, db=postgres_client.db, replace=True, **options) as actual,
        fit_weighted(rows, method, **options) as expected,
    ):
        assert_same_predictions(actual.predict(table), expected.predict(rows))
        assert actual.info["estimate_low"] == approx(expected.info["estimate_low"])


def test_a_heavy_row_is_not_checked_against_itself():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 9, (300, 6))).assign(y=random.random(300) < 0.5, w=6)
    with awps.fit(table, "y", weight="w", method="paper") as model:
        assert model.info["estimate_low"] < 0.5 and model.info["estimated_accuracy"] < 0.7


def test_weights_do_not_hide_a_column_of_ids():
    table = TABLE.assign(ref=[f"R{n}x" for n in TABLE.index], w=5)
    with awps.fit(table, "churned", weight="w", method="naive_bayes", estimate=False) as model:
        assert "ref" not in set(model.attributes.attribute)


@pytest.mark.parametrize(
    ("bad", "message"), [(-1, '"-1'), (None, "an empty cell"), ("heavy", '"heavy"'), (np.inf, '"inf')]
)
def test_a_bad_weight_is_rejected(bad, message):
    weights = [bad, *(["1"] if isinstance(bad, str) else [1.0]) * (len(TABLE) - 1)]
    with pytest.raises(InputError, match=f'weight column "w" has (the value )?{message}'):
        awps.fit(TABLE.assign(w=weights), "churned", weight="w")


def test_weights_must_leave_something_and_not_be_the_target():
    with pytest.raises(InputError, match="zero in every row"):
        awps.fit(TABLE.assign(w=0), "churned", weight="w")
    with pytest.raises(OptionError, match="target cannot also be the weight"):
        awps.fit(TABLE, "churned", weight="churned")


def test_scikit_learns_sample_weight():
    rows = ROWS[list("abc")]
    weighted = AWPSClassifier(method="pmc").fit(rows, ROWS.y, sample_weight=ROWS.w)
    repeated = repeat_rows(ROWS)
    expected = AWPSClassifier(method="pmc").fit(repeated[list("abc")], repeated.y)
    assert weighted.predict_proba(GRID) == approx(expected.predict_proba(GRID))
