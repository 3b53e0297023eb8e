"""Sequential covering, the default: each rule is the best for the rows that no earlier one matches."""

from collections.abc import Iterator
from itertools import count, islice

from ...compiler import Relation
from ...encoding.datasets import TrainingSet
from ...pipeline import EagerRunner
from ...pipeline.progress import track_loop
from .mining import MiningResult, RuleSelection

# The pool is sized so that one pass over it reads about this many words.
_MIN_POOL_SIZE, _MAX_POOL_SIZE, _WORDS_PER_PASS = 2_000, 60_000, 60_000_000
_SHORTLIST_SIZE = 2_000
# The search stops after a batch of which no rule is kept.
_RULES_PER_BATCH = 6


def select_rule_list(
    run: EagerRunner, data: TrainingSet, mined: MiningResult, max_rules: int, count_scale: float
) -> RuleSelection:
    """`count_scale` converts a count to effective rows."""
    index = mined.index
    pool_size = min(max(_MIN_POOL_SIZE, _WORDS_PER_PASS // max(index.words_per_bitmap, 1)), _MAX_POOL_SIZE)
    pool = run.materialize(
        "methods/rules/list/pool",
        mined_rules=mined.rules,
        class_counts=data.class_counts,
        max_itemsets=pool_size,
        condition_count=mined.max_conditions,
    )
    next_rules, parts = (
        islice(_generate_rules(run, mined, pool, max_rules, count_scale), max_rules),
        list[Relation](),
    )
    for first_rank in track_loop(range(1, max_rules + 1, _RULES_PER_BATCH), "batch of rules", at_most=True):
        parts += islice(next_rules, _RULES_PER_BATCH)
        bitmaps = run.cache("rule_bitmaps", run.union("rule_bitmaps", parts))
        counts = run.materialize(
            "methods/rules/list/rule_counts", rule_bitmaps=bitmaps, word_count=index.word_count
        )
        [best] = run.fetch_rows(
            "methods/rules/list/rule_count",
            rule_counts=counts,
            pool=pool,
            class_counts=data.class_counts,
            domain=data.domain,
            count_scale=count_scale,
        )
        if (rule_count := best["rule_count"]) < first_rank:
            break
    is_kept = run.sql.render(t"rank <= {rule_count}")
    rules = run.materialize(
        "methods/rules/list/selected_rules",
        rule_counts=counts,
        pool=pool,
        rule_count=rule_count,
        training_rows=mined.sizes.training_rows,
        condition_count=mined.max_conditions,
    )
    kept_counts = run.inline_query(
        "kept_counts",
        t"SELECT rank AS itemset_id, class_id, support_count FROM {counts} AS c WHERE {is_kept}",
    )
    unmatched = index.subtract_rows(index.all_rows, run.filter_rows(bitmaps, is_kept))
    [default] = run.fetch_rows(
        "methods/rules/list/default_class",
        unmatched=unmatched,
        class_counts=data.class_counts,
        word_count=index.word_count,
    )
    return RuleSelection(rules, rule_count, kept_counts, unmatched, default["default_class_id"])


def _generate_rules(
    run: EagerRunner, mined: MiningResult, pool: Relation, max_rules: int, count_scale: float
) -> Iterator[Relation]:
    """The bitmap of the rows that each next rule is the first to match. It is empty once no rule is left.

    A pass over the pool makes a shortlist, which is reused until its best score falls below its cutoff.
    """
    index, uncovered, shortlist, cutoff = mined.index, mined.index.all_rows, None, 0.0

    def select_uncovered(bitmaps: Relation) -> Relation:
        return run.inline(
            "methods/rules/list/uncovered_bitmaps",
            bitmaps=bitmaps,
            uncovered=uncovered,
            word_count=index.word_count,
        )

    def select_best(bitmaps: Relation, min_score: float, max_itemsets: int = 1) -> Relation:
        return run.materialize(
            "methods/rules/list/best_itemsets",
            support_counts=index.count_support(bitmaps),
            pool=pool,
            count_scale=count_scale,
            min_score=min_score,
            max_itemsets=max_itemsets,
            max_rules=max_rules,
            min_confidence=mined.min_confidence,
            class_count=mined.sizes.class_count,
            training_rows=mined.sizes.training_rows,
        )

    for rank in count(1):
        best = shortlist and select_best(bitmaps := select_uncovered(shortlist), cutoff)
        if not best or (cutoff and not run.has_rows(best)):
            itemsets = select_best(select_uncovered(index.build_bitmaps(pool)), 0.0, _SHORTLIST_SIZE)
            cutoff = run.evaluate(
                t"""SELECT CASE WHEN count(*) = {_SHORTLIST_SIZE} THEN min(ranking_score) ELSE 0.0 END
                FROM {itemsets} AS i"""
            )
            bitmaps = shortlist = run.cache("shortlist", select_uncovered(index.build_bitmaps(itemsets)))
            best = select_best(bitmaps, cutoff)
        yield (
            covered := run.materialize_query(
                "rule_bitmap",
                t"""SELECT {rank} AS rank, b.* FROM {bitmaps} AS b
                INNER JOIN {best} AS i ON b.itemset_id = i.itemset_id""",
            )
        )
        uncovered = index.subtract_rows(uncovered, covered)
