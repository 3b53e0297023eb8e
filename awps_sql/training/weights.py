"""Converts the weight column into `RowWeights`. No learned value depends on the scale of that column."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log2

from ..compiler import Relation
from ..encoding.datasets import RowWeights
from ..limits import QUANTIZATION_SCALE
from ..pipeline import EagerRunner

# Integer weights up to this total are stored as they are. Their sums, and products with points, stay exact.
_MAX_INTEGER_TOTAL = 1e12


@dataclass(frozen=True)
class _Statistics:
    row_count: int
    min_weight: float
    max_weight: float
    are_integers: bool
    relative_mean: float
    effective_rows: float


def compute_row_weights(
    run: EagerRunner, fields: Relation, hash_rows: Callable[[Relation], Relation]
) -> RowWeights | None:
    """None if no row has a label. `hash_rows` is as in `SplitFields`."""
    distinct = run.materialize("encode/weights/distinct_weights", fields=fields)
    statistics = run.fetch_row("encode/weights/statistics", _Statistics, distinct_weights=distinct)
    if not statistics.row_count:
        return None
    mean = statistics.relative_mean * statistics.max_weight
    resolution = mean / QUANTIZATION_SCALE
    # Multiples of a common divisor keep exact ties, such as 1 + 2 against 3, at any scale.
    common_divisor = _find_common_divisor(run, distinct, statistics, resolution)
    if statistics.are_integers and mean * statistics.row_count <= _MAX_INTEGER_TOTAL:
        divisor = frequency_step = common_divisor or 1.0
    else:
        divisor = common_divisor or resolution
        frequency_step = 2.0 ** -round(log2(mean / divisor))
    is_aggregated = False
    if common_divisor:
        [row] = run.fetch_rows("encode/weights/aggregation", fields=fields, row_digests=hash_rows(fields))
        is_aggregated = row["is_aggregated"]
    rows = run.materialize(
        "encode/weights/row_weights",
        fields=fields,
        divisor=divisor,
        frequency_step=frequency_step,
        is_aggregated=is_aggregated,
        max_weight=statistics.max_weight,
        mean_weight=mean,
    )
    mean_multiple = statistics.relative_mean * round(statistics.max_weight / divisor)
    return RowWeights(
        rows=rows,
        frequency_scale=frequency_step / divisor,
        frequency_step=frequency_step,
        mean_frequency=mean_multiple * frequency_step,
        effective_fraction=mean_multiple
        if is_aggregated
        else statistics.effective_rows / statistics.row_count,
        is_aggregated=is_aggregated,
    )


def count_effective_rows(run: EagerRunner, fields: Relation) -> float:
    distinct = run.inline("encode/weights/distinct_weights", fields=fields)
    return run.fetch_row("encode/weights/statistics", _Statistics, distinct_weights=distinct).effective_rows


def _find_common_divisor(
    run: EagerRunner, distinct_weights: Relation, statistics: _Statistics, resolution: float
) -> float | None:
    """The greatest number of which every weight is a multiple, unless it is close to `resolution`."""
    divisor, tolerance = statistics.min_weight, 0.0 if statistics.are_integers else resolution
    # Each step at least halves the divisor.
    while divisor >= 4 * resolution:
        [row] = run.fetch_rows(
            "encode/weights/remainder",
            distinct_weights=distinct_weights,
            divisor=divisor,
            tolerance=tolerance,
        )
        if row["remainder"] is None:
            # This removes the rounding errors of the steps.
            return statistics.max_weight / round(statistics.max_weight / divisor)
        divisor = row["remainder"]
    return None
