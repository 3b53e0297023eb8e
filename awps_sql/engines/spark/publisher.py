"""Spark's writes to permanent objects. With no transactions, their order keeps a model readable."""

import threading
from collections.abc import Collection, Iterable, Mapping, Sequence

from ...compiler import Sql, as_subquery
from ...errors import DatabaseError
from ..publisher import Definition, Publisher
from .catalog import SparkCatalog
from .table_swap import swap_table

# Spark has no locks. These serialize the threads of one process.
_TABLE_LOCKS: dict[str, threading.RLock] = {}


class SparkPublisher(SparkCatalog, Publisher):
    def create_table(self, table: Sql, query: Sql, *, replacing: bool) -> None:
        if replacing:
            swap_table(self, table, query)
        else:
            super().create_table(table, query, replacing=False)

    def replace_table(self, table: Definition) -> None:
        """CREATE OR REPLACE would drop the view first, and a reader could find none."""
        exists = self.connection.catalog.tableExists(str(table.name))
        self.execute(t"{Sql('ALTER' if exists else 'CREATE')} VIEW {table.name} AS {table.body}")

    def publish(
        self,
        schema: str,
        tables: Mapping[str, Sql],
        statements: Iterable[Sql],
        *,
        exists: bool,
        preserved: Collection[str] = (),
    ) -> None:
        """Writes the new model next to the old one, which stays in use until the view `info` is switched."""
        sql, views = self.sql, {view.name: view for view in statements if isinstance(view, Definition)}
        info_index = list(views).index(sql.quote_name(schema, "info"))
        if not exists:
            self.execute(t"CREATE SCHEMA {schema:name}")
        old = set(self.list_objects(schema))
        if "info" not in old:
            # What a killed rename left may have the names that are about to be written.
            self.drop_objects(schema, old)
            old = set()
        try:
            self._fill_schema(schema, tables, ())
            for view in list(views.values())[:info_index]:
                self.replace_table(view)
        except BaseException:
            if exists:
                self.drop_objects(schema, set(self.list_objects(schema)) - old)
            else:
                self.drop_schema(schema)
            raise
        if old:
            self._tie_views_to_info(schema, old, views)
        for view in list(views.values())[info_index:]:
            self.replace_table(view)
        self.drop_objects(
            schema, {name for name in old - set(preserved) if sql.quote_name(schema, name) not in views}
        )

    def _tie_views_to_info(self, schema: str, objects: set[str], views: Mapping[Sql, Definition]) -> None:
        """Makes the public views switch with `info`: its `model_id` selects one of the two fits' rows."""

        def list_names(query: Sql) -> list[str]:
            return [*self.get_column_types(as_subquery(query))]

        sql, info = self.sql, self.sql.quote_name(schema, "info")
        [current] = self.fetch_rows(t"SELECT model_id FROM {info}")
        suffix = sql.get_fit_suffix(current["model_id"])
        is_old = sql.render(t"(SELECT max(model_id) FROM {info}) = {current['model_id']}")
        for name in sorted(name for name in objects if name + suffix in objects):
            old, new = (
                sql.select_all(sql.quote_name(schema, name + suffix)),
                views.get(sql.quote_name(schema, name)),
            )
            if new and new.body == old:
                continue
            rows = f"{old} WHERE {is_old}"
            if new and list_names(old) == list_names(new.body):
                rows += f" UNION ALL {new.body} WHERE NOT {is_old}"
            self.replace_table(Definition.create("VIEW", sql.quote_name(schema, name), Sql(rows)))

    def rename_schema(
        self, schema: str, new_schema: str, tables: Sequence[str], statements: Iterable[Sql]
    ) -> None:
        """The user's views are not rewritten: a view's semantics depend on the session that made it."""
        if dependents := self._list_dependent_views(schema):
            raise DatabaseError(
                f"Spark cannot point a view at a new name, so nothing was changed: {', '.join(dependents)}"
                " would stop working. Drop them, rename, and make them again"
            )
        super().rename_schema(schema, new_schema, tables, statements)

    def drop_objects(self, schema: str, names: Collection[str]) -> None:
        views = self._list_views(schema) if names else []
        for name in sorted(names):
            kind = Sql("VIEW" if name in views else "TABLE")
            self.execute(t"DROP {kind} IF EXISTS {self.sql.quote_name(schema, name)}")

    def lock_schema(self, schema: str) -> None:
        """Blocks the other writers of this process. Readers need no lock."""
        self.lock_destination(self.sql.quote_name(schema))

    def lock_destination(self, table: Sql) -> None:
        parts = self.sql.parse_table_name(table) or [table]
        # Keyed by the unqualified name, which is the same however the table is qualified.
        self.cleanup.enter_context(_TABLE_LOCKS.setdefault(parts[-1].lower(), threading.RLock()))
        if self.get_relation_kind(parts):
            # A session caches a table's files, and would miss those that another has added.
            self.execute(t"REFRESH TABLE {table}")
