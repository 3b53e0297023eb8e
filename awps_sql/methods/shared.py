"""The scoring steps and views that several methods have in common."""

from ..compiler import Relation
from ..encoding.datasets import DataSummary
from ..pipeline import Runner
from ..pipeline.views import ViewBuilder
from .text.model import select_empty_text_rows


def normalize_scores(run: Runner, scores: Relation) -> Relation:
    """Class scores, from each class's `unnormalized_score`."""
    return run.materialize("methods/shared/class_scores", scores=scores)


def explain_contributions(
    run: Runner,
    summary: DataSummary,
    lines: Relation,
    row_values: Relation,
    text_lines: Relation | None = None,
) -> Relation:
    """`lines` has row_id, class_id, attribute_id (0 for the base) and contribution."""
    text_lines = text_lines or select_empty_text_rows(run)
    return run.inline(
        "methods/shared/explain",
        labels=summary.labels,
        lines=lines,
        text_lines=text_lines,
        row_values=row_values,
    )


def build_value_contributions(
    run: Runner,
    summary: DataSummary,
    codes: Relation,
    targets: Relation,
    *,
    coefficients: Relation,
    intercepts: Relation,
) -> Relation:
    """`Predictor.build_contributions` from each class's `intercept` and each value's `coefficient`."""
    return run.inline(
        "methods/shared/value_contributions",
        codes=codes,
        targets=targets,
        coefficients=coefficients,
        intercepts=intercepts,
        counts=summary.counts,
        class_count=summary.class_count,
    )


def select_equal_importances(run: Runner, summary: DataSummary) -> Relation:
    query = t"SELECT s.attribute_id, 1.0 AS raw_importance FROM {summary.attribute_scores} AS s"
    return run.inline_query("equal_importances", query)


def select_pattern_keys(run: Runner, row_keys: Relation, row_patterns: Relation) -> Relation:
    return run.inline("methods/shared/pattern_keys", row_keys=row_keys, row_patterns=row_patterns)


def select_neighbor_patterns(run: Runner, neighbors: Relation, patterns: Relation) -> Relation:
    query = (
        t"SELECT p.* FROM {patterns} AS p WHERE p.pattern_id IN (SELECT n.pattern_id FROM {neighbors} AS n)"
    )
    return run.inline_query("neighbor_patterns", query)


def add_gain_weights(views: ViewBuilder, summary: DataSummary, raw_importances: Relation) -> None:
    scores = summary.attribute_scores
    views.add(
        "weights", "methods/shared/gain_weights", attribute_scores=scores, raw_importances=raw_importances
    )


def add_training_patterns(
    views: ViewBuilder, summary: DataSummary, patterns: Relation, pattern_values: Relation
) -> None:
    views.add(
        "training_patterns",
        "methods/shared/training_patterns",
        kinds=summary.kinds,
        labels=summary.labels,
        patterns=patterns,
        pattern_values=pattern_values,
    )
