"""Encodes rows as bit signatures, whose Hamming distance is the distance between the rows."""

from dataclasses import dataclass

from ...compiler import Relation
from ...pipeline import Runner, Scalar, is_equal
from ...pipeline.stored_fields import stored_scalar, stored_table
from ..decision_tree import route_rows


@dataclass(frozen=True)
class SignatureEncoder:
    value_signatures: Relation = stored_table("value_signatures")
    word_count: int = stored_scalar("word_count")
    bit_count: Scalar[int] = stored_scalar("bit_count")
    training_rows: Scalar[int] = stored_scalar("training_rows")

    def encode(self, run: Runner, codes: Relation) -> Relation:
        return run.inline(
            "methods/neighbors/row_signatures",
            codes=codes,
            value_signatures=self.value_signatures,
            training_rows=self.training_rows,
            word_count=self.word_count,
        )


@dataclass(frozen=True)
class PartitionTree:
    """A row is compared only with the training rows of its leaf, and only up to `max_confidence`."""

    nodes: Relation = stored_table("nodes")
    depth: Scalar[int] = stored_scalar("depth")
    max_confidence: Scalar[float] = stored_scalar("max_confidence")

    def select_root_rows(
        self, run: Runner, signatures: Relation, confidences: Relation | None, word_count: int
    ) -> Relation:
        """With no `confidences`, all rows."""
        return run.inline(
            "methods/neighbors/root_rows",
            row_signatures=signatures,
            confidences=confidences,
            keeps_all_rows=confidences is None or is_equal(self.max_confidence, 1.0),
            max_confidence=self.max_confidence,
            word_count=word_count,
        )

    def find_leaves(
        self, run: Runner, signatures: Relation, confidences: Relation | None, word_count: int
    ) -> Relation:
        root_rows = self.select_root_rows(run, signatures, confidences, word_count)
        return route_rows(run, root_rows, self.nodes, self.depth, word_count)
