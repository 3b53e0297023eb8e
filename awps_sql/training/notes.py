"""The notes in which `fit` describes the input table and the model."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import sqrt
from typing import Any

from ..encoding.attribute import DATE_PARTS, TEXT_KINDS
from ..encoding.datasets import DataSummary
from ..encoding.training_sets import summarize_codes
from ..engines import Engine
from ..pipeline import EagerRunner, require_value
from ..scoring.fitted import FittedModel
from ..sources.source import format_names, normalize_name
from .columns import TrainingTable
from .encoded import EncodingResult
from .estimate import Estimate

type _Row = dict[str, Any]

_MAX_LISTED_MERGES = 10
# A class with a smaller fraction of the rows is rare, and accuracy says little about it.
RARE_CLASS_FRACTION = 0.1
_KIND_NAMES = {
    "number": "numbers",
    "date": "dates",
    "time": "times of day or durations",
    "boolean": "yes or no",
    "category": "categories",
    "text": "free text, by its words",
    "tags": "lists of tags",
}
_FORMAT_NAMES = {
    "comma": " with a decimal comma",
    "dmy": " with the day first",
    "mdy": " with the month first",
}
_TOTAL_LEAK = '"{attribute}" leaks the target: it alone predicts {accuracy:.1%} of rows.'
_PARTIAL_LEAK = (
    '"{attribute}" leaks the target: where it {evidence}, {purity:.0%} of rows are "{class}",'
    " which is {recall:.0%} of that class."
)
LEAK_ADVICE = "leave it out with --exclude"
_ADVICE = f" If it is only known after the outcome, {LEAK_ADVICE}."
# The notes that earlier releases stored say "gives the label".
_LEAK_NOTE = re.compile(
    r'(?s)(?P<finding>"(?P<attribute>.*?)" (leaks the target|(alone )?gives the label).*)'
    + re.escape(_ADVICE)
)


def build_fit_notes(
    engine: Engine,
    table: TrainingTable,
    result: EncodingResult,
    fitted: FittedModel,
    estimate: Estimate | None,
) -> list[str]:
    run, summary = EagerRunner(engine), fitted.summary
    kinds = engine.fetch_rows(t"SELECT * FROM {summary.kinds} AS k ORDER BY attribute_id")
    labels = engine.fetch_rows(t"SELECT * FROM {summary.labels} AS l ORDER BY class_id")
    positive = labels[require_value(summary.positive_id) - 1] if summary.positive_id else None
    return [
        *_describe_kinds(kinds, fitted),
        *_describe_unused_columns(kinds, table, fitted),
        *_describe_markers(table),
        *_describe_rows(table, result),
        *_describe_merges(run, result, fitted.target),
        *([f'The positive class is "{positive["raw_value"]}".'] if positive else []),
        *fitted.predictor.build_notes(run, summary),
        *_describe_leaks(run, result, fitted, kinds, labels),
        _describe_estimate(estimate, result, positive, labels),
    ]


def _describe_kinds(kinds: list[_Row], fitted: FittedModel) -> Iterator[str]:
    columns: dict[str, list[str]] = {}
    date_parts: dict[str, list[str]] = {}
    constant = _list_constant_attributes(kinds, fitted)
    for attribute in fitted.attributes:
        if attribute.part in DATE_PARTS:
            date_parts.setdefault(attribute.column, []).append(str(attribute.part))
        elif attribute.name not in constant:
            kind = _KIND_NAMES[kinds[attribute.number - 1]["kind"]] + _FORMAT_NAMES.get(
                str(attribute.local_format), ""
            )
            columns.setdefault("ordered categories" if attribute.levels else kind, []).append(attribute.name)
    for kind in sorted(columns):
        yield f"Read as {kind}: {format_names(columns[kind])}."
    for column, parts in date_parts.items():
        yield f'From "{column}", the model also uses: {", ".join(parts)}.'


def _describe_unused_columns(kinds: list[_Row], table: TrainingTable, fitted: FittedModel) -> Iterator[str]:
    for kind in kinds:
        if reason := kind["exclusion_reason"]:
            yield f'Left out "{kind["attribute"]}": {reason}. To keep it, name it in --include.'
    if constant := _list_constant_attributes(kinds, fitted):
        yield f"Could not use {format_names(constant)}: every row has the same value, or none."
    if not fitted.method.supports_text and (
        texts := [a.name for a in table.attributes if a.part in TEXT_KINDS]
    ):
        names = format_names(texts)
        yield f"{fitted.method.name} cannot use the words of {names}; graded and naive_bayes can."


def _list_constant_attributes(kinds: list[_Row], fitted: FittedModel) -> list[str]:
    """Missing counts as a value. A text attribute that is present in every row still has its tokens."""
    names = []
    for column in fitted.columns:
        attribute, entries = column.attribute, column.entries
        value_count = len({entry["value_id"] for entry in entries} - {None}) + bool(entries[0]["missing_id"])
        if value_count < 2 and kinds[attribute.number - 1]["raw_value_count"] <= (
            attribute.part not in TEXT_KINDS
        ):
            names.append(attribute.name)
    return names


def _describe_markers(table: TrainingTable) -> Iterator[str]:
    markers = {table.roles.target: table.missing_labels} | {
        a.column: a.missing_markers for a in table.attributes
    }
    for texts in dict.fromkeys(filter(None, markers.values())):
        columns = [column for column in markers if markers[column] == texts]
        advice = "To change that, pass --missing."
        yield f"Read {format_names(texts)} as missing in {format_names(columns)}. {advice}"


def _describe_rows(table: TrainingTable, result: EncodingResult) -> Iterator[str]:
    if result.target.unlabelled_rows:
        yield f"Left out {result.target.unlabelled_rows:,} row(s) with no label."
    if not (weights := result.table.weights):
        return
    scaled = "" if weights.frequency_scale == 1 else f", times {weights.frequency_scale:.3g}"
    yield f'Rows are weighted by "{table.roles.weight}". The model\'s counts are sums of it{scaled}.'
    effective_rows = weights.effective_fraction * require_value(result.table.row_count)
    if weights.is_aggregated:
        yield f"The table is aggregated: its weights were read as counts of {effective_rows:,.0f} individuals."
    else:
        yield f"The effective sample size is {effective_rows:,.0f} of {result.table.row_count:,} rows."


def _describe_merges(run: EagerRunner, result: EncodingResult, target: str) -> Iterator[str]:
    merges = run.fetch_rows(
        "training/merged_values",
        keyed_values=result.domain.keyed_values,
        kinds=result.table.kinds,
        label_keys=result.target.label_keys,
        target=target,
    )
    for merge in merges[:_MAX_LISTED_MERGES]:
        yield 'Merged spellings in "{attribute}": "{first_raw_value}" and "{last_raw_value}".'.format(**merge)
    if len(merges) > _MAX_LISTED_MERGES:
        yield f"Merged the spellings of {len(merges) - _MAX_LISTED_MERGES:,} more values."


def _describe_leaks(
    run: EagerRunner, result: EncodingResult, fitted: FittedModel, kinds: list[_Row], labels: list[_Row]
) -> list[str]:
    summary, counts, row_count = (
        fitted.summary,
        result.raw_values.class_counts,
        require_value(result.table.row_count),
    )
    if result.table.weights:
        summary = _summarize_unweighted(run, result)
        labels = run.engine.fetch_rows(t"SELECT * FROM {summary.labels} AS l ORDER BY row_count DESC")
    total = run.fetch_rows(
        "training/leakage/by_accuracy",
        counts=summary.counts,
        class_counts=summary.class_counts,
        kinds=summary.kinds,
    )
    notes = {leak["attribute"]: _TOTAL_LEAK.format(**leak) for leak in total}
    partial = run.fetch_rows(
        "training/leakage/by_missingness",
        raw_class_counts=counts,
        kinds=summary.kinds,
        labels=summary.labels,
        total_row_count=row_count,
    )
    if (
        labels[-1]["row_count"] <= RARE_CLASS_FRACTION * row_count
        and len(labels) <= 1 / RARE_CLASS_FRACTION / 2
    ):
        partial += run.fetch_rows(
            "training/leakage/of_rare_class",
            raw_class_counts=counts,
            kinds=summary.kinds,
            labels=summary.labels,
            total_row_count=row_count,
        )
    for leak in partial:
        notes.setdefault(leak["attribute"], _PARTIAL_LEAK.format(**leak))
    excluded = {kind["attribute"] for kind in kinds if kind["exclusion_reason"]}
    return [note + (" It was left out." if name in excluded else _ADVICE) for name, note in notes.items()]


def _summarize_unweighted(run: EagerRunner, result: EncodingResult) -> DataSummary:
    """Leakage is tested on rows: a single heavy row is no evidence of it."""
    table = result.table
    codes = run.inline("encode/sampling/training_codes", row_codes=table.row_codes, shuffle=table.shuffle)
    summary = summarize_codes(run, table, codes)
    labels = t"""SELECT l.class_id, l.raw_value, k.row_count
        FROM {table.labels} AS l JOIN {summary.class_counts} AS k ON l.class_id = k.class_id"""
    return replace(summary, labels=run.inline_query("labels", labels))


def find_leak_notes(notes: list[str]) -> dict[str, str]:
    """Maps each attribute that leaks the target and was not excluded to its finding in a fit's `notes`."""
    matches = filter(None, map(_LEAK_NOTE.fullmatch, notes))
    return {normalize_name(match["attribute"]): match["finding"] for match in matches}


def _describe_estimate(
    estimate: Estimate | None, result: EncodingResult, positive: _Row | None, labels: list[_Row]
) -> str:
    if not estimate or not (row_count := estimate.estimate_rows):
        return "The accuracy was not estimated: that takes held-out rows, from a table of at least 20."
    interval = f"{estimate.estimate_low:.1%} to {estimate.estimate_high:.1%}"
    accuracy = f"{estimate.estimated_accuracy:.1%} (95% range {interval})"
    sample = f"on {row_count:,} held-out rows: {result.table.split_rule.description}."
    baseline = f"The majority-class baseline is {estimate.baseline_accuracy:.1%}."
    if positive is None or (auc := estimate.estimated_auc) is None:
        return f"Expected accuracy: {accuracy}, {sample} {baseline}"
    prevalence = positive["row_count"] / sum(label["row_count"] for label in labels)
    if prevalence >= RARE_CLASS_FRACTION:
        return f"Expected accuracy: {accuracy} and AUC {auc:.3f}, {sample} {baseline}"
    low, high = _compute_auc_interval(
        auc, estimate.validation_positives * estimate.independent_rows / row_count
    )
    return (
        f"Expected AUC: {auc:.3f} (95% range {low:.2f} to {high:.2f}), average precision"
        f" {estimate.estimated_average_precision:.3f} against {prevalence:.3f} by chance, and lift"
        f" {estimate.estimated_lift:.1f} in the top tenth, {sample} {estimate.validation_positives:,} of"
        f' them are "{positive["raw_value"]}", so accuracy says little: it is {accuracy}. {baseline}'
    )


def _compute_auc_interval(auc: float, positives: float) -> tuple[float, float]:
    """Hanley and McNeil's standard error for many negatives. Smoothing keeps it above 0 at an AUC of 1."""
    smoothed = (auc * positives + 1) / (positives + 2)
    margin = 2 * sqrt((2 * smoothed**2 / (1 + smoothed) - smoothed**2) / positives)
    return max(auc - margin, 0), min(auc + margin, 1)
