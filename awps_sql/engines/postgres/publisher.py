"""PostgreSQL's writes. Objects are replaced in place, which keeps their grants and dependent views."""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import cycle

from ...compiler import Sql
from ...errors import DatabaseError
from ..publisher import Definition, Publisher
from .catalog import PostgresCatalog
from .privileges import copy_privileges, restore_privileges, revoke_extra_privileges


class PostgresPublisher(PostgresCatalog, Publisher):
    def create_table(self, table: Sql, query: Sql, *, replacing: bool) -> None:
        if replacing:
            self._refill_table(table, query)
        else:
            super().create_table(table, query, replacing=False)
        self._analyze(table)

    def _refill_table(self, table: Sql, query: Sql) -> None:
        """Gives `table` the query's rows and columns. The server rejects altering a column in use."""
        sql, rows = self.sql, self.materialize("replacement", query)
        if self.query_catalog("shares_rows", table=str(table)):
            raise DatabaseError(
                f"{table} is a foreign table, or others inherit from it: it cannot be replaced"
            )
        self.execute(t"TRUNCATE {table}")
        old, new = (
            {c["name"]: c for c in self.query_catalog("columns", table=str(t))} for t in (table, rows)
        )
        changes = [sql.render(t"DROP {name:name}") for name in old if name not in new]
        for name, column in new.items():
            if name not in old or old[name]["type"] != column["type"]:
                sql_type = Sql(column["type"] + column["collate_clause"])
                alter, add = t"ALTER {name:name} TYPE {sql_type} USING NULL", t"ADD {name:name} {sql_type}"
                changes.append(sql.render(alter if name in old else add))
        if required := [name for name in old if name not in new and old[name]["has_dependents"]]:
            raise DatabaseError(
                f'the new rows have no column "{required[0]}", which an index, a constraint or a policy of'
                f" {table} needs: nothing was changed"
            )
        if changes:
            self.execute(t"ALTER TABLE {table} {changes}")
        names = [sql.quote_name(name) for name in new]
        self.execute(t"INSERT INTO {table} ({names}) SELECT * FROM {rows}")

    def copy_table(self, schema: str, name: str, copy: str) -> None:
        super().copy_table(schema, name, copy)
        copy_privileges(self, schema, name, copy)

    def restrict_privileges(self, schema: str, reference_tables: Mapping[str, str]) -> None:
        revoke_extra_privileges(self, schema, reference_tables)

    def publish(
        self,
        schema: str,
        tables: Mapping[str, Sql],
        statements: Iterable[Sql],
        *,
        exists: bool,
        preserved: Collection[str] = (),
    ) -> None:
        if exists:
            self._publish_in_place(schema, tables, statements, preserved)
        else:
            super().publish(schema, tables, statements, exists=False)

    def _publish_in_place(
        self,
        schema: str,
        tables: Mapping[str, Sql],
        statements: Iterable[Sql],
        preserved: Collection[str] = (),
    ) -> None:
        """Overwrites the model in a locked schema, except for the tables in `preserved`."""
        sql, old_objects = self.sql, self.query_catalog("objects", schema=schema)
        grants = self.query_catalog("grants", schema=schema)
        old = {
            sql.quote_name(schema, row["name"]): row
            for row in old_objects
            if row["kind"] in ("TABLE", "VIEW") and row["name"] not in preserved
        }
        statements = [
            *(
                Definition.create("TABLE", sql.quote_name(schema, name), rows)
                for name, rows in tables.items()
            ),
            *statements,
        ]
        # Views that read nothing leave the tables free to change.
        for view in (name for name in old if old[name]["kind"] == "VIEW"):
            nulls = [
                sql.render(t"CAST(NULL AS {Sql(c['type'])}){Sql(c['collate_clause'])} AS {c['name']:name}")
                for c in self.query_catalog("columns", table=str(view))
            ]
            self.execute(t"CREATE OR REPLACE VIEW {view} AS SELECT {nulls}")
        new_objects = {(new.kind, new.name) for new in statements if isinstance(new, Definition)}
        for name, row in old.items():
            if (row["kind"], name) not in new_objects:
                self.execute(t"DROP {Sql(row['kind'])} {name}")
        for new in statements:
            if not isinstance(new, Definition):
                self.execute(new)
            elif new.kind == "TABLE":
                exists = new.name in old and old[new.name]["kind"] == "TABLE"
                self.create_table(new.name, new.body, replacing=exists)
            else:
                self._replace_definition(new)
        restore_privileges(self, schema, old_objects, grants)

    def _replace_definition(self, new: Definition) -> None:
        """A view is dropped only if its columns change, and never while a user's view depends on it."""
        try:
            with self._open_savepoint():
                self.execute(Sql(new.replace("CREATE", "CREATE OR REPLACE", 1)))
        except self._psycopg.errors.InvalidTableDefinition:
            self.execute(t"DROP {Sql(new.kind)} {new.name}; {new}")

    def rename_schema(
        self, schema: str, new_schema: str, tables: Sequence[str], statements: Iterable[Sql]
    ) -> None:
        """Grants and views follow the schema. The model's functions contain its name, and are recreated."""
        self.execute(t"ALTER SCHEMA {schema:name} RENAME TO {new_schema:name}")
        self.publish(new_schema, {}, statements, exists=True, preserved=tables)

    def drop_schema(self, schema: str) -> None:
        self.drop_objects(schema, self.list_objects(schema))
        self.execute(t"DROP SCHEMA {schema:name}")

    def drop_objects(self, schema: str, names: Collection[str]) -> None:
        """With no CASCADE, which would also drop the user's own views of the model."""
        rows = [row for row in self.query_catalog("objects", schema=schema) if row["name"] in names]
        for kind in ("FUNCTION", "VIEW", "TABLE"):
            if identities := [Sql(row["identity"]) for row in rows if row["kind"] == kind]:
                self.execute(t"DROP {Sql(kind)} {identities}")

    def lock_schema(self, schema: str) -> None:
        """Locks every table and view, though readers take their locks in any order.

        It waits for one table while it holds none. It then locks the rest, or releases all and retries,
        before any session that it blocks has waited for `deadlock_timeout`.
        """
        objects = sorted(self.query_catalog("objects", schema=schema), key=lambda row: row["name"] != "info")
        tables, views = (
            [self.sql.quote_name(schema, row["name"]) for row in objects if row["kind"] == kind]
            for kind in ("TABLE", "VIEW")
        )
        seconds = t"extract(EPOCH FROM CAST(current_setting('deadlock_timeout') AS INTERVAL)) AS seconds"
        [settings] = self.fetch_rows(t"SELECT {seconds}, current_setting('lock_timeout') AS lock_timeout")
        # Scoring locks `info` first. Waiting for the others in turn finds a long-running reader.
        for first in cycle(name for table in tables for name in (tables[0], table)):
            deadline = time.monotonic() + settings["seconds"] / 2
            with suppress(BlockingIOError), self._open_savepoint():
                self.execute(t"LOCK TABLE {first}")
                milliseconds = int(1000 * (deadline - time.monotonic()) / len(objects))
                self._apply_settings({"lock_timeout": str(max(milliseconds, 1))})
                try:
                    wait = Sql("" if milliseconds > 0 else "NOWAIT")
                    self.execute(t"LOCK TABLE {views + tables} {wait}")
                except self._psycopg.errors.LockNotAvailable:
                    raise BlockingIOError from None
                return self._apply_settings({"lock_timeout": settings["lock_timeout"]})

    def lock_destination(self, table: Sql) -> None:
        self.check_may_store()
        self.check_sees_commits("an append must see the rows that other jobs have added")
        self.query_catalog("lock_destination", table=str(table))
        # Locking a new table refreshes the session's catalog cache, which may lack the table just waited for.
        with self._open_savepoint(keep=False):
            self.execute(t"CREATE TEMPORARY TABLE {self.generate_temp_name('refresh'):name} ()")
