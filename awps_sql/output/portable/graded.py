"""`graded` with no vote and no text, as expressions of one row."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import cast

from ...compiler import Relation, Sql
from ...errors import OptionError
from ...limits import (
    FLAG_BITS,
    MAX_TREE_DEPTH,
    QUANTIZATION_SCALE,
    SCORE_SCALE,
    SUB_BINS_PER_BIN,
    TREES_PER_WORD,
    VALUE_SHIFT,
)
from ...methods.boosting.trees import ObliviousTrees, count_score_words
from ...methods.graded.predictor import GradedPredictor
from ...pipeline import require_value
from .bins import Bins
from .query import Lookup, add_terms
from .scorer import ClassScores, Scorer, Targets, ValueTable

# As in `exp_logit` and `smooth_probability`.
_MAX_LOGIT, _SMOOTHING = 100.0, 1e-6
# A leaf's Shapley value is half of a sum of quantized means.
_SHAPLEY_SCALE = 2 * QUANTIZATION_SCALE
# Trees times leaves times classes. Each has up to MAX_TREE_DEPTH values, all of which are read into memory.
_MAX_EXPLAINED_LEAVES = 750_000


@dataclass(frozen=True)
class _Tree:
    """A row's `index` among the `leaf_indexes` that some row can reach."""

    tree_id: int
    attribute_ids: list[int]
    index: Sql
    leaf_indexes: list[int]


class GradedScorer(Scorer):
    @property
    def _predictor(self) -> GradedPredictor:
        return cast(GradedPredictor, self.fitted.predictor)

    @property
    def _output_ids(self) -> range:
        """The classes that have a logit."""
        return self.class_ids[require_value(self._predictor.linear.first_class_id) - 1 :]

    def build_scores(self) -> ClassScores:
        """As methods/graded/projected_probabilities.sql."""
        sql, predictor, output_ids = self.sql, self._predictor, self._output_ids
        lookups = [self._coefficients.build_lookup(number, bins) for number, bins in self._bins.items()]
        components = [(lookups, 1 / QUANTIZATION_SCALE)]
        if predictor.trees:
            weight = require_value(predictor.tree_weight) / SCORE_SCALE
            components.append((self._list_leaf_lookups(predictor.trees), weight))
        intercepts = self.fetch_table(
            predictor.linear.intercepts, "class_id", "intercept", "log_class_weight"
        )
        terms = {
            class_id: [sql.render_literal(intercept + weight)] for class_id, intercept, weight in intercepts
        }
        for lookups, factor in components:
            for class_id, total in zip(
                output_ids, self.query.sum_lookups(lookups, len(output_ids)), strict=True
            ):
                terms[class_id].append(self.scale_integer(total, factor))
        logits = self.define_doubles([add_terms(terms[class_id]) for class_id in self.class_ids])
        return self.normalize_scores([Sql(f"exp({sql.clamp(x, _MAX_LOGIT)})") for x in logits], _SMOOTHING)

    def build_reason_scores(self, targets: Targets) -> dict[int, Sql]:
        linear_scores = self.build_value_reason_scores(replace(self._predictor, trees=None), targets)
        if not (trees := self._predictor.trees):
            return linear_scores
        tree_scores = self._sum_shapley_values(trees, targets)
        return {
            number: add_terms([scores[number] for scores in (linear_scores, tree_scores) if number in scores])
            for number in sorted(linear_scores.keys() | tree_scores.keys())
        }

    @cached_property
    def _coefficients(self) -> ValueTable:
        rows = self.fetch_table(self._predictor.linear.coefficients, "value_id", "class_id", "coefficient")
        return ValueTable(rows, self._output_ids, QUANTIZATION_SCALE)

    @cached_property
    def _split_outcomes(self) -> dict[tuple[int, int], int]:
        """By value_id and sub_bin: the words of `split_masks` as one integer."""
        outcomes: dict[int, int] = defaultdict(int)
        if not (trees := self._predictor.trees):
            return {}
        for bin_index, word_id, mask in self.fetch_table(
            trees.split_masks, "bin_index", "word_id", "split_mask"
        ):
            outcomes[bin_index] |= mask << word_id * TREES_PER_WORD * MAX_TREE_DEPTH
        bins = self.fetch_table(trees.feature_bins, "value_id", "sub_bin", "bin_index")
        return {(value_id, sub_bin): outcomes[bin_index] for value_id, sub_bin, bin_index in bins}

    def _get_split_outcomes(self, code: int) -> int:
        return self._split_outcomes.get((code >> VALUE_SHIFT, (code >> FLAG_BITS) % SUB_BINS_PER_BIN), 0)

    @cached_property
    def _bins(self) -> dict[int, Bins]:
        def describe(number: int, code: int) -> tuple:
            return self._coefficients.get_record(number, code), self._get_split_outcomes(code)

        return {n: self.encoder.encode(column, partial(describe, n)) for n, column in self.columns.items()}

    @cached_property
    def _trees(self) -> list[_Tree]:
        trees = self._predictor.trees
        outcomes = {n: list(map(self._get_split_outcomes, bins.codes)) for n, bins in self._bins.items()}
        return [
            self._index_leaves(n, outcomes) for n in range(require_value(trees.tree_count) if trees else 0)
        ]

    def _index_leaves(self, tree_id: int, outcomes: dict[int, list[int]]) -> _Tree:
        """Each attribute is one digit of the index: of its splits' outcomes, few combinations can occur."""
        sql, attribute_ids, terms, leaf_indexes = self.sql, [], [], [0]
        for number, bin_outcomes in outcomes.items():
            groups: dict[int, list[int]] = defaultdict(list)
            for index, bits in enumerate(bin_outcomes):
                groups[(bits >> tree_id * MAX_TREE_DEPTH) % 2**MAX_TREE_DEPTH].append(index)
            if len(groups) > 1:
                tests = {
                    bits: self._bins[number].render_test(sql, indexes) for bits, indexes in groups.items()
                }
                # The digit 0 needs no test, so it goes to the longest.
                patterns = sorted(groups, key=lambda bits: -len(tests[bits]))
                term = Sql("0")
                branches = [(tests[bits], n * len(leaf_indexes)) for n, bits in enumerate(patterns) if n]
                for test, offset in branches:
                    term = sql.choose(test, offset, term)
                attribute_ids.append(number)
                terms.append(term if len(branches) <= MAX_TREE_DEPTH else sql.render_case(branches, 0))
            else:
                patterns = list(groups)
            leaf_indexes = [bits | leaf_index for bits, leaf_index in product(patterns, leaf_indexes)]
        return _Tree(tree_id, attribute_ids, add_terms(terms), leaf_indexes)

    def _select_leaf_logits(self, trees: ObliviousTrees) -> Relation:
        return self.run.inline(
            "methods/boosting/predict/unpack_logits",
            packed=trees.leaf_values,
            labels=self.summary.labels,
            passthrough_columns=Sql("p.tree_id, p.leaf_index, p.row_count"),
            first_class_id=trees.first_class_id,
            word_count=count_score_words(self.summary.class_count, trees.first_class_id),
        )

    def _list_leaf_lookups(self, trees: ObliviousTrees) -> list[Lookup]:
        rows = self.run.filter_rows(self._select_leaf_logits(trees), Sql("logit <> 0"))
        values: dict[tuple[int, int], list[int]] = defaultdict(lambda: [0] * len(self._output_ids))
        for tree_id, leaf, class_id, logit in self.fetch_table(
            rows, "tree_id", "leaf_index", "class_id", "logit"
        ):
            values[tree_id, leaf][class_id - self._output_ids[0]] = round(logit * SCORE_SCALE)
        return [
            Lookup(tree.index, [tuple(values[tree.tree_id, leaf]) for leaf in tree.leaf_indexes])
            for tree in self._trees
        ]

    def _sum_shapley_values(self, trees: ObliviousTrees, targets: Targets) -> dict[int, Sql]:
        """As methods/boosting/predict/target_leaves.sql and row_contributions.sql."""
        sql, factor = self.sql, require_value(self._predictor.tree_weight) / _SHAPLEY_SCALE
        sign = Sql("")
        if self._predictor.linear.is_binary:
            # The two classes have opposite halves of the one logit.
            sign = sql.render(t"*(2*({targets.index}+{targets.class_ids[0]})-3)")
            targets, factor = Targets(self._output_ids, Sql("0")), factor / 2
        values, fields = self._read_shapley_values(trees, targets), defaultdict(list)
        for tree in self._trees:
            records = [
                tuple(values.get((tree.tree_id, leaf, class_id, number), 0) for number in tree.attribute_ids)
                for leaf, class_id in product(tree.leaf_indexes, targets.class_ids)
            ]
            lookup = Lookup(targets.combine_index(tree.index), records)
            for number, field in zip(
                tree.attribute_ids, self.query.sum_lookups([lookup], len(tree.attribute_ids)), strict=True
            ):
                fields[number].append(field)
        return {
            number: Sql(self.scale_integer(add_terms(terms), factor) + sign)
            for number, terms in fields.items()
        }

    def _read_shapley_values(self, trees: ObliviousTrees, targets: Targets) -> dict[tuple[int, ...], int]:
        """By tree, leaf, class and attribute."""
        run, class_ids = self.run, list(targets.class_ids)
        if (
            require_value(trees.tree_count) * require_value(trees.leaf_count) * len(class_ids)
            > _MAX_EXPLAINED_LEAVES
        ):
            raise OptionError(
                f"reasons for {trees.tree_count} trees and {len(class_ids)} classes are too large to export:"
                " omit --reasons, or fit with fewer --rounds"
            )
        is_target = run.sql.render(t"class_id IN ({class_ids})")
        logits = run.cache("leaf_logits", run.filter_rows(self._select_leaf_logits(trees), is_target))
        terms = run.materialize(
            "methods/boosting/predict/shapley_terms", tree_splits=trees.splits, leaf_values=trees.leaf_values
        )
        values = run.inline(
            "methods/boosting/predict/leaf_shapley_values",
            leaf_logits=logits,
            shapley_terms=terms,
            target_leaves=logits,
        )
        rows = self.fetch_table(values, "tree_id", "leaf_index", "class_id", "attribute_id", "contribution")
        return {row[:-1]: round(row[-1] * _SHAPLEY_SCALE) for row in rows}
