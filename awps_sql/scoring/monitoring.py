"""Compares the distribution of a model's predictions with that on its validation rows."""

from ..compiler import Relation
from ..encoding.datasets import DataSummary
from ..pipeline import EagerRunner, Runner
from .fitted import FittedModel
from .predictions import select_predictions

_MIN_VALIDATION_ROWS = 50
_COLUMNS = ("measure", "level", "row_count")


def build_prediction_histogram(
    run: EagerRunner,
    summary: DataSummary,
    class_scores: Relation,
    predicted_classes: Relation,
    row_count: int,
) -> list[list[float]] | None:
    """`FitMetadata.prediction_histogram`, from the scores of `row_count` validation rows."""
    if row_count < _MIN_VALIDATION_ROWS:
        return None
    rows = run.fetch_rows(
        "evaluate/predictions/histogram",
        predictions=select_predictions(run, summary, class_scores, predicted_classes),
        labels=summary.labels,
        positive_id=summary.positive_id,
    )
    return [[row[column] for column in _COLUMNS] for row in rows]


def compare_histograms(run: Runner, fitted: FittedModel, predictions: Relation | None) -> Relation:
    """With no stored histogram and no `predictions`, the result is empty."""
    summary, stored = fitted.summary, fitted.metadata.prediction_histogram
    empty = t"SELECT 0 AS measure, 0 AS level, 0.0 AS row_count FROM {summary.labels} AS l WHERE false"
    current = reference = run.inline_query(
        "reference_histogram", run.sql.select_values(_COLUMNS, stored) if stored else empty
    )
    if predictions:
        current = run.materialize(
            "evaluate/predictions/histogram",
            predictions=predictions,
            labels=summary.labels,
            positive_id=summary.positive_id,
        )
    return run.inline("evaluate/predictions/shifts", reference_histogram=reference, histogram=current)
