"""A model's schema as the target of a change: locks it, and publishes versions in it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..compiler import Sql
from ..deploy.duckdb_macros import list_macro_names
from ..deploy.postgres_function import list_function_names
from ..deploy.schema import build_schema_statements
from ..deploy.versions import PAST_VERSIONS, VERSION_VIEWS, define_past_versions
from ..engines import Engine
from ..errors import ModelError
from ..scoring.fitted import FittedModel, list_view_names
from ..sources.source import format_names
from .catalog import open_history
from .format import Info, StoredVersion, read_method
from .history import History
from .migrations import has_version_history


@dataclass(frozen=True)
class ModelSchema:
    engine: Engine
    name: str

    def get_current(self, info: Info) -> StoredVersion:
        return StoredVersion(self.engine.sql, self.name, info)

    def get_kept(self, info: Info) -> StoredVersion:
        return StoredVersion(self.engine.sql, self.name, info, is_kept=True)

    def list_kept_tables(self, history: History) -> dict[str, str]:
        """Each table of the kept versions -> the name that it has in a current version."""
        return {
            stored: name for info in history.kept for name, stored in self.get_kept(info).table_names.items()
        }

    def list_kept_objects(self, history: History) -> set[str]:
        """Where a fit has views of its own, they stay with its tables, since a scorer may be reading them."""
        infos = [] if self.engine.sql.has_transactional_ddl else history.kept
        views = (self.get_kept(info).view_names.values() for info in infos)
        return set(self.list_kept_tables(history)).union(*views)

    def list_foreign_objects(self, history: History) -> set[str]:
        """What the user has put in the schema."""
        info, current = history.current, self.get_current(history.current)
        own = {"info", *current.table_names.values(), *current.view_names, *current.view_names.values()}
        own |= {*self.list_kept_objects(history), *list_function_names()}
        own |= {f"table macro {name}" for name in list_macro_names(read_method(info))}
        own |= {PAST_VERSIONS, *VERSION_VIEWS} if has_version_history(info) else set()
        if not self.engine.sql.has_transactional_ddl:
            # An interrupted switch may have left the views of another method.
            own |= {name for old in history.past for name in list_view_names(read_method(old))}
        return set(self.engine.list_objects(self.name)) - own - self.engine.list_orphaned_objects(self.name)

    def build_statements(self, fitted: FittedModel, history: History) -> Iterable[Sql]:
        relocated = self.get_current(history.current).relocate(fitted)
        return build_schema_statements(self.engine.sql, relocated, self.name, history.current, history.past)

    def publish(
        self, fitted: FittedModel, before: History | None, after: History, tables: Mapping[str, Sql]
    ) -> None:
        """Makes `after.current` the current version. `tables` are copied in, unless they are in place.

        No version is removed until the switch has been made.
        """
        engine, info, final = self.engine, after.current, after.prune_versions()
        names = self.get_current(info).table_names
        # A kept version stays in `past_versions` until it has become current.
        restored = [old for old in (before.past if before else ()) if old["version"] == info["version"]]
        interim = History(info, after.past + restored)
        preserved = self.list_kept_objects(interim) | (set() if tables else set(names.values()))
        statements = self.build_statements(fitted, interim)
        with engine.enter_stage("saving"):
            if before and engine.sql.has_transactional_ddl and before.current in final.kept:
                for name, copy in self.get_kept(before.current).table_names.items():
                    engine.copy_table(self.name, name, copy)
            queries = {names[name]: engine.sql.select_all(rows) for name, rows in tables.items()}
            exists = self.name in engine.list_schemas()
            engine.publish(self.name, queries, statements, exists=exists, preserved=preserved)
            if before:
                self.write_past_versions(interim, final)
                self.restrict_privileges(final)

    def write_past_versions(self, before: History, after: History) -> None:
        """Then drops the tables of the versions that are no longer kept."""
        if before.past != after.past:
            self.engine.replace_table(
                define_past_versions(self.engine.sql, self.name, after.current, after.past)
            )
        current = self.get_current(after.current)
        in_use = {*current.table_names.values(), *current.view_names.values(), *self.list_kept_objects(after)}
        if unused := self.list_kept_objects(before) - in_use:
            self.engine.drop_objects(self.name, unused)

    def restrict_privileges(self, history: History, new_views: Iterable[str] = ()) -> None:
        """No object of a past version is more readable than its counterpart in the current one."""
        counterparts = self.list_kept_tables(history) | dict.fromkeys((PAST_VERSIONS, *new_views), "info")
        self.engine.restrict_privileges(self.name, counterparts)


def open_schema(engine: Engine, name: str) -> tuple[ModelSchema, History]:
    """Fails if dropping the schema would lose an object of the user's."""
    schema_name, history = open_history(engine, name)
    schema = ModelSchema(engine, schema_name)
    if foreign := sorted(schema.list_foreign_objects(history)):
        raise ModelError(
            f'the schema "{schema_name}" also holds your {format_names(foreign)}: move that out first'
        )
    return schema, history


def lock_schema(engine: Engine, name: str) -> tuple[ModelSchema, History]:
    engine.check_may_write()
    with engine.open_rollback_savepoint():
        schema, _ = open_schema(engine, name)
    engine.lock_schema(schema.name)
    # Another job may have changed it before the lock was acquired.
    return open_schema(engine, name)
