"""Finds the table that scored rows go into, and writes a new one or a replacement."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..compiler import Sql
from ..engines import Engine
from ..errors import ExistsError, OptionError
from ..store import catalog
from . import overwriting


@dataclass(frozen=True)
class Destination:
    table: Sql
    # As the user wrote it.
    name: str
    exists: bool


def find_destination(
    engine: Engine, into: str, inputs: Mapping[str, Any], *, replacing: bool, appending: bool
) -> Destination:
    engine.check_may_write()
    parts = [into] if engine.get_relation_kind([into]) else engine.sql.parse_table_name(into) or [into]
    if len(parts) > 1 and parts[-2].lower().startswith(catalog.SCHEMA_PREFIX):
        schema = catalog.find_schema(engine, catalog.get_model_name(parts[-2]))
        if schema and catalog.read_info(engine, schema):
            raise OptionError(f'"{into}" is inside a model\'s schema: choose another schema')
    engine.lock_destination(table := engine.sql.quote_name(*parts))
    kind = engine.get_relation_kind(parts)
    if kind == "view":
        raise ExistsError(f'"{into}" is a view: choose another name')
    # An append loses nothing, and its source may read the scored rows.
    if kind and not appending:
        overwriting.check_table(engine, into, inputs)
        if not replacing:
            raise ExistsError(
                f'the table "{into}" exists: pass --replace or --append (in Python, replace=True)'
            )
    return Destination(table, into, exists=kind is not None)


def write_table(engine: Engine, query: Sql, destination: Destination) -> int:
    """Returns the number of rows written."""
    engine.create_table(destination.table, query, replacing=destination.exists)
    return engine.count_rows(destination.table)
