"""Lists a model's features from related tables, computes them for a source, and prints their SQL."""

from collections.abc import Mapping
from typing import Any

lazy import pandas as pd

from ..compiler import Sql
from ..errors import ModelError, OptionError
from ..output import file, table
from ..output.query_text import build_feature_query_text
from ..related.features import DAY, Feature, FeatureSet, Value
from ..related.sources import select_in_input_order, validate_source
from ..scoring.options import ActionOptions
from ..sources import Source
from ..sources.frames import fetch_frame_like
from .handle import ModelHandle, SourceOptions
from .prediction import OutputOptions


def list_features(model: ModelHandle) -> list[dict[str, Any]]:
    with model.open_transaction():
        return [_describe_feature(feature) for feature in _get_feature_set(model).features]


def run_features(model: ModelHandle, source: Any, output: OutputOptions, files: SourceOptions) -> Any:
    if source is None:
        if output.into is not None or output.out is not None:
            raise OptionError("into and out need a source: the rows to compute the features of")
        return pd.DataFrame(list_features(model))
    if (path := model.resolve_output_path(output.out, source, output.replace)) is not None:
        file.check_format(path)
    with model.open_source(source, "features", ActionOptions(), files) as opened:
        if output.into is not None:
            inputs = model.list_protected_inputs(source)
            destination = table.find_destination(
                model.engine, output.into, inputs, replacing=output.replace, appending=False
            )
            return table.write_table(model.engine, build_features_query(model, opened), destination)
        query = build_features_query(model, opened)
        if path is not None:
            return file.write_file(model.engine, query, path, verbatim=output.verbatim)
        return fetch_frame_like(source, model.engine, query)


def build_features_query(model: ModelHandle, source: Source) -> Sql:
    validate_source(model.engine, related := _get_feature_set(model), source)
    return select_in_input_order(model.engine, related, source)


def build_features_text(model: ModelHandle, source: str | None, options: Mapping[str, Any]) -> str:
    ActionOptions.create("features", dict(options))
    with model.open_transaction():
        return build_feature_query_text(model.engine, model.fitted, _get_feature_set(model), source)


def _get_feature_set(model: ModelHandle) -> FeatureSet:
    if model.fitted.related is None:
        raise ModelError(
            f'the model "{model.name}" has no features from related tables: fit it with --as-of, and --events'
            " or --lookup"
        )
    return model.fitted.related


def _describe_feature(feature: Feature) -> dict[str, Any]:
    value = feature.value or Value("row")
    dates = reversed(value.dates or feature.later_dates)
    return {
        "feature": feature.name,
        "table": (value.details or feature.link).table_name,
        "key": feature.link.parent_key,
        "aggregate": feature.aggregate,
        "column": value.column or " - ".join(date.name for date in dates) or None,
        "category": value.category,
        "window_days": feature.window_seconds and feature.window_seconds / DAY,
    }
