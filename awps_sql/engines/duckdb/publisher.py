"""DuckDB's writes to permanent objects."""

import re
from collections.abc import Collection
from typing import Any

import duckdb

from ...compiler import Sql
from ...errors import DatabaseError, warn
from ..publisher import Publisher
from ..references import find_schema_qualifiers
from .catalog import DuckDBCatalog


class DuckDBPublisher(DuckDBCatalog, Publisher):
    def drop_objects(self, schema: str, names: Collection[str]) -> None:
        for entry in self.query_catalog("objects", schema=schema):
            if entry["name"] in names:
                name = self.sql.quote_name(schema, entry["name"].removeprefix("table macro "))
                self.execute(t"DROP {Sql(entry['kind'] or 'MACRO TABLE')} {name}")

    def drop_schema(self, schema: str) -> None:
        """CASCADE fails at COMMIT on a table that this transaction created."""
        self.drop_objects(schema, self.list_objects(schema))
        super().drop_schema(schema)

    def lock_destination(self, table: Sql) -> None:
        """DuckDB has no locks, but aborts the later of two transactions that change one catalog entry."""
        entry = self._find_entry(self.sql.parse_table_name(table) or [table])
        if entry and entry["is_native_table"]:
            try:
                self.execute(t"COMMENT ON TABLE {table} IS {entry['comment']}")
            except duckdb.TransactionException:
                raise DatabaseError(
                    f"another connection is writing to {table}, so nothing was written: try again"
                ) from None

    def _redirect_views(self, schema: str, new_schema: str) -> None:
        """DuckDB cannot rename a schema, and stores a view as text."""
        database = self.fetch_rows(t"SELECT current_database() AS db")[0]["db"]
        objects = self.list_objects(new_schema)
        for dependent in self.query_catalog("dependents", schema=schema, new_schema=new_schema):
            text, name = dependent["definition"], dependent["name"]
            spans = find_schema_qualifiers(text, "duckdb", database, schema, objects)
            for start, end in reversed(spans):
                text = text[:start] + self.sql.quote_name(new_schema) + text[end:]
            if spans and dependent["is_view"]:
                self._replace_view(dependent, text)
            elif spans:
                warn(f'Your macro "{name}" still names the schema "{schema}", now "{new_schema}".')

    def _replace_view(self, view: dict[str, Any], definition: str) -> None:
        """Keeps its comments."""
        name = self.sql.quote_name(view["db"], view["schema"], view["name"])
        in_view = t"database_name = {view['db']} AND table_oid = {view['oid']}"
        columns = self.fetch_rows(t"FROM duckdb_columns() WHERE {in_view} AND comment IS NOT NULL")
        # The stored text omits the schema `main`, which need not be the current one.
        after_name = re.sub(r'^CREATE (TEMP )?VIEW ("[^"]*"|[^" ])+', "", definition)
        kind = Sql("TEMP VIEW" if view["db"] == "temp" else "VIEW")
        self.execute(t"CREATE OR REPLACE {kind} {name}{Sql(after_name)}")
        self.execute(t"COMMENT ON VIEW {name} IS {view['comment']}")
        for column in columns:
            self.execute(t"COMMENT ON COLUMN {name}.{column['column_name']:name} IS {column['comment']}")
