"""Builds the neighbor index from the training rows, and the vote's class counts."""

from dataclasses import dataclass, replace

from ...compiler import Relation
from ...encoding.datasets import TrainingSet
from ...encoding.training_sets import attach_weights
from ...limits import WORD_BITS
from ...pipeline import Runner, Scalar, all_true, if_else, negate
from ..decision_tree import TreeConfig, assign_bit_fields, count_levels, grow_tree, select_no_nodes
from ..linear.fit import LinearFit
from ..linear.model import LinearModel, LinearScores
from ..shared import select_pattern_keys
from .index import NeighborIndex
from .metric import MetricLearner
from .signatures import PartitionTree
from .vote import NeighborVote

MAX_UNPARTITIONED_ROWS = 6_000
_SIGNATURE_WORDS = 4
_MAX_VOTING_ROWS = 1_000_000
_MAX_INDEXED_ROWS = 100_000
_MAX_PARTITION_ROWS = 96
_OUTLIER_PROBES = 1_000
# The partition tree's sample, in rows times attributes, and its limits.
_TREE_SAMPLE_CELLS = 1_000_000
_MAX_DEPTH = 20
_MIN_LEAF_ROWS = 70


@dataclass(frozen=True)
class NeighborFit:
    index: NeighborIndex
    vote: NeighborVote | None


@dataclass(frozen=True)
class _OutlierLimits:
    max_surprisal: Scalar[float]
    max_distance: Scalar[int]


def fit_neighbors(
    run: Runner,
    data: TrainingSet,
    linear: LinearFit,
    model: LinearModel,
    vote_weight: Scalar[float],
    *,
    has_vote: Scalar[bool],
    is_partitioned: Scalar[bool],
) -> NeighborFit:
    """A model with no vote still has an index, for `matches` and for outliers."""
    word_count, bit_count = _choose_signature_size(run, linear, is_partitioned)
    bit_fields = assign_bit_fields(run, linear.gains, data.kinds, word_count)
    learner = MetricLearner(run, data, linear, bit_fields, word_count, bit_count)
    codes = run.inline_query(
        "reference_codes",
        t"SELECT row_id, attribute_id, value_id, is_missing, 0 AS is_out_of_range FROM {data.codes} AS c"
        t" WHERE shuffle_rank <= {if_else(has_vote, _MAX_VOTING_ROWS, _MAX_INDEXED_ROWS)}",
    )
    learns_weights = all_true(has_vote, negate(is_partitioned))
    metric = run.branch(learns_weights, codes, learner.fit_weights, lambda _: learner.initial_metric)
    signatures = run.cache("row_signatures", metric.encoder.encode(run, codes))
    scores = run.branch(has_vote, codes, lambda codes: model.build_scores(run, codes))

    tree = single_leaf = PartitionTree(select_no_nodes(run, bit_fields, word_count), 0, 1.0)
    if scores:
        grower = _PartitionGrower(run, data, linear, scores, bit_fields, word_count)
        tree = run.branch(
            is_partitioned, signatures, lambda rows: grower.grow(single_leaf, rows), lambda _: single_leaf
        )
    rows = run.materialize(
        "methods/neighbors/reference_rows",
        leaf_rows=tree.find_leaves(run, signatures, scores.confidences if scores else None, word_count),
        row_signatures=signatures,
        shuffle=data.shuffle,
        max_partition_rows=if_else(is_partitioned, _MAX_PARTITION_ROWS, _MAX_INDEXED_ROWS),
        word_count=word_count,
    )
    limits = run.fetch_row(
        "methods/neighbors/outlier_limits",
        _OutlierLimits,
        reference_rows=rows,
        row_groups=data.table.split_rule.row_groups,
        row_signatures=signatures,
        probe_count=if_else(has_vote, _OUTLIER_PROBES, 0),
        signature_bits=bit_count,
        word_count=word_count,
    )
    index = NeighborIndex(
        encoder=metric.encoder,
        partitions=tree,
        patterns=run.materialize(
            "methods/neighbors/patterns",
            reference_rows=attach_weights(run, data.table, rows),
            is_weighted=data.table.is_weighted,
            word_count=word_count,
        ),
        pattern_keys=select_pattern_keys(run, data.table.row_keys, rows),
        attribute_masks=run.materialize(
            "methods/neighbors/attribute_masks", split_bits=metric.split_bits, word_count=word_count
        ),
        bit_fields=bit_fields,
        bin_names=run.inline(
            "methods/neighbors/bin_names", bin_ordinals=linear.bin_ordinals, domain=data.domain
        ),
        max_surprisal=limits.max_surprisal,
    )
    if not scores:
        return NeighborFit(index, None)
    class_counts = run.materialize(
        "methods/neighbors/vote/class_counts",
        reference_rows=rows,
        probabilities=scores.probabilities,
        is_binary=linear.is_binary,
        has_coefficients=True,
        word_count=word_count,
    )
    # A partition's few neighbors are trusted less than a whole table's.
    vote = NeighborVote(
        class_counts=class_counts,
        weight=if_else(has_vote, vote_weight, 0.0),
        distance_decay=learner.compute_distance_decay(metric, base_decay=if_else(is_partitioned, 7.0, 9.0)),
        fixed_smoothing=if_else(is_partitioned, 0.2, 0.0),
        relative_smoothing=if_else(is_partitioned, 0.0, 0.3),
        discount=if_else(is_partitioned, 0.8, 0.7),
        max_distance=limits.max_distance,
    )
    return NeighborFit(index, vote)


def _choose_signature_size(
    run: Runner, linear: LinearFit, is_partitioned: Scalar[bool]
) -> tuple[int, Scalar[int]]:
    """Words and bits. With many rows half the bits do as well, but a word holds only ten bin ordinals."""
    if is_partitioned is False:
        return _SIGNATURE_WORDS, _SIGNATURE_WORDS * WORD_BITS
    words = t"clamp(({linear.size.attribute_count} - 1) // $ORDINALS_PER_WORD + 1, 2, {_SIGNATURE_WORDS})"
    bit_count = run.evaluate(
        t"cast($WORD_BITS * {if_else(is_partitioned, run.sql.translate(words), _SIGNATURE_WORDS)} AS INTEGER)"
    )
    # A macro has all the words, and leaves some empty.
    return bit_count // WORD_BITS if is_partitioned is True else _SIGNATURE_WORDS, bit_count


@dataclass(frozen=True)
class _PartitionGrower:
    run: Runner
    data: TrainingSet
    linear: LinearFit
    scores: LinearScores
    bit_fields: Relation
    word_count: int

    def grow(self, single_leaf: PartitionTree, signatures: Relation) -> PartitionTree:
        run, confidences = self.run, self.scores.confidences
        # No vote is taken above 95% confidence, unless that would leave few rows to vote.
        lowest = (
            t"SELECT confidence FROM {confidences} AS c ORDER BY confidence LIMIT {MAX_UNPARTITIONED_ROWS}"
        )
        tree = replace(
            single_leaf,
            max_confidence=run.evaluate(t"SELECT greatest(max(confidence), 0.95) FROM ({lowest}) AS c"),
        )
        root_rows = run.cache(
            "root_rows", tree.select_root_rows(run, signatures, confidences, self.word_count)
        )
        max_rows = t"{_TREE_SAMPLE_CELLS} // (SELECT count(*) FROM {self.bit_fields} AS f)"
        sample_rows = run.evaluate(t"SELECT least(count(*), {max_rows}) FROM {root_rows} AS r")
        scaled_minimum = t"({_MIN_LEAF_ROWS} * {sample_rows}) // greatest(count(*), 1)"
        min_leaf_rows = run.evaluate(t"SELECT greatest({scaled_minimum}, 5) FROM {root_rows} AS r")
        targets = run.materialize(
            "methods/neighbors/partition_targets",
            root_rows=root_rows,
            shuffle=self.data.shuffle,
            probabilities=self.scores.probabilities,
            sample_rows=sample_rows,
            is_binary=self.linear.is_binary,
            has_coefficients=True,
            word_count=self.word_count,
        )
        config = TreeConfig(self.bit_fields, self.word_count, self.data.class_count, min_leaf_rows)
        nodes = grow_tree(run, config, targets, _MAX_DEPTH)
        return replace(tree, nodes=nodes, depth=count_levels(run, nodes))
