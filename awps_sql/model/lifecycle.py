"""Lists a stored model's versions, and makes new ones by a refit or a copy."""

from typing import Any

from ..deploy.versions import VERSION_COLUMNS, add_source_column
from ..engines import Engine
from ..errors import ModelError
from ..related.tables import RelatedConfig
from ..sources import FileOptions
from ..store import catalog
from ..training.fit import FitConfig
from ..training.roles import ColumnRoles
from .handle import ModelHandle
lazy from ..output.copy import restore_model, serialize_model


def list_versions(model: ModelHandle) -> list[dict[str, Any]]:
    with model.engine.open_transaction():
        _, history = catalog.open_history(model.engine, model.stored_info["name"])
    rows = (add_source_column(info) | {"is_current": info is history.current} for info in history.versions)
    return [{column: row[column] for column in VERSION_COLUMNS} for row in rows]


def build_refit_config(model: ModelHandle, source: Any) -> FitConfig:
    with model.open_transaction():
        info = model.info
    recipe = info["recipe"]
    if source is None and (source := recipe["source"]) is None:
        raise ModelError(
            f'the model "{model.name}" has no recorded source, as it was fitted on a frame or came from an'
            " export: give refit the rows to learn from"
        )
    # Scored rows keep their meaning only if the positive class stays the same.
    roles = ColumnRoles(**recipe["roles"] | {"positive": info["positive_class"]})
    related = RelatedConfig.deserialize(recipe["related"]) if "related" in recipe else None
    return FitConfig(source, roles, model.fitted.method, FileOptions(**recipe["files"]), related)


def copy_model(
    model: ModelHandle, target: Engine, new_name: str | None, *, replacing: bool, with_training_rows: bool
) -> str:
    """Returns the copy's name."""
    with model.open_transaction():
        serialized = serialize_model(
            model.engine, model.fitted, model.stored_info, target.sql, with_training_rows=with_training_rows
        )
    name = serialized.info["name"] if new_name is None else new_name
    restore_model(target, serialized, name, replacing=replacing)
    return name
