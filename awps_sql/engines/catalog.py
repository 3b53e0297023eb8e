"""An engine's second layer: what the database contains. Nothing here writes."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from ..compiler import Sql
from .session import Session


class Catalog(Session):
    @abstractmethod
    def get_relation_kind(self, parts: Sequence[str]) -> str | None:
        """ "table" or "view" for a name that exists. The lookup never aborts a transaction."""

    @abstractmethod
    def get_definition(
        self, parts: Sequence[str], within: Sequence[str]
    ) -> tuple[list[str], list[str]] | None:
        """A table's or view's full name, and the SELECTs, tables and files that its rows come from.

        `within` is the full name of the view that references it, if one does.
        """

    @abstractmethod
    def list_schemas(self) -> list[str]: ...

    @abstractmethod
    def list_objects(self, schema: str) -> list[str]:
        """Everything in a schema: tables and views by name, and the rest as in "sequence ids"."""

    def query_catalog(self, stage: str, **values: Any) -> list[dict[str, Any]]:
        return self.fetch_rows(self.sql.render_engine_stage(stage, **values))

    def list_orphaned_objects(self, schema: str) -> set[str]:
        """The objects that a failed fit may have left in a model's schema."""
        return set()

    def is_abandoned(self, schema: str) -> bool:
        """Whether a schema holds only what a first fit or a rename left there when it was killed."""
        return False

    def list_database_files(self) -> list[str]:
        """The files on the user's machine that hold the open databases."""
        return []

    def may_read(self, schema: str, table: str) -> bool:
        return True

    def check_rows_visible(self, tables: Sequence[Sql]) -> None:
        """Raises if row security hides the rows of any of `tables` from this role."""

    def check_schema_name(self, schema: str) -> None:
        """Raises if this engine could not create or refer to `schema`."""
        self.sql.check_schema_name(schema)
