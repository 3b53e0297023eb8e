"""The state of a loop: a relation, or a dataclass of relations with the largest first."""

from dataclasses import field, fields
from typing import Any

from ..compiler import Sql


def accumulated_field() -> Any:
    """A relation to which a step adds rows. The step returns only its new rows, and the loop all of them."""
    return field(metadata={"accumulates": True})


def list_accumulated_names(state: Any) -> list[str]:
    return [] if isinstance(state, Sql) else [f.name for f in fields(state) if "accumulates" in f.metadata]
