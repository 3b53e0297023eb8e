"""The scalars of format 3, each from a constant of format 2."""

from typing import Any

from .format_2_tables import Constants, list_coarse_members, list_members

# Each is a scalar's path -> a constant, stored or added by `_add_derived_constants`.
ENCODING = {"class_count": "class_count", "positive_id": "positive_id"}
GRADED = {
    "class_count": "class_count",
    "linear.is_binary": "is_binary",
    "linear.has_coefficients": "has_coefficients",
    "tree_weight": "table_share",
    "index.max_surprisal": "surprise_limit",
    "index.encoder.word_count": "words",
    "index.encoder.bit_count": "signature_bits",
    "index.encoder.training_rows": "training_rows",
    "index.partitions.depth": "depth",
    "index.partitions.max_confidence": "max_confidence",
}
VOTE = {
    "vote.weight": "vote_share",
    "vote.distance_decay": "sharpness",
    "vote.fixed_smoothing": "fixed_smoothing",
    "vote.relative_smoothing": "chance_smoothing",
    "vote.discount": "discount",
    "vote.max_distance": "distance_limit",
}
TREES = {
    "trees.tree_count": "table_count",
    "trees.leaf_count": "pattern_count",
    "trees.first_class_id": "first_class",
    "trees.word_attribute_ids": "word_attributes",
}
TEXT = {
    "text.quantization_step": "word_step",
    "text.class_groups.first_class_id": "first_word_class",
    "text.class_groups.class_count": "class_count",
    "text.class_groups.group_count": "block_count",
    "text.class_groups.group_size": "block_size",
    "text.attribute_ids": "text_attributes",
    "text.tag_attribute_ids": "tag_attributes",
    "text.is_all_text": "is_all_text",
    "text.tokenizer_version": "tokenizer_version",
}
PAPER = {
    **{name: name for name in ("selected_count", "selected_points", "outlier_threshold")},
    **{name: name for name in ("ranking", "keep", "min_score", "field_mask", "guard_mask")},
    "total_points": "all_points",
    "max_level": "deepest_level",
    "required_word_count": "word_count",
}
_FOREST = {"tree_count": "tree_count", "depth": "depth", "word_count": "words"}
_RULES = {
    **{name: name for name in ("default_rank", "training_rows", "is_ordered")},
    "default_class_id": "default_id",
    "max_conditions": "words",
    "min_support_count": "least_rows",
}
_BY_METHOD = {
    "graded": GRADED,
    "paper": PAPER,
    "pmc": PAPER,
    "tree": _FOREST,
    "forest": _FOREST,
    "rules": _RULES,
}
TOKENIZER_VERSION = 1


def migrate_scalars(method: str, constants: Constants, options: Constants, key: str | None) -> dict[str, Any]:
    predictor = _migrate_predictor(method, constants)
    if method == "ensemble":
        members = {name: _migrate_predictor(name, own) for name, own in list_members(constants).items()}
        coarse_members = list_coarse_members(constants)
        predictor = {"scheme": options["scheme"], "members": members, "coarse_members": coarse_members}
    metadata = {
        "missing_labels": [],
        # A key that repeated was the group column.
        "key_repeats": key is not None and constants.get("grouped_by") == key,
        "group_column": constants.get("grouped_by"),
        "prediction_histogram": constants.get("held_predictions"),
        "validation_positives": constants.get("estimate_positives", 0),
        "independent_rows": constants.get("independent_rows"),
    }
    return {"encoding": _select_scalars(ENCODING, constants), "predictor": predictor, "metadata": metadata}


def _migrate_predictor(method: str, constants: Constants) -> dict[str, Any]:
    paths = _BY_METHOD.get(method, {}) | (TEXT if "block_size" in constants else {})
    if method == "graded":
        paths |= (VOTE if constants["vote_share"] else {}) | (TREES if constants["table_count"] else {})
    return _select_scalars(paths, _add_derived_constants(method, constants))


def _add_derived_constants(method: str, constants: Constants) -> Constants:
    derived: dict[str, Any] = {"tokenizer_version": TOKENIZER_VERSION}
    if method == "graded":
        derived["is_binary"] = constants["first_class"] == 2
        derived["has_coefficients"] = constants["last_class"] > 0
        # -1 stood for no vote.
        derived["max_confidence"] = 1.0 if constants["sure_above"] < 0 else constants["sure_above"]
    elif method in ("paper", "pmc"):
        derived["field_mask"] = [constants[f"low_{index}"] for index in range(constants["words"])]
        derived["guard_mask"] = [constants[f"guard_{index}"] for index in range(constants["words"])]
    elif method == "rules":
        # Format 1 had only rules chosen by coverage.
        derived["is_ordered"] = constants.get("is_ordered", False)
    return {**constants, **derived}


def _select_scalars(paths: dict[str, str], constants: Constants) -> dict[str, Any]:
    scalars: dict[str, Any] = {}
    for path, constant in paths.items():
        *components, name = path.split(".")
        parent = scalars
        for component in components:
            parent = parent.setdefault(component, {})
        parent[name] = constants[constant]
    return scalars
