"""Fits the components of `graded` in two passes.

The first has a validation set, which decides the linear model's shrinkage, the trees' splits, when boosting
and the text regression stop, and whether there is a vote. The second trains on those rows too.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ...compiler import Relation
from ...encoding.datasets import EncodedTable, TrainingSet
from ...encoding.training_sets import select_codes
from ...pipeline import Runner, Scalar, all_true, any_true, if_else, is_equal, is_less, negate
from ..boosting.fit import fit_boosting
from ..boosting.trees import ObliviousTrees
from ..linear.fit import ClassWeight, LinearFit, fit_linear_model
from ..neighbors.fit import MAX_UNPARTITIONED_ROWS, fit_neighbors
from ..text.model import select_empty_text_rows
from ..text.regression import TextRegression, TextResult
from .predictor import GradedPredictor
from .selection import MIN_ATTRIBUTES, drop_attributes, find_unused_attributes

# With fewer rows, the validation set is too small to tell whether trees help.
_MIN_ROWS_FOR_TREES = 200
_MAX_ROWS_TO_TRY_VOTE = 6_000
_MAX_EVALUATED_ROWS = 2_000
# The weights of the trees and of the vote, in a model that has both.
_BLENDED_TREE_WEIGHT, _BLENDED_VOTE_WEIGHT = 0.5, 0.8


@dataclass(frozen=True)
class _Pass:
    data: TrainingSet
    linear: LinearFit
    # Of all attributes. `linear` has only the selected ones.
    gains: Relation
    trees: ObliviousTrees | None

    @property
    def has_trees(self) -> Scalar[bool]:
        return is_less(0, self.trees.tree_count) if self.trees else False


@dataclass(frozen=True)
class _VoteSelection:
    improves_loss: Scalar[bool]


@dataclass(frozen=True)
class GradedFitter:
    run: Runner
    table: EncodedTable
    vote: Scalar[str]
    max_rounds: Scalar[int]
    class_weight: ClassWeight
    seed: int

    @cached_property
    def can_boost(self) -> Scalar[bool]:
        is_large_enough = negate(is_less(self.table.row_count, _MIN_ROWS_FOR_TREES))
        return self.run.cache_scalar(all_true(is_less(0, self.max_rounds), is_large_enough))

    @property
    def needs_validation(self) -> Scalar[bool]:
        return self.run.cache_scalar(any_true(self.can_boost, self.table.has_text))

    def fit_without_validation(self, data: TrainingSet) -> GradedPredictor:
        linear = fit_linear_model(self.run, data, class_weight=self.class_weight)
        return self._assemble(_Pass(data, linear, linear.gains, None), self._decide_vote(improves_loss=False))

    def fit_with_validation(
        self,
        data: TrainingSet,
        final_data: TrainingSet | None,
        validate: Callable[[GradedPredictor], None] | None,
    ) -> GradedPredictor:
        """The second pass needs `final_data`."""
        run = self.run
        first, final = self._fit_linear_and_trees(data, final_data)
        targets = run.materialize_query(
            "targets",
            t"SELECT row_id, class_id, weight FROM {data.validation_rows} AS v"
            t" ORDER BY hash_seeded({self.seed}, shuffle_rank), shuffle_rank LIMIT {_MAX_EVALUATED_ROWS}",
        )
        codes = run.cache("codes", select_codes(run, self.table, targets))

        def try_vote(data: TrainingSet) -> tuple[GradedPredictor, Scalar[bool]]:
            candidate = self._assemble(replace(first, data=data), has_vote=True, may_partition=False)
            return candidate, self._evaluate_vote(
                candidate, data, run.restrict(self._tries_vote, codes), targets
            )

        candidate, improves_loss = run.branch(self._tries_vote, data, try_vote) or (None, False)
        has_vote = self._decide_vote(improves_loss)
        if final is first and candidate and has_vote is True:
            first_model = final_model = candidate
        else:
            first_model = final_model = self._assemble(final, has_vote)
        if final is not first:
            # Only a vote makes the validation depend on the neighbor index.
            if validate and has_vote is True:
                first_model = candidate or self._assemble(first, has_vote)
            else:
                first_model = replace(
                    final_model, linear=first.linear.build_model(run, data), trees=first.trees
                )

        if text := run.branch(
            self.table.has_text, data, lambda data: self._fit_text(data, first, final, has_vote)
        ):
            first_model = self._add_text(first_model, text[0], has_vote)
            final_model = self._add_text(final_model, text[-1], has_vote)
        if validate:
            validate(first_model)
        if not (first_model.trees or first_model.text) and first.gains == first.linear.gains:
            return final_model
        importances = self._compute_importances(first_model, first, codes, targets)
        return replace(final_model, importances=importances)

    @property
    def _selects_vote(self) -> Scalar[bool]:
        return all_true(is_equal(self.vote, "auto"), self.can_boost)

    @property
    def _tries_vote(self) -> Scalar[bool]:
        is_small = negate(is_less(_MAX_ROWS_TO_TRY_VOTE, self.table.row_count))
        return self.run.cache_scalar(all_true(self._selects_vote, is_small, negate(self.table.has_text)))

    def _decide_vote(self, improves_loss: Scalar[bool]) -> Scalar[bool]:
        without_text = if_else(
            self._selects_vote, all_true(self._tries_vote, improves_loss), negate(is_equal(self.vote, "no"))
        )
        # Rows are compared by their values, so a vote knows nothing of the text.
        return self.run.cache_scalar(if_else(self.table.has_text, is_equal(self.vote, "yes"), without_text))

    def _fit_linear_and_trees(self, data: TrainingSet, final_data: TrainingSet | None) -> tuple[_Pass, _Pass]:
        run, class_weight = self.run, self.class_weight
        fit_linear = partial(
            fit_linear_model, run, class_weight=class_weight, precedes_boosting=self.can_boost
        )
        full = final_full = fit_linear(run.restrict(self.needs_validation, data))
        unused = run.branch(
            self._selects_attributes(full), data, lambda data: find_unused_attributes(run, data, full)
        )
        unshrunk = drop_attributes(run, full, unused)
        shrinkage = run.branch(
            self.can_boost, data, lambda data: unshrunk.find_shrinkage(run, data), lambda _: 1.0
        )
        linear = final_linear = unshrunk.shrink(run, data, shrinkage, class_weight)
        if final_data:
            final_full = fit_linear(final_data, start=full)
            final_linear = drop_attributes(run, final_full, unused).shrink(
                run, final_data, shrinkage, class_weight
            )
        boosted = run.branch(
            self.can_boost,
            data,
            lambda data: fit_boosting(
                run, data, linear, final_linear, max_rounds=self.max_rounds, seed=self.seed
            ),
        )
        first = _Pass(data, linear, full.gains, boosted.validation if boosted else None)
        if not final_data:
            return first, first
        return first, _Pass(final_data, final_linear, final_full.gains, boosted.final if boosted else None)

    def _selects_attributes(self, linear: LinearFit) -> Scalar[bool]:
        """The text regression updates the coefficients of all attributes."""
        is_wide = is_less(MIN_ATTRIBUTES, linear.size.attribute_count)
        return all_true(self.can_boost, is_wide, negate(self.table.has_text))

    def _assemble(self, fit: _Pass, has_vote: Scalar[bool], *, may_partition: bool = True) -> GradedPredictor:
        """Adds the neighbor index, and the vote if there is one."""
        run, linear = self.run, fit.linear.build_model(self.run, fit.data)
        # A vote that the validation rows selected was one of all training rows, and stays so.
        is_large = is_less(MAX_UNPARTITIONED_ROWS, fit.linear.size.training_rows)
        is_partitioned = run.cache_scalar(
            all_true(may_partition, has_vote, is_large, negate(self._selects_vote))
        )
        vote_weight = if_else(fit.has_trees, _BLENDED_VOTE_WEIGHT, 1.0)
        neighbors = fit_neighbors(
            run, fit.data, fit.linear, linear, vote_weight, has_vote=has_vote, is_partitioned=is_partitioned
        )
        return GradedPredictor(
            class_count=fit.data.class_count,
            linear=linear,
            trees=fit.trees,
            tree_weight=if_else(has_vote, if_else(fit.has_trees, _BLENDED_TREE_WEIGHT, 0.0), 1.0),
            text=None,
            index=neighbors.index,
            vote=neighbors.vote,
            gains=fit.gains,
            importances=None,
        )

    def _evaluate_vote(
        self, model: GradedPredictor, data: TrainingSet, codes: Relation, targets: Relation
    ) -> Scalar[bool]:
        scores = model.build_component_scores(self.run, data, codes)
        return self.run.fetch_row(
            "methods/graded/vote_selection",
            _VoteSelection,
            corrections=scores.corrections,
            tree_logits=scores.tree_logits,
            targets=targets,
            tree_weight=model.tree_weight,
            class_count=data.class_count,
            row_count=self.table.row_count,
        ).improves_loss

    def _fit_text(
        self, data: TrainingSet, first: _Pass, final: _Pass, has_vote: Scalar[bool]
    ) -> list[TextResult]:
        """One result for each pass."""
        regression = TextRegression(self.run, data, first.linear)
        fits = [regression.fit_with_validation(first.linear, first.trees, has_vote)]
        if final is not first:
            fits.append(regression.refit_on_all_rows(final.linear, final.trees, fits[0]))
        return [regression.build_result(fit) for fit in fits]

    def _add_text(self, model: GradedPredictor, text: TextResult, has_vote: Scalar[bool]) -> GradedPredictor:
        run, has_text, weight = self.run, self.table.has_text, text.offset_weight
        linear = replace(model.linear, coefficients=run.restrict(has_text, model.linear.coefficients))
        return replace(
            model,
            text=text.model,
            linear=run.choose(
                has_text, linear.apply_updates(run, text.coefficient_updates, weight), model.linear
            ),
            # The offsets' weight is 1 wherever there is a vote.
            tree_weight=if_else(all_true(has_text, negate(has_vote)), weight, model.tree_weight),
        )

    def _compute_importances(
        self, model: GradedPredictor, fit: _Pass, codes: Relation, targets: Relation
    ) -> Relation:
        run, text, data = self.run, model.text, fit.data
        return run.materialize(
            "methods/graded/validation_importances",
            value_contributions=model.build_logit_contributions(run, data, codes, targets),
            token_contributions=text.build_contributions(run, data, codes, targets)
            if text
            else select_empty_text_rows(run),
            targets=targets,
            class_counts=data.class_counts,
            gains=fit.gains,
            selected_gains=fit.linear.gains,
        )
