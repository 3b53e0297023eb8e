"""Copies a model into another database, of any engine."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from ..compiler import Dialect, Sql
from ..engines import Engine
from ..pipeline import EagerRunner
from ..pipeline.views import ViewBuilder
from ..related.sources import validate_tables
from ..scoring.fitted import FittedModel
from ..store import catalog, changes
from ..store.format import Info
from .export import build_portable_info, select_shared_tables
from .literal_rows import read_literal_rows

_ROWS_PER_STATEMENT = 10_000


@dataclass(frozen=True)
class SerializedModel:
    fitted: FittedModel
    info: Info
    # The SELECTs that together give each table's rows.
    tables: Mapping[str, list[Sql]]


def serialize_model(
    engine: Engine, fitted: FittedModel, info: Info, sql: Dialect, *, with_training_rows: bool
) -> SerializedModel:
    tables = {}
    for name, table in select_shared_tables(engine, fitted, info, with_training_rows).items():
        rows = read_literal_rows(engine, sql, table)
        tables[name] = [batch.select() for batch in rows.split_batches(_ROWS_PER_STATEMENT) or [rows]]
    return SerializedModel(fitted, build_portable_info(info), tables)


def restore_model(engine: Engine, model: SerializedModel, name: str, *, replacing: bool) -> None:
    """Stores it as a fit would: atomically, and as the next version of a model of that name."""
    run, info = EagerRunner(engine), model.info | {"name": name}
    with engine.open_transaction():
        changes.validate_writable(engine, name, replacing=replacing)
        # A DuckDB file may be new, and its macros find their tables when they run.
        if model.fitted.related and engine.is_server:
            validate_tables(engine, model.fitted.related)
        if info["model_id"] in _list_model_ids(engine, name):
            info |= {"model_id": str(uuid.uuid4())}
        with engine.create_staging_schema():
            tables = {
                table: run.union(table, [run.materialize_query(table, query) for query in queries])
                for table, queries in model.tables.items()
            }
            fitted = model.fitted.relocate(ViewBuilder.create_inline(run), tables)
            changes.save(engine, fitted, info, replacing=replacing)


def _list_model_ids(engine: Engine, name: str) -> list[str]:
    """The versions of one model must have different ids."""
    schema = catalog.find_schema(engine, name)
    if schema is None or engine.is_abandoned(schema):
        return []
    with engine.open_rollback_savepoint():
        return [info["model_id"] for info in catalog.open_history(engine, name)[1].rows]
