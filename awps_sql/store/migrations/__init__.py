"""The only package that knows older formats. Each module migrates one format to the next.

A migration is a pure function of an `info` row, and its tables are SELECTs over the old ones. So reading an
old model writes nothing.
"""

from typing import Any

from ...compiler import Dialect
from ...pipeline.stored_fields import Tables
from . import format_1, format_2
from .format_1 import add_missing_columns
from .format_2 import list_views
from .table_mapping import TableMapping

__all__ = ["add_missing_columns", "list_views"]

_INFO_MIGRATIONS = {1: format_1.migrate_info, 2: format_2.migrate_info}
# Formats 1 and 2 have the same tables.
_TABLE_MIGRATIONS = {2: format_2.map_tables}


def migrate_info(info: dict[str, Any]) -> dict[str, Any]:
    """The row in the current format."""
    while migrate := _INFO_MIGRATIONS.get(info["format_version"]):
        info = migrate(info)
    return info


def list_table_mappings(info: dict[str, Any]) -> list[dict[str, TableMapping]]:
    """For each migration of this version that changes tables, the new ones by name."""
    steps = []
    while migrate := _INFO_MIGRATIONS.get(info["format_version"]):
        if map_tables := _TABLE_MIGRATIONS.get(info["format_version"]):
            steps.append(map_tables(info))
        info = migrate(info)
    return steps


def migrate_tables(sql: Dialect, info: dict[str, Any], tables: Tables) -> Tables:
    for mappings in list_table_mappings(info):
        tables = {name: mapping.select(sql, tables[mapping.source]) for name, mapping in mappings.items()}
    return tables


def list_tables(info: dict[str, Any]) -> list[str]:
    """The tables that a version of an older format has stored."""
    return format_2.list_tables(format_1.migrate_info(info) if info["format_version"] == 1 else info)


def has_version_history(info: dict[str, Any]) -> bool:
    """Whether the schema that stores this `info` has `past_versions` and its views."""
    return info["format_version"] > 1
