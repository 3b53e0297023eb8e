"""`tree` as expressions of one row: a lookup of the next node at each level."""

from collections import defaultdict
from functools import cached_property
from itertools import groupby, pairwise
from typing import cast

from ...compiler import Sql
from ...encoding.training_sets import select_series
from ...limits import MAX_ORDINAL, VALUE_SHIFT
from ...methods.forest import ForestPredictor
from .query import Lookup, Record, RecordFormat
from .scorer import ClassScores, Scorer, Targets

# The scale of `quantize_fine`.
_PROBABILITY_SCALE = 2**28
# A leaf's record has the attribute 0, and its own number instead of its first child's.
_ATTRIBUTE, _LOW, _HIGH, _CHILD = range(4)


class TreeScorer(Scorer):
    @property
    def _predictor(self) -> ForestPredictor:
        return cast(ForestPredictor, self.fitted.predictor)

    def build_scores(self) -> ClassScores:
        records = [
            tuple(round(leaf.get(class_id, 0) * _PROBABILITY_SCALE) for class_id in self.class_ids)
            for leaf in self._leaves.values()
        ]
        return self.normalize_scores(
            self.query.sum_lookups([Lookup(self._leaf_index, records)], len(self.class_ids))
        )

    def build_reason_scores(self, targets: Targets) -> dict[int, Sql]:
        """They depend on the leaf alone, so each attribute's rank can stand for its contribution."""
        ranks: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
        rows = [
            (leaf, class_id, round(score * 1e9), -number)
            for leaf, class_id, number, score in self._read_contributions(targets)
        ]
        for leaf, class_id, score, negated_id in sorted(rows):
            if score > 0 and negated_id:
                ranks[leaf, class_id][-negated_id] = len(ranks[leaf, class_id]) + 1
        attribute_ids = sorted({number for leaf_ranks in ranks.values() for number in leaf_ranks})
        records = [
            tuple(ranks[leaf, class_id].get(number, 0) for number in attribute_ids)
            for leaf in self._leaves
            for class_id in targets.class_ids
        ]
        lookup = Lookup(targets.combine_index(self._leaf_index), records)
        return dict(zip(attribute_ids, self.query.sum_lookups([lookup], len(attribute_ids)), strict=True))

    @cached_property
    def _root(self) -> int:
        [(root,)] = self.fetch_table(self._predictor.roots, "node")
        return root

    @cached_property
    def _leaves(self) -> dict[int, dict[int, float]]:
        """Each leaf's probabilities by class."""
        rows = self.fetch_table(self._predictor.leaves, "node", "class_id", "probability")
        return {node: dict(row[1:] for row in group) for node, group in groupby(rows, lambda row: row[0])}

    @cached_property
    def _leaf_index(self) -> Sql:
        """As methods/decision_tree/route.sql. A row that has reached its leaf keeps that record."""
        sql, query = self.sql, self.query
        splits, ordinals = self._read_splits()
        leaf_indexes = {node: index for index, node in enumerate(self._leaves)}
        levels, nodes = list[list[Record]](), [self._root]
        while nodes:
            levels.append([])
            children: list[int] = []
            for node in nodes:
                levels[-1].append(
                    (*splits[node], len(children)) if node in splits else (0, 0, 0, leaf_indexes[node])
                )
                children += [2 * node, 2 * node + 1] * (node in splits)
            nodes = children
        if not splits:
            return Sql("0")
        layout = RecordFormat(sql, (record for level in levels for record in level))
        record = query.define(sql.render_literal(layout.pack_records(levels[0])), "text")
        for parents, level in pairwise(levels):
            attribute, low, high, child = (
                layout.read_field(record, n) for n in (_ATTRIBUTE, _LOW, _HIGH, _CHILD)
            )
            numbers = sorted({parent[_ATTRIBUTE] for parent in parents} - {0})
            cases = "".join(f" WHEN {number} THEN {ordinals[number]}" for number in numbers)
            side = sql.choose(Sql(f"CASE {attribute}{cases} ELSE 0 END BETWEEN {low} AND {high}"), 0, 1)
            selected = layout.select_record(Lookup(Sql(f"{child}+{side}"), level))
            record = query.define(sql.choose(Sql(f"{attribute}=0"), record, selected), "text")
        return query.define(layout.read_field(record, _CHILD), "integer")

    def _read_splits(self) -> tuple[dict[int, Record], dict[int, Sql]]:
        """Each node's attribute and range of ordinals, and each such attribute's ordinal."""
        predictor, words = self._predictor, range(self._predictor.word_count)
        splits, fields = dict[int, Record](), {}
        for node, number, low, high, *masks in self.fetch_table(
            predictor.nodes, "node", "attribute_id", "low", "high", *(f"mask_{word}" for word in words)
        ):
            word = masks.index(max(masks))
            unit = masks[word] // MAX_ORDINAL
            fields[number] = word, unit
            # A bound can lie between two ordinals.
            splits[node] = number, max(-(-low // unit), 0), min(high // unit, MAX_ORDINAL)
        rows = self.fetch_table(predictor.value_bins, "value_id", *(f"packed_bins_{word}" for word in words))
        packed_bins = {value_id: packed for value_id, *packed in rows}

        def build_ordinal(number: int, word: int, unit: int) -> Sql:
            def get_ordinal(code: int) -> int:
                packed = packed_bins.get(code >> VALUE_SHIFT)
                return packed[word] // unit & MAX_ORDINAL if packed else 0

            bins = self.encoder.encode(self.columns[number], get_ordinal)
            [ordinal] = self.query.sum_lookups(
                [Lookup(bins.index, [(get_ordinal(code),) for code in bins.codes])], 1
            )
            return self.query.define(ordinal, "integer")

        return splits, {number: build_ordinal(number, *field) for number, field in sorted(fields.items())}

    def _read_contributions(self, targets: Targets) -> list[tuple[int, int, int, float]]:
        """By leaf, class and attribute. With no positive class, a leaf explains only a class that it has."""
        run, predictor = self.run, self._predictor
        series, depth = select_series(run), predictor.depth
        contributions = run.inline(
            "methods/forest/contributions",
            routed=run.inline_query(
                "leaf_rows", t"SELECT DISTINCT l.node AS row_id, l.node FROM {predictor.leaves} AS l"
            ),
            nodes=predictor.nodes,
            node_probabilities=run.materialize(
                "methods/forest/node_probabilities",
                leaves=predictor.leaves,
                series=series,
                depth=depth,
                first_root=self._root,
            ),
            tree_count=1,
            series=series,
            depth=depth,
            first_root=self._root,
        )
        rows = self.fetch_table(contributions, "row_id", "class_id", "attribute_id", "contribution")
        return [
            row
            for row in rows
            if row[1] in (self._leaves[row[0]] if targets.class_ids[1:] else targets.class_ids)
        ]
