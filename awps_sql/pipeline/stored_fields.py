"""Declares the fields of a dataclass that a model stores, under names that do not depend on the code's."""

from collections.abc import Callable, Mapping
from dataclasses import field, fields
from typing import Any

from ..compiler import Relation

type Tables = dict[str, Relation]
type Scalars = dict[str, Any]


def stored_table(name: str) -> Any:
    """A relation, or None. The name is unique in the whole model."""
    return field(metadata={"table": name})


def stored_scalar(name: str) -> Any:
    """A value that JSON can hold, or in a macro a `Deferred`. A tuple comes back as a list."""
    return field(metadata={"scalar": name})


def stored_component(name: str, component_type: type) -> Any:
    """Another such dataclass, or None. Its scalars are nested under `name`."""
    return field(metadata={"component": name, "type": component_type})


def stored_members(name: str, get_type: Callable[[str], type]) -> Any:
    """A dictionary of such dataclasses. The names of each one's tables start with its key."""
    return field(metadata={"members": name, "get_type": get_type})


def serialize(instance: Any) -> tuple[Tables, Scalars]:
    tables: Tables = {}
    scalars: Scalars = {}
    for declared in fields(instance):
        value = getattr(instance, declared.name)
        match dict(declared.metadata):
            case {"table": name} if value is not None:
                tables[name] = value
            case {"scalar": name}:
                scalars[name] = value
            case {"component": name} if value is not None:
                component_tables, scalars[name] = serialize(value)
                tables |= component_tables
            case {"members": name}:
                scalars[name] = {}
                for key, member in value.items():
                    member_tables, scalars[name][key] = serialize(member)
                    tables |= {f"{key}_{table}": rows for table, rows in member_tables.items()}
    return tables, scalars


def deserialize[T](instance_type: type[T], tables: Mapping[str, Relation], scalars: Mapping[str, Any]) -> T:
    values: dict[str, Any] = {}
    for declared in fields(instance_type):  # type: ignore[arg-type]
        match dict(declared.metadata):
            case {"table": name}:
                values[declared.name] = tables.get(name)
            case {"scalar": name}:
                values[declared.name] = scalars[name]
            case {"component": name, "type": component_type}:
                values[declared.name] = (
                    deserialize(component_type, tables, scalars[name]) if name in scalars else None
                )
            case {"members": name, "get_type": get_type}:
                values[declared.name] = {
                    key: deserialize(get_type(key), _select_prefixed(tables, f"{key}_"), member_scalars)
                    for key, member_scalars in scalars[name].items()
                }
    return instance_type(**values)


def _select_prefixed(tables: Mapping[str, Relation], prefix: str) -> Tables:
    return {name.removeprefix(prefix): rows for name, rows in tables.items() if name.startswith(prefix)}
