"""The stages that make a discrete decision, on literal rows at both sides of each boundary."""

from math import log

import pytest
from support.stage_rows import create_table

LOSS_COLUMNS = "loss_0 loss_1 loss_2 loss_3"


@pytest.mark.parametrize(
    ("losses", "step_size", "improves", "leaf_l2_rows"),
    [
        ((100.0, 99.0, 98.0, 99.5), 2, True, 100),
        ((100.0, 98.0, 99.0, 99.5), 1, True, 200),
        # An improvement is a thousandth of 100 + 200, after 0.08 for each unit of the step.
        ((100.0, 99.9, 99.8, 99.37), 4, True, 70),
        ((100.0, 99.9, 99.8, 99.39), 4, False, 70),
        ((100.0, 99.93, 99.85, 99.69), 0, False, 200),
        ((100.0, 101.0, 102.0, 103.0), 0, False, 200),
    ],
)
def test_early_stopping_takes_the_best_step_and_counts_rounds(run, losses, step_size, improves, leaf_l2_rows):
    previous = {"round_count": 3, "tree_count": 28, "best_tree_count": 14, "initial_loss": 200.0}
    previous |= {"rounds_without_improvement": 1, "leaf_l2_rows": 100.0}
    [row] = run.fetch_rows(
        "methods/boosting/early_stopping",
        losses=create_table(run, LOSS_COLUMNS, [losses]),
        previous=create_table(run, " ".join(previous), [previous.values()]),
        step_count=4,
        trees_per_round=14,
    )
    assert (row["step_size"], row["rounds_without_improvement"]) == (step_size, 0 if improves else 2)
    assert row["tree_count"] == (42 if step_size else 28)
    assert row["best_tree_count"] == (42 if improves else 14)
    assert row["leaf_l2_rows"] == pytest.approx(leaf_l2_rows)


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ((100.0, 99.1, 99.5, 104.0), 1.0),
        ((100.0, 98.9, 99.5, 104.0), 0.8),
        ((100.0, 98.0, 97.0, 104.0), 0.6),
        ((100.0, 98.0, 97.0, 96.0), 0.2),
    ],
)
def test_shrinkage_has_the_lowest_validation_loss_if_it_gains_a_nat(run, losses, expected):
    step_losses = create_table(run, LOSS_COLUMNS, [losses])
    [row] = run.fetch_rows("methods/linear/shrinkage", step_losses=step_losses, step_count=4)
    assert row["factor"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("row_count", "loss_ratio", "expected"),
    [(300, 1.08, True), (300, 1.10, False), (9000, 0.79, True), (9000, 0.81, False)],
)
def test_a_vote_must_gain_more_on_a_larger_table(run, row_count, loss_ratio, expected):
    # With no vote the true class has 1/2, and with the vote 1/2 to the power of `loss_ratio`.
    odds_against = 2**loss_ratio - 1
    corrections = [(1, 1, 0.5, 0.0), (1, 2, 0.5, log(odds_against))]
    [row] = run.fetch_rows(
        "methods/graded/vote_selection",
        corrections=create_table(run, "row_id class_id probability correction", corrections),
        targets=create_table(run, "row_id class_id weight", [(1, 1, 1.0)]),
        tree_logits=create_table(run, "row_id class_id logit", [(1, 2, 0.0)]),
        tree_weight=0.5,
        class_count=2,
        row_count=row_count,
    )
    assert row["improves_loss"] is expected


@pytest.mark.parametrize(("threshold", "expected"), [(None, 1), (0.25, 2), (0.2500001, 1)])
def test_a_probability_that_equals_the_threshold_is_positive(run, threshold, expected):
    scores = [(1, 1, 0.75, 750), (1, 2, 0.25, 250)]
    [row] = run.fetch_rows(
        "predict/predicted_classes",
        class_scores=create_table(run, "row_id class_id probability ranking_score", scores),
        positive_id=2,
        threshold=threshold,
    )
    assert row["class_id"] == expected
