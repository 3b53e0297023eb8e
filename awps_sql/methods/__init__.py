"""The methods, by name. Each is a directory of SQL and a module that runs it in order."""

from collections.abc import Mapping
from dataclasses import fields
from importlib import import_module
from typing import Any

from ..errors import OptionError
lazy from .base import Method

# Name -> module and class, imported when first used: loading nothing here keeps `awps --help` instant.
METHODS = {
    "graded": ("graded.method", "Graded"),
    "paper": ("paper", "Paper"),
    "pmc": ("paper", "Pmc"),
    "rules": ("rules", "Rules"),
    "naive_bayes": ("naive_bayes", "NaiveBayes"),
    "tree": ("forest", "Tree"),
    "forest": ("forest", "Forest"),
    "kmeans": ("kmeans", "KMeans"),
    "ensemble": ("ensemble", "Ensemble"),
}
DEFAULT_METHOD = "graded"
# Each option's type and help, for the command line.
METHOD_OPTIONS: dict[str, tuple[type, str]] = {
    "seed": (int, "Seeds every sample."),
    "vote": (str, "graded: yes, no, or auto for a vote of the nearest training rows if it lowers the loss."),
    "rounds": (int, "graded: the maximum number of boosting rounds; 0 for no trees."),
    "class_weight": (str, "graded: balanced weights each class by its inverse frequency."),
    "keep": (int, "paper, pmc: how many attributes to select."),
    "min_score": (float, "paper, pmc: select the attributes with at least this score."),
    "ranking": (str, "paper, pmc: asr or gain."),
    "binning": (str, "paper, pmc, naive_bayes: mdl, quantile, width or none."),
    "bins": (int, "How many bins, for quantile and width."),
    "outlier_threshold": (float, "paper, pmc: flag rows whose pattern score is lower."),
    "support": (float, "rules: the minimum fraction of rows that a rule must get right."),
    "confidence": (float, "rules: the minimum fraction of its matches that a rule must get right."),
    "coverage": (float, "rules: choose them as published, until they cover this fraction of rows."),
    "max_rules": (int, "rules: the maximum number of rules in the list."),
    "max_conditions": (int, "rules: the maximum number of conditions in a rule."),
    "trees": (int, "forest: how many trees."),
    "max_depth": (int, "tree, forest: the maximum depth."),
    "min_leaf": (int, "tree, forest: the minimum number of rows in a leaf."),
    "clusters": (int, "kmeans: how many clusters."),
    "members": (str, "ensemble: its methods, as a,b."),
    "scheme": (str, "ensemble: parallel, serial, gated, parallel_serial, corrected or average."),
}


def get_method_class(name: str) -> type[Method]:
    if name not in METHODS:
        raise OptionError(f'unknown method "{name}"; the methods are {", ".join(METHODS)}')
    module, class_name = METHODS[name]
    return getattr(import_module(f".{module}", __name__), class_name)


def list_option_names(name: str) -> list[str]:
    return [option.name for option in fields(get_method_class(name))]


def make_method(name: str, options: Mapping[str, Any]) -> Method:
    valid_names = list_option_names(name)
    if unknown := [option for option in options if option not in valid_names]:
        raise OptionError(
            f'method "{name}" has no option "{unknown[0]}"; its options are {", ".join(valid_names)}'
        )
    return get_method_class(name)(**options)
