"""Draws training sets from an encoded table: all its rows, or all but a validation set."""

from dataclasses import dataclass

from ..compiler import Relation, Sql
from ..pipeline import Runner, Scalar
from .datasets import DataSummary, EncodedTable, TrainingSet
from .encoder import attach_texts


@dataclass(frozen=True)
class TrainingSize:
    training_rows: Scalar[int]
    attribute_count: Scalar[int]


def build_training_set(
    run: Runner, table: EncodedTable, shuffle: Relation, validation_rows: Relation | None = None
) -> TrainingSet:
    codes = run.inline("encode/sampling/training_codes", row_codes=table.row_codes, shuffle=shuffle)
    summary = summarize_codes(run, table, codes)
    if not table.weights:
        return TrainingSet(
            **vars(summary), table=table, shuffle=shuffle, codes=codes, validation_rows=validation_rows
        )
    weighted_codes = attach_weights(run, table, codes)
    return TrainingSet(
        **vars(summarize_codes(run, table, weighted_codes, Sql("frequency"))),
        table=table,
        shuffle=shuffle,
        codes=codes,
        validation_rows=validation_rows,
        unweighted_summary=summary,
        effective_summary=summarize_codes(run, table, weighted_codes, Sql("effective_weight")),
    )


def summarize_codes(
    run: Runner, table: EncodedTable, codes: Relation, weight_column: Sql | None = None
) -> DataSummary:
    """Counts rows, or sums a `weight_column` of `codes`."""
    counts = run.materialize(
        "rank/counts", codes=codes, is_weighted=bool(weight_column), weight_column=weight_column
    )
    class_counts = run.materialize("rank/class_counts", counts=counts)
    entropy = run.inline("rank/entropy", class_counts=class_counts)
    value_entropies = run.inline("rank/value_entropies", counts=counts, class_counts=class_counts)
    return DataSummary(
        labels=table.labels,
        kinds=table.kinds,
        domain=table.domain,
        value_keys=table.value_keys,
        class_count=table.class_count,
        positive_id=table.positive_id,
        counts=counts,
        class_counts=class_counts,
        entropy=entropy,
        value_entropies=value_entropies,
        attribute_scores=run.materialize(
            "rank/attribute_scores", entropy=entropy, value_entropies=value_entropies
        ),
    )


def attach_weights(run: Runner, table: EncodedTable, rows: Relation) -> Relation:
    """`rows` with `frequency` and `effective_weight`, if the table has weights."""
    if not table.weights:
        return rows
    return run.inline_query(
        "weighted_rows",
        t"""SELECT r.*, w.frequency, w.effective_weight
        FROM {rows} AS r JOIN {table.weights.rows} AS w ON r.row_id = w.row_id""",
    )


def measure_size(run: Runner, data: TrainingSet) -> TrainingSize:
    return run.fetch_row(
        "encode/sampling/sizes",
        TrainingSize,
        attribute_scores=data.attribute_scores,
        class_counts=data.unweighted.class_counts,
    )


def select_validation_rows(
    run: Runner, table: EncodedTable, shuffle: Relation, row_count: Scalar[int], validation_size: Scalar[int]
) -> Relation:
    """About `validation_size` of the `row_count` rows in `shuffle`."""
    rule = table.split_rule

    def select_groups(rows: Relation) -> Relation:
        return run.materialize(
            "encode/splits/validation_groups",
            shuffle=rows,
            split_groups=rule.split_groups,
            is_by_time=rule.is_by_time,
            total_row_count=row_count,
            validation_size=validation_size,
        )

    def select_rows(rows: Relation) -> Relation:
        return run.materialize(
            "encode/splits/validation_rows",
            shuffle=rows,
            total_row_count=row_count,
            validation_size=validation_size,
        )

    return run.branch(rule.is_grouped, shuffle, select_groups, select_rows)


def split_training_set(
    run: Runner, table: EncodedTable, shuffle: Relation, validation_rows: Relation
) -> TrainingSet:
    """The rows of `shuffle` that are not among the `validation_rows`."""
    remaining = run.materialize_query(
        "training_shuffle",
        t"""SELECT s.row_id, s.class_id, s.shuffle_rank, s.weight FROM {shuffle} AS s
        WHERE NOT EXISTS (SELECT 1 FROM {validation_rows} AS v WHERE v.row_id = s.row_id)""",
    )
    return build_training_set(run, table, remaining, validation_rows)


def select_codes(run: Runner, table: EncodedTable, rows: Relation) -> Relation:
    """The codes of some labelled rows, shaped as rows to score. Text attributes have their raw_value."""
    codes = run.inline_query(
        "selected_codes",
        t"""SELECT c.*, 0 AS is_out_of_range
        FROM {table.row_codes} AS c JOIN {rows} AS r ON c.row_id = r.row_id""",
    )
    return attach_texts(run, codes, table.text.texts) if table.text else codes


def select_series(run: Runner) -> Relation:
    """The integers `n` from 0 to 255."""
    return run.inline("encode/sampling/series")
