"""Rejects a holdout that overlaps the training rows, on which the new model would win by memorization."""

from collections.abc import Sequence
from math import sqrt

from ..compiler import Dialect, Relation, Sql
from ..encoding.fields import build_row_text
from ..engines import Engine
from ..errors import InputError
from ..pipeline import EagerRunner
from ..sources import Source, normalize_name
from .columns import TrainingTable

# An overlap of this fraction hardly biases a comparison.
_OVERLAP_TOLERANCE = 0.01


def validate_holdout(
    engine: Engine, training: Source, table: TrainingTable, holdout: Source, related_keys: Sequence[str]
) -> None:
    """A row overlaps if a training row has the same attributes, label, key, group and time.

    `related_keys` are the columns that determine the features of related tables.
    """
    roles, sql, holdout_names = table.roles, engine.sql, set(map(normalize_name, holdout.columns))
    names = [roles.target, roles.key, roles.group, *(attribute.column for attribute in table.attributes)]
    training_columns = [
        name
        for name in dict.fromkeys([*names, *related_keys])
        if name in training.columns and normalize_name(name) in holdout_names
    ]
    holdout_columns = holdout.find_columns(training_columns)
    types_match = [
        training.delimiter == holdout.delimiter and training.columns[left] == holdout.columns[right]
        for left, right in zip(training_columns, holdout_columns, strict=True)
    ]

    def hash_rows(source: Source, columns: list[str]) -> Relation:
        cells = (_render_text(sql, *pair) for pair in zip(columns, types_match, strict=True))
        return sql.render(t"(SELECT md5({build_row_text(sql, cells)}) AS digest FROM {source.relation} AS s)")

    [overlap] = EagerRunner(engine).fetch_rows(
        "training/holdout_overlap",
        training_digests=hash_rows(training, training_columns),
        holdout_digests=hash_rows(holdout, holdout_columns),
    )
    row_count, overlapping, expected = (
        overlap["row_count"],
        overlap["overlapping_rows"],
        overlap["duplicate_fraction"] or 0,
    )
    if not row_count:
        raise InputError("the holdout has no rows")
    # Rows also match by chance, and more often if the holdout is skewed towards the common ones.
    variance = expected * (1 - expected)
    max_fraction = expected + variance / 2 + 3 * sqrt(variance / row_count) + _OVERLAP_TOLERANCE
    if overlapping > max_fraction * row_count or (
        holdout.recorded_as and holdout.recorded_as == training.recorded_as
    ):
        raise InputError(
            f"{overlapping:,} of the holdout's {row_count:,} rows are among the training rows, so the new"
            " model would be evaluated on its training data: remove them from the source, or give other rows"
        )


def _render_text(sql: Dialect, column: str, types_match: bool) -> Sql:
    """A column whose types differ, as between a table and a file, is compared in a canonical form."""
    cell = sql.quote_name("s", column)
    if types_match:
        return sql.translate(t"coalesce(as_text({cell}), '')")
    folded = t"casefold_text(as_text({cell}))"
    text = t"CASE WHEN NOT is_blank({folded}) THEN normalize_boolean({folded}) END"
    return sql.translate(t"coalesce(as_text(as_number({cell})), as_text(as_day({cell})), {text}, '')")
