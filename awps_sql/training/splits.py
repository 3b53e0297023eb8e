"""Chooses which rows go into a validation set together, so that its estimate holds for new rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..compiler import Relation, Sql
from ..encoding.datasets import SplitRule
from ..encoding.values import ValueDomain
from ..pipeline import Runner, Scalar

_DUPLICATE_SAMPLE_SIZE = 1_500
# The test for duplicates runs only if this many rows, and one in this many, repeat another's fingerprint.
_MIN_COLLISIONS, _ROWS_PER_COLLISION = 4, 200
# A generated column to split by, which orders the entities pseudo-randomly.
HOLDOUT_ORDER = "awps_holdout_order"


@dataclass(frozen=True, kw_only=True)
class SplitFields:
    """The input of the split. It has `row_group` if it `has_groups`, and `row_time` with a `time_column`."""

    fields: Relation
    has_groups: Scalar[bool]
    group_column: str | None = None
    time_column: str | None = None
    is_aggregated: bool = False
    # Maps some `row_id`s to row_id, a `digest` of the row's cells, and the `text_length` of its free text.
    hash_rows: Callable[[Relation], Relation]


def choose_split(
    run: Runner,
    source: SplitFields,
    domain: ValueDomain,
    row_codes: Relation,
    shuffle: Relation,
    row_count: Scalar[int],
    seed: int,
) -> SplitRule:
    """By time, or else by groups, or else with duplicates together, or else by single rows."""

    def find_duplicates(rows: Relation) -> Relation | None:
        if source.is_aggregated:
            # A held-out row would be predicted from the rows of the other classes with its attributes.
            return name_groups_by(rows, Sql("d.digest"))
        has_collisions = run.evaluate(
            t"""SELECT count(*) - count(DISTINCT fingerprint)
            >= greatest({_MIN_COLLISIONS}, count(*) / {_ROWS_PER_COLLISION}) FROM {rows} AS s"""
        )
        return run.branch(has_collisions, rows, test_duplicates)

    def test_duplicates(rows: Relation) -> Relation | None:
        # Only a row with the fingerprint of a sampled row can be its duplicate.
        candidates = run.inline_query(
            "candidates",
            t"""SELECT s.row_id FROM {rows} AS s WHERE s.fingerprint IN
            (SELECT t.fingerprint FROM {rows} AS t WHERE t.shuffle_rank <= {_DUPLICATE_SAMPLE_SIZE})""",
        )
        evidence = run.materialize(
            "encode/splits/duplicate_evidence",
            domain=domain.domain,
            kinds=domain.kinds,
            row_codes=row_codes,
            row_digests=source.hash_rows(candidates),
            shuffle=rows,
            sample_size=_DUPLICATE_SAMPLE_SIZE,
            total_row_count=row_count,
        )
        return run.branch(run.has_rows(evidence), rows, name_duplicates)

    def name_duplicates(rows: Relation) -> Relation:
        return name_groups_by(rows, Sql("s.class_id, d.digest"))

    def name_groups_by(rows: Relation, columns: Sql) -> Relation:
        # Naming a group by its digest would make the split depend on how an engine formats numbers.
        return run.materialize_query(
            "duplicates",
            t"""SELECT s.row_id,
                as_text(min(s.shuffle_rank) OVER (PARTITION BY {columns})) AS row_group
            FROM {source.hash_rows(rows)} AS d JOIN {rows} AS s ON d.row_id = s.row_id""",
        )

    def name_groups(_: Relation) -> Relation | None:
        return run.inline_query("group_names", t"SELECT row_id, row_group FROM {source.fields} AS f")

    groups = run.inline_query(
        "single_rows",
        t"SELECT row_id, shuffle_rank AS group_id, shuffle_rank AS holdout_order FROM {shuffle} AS s",
    )
    description = "random rows"
    is_grouped: Scalar[bool] = False
    if names := run.branch(source.has_groups, shuffle, name_groups, find_duplicates):
        named_groups = run.materialize(
            "encode/splits/row_groups", named_rows=names, shuffle=shuffle, seed=seed
        )
        is_grouped = run.has_rows(named_groups)
        groups = run.choose(is_grouped, named_groups, groups)
        description = "rows together with their copies"
        if source.group_column:
            description = f'whole groups of "{source.group_column}"'
        elif source.is_aggregated:
            description = "rows together with those that have the same attributes"
    rule = SplitRule(
        description=description,
        group_column=source.group_column,
        row_groups=groups,
        split_groups=groups,
        is_grouped=is_grouped,
        is_by_time=False,
    )
    if not source.time_column:
        return rule
    # The rows of one timestamp are a group, and the latest is held out first.
    times = run.materialize_query(
        "time_groups",
        t"""SELECT f.row_id, f.row_time AS group_id, -f.row_time AS holdout_order
        FROM {source.fields} AS f JOIN {shuffle} AS s ON f.row_id = s.row_id""",
    )
    description = describe_time_split(source.time_column)
    return replace(rule, description=description, split_groups=times, is_grouped=True, is_by_time=True)


def describe_time_split(column: str | None) -> str:
    return "the rows of random keys" if column == HOLDOUT_ORDER else f'the latest rows by "{column}"'
