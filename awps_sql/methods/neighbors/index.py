"""The training rows that a model keeps, as patterns, and the search for a row's nearest ones."""

from dataclasses import dataclass

from ...compiler import Relation
from ...encoding.datasets import DataSummary
from ...pipeline import Runner, Scalar, all_true, is_equal, is_less
from ...pipeline.stored_fields import stored_component, stored_scalar, stored_table
from ...pipeline.views import ViewBuilder
from ..base import Matches
from ..shared import add_training_patterns, select_neighbor_patterns
from .signatures import PartitionTree, SignatureEncoder

_MAX_ROWS_TO_RANK = 10_000


@dataclass(frozen=True, kw_only=True)
class NeighborIndex:
    encoder: SignatureEncoder = stored_component("encoder", SignatureEncoder)
    partitions: PartitionTree = stored_component("partitions", PartitionTree)
    patterns: Relation = stored_table("patterns")
    pattern_keys: Relation = stored_table("pattern_keys")
    attribute_masks: Relation = stored_table("attribute_masks")
    bit_fields: Relation = stored_table("bit_fields")
    bin_names: Relation = stored_table("bin_names")
    max_surprisal: Scalar[float] = stored_scalar("max_surprisal")

    def add_views(self, views: ViewBuilder, summary: DataSummary) -> None:
        values = views.add(
            "pattern_values",
            "methods/neighbors/pattern_values",
            patterns=self.patterns,
            bit_fields=self.bit_fields,
            bin_names=self.bin_names,
            word_count=self.encoder.word_count,
        )
        add_training_patterns(views, summary, self.patterns, values)

    def flag_outliers(self, run: Runner, signatures: Relation) -> Relation:
        """In the shape of vote/row_statistics.sql, for rows with no vote."""
        return run.inline_query(
            "outliers",
            t"SELECT row_id, cast(NULL AS INTEGER) AS match_count, cast(NULL AS DOUBLE) AS pattern_score,"
            t" is_all_missing OR surprisal > {self.max_surprisal} AS is_outlier FROM {signatures} AS s",
        )

    def select_query_rows(
        self, run: Runner, signatures: Relation, confidences: Relation | None = None
    ) -> Relation:
        word_count = self.encoder.word_count
        leaf_rows = self.partitions.find_leaves(run, signatures, confidences, word_count)
        return run.materialize(
            "methods/neighbors/query_rows",
            leaf_rows=leaf_rows,
            row_signatures=signatures,
            word_count=word_count,
        )

    def find_matches(self, run: Runner, query_rows: Relation, top_k: int) -> Matches:
        word_count, bit_count = self.encoder.word_count, self.encoder.bit_count
        is_large = all_true(
            is_equal(self.partitions.depth, 0), is_less(_MAX_ROWS_TO_RANK, self.encoder.training_rows)
        )
        # Bounds change only the speed, so a macro does without them.
        if is_bounded := is_large is True:
            query_rows = run.materialize(
                "methods/neighbors/distance_bounds",
                query_rows=query_rows,
                patterns=self.patterns,
                signature_bits=bit_count,
                top_k=top_k,
                word_count=word_count,
            )
        neighbors = run.materialize(
            "methods/neighbors/nearest_patterns",
            query_rows=query_rows,
            patterns=self.patterns,
            attribute_masks=self.attribute_masks,
            is_bounded=is_bounded,
            signature_bits=bit_count,
            top_k=top_k,
            word_count=word_count,
        )
        values = run.inline(
            "methods/neighbors/pattern_values",
            patterns=select_neighbor_patterns(run, neighbors, self.patterns),
            bit_fields=self.bit_fields,
            bin_names=self.bin_names,
            word_count=word_count,
        )
        return Matches(neighbors, self.patterns, values, self.pattern_keys)
