"""The bins of the features, and all the splits between them that a tree may use."""

from dataclasses import dataclass

from ...compiler import Relation
from ...encoding.datasets import TrainingSet
from ...encoding.training_sets import select_series
from ...pipeline import Runner, Scalar
from ..linear.fit import LinearFit

_MAX_ATTRIBUTES = 128
_MAX_FREQUENT_CATEGORIES = 250
_MIN_CATEGORY_ROWS = 20
_INTERACTION_ROWS, _MAX_INTERACTIONS = 2_000, 12


@dataclass(frozen=True)
class FeatureBins:
    bins: Relation
    bin_count: Scalar[int]
    orderings: Relation
    all_splits: Relation
    sub_bin_thresholds: Relation
    series: Relation

    def select_split_masks(self, run: Runner, splits: Relation, word_count: Scalar[int]) -> Relation:
        """Each bin's outcomes of `splits`, which have a word_id and a bit_offset."""
        return run.inline(
            "methods/boosting/binning/split_masks",
            splits=splits,
            all_splits=self.all_splits,
            feature_bins=self.bins,
            bin_orderings=self.orderings,
            series=self.series,
            word_count=word_count,
        )


def bin_features(run: Runner, data: TrainingSet, linear: LinearFit) -> FeatureBins:
    thresholds = data.table.sub_bin_thresholds
    assert thresholds is not None, "boosting needs quantile binning"
    bins = run.materialize(
        "methods/boosting/binning/feature_bins",
        counts=data.unweighted.counts,
        domain=data.domain,
        kinds=data.kinds,
        gains=linear.gains,
        sub_bin_thresholds=thresholds,
        max_attributes=_MAX_ATTRIBUTES,
        max_frequent_categories=_MAX_FREQUENT_CATEGORIES,
        min_category_rows=_MIN_CATEGORY_ROWS,
    )
    orderings = run.materialize(
        "methods/boosting/binning/bin_orderings",
        feature_bins=bins,
        counts=data.unweighted.counts,
        class_counts=data.unweighted.class_counts,
        first_class_id=linear.first_class_id,
    )
    return FeatureBins(
        bins=bins,
        bin_count=run.evaluate(t"SELECT count(*) FROM {bins} AS b"),
        orderings=orderings,
        all_splits=run.materialize("methods/boosting/binning/all_splits", bin_orderings=orderings),
        sub_bin_thresholds=thresholds,
        series=run.cache("series", select_series(run)),
    )


def find_interactions(run: Runner, data: TrainingSet, bins: FeatureBins) -> Relation:
    return run.materialize(
        "methods/boosting/growing/interactions",
        all_splits=bins.all_splits,
        feature_bins=bins.bins,
        row_codes=data.table.row_codes,
        shuffle=data.shuffle,
        sample_rows=_INTERACTION_ROWS,
        max_pairs=_MAX_INTERACTIONS,
        cell_count=4,
    )


def find_interacting_attributes(run: Runner, data: TrainingSet, linear: LinearFit) -> Relation:
    bins = bin_features(run, data, linear)
    return run.inline_query(
        "interacting_attributes",
        t"SELECT a.attribute_id FROM {find_interactions(run, data, bins)} AS i"
        t" JOIN {bins.all_splits} AS a ON i.split_id = a.split_id",
    )
