"""Learns the distance between rows: how many bits of a signature each split of an attribute gets."""

from dataclasses import dataclass

from ...compiler import Relation
from ...encoding.datasets import TrainingSet
from ...encoding.training_sets import select_series
from ...pipeline import Runner, Scalar
from ..linear.fit import LinearFit
from .signatures import SignatureEncoder

_ITERATIONS = 4


@dataclass(frozen=True)
class Metric:
    group_weights: Relation
    split_bits: Relation
    encoder: SignatureEncoder


@dataclass(frozen=True)
class _Decay:
    distance_decay: Scalar[float]


class MetricLearner:
    def __init__(
        self,
        run: Runner,
        data: TrainingSet,
        linear: LinearFit,
        bit_fields: Relation,
        word_count: int,
        bit_count: Scalar[int],
    ) -> None:
        self.run, self.data, self.linear = run, data, linear
        self.bit_fields, self.word_count, self.bit_count = bit_fields, word_count, bit_count
        self.embeddings = run.materialize(
            "methods/neighbors/metric/embeddings",
            bin_ordinals=linear.bin_ordinals,
            counts=data.effective.counts,
            class_counts=data.effective.class_counts,
            first_class_id=linear.first_class_id,
        )
        self.splits = run.materialize(
            "methods/neighbors/metric/splits",
            embeddings=self.embeddings,
            gains=linear.gains,
            training_rows=linear.size.training_rows,
        )
        equal_weights = t"SELECT DISTINCT split_group, 0.0 AS log_weight FROM {self.splits} AS s"
        self.initial_metric = self._build_metric(run.inline_query("group_weights", equal_weights))

    def fit_weights(self, codes: Relation) -> Metric:
        run, initial = self.run, self.initial_metric
        distances = run.materialize(
            "methods/neighbors/metric/pair_distances",
            row_signatures=run.cache("row_signatures", initial.encoder.encode(run, codes)),
            shuffle=self.data.shuffle,
            split_bits=initial.split_bits,
            word_count=self.word_count,
        )

        def update_weights(weights: Relation) -> Relation:
            return run.materialize(
                "methods/neighbors/metric/group_weights", group_weights=weights, pair_distances=distances
            )

        return self._build_metric(run.loop(initial.group_weights, update_weights, max_iterations=_ITERATIONS))

    def compute_distance_decay(self, metric: Metric, base_decay: Scalar[float]) -> Scalar[float]:
        return self.run.fetch_row(
            "methods/neighbors/metric/distance_decay",
            _Decay,
            initial_bits=self.initial_metric.split_bits,
            split_bits=metric.split_bits,
            group_weights=metric.group_weights,
            base_decay=base_decay,
        ).distance_decay

    def _build_metric(self, group_weights: Relation) -> Metric:
        run, training_rows = self.run, self.linear.size.training_rows
        split_bits = run.materialize(
            "methods/neighbors/metric/split_bits",
            splits=self.splits,
            group_weights=group_weights,
            series=select_series(run),
            signature_bits=self.bit_count,
        )
        signatures = run.materialize(
            "methods/neighbors/metric/value_signatures",
            bin_ordinals=self.linear.bin_ordinals,
            embeddings=self.embeddings,
            split_bits=split_bits,
            bit_fields=self.bit_fields,
            training_rows=training_rows,
            word_count=self.word_count,
        )
        return Metric(
            group_weights,
            split_bits,
            SignatureEncoder(signatures, self.word_count, self.bit_count, training_rows),
        )
