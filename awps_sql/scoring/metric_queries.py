"""The actions that compare a model's scores with the rows' labels."""

from dataclasses import dataclass, replace
from functools import cached_property

from ..compiler import Relation, Sql
from ..errors import OptionError
from ..pipeline import Runner, Scalar
from ..sources.missing_markers import AMBIGUOUS_MARKERS
from .fitted import FittedModel
from .options import ActionOptions


def match_labels(run: Runner, fitted: FittedModel, fields: Relation, subject: str = "the rows have") -> Sql:
    """The SELECT of the class of each `label`. `subject` introduces the labels in its error message."""
    return run.render(
        "evaluate/true_labels",
        fields=fields,
        labels=fitted.summary.labels,
        subject=subject,
        missing_labels=[*AMBIGUOUS_MARKERS, *fitted.metadata.missing_labels],
    )


@dataclass(frozen=True)
class MetricQueryBuilder:
    """Builds the final SELECT of each such action.

    The `fields` have each row's `label`, and its `weight_text` if `options.weight` names a column.
    """

    run: Runner
    fitted: FittedModel
    options: ActionOptions
    fields: Relation
    class_scores: Relation
    predicted_classes: Relation
    segment_id: Sql | int = 0

    @property
    def labels(self) -> Relation:
        return self.fitted.summary.labels

    @property
    def positive_id(self) -> Scalar[int]:
        return self.fitted.summary.positive_id

    def build_evaluate(self) -> Sql:
        return self.run.render(
            "evaluate/evaluate",
            class_metrics=self.class_metrics,
            summary=self._summary,
            positive_id=self.positive_id,
        )

    def build_evaluate_by(self) -> Sql:
        """The fields have each row's `segment`, and `normalized_segment` in the standard locale."""
        if self.options.by is None:
            raise OptionError("evaluate_by needs --by (in Python, by=): the column to split the rows by")
        segments = self.run.materialize("evaluate/segments", fields=self.fields)
        joined = (
            t"{self.fields} AS f INNER JOIN {segments} AS s ON coalesce(as_text(f.segment), '') = s.raw_value"
        )
        fields = self.run.materialize_query("segmented_fields", t"SELECT f.*, s.segment_id FROM {joined}")
        segmented = replace(self, fields=fields, segment_id=Sql("f.segment_id"))
        return self.run.render(
            "evaluate/by_segment",
            class_metrics=segmented.class_metrics,
            summary=segmented._summary,
            segments=segments,
            positive_id=self.positive_id,
        )

    def build_confusion(self) -> Sql:
        return self.run.render(
            "evaluate/confusion", outcomes=self.outcomes, true_labels=self._true_labels, labels=self.labels
        )

    def build_roc(self) -> Sql:
        return self.run.render(
            "evaluate/roc", curves=self.curves, labels=self.labels, positive_id=self.positive_id
        )

    def build_calibration(self) -> Sql:
        return self.run.render(
            "evaluate/calibration", curves=self.curves, labels=self.labels, positive_id=self.positive_id
        )

    def build_gains(self) -> Sql:
        return self.run.render(
            "evaluate/gains", curves=self.curves, labels=self.labels, positive_id=self.positive_id
        )

    def build_coverage(self) -> Sql:
        return self.run.render("evaluate/coverage", confidences=self._confidences)

    def build_threshold(self, goal: ActionOptions | None = None) -> Sql:
        """`goal` lets a caller try several goals on the same scores."""
        goal = goal or self.options
        # A macro validates its own arguments.
        if not isinstance(goal.cost_fp, Sql):
            goal.validate_goal()
        best_point = self.run.materialize(
            "evaluate/best_operating_point",
            curves=self.curves,
            positive_id=self.positive_id,
            cost_fp=goal.cost_fp,
            cost_fn=goal.cost_fn,
            min_precision=goal.precision,
            min_recall=goal.recall,
        )
        return self.run.render(
            "evaluate/threshold",
            best_point=best_point,
            outcomes=self.outcomes,
            positive_id=self.positive_id,
            cost_fp=goal.cost_fp,
            cost_fn=goal.cost_fn,
            min_precision=goal.precision,
            min_recall=goal.recall,
        )

    @cached_property
    def outcomes(self) -> Relation:
        sql, column = self.run.sql, self.options.weight
        return self.run.materialize(
            "evaluate/outcomes",
            fields=self.fields,
            true_labels=self._true_labels,
            predicted_classes=self.predicted_classes,
            segment_id=self.segment_id,
            row_weight=sql.translate(t"parse_weight({column}, f.weight_text)") if column else 1.0,
        )

    @cached_property
    def curves(self) -> Relation:
        return self.run.materialize(
            "evaluate/curves", outcomes=self.outcomes, class_scores=self.class_scores, labels=self.labels
        )

    @cached_property
    def class_metrics(self) -> Relation:
        return self.run.materialize(
            "evaluate/class_metrics",
            ranking=self.run.inline("evaluate/ranking", curves=self.curves, top=self.options.top),
            outcomes=self.outcomes,
            true_labels=self._true_labels,
            labels=self.labels,
        )

    @cached_property
    def _true_labels(self) -> Relation:
        return self.run.materialize_query("true_labels", match_labels(self.run, self.fitted, self.fields))

    @cached_property
    def _summary(self) -> Relation:
        return self.run.inline(
            "evaluate/summary",
            class_metrics=self.class_metrics,
            confidences=self._confidences,
            positive_id=self.positive_id,
            min_confidence=self.options.min_confidence,
        )

    @cached_property
    def _confidences(self) -> Relation:
        return self.run.inline(
            "evaluate/confidences",
            outcomes=self.outcomes,
            class_scores=self.class_scores,
            positive_id=self.positive_id,
            threshold=self.options.get_threshold(self.run.sql, self.fitted),
        )
