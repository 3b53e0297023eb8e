"""The fitted trees. They score by joins to a long table of codes, or as a projection of a wide row."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from ...compiler import Relation, Sql, join_balanced
from ...encoding.datasets import DataSummary
from ...encoding.training_sets import select_series
from ...limits import CLASSES_PER_WORD, WORDS_PER_CLASS_GROUP
from ...pipeline import Deferred, Runner, Scalar, require_value
from ...pipeline.stored_fields import stored_scalar, stored_table
from .layouts import join_bin_columns, join_packed_leaves, render_leaf_index
from .lookups import join_lookup_rows, select_layer

_EXPLAINED_LEAVES = 5
_LEAF_COLUMNS = ["tree_id", "leaf_index", "row_count"]


@dataclass(frozen=True, kw_only=True)
class ObliviousTrees:
    # The thresholds that some split uses.
    sub_bin_thresholds: Relation = stored_table("sub_bin_thresholds")
    feature_bins: Relation = stored_table("feature_bins")
    split_masks: Relation = stored_table("bin_split_masks")
    splits: Relation = stored_table("tree_splits")
    leaf_values: Relation = stored_table("leaf_values")
    tree_count: Scalar[int] = stored_scalar("tree_count")
    leaf_count: Scalar[int] = stored_scalar("leaf_count")
    # 2 if there are two classes: then only the second has leaf values.
    first_class_id: Scalar[int] = stored_scalar("first_class_id")
    # The attributes that the trees of each word test. None in a macro, which has no projection.
    word_attribute_ids: Sequence[Sequence[int]] | None = stored_scalar("word_attribute_ids")

    @property
    def attribute_ids(self) -> list[int]:
        """The attributes whose codes `build_projection` reads."""
        return sorted({n for ids in self.word_attribute_ids or () for n in ids})

    def find_leaves(self, run: Runner, codes: Relation) -> Relation:
        return run.inline(
            "methods/boosting/predict/row_leaves",
            codes=codes,
            feature_bins=self.feature_bins,
            split_masks=self.split_masks,
            series=select_series(run),
            leaf_count=self.leaf_count,
        )

    def build_logits(self, run: Runner, summary: DataSummary, leaves: Relation) -> Relation:
        """row_id, class_id and a `logit` that is not yet weighted."""
        sums = run.inline(
            "methods/boosting/predict/sum_leaf_values",
            row_leaves=leaves,
            leaf_values=self.leaf_values,
            word_count=count_score_words(summary.class_count, self.first_class_id),
        )
        return run.cache("tree_logits", self._unpack_logits(run, summary, sums, ["row_id"]))

    def build_explanation(
        self,
        run: Runner,
        summary: DataSummary,
        leaves: Relation,
        class_scores: Relation,
        weight: Scalar[float],
    ) -> Relation:
        leaves = run.cache("row_leaves", leaves)
        top_leaves = run.materialize(
            "methods/boosting/predict/top_leaves",
            row_leaves=leaves,
            leaf_values=self.leaf_values,
            class_scores=class_scores,
            first_class_id=self.first_class_id,
            word_count=count_score_words(summary.class_count, self.first_class_id),
            top_k=_EXPLAINED_LEAVES,
        )
        other_leaves = run.inline(
            "methods/boosting/predict/other_leaves",
            row_leaves=leaves,
            top_leaves=top_leaves,
            labels=summary.labels,
            first_class_id=self.first_class_id,
        )
        logits = self._unpack_logits(run, summary, self.leaf_values, _LEAF_COLUMNS)
        passthrough = ["row_id", "rank", *_LEAF_COLUMNS]
        return run.inline(
            "methods/boosting/predict/explanation",
            top_logits=run.cache("top_logits", self._unpack_logits(run, summary, top_leaves, passthrough)),
            leaf_conditions=run.inline(
                "methods/boosting/predict/leaf_conditions", top_leaves=top_leaves, tree_splits=self.splits
            ),
            other_contributions=self._sum_shapley_values(run, other_leaves, logits, weight),
            tree_weight=weight,
        )

    def build_contributions(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation, weight: Scalar[float]
    ) -> Relation:
        """As `Predictor.build_contributions`."""
        leaves = run.cache("row_leaves", self.find_leaves(run, codes))
        logits = self._select_target_logits(run, summary, targets)
        return self._sum_shapley_values(run, self._select_target_leaves(run, leaves, targets), logits, weight)

    def build_ablations(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation, weight: Scalar[float]
    ) -> Relation:
        """What each row's target class would lose without each attribute. They do not sum to its logit."""
        leaves = self._select_target_leaves(run, self.find_leaves(run, codes), targets)
        logits = run.filter_rows(self._select_target_logits(run, summary, targets), Sql("row_count > 0"))
        ablations = run.materialize(
            "methods/boosting/predict/leaf_contributions",
            leaf_logits=run.cache("leaf_logits", logits),
            tree_splits=self.splits,
            leaf_count=self.leaf_count,
            tree_weight=weight,
        )
        return _sum_by_row(run, run.cache("target_leaves", leaves), ablations, 1.0)

    def build_projection(
        self, run: Runner, summary: DataSummary, rows: Relation, passthrough: list[str], weight: Scalar[float]
    ) -> tuple[Relation, list[Sql]]:
        """Rows with the `passthrough` columns, and each output's weighted logit."""
        assert self.word_attribute_ids is not None, "the trees of a macro have no projection"
        sql, leaf_count = run.sql, require_value(self.leaf_count)
        output_count = require_value(summary.class_count) - require_value(self.first_class_id) + 1
        word_count = ceil(output_count / CLASSES_PER_WORD)

        rows, bins = join_bin_columns(run, rows, summary.domain, self.feature_bins, self.attribute_ids)
        rows = select_layer(run, rows, passthrough, bins)
        rows, packed_leaves = join_packed_leaves(run, rows, self.split_masks, self.word_attribute_ids)
        rows = select_layer(run, rows, passthrough, packed_leaves)
        indexes = {
            f"leaf_{n}": sql.render(t"{(n + 1) * leaf_count} | {render_leaf_index(sql, n)}")
            for n in range(require_value(self.tree_count))
        }
        if word_count > 1:
            rows, indexes = (
                select_layer(run, rows, passthrough, indexes),
                {x: sql.quote_name(x) for x in indexes},
            )

        names = [f"scores_{n}" for n in range(word_count)]
        lookup_rows = run.inline(
            "methods/boosting/predict/leaf_lookup",
            leaf_values=self._merge_class_groups(run, word_count),
            leaf_count=leaf_count,
            word_count=word_count,
        )
        rows, look_up = join_lookup_rows(run, rows, lookup_rows, names)
        sums = {
            name: join_balanced([look_up(name, index) for index in indexes.values()], "+") for name in names
        }
        logits = []
        for output_index in range(output_count):
            word_id, field_index = divmod(output_index, CLASSES_PER_WORD)
            score = t"get_signed_field({names[word_id]:name}, {field_index}, $SCORE_BITS, $SCORE_BIAS)"
            logits.append(sql.translate(t"{weight} / $SCORE_SCALE * {score}"))
        return select_layer(run, rows, passthrough, sums), logits

    def _select_target_leaves(self, run: Runner, leaves: Relation, targets: Relation) -> Relation:
        return run.inline(
            "methods/boosting/predict/target_leaves",
            row_leaves=leaves,
            targets=targets,
            first_class_id=self.first_class_id,
        )

    def _select_target_logits(self, run: Runner, summary: DataSummary, targets: Relation) -> Relation:
        """The leaves' logits for the classes that some row targets."""
        logits = self._unpack_logits(run, summary, self.leaf_values, _LEAF_COLUMNS)
        class_ids = t"SELECT greatest(t.class_id, {self.first_class_id}) FROM {targets} AS t"
        return run.inline_query(
            "target_logits", t"SELECT * FROM {logits} AS l WHERE class_id IN ({class_ids})"
        )

    def _sum_shapley_values(
        self, run: Runner, target_leaves: Relation, logits: Relation, weight: Scalar[float]
    ) -> Relation:
        terms = run.materialize(
            "methods/boosting/predict/shapley_terms", tree_splits=self.splits, leaf_values=self.leaf_values
        )
        values = run.materialize(
            "methods/boosting/predict/leaf_shapley_values",
            leaf_logits=run.cache("leaf_logits", logits),
            shapley_terms=terms,
            target_leaves=target_leaves,
        )
        return _sum_by_row(run, target_leaves, values, weight)

    def _merge_class_groups(self, run: Runner, word_count: int) -> Relation:
        """`leaf_values` with one row per leaf, which has the words of all its classes."""
        if word_count <= WORDS_PER_CLASS_GROUP:
            return self.leaf_values
        words = {}
        for word_id in range(word_count):
            group, index = divmod(word_id, WORDS_PER_CLASS_GROUP)
            word = t"max(CASE WHEN class_group = {group} THEN {f'scores_{index}':name} END)"
            words[f"scores_{word_id}"] = run.sql.translate(word)
        return run.materialize_query(
            "leaf_values",
            t"SELECT tree_id, leaf_index, {run.sql.alias_columns(words)} FROM {self.leaf_values} AS v"
            t" GROUP BY tree_id, leaf_index",
        )

    def _unpack_logits(
        self, run: Runner, summary: DataSummary, packed: Relation, passthrough: list[str]
    ) -> Relation:
        return run.inline(
            "methods/boosting/predict/unpack_logits",
            packed=packed,
            labels=summary.labels,
            passthrough_columns=[run.sql.quote_name("p", name) for name in passthrough],
            first_class_id=self.first_class_id,
            word_count=count_score_words(summary.class_count, self.first_class_id),
        )


def _sum_by_row(
    run: Runner, target_leaves: Relation, leaf_contributions: Relation, weight: Scalar[float]
) -> Relation:
    return run.materialize(
        "methods/boosting/predict/row_contributions",
        target_leaves=target_leaves,
        leaf_contributions=leaf_contributions,
        tree_weight=weight,
    )


def count_score_words(class_count: Scalar[int], first_class_id: Scalar[int]) -> int:
    """The words of a leaf's class group. A macro does not know its classes, and allows for the most."""
    if isinstance(class_count, Deferred) or isinstance(first_class_id, Deferred):
        return WORDS_PER_CLASS_GROUP
    return min(ceil((class_count - first_class_id + 1) / CLASSES_PER_WORD), WORDS_PER_CLASS_GROUP)


def select_empty_logits(run: Runner) -> Relation:
    return run.inline_query("no_logits", t"SELECT 0 AS row_id, 0 AS class_id, 0.0 AS logit WHERE FALSE")


def select_empty_explanation(run: Runner) -> Relation:
    return run.inline_query(
        "no_lines",
        t"""SELECT 0 AS row_id, 0 AS rank, as_text('') AS part, 0 AS class_id, 0 AS attribute_id,
        as_text('') AS conditions, cast(0 AS BIGINT) AS row_count, 0.0 AS contribution WHERE FALSE""",
    )
