"""Boosted trees for the cached plan of one row: binary searches in arrays replace scans of their tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

from ..compiler import Relation, Sql
from ..encoding.datasets import DataSummary
from ..encoding.training_sets import select_series
from ..limits import CLASSES_PER_GROUP, TREES_PER_WORD
from ..methods.boosting.lookups import join_lookup_columns
from ..methods.boosting.trees import ObliviousTrees, count_score_words
from ..methods.graded.predictor import GradedPredictor
from ..pipeline import Runner, Scalar, require_value
from ..scoring.fitted import FittedModel

# Trees times leaves times classes. A session computes the arrays on its first call, and keeps them in memory.
_MAX_INDEXED_LEAVES = 750_000
_LEAF_KEY = ["tree_id", "leaf_index"]
_TERM_COLUMNS = ["tree_id", "attribute_id", "mask", "weight"]


def index_trees(fitted: FittedModel) -> FittedModel:
    """The model with `IndexedTrees`, if it has trees and they are small enough."""
    predictor, class_count = fitted.predictor, require_value(fitted.summary.class_count)
    if not isinstance(predictor, GradedPredictor) or not (trees := predictor.trees):
        return fitted
    leaf_count = require_value(trees.tree_count) * require_value(trees.leaf_count)
    if class_count > CLASSES_PER_GROUP or leaf_count * class_count > _MAX_INDEXED_LEAVES:
        return fitted
    return replace(fitted, predictor=replace(predictor, trees=IndexedTrees(**vars(trees))))


@dataclass(frozen=True, kw_only=True)
class IndexedTrees(ObliviousTrees):
    """For `codes` of one row, and trees of one class group."""

    def find_leaves(self, run: Runner, codes: Relation) -> Relation:
        word_count = ceil(require_value(self.tree_count) / TREES_PER_WORD)
        keys = t"""SELECT b.bin_index, w.n AS word_id, b.bin_index * {word_count} + w.n AS lookup_index
            FROM (
                SELECT f.bin_index FROM {self.feature_bins} AS f
                INNER JOIN {codes} AS c ON f.value_id = c.value_id AND f.sub_bin = c.sub_bin
                UNION ALL SELECT 0 AS bin_index
            ) AS b CROSS JOIN {select_series(run)} AS w WHERE w.n < {word_count}"""
        rows = (
            t"SELECT m.*, m.bin_index * {word_count} + m.word_id AS lookup_index FROM {self.split_masks} AS m"
        )
        masks = _look_up(
            run,
            run.inline_query("mask_keys", keys),
            ["bin_index", "word_id"],
            run.inline_query("masks", rows),
            ["split_mask"],
        )
        return run.cache(
            "row_leaves", ObliviousTrees.find_leaves(replace(self, split_masks=masks), run, codes)
        )

    def build_logits(self, run: Runner, summary: DataSummary, leaves: Relation) -> Relation:
        own_leaves = replace(self, leaf_values=self._look_up_leaves(run, summary, leaves))
        return ObliviousTrees.build_logits(own_leaves, run, summary, leaves)

    def build_contributions(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation, weight: Scalar[float]
    ) -> Relation:
        """The conditional means do not depend on the row, so they are among the arrays."""
        leaves = self.find_leaves(run, codes)
        terms = run.inline(
            "methods/boosting/predict/shapley_terms", tree_splits=self.splits, leaf_values=self.leaf_values
        )
        logits = self._unpack_logits(run, summary, self.leaf_values, [*_LEAF_KEY, "row_count"])
        if summary.positive_id:
            # Reasons then explain no other class.
            logits = run.filter_rows(
                logits, run.sql.render(t"class_id = greatest({summary.positive_id}, {self.first_class_id})")
            )
        means = run.inline(
            "methods/boosting/predict/conditional_means",
            leaf_logits=logits,
            shapley_terms=terms,
            tree_count=self.tree_count,
            leaf_count=self.leaf_count,
        )
        row_terms = run.inline(
            "methods/boosting/predict/row_shapley_terms",
            target_leaves=self._select_target_leaves(run, leaves, targets),
            leaf_logits=self._unpack_logits(
                run, summary, self._look_up_leaves(run, summary, leaves), _LEAF_KEY
            ),
            shapley_terms=_copy_terms(run, terms),
            tree_count=self.tree_count,
            leaf_count=self.leaf_count,
        )
        rows = _look_up(
            run, row_terms, ["row_id", "target_id", "attribute_id", "weight", "logit"], means, ["mean_logit"]
        )
        return run.materialize_query(
            "row_contributions",
            t"""SELECT r.row_id, r.target_id AS class_id, r.attribute_id,
                {weight} * sum(r.weight * coalesce(r.mean_logit, r.logit)) AS contribution
            FROM {rows} AS r GROUP BY r.row_id, r.target_id, r.attribute_id""",
        )

    def _look_up_leaves(self, run: Runner, summary: DataSummary, leaves: Relation) -> Relation:
        """The rows of `leaf_values` for these leaves, without `row_count`."""

        def add_keys(rows: Relation) -> Relation:
            key = t"l.tree_id * {self.leaf_count} + l.leaf_index"
            return run.inline_query("keyed_leaves", t"SELECT l.*, {key} AS lookup_index FROM {rows} AS l")

        names = [f"scores_{n}" for n in range(count_score_words(summary.class_count, self.first_class_id))]
        rows = _look_up(run, add_keys(leaves), _LEAF_KEY, add_keys(self.leaf_values), names)
        query = t"SELECT l.*, 0 AS class_group FROM {rows} AS l WHERE l.scores_0 IS NOT NULL"
        return run.materialize_query("own_leaves", query)


def _look_up(
    run: Runner, keys: Relation, passthrough: Sequence[str], rows: Relation, names: Sequence[str]
) -> Relation:
    """A left join of `keys` to `rows` on `lookup_index`, which is unique among `rows`."""
    sql = run.sql
    columns = {name: sql.quote_name(name) for name in names} | {"key": Sql("CAST(lookup_index AS BIGINT)")}
    joined, arrays = join_lookup_columns(run, keys, rows, columns)
    index = t"width_bucket(CAST(lookup_index AS BIGINT), {arrays['key']}) AS array_index"
    is_found = t"{arrays['key']}[array_index] = lookup_index"
    values = {
        name: sql.render(t"CASE WHEN {is_found} THEN {arrays[name]}[array_index] END") for name in names
    }
    select_list = [*map(sql.quote_name, passthrough), *sql.alias_columns(values)]
    searched = t"(SELECT *, {index} FROM {joined} AS k{Sql(sql.fence)})"
    # The fence keeps the arrays out of any hash table above.
    return run.inline_query(
        "found_rows", sql.render(t"SELECT {select_list} FROM {searched} AS s{Sql(sql.fence)}")
    )


def _copy_terms(run: Runner, terms: Relation) -> Relation:
    """The same rows, from arrays."""
    sql, columns = run.sql, {name: run.sql.quote_name(name) for name in _TERM_COLUMNS}
    numbered = run.inline_query(
        "numbered_terms",
        t"SELECT *, row_number() OVER (ORDER BY {list(columns.values())}) AS lookup_index FROM {terms} AS t",
    )
    joined, arrays = join_lookup_columns(run, Sql("(SELECT)"), numbered, columns)
    select_list = sql.alias_columns({name: sql.render(t"unnest({array})") for name, array in arrays.items()})
    return run.inline_query("copied_terms", sql.render(t"SELECT {select_list} FROM {joined} AS t"))
