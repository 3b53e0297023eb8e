"""Evaluates two models on the same rows, and decides which is better."""

from dataclasses import dataclass, replace
from typing import Any

from ..compiler import Relation, Sql
from .metric_queries import MetricQueryBuilder, match_labels

# A metric that can decide -> its name in a sentence, and why it decides.
_DECIDING_METRICS = {
    "average_precision": ("average precision", "a rare class is found by ranking it first"),
    "roc_auc": ("AUC", "it measures the ranking, whatever the threshold"),
    "accuracy": ("accuracy", "there is no one class to rank"),
}
# These evaluate the probabilities. The others trade one error for another as the threshold moves.
_VETO_METRICS = ("roc_auc", "average_precision", "log_loss", "brier_score")


def build_differences(metrics: MetricQueryBuilder, other_scores: Relation) -> Sql:
    """The SELECT of `against`. `other_scores` is the other model's `scores` of the same numbered rows."""
    run, (first, second) = metrics.run, _align_classes(metrics, other_scores)
    margins = run.materialize(
        "evaluate/against/margins",
        influences=_build_influences(first),
        other_influences=_build_influences(second),
        fields=metrics.fields,
        group_name=Sql("group_name" if metrics.options.group else "row_id"),
    )
    return run.render(
        "evaluate/against/differences",
        outcomes=first.outcomes,
        other_outcomes=second.outcomes,
        metrics=run.materialize_query("metrics", first.build_evaluate()),
        other_metrics=run.materialize_query("metrics", second.build_evaluate()),
        margins=margins,
        labels=first.labels,
        positive_id=first.positive_id,
    )


def _align_classes(
    metrics: MetricQueryBuilder, other_scores: Relation
) -> tuple[MetricQueryBuilder, MetricQueryBuilder]:
    """A builder for each model, over the union of their classes."""
    run, fitted, summary = metrics.run, metrics.fitted, metrics.fitted.summary
    # The other model's classes are matched to this model's as labels are.
    classes = run.inline_query("other_classes", t"SELECT DISTINCT s.class AS label FROM {other_scores} AS s")
    matched = run.materialize_query(
        "matched_classes", match_labels(run, fitted, classes, "the model to compare with has")
    )
    labels = run.materialize(
        "evaluate/against/joint_labels",
        matched_classes=matched,
        labels=summary.labels,
        class_count=summary.class_count,
    )
    scores = run.materialize(
        "evaluate/against/joint_scores",
        matched_classes=matched,
        other_scores=other_scores,
        class_count=summary.class_count,
    )
    predicted = run.inline_query(
        "other_predicted_classes", t"SELECT s.row_id, s.class_id FROM {scores} AS s WHERE s.is_predicted"
    )
    first = replace(metrics, fitted=replace(fitted, summary=replace(summary, labels=labels)))
    return first, replace(first, class_scores=scores, predicted_classes=predicted)


def _build_influences(metrics: MetricQueryBuilder) -> Relation:
    return metrics.run.inline(
        "evaluate/against/influences",
        class_metrics=metrics.class_metrics,
        class_scores=metrics.class_scores,
        curves=metrics.curves,
        outcomes=metrics.outcomes,
        labels=metrics.labels,
        positive_id=metrics.positive_id,
    )


@dataclass(frozen=True)
class Comparison:
    """The rows of `against`, and the two models' names as a sentence should give them."""

    # The rows of `metrics` that are row counts.
    COUNTS = ("rows", "changed_answers", "right_alone")

    metrics: list[dict[str, Any]]
    names: tuple[str, str]

    @property
    def _deciding_row(self) -> dict[str, Any]:
        return next((row for row in self.metrics if row["decides"]), {})

    @property
    def measure(self) -> str | None:
        """None if the rows cannot tell the models apart, as they have fewer than two classes."""
        return self._deciding_row.get("metric")

    @property
    def wins(self) -> bool:
        """Whether the first model is ahead: clearly, or else with nothing clearly against it."""
        is_vetoed = not self.is_clear and any(
            metric in _VETO_METRICS for metric in self._list_metrics("worse")
        )
        return self._deciding_row.get("difference", 0) > 0 and not is_vetoed

    def _list_metrics(self, verdict: str) -> list[str]:
        return [row["metric"] for row in self.metrics if row["verdict"] == verdict]

    @property
    def is_clear(self) -> bool:
        """Whether one model is ahead by more than chance could explain."""
        return self._deciding_row.get("verdict") in ("better", "worse")

    @property
    def reason(self) -> str:
        if not (row := self._deciding_row):
            return "The rows cannot tell which model is better: they need labels of two of its classes."
        (metric_name, justification), (first, second) = _DECIDING_METRICS[row["metric"]], self.names
        if not row["difference"]:
            text = f"{first} and {second} have the same {metric_name}, {row['value']:.4f}."
        else:
            is_ahead = row["difference"] > 0
            relations = ("better than", "worse than") if self.is_clear else ("ahead of", "behind")
            text = (
                f"{first} is {relations[not is_ahead]} {second}: its {metric_name} is {_format_values(row)}"
            )
            text += "." if self.is_clear else ", which chance could explain."
            if others := self._list_metrics(opposite := "worse" if is_ahead else "better"):
                text += f" But it is clearly {opposite} on {', '.join(others)}"
                text += ", and so does not win." if is_ahead and not self.wins else "."
        return f"{_capitalize(text)} {_capitalize(metric_name)} decides, as {justification}."

    def get_verdict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("wins", "is_clear", "measure", "reason")}


def _format_values(row: dict[str, Any]) -> str:
    # Enough decimals to show a nonzero difference.
    decimals = next((n for n in range(4, 12) if round(row["difference"], n)), 12)
    values = f"{row['value']:.{decimals}f} against {row['against']:.{decimals}f}"
    if row["low"] is None:
        return values
    return (
        f"{values} (95% range of the difference: {row['low']:+.{decimals}f} to {row['high']:+.{decimals}f})"
    )


def _capitalize(text: str) -> str:
    return text[0].upper() + text[1:]
