"""The tables of format 3, each from one of format 2. See `TableMapping.parse` for the notation."""

from collections.abc import Mapping
from dataclasses import replace
from math import ceil
from typing import Any

from .table_mapping import TableMapping

type Constants = Mapping[str, Any]

_CLASSES_PER_WORD = 3
_SHARED = {
    "labels": "labels: class_id class spelling>raw_value key row_count",
    "kinds": "kinds: attribute_id attribute kind reading>parsed_type is_binned minimum maximum"
    " spelling_count>raw_value_count longest stray>unparsable_value left_out>exclusion_reason",
    "domain": "domain: value_id attribute_id code key exact low high value is_range mean",
    "value_keys": "value_keys: attribute_id key exact low high value_id",
    "counts": "counts: attribute_id value_id class_id row_count",
}
_IMPORTANCES = {"raw_importances": "attribute_uses: attribute_id uses>raw_importance"}
_PATTERN_KEYS = {"pattern_keys": "pattern_keys: pattern_id training_keys"}
_GRADED = {
    "coefficients": "value_scores: value_id class_id logit>coefficient",
    "value_signatures": "value_scores: value_id surprise>surprisal word_*>signature_* route_*>packed_bins_*",
    "intercepts": "priors: class_id intercept boost>log_class_weight",
    "nodes": "nodes: node attribute_id mask_* low high",
    "patterns": "patterns: pattern_id node class_id row_count word_*>signature_* route_*>packed_bins_*",
    "attribute_masks": "attribute_masks: attribute_id bit_count mask_*",
    "bit_fields": "lanes: attribute_id is_ordered word place>bit_offset mask_*",
    "bin_names": "position_names: attribute_id position>bin_ordinal value is_range",
    "gains": "gains: attribute_id gain",
    **_PATTERN_KEYS,
}
_VOTE = {
    "neighbor_class_counts": "ballots: pattern_id node class_id row_count observed expected"
    " word_*>signature_*"
}
_MEASURED_IMPORTANCES = {"raw_importances": "importances: attribute_id amount>raw_importance"}
_TREES = {
    "sub_bin_thresholds": "fine_cuts: value_id part>sub_bin cut>threshold",
    "feature_bins": "spots: spot>bin_index attribute_id value_id part>sub_bin is_ordered row_count",
    "bin_split_masks": "spot_bits: word>word_id spot>bin_index bits>split_mask",
    "tree_splits": "table_conditions: table_id>tree_id level>depth attribute_id axis>ordering_id"
    " bound>max_ordinal if_yes>true_condition if_no>false_condition",
    "leaf_values": "pattern_scores: table_id>tree_id pattern>leaf_index 0>class_group row_count scores_*",
}
_TEXT = {
    "terms": "terms: term_id attribute_id form>term_type term uses>occurrence_count weight",
    "term_coefficients": "word_scores: term_id block>class_group square>squared_weight scores_*",
}
_PAPER = {
    "bit_fields": "slots: attribute_id points word place>bit_offset low>field_mask guard>guard_mask"
    " team>attribute_group",
    "value_bits": "value_bits: value_id word bits",
    "patterns": "patterns: pattern_id word_*>codes_* class_id row_count",
    "masks": "masks: level mask_id mask_*",
    **_PATTERN_KEYS,
}
_FOREST = {
    "value_bins": "value_routes: value_id route_*>packed_bins_*",
    "roots": "roots: node",
    "nodes": "nodes: node attribute_id mask_* low high row_count",
    "leaves": "leaves: node class_id row_count share>probability",
    **_IMPORTANCES,
}
_KMEANS = {
    "value_distances": "value_distances: value_id cluster_id distance",
    "cluster_classes": "cluster_classes: cluster_id class_id row_count",
    **_IMPORTANCES,
}
_RULES = {
    "mined_rules": "mined_rules: rank class_id hits>support_count matches>antecedent_count size head_id"
    " tail_id value_*",
    "kept_rules": "kept_rules: rank class_id conditions support confidence gain coverage",
    "rule_conditions": "rule_conditions: rank attribute_id value_id word mask",
    "rule_probabilities": "rule_shares: rank class_id vote millionths",
}
_NAIVE_BAYES = {
    "intercepts": "priors: class_id logit",
    "value_logits": "value_logits: value_id class_id logit",
    **_IMPORTANCES,
}
_BY_METHOD = {
    "graded": _GRADED,
    "paper": _PAPER,
    "pmc": _PAPER,
    "tree": _FOREST,
    "forest": _FOREST,
    "kmeans": _KMEANS,
    "rules": _RULES,
    "naive_bayes": _NAIVE_BAYES,
    "regression": _NAIVE_BAYES,
    "ensemble": {"standings": "standings: member accuracy rank", **_IMPORTANCES},
}
_BIN_MAPPING = {"bin_mapping": "recoding: value_id coarse_id"}
_COARSE_METHODS = ("paper", "pmc", "rules", "naive_bayes", "regression")


def list_members(constants: Constants) -> dict[str, Constants]:
    """An ensemble's members, in order, each with the constants that it sees."""
    shared = {name: value for name, value in constants.items() if not isinstance(value, dict)}
    return {name: shared | own for name, own in constants.items() if isinstance(own, dict)}


def list_coarse_members(constants: Constants) -> list[str]:
    return [name for name in list_members(constants) if name in _COARSE_METHODS]


def map_model_tables(method: str, constants: Constants) -> dict[str, TableMapping]:
    return _parse_all(_SHARED) | _map_predictor_tables(method, constants)


def list_dropped_tables(method: str, constants: Constants) -> list[str]:
    """Scoring never read a member's weights, and `ballots` was empty where there was no vote."""
    if method == "graded" and not constants["vote_share"]:
        return ["ballots"]
    members = list_members(constants) if method == "ensemble" else {}
    return [f"{m}_{name}" for m, own in members.items() for name in ("weights", *list_dropped_tables(m, own))]


def _map_predictor_tables(method: str, constants: Constants) -> dict[str, TableMapping]:
    word_count, has_text = constants.get("words", 0), "block_size" in constants
    tables = _parse_all(_BY_METHOD[method], word_count)
    if has_text:
        tables |= _parse_all(_TEXT, ceil(constants["block_size"] / _CLASSES_PER_WORD))
    if method == "graded":
        first_class_id, has_trees = constants["first_class"], constants["table_count"] > 0
        # Each class had a row per value, and the first class's rows had the signatures.
        tables["value_signatures"] = replace(
            tables["value_signatures"], row_filter=("class_id", first_class_id)
        )
        if constants["vote_share"]:
            tables |= _parse_all(_VOTE, word_count)
        if has_trees:
            output_count = constants["class_count"] - first_class_id + 1
            tables |= _parse_all(_TREES, ceil(output_count / _CLASSES_PER_WORD))
        if has_trees or has_text:
            tables |= _parse_all(_MEASURED_IMPORTANCES)
    if method == "ensemble":
        tables |= _parse_all(_BIN_MAPPING) if list_coarse_members(constants) else {}
        for member, own in list_members(constants).items():
            for name, mapping in _map_predictor_tables(member, own).items():
                tables[f"{member}_{name}"] = replace(mapping, source=f"{member}_{mapping.source}")
    return tables


def _parse_all(definitions: Mapping[str, str], repeat_count: int = 0) -> dict[str, TableMapping]:
    return {name: TableMapping.parse(definition, repeat_count) for name, definition in definitions.items()}
