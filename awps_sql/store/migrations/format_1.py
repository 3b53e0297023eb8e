"""Format 1 (releases 0.1 and 0.2) to format 2. Only `info` differs."""

import json
from typing import Any

RENAMED_CONSTANTS = {
    "taught_rows": "training_rows",
    "fixed_cushion": "fixed_smoothing",
    "chance_cushion": "chance_smoothing",
}
# A `graded` model had no trees, and always voted.
ADDED_CONSTANTS = {"table_count": 0, "table_share": 0.0, "vote_share": 1.0}
_ADDED_COLUMNS = {
    **dict.fromkeys(("estimate_low", "estimate_high", "estimated_auc", "estimated_average_precision")),
    **{"estimated_lift": None, "split": "random rows", "threshold": None},
    **{"version": 1, "replaced_version": None, "keep_versions": 3},
}


def add_missing_columns(info: dict[str, Any]) -> dict[str, Any]:
    """The row with all current columns, and still with its own `format_version` and `state`."""
    return info | _ADDED_COLUMNS if info.get("format_version") == 1 else info


def migrate_info(info: dict[str, Any]) -> dict[str, Any]:
    state = json.loads(info["state"])
    attributes = [{key: value for key, value in old.items() if key != "edges"} for old in state["attributes"]]
    state = {"attributes": attributes, "constants": _migrate_constants(state)}
    return add_missing_columns(info) | {"format_version": 2, "state": json.dumps(state, ensure_ascii=False)}


def _migrate_constants(state: dict[str, Any]) -> dict[str, Any]:
    """A constant that is a mapping is the state of an ensemble's member."""
    return {"words": state["words"], **ADDED_CONSTANTS} | {
        RENAMED_CONSTANTS.get(name, name): _migrate_constants(value) if isinstance(value, dict) else value
        for name, value in state["constants"].items()
    }
