"""An engine's third layer: creates, replaces, locks and drops permanent tables and models' schemas."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence

from ..compiler import Sql
from .catalog import Catalog


class Definition(Sql):
    """A CREATE statement with its parts, so that an engine can replace the object in place."""

    kind: str
    name: Sql
    body: Sql

    @classmethod
    def create(cls, kind: str, name: Sql, body: Sql) -> Definition:
        new = cls(f"CREATE {kind} {name} AS\n{body}")
        new.kind, new.name, new.body = kind, name, body
        return new


class Publisher(Catalog):
    def create_table(self, table: Sql, query: Sql, *, replacing: bool) -> None:
        verb = Sql("CREATE OR REPLACE" if replacing else "CREATE")
        self.execute(t"{verb} TABLE {table} AS {query}")

    def replace_table(self, table: Definition) -> None:
        """Replaces a table of a model's schema, in one step."""
        self.create_table(table.name, table.body, replacing=True)

    def copy_table(self, schema: str, name: str, copy: str) -> None:
        """Copies a table within its schema, with the same privileges."""
        rows = self.sql.select_all(self.sql.quote_name(schema, name))
        self.create_table(self.sql.quote_name(schema, copy), rows, replacing=False)

    def restrict_privileges(self, schema: str, reference_tables: Mapping[str, str]) -> None:
        """Revokes from each key of `reference_tables` the privileges that its value lacks."""

    def publish(
        self,
        schema: str,
        tables: Mapping[str, Sql],
        statements: Iterable[Sql],
        *,
        exists: bool,
        preserved: Collection[str] = (),
    ) -> None:
        """Leaves `schema` with only `tables`, what `statements` create, and the `preserved` objects."""
        if exists:
            self.drop_objects(schema, set(self.list_objects(schema)) - set(preserved))
        else:
            self.execute(t"CREATE SCHEMA {schema:name}")
        self._fill_schema(schema, tables, statements)

    def _fill_schema(self, schema: str, tables: Mapping[str, Sql], statements: Iterable[Sql]) -> None:
        for name, rows in tables.items():
            self.create_table(self.sql.quote_name(schema, name), rows, replacing=False)
        for statement in statements:
            self.execute(statement)

    def rename_schema(
        self, schema: str, new_schema: str, tables: Sequence[str], statements: Iterable[Sql]
    ) -> None:
        """Moves a model's tables to a new schema, where `statements` recreate its other objects."""
        rows = {name: self.sql.select_all(self.sql.quote_name(schema, name)) for name in tables}
        exists = new_schema.lower() in map(str.lower, self.list_schemas())
        self.publish(new_schema, rows, statements, exists=exists)
        self._redirect_views(schema, new_schema)
        self.drop_schema(schema)

    def _redirect_views(self, schema: str, new_schema: str) -> None:
        """Makes the user's views of one schema read the other, while both exist."""

    def drop_schema(self, schema: str) -> None:
        self.execute(t"DROP SCHEMA {schema:name} CASCADE")

    @abstractmethod
    def drop_objects(self, schema: str, names: Collection[str]) -> None:
        """Drops those of a model's tables, views and macros, named as by `list_objects`, that exist."""

    def lock_schema(self, schema: str) -> None:
        """Waits for a model's readers, and blocks new ones until the transaction ends."""

    def lock_destination(self, table: Sql) -> None:
        """Blocks other jobs' appends to `table`, which may not exist yet, until the transaction ends."""
