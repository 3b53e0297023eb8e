"""Evaluates a stored model on labelled rows: against another model, or to choose its threshold."""

from contextlib import suppress
from typing import Any

from ..errors import ModelError, OptionError, warn
from ..scoring.against import Comparison
from ..scoring.options import ActionOptions
from ..scoring.source_rows import compare_models, create_action_builder
from ..sources import Source
from .handle import ModelHandle, SourceOptions

_MIN_TRUE_POSITIVES = 20


def open_other_model(model: ModelHandle, against: Any) -> ModelHandle:
    """A name or a `Model`, opened on this model's connection."""
    if not hasattr(against, "stored_info"):
        return ModelHandle(model.engine, against)
    with suppress(ModelError):
        other = ModelHandle(model.engine, against.name)
        is_same_fit = other.stored_info["model_id"] == against.stored_info["model_id"]
        if is_same_fit or against.connection is model.engine.connection:
            return other
    raise OptionError(
        f'"{against.name}" is not in this model\'s database: fit or load both with the same db='
    )


def fetch_comparison(
    model: ModelHandle, source: Any, options: ActionOptions, files: SourceOptions
) -> Comparison:
    with model.open_source(source, "evaluate", options, files) as opened:
        other = open_other_model(model, options.against)
        if options.group is not None:
            opened.find_columns([options.group], "group column")
        for each in (model, other):
            _warn_if_training_source(each, opened)
        return compare_models(
            model.engine,
            model.fitted,
            other.fitted,
            opened,
            (f'"{model.name}"', f'"{other.name}"'),
            group=options.group,
            threshold=options.threshold,
            weight=options.weight,
        )


def choose_threshold(
    model: ModelHandle, source: Any, goal: ActionOptions, files: SourceOptions
) -> dict[str, Any]:
    with model.open_source(source, "evaluate", goal, files) as opened:
        _warn_if_training_source(model, opened)
        builder = create_action_builder(model.engine, model.fitted, opened, "threshold", goal)
        [result] = model.engine.fetch_rows(builder.build_action("threshold"))
    if 0 < (count := result["true_positives"]) < _MIN_TRUE_POSITIVES:
        warn(f"The threshold is based on only {count} positive row(s): on new rows it may do much worse.")
    return result


def _warn_if_training_source(model: ModelHandle, source: Source) -> None:
    if source.recorded_as and source.recorded_as == model.info["recipe"]["source"]:
        warn(f'"{model.name}" was fitted on this source: on rows that it learned from, it looks too good.')
