"""Arranges the rows of the metrics for display."""

from itertools import groupby
from math import floor, log2
from operator import itemgetter
from typing import Any

_TOP_K_METRICS = ("k", "precision_at_k", "lift_at_k")
type _Records = list[dict[str, Any]]


def split_by_class(rows: _Records) -> tuple[dict[str, Any], _Records]:
    """The overall metrics, with any positive class's top-k metrics, and a row for each class."""
    overall: dict[str, Any] = {}
    classes: dict[str, dict[str, Any]] = {}
    for row in rows:
        if row["class"] is None or row["metric"] in _TOP_K_METRICS:
            overall[row["metric"]] = row["value"]
        else:
            classes.setdefault(row["class"], {"class": row["class"]})[row["metric"]] = row["value"]
    return overall, list(classes.values())


def thin_roc_curve(roc: _Records) -> _Records:
    """The rows of `roc` at which the flagged count doubles, or recall passes another step."""
    curves = [list(curve) for _, curve in groupby(roc, itemgetter("class"))]
    step_count, points = 20 if len(curves) == 1 else 5, []
    for curve in curves:
        groups = groupby(
            curve, lambda row: (floor(log2(max(row["flagged"], 1))), floor(step_count * (row["recall"] or 0)))
        )
        first_rows = [next(rows) for _, rows in groups]
        points += first_rows + curve[-1:] * (first_rows[-1] is not curve[-1])
    return points
