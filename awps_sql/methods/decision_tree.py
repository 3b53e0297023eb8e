"""Grows decision trees one level per statement, and routes rows to their leaves."""

from dataclasses import dataclass

from ..compiler import Relation, Sql
from ..encoding.datasets import DataSummary
from ..limits import WORD_BITS
from ..pipeline import Deferred, Runner, Scalar


@dataclass(frozen=True)
class TreeConfig:
    bit_fields: Relation
    word_count: int
    class_count: Scalar[int]
    min_leaf_rows: Scalar[int]
    # Whether a row's `target` is its weight.
    is_weighted: bool = False


@dataclass(frozen=True)
class _GrowthState:
    node_rows: Relation
    nodes: Relation


def select_bin_ordinals(run: Runner, summary: DataSummary) -> Relation:
    return run.inline(
        "methods/decision_tree/bin_ordinals",
        counts=summary.unweighted.counts,
        domain=summary.domain,
        kinds=summary.kinds,
    )


def assign_bit_fields(run: Runner, gains: Relation, kinds: Relation, word_count: int) -> Relation:
    return run.materialize(
        "methods/decision_tree/bit_fields", gains=gains, kinds=kinds, word_count=word_count
    )


def select_no_nodes(run: Runner, bit_fields: Relation, word_count: int) -> Relation:
    return run.inline("methods/decision_tree/no_nodes", bit_fields=bit_fields, word_count=word_count)


def grow_tree(run: Runner, config: TreeConfig, node_rows: Relation, max_depth: int) -> Relation:
    """The internal nodes of all levels."""

    def grow_level(state: _GrowthState) -> _GrowthState:
        splits = find_best_splits(run, config, state.node_rows)
        child_rows = select_child_rows(run, config, state.node_rows, splits)
        return _GrowthState(child_rows, run.union("nodes", [state.nodes, splits]))

    grown = run.loop(
        _GrowthState(node_rows, select_no_nodes(run, config.bit_fields, config.word_count)),
        grow_level,
        max_iterations=max_depth,
        condition=lambda state: run.has_rows(state.node_rows),
        unit="level",
    )
    return run.cache("nodes", grown.nodes)


def find_best_splits(
    run: Runner, config: TreeConfig, node_rows: Relation, node_features: Relation | None = None
) -> Relation:
    """Each node's best split on any attribute, or on its own rows of `node_features`."""
    return run.materialize(
        "methods/decision_tree/splits",
        node_rows=node_rows,
        bit_fields=config.bit_fields,
        candidate_features=node_features or config.bit_fields,
        has_features_per_node=node_features is not None,
        class_count=config.class_count,
        is_weighted=config.is_weighted,
        min_leaf_rows=config.min_leaf_rows,
        word_count=config.word_count,
    )


def select_child_rows(run: Runner, config: TreeConfig, node_rows: Relation, splits: Relation) -> Relation:
    return run.materialize(
        "methods/decision_tree/descend",
        node_rows=node_rows,
        splits=splits,
        is_weighted=config.is_weighted,
        min_leaf_rows=config.min_leaf_rows,
        word_count=config.word_count,
    )


def count_levels(run: Runner, nodes: Relation) -> Scalar[int]:
    """0 for a tree that is one leaf. A node's id has one bit per level."""
    return run.evaluate(t"SELECT count(DISTINCT floor(ln(n.node + 0.5) / ln(2.0))) FROM {nodes} AS n")


def route_one_level(
    run: Runner, rows: Relation, nodes: Relation, word_count: int, passthrough_columns: str = "r.row_id"
) -> Relation:
    return run.inline(
        "methods/decision_tree/route",
        routed=rows,
        nodes=nodes,
        passthrough_columns=Sql(passthrough_columns),
        word_count=word_count,
    )


def route_rows(run: Runner, rows: Relation, nodes: Relation, depth: Scalar[int], word_count: int) -> Relation:
    """Moves `rows` (row_id, node and packed_bins) to their leaves."""
    if isinstance(depth, Deferred):
        return run.loop(
            rows,
            lambda routed: run.cache("routed", route_one_level(run, routed, nodes, word_count)),
            max_iterations=WORD_BITS,
            condition=lambda routed: run.evaluate(
                t"SELECT count(*) > 0 FROM {routed} AS r INNER JOIN {nodes} AS n ON r.node = n.node"
            ),
        )
    for _ in range(depth):
        rows = route_one_level(run, rows, nodes, word_count)
    return rows
