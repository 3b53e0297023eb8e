"""The published selection: the rules in rank order that cover a new row, until enough rows are covered."""

from ...compiler import Relation
from ...encoding.datasets import TrainingSet
from ...pipeline import EagerRunner
from .mining import MiningResult, RuleSelection

_FIRST_BATCH_SIZE = 128
_BATCH_GROWTH = 4


def select_covering_rules(
    run: EagerRunner, data: TrainingSet, mined: MiningResult, coverage: float
) -> RuleSelection:
    index = mined.index
    rules = run.materialize(
        "methods/rules/cover/selected_rules",
        mined_rules=mined.rules,
        gains=_compute_gains(run, mined, coverage),
        coverage=coverage,
        training_rows=mined.sizes.training_rows,
        condition_count=mined.max_conditions,
    )
    bitmaps = run.cache("rule_bitmaps", index.build_bitmaps(rules))
    [default] = run.fetch_rows(
        "methods/rules/cover/default_class", selected_rules=rules, class_counts=data.class_counts
    )
    counts, unmatched = index.count_support(bitmaps), index.subtract_rows(index.all_rows, bitmaps)
    return RuleSelection(rules, run.engine.count_rows(rules), counts, unmatched, default["default_class_id"])


def _compute_gains(run: EagerRunner, mined: MiningResult, coverage: float) -> Relation:
    """The number of rows that each rule is the first to cover.

    Batches grow, because most rules come after the coverage is reached, or cover no new row.
    """
    index, rule_count, gains = mined.index, run.engine.count_rows(mined.rules), []
    uncovered, start, end = index.all_rows, 0, _FIRST_BATCH_SIZE
    while True:
        batch = run.materialize_query(
            "batch",
            t"""SELECT rank, class_id, head_id, tail_id FROM {mined.rules} AS r
            WHERE rank > {start} AND rank <= {end}""",
        )
        covered = run.materialize(
            "methods/rules/cover/newly_covered",
            batch=batch,
            uncovered=uncovered,
            itemset_bitmaps=index.select_stored_bitmaps(),
            word_count=index.word_count,
        )
        gains.append(
            run.materialize("methods/rules/cover/gains", newly_covered=covered, word_count=index.word_count)
        )
        all_gains = run.union("gains", gains)
        covered_count = t"SELECT cast(coalesce(sum(gain), 0) AS DOUBLE) FROM {all_gains} AS g"
        if end >= rule_count or run.evaluate(covered_count) / mined.sizes.training_rows >= coverage:
            return all_gains
        uncovered, start, end = index.subtract_rows(uncovered, covered), end, end * _BATCH_GROWTH
