"""Finds and validates the classes of a target."""

from dataclasses import dataclass

from ..compiler import Relation
from ..pipeline import Runner, Scalar


@dataclass(frozen=True)
class _Statistics:
    class_count: Scalar[int]
    # 0 if there is no positive class.
    positive_id: Scalar[int]
    row_count: Scalar[int]
    unlabelled_rows: Scalar[int]
    fractional_classes: Scalar[int]


@dataclass(frozen=True)
class Target(_Statistics):
    labels: Relation
    # Each raw value of the target with its `key`, and as a `label` with its `class_id`.
    label_keys: Relation
    label_codes: Relation


def encode_target(
    run: Runner,
    fields: Relation,
    name: str,
    positive: str | None,
    letter_case: str | None,
    *,
    is_weighted: bool = False,
) -> Target:
    """If `is_weighted`, the `labels` sum the `frequency` of `fields`. All else counts rows."""
    raw_labels = run.materialize("encode/labels/raw_labels", fields=fields, is_weighted=is_weighted)
    total = run.sql.render(t"(SELECT sum(t.row_count) FROM {raw_labels} AS t)")
    cased_keys = run.inline(
        "encode/kinds/cased_keys", texts=raw_labels, letter_case=letter_case, total_row_count=total
    )
    # The raw values that share a key are one class.
    label_keys = run.materialize_query(
        "label_keys",
        t"""SELECT r.class, r.raw_value, coalesce(c.key, r.normalized) AS key, r.row_count, r.frequency
        FROM {raw_labels} AS r LEFT JOIN {cased_keys} AS c ON r.cased_text = c.key""",
    )
    labels = run.materialize("encode/labels/labels", label_keys=label_keys, is_weighted=is_weighted)
    statistics = run.fetch_row(
        "encode/labels/statistics", _Statistics, label_keys=label_keys, labels=labels, positive=positive
    )
    errors = run.inline(
        "encode/labels/errors",
        labels=labels,
        target=name,
        positive=positive,
        letter_case=letter_case,
        class_count=statistics.class_count,
        positive_id=statistics.positive_id,
        total_row_count=statistics.row_count,
        unlabelled_rows=statistics.unlabelled_rows,
        fractional_classes=statistics.fractional_classes,
    )
    codes = run.materialize_query(
        "label_codes",
        t"SELECT k.raw_value AS label, l.class_id FROM {label_keys} AS k JOIN {labels} AS l ON k.key = l.key",
    )
    return Target(
        **vars(statistics), labels=labels, label_keys=label_keys, label_codes=run.assert_valid(codes, errors)
    )
