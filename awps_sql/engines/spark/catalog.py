"""Spark's catalog."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

from ...compiler import Sql
from ..catalog import Catalog
from ..references import find_schema_qualifiers
from .session import SparkSqlSession

# The objects that a fit writes before it switches the view `info`.
_UNPUBLISHED_NAME = re.compile(r"\w+__[0-9a-f]{8}|past_versions")


class SparkCatalog(SparkSqlSession, Catalog):
    def get_relation_kind(self, parts: Sequence[str]) -> str | None:
        catalog, name = self.connection.catalog, str(self.sql.quote_name(*parts))
        # Raised for a text that cannot be a table's name, such as a SELECT.
        with suppress(self._errors.AnalysisException):
            if catalog.tableExists(name):
                return "view" if catalog.getTable(name).tableType in ("VIEW", "TEMPORARY") else "table"
        return None

    def get_definition(
        self, parts: Sequence[str], within: Sequence[str]
    ) -> tuple[list[str], list[str]] | None:
        if not self.get_relation_kind(parts):
            return None
        name, sources = self.sql.quote_name(*parts), []
        # Raised for a view whose table is gone.
        with suppress(self._errors.AnalysisException):
            sources += [
                unquote(file).removeprefix("file:") for file in self.connection.table(name).inputFiles()
            ]
            sources += filter(None, [self._get_view_text(name)])
        table = self.connection.catalog.getTable(name)
        return [part.lower() for part in (*(table.namespace or []), table.name)], sources

    def list_schemas(self) -> list[str]:
        return [row[0] for row in self._fetch_tuples(Sql("SHOW SCHEMAS"))[1]]

    def list_objects(self, schema: str) -> list[str]:
        rows = self.fetch_rows(t"SHOW TABLES IN {schema:name}")
        functions = self.fetch_rows(t"SHOW USER FUNCTIONS IN {schema:name}")
        # A temporary function belongs to no schema, and has a bare name.
        names = [row["function"].rpartition(".") for row in functions]
        permanent_functions = [f"function {name}" for qualifier, _, name in names if qualifier]
        return [row["tableName"] for row in rows if not row["isTemporary"]] + permanent_functions

    def list_orphaned_objects(self, schema: str) -> set[str]:
        return {name for name in self.list_objects(schema) if _UNPUBLISHED_NAME.fullmatch(name)}

    def is_abandoned(self, schema: str) -> bool:
        return all(map(_UNPUBLISHED_NAME.fullmatch, self.list_objects(schema)))

    def _list_views(self, schema: str) -> list[str]:
        rows = self.fetch_rows(t"SHOW VIEWS IN {schema:name}")
        return [row["viewName"] for row in rows if not row["isTemporary"]]

    def _list_dependent_views(self, schema: str) -> list[str]:
        """The permanent views outside `schema` that reference it."""
        database, objects = self.connection.catalog.currentCatalog(), self.list_objects(schema)
        return [
            f"{other_schema}.{view}"
            for other_schema in self.list_schemas()
            if not other_schema.startswith("awps_")
            for view in self._list_views(other_schema)
            if find_schema_qualifiers(
                self._get_view_text(self.sql.quote_name(other_schema, view)),
                "spark",
                database,
                schema,
                objects,
            )
        ]

    def _get_view_text(self, name: Sql) -> str:
        described = self._fetch_tuples(self.sql.render(t"DESCRIBE TABLE EXTENDED {name}"))[1]
        return next((row[1] for row in described if row[0] == "View Text"), "")
