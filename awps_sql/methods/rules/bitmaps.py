"""Sets of training rows as bitmaps: a row per chunk of words, each chunk within one class."""

from dataclasses import dataclass
from functools import cached_property

from ...compiler import Relation
from ...encoding.training_sets import select_series
from ...pipeline import EagerRunner

# Wide chunks spread the cost of a join and a grouping over many words. Few widths mean few stages to compile.
_CHUNK_WIDTHS = (1, 4, 16, 32)


@dataclass(frozen=True)
class BitmapIndex:
    run: EagerRunner
    # The number of words in a chunk.
    word_count: int
    all_rows: Relation
    # The bitmaps of the frequent itemsets that larger ones are built from, by their size.
    by_size: dict[int, Relation]

    @cached_property
    def words_per_bitmap(self) -> int:
        return self.run.engine.count_rows(self.all_rows) * self.word_count

    def select_stored_bitmaps(self) -> Relation:
        return self.run.union("itemset_bitmaps", self.by_size.values())

    def build_bitmaps(self, itemsets: Relation, size: int | None = None) -> Relation:
        """With the itemsets' `size`, only the bitmaps of the two sizes that it needs are read."""
        if size:
            tail_size = min(size - 1, 2)
            heads, tails = self.by_size[size - tail_size], self.by_size[tail_size]
        else:
            heads = tails = self.select_stored_bitmaps()
        return self.run.inline(
            "methods/rules/mine/intersections",
            itemsets=itemsets,
            heads=heads,
            tails=tails,
            all_rows=self.all_rows,
            word_count=self.word_count,
        )

    def store_bitmaps(self, itemsets: Relation, size: int) -> None:
        self.by_size[size] = self.run.materialize(
            "methods/rules/mine/nonempty_chunks",
            bitmaps=self.build_bitmaps(itemsets, size),
            word_count=self.word_count,
        )

    def count_support(self, bitmaps: Relation) -> Relation:
        return self.run.inline(
            "methods/rules/mine/support_counts", bitmaps=bitmaps, word_count=self.word_count
        )

    def subtract_rows(self, uncovered: Relation, covered: Relation) -> Relation:
        return self.run.materialize(
            "methods/rules/remaining_rows", uncovered=uncovered, covered=covered, word_count=self.word_count
        )


def build_bitmap_index(
    run: EagerRunner, codes: Relation, frequent_items: Relation, *, is_weighted: bool
) -> BitmapIndex:
    fields = run.materialize("methods/rules/mine/key_fields", frequent=frequent_items)
    key_word_count = run.evaluate(t"SELECT coalesce(max(f.word), 0) + 1 FROM {fields} AS f")
    rows = run.materialize(
        "methods/rules/mine/distinct_rows",
        codes=codes,
        key_fields=fields,
        is_weighted=is_weighted,
        word_count=key_word_count,
    )
    row_bits = run.materialize("methods/rules/mine/row_bits", distinct_rows=rows, series=select_series(run))
    # Chunks no wider than the mean row group are at most half padding.
    mean_words = run.evaluate(
        t"SELECT avg(n) FROM (SELECT max(word) + 1 AS n FROM {row_bits} AS b GROUP BY row_group) AS g"
    )
    width = max(width for width in _CHUNK_WIDTHS if width <= mean_words)
    items = run.materialize(
        "methods/rules/mine/item_bitmaps",
        codes=codes,
        frequent=frequent_items,
        row_bits=row_bits,
        word_count=width,
    )
    all_rows = run.materialize("methods/rules/mine/all_rows", item_bitmaps=items, word_count=width)
    return BitmapIndex(run, width, all_rows, {1: items})
