"""A fitted set of rules: its views, scores, export and notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...compiler import Dialect, Relation, Sql
from ...encoding.datasets import DataSummary
from ...encoding.encoder import Column, select_known_keys
from ...pipeline import EagerRunner, Runner, require_value
from ...pipeline.stored_fields import stored_scalar, stored_table
from ...pipeline.views import ViewBuilder
from ..base import Predictor
from .row_select import RowSelectBuilder

_MAX_CLASS_NOTES = 10


@dataclass(frozen=True, kw_only=True)
class RulesPredictor(Predictor):
    view_names = ("series", "weights", "rules", "fallback", "conditions", "candidate_rules")
    displayed_views = ("rules", "fallback")

    mined_rules: Relation = stored_table("mined_rules")
    kept_rules: Relation = stored_table("kept_rules")
    rule_conditions: Relation = stored_table("rule_conditions")
    rule_probabilities: Relation = stored_table("rule_probabilities")
    # Whether the first matching rule predicts. Otherwise all matching rules vote.
    is_ordered: bool = stored_scalar("is_ordered")
    # The default is one more rule, ranked last.
    default_class_id: int = stored_scalar("default_class_id")
    default_rank: int = stored_scalar("default_rank")
    max_conditions: int = stored_scalar("max_conditions")
    training_rows: int = stored_scalar("training_rows")
    min_support_count: int = stored_scalar("min_support_count")

    def add_views(self, views: ViewBuilder, summary: DataSummary) -> None:
        series = views.add("series", "encode/sampling/series")
        views.add(
            "weights",
            "methods/rules/weights",
            attribute_scores=summary.attribute_scores,
            kept_rules=self.kept_rules,
            rule_conditions=self.rule_conditions,
        )
        views.add("rules", "methods/rules/rules", kept_rules=self.kept_rules, labels=summary.labels)
        views.add(
            "fallback",
            "methods/rules/fallback",
            labels=summary.labels,
            default_class_id=self.default_class_id,
        )
        conditions = views.add(
            "conditions",
            "methods/rules/conditions",
            mined_rules=self.mined_rules,
            series=series,
            condition_count=self.max_conditions,
        )
        views.add(
            "candidate_rules",
            "methods/rules/candidate_rules",
            mined_rules=self.mined_rules,
            conditions=conditions,
            domain=summary.domain,
            kinds=summary.kinds,
            labels=summary.labels,
            training_rows=self.training_rows,
        )

    def build_scores(self, run: Runner, summary: DataSummary, codes: Relation) -> Relation:
        return run.materialize(
            "methods/rules/score/class_scores",
            matched_rules=self._match_rules(run, codes),
            rule_probabilities=self.rule_probabilities,
            default_rank=self.default_rank,
        )

    def build_explanation(
        self, run: Runner, summary: DataSummary, codes: Relation, row_values: Relation
    ) -> Relation:
        return run.inline(
            "methods/rules/score/explain",
            matched_rules=self._match_rules(run, codes),
            kept_rules=self.kept_rules,
            labels=summary.labels,
            default_class_id=self.default_class_id,
        )

    def build_row_select(
        self,
        run: EagerRunner,
        summary: DataSummary,
        columns: Sequence[Column],
        output_names: dict[str, str],
        threshold: float | None,
        source: Relation,
        sql: Dialect,
    ) -> Sql:
        conditions = run.fetch_rows(
            "methods/rules/condition_keys",
            rule_conditions=self.rule_conditions,
            kinds=summary.kinds,
            known_keys=select_known_keys(run, summary),
        )
        probabilities = run.engine.fetch_rows(
            t"""SELECT p.*, l.class FROM {self.rule_probabilities} AS p
            INNER JOIN {summary.labels} AS l ON p.class_id = l.class_id ORDER BY p.class_id, p.rank"""
        )
        tested_names = {condition["attribute"] for condition in conditions}
        builder = RowSelectBuilder(sql, source, self.default_rank)
        builder.read_cells([column for column in columns if column.attribute.name in tested_names])
        builder.match_rules(conditions, is_ordered=self.is_ordered)
        builder.count_votes(probabilities)
        return builder.build_select(
            probabilities, output_names, require_value(summary.positive_id), threshold
        )

    def build_notes(self, run: EagerRunner, summary: DataSummary) -> list[str]:
        if not (rule_count := self.default_rank - 1):
            if run.has_rows(self.mined_rules):
                return ["No rule separates the classes well enough, so every row gets the largest class."]
            return [
                "No rule has enough support and confidence, so every row gets the largest class."
                " Lower --support or --confidence."
            ]
        coverage = run.evaluate(t"SELECT max(coverage) FROM {self.kept_rules} AS r")
        notes = [f"Kept {rule_count:,} rule(s), which cover {coverage:.1%} of the rows."]
        labels = run.fetch_rows(
            "methods/rules/unpredicted_classes",
            labels=summary.labels,
            kept_rules=self.kept_rules,
            mined_rules=self.mined_rules,
        )
        if self.is_ordered:
            notes[0] += " The first that matches a row answers it."
            labels = [label for label in labels if label["class_id"] != self.default_class_id]
        notes += map(self._describe_unpredicted_class, labels[:_MAX_CLASS_NOTES])
        if len(labels) > _MAX_CLASS_NOTES:
            notes.append(f"No rule predicts {len(labels) - _MAX_CLASS_NOTES:,} more class(es).")
        return notes

    def _describe_unpredicted_class(self, label: dict[str, Any]) -> str:
        if (row_count := label["row_count"]) < self.min_support_count:
            cause = (
                f"It has {row_count:,} row(s) and a rule needs {self.min_support_count:,}: lower --support"
            )
        elif self.is_ordered:
            cause = "No rule for it was selected: lower --support, or raise --max-conditions or --max-rules"
        elif label["has_candidates"]:
            cause = "Better rules reached the coverage first: raise --coverage"
        else:
            cause = "Lower --support or --confidence"
        effect = "only the default" if label["class_id"] == self.default_class_id else "never the answer"
        return f'No rule predicts "{label["raw_value"]}", so it is {effect}. {cause}.'

    def _match_rules(self, run: Runner, codes: Relation) -> Relation:
        rules = run.inline(
            "methods/rules/score/matched_rules",
            codes=codes,
            rule_conditions=self.rule_conditions,
            default_rank=self.default_rank,
        )
        if not self.is_ordered:
            return rules
        return run.inline_query(
            "first_rules", t"SELECT row_id, min(rank) AS rank FROM {rules} AS r GROUP BY row_id"
        )
