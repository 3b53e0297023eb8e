"""Stores the result of the migrations, for all versions of a model at once."""

from collections import Counter

from ..compiler import Sql
from ..deploy.postgres_privacy import build_row_security_statements
from ..deploy.versions import VERSION_VIEWS
from ..engines import Engine
from . import migrations
from .format import StoredVersion
from .history import History
from .schema import ModelSchema


def upgrade_schema(schema: ModelSchema, history: History) -> History:
    """Returns the new history, or `history` itself if no version needs it. The schema must be locked."""
    engine, sql = schema.engine, schema.engine.sql
    versions = [schema.get_current(history.current), *map(schema.get_kept, history.kept)]
    if not any(version.needs_migration for version in versions):
        return history
    current, *past = map(migrations.migrate_info, history.rows)
    upgraded = History(current, past)
    targets = [schema.get_current(current), *map(schema.get_kept, upgraded.kept)]
    models = [version.load(engine) for version in versions]
    statements = list(schema.build_statements(models[0], upgraded))
    queries: dict[str, Sql] = {}
    with engine.enter_stage("saving"), engine.scope_temp_tables():
        for version, target, fitted in zip(versions, targets, models, strict=True):
            if not version.needs_migration:
                continue
            private_names = fitted.predictor.list_private_tables()
            # Rows that row security hides would be lost.
            engine.check_rows_visible(list(map(version.qualify, version.table_names)))
            for name, rows in fitted.tables.items():
                # With transactions, publishing replaces the tables that these rows come from.
                copy = engine.materialize(name, sql.select_all(rows)) if sql.has_transactional_ddl else rows
                queries[target.table_names[name]] = sql.select_all(copy)
            if sql.has_row_security:
                _rename_in_place(engine, version)
                statements += build_row_security_statements(private_names, target.tables)
        if not sql.has_transactional_ddl:
            # An interrupted upgrade may have left some of them.
            engine.drop_objects(schema.name, queries.keys() & engine.list_objects(schema.name))
        preserved = {*targets[0].table_names.values(), *schema.list_kept_objects(upgraded)} - queries.keys()
        engine.publish(schema.name, queries, statements, exists=True, preserved=preserved)
        new_views = () if migrations.has_version_history(history.current) else VERSION_VIEWS
        schema.restrict_privileges(upgraded, new_views)
    return upgraded


def _rename_in_place(engine: Engine, version: StoredVersion) -> None:
    """Gives the old tables and columns their new names, so that grants and users' views follow them."""
    for mappings in migrations.list_table_mappings(version.info):
        existing = set(engine.list_objects(version.schema))
        readers = Counter(mapping.source for mapping in mappings.values())
        # Of the tables that one is split into, the first is renamed and the others are copies.
        for name, mapping in reversed(mappings.items()):
            if name + version.suffix in existing:
                continue
            readers[mapping.source] -= 1
            if readers[mapping.source]:
                engine.copy_table(version.schema, mapping.source + version.suffix, name + version.suffix)
            else:
                engine.execute(
                    t"ALTER TABLE {version.qualify(mapping.source)} RENAME TO {name + version.suffix:name}"
                )
        for name, mapping in mappings.items():
            columns = engine.get_column_types(table := version.qualify(name))
            for new, old in mapping.columns.items():
                if old in columns and new not in columns:
                    engine.execute(t"ALTER TABLE {table} RENAME {old:name} TO {new:name}")
                    columns[new] = columns.pop(old)
