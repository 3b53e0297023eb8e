"""A distance-weighted vote of the training rows, which corrects the linear model's logits."""

from dataclasses import dataclass

from ...compiler import Relation
from ...pipeline import Deferred, Runner, Scalar, is_less
from ...pipeline.stored_fields import stored_scalar, stored_table
from ..linear.model import LinearScores
from .index import NeighborIndex

_EXPLAINED_PATTERNS = 3


@dataclass(frozen=True)
class VoteResult:
    query_rows: Relation
    nearest: Relation
    # The linear model's probabilities, each with the vote's `correction` of its logit.
    corrections: Relation


@dataclass(frozen=True, kw_only=True)
class NeighborVote:
    class_counts: Relation = stored_table("neighbor_class_counts")
    weight: Scalar[float] = stored_scalar("weight")
    distance_decay: Scalar[float] = stored_scalar("distance_decay")
    # The parameters of vote/corrections.sql.
    fixed_smoothing: Scalar[float] = stored_scalar("fixed_smoothing")
    relative_smoothing: Scalar[float] = stored_scalar("relative_smoothing")
    discount: Scalar[float] = stored_scalar("discount")
    # A row whose nearest pattern is farther is an outlier.
    max_distance: Scalar[int] = stored_scalar("max_distance")

    def take_vote(
        self,
        run: Runner,
        index: NeighborIndex,
        signatures: Relation,
        linear: LinearScores,
        is_binary: Scalar[bool],
    ) -> VoteResult:
        word_count = index.encoder.word_count
        # In a macro, a model that does not vote has a vote of weight 0.
        query_rows = run.restrict(
            is_less(0, self.weight), index.select_query_rows(run, signatures, linear.confidences)
        )
        votes = run.branch(
            is_less(0, index.partitions.depth),
            query_rows,
            lambda rows: run.cache("votes", self._count_votes(run, rows, word_count, is_partitioned=True)),
            lambda rows: self._count_distinct_votes(run, rows, word_count),
        )
        nearest = run.materialize(
            "methods/neighbors/vote/nearest", votes=votes, distance_decay=self.distance_decay
        )
        corrections = run.materialize(
            "methods/neighbors/vote/corrections",
            probabilities=linear.probabilities,
            votes=votes,
            nearest=nearest,
            is_binary=is_binary,
            vote_weight=self.weight,
            fixed_smoothing=self.fixed_smoothing,
            relative_smoothing=self.relative_smoothing,
            discount=self.discount,
        )
        return VoteResult(query_rows, nearest, corrections)

    def build_row_statistics(
        self, run: Runner, index: NeighborIndex, result: VoteResult, outliers: Relation
    ) -> Relation:
        return run.inline(
            "methods/neighbors/vote/row_statistics",
            outliers=outliers,
            nearest=result.nearest,
            query_rows=result.query_rows,
            patterns=index.patterns,
            attribute_masks=index.attribute_masks,
            max_distance=self.max_distance,
            signature_bits=index.encoder.bit_count,
            word_count=index.encoder.word_count,
        )

    def build_explanation(self, run: Runner, index: NeighborIndex, result: VoteResult) -> Relation:
        matches = index.find_matches(run, result.query_rows, _EXPLAINED_PATTERNS)
        return run.inline(
            "methods/neighbors/vote/explanation",
            neighbors=matches.neighbors,
            pattern_values=matches.pattern_values,
            pattern_keys=matches.pattern_keys,
            class_counts=self.class_counts,
            corrections=result.corrections,
            nearest=result.nearest,
            attribute_masks=index.attribute_masks,
            distance_decay=self.distance_decay,
            signature_bits=index.encoder.bit_count,
            word_count=index.encoder.word_count,
        )

    def build_contributions(self, run: Runner, result: VoteResult, targets: Relation) -> Relation:
        corrections = run.restrict(is_less(0, self.weight), result.corrections)
        return run.inline("methods/neighbors/vote/contributions", corrections=corrections, targets=targets)

    def _count_distinct_votes(self, run: Runner, rows: Relation, word_count: int) -> Relation:
        """A vote of all training rows is costly enough to share among equal rows."""
        distinct = run.materialize(
            "methods/neighbors/vote/distinct_queries", query_rows=rows, word_count=word_count
        )
        votes = self._count_votes(run, distinct, word_count, is_partitioned=False)
        return run.materialize(
            "methods/neighbors/vote/shared_votes",
            query_rows=rows,
            distinct_queries=distinct,
            votes=votes,
            word_count=word_count,
        )

    def _count_votes(self, run: Runner, rows: Relation, word_count: int, *, is_partitioned: bool) -> Relation:
        counts, decay = self.class_counts, self.distance_decay
        if isinstance(decay, Deferred):
            # DuckDB may hold all pairs in memory to join them to a subquery, so the value becomes a column.
            counts = run.materialize_query(
                "class_counts", t"SELECT *, {decay} AS distance_decay FROM {counts} AS c"
            )
            decay = Deferred("distance_decay")
        return run.inline(
            "methods/neighbors/vote/votes",
            query_rows=rows,
            class_counts=run.repartition(counts)
            if is_partitioned
            else run.sql.partition_by_modulo(counts, by="pattern_id"),
            is_partitioned=is_partitioned,
            distance_decay=decay,
            word_count=word_count,
        )


def select_empty_vote_lines(run: Runner) -> Relation:
    return run.inline_query(
        "vote_lines",
        t"SELECT 0 AS row_id, 0 AS rank, as_text('') AS part, 0 AS class_id, 0 AS attribute_id,"
        t" 0.0 AS contribution, 0 AS pattern_id, as_text('') AS pattern_value, TRUE AS agrees,"
        t" cast(0 AS BIGINT) AS row_count, 0.0 AS pattern_score, as_text('') AS training_keys WHERE FALSE",
    )
