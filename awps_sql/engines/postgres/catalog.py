"""PostgreSQL's catalog."""

from collections.abc import Sequence

from ...compiler import Sql
from ...errors import DatabaseError
from ..catalog import Catalog
from .session import PostgresSession


class PostgresCatalog(PostgresSession, Catalog):
    def get_relation_kind(self, parts: Sequence[str]) -> str | None:
        if len(parts) > 3:
            return None
        database, schema, name = [None, None, *parts][-3:]
        rows = self.query_catalog("relations", database=database, schema=schema, name=name)
        return None if not rows else "view" if rows[0]["is_view"] else "table"

    def get_definition(
        self, parts: Sequence[str], within: Sequence[str]
    ) -> tuple[list[str], list[str]] | None:
        if not self.get_relation_kind(parts):
            return None
        schema, name = [None, *parts][-2:]
        rows = self.query_catalog("definition", schema=schema, name=name)[0]
        return rows["full_name"], rows["sources"]

    def list_schemas(self) -> list[str]:
        return [row["nspname"] for row in self.fetch_rows(t"SELECT nspname FROM pg_catalog.pg_namespace")]

    def list_objects(self, schema: str) -> list[str]:
        return [row["name"] for row in self.query_catalog("objects", schema=schema)]

    def may_read(self, schema: str, table: str) -> bool:
        return any(
            row["name"] == table and row["is_readable"]
            for row in self.query_catalog("objects", schema=schema)
        )

    def check_rows_visible(self, tables: Sequence[Sql]) -> None:
        for table in tables:
            if self.fetch_rows(t"SELECT 1 WHERE row_security_active({str(table)})"):
                raise DatabaseError("only the role that owns a model may read its keys and training rows")
