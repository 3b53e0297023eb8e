"""A model as HTML: a self-contained page, and a notebook's summary. SQL computes every figure."""

import json
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any, Protocol

from ..engines import Engine
from ..extras import require
from ..pipeline import EagerRunner
from ..pipeline.scalars import require_value
from ..scoring.fitted import FittedModel
from ..scoring.metrics import split_by_class
from ..scoring.options import ActionOptions
from ..scoring.source_rows import build_action_query, create_action_builder
from ..sources import Source, normalize_name
from ..training.notes import LEAK_ADVICE, RARE_CLASS_FRACTION
from ..training.refit import FORCED_NOTE, beats_baseline, is_above_baseline
from .export import redact_source
from .model_summary import MAX_PLOTTED_CLASSES, ModelSummary, Records, build_model_summary
from .report_filters import FILTERS

type Row = Mapping[str, Any]

_MAX_NOTEBOOK_ATTRIBUTES = 10
_MAX_MATRIX_CLASSES = 8
_MAX_ERROR_PAIRS = 10
# The cost of a false negative, in false positives.
_COST_RATIOS = (1, 3, 10, 30)
_GAINS_FRACTIONS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
# A note that contains one of these goes at the top of the page.
_WARNING_MARKERS = (LEAK_ADVICE, FORCED_NOTE)


def build_report_page(
    engine: Engine,
    fitted: FittedModel,
    info: Row,
    views: dict[str, Records],
    source: Source | None,
    versions: Records,
) -> str:
    """`info` is the stored row with its JSON read. `views` are those that `show` prints."""
    jinja = require("jinja2", "report")
    positive_id = require_value(fitted.summary.positive_id)
    positive = views["classes"][positive_id - 1] if positive_id else None
    page = {
        "info": info,
        "classes": views["classes"],
        "method_views": {
            name: views[name] for name in fitted.predictor.displayed_views if name != "importance"
        },
        "has_own_importance": "importance" in views,
        "is_rare": positive is not None and positive["share"] < RARE_CLASS_FRACTION,
        "warnings": [note for note in info["notes"] if any(marker in note for marker in _WARNING_MARKERS)],
        "quality": _build_estimated_quality(info, positive["share"] if positive else None),
        "versions": [_describe_version(row, info) for row in reversed(versions)],
        **_group_summary(build_model_summary(EagerRunner(engine), fitted)),
    }
    if source is not None:
        page["drift"] = engine.fetch_rows(
            build_action_query(engine, fitted, source, "drift", ActionOptions())
        )
        if normalize_name(fitted.target) in map(normalize_name, source.columns):
            page |= _evaluate_source(engine, fitted, source)
        page["is_training_source"] = source.recorded_as and source.recorded_as == info["recipe"]["source"]
    templates = jinja.Environment(
        loader=jinja.PackageLoader(__package__, ""), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= FILTERS
    return templates.get_template("report.html").render(page)


class DisplayedModel(Protocol):
    """What a notebook shows of a `Model`, which this package cannot import."""

    @property
    def engine(self) -> Engine: ...

    @property
    def fitted(self) -> FittedModel: ...

    @property
    def notes(self) -> list[str]: ...


def render_notebook_summary(model: DisplayedModel) -> str:
    run, fitted, title = EagerRunner(model.engine), model.fitted, repr(model)[1:-1]
    importances = fitted.predictor.build_importances(run, fitted.summary, fitted.views["weights"])
    ranked = run.inline("report/ranked_attributes", importances=importances, kinds=fitted.summary.kinds)
    query = run.sql.render(
        t"SELECT attribute, kind, importance FROM {ranked} AS r"
        t" ORDER BY rank LIMIT {_MAX_NOTEBOOK_ATTRIBUTES}"
    )
    table = model.engine.fetch_frame(query).to_html(index=False, float_format="{:.3f}".format)
    items = "".join(f"<li>{escape(note)}</li>" for note in model.notes)
    # The class keeps MathJax from reading a user's dollar signs as formulas.
    body = f"<p><b>{escape(title)}</b></p><ul>{items}</ul>{table}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _describe_version(row: Row, info: Row) -> Row:
    name = f"{row['version']}{' (current)' * row['is_current']}"
    return {
        **row,
        "name": name,
        "source": redact_source(row["source"]),
        "is_shown": row["version"] == info["version"],
    }


def _group_summary(summary: ModelSummary) -> Row:
    return vars(summary) | {
        "effects": _group_rows(summary.effects, "attribute", "band"),
        "effects_top": max((max(row["rate"], row["prior"]) for row in summary.effects), default=1),
        "terms": _group_rows(summary.terms, "attribute", "class"),
    }


def _build_estimated_quality(info: Row, positive_share: float | None) -> Row | None:
    """The headline, from the fit's validation rows."""
    if not info["estimate_rows"]:
        return None
    stored_info = {**info, **{column: json.dumps(info[column]) for column in ("options", "recipe")}}
    return {
        "beats_baseline": beats_baseline(stored_info),
        "baseline": info["baseline_accuracy"],
        "positive_share": positive_share,
        **{name: info[f"estimated_{name}"] for name in ("accuracy", "auc", "lift", "average_precision")},
    }


def _evaluate_source(engine: Engine, fitted: FittedModel, source: Source) -> Row:
    """What labelled rows add to the page. They are scored once."""
    actions = create_action_builder(engine, fitted, source, "evaluate", ActionOptions())

    def fetch_action(action: str) -> Records:
        return engine.fetch_rows(actions.build_action(action))

    overall, classes = split_by_class(metrics := fetch_action("evaluate"))
    if not overall["rows"]:
        return {}
    # Only the positive class has a top k.
    ranked = [row["class"] for row in metrics if row["metric"] == "k"]
    positive = next((row for row in classes if row["class"] in ranked), {})
    [sample] = engine.fetch_rows(
        actions.metrics.run.render(
            "report/sample_size", outcomes=actions.metrics.outcomes, positive_id=fitted.summary.positive_id
        )
    )
    calibration = _build_curves(fetch_action("calibration"), "predicted_rate", "actual_rate")
    highest = max((rate for points in calibration.values() for point in points for rate in point), default=1)
    figures = {
        "overall": overall,
        "class_metrics": classes,
        "quality": _build_measured_quality(overall, positive, sample),
        "roc": _build_curves(fetch_action("roc"), "false_positive_rate", "recall", (0, 0)),
        "calibration": calibration,
        "calibration_top": next((top for top in (0.05, 0.1, 0.25, 0.5) if highest <= top), 1),
        **_summarize_confusion(fetch_action("confusion")),
    }
    if not positive:
        coverage = fetch_action("coverage")
        curve = [(row["coverage"], row["accuracy"]) for row in coverage]
        return figures | {"coverage": coverage, "coverage_curve": {"": curve}}
    if not 0 < positive["support"] < overall["rows"]:
        return figures
    gains = fetch_action("gains")
    goals = {ratio: ActionOptions(cost_fp=1.0, cost_fn=float(ratio)) for ratio in _COST_RATIOS}
    return figures | {
        "gains": [row for row in gains if row["top_share"] in _GAINS_FRACTIONS],
        "gains_curve": _build_curves(gains, "top_share", "recall", (0, 0)),
        "thresholds": [
            {"cost_ratio": ratio, **engine.fetch_rows(actions.metrics.build_threshold(goal))[0]}
            for ratio, goal in goals.items()
        ],
    }


def _build_measured_quality(overall: Row, positive: Row, sample: Row) -> Row:
    accuracy, baseline, auc = overall["accuracy"], overall["baseline_accuracy"], positive.get("class_auc")
    return {
        "beats_baseline": is_above_baseline(
            sample["row_count"],
            accuracy,
            baseline,
            auc,
            sample["positives"],
            independent_rows=sample["effective_rows"],
        ),
        "accuracy": accuracy,
        "baseline": baseline,
        "balanced_accuracy": overall["balanced_accuracy"],
        "auc": auc if positive else overall["roc_auc"],
        "lift": overall.get("lift_at_k"),
        "average_precision": overall["average_precision"],
        "positive_share": positive.get("actual_rate"),
    }


def _summarize_confusion(rows: Records) -> Row:
    """A `matrix` of few classes, or else the most common `errors`."""
    counts = {
        (row["unseen_label"] or str(row["actual"]), str(row["predicted"])): row["row_count"] for row in rows
    }
    labels = list(dict.fromkeys(label for pair in counts for label in pair))
    if len(labels) <= _MAX_MATRIX_CLASSES:
        return {"matrix": {one: {other: counts.get((one, other), 0) for other in labels} for one in labels}}
    pairs = sorted((pair for pair in counts if pair[0] != pair[1]), key=lambda pair: -counts[pair])
    return {
        "errors": [
            {"actual": a, "predicted": p, "row_count": counts[a, p]} for a, p in pairs[:_MAX_ERROR_PAIRS]
        ]
    }


def _build_curves(
    rows: Records, x: str, y: str, *start: tuple[float, float]
) -> dict[Any, list[tuple[float, float]]]:
    """The points of the first classes."""
    classes = _group_rows((row for row in rows if row[x] is not None and row[y] is not None), "class")
    plotted = list(classes)[:MAX_PLOTTED_CLASSES]
    return {name: [*start, *((row[x], row[y]) for row in classes[name])] for name in plotted}


def _group_rows(rows: Iterable[Row], key: str, *inner: str) -> dict[Any, Any]:
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return {name: _group_rows(group, *inner) if inner else group for name, group in groups.items()}
