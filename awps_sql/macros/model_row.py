"""The one row in which `awps_fit` returns a model: a list column for each table, and one for the scalars."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..compiler import Relation, Sql
from ..methods.text.model import list_text_attribute_ids
from ..pipeline import Deferred, QueryRunner, Scalar
from ..pipeline.stored_fields import Scalars, Tables, deserialize, serialize
from ..pipeline.views import ViewBuilder
from ..scoring.fitted import FittedModel
from ..store.format import FORMAT_VERSION
from ..store.migrations import model_row as migration
from ..training.any_table import DateTables

_DATE_TABLES = ("date_attributes", "date_styles")
_DERIVED_TABLE = "derived_attributes"


def pack_model_row(
    run: QueryRunner, models: Sequence[FittedModel], dates: DateTables, derived: Relation
) -> list[Sql]:
    sql, columns = run.sql, {name: run.pack_rows(rows) for name, rows in serialize(dates)[0].items()}
    columns[_DERIVED_TABLE] = run.pack_rows(derived)
    for model in models:
        tables, scalars = _serialize_model(model)
        scalar_row = run.inline_query(
            "scalars", sql.render(t"SELECT {sql.alias_columns(_list_deferred(scalars))}")
        )
        is_selected = sql.render(t"method = {model.method.name}")
        for name, rows in {"attributes": model.views["attributes"], **tables, "scalars": scalar_row}.items():
            columns[f"{model.method.name}_{name}"] = run.pack_rows(run.filter_rows(rows, is_selected))
    return sql.alias_columns(columns)


@dataclass(frozen=True)
class ModelRow:
    relation: Relation
    method_name: Scalar[str]
    dates: DateTables
    derived_attributes: Relation
    allows_later_dates: Scalar[bool]

    def read_model(self, run: QueryRunner, prototype: FittedModel) -> FittedModel:
        """`prototype`, with the tables and the deferred scalars that this row holds."""
        method, (tables, scalars) = prototype.method, _serialize_model(prototype)
        row = migration.unpack_scalars(run, self.relation, method.name, _list_deferred(scalars))
        tables = {name: migration.unpack_table(run, self.relation, method.name, name, row) for name in tables}
        scalars = _map_deferred(
            scalars, lambda path, _: Deferred(run.sql.render(t"(SELECT {path:name} FROM {row})"))
        )
        if text := scalars["predictor"].get("text"):
            text["attribute_ids"], text["tag_attribute_ids"] = list_text_attribute_ids(tables["kinds"])
        return FittedModel.deserialize(ViewBuilder.create_inline(run), method, tables, scalars)


def open_model_row(run: QueryRunner) -> ModelRow:
    """The row of the macro's parameter `model`."""
    row = run.materialize(
        "engines/duckdb/fit_macros/model_row",
        default_columns=migration.build_default_columns(run.sql),
        format_version=FORMAT_VERSION,
    )
    dates = {name: run.unpack_rows(name, row, run.sql.quote_name(name)) for name in _DATE_TABLES}
    method_name = Deferred(run.sql.render(t"(SELECT method_name FROM {row})"))
    allows_later_dates = migration.read_allows_later_dates(run.sql, row)
    derived = run.unpack_rows(_DERIVED_TABLE, row, run.sql.quote_name(_DERIVED_TABLE))
    return ModelRow(row, method_name, deserialize(DateTables, dates, {}), derived, allows_later_dates)


def _serialize_model(model: FittedModel) -> tuple[Tables, Scalars]:
    tables, scalars = model.serialize()
    if text := scalars["predictor"].get("text"):
        # The row may be read by a later release, with another tokenizer.
        text["tokenizer_version"] = Deferred(text["tokenizer_version"])
    return tables, scalars


def _list_deferred(scalars: Scalars) -> dict[str, Deferred]:
    deferred: dict[str, Deferred] = {}
    _map_deferred(scalars, deferred.setdefault)
    return deferred


def _map_deferred(value: Any, transform: Callable[[str, Deferred], Any], path: str = "") -> Any:
    """Replaces each deferred scalar by `transform` of its dotted path and itself."""
    if isinstance(value, dict):
        return {
            key: _map_deferred(item, transform, f"{path}.{key}".lstrip(".")) for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_map_deferred(item, transform, f"{path}.{index}") for index, item in enumerate(value)]
    return transform(path, value) if isinstance(value, Deferred) else value
