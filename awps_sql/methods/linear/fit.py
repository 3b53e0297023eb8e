"""Fits the linear model, from whose margins the other components start."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ...compiler import Relation
from ...encoding.datasets import TrainingSet
from ...encoding.training_sets import TrainingSize, measure_size, select_series
from ...limits import MAX_DENSE_CLASSES
from ...pipeline import Runner, Scalar, all_true, if_else, is_equal, is_less, negate
from ..decision_tree import select_bin_ordinals
from ..importance import compute_gains
from .margins import (
    STEP_COUNT,
    build_margins,
    compute_step_losses,
    get_first_class_id,
    select_fit_rows,
    select_values,
)
from .model import LinearModel
from .solver import Regression

_ITERATIONS, _WARM_ITERATIONS = 12, 4
_COSINE_VARIANCE = 0.6
# Trees fit curvature better than cosines do, and cannot undo what the linear model has overfitted.
_BASE_ITERATIONS, _BASE_COSINE_VARIANCE = 6, 0.04
# Both grow with the classes: the cost of the sample's cells, and the entries of the design matrix.
_MAX_CELLS, _MAX_ENTRIES = 6_000_000, 12_000_000

type ClassWeight = str | Mapping[Any, float] | None


@dataclass(frozen=True)
class _Shrinkage:
    factor: Scalar[float]


@dataclass(frozen=True)
class LinearFit:
    # Only for the values in the sample. Value 0 has the fitted part of the intercept.
    coefficients: Relation
    intercepts: Relation
    # As in `Regression`, before any shrinkage.
    solution: Relation
    sample: Relation
    gains: Relation
    bin_ordinals: Relation
    size: TrainingSize
    is_binary: Scalar[bool]

    @property
    def first_class_id(self) -> Scalar[int]:
        return get_first_class_id(self.is_binary)

    def build_margins(self, run: Runner, data: TrainingSet, rows: Relation) -> Relation:
        """`rows` are as from `select_fit_rows`."""
        values = select_values(run, data, rows)
        return build_margins(run, data, rows, values, self.coefficients, self.intercepts)

    def find_shrinkage(self, run: Runner, data: TrainingSet) -> Scalar[float]:
        """The penalty only weighs attributes against each other. Where all are weak, the model overfits."""
        margins = self.build_margins(run, data, select_fit_rows(run, data, 0))
        updates = run.inline(
            "methods/linear/shrinkage_updates",
            margins=margins,
            intercepts=self.intercepts,
            coefficients=self.coefficients,
        )
        losses = compute_step_losses(run, updates, self.is_binary)
        return run.fetch_row(
            "methods/linear/shrinkage", _Shrinkage, step_losses=losses, step_count=STEP_COUNT
        ).factor

    def shrink(
        self, run: Runner, data: TrainingSet, factor: Scalar[float], class_weight: ClassWeight
    ) -> Self:
        if is_equal(factor, 1.0) is True:
            return self
        coefficients = run.materialize_query(
            "shrunk_coefficients",
            t"SELECT value_id, class_id, {factor} * coefficient AS coefficient FROM {self.coefficients} AS c",
        )
        return replace(
            self,
            coefficients=coefficients,
            intercepts=_compute_intercepts(run, data, self.size, coefficients, class_weight),
        )

    def build_model(self, run: Runner, data: TrainingSet) -> LinearModel:
        coefficients = run.materialize(
            "methods/linear/stored_coefficients",
            coefficients=self.coefficients,
            bin_ordinals=self.bin_ordinals,
            class_counts=data.class_counts,
            first_class_id=self.first_class_id,
        )
        return LinearModel(coefficients, self.intercepts, self.is_binary, has_coefficients=True)


def fit_linear_model(
    run: Runner,
    data: TrainingSet,
    *,
    class_weight: ClassWeight = None,
    feature_gains: Callable[[Relation], Relation] | None = None,
    precedes_boosting: Scalar[bool] = False,
    start: LinearFit | None = None,
) -> LinearFit:
    """`feature_gains` may change the gains by which features are scaled.

    `start` was fitted on most of these rows, and a few iterations follow it.
    """
    is_binary = is_equal(data.class_count, 2)
    size, bin_ordinals = measure_size(run, data), run.cache("bin_ordinals", select_bin_ordinals(run, data))
    gains = compute_gains(run, data, bin_ordinals)
    gains = feature_gains(gains) if feature_gains else run.cache("gains", gains)
    sample = run.materialize(
        "methods/linear/sample",
        shuffle=data.shuffle,
        class_counts=data.class_counts,
        class_count=data.class_count,
        attribute_count=size.attribute_count,
        max_cells=_MAX_CELLS,
        weight_scale=_get_weight_scale(data),
    )
    sample_values = run.cache("sample_values", select_values(run, data, sample))
    features = run.materialize(
        "methods/linear/features",
        bin_ordinals=bin_ordinals,
        gains=gains,
        sample=sample,
        sample_values=sample_values,
        series=select_series(run),
        is_binary=is_binary,
        class_count=data.class_count,
        cosine_variance=if_else(precedes_boosting, _BASE_COSINE_VARIANCE, _COSINE_VARIANCE),
        max_entries=_MAX_ENTRIES,
    )
    class_priors = run.materialize(
        "methods/linear/class_priors",
        class_counts=data.class_counts,
        sample=sample,
        first_class_id=get_first_class_id(is_binary),
    )
    design = run.materialize("methods/linear/design", features=features)
    regression = Regression(data, sample, sample_values, features, design, class_priors)
    # In a macro, `start` may have been fitted on no rows.
    is_warm = run.has_rows(start.sample) if start else False
    # Classes are first sampled by their priors, and halfway again by the model.
    resamples = run.cache_scalar(all_true(negate(is_warm), is_less(MAX_DENSE_CLASSES, data.class_count)))
    cold_iterations = if_else(precedes_boosting, _BASE_ITERATIONS, _ITERATIONS)
    iteration_count = if_else(
        is_warm, _WARM_ITERATIONS, if_else(resamples, _ITERATIONS // 2, cold_iterations)
    )
    no_solution = t"SELECT cast(0 AS BIGINT) AS feature_id, 0 AS class_id, 0.0 AS coefficient WHERE FALSE"
    solution = run.loop(
        start.solution if start else run.inline_query("no_solution", no_solution),
        lambda solution: regression.improve(run, solution, iteration_count),
        max_iterations=if_else(resamples, 2, 1),
        unit="pass",
    )
    coefficients = regression.compute_coefficients(run, solution)
    intercepts = _compute_intercepts(run, data, size, coefficients, class_weight)
    return LinearFit(coefficients, intercepts, solution, sample, gains, bin_ordinals, size, is_binary)


def _get_weight_scale(data: TrainingSet) -> float:
    return data.table.weights.effective_fraction if data.table.weights else 1.0


def _compute_intercepts(
    run: Runner, data: TrainingSet, size: TrainingSize, coefficients: Relation, class_weight: ClassWeight
) -> Relation:
    intercepts = run.materialize(
        "methods/linear/intercepts",
        class_counts=data.class_counts,
        coefficients=coefficients,
        effective_rows=run.sql.render(t"({size.training_rows} * {_get_weight_scale(data)})"),
        is_balanced=class_weight == "balanced",
    )
    if not isinstance(class_weight, Mapping) or not class_weight:
        return intercepts
    weights = run.materialize_query(
        "class_weights", run.sql.select_values(["label", "weight"], class_weight.items())
    )
    return run.materialize(
        "methods/linear/weighted_intercepts", intercepts=intercepts, labels=data.labels, class_weights=weights
    )
