"""A fitted linear model: its probabilities, and each value's part in them."""

from dataclasses import dataclass

from ...compiler import Relation
from ...encoding.datasets import DataSummary
from ...pipeline import Runner, Scalar, if_else
from ...pipeline.stored_fields import stored_scalar, stored_table
from ..shared import build_value_contributions


@dataclass(frozen=True)
class LinearScores:
    # row_id, class_id, log_class_weight and probability.
    probabilities: Relation
    # row_id, and its highest probability as `confidence`.
    confidences: Relation


@dataclass(frozen=True)
class LinearModel:
    coefficients: Relation = stored_table("coefficients")
    intercepts: Relation = stored_table("intercepts")
    is_binary: Scalar[bool] = stored_scalar("is_binary")
    # False only in a model of format 1 or 2 with over 32 classes.
    has_coefficients: Scalar[bool] = stored_scalar("has_coefficients")

    @property
    def first_class_id(self) -> Scalar[int]:
        """Of two classes, only the second has a logit."""
        return if_else(self.is_binary, 2, 1)

    def build_scores(self, run: Runner, codes: Relation) -> LinearScores:
        terms = run.materialize(
            "methods/linear/softmax_terms",
            codes=codes,
            coefficients=self.coefficients,
            intercepts=self.intercepts,
            is_binary=self.is_binary,
            first_class_id=self.first_class_id,
            has_coefficients=self.has_coefficients,
        )
        probabilities = run.inline(
            "methods/linear/probabilities",
            softmax_terms=terms,
            intercepts=self.intercepts,
            first_class_id=self.first_class_id,
            has_coefficients=self.has_coefficients,
        )
        query = t"SELECT row_id, confidence FROM {terms} AS t WHERE class_id = {self.first_class_id}"
        return LinearScores(probabilities, run.inline_query("confidences", query))

    def build_contributions(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation
    ) -> Relation:
        query = t"SELECT class_id, intercept + log_class_weight AS intercept FROM {self.intercepts} AS p"
        intercepts = run.inline_query("weighted_intercepts", query)
        return build_value_contributions(
            run, summary, codes, targets, coefficients=self.coefficients, intercepts=intercepts
        )

    def build_ablations(self, run: Runner, codes: Relation, targets: Relation) -> Relation:
        """What each row's target class would lose without each coefficient."""
        return run.inline(
            "methods/linear/contributions",
            codes=codes,
            targets=targets,
            coefficients=self.coefficients,
            is_binary=self.is_binary,
        )

    def build_explanation(self, run: Runner, row_values: Relation) -> Relation:
        return run.inline(
            "methods/linear/explanation",
            row_values=row_values,
            coefficients=self.coefficients,
            intercepts=self.intercepts,
            has_coefficients=self.has_coefficients,
        )

    def apply_updates(self, run: Runner, updates: Relation, weight: Scalar[float]) -> LinearModel:
        """Scales the coefficients by `weight`, and adds each value's `logit`: value 0's to the intercept."""
        coefficients = run.materialize(
            "methods/linear/updated_coefficients",
            coefficients=self.coefficients,
            updates=updates,
            weight=weight,
        )
        intercepts = run.materialize_query(
            "intercepts",
            t"SELECT p.class_id, p.intercept + coalesce(u.logit, 0) AS intercept, p.log_class_weight"
            t" FROM {self.intercepts} AS p LEFT JOIN {updates} AS u"
            t" ON p.class_id = u.class_id AND u.value_id = 0",
        )
        return LinearModel(coefficients, intercepts, self.is_binary, has_coefficients=True)
