"""Estimates a model's quality on the validation rows that its fit left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..encoding.datasets import TrainingSet
from ..encoding.training_sets import select_codes
from ..methods.base import Predictor
from ..pipeline import EagerRunner, create_scoring_runner
from ..scoring.monitoring import build_prediction_histogram
from ..scoring.predictions import select_predicted_classes


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """With no `estimate_rows`, the accuracies are None. The ranking metrics need a positive class."""

    estimate_rows: int
    # The effective sample size.
    independent_rows: float
    estimated_accuracy: float
    estimate_low: float
    estimate_high: float
    baseline_accuracy: float
    estimated_auc: float | None = None
    estimated_average_precision: float | None = None
    estimated_lift: float | None = None
    validation_positives: int = 0
    prediction_histogram: Sequence[Sequence[float]] | None = None


def estimate_quality(run: EagerRunner, predictor: Predictor, data: TrainingSet) -> Estimate:
    assert data.validation_rows, "the training set has no validation rows"
    scoring, rule = create_scoring_runner(run.engine), data.table.split_rule
    scores = predictor.build_scores(scoring, data, select_codes(run, data.table, data.validation_rows))
    scores = run.materialize_query("validation_scores", scoring.build_query(run.sql.select_all(scores)))
    predicted = select_predicted_classes(run, data, scores, None)
    outcomes = run.inline(
        "training/validation_outcomes",
        validation_rows=data.validation_rows,
        predicted_classes=predicted,
        split_groups=rule.split_groups,
        is_by_time=rule.is_by_time,
    )
    [accuracy] = run.fetch_rows("training/accuracy_estimate", outcomes=outcomes, is_by_time=rule.is_by_time)
    histogram = build_prediction_histogram(run, data, scores, predicted, accuracy["estimate_rows"])
    estimate = Estimate(**accuracy, prediction_histogram=histogram)
    if not (data.positive_id and estimate.estimate_rows):
        return estimate
    positive = run.inline_query("positive_class", t"SELECT {data.positive_id} AS class_id")
    curves = run.inline("evaluate/curves", class_scores=scores, labels=positive, outcomes=outcomes)
    ranking = run.inline("evaluate/ranking", curves=curves, top=None)
    [metrics] = run.fetch_rows(
        "training/ranking_estimate",
        ranking=ranking,
        validation_rows=data.validation_rows,
        positive_id=data.positive_id,
    )
    return replace(estimate, **metrics)
