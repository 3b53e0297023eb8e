"""The commands that measure a model on labelled rows, and choose its threshold."""

import textwrap
from typing import Annotated, Any

from typer import Argument, Option

import awps_sql as awps

from ..options import pop_options
from . import options as shared
from .options import DEFAULT_DB, FILE_OPTIONS, Db, Json, Name, Options, Source, with_options
from .printing import Rows, print_json, print_message, print_table
lazy from ..pipeline.scalars import require_value
lazy from ..scoring.metrics import split_by_class, thin_roc_curve
lazy from ..scoring.options import ActionOptions, get_evaluate_action

MIN_CONFIDENCE: Options = {"min_confidence": (float, "Give no class to a row whose confidence is lower.")}
_WEIGHT: Options = {"weight": (str, 'The column that weighs the rows: by default the fit\'s; "" for none.')}
EVALUATION: Options = {
    "against": (str, "Compare with this model or version on the same rows."),
    "by": (str, "Give the metrics for each value of this column; for dates, each month."),
    **shared.THRESHOLD,
    "top": (int, "The k of precision and lift; a tenth of the rows by default."),
    **MIN_CONFIDENCE,
    **_WEIGHT,
}
GOALS: Options = {
    "cost_fp": (float, "The cost of flagging a row that is not positive."),
    "cost_fn": (float, "The cost of missing a positive row."),
    "precision": (float, "Find as many positives as this precision allows."),
    "recall": (float, "Find this share of the positives, as precisely as possible."),
}
_GROUP: Options = {
    "group": (str, "With --against: the column whose rows count together, such as a customer.")
}
SQL_OPTIONS: Options = {**EVALUATION, **_GROUP, **GOALS}
# The columns of `evaluate_by` that a table has room for, and shorter titles for some.
_SEGMENT_COLUMNS = {
    "positive": ("roc_auc", "average_precision", "precision", "recall", "predicted_rate", "actual_rate"),
    "classes": ("baseline_accuracy", "balanced_accuracy", "roc_auc", "log_loss"),
    "abstaining": ("roc_auc", "log_loss", "coverage", "answered_accuracy"),
}
_TITLES = {
    "row_count": "rows",
    "average_precision": "avg_precision",
    "predicted_rate": "predicted",
    "actual_rate": "actual",
}

Roc = Annotated[bool, Option("--roc", help="Add precision and recall at each threshold.")]
Calibration = Annotated[bool, Option("--calibration", help="Add the predicted and actual rates.")]
Holdout = Annotated[str | None, Argument(help="Labelled rows that the model has not learned from.")]
Save = Annotated[bool, Option("--save", help="Make the threshold this version's default.")]
Set = Annotated[float | None, Option("--set", help="Save this threshold, with no rows to choose it on.")]
Clear = Annotated[bool, Option("--clear", help="Remove the saved threshold.")]


@with_options(EVALUATION, _GROUP, FILE_OPTIONS)
def evaluate(
    name: Name,
    source: Source,
    db: Db = DEFAULT_DB,
    roc: Roc = False,
    calibration: Calibration = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Measure a model on labelled rows, or against another model."""
    arguments, curves = (
        pop_options(options, [*EVALUATION, *_GROUP]),
        ["roc"] * roc + ["calibration"] * calibration,
    )
    action_options = ActionOptions.create(action := get_evaluate_action(arguments), arguments)
    if curves and action != "evaluate":
        raise awps.OptionError("--roc and --calibration cannot go with --against or --by")
    with awps.load(name, db, read_only=True) as model:
        if action == "against":
            _print_comparison(model.fetch_comparison(source, action_options, options), json)
            return
        summary, names = model.fitted.summary, [action]
        if action == "evaluate":
            has_coverage = require_value(summary.class_count) > 2 or "min_confidence" in arguments
            names += [
                "confusion",
                *["gains"] * bool(summary.positive_id),
                *["coverage"] * has_coverage,
                *curves,
            ]
        results = model.fetch_actions(source, names, **arguments, **options)
        threshold = action_options.get_threshold(model.engine.sql, model.fitted)
    if threshold and "threshold" not in arguments and not json:
        print_message(f"At the saved threshold of {_format_threshold(threshold)}.\n")
    if action == "evaluate":
        _print_metrics(results, json)
    elif json:
        print_json(results[action])
    else:
        kind = (
            "abstaining"
            if "min_confidence" in arguments
            else "positive"
            if summary.positive_id
            else "classes"
        )
        shown = ("segment", "row_count", "accuracy", *_SEGMENT_COLUMNS[kind])
        print_table([{_TITLES.get(name, name): row[name] for name in shown} for row in results[action]])


def _print_metrics(results: dict[str, Any], json: bool) -> None:
    overall, classes = split_by_class(results.pop("evaluate"))
    if json:
        # `coverage` is also the name of a metric.
        tables = {"confidences" if name == "coverage" else name: rows for name, rows in results.items()}
        print_json({**overall, "classes": classes, **tables})
        return
    print_table([{"metric": metric, "value": value} for metric, value in overall.items()])
    print_table(classes, "By class")
    counts = [
        {
            "actual": row["unseen_label"] or row["actual"],
            "predicted": row["predicted"],
            "rows": row["row_count"],
        }
        for row in results["confusion"]
    ]
    print_table(counts, "Confusion")
    if "roc" in results:
        results["roc"] = [
            row | {"threshold": _format_threshold(row["threshold"])} for row in thin_roc_curve(results["roc"])
        ]
    titles = {"gains": "Gains", "coverage": "Coverage", "roc": "Thresholds", "calibration": "Calibration"}
    for name in titles:
        if name in results:
            print_table(results[name], titles[name])


def _print_comparison(comparison: Any, json: bool) -> None:
    if json:
        print_json(comparison.get_verdict() | {"metrics": comparison.metrics})
        return
    counts = {row["metric"]: row for row in comparison.metrics if row["metric"] in comparison.COUNTS}
    measured: Rows = [
        {name: value for name, value in row.items() if name != "decides"}
        for row in comparison.metrics
        if row["metric"] not in counts
    ]
    print_table(measured)
    if rows := counts["rows"]["value"]:
        changed, alone = counts["changed_answers"]["value"], counts["right_alone"]
        print_message(f"\n{changed:,.0f} of {rows:,.0f} answers change ({changed / rows:.1%}).")
        print_message(
            f"Of those, {alone['value']:,.0f} become right and {alone['against']:,.0f} become wrong."
        )
    print_message(textwrap.fill(comparison.reason, 100))


@with_options(GOALS, _WEIGHT, FILE_OPTIONS)
def threshold(
    name: Name,
    source: Holdout = None,
    db: Db = DEFAULT_DB,
    save: Save = False,
    value: Set = None,
    clear: Clear = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Choose the threshold by the costs of errors, or by a precision or recall."""
    is_changed = value is not None or clear
    if source is None and (save or options):
        raise awps.OptionError("to choose a threshold, give labelled rows after the model's name")
    if is_changed and (source is not None or (clear and value is not None)):
        raise awps.OptionError("--set and --clear each go alone, with no rows")
    with awps.load(name, db, read_only=not (save or is_changed)) as model:
        if is_changed:
            model.save_threshold(value)
        result = model.threshold(source, save=save, **options) if source is not None else None
        saved, positive = model.fitted.saved_threshold, model.info["positive_class"]
    if json:
        print_json(result or {"threshold": saved})
        return
    if result:
        _print_threshold_result(result, positive)
    if result and not save:
        print_message("To make it the model's default, add --save.")
    elif saved:
        print_message(f'"{name}" predicts "{positive}" from a probability of {_format_threshold(saved)} on.')
    else:
        print_message(f'"{name}" has no saved threshold: it predicts the likeliest class.')


def _print_threshold_result(result: dict[str, Any], positive: str) -> None:
    shown = ["flagged", "precision", "recall", *["cost"] * (result["cost"] is not None)]
    sides = {"chosen": "", "current": "current_"}
    print_table(
        [{"cut": side} | {name: result[start + name] for name in shown} for side, start in sides.items()]
    )
    flagged = f"{result['flagged']:,} row(s), {result['flagged_share']:.1%} of all"
    print_message(f"\nA threshold of {_format_threshold(result['threshold'])} flags {flagged}.")
    print_message(
        f'Of those, {result["true_positives"]:,} are "{positive}" and {result["false_positives"]:,} are not.'
        f" It misses {result['false_negatives']:,}."
    )


def _format_threshold(threshold: float) -> str:
    """With every digit, as a rounded threshold would flag other rows."""
    return f"{threshold:.12f}".rstrip("0").rstrip(".")
