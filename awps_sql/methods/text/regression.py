"""Logistic regression on terms, by conjugate gradients. The margins of earlier components are its offsets."""

from dataclasses import dataclass

from ...compiler import Relation
from ...encoding.datasets import TrainingSet
from ...encoding.training_sets import select_codes
from ...pipeline import Runner, Scalar, all_true, is_less, negate
from ..boosting.trees import ObliviousTrees, select_empty_logits
from ..linear.fit import LinearFit
from ..linear.margins import select_fit_rows
from .model import TextModel
from .vocabulary import fit_vocabulary

# Divided among the classes, as the Hessian of the loss is.
_L2_REGULARIZATION = 0.6
_MAX_ITERATIONS = 20
_MAX_REFIT_ITERATIONS = 5
# The earlier components were fitted without the text, and may have absorbed some of its effect.
_REDUCED_OFFSET_WEIGHT = 0.25


@dataclass(frozen=True)
class TextFit:
    """The best iteration. Its `directions` have yet to take a step of `step_size`."""

    directions: Relation
    step_size: Scalar[float]
    iteration: Scalar[int]
    validation_loss: Scalar[float]
    offset_weight: Scalar[float]


@dataclass(frozen=True)
class TextResult:
    """The earlier components must be scaled by `offset_weight`, and then get the `coefficient_updates`."""

    model: TextModel
    # value_id, class_id and logit. Value 0 is the intercept's.
    coefficient_updates: Relation
    offset_weight: Scalar[float]


@dataclass(frozen=True)
class _Plan:
    can_validate: Scalar[bool]
    max_iterations: Scalar[int]


@dataclass(frozen=True)
class _SolverState:
    margin_updates: Relation
    directions: Relation
    best_directions: Relation
    # One row of line_search.sql.
    progress: Relation


@dataclass(frozen=True)
class _Progress:
    step_size: Scalar[float]
    is_best: Scalar[bool]
    best_step_size: Scalar[float]
    best_iteration: Scalar[int]
    best_loss: Scalar[float]
    should_continue: Scalar[bool]


@dataclass(frozen=True)
class _NewtonStep:
    newton_step: Scalar[float]
    l2_slope: Scalar[float]
    l2_hessian: Scalar[float]


class TextRegression:
    """The validation rows of `data` choose the iterations and the offset weight. A refit includes them."""

    def __init__(self, run: Runner, data: TrainingSet, linear: LinearFit) -> None:
        self.run, self.data = run, data
        rows = select_fit_rows(run, data, data.table.row_count)
        self.vocabulary = fit_vocabulary(run, data, rows, linear.first_class_id)
        self.groups = self.vocabulary.class_groups
        self.value_features = run.materialize(
            "methods/text/regression/value_features",
            counts=data.counts,
            entropy=data.entropy,
            gains=linear.gains,
        )
        self.features = run.materialize(
            "methods/text/regression/features",
            sample=self.vocabulary.sample,
            occurrences=self.vocabulary.occurrences,
            row_codes=data.table.row_codes,
            value_features=self.value_features,
        )
        self.plan = run.fetch_row(
            "methods/text/regression/plan",
            _Plan,
            features=self.features,
            validation_rows=data.validation_rows,
            class_count=data.class_count,
            max_iterations=_MAX_ITERATIONS,
        )

    def fit_with_validation(
        self, linear: LinearFit, trees: ObliviousTrees | None, has_vote: Scalar[bool]
    ) -> TextFit:
        run, sample = self.run, self.vocabulary.sample
        offsets = self._compute_offsets(linear, trees)

        def fit_offset_weight(weight: float, rows: Relation, max_iterations: Scalar[int]) -> TextFit:
            probabilities = self._compute_initial_probabilities(linear, offsets, weight, rows)
            directions = run.inline(
                "methods/text/regression/initial_directions",
                features=self.features,
                intercepts=linear.intercepts,
                first_class_id=self.groups.first_class_id,
                output_count=self.groups.output_count,
            )
            return self._minimize_loss(probabilities, directions, weight, max_iterations, is_refit=False)

        full = fit_offset_weight(1.0, sample, self.plan.max_iterations)
        # A vote corrects the offsets at their full weight.
        can_reduce = all_true(
            self.plan.can_validate,
            negate(has_vote),
            negate(self.vocabulary.columns.is_all_text),
        )
        limit = run.choose(can_reduce, self.plan.max_iterations, 0)
        reduced = run.branch(
            can_reduce, sample, lambda rows: fit_offset_weight(_REDUCED_OFFSET_WEIGHT, rows, limit)
        )
        if reduced is None:
            return full
        return run.choose(is_less(reduced.validation_loss, full.validation_loss), reduced, full)

    def refit_on_all_rows(self, linear: LinearFit, trees: ObliviousTrees | None, first: TextFit) -> TextFit:
        """A long `first` fit is a warm start. A short one stopped before it overfitted, and is repeated."""
        run, weight = self.run, first.offset_weight
        is_warm_start = is_less(_MAX_REFIT_ITERATIONS, first.iteration)
        offsets = self._compute_offsets(linear, trees)
        probabilities = self._compute_initial_probabilities(linear, offsets, weight, self.vocabulary.sample)
        directions = run.materialize(
            "methods/text/regression/warm_start",
            directions=first.directions,
            step_size=first.step_size,
            is_warm_start=is_warm_start,
            output_count=self.groups.output_count,
        )
        updates = self._compute_margin_updates(probabilities, directions)
        max_iterations = run.choose(is_warm_start, _MAX_REFIT_ITERATIONS, first.iteration)
        return self._minimize_loss(updates, directions, weight, max_iterations, is_refit=True)

    def build_result(self, fit: TextFit) -> TextResult:
        run = self.run
        coefficients = run.inline(
            "methods/text/regression/coefficients",
            directions=fit.directions,
            step_size=fit.step_size,
            value_features=self.value_features,
            output_count=self.groups.output_count,
        )

        def select_logits(id_column: str) -> Relation:
            rows = run.filter_rows(coefficients, run.sql.render(t"{id_column:name} IS NOT NULL"))
            return self.groups.unpivot_logits(run, rows, id_column)

        model = self.vocabulary.build_model(run, select_logits("term_id"))
        return TextResult(
            model, run.cache("coefficient_updates", select_logits("value_id")), fit.offset_weight
        )

    def _compute_offsets(self, linear: LinearFit, trees: ObliviousTrees | None) -> Relation:
        run, data, sample = self.run, self.data, self.vocabulary.sample
        tree_logits = select_empty_logits(run)
        if trees:
            leaves = trees.find_leaves(run, select_codes(run, data.table, sample))
            tree_logits = trees.build_logits(run, data, leaves)
        return run.materialize(
            "methods/text/regression/offsets",
            margins=linear.build_margins(run, data, sample),
            tree_logits=tree_logits,
            intercepts=linear.intercepts,
            sample=sample,
        )

    def _compute_initial_probabilities(
        self, linear: LinearFit, offsets: Relation, offset_weight: Scalar[float], rows: Relation
    ) -> Relation:
        return self.run.materialize(
            "methods/text/regression/initial_probabilities",
            sample=rows,
            intercepts=linear.intercepts,
            offsets=offsets,
            offset_weight=offset_weight,
            first_class_id=self.groups.first_class_id,
            output_count=self.groups.output_count,
        )

    def _compute_margin_updates(self, probabilities: Relation, directions: Relation) -> Relation:
        return self.run.materialize(
            "methods/text/regression/margin_updates",
            probabilities=probabilities,
            directions=directions,
            features=self.features,
            output_count=self.groups.output_count,
        )

    def _minimize_loss(
        self,
        margin_updates: Relation,
        directions: Relation,
        offset_weight: Scalar[float],
        max_iterations: Scalar[int],
        *,
        is_refit: bool,
    ) -> TextFit:
        run = self.run
        progress = run.inline(
            "methods/text/regression/initial_progress", is_refit=is_refit, max_iterations=max_iterations
        )
        final = run.loop(
            _SolverState(margin_updates, directions, directions, progress),
            lambda state: self._run_iteration(state, max_iterations, is_refit),
            max_iterations=_MAX_ITERATIONS,
            condition=lambda state: run.read_row(state.progress, _Progress).should_continue,
        )
        last = run.read_row(final.progress, _Progress)
        return TextFit(
            final.best_directions, last.best_step_size, last.best_iteration, last.best_loss, offset_weight
        )

    def _run_iteration(
        self, state: _SolverState, max_iterations: Scalar[int], is_refit: bool
    ) -> _SolverState:
        run, groups = self.run, self.groups
        step_size = run.read_row(state.progress, _Progress).step_size
        l2_regularization = run.sql.render(t"({_L2_REGULARIZATION} / {groups.class_count})")
        probabilities = run.materialize(
            "methods/text/regression/probabilities",
            margin_updates=state.margin_updates,
            step_size=step_size,
            first_class_id=groups.first_class_id,
            group_count=groups.group_count,
            output_count=groups.output_count,
        )
        directions = run.materialize(
            "methods/text/regression/directions",
            probabilities=probabilities,
            directions=state.directions,
            features=self.features,
            step_size=step_size,
            l2_regularization=l2_regularization,
            is_refit=is_refit,
            output_count=groups.output_count,
        )
        updates = self._compute_margin_updates(probabilities, directions)
        newton = run.fetch_row(
            "methods/text/regression/newton_step",
            _NewtonStep,
            margin_updates=updates,
            directions=directions,
            l2_regularization=l2_regularization,
            is_refit=is_refit,
            output_count=groups.output_count,
        )
        losses = run.inline(
            "methods/text/regression/losses",
            margin_updates=updates,
            newton_step=newton.newton_step,
            first_class_id=groups.first_class_id,
            output_count=groups.output_count,
        )
        progress = run.materialize(
            "methods/text/regression/line_search",
            progress=state.progress,
            losses=losses,
            newton_step=newton.newton_step,
            l2_slope=newton.l2_slope,
            l2_hessian=newton.l2_hessian,
            is_refit=is_refit,
            can_validate=self.plan.can_validate,
            max_iterations=max_iterations,
        )
        best = run.choose(run.read_row(progress, _Progress).is_best, directions, state.best_directions)
        return _SolverState(updates, directions, best, progress)
