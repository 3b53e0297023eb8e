"""How much each attribute tells about the class on its own."""

from ..compiler import Relation
from ..encoding.datasets import DataSummary
from ..pipeline import Runner
from .decision_tree import select_bin_ordinals


def compute_gains(run: Runner, summary: DataSummary, bin_ordinals: Relation) -> Relation:
    return run.inline(
        "methods/shared/gains",
        counts=summary.effective.counts,
        entropy=summary.effective.entropy,
        bin_ordinals=bin_ordinals,
        class_count=summary.class_count,
    )


def build_gain_importances(run: Runner, summary: DataSummary, weights: Relation) -> Relation:
    gains = compute_gains(run, summary, select_bin_ordinals(run, summary))
    return run.inline("methods/shared/gain_importances", gains=gains, kinds=summary.kinds, weights=weights)
