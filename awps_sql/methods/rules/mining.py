"""Mines class association rules by Apriori, one itemset size at a time."""

from dataclasses import dataclass

from ...compiler import Relation
from ...encoding.datasets import TrainingSet
from ...errors import OptionError
from ...limits import SIZE_SPAN
from ...pipeline import EagerRunner
from ...pipeline.progress import track_loop
from .bitmaps import BitmapIndex, build_bitmap_index

# An itemset's size is the last base-16 digit of its id.
MAX_CONDITIONS = SIZE_SPAN - 1

# The limits for one itemset size.
_MAX_CANDIDATES = 25_000_000
_MAX_SUPPORT_COUNTS = 200_000_000
_MAX_WORDS_COUNTED = 100_000_000_000
_MAX_WORDS_STORED = 500_000_000


@dataclass(frozen=True)
class MiningSizes:
    training_rows: int
    class_count: int
    min_support_count: int


@dataclass(frozen=True)
class MiningResult:
    rules: Relation
    index: BitmapIndex
    sizes: MiningSizes
    min_confidence: float
    # `rules` has a column for each condition.
    max_conditions: int


@dataclass(frozen=True)
class RuleSelection:
    """The selected rules, their rows by class, and the bitmap of the rows that none matches."""

    rules: Relation
    rule_count: int
    support_counts: Relation
    unmatched: Relation
    default_class_id: int


def mine_rules(
    run: EagerRunner, data: TrainingSet, support: float, min_confidence: float, max_conditions: int
) -> MiningResult:
    sizes = run.fetch_row(
        "methods/rules/mine/sizes", MiningSizes, class_counts=data.class_counts, support=support
    )
    candidates = run.materialize(
        "methods/rules/mine/items", domain=data.domain, condition_count=max_conditions
    )
    counts = run.inline_query(
        "item_counts",
        t"""SELECT i.itemset_id, c.class_id, c.row_count AS support_count
        FROM {candidates} AS i INNER JOIN {data.counts} AS c ON i.last_value = c.value_id""",
    )
    confident, frequent = [], dict[int, Relation]()
    for size in track_loop(range(1, max_conditions + 1), "rule length", at_most=True):
        supported = run.materialize(
            "methods/rules/mine/supported", support_counts=counts, min_support_count=sizes.min_support_count
        )
        confident.append(
            run.inline(
                "methods/rules/mine/confident_rules",
                candidates=candidates,
                supported=supported,
                size=size,
                min_confidence=min_confidence,
                condition_count=max_conditions,
            )
        )
        if size == 1 or size < max_conditions:
            frequent[size] = run.materialize_query(
                "frequent",
                t"""SELECT c.* FROM {candidates} AS c
                WHERE EXISTS (SELECT 1 FROM {supported} AS s WHERE s.itemset_id = c.itemset_id)""",
            )
        if size == 1:
            index = build_bitmap_index(run, data.codes, frequent[1], is_weighted=data.table.is_weighted)
        if size == max_conditions or not _prepare_size(index, frequent, size + 1, sizes.class_count):
            break
        candidates = run.materialize(
            "methods/rules/mine/candidates",
            frequent=frequent[size],
            pairs=frequent[min(size, 2)],
            size=size + 1,
            condition_count=max_conditions,
        )
        counts = index.count_support(index.build_bitmaps(candidates, size + 1))
    rules = run.materialize(
        "methods/rules/mine/mined_rules",
        confident_rules=run.union("confident_rules", confident),
        condition_count=max_conditions,
    )
    return MiningResult(rules, index, sizes, min_confidence, max_conditions)


def _prepare_size(index: BitmapIndex, frequent: dict[int, Relation], size: int, class_count: int) -> bool:
    """Stores the bitmaps that itemsets of this size are built from. False if there is no candidate."""
    run, head_size = index.run, max(size - 2, 2)
    [row] = run.fetch_rows("methods/rules/mine/candidate_count", frequent=frequent[size - 1])
    count = row["candidate_count"]
    must_store = count and size > 2 and head_size not in index.by_size
    stored_count = run.engine.count_rows(frequent[head_size]) if must_store else 0
    if (
        count > _MAX_CANDIDATES
        or count * class_count > _MAX_SUPPORT_COUNTS
        or count * index.words_per_bitmap > _MAX_WORDS_COUNTED
        or stored_count * index.words_per_bitmap > _MAX_WORDS_STORED
    ):
        raise OptionError(
            f"the search for rules is too large: up to {count:,} sets of {size} conditions."
            f" Lower --max-conditions to {size - 1} (in Python, max_conditions=), raise --support, or"
            " leave columns out with --exclude"
        )
    if must_store:
        index.store_bitmaps(frequent[head_size], head_size)
    return count > 0
