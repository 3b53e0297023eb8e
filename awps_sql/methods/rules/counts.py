"""Row weights as small integers, which bitmaps count with a bit for each power of two."""

from dataclasses import dataclass, replace

from ...compiler import Sql
from ...encoding.datasets import TrainingSet
from ...encoding.training_sets import attach_weights, summarize_codes
from ...pipeline import EagerRunner

# This bounds the bits of a row, and so the time of mining.
_MAX_MEAN_COUNT = 256


@dataclass(frozen=True)
class IntegerCounts:
    """With weights, the `codes` of `data` have an integer `row_count`, which its `counts` sum."""

    data: TrainingSet
    # What a count of 1 is in effective rows, and as a `frequency`.
    effective_rows: float
    frequency: float


def convert_to_integer_counts(run: EagerRunner, data: TrainingSet) -> IntegerCounts:
    if not (weights := data.table.weights):
        return IntegerCounts(data, 1.0, 1.0)
    unit = max(weights.frequency_step, weights.mean_frequency / _MAX_MEAN_COUNT)
    row_count = run.sql.translate(t"greatest(round_count(c.frequency / {unit}), 1)")
    codes = run.inline_query(
        "counted_codes",
        t"SELECT c.*, {row_count} AS row_count FROM {attach_weights(run, data.table, data.codes)} AS c",
    )
    summary = summarize_codes(run, data.table, codes, Sql("row_count"))
    return IntegerCounts(
        replace(data, codes=codes, **vars(summary)),
        weights.effective_fraction * unit / weights.mean_frequency,
        unit,
    )
