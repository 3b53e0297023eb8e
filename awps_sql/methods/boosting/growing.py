"""Grows a round's trees side by side: samples rows and candidate splits, then picks a split per depth."""

from ...compiler import Relation
from ...encoding.datasets import TrainingSet
from ...limits import COUNT_BITS, COUNTS_PER_WORD, TREES_PER_WORD
from ...pipeline import Runner, Scalar
from ..linear.fit import LinearFit
from .binning import FeatureBins, find_interactions
from .layouts import create_layout
from .lookups import join_lookup_columns

WORDS_PER_ROUND = 2
TREES_PER_ROUND = WORDS_PER_ROUND * TREES_PER_WORD
# A tree's candidates fill one word, and each depth tries the next third of them.
_SUMS_PER_DEPTH = COUNT_BITS // 3
# A tree's leaves times the classes.
_MAX_LEAF_VALUES = 2**16
_FORCED_TREES = 3


class TreeGrower:
    def __init__(
        self,
        run: Runner,
        data: TrainingSet,
        linear: LinearFit,
        bins: FeatureBins,
        rows: Relation,
        seed: Scalar[int],
    ) -> None:
        self.data, self.linear, self.bins, self.seed = data, linear, bins, seed
        self.layout = create_layout(run, data, bins, rows)
        # Deep enough for a leaf to have about ten rows.
        leaf_count = t"least({linear.size.training_rows} / 8, {_MAX_LEAF_VALUES} / {data.class_count})"
        depth = t"clamp(floor(ln({leaf_count} + 0.01) / ln(2.0)), 3, $MAX_TREE_DEPTH)"
        self.depth = run.evaluate(t"cast({depth} AS INTEGER)")
        self.leaf_count = run.evaluate(t"cast(shift_left(1, {self.depth}) AS INTEGER)")
        self._interactions = find_interactions(run, data, bins)

    def grow_trees(
        self, run: Runner, gradients: Relation, scale: Relation, progress: Relation, recent_gains: Relation
    ) -> Relation:
        """The rows of chosen_splits.sql. The candidates favor the splits of `recent_gains`."""
        trees = run.materialize(
            "methods/boosting/growing/trees",
            series=self.bins.series,
            progress=progress,
            seed=self.seed,
            trees_per_round=TREES_PER_ROUND,
        )
        candidates = run.materialize(
            "methods/boosting/growing/split_candidates",
            trees=trees,
            all_splits=self.bins.all_splits,
            recent_gains=recent_gains,
            gains=self.linear.gains,
            interactions=self._interactions,
            series=self.bins.series,
            trees_per_round=TREES_PER_ROUND,
            forced_trees=_FORCED_TREES,
            candidates_per_depth=_SUMS_PER_DEPTH * COUNTS_PER_WORD,
        )
        sample = draw_sample(
            run, self.data, gradients, scale, trees, self.layout.row_bins, self.bins.bin_count
        )
        sample = self._evaluate_candidates(run, sample, candidates)
        levels = run.loop(
            run.inline("methods/boosting/growing/roots", candidates=candidates),
            lambda levels: add_best_splits(run, sample, levels, scale),
            max_iterations=self.depth,
            unit="depth",
        )
        return run.materialize(
            "methods/boosting/growing/chosen_splits",
            levels=levels,
            candidates=candidates,
            all_splits=self.bins.all_splits,
            gradient_scale=scale,
        )

    def assign_leaves(self, run: Runner, splits: Relation) -> Relation:
        """Each row's leaf in each of a round's trees."""
        masks = self.bins.select_split_masks(run, splits, WORDS_PER_ROUND)
        rows, columns = self.layout.join_leaves(run, masks, WORDS_PER_ROUND)
        return run.materialize_query(
            "row_leaves", t"SELECT row_id, {run.sql.alias_columns(columns)} FROM {rows} AS r"
        )

    def _evaluate_candidates(self, run: Runner, sample: Relation, candidates: Relation) -> Relation:
        """Replaces a sampled row's bins by its `outcomes` of its tree's candidates, a bit each."""
        masks = self.bins.select_split_masks(run, candidates, TREES_PER_ROUND)
        index = t"word_id * ({self.bins.bin_count} + 1) + bin_index"
        lookup_rows = run.inline_query(
            "masks", t"SELECT {index} AS lookup_index, split_mask FROM {masks} AS m"
        )
        sample, arrays = join_lookup_columns(
            run, sample, lookup_rows, {"mask": run.sql.quote_name("split_mask")}
        )
        outcomes = self.layout.render_outcomes(run.sql, arrays["mask"])
        return run.materialize_query(
            "sample",
            t"SELECT tree_id, units > 0 AS is_positive, abs(units) AS units, {outcomes} AS outcomes"
            t" FROM {sample} AS s",
        )


def draw_sample(
    run: Runner,
    data: TrainingSet,
    gradients: Relation,
    scale: Relation,
    trees: Relation,
    row_bins: Relation,
    bin_count: Scalar[int],
) -> Relation:
    columns = [[n, run.sql.quote_name(f"gradient_{n}")] for n in range(TREES_PER_ROUND)]
    return run.inline(
        "methods/boosting/growing/sample",
        gradients=gradients,
        gradient_scale=scale,
        trees=trees,
        class_counts=data.class_counts,
        class_count=data.class_count,
        row_bins=row_bins,
        bin_count=bin_count,
        tree_count=TREES_PER_ROUND,
        unpivot_trees=run.sql.unpivot(["tree_id", "gradient"], columns),
    )


def add_best_splits(run: Runner, sample: Relation, levels: Relation, scale: Relation) -> Relation:
    sql, names = run.sql, ["positives", "negatives"]
    columns = [[n, *(sql.quote_name(f"{name}_{n}") for name in names)] for n in range(_SUMS_PER_DEPTH)]
    fields = sql.select_values(["first_bit"], [[n * COUNT_BITS] for n in range(COUNTS_PER_WORD)])
    return run.materialize(
        "methods/boosting/growing/best_splits",
        sample=sample,
        levels=levels,
        gradient_scale=scale,
        count_fields=run.inline_query("count_fields", fields),
        column_count=_SUMS_PER_DEPTH,
        unpivot_columns=sql.unpivot(["column_index", *names], columns),
    )
