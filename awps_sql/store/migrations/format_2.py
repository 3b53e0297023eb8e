"""Format 2 (release 0.3) to format 3, in which dataclasses declare the tables and scalars."""

import json
from typing import Any

from .format_2_scalars import migrate_scalars
from .format_2_tables import Constants, list_dropped_tables, map_model_tables
from .table_mapping import TableMapping

_RENAMED_ATTRIBUTE_FIELDS = {"reading": "parsed_type", "advances": "allows_later_dates"}
_SHARED_VIEWS = ("class_counts", "classes", "entropy", "value_entropies", "attribute_scores")
_PATTERN_VIEWS = ("pattern_values", "training_patterns")
_METHOD_VIEWS = {
    "graded": (*_PATTERN_VIEWS, "importances", "importance"),
    "paper": (*_PATTERN_VIEWS, "value_names"),
    "pmc": (*_PATTERN_VIEWS, "value_names"),
    "rules": ("series", "rules", "fallback", "conditions", "candidate_rules"),
}


def migrate_info(info: dict[str, Any]) -> dict[str, Any]:
    if info["state"] is None:
        return info | {"format_version": 3}
    old, key = json.loads(info["state"]), json.loads(info["recipe"])["roles"]["key"]
    state = {
        # The fields that an attribute lacks have suitable defaults.
        "attributes": [
            {_RENAMED_ATTRIBUTE_FIELDS.get(name, name): value for name, value in attribute.items()}
            for attribute in old["attributes"]
        ],
        "tables": list(map_tables(info)),
        "scalars": migrate_scalars(info["method"], old["constants"], json.loads(info["options"]), key),
        # With no transaction, the new tables are written beside the old ones of the same fit.
        "name_suffix": "_format3",
    }
    return info | {"format_version": 3, "state": json.dumps(state, ensure_ascii=False)}


def map_tables(info: dict[str, Any]) -> dict[str, TableMapping]:
    return map_model_tables(info["method"], _read_constants(info))


def list_tables(info: dict[str, Any]) -> list[str]:
    sources = dict.fromkeys(mapping.source for mapping in map_tables(info).values())
    return [*sources, *list_dropped_tables(info["method"], _read_constants(info))]


def list_views(info: dict[str, Any]) -> tuple[str, ...]:
    """Format 1 has some of them."""
    return (*_SHARED_VIEWS, "weights", *_METHOD_VIEWS.get(info["method"], ()), "attributes", "bins")


def _read_constants(info: dict[str, Any]) -> Constants:
    return json.loads(info["state"])["constants"]
