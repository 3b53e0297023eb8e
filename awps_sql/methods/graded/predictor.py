"""A fitted `graded` model. Its logits are the sum of its components' logits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ...compiler import Relation, Sql
from ...encoding.datasets import DataSummary
from ...pipeline import EagerRunner, Runner, Scalar, require_value
from ...pipeline.stored_fields import stored_component, stored_scalar, stored_table
from ...pipeline.views import ViewBuilder
from ..base import Matches, Predictor
from ..boosting.trees import ObliviousTrees, select_empty_explanation, select_empty_logits
from ..linear.model import LinearModel
from ..neighbors.index import NeighborIndex
from ..neighbors.vote import NeighborVote, VoteResult, select_empty_vote_lines
from ..text.model import TextModel, select_empty_text_rows
from .projection import build_value_sums, build_wide_probabilities

_MATCHES_PER_ROW = 10
# A projection has an expression for each class and attribute.
_MAX_PROJECTED_CLASSES = 100


@dataclass(frozen=True)
class ComponentScores:
    codes: Relation
    # The linear model's probabilities, each with the vote's `correction` of its logit.
    corrections: Relation
    row_statistics: Relation
    tree_logits: Relation
    leaves: Relation | None
    vote: VoteResult | None


@dataclass(frozen=True, kw_only=True)
class GradedPredictor(Predictor):
    view_names = ("weights", "pattern_values", "training_patterns", "importance")
    displayed_views = ("importance",)
    output_columns = ("match_count", "pattern_score", "is_outlier")
    extra_actions = ("matches",)
    has_contributions = True

    class_count: Scalar[int] = stored_scalar("class_count")
    linear: LinearModel = stored_component("linear", LinearModel)
    trees: ObliviousTrees | None = stored_component("trees", ObliviousTrees)
    tree_weight: Scalar[float] = stored_scalar("tree_weight")
    text: TextModel | None = stored_component("text", TextModel)
    index: NeighborIndex = stored_component("index", NeighborIndex)
    vote: NeighborVote | None = stored_component("vote", NeighborVote)
    gains: Relation = stored_table("gains")
    # Measured on the validation rows. With neither trees nor text, the gains serve.
    importances: Relation | None = stored_table("raw_importances")

    def add_views(self, views: ViewBuilder, summary: DataSummary) -> None:
        views.add(
            "weights",
            "methods/graded/weights",
            gains=self.gains,
            coefficients=self.linear.coefficients,
            attribute_scores=summary.attribute_scores,
            attribute_masks=self.index.attribute_masks,
            signature_bits=self.index.encoder.bit_count,
        )
        self.index.add_views(views, summary)
        views.add(
            "importance",
            "methods/graded/importance",
            raw_importances=self._select_importances(),
            kinds=summary.kinds,
        )

    def build_component_scores(self, run: Runner, summary: DataSummary, codes: Relation) -> ComponentScores:
        codes = run.cache("codes", codes) if self.trees else codes
        linear, signatures = self.linear.build_scores(run, codes), self.index.encoder.encode(run, codes)
        leaves = self.trees.find_leaves(run, codes) if self.trees else None
        tree_logits = (
            self.trees.build_logits(run, summary, leaves)
            if self.trees and leaves
            else select_empty_logits(run)
        )
        if not self.vote:
            corrections = run.inline_query(
                "corrections", t"SELECT *, 0.0 AS correction FROM {linear.probabilities} AS p"
            )
            return ComponentScores(
                codes, corrections, self.index.flag_outliers(run, signatures), tree_logits, leaves, None
            )
        signatures = run.cache("row_signatures", signatures)
        vote = self.vote.take_vote(run, self.index, signatures, linear, self.linear.is_binary)
        statistics = self.vote.build_row_statistics(
            run, self.index, vote, self.index.flag_outliers(run, signatures)
        )
        return ComponentScores(codes, vote.corrections, statistics, tree_logits, leaves, vote)

    def build_scores(self, run: Runner, summary: DataSummary, codes: Relation) -> Relation:
        return self._combine_scores(run, summary, self.build_component_scores(run, summary, codes))

    def build_explanation(
        self, run: Runner, summary: DataSummary, codes: Relation, row_values: Relation
    ) -> Relation:
        scores, tree_lines = self.build_component_scores(run, summary, codes), select_empty_explanation(run)
        if self.trees and scores.leaves:
            class_scores = self._combine_scores(run, summary, scores)
            tree_lines = self.trees.build_explanation(
                run, summary, scores.leaves, class_scores, self.tree_weight
            )
        vote_lines = self.vote and scores.vote and self.vote.build_explanation(run, self.index, scores.vote)
        return run.inline(
            "methods/graded/explain",
            linear_lines=self.linear.build_explanation(run, row_values),
            tree_lines=tree_lines,
            text_lines=self.text.build_explanation(run, codes) if self.text else select_empty_text_rows(run),
            vote_lines=vote_lines or select_empty_vote_lines(run),
            labels=summary.labels,
            row_values=row_values,
        )

    def build_contributions(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation
    ) -> Relation:
        contributions = self._build_attribute_contributions(run, summary, codes, targets)
        if not self.vote:
            return contributions
        signatures = run.cache("row_signatures", self.index.encoder.encode(run, codes))
        linear = self.linear.build_scores(run, codes)
        vote = self.vote.take_vote(run, self.index, signatures, linear, self.linear.is_binary)
        return run.union("contributions", [contributions, self.vote.build_contributions(run, vote, targets)])

    def build_reason_scores(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation
    ) -> Relation:
        """The vote is no attribute's, and so is never a reason."""
        from_logits = partial(self._build_attribute_contributions, run, summary, codes)
        from_counts = partial(self._build_log_ratios, run, summary, codes)
        return run.branch(self.linear.has_coefficients, targets, from_logits, from_counts)

    def build_logit_contributions(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation
    ) -> Relation:
        """For the importances: what each row's target class would lose without each attribute."""
        linear = self.linear.build_ablations(run, codes, targets)
        if not self.trees:
            return linear
        trees = self.trees.build_ablations(run, summary, codes, targets, self.tree_weight)
        return run.inline_query(
            "contributions",
            t"SELECT l.row_id, l.attribute_id, l.contribution + coalesce(t.contribution, 0) AS contribution"
            t" FROM {linear} AS l LEFT JOIN {trees} AS t"
            t" ON l.row_id = t.row_id AND l.attribute_id = t.attribute_id",
        )

    def build_importances(self, run: Runner, summary: DataSummary, weights: Relation) -> Relation:
        return self._select_importances()

    def build_matches(self, run: Runner, summary: DataSummary, codes: Relation) -> Matches:
        signatures = run.cache("row_signatures", self.index.encoder.encode(run, codes))
        return self.index.find_matches(run, self.index.select_query_rows(run, signatures), _MATCHES_PER_ROW)

    @property
    def can_project(self) -> bool:
        if self.vote or (self.text and not self.text.can_project):
            return False
        return require_value(self.class_count) <= _MAX_PROJECTED_CLASSES

    def build_projection(
        self,
        run: Runner,
        summary: DataSummary,
        wide_codes: Relation,
        attribute_ids: Sequence[int],
        key_column: str,
    ) -> Relation:
        passthrough = [
            key_column,
            *(f"c{number}" for number in (self.trees.attribute_ids if self.trees else ())),
        ]
        rows, logits = build_value_sums(
            run, summary, self.linear, self.index, wide_codes, attribute_ids, passthrough
        )
        terms, is_outlier = [[run.sql.quote_name(name)] for name in logits], t"is_outlier"
        if self.trees:
            rows, tree_logits = self.trees.build_projection(
                run, summary, rows, [key_column, "is_outlier", *logits], self.tree_weight
            )
            terms = [[*own, logit] for own, logit in zip(terms, tree_logits, strict=True)]
        if self.text:
            rows = self.text.build_projection(run, rows, wide_codes, len(logits))
            terms = [[*own, run.sql.quote_name(f"text_{index}")] for index, own in enumerate(terms)]
            is_outlier = t"is_outlier OR NOT has_tokens" if self.text.is_all_text else is_outlier
        return build_wide_probabilities(
            run, summary, self.linear, rows, terms, run.sql.render(is_outlier), key_column
        )

    def get_text_model(self) -> TextModel | None:
        return self.text

    def get_sub_bin_thresholds(self) -> Relation | None:
        return self.trees.sub_bin_thresholds if self.trees else None

    def get_sample_patterns(self) -> Relation | None:
        """A partitioned index keeps only the rows of low confidence."""
        return None if self.index.partitions.depth else self.index.patterns

    def list_private_tables(self) -> tuple[str, ...]:
        return ("pattern_keys",) if self.vote else ("pattern_keys", "patterns")

    def build_notes(self, run: EagerRunner, summary: DataSummary) -> list[str]:
        parts = f"{self.trees.tree_count:,} boosted trees" if self.trees else "no boosted trees"
        if self.text:
            parts += f", and coefficients for {self.text.count_known_tokens(run):,} words or tags"
        vote = "The nearest training rows vote." if self.vote else "It takes no vote of training rows."
        return [f"The model has {parts}. {vote}"]

    def _build_attribute_contributions(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation
    ) -> Relation:
        linear = self.linear.build_contributions(run, summary, codes, targets)
        if not self.trees:
            return linear
        trees = self.trees.build_contributions(run, summary, codes, targets, self.tree_weight)
        return run.inline_query(
            "attribute_sums",
            t"SELECT row_id, class_id, attribute_id, sum(contribution) AS contribution"
            t" FROM {run.union('components', [linear, trees])} AS c GROUP BY row_id, class_id, attribute_id",
        )

    def _select_importances(self) -> Relation:
        return self.importances or Sql(
            f"(SELECT attribute_id, gain AS raw_importance FROM {self.gains} AS g)"
        )

    def _combine_scores(self, run: Runner, summary: DataSummary, scores: ComponentScores) -> Relation:
        return run.materialize(
            "methods/graded/class_scores",
            corrections=scores.corrections,
            tree_logits=scores.tree_logits,
            tree_weight=self.tree_weight,
            text_logits=self.text.build_logits(run, scores.codes)
            if self.text
            else select_empty_text_rows(run),
            is_all_text=self.text.is_all_text if self.text else False,
            row_statistics=scores.row_statistics,
            class_count=summary.class_count,
        )
