"""Sends the result of `predict` to its destination: a frame, a stream, a file or a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..compiler import Sql
from ..errors import OptionError
from ..output import append, file, table
from ..pipeline.trace import trace_statements
from ..scoring.options import ActionOptions
from ..scoring.source_rows import build_action_query, validate_output_names
from ..scoring.spark_stream import predict_stream
from ..sources import Source, normalize_name
from ..sources.frame_types import is_pandas
from ..sources.frames import append_predictions, fetch_frame_like, is_spark_stream
from .handle import ModelHandle, PathLike


@dataclass(frozen=True)
class OutputOptions:
    """The arguments of `Model.predict` of the same names."""

    into: str | None
    out: PathLike | None
    replace: bool
    append: bool
    key: str | Sequence[str] | None
    stamp: bool
    verbatim: bool

    def __post_init__(self) -> None:
        if self.into is not None and self.out is not None:
            raise OptionError("give into or out, not both")
        if self.append and (self.into is None or self.replace):
            raise OptionError("append needs into, and cannot go with replace")
        if self.stamp and self.into is None:
            raise OptionError("stamp needs into")


def run_predict(
    model: ModelHandle, source: Any, options: ActionOptions, output: OutputOptions, files: dict[str, Any]
) -> Any:
    engine = model.engine
    if (path := model.resolve_output_path(output.out, source, output.replace)) is not None:
        file.check_format(path)
    if is_spark_stream(source):
        with trace_statements(engine, files.pop("trace", None)), model.open_transaction():
            options.validate(model.fitted)
            return predict_stream(engine, model.fitted, source, options, into=output.into, out=path, **files)
    with model.open_source(source, "predict", options, files) as opened:
        build_query = partial(build_action_query, engine, model.fitted, opened, "predict", options)
        if output.into is not None:
            inputs, build_stamped = (
                model.list_protected_inputs(source),
                partial(_build_stamped_query, model, options),
            )
            target = table.find_destination(
                engine, output.into, inputs, replacing=output.replace, appending=output.append
            )
            if output.append:
                key = output.key or _get_default_key(model, opened)
                return append.append(engine, opened, build_stamped, target, key, is_top=bool(options.top))
            return table.write_table(engine, build_stamped(opened) if output.stamp else build_query(), target)
        if path is not None:
            return file.write_file(engine, build_query(), path, verbatim=output.verbatim)
        rows = fetch_frame_like(source, engine, build_query(without_input_columns=is_pandas(source)))
        return append_predictions(source, rows, reordered=bool(options.top)) if is_pandas(source) else rows


def _get_default_key(model: ModelHandle, source: Source) -> list[str]:
    """The fit's key. If that repeated in training, a row is identified by it and its period together."""
    recipe = model.info["recipe"]
    roles = recipe["roles"]
    if not (key := roles["key"]):
        raise OptionError("append needs --key (in Python, key=): the columns that identify a row")
    source_names = set(map(normalize_name, source.columns))
    # The same key is scored again at each as-of time.
    if "related" in recipe and normalize_name(as_of := recipe["related"]["as_of"]) in source_names:
        return [key, as_of]
    if not model.fitted.metadata.key_repeats:
        return [key]
    if (period := roles["split_by"]) and normalize_name(period) in source_names:
        return [key, period]
    raise OptionError(
        f'the key "{key}" repeated in training, so an append by it would skip later rows:'
        f" name all the columns that identify a row, as --key {key},month (in Python, key=)"
    )


def _build_stamped_query(model: ModelHandle, options: ActionOptions, source: Source) -> Sql:
    validate_output_names(source, options.prefix, append.STAMPS)
    query = build_action_query(model.engine, model.fitted, source, "predict", options)
    names = [options.prefix + name for name in append.STAMPS]
    return append.add_stamps(model.engine, query, model.stored_info["model_id"], names)
