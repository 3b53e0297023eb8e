"""One boosting round: gradients, tree growth, leaf values, line search and early stopping."""

from dataclasses import dataclass

from ...compiler import Relation
from ...pipeline import Runner, Scalar, accumulated_field
from ..linear.margins import STEP_COUNT, compute_step_losses
from .growing import TREES_PER_ROUND, TreeGrower
from .leaves import PASS_COUNT, LeafFitter

_EARLY_STOPPING_ROUNDS = 2
# L2 regularization is worth this many mean rows. That of the leaf values then adapts.
_L2_ROWS = 100.0
_MIN_SAMPLE_SIZE = 4_000
_GAIN_DECAY = 0.8


@dataclass(frozen=True)
class BoostingState:
    margins: Relation
    # One row of early_stopping.sql.
    progress: Relation
    recent_gains: Relation
    splits: Relation = accumulated_field()
    leaf_words: Relation = accumulated_field()


def create_state(run: Runner, margins: Relation) -> BoostingState:
    zero = t"cast(0 AS BIGINT)"
    return BoostingState(
        margins=margins,
        progress=run.inline("methods/boosting/initial_progress", leaf_l2_rows=_L2_ROWS),
        recent_gains=run.inline_query("no_gains", t"SELECT 0 AS split_id, 0.0 AS gain WHERE FALSE"),
        splits=run.inline_query(
            "no_splits",
            t"SELECT 0 AS tree_id, 0 AS depth, 0 AS split_id, 0 AS attribute_id, 0 AS word_id,"
            t" 0 AS bit_offset WHERE FALSE",
        ),
        leaf_words=run.inline_query(
            "no_leaves",
            t"SELECT 0 AS tree_id, 0 AS leaf_index, 0 AS word_id, {zero} AS row_count, {zero} AS word_0,"
            t" {zero} AS word_1 WHERE FALSE",
        ),
    )


def is_improving(run: Runner, state: BoostingState) -> Scalar[bool]:
    return run.evaluate(
        t"SELECT p.rounds_without_improvement < {_EARLY_STOPPING_ROUNDS} FROM {state.progress} AS p"
    )


def fit_round(grower: TreeGrower, leaves: LeafFitter, run: Runner, state: BoostingState) -> BoostingState:
    is_binary = grower.linear.is_binary
    gradients = run.materialize(
        "methods/boosting/gradients",
        margins=state.margins,
        class_counts=grower.data.class_counts,
        is_binary=is_binary,
        pass_count=PASS_COUNT,
    )
    scale = run.materialize(
        "methods/boosting/gradient_scale",
        gradients=gradients,
        progress=state.progress,
        split_l2_rows=_L2_ROWS,
        min_sample_size=_MIN_SAMPLE_SIZE,
    )
    splits = grower.grow_trees(run, gradients, scale, state.progress, state.recent_gains)
    row_leaves = grower.assign_leaves(run, splits)
    leaf_updates = leaves.fit_updates(run, gradients, row_leaves, scale)
    updates = leaves.sum_updates(run, state.margins, row_leaves, leaf_updates)
    validation_margins = run.inline_query(
        "validation_margins",
        t"SELECT u.row_id, u.target, u.weight, u.margin_0 AS margin, u.update_0 AS margin_update"
        t" FROM {updates} AS u WHERE u.is_validation",
    )
    progress = run.materialize(
        "methods/boosting/early_stopping",
        losses=compute_step_losses(run, validation_margins, is_binary),
        previous=state.progress,
        step_count=STEP_COUNT,
        trees_per_round=TREES_PER_ROUND,
    )
    return BoostingState(
        margins=run.inline(
            "methods/boosting/leaves/update_margins",
            updates=updates,
            progress=progress,
            pass_count=PASS_COUNT,
        ),
        progress=progress,
        recent_gains=run.materialize(
            "methods/boosting/growing/recent_gains",
            previous_gains=state.recent_gains,
            new_splits=splits,
            decay=_GAIN_DECAY,
        ),
        splits=run.inline(
            "methods/boosting/accepted_splits",
            new_splits=splits,
            progress=progress,
            trees_per_round=TREES_PER_ROUND,
        ),
        leaf_words=run.materialize(
            "methods/boosting/leaves/accepted_leaves",
            leaf_updates=leaf_updates,
            progress=progress,
            leaf_count=leaves.leaf_count,
            trees_per_round=TREES_PER_ROUND,
            pass_count=PASS_COUNT,
        ),
    )
