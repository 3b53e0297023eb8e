"""`naive_bayes`: a logit per value and class, from the counts."""

from dataclasses import dataclass

from ..compiler import Relation
from ..encoding.datasets import DataSummary, TrainingSet
from ..encoding.training_sets import attach_weights
from ..encoding.values import BINNINGS, Binning
from ..pipeline import Runner
from ..pipeline.stored_fields import stored_component, stored_table
from ..pipeline.views import ViewBuilder
from .base import Method, Predictor, choice_option, number_option
from .shared import (
    add_gain_weights,
    build_value_contributions,
    explain_contributions,
    normalize_scores,
    select_equal_importances,
)
from .text.model import TextModel, select_empty_text_rows
from .text.vocabulary import fit_vocabulary


@dataclass(frozen=True, kw_only=True)
class NaiveBayesPredictor(Predictor):
    has_contributions = True

    intercepts: Relation = stored_table("intercepts")
    value_logits: Relation = stored_table("value_logits")
    raw_importances: Relation = stored_table("raw_importances")
    text: TextModel | None = stored_component("text", TextModel)

    def add_views(self, views: ViewBuilder, summary: DataSummary) -> None:
        add_gain_weights(views, summary, self.raw_importances)

    def build_scores(self, run: Runner, summary: DataSummary, codes: Relation) -> Relation:
        scores = run.inline(
            "methods/naive_bayes/softmax",
            codes=codes,
            intercepts=self.intercepts,
            value_logits=self.value_logits,
            text_logits=self.text.build_logits(run, codes) if self.text else select_empty_text_rows(run),
        )
        return normalize_scores(run, scores)

    def build_explanation(
        self, run: Runner, summary: DataSummary, codes: Relation, row_values: Relation
    ) -> Relation:
        lines = run.inline(
            "methods/naive_bayes/contributions",
            codes=codes,
            intercepts=self.intercepts,
            value_logits=self.value_logits,
        )
        text_lines = self.text.build_explanation(run, codes) if self.text else None
        return explain_contributions(run, summary, lines, row_values, text_lines)

    def build_contributions(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation
    ) -> Relation:
        coefficients = t"SELECT value_id, class_id, logit AS coefficient FROM {self.value_logits} AS v"
        intercepts = t"SELECT class_id, logit AS intercept FROM {self.intercepts} AS p"
        return build_value_contributions(
            run,
            summary,
            codes,
            targets,
            coefficients=run.inline_query("coefficients", coefficients),
            intercepts=run.inline_query("intercepts", intercepts),
        )

    def get_text_model(self) -> TextModel | None:
        return self.text


@dataclass(frozen=True, kw_only=True)
class NaiveBayes(Method):
    name = "naive_bayes"
    predictor_type = NaiveBayesPredictor

    binning: str = choice_option("mdl", BINNINGS)
    bins: int = number_option(5, 2, 256, whole=True)

    @property
    def supports_text(self) -> bool:
        return True

    def get_binning(self) -> Binning:
        return Binning(self.binning, self.bins)

    def fit(self, run: Runner, data: TrainingSet) -> NaiveBayesPredictor:
        log_priors = t"SELECT class_id, quantize_fine(ln(share)) AS logit FROM {data.class_counts} AS k"
        likelihoods = run.inline(
            "methods/naive_bayes/likelihoods",
            counts=data.effective.counts,
            value_entropies=data.value_entropies,
            attribute_scores=data.attribute_scores,
        )
        return NaiveBayesPredictor(
            intercepts=run.materialize_query("intercepts", log_priors),
            value_logits=fill_missing_logits(run, data, likelihoods),
            raw_importances=select_equal_importances(run, data),
            text=_fit_text_model(run, data) if data.table.text else None,
        )


def fill_missing_logits(run: Runner, summary: DataSummary, logits: Relation) -> Relation:
    return run.materialize(
        "methods/naive_bayes/value_logits",
        fitted_logits=logits,
        domain=summary.domain,
        class_counts=summary.class_counts,
    )


def _fit_text_model(run: Runner, data: TrainingSet) -> TextModel:
    rows = t"SELECT row_id, class_id, shuffle_rank, weight, FALSE AS is_validation FROM {data.shuffle} AS s"
    vocabulary = fit_vocabulary(run, data, run.inline_query("fit_rows", rows), first_class_id=1)
    likelihoods = run.inline(
        "methods/naive_bayes/term_likelihoods",
        occurrences=vocabulary.occurrences,
        sample=attach_weights(run, data.table, vocabulary.sample),
        is_weighted=data.table.is_weighted,
        terms=vocabulary.terms,
        class_counts=data.class_counts,
    )
    return vocabulary.build_model(run, likelihoods)
