"""Warnings about rows that can be scored, but that do not fit the model."""

from collections.abc import Iterator, Mapping
from typing import cast

from ..compiler import Relation
from ..encoding.attribute import deduplicate_by_column
from ..encoding.encoder import unpivot_texts
from ..pipeline import EagerRunner
from .action_table import get_action
from .fitted import FittedModel
from .metric_queries import match_labels
from .rows import Rows

_TEXT_SAMPLE_ROWS = 5_000


def collect_warnings(
    run: EagerRunner, fitted: FittedModel, rows: Rows, action: str, types: Mapping[str, str]
) -> list[str]:
    """`types` has the SQL type of each field."""
    messages = [*_check_values(run, fitted, rows), *_check_time_offsets(run, fitted, rows, types)]
    if get_action(action).needs_labels:
        messages += _check_labels(run, fitted, rows)
    return sorted(messages)


def _check_time_offsets(
    run: EagerRunner, fitted: FittedModel, rows: Rows, types: Mapping[str, str]
) -> Iterator[str]:
    """The training times may have been local ones, and not in UTC."""
    for attribute in deduplicate_by_column(fitted.attributes):
        is_text = run.engine.get_type_family(types[attribute.field]) == "text"
        if is_text and attribute.time_style not in (None, "zoned"):
            style = t"parse_time_style(lower(trim_whitespace(as_text({attribute.field:name}))))"
            if run.has_rows(run.filter_rows(rows.fields, run.sql.translate(t"{style} = 'zoned'"))):
                yield (
                    f'"{attribute.column}" has times with an offset, which were converted to UTC. In'
                    " training it had none: if those were local times, give local times."
                )


def _check_values(run: EagerRunner, fitted: FittedModel, rows: Rows) -> Iterator[str]:
    summary, value_counts = fitted.summary, rows.count_values(run)
    if any(attribute.allows_later_dates for attribute in fitted.attributes):
        value_counts = run.cache("value_counts", value_counts)
        yield from _check_dates(run, fitted, value_counts)
    columns = run.fetch_rows(
        "predict/input_warnings",
        value_counts=value_counts,
        counts=summary.counts,
        class_counts=summary.class_counts,
        kinds=summary.kinds,
    )
    if text := fitted.predictor.get_text_model():
        stride = max(run.engine.count_rows(rows.encoded) // _TEXT_SAMPLE_ROWS, 1)
        sample = run.filter_rows(rows.encoded, run.sql.translate(t"hash_seeded(0, row_id) % {stride} = 0"))
        columns += text.find_unknown_texts(
            run, summary, unpivot_texts(run, sample, cast(list[int], text.attribute_ids))
        )
    for column in columns:
        yield f'{column["share"]:.0%} of the values in "{column["attribute"]}" {column["message"]}.'


def _check_dates(run: EagerRunner, fitted: FittedModel, value_counts: Relation) -> Iterator[str]:
    for date in run.fetch_rows(
        "evaluate/stale_dates",
        importances=fitted.predictor.build_importances(run, fitted.summary, fitted.views["weights"]),
        kinds=fitted.summary.kinds,
        value_counts=value_counts,
    ):
        yield (
            f'{date["share"]:.0%} of the dates in "{date["attribute"]}" are after the training range, and the'
            " model relies on that column: refit it, or add a snapshot date so that it can count days."
        )


def _check_labels(run: EagerRunner, fitted: FittedModel, rows: Rows) -> Iterator[str]:
    labels = run.inline_query("true_labels", match_labels(run, fitted, rows.fields))
    [counts] = run.fetch_rows("evaluate/unseen_labels", true_labels=labels, fields=rows.fields)
    if counts["unseen_rows"]:
        yield (
            f"{counts['unseen_rows']:,} row(s) have a label that training never saw,"
            f' such as "{counts["example"]}", and count as errors.'
        )
    elif not counts["labelled_rows"]:
        yield "No row has a label, so nothing was measured."
