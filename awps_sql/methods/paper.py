"""AWPS as published (`paper`), and the method that it extends (`pmc`).

methods/paper/plain.sql is the definition. The stages of methods/paper/packed compute the same result faster.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb
from typing import ClassVar

from ..compiler import Relation, Sql
from ..encoding.datasets import DataSummary, TrainingSet
from ..encoding.training_sets import attach_weights, select_series
from ..encoding.values import BINNINGS, Binning
from ..errors import OptionError
from ..limits import ATTRIBUTE_GROUPS, MAX_ATTRIBUTES
from ..pipeline import Deferred, Runner, Scalar
from ..pipeline.stored_fields import stored_scalar, stored_table
from ..pipeline.views import ViewBuilder
from .base import Matches, Method, Predictor, choice_option, number_option
from .shared import add_training_patterns, select_neighbor_patterns, select_pattern_keys

# A macro's columns are fixed, so it allocates this many words to every pattern.
MACRO_WORD_COUNT = 8
# A masked hash probe costs about as much as this many scanned pairs.
_QUERIES_PER_MASK = 8
# The outlier threshold comes from this many training rows, each scored against all the others.
_PROBE_ROWS = 500


@dataclass(frozen=True, kw_only=True)
class _Layout:
    """The row of packed/layout.sql. Each mask has an element per word."""

    selected_count: Scalar[int] = stored_scalar("selected_count")
    selected_points: Scalar[int] = stored_scalar("selected_points")
    total_points: Scalar[int] = stored_scalar("total_points")
    field_mask: Sequence[Scalar[int]] = stored_scalar("field_mask")
    guard_mask: Sequence[Scalar[int]] = stored_scalar("guard_mask")

    @property
    def word_count(self) -> int:
        return len(self.field_mask)


@dataclass(frozen=True, kw_only=True)
class PaperPredictor(_Layout, Predictor):
    view_names = ("weights", "value_names", "pattern_values", "training_patterns")
    output_columns = ("match_count", "pattern_score", "is_outlier")
    extra_actions = ("matches", "new_values", "plain")
    by_count: ClassVar[bool] = False

    bit_fields: Relation = stored_table("bit_fields")
    value_bits: Relation = stored_table("value_bits")
    patterns: Relation = stored_table("patterns")
    masks: Relation = stored_table("masks")
    pattern_keys: Relation = stored_table("pattern_keys")
    required_word_count: Scalar[int] = stored_scalar("required_word_count")
    # Hash joins find the patterns with up to this many mismatches. In a macro it is 0.
    max_level: int = stored_scalar("max_level")
    outlier_threshold: Scalar[float] | None = stored_scalar("outlier_threshold")
    ranking: str = stored_scalar("ranking")
    keep: int | None = stored_scalar("keep")
    min_score: float | None = stored_scalar("min_score")

    def add_views(self, views: ViewBuilder, summary: DataSummary) -> None:
        views.add(
            "weights",
            "methods/paper/weights",
            attribute_scores=summary.attribute_scores,
            ranking=self.ranking,
            keep=self.keep,
            min_score=self.min_score,
        )
        names = views.add("value_names", "methods/paper/value_names", domain=summary.domain)
        values = views.add(
            "pattern_values",
            "methods/paper/pattern_values",
            patterns=self.patterns,
            bit_fields=self.bit_fields,
            value_names=names,
            word_count=self.word_count,
        )
        add_training_patterns(views, summary, self.patterns, values)

    def build_scores(self, run: Runner, summary: DataSummary, codes: Relation) -> Relation:
        packed_rows, queries = self._build_queries(run, codes)
        return run.materialize(
            "methods/paper/class_scores",
            packed_rows=packed_rows,
            queries=queries,
            query_scores=self._score_queries(run, summary, queries, self.max_level + 1),
            outlier_threshold=self.outlier_threshold,
            word_count=self.word_count,
        )

    def build_matches(self, run: Runner, summary: DataSummary, codes: Relation) -> Matches:
        packed_rows, queries = self._build_queries(run, codes)
        best = self._find_best_matches(run, queries, self.max_level + 1, keeps_pattern_ids=True)
        neighbors = run.inline(
            "methods/paper/neighbors",
            packed_rows=packed_rows,
            queries=queries,
            best_matches=best,
            total_points=self.total_points,
            word_count=self.word_count,
        )
        values = run.materialize(
            "methods/paper/pattern_values",
            patterns=select_neighbor_patterns(run, best, self.patterns),
            bit_fields=self.bit_fields,
            value_names=summary.domain,
            word_count=self.word_count,
        )
        return Matches(neighbors, self.patterns, values, self.pattern_keys)

    def build_explanation(
        self, run: Runner, summary: DataSummary, codes: Relation, row_values: Relation
    ) -> Relation:
        matches = self.build_matches(run, summary, codes)
        # Materialized, or a planner may first join every row to every pattern by attribute.
        neighbor_values = run.materialize_query(
            "neighbor_values",
            t"""SELECT n.*, v.attribute_id, v.points, v.value_id, v.value FROM {matches.neighbors} AS n
            INNER JOIN {matches.pattern_values} AS v ON n.pattern_id = v.pattern_id""",
        )
        return run.inline(
            "methods/paper/explain",
            neighbor_values=neighbor_values,
            row_values=row_values,
            labels=summary.labels,
            pattern_keys=self.pattern_keys,
            total_points=self.total_points,
        )

    def build_action(self, run: Runner, summary: DataSummary, codes: Relation, action: str) -> Sql:
        self.add_views(builder := ViewBuilder.create_inline(run), summary)
        views = builder.relations
        new_values = run.materialize(
            "methods/paper/new_values", codes=codes, kinds=summary.kinds, value_names=views["value_names"]
        )
        if action == "new_values":
            return run.sql.select_all(new_values)
        return run.render(
            "methods/paper/plain",
            new_values=new_values,
            training_patterns=views["training_patterns"],
            attributes=run.inline("rank/attributes", kinds=summary.kinds, weights=views["weights"]),
            classes=run.inline("rank/classes", labels=summary.labels),
            by_count=self.by_count,
        )

    def get_sample_patterns(self) -> Relation:
        return self.patterns

    def list_private_tables(self) -> tuple[str, ...]:
        return ("pattern_keys",)

    def compute_outlier_threshold(
        self, run: Runner, data: DataSummary, row_patterns: Relation
    ) -> Scalar[float]:
        probes = run.materialize_query(
            "probes",
            t"""SELECT row_id AS query_id, pattern_id AS own_pattern_id, frequency AS own_frequency, r.*
            FROM {row_patterns} AS r ORDER BY shuffle_rank LIMIT {_PROBE_ROWS}""",
        )
        scores = self._score_queries(run, data, probes, level_count=0)
        query = run.render("methods/paper/outlier_threshold", query_scores=scores)
        return run.evaluate(t"{query}")

    def _score_queries(
        self, run: Runner, summary: DataSummary, queries: Relation, level_count: int
    ) -> Relation:
        return run.inline(
            "methods/paper/packed/query_scores",
            queries=queries,
            best_matches=self._find_best_matches(run, queries, level_count, keeps_pattern_ids=False),
            class_counts=summary.class_counts,
            total_points=self.total_points,
            by_count=self.by_count,
        )

    def _build_queries(self, run: Runner, codes: Relation) -> tuple[Relation, Relation]:
        """The packed rows, and the distinct ones among them."""
        rows = _pack_rows(run, codes, self.value_bits, self.word_count)
        return rows, run.materialize(
            "methods/paper/packed/queries", packed_rows=rows, word_count=self.word_count
        )

    def _find_best_matches(
        self, run: Runner, queries: Relation, level_count: int, *, keeps_pattern_ids: bool
    ) -> Relation:
        """By hash joins at 0, 1, 2 ... mismatches, and then by a scan for the remaining queries."""
        nearest = []
        for level in range(level_count):
            matches = run.materialize(
                "methods/paper/packed/hash_matches",
                queries=queries,
                patterns=self.patterns,
                masks=self.masks,
                level=level,
                min_queries=_QUERIES_PER_MASK * comb(ATTRIBUTE_GROUPS, min(level, ATTRIBUTE_GROUPS // 2)),
                selected_count=self.selected_count,
                field_mask=self.field_mask,
                guard_mask=self.guard_mask,
                word_count=self.word_count,
            )
            nearest.append(matches)
            queries = run.materialize_query(
                "unmatched_queries",
                t"""SELECT q.* FROM {queries} AS q
                WHERE NOT EXISTS (SELECT 1 FROM {matches} AS m WHERE m.query_id = q.query_id)""",
            )
        patterns = run.repartition(self.patterns)
        bounds = run.materialize(
            "methods/paper/packed/bounds",
            queries=queries,
            patterns=patterns,
            selected_count=self.selected_count,
            field_mask=self.field_mask,
            guard_mask=self.guard_mask,
            word_count=self.word_count,
        )
        scanned = run.materialize(
            "methods/paper/packed/scan",
            bounds=bounds,
            patterns=patterns,
            keeps_pattern_ids=keeps_pattern_ids,
            field_mask=self.field_mask,
            guard_mask=self.guard_mask,
            word_count=self.word_count,
        )
        return run.materialize(
            "methods/paper/packed/best_matches",
            nearest=run.union("nearest", [*nearest, scanned]),
            bit_fields=self.bit_fields,
            selected_count=self.selected_count,
            selected_points=self.selected_points,
            word_count=self.word_count,
        )


class PmcPredictor(PaperPredictor):
    by_count = True


@dataclass(frozen=True, kw_only=True)
class Paper(Method):
    name = "paper"
    predictor_type: ClassVar[type[PaperPredictor]] = PaperPredictor

    keep: int | None = number_option(None, 1, MAX_ATTRIBUTES, whole=True)
    min_score: float | None = number_option(None, -100, 100)
    ranking: str = choice_option("asr", ("asr", "gain"))
    binning: str = choice_option("mdl", BINNINGS)
    bins: int = number_option(5, 2, 256, whole=True)
    outlier_threshold: float | None = number_option(None, 0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.keep is not None and self.min_score is not None:
            raise OptionError("give keep or min_score, not both")

    def get_binning(self) -> Binning:
        return Binning(self.binning, self.bins)

    def fit(self, run: Runner, data: TrainingSet) -> PaperPredictor:
        weights = run.materialize(
            "methods/paper/weights",
            attribute_scores=data.attribute_scores,
            ranking=self.ranking,
            keep=self.keep,
            min_score=self.min_score,
        )
        fields = run.materialize("methods/paper/packed/bit_fields", domain=data.domain, weights=weights)
        required_word_count = run.evaluate(t"SELECT coalesce(max(f.word) + 1, 0) FROM {fields} AS f")
        # A deferred value cannot set the number of columns or of stages.
        is_deferred = isinstance(required_word_count, Deferred)
        if not (word_count := MACRO_WORD_COUNT if is_deferred else required_word_count):
            raise OptionError(f"no attribute scores min_score={self.min_score} or more")
        layout = run.fetch_row(
            "methods/paper/packed/layout", _Layout, bit_fields=fields, weights=weights, word_count=word_count
        )
        value_bits = run.materialize_query(
            "value_bits",
            t"""SELECT d.value_id, f.word, shift_left(d.code, f.bit_offset) AS bits
            FROM {data.domain} AS d INNER JOIN {fields} AS f ON d.attribute_id = f.attribute_id""",
        )
        masks = run.materialize(
            "methods/paper/packed/masks",
            bit_fields=fields,
            series=select_series(run),
            selected_count=layout.selected_count,
            word_count=word_count,
        )
        rows = _pack_rows(run, data.codes, value_bits, word_count)
        shuffle, is_weighted = attach_weights(run, data.table, data.shuffle), data.table.is_weighted
        patterns = run.materialize(
            "methods/paper/packed/patterns",
            packed_rows=rows,
            shuffle=shuffle,
            is_weighted=is_weighted,
            word_count=word_count,
        )
        row_patterns = run.materialize(
            "methods/paper/packed/row_patterns",
            packed_rows=rows,
            patterns=patterns,
            shuffle=shuffle,
            is_weighted=is_weighted,
            word_count=word_count,
        )
        max_level = 0
        if not is_deferred:
            query = run.render(
                "methods/paper/packed/max_level",
                masks=masks,
                patterns=patterns,
                selected_count=layout.selected_count,
                word_count=word_count,
            )
            max_level = run.evaluate(t"{query}")
        predictor = self.predictor_type(
            **vars(layout),
            bit_fields=fields,
            value_bits=value_bits,
            patterns=patterns,
            masks=masks,
            pattern_keys=select_pattern_keys(run, data.table.row_keys, row_patterns),
            required_word_count=required_word_count,
            max_level=max_level,
            outlier_threshold=self.outlier_threshold,
            ranking=self.ranking,
            keep=self.keep,
            min_score=self.min_score,
        )
        if self.outlier_threshold is not None:
            return predictor
        return replace(
            predictor, outlier_threshold=predictor.compute_outlier_threshold(run, data, row_patterns)
        )


@dataclass(frozen=True, kw_only=True)
class Pmc(Paper):
    name = "pmc"
    predictor_type = PmcPredictor


def _pack_rows(run: Runner, codes: Relation, value_bits: Relation, word_count: int) -> Relation:
    return run.materialize(
        "methods/paper/packed/packed_rows", codes=codes, value_bits=value_bits, word_count=word_count
    )
