import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from support.models import FAST_OPTIONS, LINEAR_OPTIONS
from support.tables import make_categories, make_customers

import awps_sql as awps


def index_metrics(table):
    return {
        (row.metric, row[1] if isinstance(row[1], str) else None): row.value
        for row in table.itertuples(False)
    }


@pytest.mark.parametrize(("method", "classes"), [("graded", 2), ("graded", 4), ("paper", 4), ("pmc", 2)])
def test_metrics_agree_with_scikit_learn(method, classes):
    train, test = make_categories(200, 5, classes), make_categories(150, 5, classes, seed=1)
    model = awps.fit(train, "label", **LINEAR_OPTIONS if method == "graded" else {"method": method})
    reported, actual, predicted = (
        index_metrics(model.evaluate(test)),
        test.label,
        model.predict(test).predicted_label,
    )
    probabilities = model.scores(test).pivot(index="row_id", columns="class", values="probability")
    ranked = probabilities.iloc[:, 1] if classes == 2 else probabilities
    ranked_classes = [model.info["positive_class"]] if classes == 2 else probabilities.columns
    expected = {
        ("rows", None): len(test),
        ("accuracy", None): metrics.accuracy_score(actual, predicted),
        ("baseline_accuracy", None): (actual == model.classes["class"][0]).mean(),
        ("balanced_accuracy", None): metrics.balanced_accuracy_score(actual, predicted),
        ("roc_auc", None): metrics.roc_auc_score(actual, ranked, multi_class="ovr"),
        ("average_precision", None): np.mean(
            [
                metrics.average_precision_score(actual == label, probabilities[label])
                for label in ranked_classes
            ]
        ),
        ("log_loss", None): metrics.log_loss(actual, probabilities),
        ("brier_score", None): metrics.brier_score_loss(actual, ranked, pos_label=probabilities.columns[1]),
    }
    class_metrics = metrics.precision_recall_fscore_support(actual, predicted, zero_division=0)
    for metric, values in zip(("precision", "recall", "f1", "support"), class_metrics, strict=True):
        expected |= {
            (metric, label): value for label, value in zip(probabilities.columns, values, strict=True)
        }
    expected |= {("predicted_rate", label): probabilities[label].mean() for label in probabilities}
    assert {key: reported[key] for key in expected} == approx(expected, abs=1e-6)
    confusion = model.confusion(test).pivot(index="actual", columns="predicted", values="row_count").fillna(0)
    assert (confusion.to_numpy() == metrics.confusion_matrix(actual, predicted)).all()


def test_top_threshold_and_curves():
    model, test = (
        awps.fit(make_customers(), "churned", positive="yes", **LINEAR_OPTIONS),
        make_customers(300, seed=1),
    )
    scored, is_yes = model.predict(test), test.churned == "yes"
    top = model.predict(test, top=40)
    pd.testing.assert_frame_equal(
        top, scored.sort_values("positive_probability", ascending=False, kind="stable")[:40]
    )
    model.connection.register("test", test)
    assert list(model.predict("test", top=40).tenure) == list(top.tenure)
    values = index_metrics(model.evaluate(test, top=40))
    assert values["precision_at_k", "yes"] == approx((top.churned == "yes").mean())
    assert values["lift_at_k", "yes"] == approx(values["precision_at_k", "yes"] / is_yes.mean())

    roc = model.roc(test)
    false_rate, recall, thresholds = metrics.roc_curve(
        is_yes, scored.positive_probability, drop_intermediate=False
    )
    assert roc[["false_positive_rate", "recall", "threshold"]].to_numpy() == approx(
        np.c_[false_rate, recall, thresholds][1:]
    )
    chosen = roc.iloc[50]
    flagged = model.predict(test, threshold=chosen.threshold).predicted_churned == "yes"
    assert (flagged.sum(), is_yes[flagged].mean()) == (chosen.flagged, approx(chosen.precision))
    bands = model.calibration(test)
    assert (bands.row_count * bands.actual_rate).sum() == approx(is_yes.sum())


def test_unknown_labels_count_as_errors_and_missing_ones_do_not_count():
    table = pd.DataFrame({"x": list("ab") * 10, "y": [True, False] * 10})
    model = awps.fit(table, "y", **FAST_OPTIONS)
    test = pd.DataFrame({"x": list("abab"), "y": ["yes", "0", "perhaps", None]})
    values = index_metrics(model.evaluate(test))
    assert (values["rows", None], values["accuracy", None], values["recall", "perhaps"]) == (
        3,
        approx(2 / 3),
        0,
    )
    assert list(model.confusion(test).unseen_label.dropna()) == ["perhaps"]


@pytest.mark.slow
def test_compare_is_seeded_and_ignores_row_order():
    table, options = make_customers(200), {"methods": ["graded", "pmc"], "folds": 2, "rounds": 0}
    first = awps.compare(table, "churned", **options).drop(columns=["fit_seconds", "score_seconds"])
    assert list(first.method) == ["graded", "pmc"]
    assert first.roc_auc[0] > 0.8
    again = awps.compare(table.sample(frac=1, random_state=0), "churned", **options)
    pd.testing.assert_frame_equal(again[first.columns], first)
    assert awps.compare(table, "churned", seed=1, **options).log_loss[0] != first.log_loss[0]


@pytest.mark.slow
def test_shuffled_labels_score_at_the_baseline():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 12))).assign(
        code=[f"c{n}" for n in random.integers(0, 300, 600)], y=random.permutation([0, 1] * 300)
    )
    assert list(awps.compare(table, "y", folds=3, rounds=2).accuracy) == approx([0.5] * 3, abs=0.07)
    assert awps.fit(table, "y").info["estimated_accuracy"] == approx(0.5, abs=0.12)


def test_split_by_tests_on_later_rows():
    table = pd.DataFrame({"day": pd.date_range("2020", periods=80), "x": list("ab") * 40})
    table["y"] = (table.x == "a") ^ (table.index >= 60)
    assert list(awps.compare(table.iloc[::-1], "y", methods="pmc", split_by="day").accuracy) == [0]


def test_more_folds_than_rows():
    with pytest.raises(awps.InputError, match="10 folds need"):
        awps.compare(make_customers(5), "churned")


def test_target_leakage_is_reported():
    table = make_customers().assign(closed=lambda t: t.churned.map({"yes": "gone", "no": "open"}))
    named = [note for note in awps.fit(table, "churned", **FAST_OPTIONS).notes if "leaks the target" in note]
    assert len(named) == 1
    assert named[0].startswith('"closed"')
