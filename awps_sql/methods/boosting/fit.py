"""The boosting loop: rounds of trees until early stopping."""

from dataclasses import dataclass, replace
from functools import partial

from ...compiler import Relation, Sql
from ...encoding.datasets import TrainingSet
from ...limits import CLASSES_PER_GROUP, MAX_TREE_DEPTH
from ...pipeline import Deferred, Runner, Scalar, all_true, is_less
from ..linear.fit import LinearFit
from ..linear.margins import sample_classes, select_fit_rows
from .binning import bin_features
from .growing import TreeGrower
from .leaves import LeafFitter
from .rounds import BoostingState, create_state, fit_round, is_improving
from .trees import ObliviousTrees, count_score_words

# The leaf values of this many rounds cannot overflow SCORE_BITS.
MAX_ROUNDS = 35
_MAX_TRAINING_ROWS = 1_000_000
# Rows times classes. They are computed once, to sample the classes.
_MAX_MARGINS = 100_000_000
# Sampling pays sooner than in the linear model, whose classes share a row.
_MAX_DENSE_CLASSES = 8


@dataclass(frozen=True)
class BoostingResult:
    """The same splits, with leaf values that were fitted without the validation rows, and with them."""

    validation: ObliviousTrees
    final: ObliviousTrees


def fit_boosting(
    run: Runner,
    data: TrainingSet,
    linear: LinearFit,
    final_linear: LinearFit,
    *,
    max_rounds: Scalar[int],
    seed: Scalar[int],
) -> BoostingResult | None:
    """Boosts from the margins of the linear models. None if no round improves the validation loss."""
    max_rows = run.sql.translate(t"least({_MAX_TRAINING_ROWS}, {_MAX_MARGINS} // {data.class_count})")
    rows = run.cache("fit_rows", select_fit_rows(run, data, max_rows))
    bins = bin_features(run, data, linear)
    can_split = run.cache_scalar(all_true(run.has_rows(rows), run.has_rows(bins.all_splits)))

    def boost(rows: Relation) -> BoostingResult | None:
        grower = TreeGrower(run, data, linear, bins, rows, seed)
        # A macro with nothing to boost may have thousands of classes.
        class_count = run.choose(can_split, data.class_count, 0)
        leaves = LeafFitter(run, bins.series, grower.leaf_count, linear.first_class_id, class_count)
        margins = run.materialize(
            "methods/boosting/initial_margins",
            validation_margins=sample_classes(
                run, data, linear.build_margins(run, data, rows), _MAX_DENSE_CLASSES, seed
            ),
            final_margins=final_linear.build_margins(run, data, rows),
        )
        state = run.fuse_loop(
            create_state(run, margins),
            partial(fit_round, grower, leaves),
            condition=is_improving,
            max_iterations=run.choose(can_split, max_rounds, 0),
            unit="round",
        )
        tree_count = run.evaluate(t"SELECT p.best_tree_count FROM {state.progress} AS p")
        return run.branch(
            is_less(0, tree_count),
            state.splits,
            lambda splits: _build_trees(run, grower, replace(state, splits=splits), tree_count),
        )

    return run.branch(can_split, rows, boost)


def _build_trees(
    run: Runner, grower: TreeGrower, state: BoostingState, tree_count: Scalar[int]
) -> BoostingResult:
    bins, data, first_class_id = grower.bins, grower.data, grower.linear.first_class_id
    splits = run.materialize_query(
        "splits", t"SELECT * FROM {state.splits} AS s WHERE tree_id < {tree_count}"
    )
    word_count = run.evaluate(t"{tree_count} // $TREES_PER_WORD")

    def pack_leaf_values(pass_index: int) -> Relation:
        return run.materialize(
            "methods/boosting/leaves/pack_leaf_values",
            leaf_words=state.leaf_words,
            pass_word=Sql(f"word_{pass_index}"),
            tree_count=tree_count,
            has_one_group=is_less(data.class_count, CLASSES_PER_GROUP + 1),
            word_count=count_score_words(data.class_count, first_class_id),
        )

    trees = ObliviousTrees(
        sub_bin_thresholds=run.materialize(
            "methods/boosting/used_thresholds",
            splits=splits,
            all_splits=bins.all_splits,
            feature_bins=bins.bins,
            sub_bin_thresholds=bins.sub_bin_thresholds,
        ),
        feature_bins=bins.bins,
        split_masks=run.cache("split_masks", bins.select_split_masks(run, splits, word_count)),
        splits=run.materialize(
            "methods/boosting/tree_splits",
            splits=splits,
            all_splits=bins.all_splits,
            feature_bins=bins.bins,
            bin_orderings=bins.orderings,
            sub_bin_thresholds=bins.sub_bin_thresholds,
            domain=data.domain,
            kinds=data.kinds,
        ),
        leaf_values=pack_leaf_values(0),
        tree_count=tree_count,
        # A macro's models, of every release, allow for the deepest trees.
        leaf_count=2**MAX_TREE_DEPTH if isinstance(grower.leaf_count, Deferred) else grower.leaf_count,
        first_class_id=first_class_id,
        word_attribute_ids=grower.layout.list_word_attributes(splits, word_count),
    )
    return BoostingResult(trees, replace(trees, leaf_values=pack_leaf_values(1)))
