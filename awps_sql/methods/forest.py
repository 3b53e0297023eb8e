"""`tree` and `forest`: Gini trees over the binned attributes, all grown together."""

from dataclasses import dataclass
from math import ceil, sqrt

from ..compiler import Relation
from ..encoding.datasets import DataSummary, TrainingSet
from ..encoding.training_sets import attach_weights, measure_size, select_series
from ..encoding.values import Binning
from ..limits import ORDINALS_PER_WORD
from ..pipeline import Runner, require_value
from ..pipeline.progress import track_loop
from ..pipeline.stored_fields import stored_scalar, stored_table
from ..pipeline.views import ViewBuilder
from .base import Method, Predictor, number_option
from .decision_tree import (
    TreeConfig,
    assign_bit_fields,
    find_best_splits,
    route_one_level,
    select_bin_ordinals,
    select_child_rows,
)
from .shared import add_gain_weights, explain_contributions, normalize_scores

# A node's id has 11 bits for its root and one for each level. Stored models rely on this.
_FIRST_ROOT = 1024
_MAX_DEPTH = 48
_MAX_WORD_COUNT = 20
# Up to this many rows, trees grow until their leaves are pure.
_SMALL_TABLE_ROWS = 20_000
_SMALL_TABLE_DEPTH, _LARGE_TABLE_DEPTH = 24, 16
_LARGE_TABLE_LEAF_ROWS = 5
_MAX_SINGLE_TREE_ROWS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class ForestPredictor(Predictor):
    has_contributions = True

    value_bins: Relation = stored_table("value_bins")
    roots: Relation = stored_table("roots")
    nodes: Relation = stored_table("nodes")
    leaves: Relation = stored_table("leaves")
    raw_importances: Relation = stored_table("raw_importances")
    tree_count: int = stored_scalar("tree_count")
    depth: int = stored_scalar("depth")
    word_count: int = stored_scalar("word_count")

    def add_views(self, views: ViewBuilder, summary: DataSummary) -> None:
        add_gain_weights(views, summary, self.raw_importances)

    def build_scores(self, run: Runner, summary: DataSummary, codes: Relation) -> Relation:
        scores = run.inline_query(
            "leaf_sums",
            t"""SELECT r.row_id, l.class_id, sum(l.probability) AS unnormalized_score
            FROM {self._find_leaves(run, codes)} AS r INNER JOIN {self.leaves} AS l ON r.node = l.node
            GROUP BY r.row_id, l.class_id""",
        )
        return normalize_scores(run, scores)

    def build_explanation(
        self, run: Runner, summary: DataSummary, codes: Relation, row_values: Relation
    ) -> Relation:
        return explain_contributions(run, summary, self._sum_path_changes(run, codes), row_values)

    def build_contributions(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation
    ) -> Relation:
        """They sum to the probability: trees have no logits."""
        return run.inline_query(
            "contributions",
            t"""SELECT c.* FROM {self._sum_path_changes(run, codes)} AS c
            INNER JOIN {targets} AS t ON c.row_id = t.row_id AND c.class_id = t.class_id""",
        )

    def _sum_path_changes(self, run: Runner, codes: Relation) -> Relation:
        series = select_series(run)
        probabilities = run.materialize(
            "methods/forest/node_probabilities",
            leaves=self.leaves,
            series=series,
            depth=self.depth,
            first_root=_FIRST_ROOT,
        )
        return run.inline(
            "methods/forest/contributions",
            routed=self._find_leaves(run, codes),
            nodes=self.nodes,
            node_probabilities=probabilities,
            series=series,
            depth=self.depth,
            first_root=_FIRST_ROOT,
            tree_count=self.tree_count,
        )

    def _find_leaves(self, run: Runner, codes: Relation) -> Relation:
        row_bins = run.repartition(_pack_bins(run, codes, self.value_bins, self.word_count))
        rows = run.inline_query(
            "root_rows", t"SELECT r.*, t.node FROM {row_bins} AS r CROSS JOIN {self.roots} AS t"
        )
        for level in range(self.depth):
            # A join to all nodes would build the same large hash table at every level.
            first = _FIRST_ROOT << level
            nodes = run.inline_query(
                "level_nodes", t"SELECT * FROM {self.nodes} AS n WHERE node >= {first} AND node < {2 * first}"
            )
            rows = route_one_level(run, rows, nodes, self.word_count)
        return rows


@dataclass(frozen=True, kw_only=True)
class Tree(Method):
    name = "tree"
    predictor_type = ForestPredictor
    min_rows_to_skip_refit = 20_000

    max_depth: int | None = number_option(None, 1, _MAX_DEPTH, whole=True)
    min_leaf: int | None = number_option(None, 1, 10**9, whole=True)
    bins: int = number_option(32, 2, 62, whole=True)

    def get_binning(self) -> Binning:
        return Binning("quantile", self.bins)

    def fit(self, run: Runner, data: TrainingSet) -> ForestPredictor:
        size = measure_size(run, data)
        row_count, attribute_count = require_value(size.training_rows), require_value(size.attribute_count)
        is_small, tree_count = row_count <= _SMALL_TABLE_ROWS, getattr(self, "trees", 1)
        word_count = min(ceil(attribute_count / ORDINALS_PER_WORD), _MAX_WORD_COUNT)
        gains = run.inline_query(
            "gains",
            t"""SELECT attribute_id, round_to_scale(information_gain, 1e9) AS gain
            FROM {data.attribute_scores} AS s""",
        )
        fields = assign_bit_fields(run, gains, data.kinds, word_count)
        value_bins = run.materialize(
            "methods/forest/value_bins",
            bin_ordinals=select_bin_ordinals(run, data),
            bit_fields=fields,
            word_count=word_count,
        )
        roots = run.materialize(
            "methods/forest/roots", series=select_series(run), first_root=_FIRST_ROOT, tree_count=tree_count
        )
        numbered_rows = run.materialize("encode/sampling/numbered_rows", shuffle=data.shuffle)
        rows = run.materialize(
            "methods/forest/root_rows",
            samples=self._sample_rows(run, data, numbered_rows, roots, row_count),
            numbered_rows=attach_weights(run, data.table, numbered_rows),
            is_weighted=data.table.is_weighted,
            row_bins=_pack_bins(run, data.codes, value_bins, word_count),
            word_count=word_count,
        )
        min_leaf_rows = self.min_leaf or (1 if is_small else _LARGE_TABLE_LEAF_ROWS)
        max_depth = self.max_depth or (_SMALL_TABLE_DEPTH if is_small else _LARGE_TABLE_DEPTH)
        config = TreeConfig(fields, word_count, data.class_count, min_leaf_rows, data.table.is_weighted)
        levels = self._grow_levels(run, config, rows, max_depth, attribute_count)
        for splits in levels:
            rows = route_one_level(run, rows, splits, word_count, "r.class_id, r.target")
        nodes = run.cache("nodes", run.union("levels", levels))
        return ForestPredictor(
            value_bins=value_bins,
            roots=roots,
            nodes=nodes,
            leaves=run.materialize("methods/forest/leaves", routed=rows, is_weighted=config.is_weighted),
            raw_importances=run.materialize_query(
                "raw_importances",
                t"SELECT attribute_id, sum(row_count) AS raw_importance FROM {nodes} AS n GROUP BY 1",
            ),
            tree_count=tree_count,
            depth=len(levels),
            word_count=word_count,
        )

    def _grow_levels(
        self, run: Runner, config: TreeConfig, rows: Relation, max_depth: int, attribute_count: int
    ) -> list[Relation]:
        """The splits of each level."""
        levels: list[Relation] = []
        for _ in track_loop(range(max_depth), "level", at_most=True):
            if levels:
                rows = select_child_rows(run, config, rows, levels[-1])
            if not run.has_rows(rows):
                break
            splits = find_best_splits(
                run, config, rows, self._sample_features(run, config, rows, attribute_count)
            )
            levels.append(
                run.materialize(
                    "methods/forest/centered_splits",
                    node_rows=rows,
                    splits=splits,
                    bit_fields=config.bit_fields,
                    word_count=config.word_count,
                )
            )
        return levels

    def _sample_rows(
        self, run: Runner, data: TrainingSet, numbered_rows: Relation, roots: Relation, row_count: int
    ) -> Relation:
        """The rows of each tree: its root `node`, a row's `number`, and its multiplicity `n`."""
        return run.inline_query(
            "samples",
            t"""SELECT r.node, s.number, 1 AS n FROM {numbered_rows} AS s CROSS JOIN {roots} AS r
            WHERE s.number <= {_MAX_SINGLE_TREE_ROWS}""",
        )

    def _sample_features(
        self, run: Runner, config: TreeConfig, rows: Relation, attribute_count: int
    ) -> Relation | None:
        """The attributes that each node may split on, or None for all."""
        return None


@dataclass(frozen=True, kw_only=True)
class Forest(Tree):
    name = "forest"

    trees: int = number_option(100, 1, 1_000, whole=True)

    def _sample_rows(
        self, run: Runner, data: TrainingSet, numbered_rows: Relation, roots: Relation, row_count: int
    ) -> Relation:
        # A bootstrap of an aggregated table's rows would drop whole classes from its cells.
        if data.table.weights and data.table.weights.is_aggregated and row_count <= _SMALL_TABLE_ROWS:
            return super()._sample_rows(run, data, numbered_rows, roots, row_count)
        return run.inline(
            "methods/forest/bootstrap_samples",
            numbered_rows=numbered_rows,
            roots=roots,
            first_root=_FIRST_ROOT,
            training_rows=row_count,
            sample_size=_SMALL_TABLE_ROWS,
            seed=self.seed,
        )

    def _sample_features(
        self, run: Runner, config: TreeConfig, rows: Relation, attribute_count: int
    ) -> Relation:
        return run.materialize(
            "methods/forest/candidate_features",
            node_rows=rows,
            bit_fields=config.bit_fields,
            max_features=round(sqrt(min(attribute_count, ORDINALS_PER_WORD * config.word_count))),
            seed=self.seed,
            word_count=config.word_count,
        )


def _pack_bins(run: Runner, codes: Relation, value_bins: Relation, word_count: int) -> Relation:
    return run.materialize(
        "methods/forest/row_bins", codes=codes, value_bins=value_bins, word_count=word_count
    )
