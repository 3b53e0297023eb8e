"""DuckDB's catalog."""

import re
from collections.abc import Sequence
from itertools import product
from typing import Any

from ...errors import DatabaseError
from ..catalog import Catalog
from .session import DuckDBSession


class DuckDBCatalog(DuckDBSession, Catalog):
    def get_relation_kind(self, parts: Sequence[str]) -> str | None:
        entry = self._find_entry(parts)
        return None if not entry else "view" if entry["query"] else "table"

    def get_definition(
        self, parts: Sequence[str], within: Sequence[str]
    ) -> tuple[list[str], list[str]] | None:
        # Listing the macros takes 40 ms.
        entry = self._find_entry(parts, within) or self._find_entry(parts, within, include_macros=True)
        if not entry:
            return None
        query = re.sub(r'^CREATE ("[^"]*"|[^"])*? AS ', "", entry["query"] or "")
        return [entry["db"], entry["schema"], entry["name"]], [query] if query else []

    def _find_entry(
        self, parts: Sequence[str], within: Sequence[str] = (), *, include_macros: bool = False
    ) -> dict[str, Any] | None:
        """The table, view or table macro that a name resolves to."""
        entries = self.query_catalog("entries", name=parts[-1].lower(), include_macros=include_macros)
        # A view looks for names in its own schema first, and then in its own database.
        for scope, entry in product((within[:2], within[:1], ()), entries):
            qualifiers = [part.lower() for part in (*scope, *parts[:-1])]
            db, schema = entry["db"].lower(), entry["schema"].lower()
            is_visible = not qualifiers and entry["is_in_search_path"]
            if is_visible or qualifiers in ([db, schema], [schema], [db]):
                return entry
        return None

    def list_schemas(self) -> list[str]:
        query = t"SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database()"
        return [row["schema_name"] for row in self.fetch_rows(query)]

    def list_objects(self, schema: str) -> list[str]:
        return [entry["name"] for entry in self.query_catalog("objects", schema=schema)]

    def list_database_files(self) -> list[str]:
        databases = self.fetch_rows(t"SELECT path FROM duckdb_databases() WHERE path <> ''")
        return [database["path"] + suffix for database in databases for suffix in ("", ".wal")]

    def check_schema_name(self, schema: str) -> None:
        is_current = t"database_name = current_database() AS is_current"
        databases = t"SELECT database_name AS name, readonly, {is_current} FROM duckdb_databases()"
        for database in self.fetch_rows(databases):
            if database["name"].lower() == schema.lower():
                raise DatabaseError(
                    f'the database and the model\'s schema would both be "{schema}": rename one'
                )
            if database["is_current"] and database["readonly"]:
                raise DatabaseError("the database is read-only, so no model can be stored in it")
