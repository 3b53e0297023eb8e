"""An action on a source that Python has opened. Its errors and warnings come before any write."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from ..compiler import Relation, Sql, join
from ..encoding.attribute import nullify_markers
from ..encoding.encoder import Encoder
from ..encoding.fields import select_fields
from ..engines import Engine
from ..errors import InputError, warn
from ..pipeline import EagerRunner, Runner, create_scoring_runner
from ..related.sources import attach_features, validate_source
from ..sources import Source, normalize_name
from ..sources.source import format_names
from .action_table import get_action
from .actions import ActionBuilder
from .against import Comparison, build_differences
from .batches import UnencodedRows, encode_in_batches, is_single_pass
from .fitted import FittedModel
from .input_warnings import collect_warnings
from .options import ActionOptions
from .rows import Rows, needs_raw_values
from .source_cells import Cells, read_cells, read_weight_text, resolve_weight
from .streaming import can_stream, encode_stream, render_whole_row, select_input

# A larger input is streamed if it can be, and a sample of this size is checked for warnings.
_WARNING_SAMPLE_ROWS = 20_000


@dataclass
class _NumberedSource:
    """A source's rows, counted and numbered at most once, so that two models' row ids agree."""

    engine: Engine
    relation: Relation
    has_row_ids: bool = False

    @cached_property
    def row_count(self) -> int:
        return self.engine.count_rows(self.relation)

    @cached_property
    def rows(self) -> Relation:
        if self.has_row_ids:
            return self.relation
        run = EagerRunner(self.engine)
        add_query = run.inline_query if self.engine.numbers_rows_stably else run.materialize_query
        return add_query("input", self.engine.number_rows(self.relation))


def build_action_query(
    engine: Engine,
    fitted: FittedModel,
    source: Source,
    action: str,
    options: ActionOptions,
    *,
    without_input_columns: bool = False,
) -> Sql:
    """`without_input_columns` is for a caller of `predict` that holds the input."""
    run, numbered = create_scoring_runner(engine), _NumberedSource(engine, source.relation)
    if action == "predict":
        if source.rounded_columns:
            raise InputError(
                f"{format_names(source.rounded_columns)} has decimals of over 38 digits, which would be"
                " rounded: store it as text, or give a SELECT that leaves it out"
            )
        validate_output_names(source, options.prefix, options.get_output_names(fitted).values())
    is_streamable = not without_input_columns and can_stream(run.sql, fitted, action, options)
    if is_streamable and numbered.row_count > _WARNING_SAMPLE_ROWS:
        cells = read_cells(engine, fitted, source)
        _check_sample(numbered, fitted, source, cells)
        rows = stream_rows(engine, run, fitted, source.relation, cells, numbered.row_count)
    else:
        options = resolve_weight(fitted, source, action, options)
        rows = _read_rows(numbered, fitted, source, action, options)
        if not without_input_columns:
            rows = replace(rows, input_columns=join(run.sql.quote_name("i", name) for name in source.columns))
    return run.build_query(ActionBuilder(run, fitted, rows, options).build_action(action))


def create_action_builder(
    engine: Engine, fitted: FittedModel, source: Source, action: str, options: ActionOptions
) -> ActionBuilder:
    """For several actions that score the source once. `action` decides what is read, such as the labels."""
    options = resolve_weight(fitted, source, action, options)
    rows = _read_rows(_NumberedSource(engine, source.relation), fitted, source, action, options)
    return ActionBuilder(EagerRunner(engine), fitted, rows, options)


def compare_models(
    engine: Engine,
    fitted: FittedModel,
    other: FittedModel,
    source: Source,
    names: tuple[str, str] = ("the new model", "the old model"),
    *,
    group: str | None = None,
    threshold: float | None = None,
    weight: str | None = None,
) -> Comparison:
    """Two models on one labelled source. With no `threshold`, each uses its own.

    The rows of a `group` are one cluster, if the source has that column. It defaults to the first model's.
    """
    group = group or fitted.metadata.group_column
    is_grouped = group and normalize_name(group) in map(normalize_name, source.columns)
    run, numbered = EagerRunner(engine), _NumberedSource(engine, source.relation)
    options = ActionOptions(threshold, group=group if is_grouped else None, weight=weight)
    options.validate(other)
    options = resolve_weight(fitted, source, "against", options)
    if normalize_name(other.target) != normalize_name(fitted.target):
        warn(f'Both models are measured on "{fitted.target}", though {names[1]} predicts "{other.target}".')
    builder = ActionBuilder(run, fitted, _read_rows(numbered, fitted, source, "against", options), options)
    prefix = f"For {names[1]}: "
    numbered, source = _add_features(numbered, other, source, prefix)
    other_rows = _encode_rows(numbered, other, "scores", read_cells(engine, other, source), prefix)
    other_query = ActionBuilder(run, other, other_rows, options).build_action("scores")
    other_scores = run.materialize_query("other_scores", other_query)
    return Comparison(engine.fetch_rows(build_differences(builder.metrics, other_scores)), names)


def validate_output_names(source: Source, prefix: str, names: Iterable[str]) -> None:
    input_names = set(map(normalize_name, source.columns))
    if collisions := [prefix + name for name in names if normalize_name(prefix + name) in input_names]:
        raise InputError(
            f'the input already has a column "{collisions[0]}": rename it, or give the new columns a prefix'
            " with --prefix (in Python, prefix=)"
        )


def stream_rows(
    engine: Engine, run: Runner, fitted: FittedModel, source: Relation, cells: Cells, row_count: int
) -> Rows:
    """For a model that `can_stream`. An invalid value fails the query that reads these rows."""
    encoder = Encoder(run, fitted.summary, engine.list_numeric_fields(cells.types), row_count)
    input_rows = run.inline_query("input", select_input(run.sql, source, render_whole_row(run.sql)))
    return encode_stream(run, encoder, fitted, input_rows, cells.expressions)


def _check_sample(numbered: _NumberedSource, fitted: FittedModel, source: Source, cells: Cells) -> None:
    engine, names = numbered.engine, dict.fromkeys(source.find_columns(fitted.input_columns))
    fraction = _WARNING_SAMPLE_ROWS / numbered.row_count
    sample = engine.sql.sample_rows(list(map(engine.sql.quote_name, names)), source.relation, fraction)
    for note in source.notes:
        warn(note)
    _encode_rows(_NumberedSource(engine, engine.materialize("sample", sample)), fitted, "predict", cells)


def _read_rows(
    numbered: _NumberedSource, fitted: FittedModel, source: Source, action: str, options: ActionOptions
) -> Rows:
    sql, original = numbered.engine.sql, numbered
    numbered, source = _add_features(numbered, fitted, source)
    by = source.find_columns([options.by], "column to evaluate by")[0] if options.by is not None else None
    cells = read_cells(numbered.engine, fitted, source, by)
    if get_action(action).needs_labels:
        label = sql.quote_name("s", *source.find_columns([fitted.target], "target column"))
        cells.expressions["label"] = nullify_markers(sql, label, source.options.missing or ())
    if options.weight:
        cells.expressions["weight_text"] = read_weight_text(numbered.engine, source, options.weight)
    if options.group:
        cells.expressions["group_name"] = sql.quote_name(
            "s", *source.find_columns([options.group], "group column")
        )
    for note in source.notes if action != "drift" else ():
        warn(note)
    rows = _encode_rows(numbered, fitted, action, cells, with_raw_values=needs_raw_values(action, options))
    # The result has the input's columns, and not the features.
    return replace(rows, input=original.rows) if fitted.related else rows


def _add_features(
    numbered: _NumberedSource, fitted: FittedModel, source: Source, warning_prefix: str = ""
) -> tuple[_NumberedSource, Source]:
    """The same rows under the same ids, with a column for each feature of the model's related tables."""
    if not fitted.related:
        return numbered, source
    validate_source(numbered.engine, fitted.related, source, warning_prefix)
    source = attach_features(numbered.engine, fitted.related, source, numbered.rows)
    return _NumberedSource(numbered.engine, source.relation, has_row_ids=True), source


def _encode_rows(
    numbered: _NumberedSource,
    fitted: FittedModel,
    action: str,
    cells: Cells,
    warning_prefix: str = "",
    *,
    with_raw_values: bool = False,
) -> Rows:
    """Also warns of values that do not fit the model."""
    engine, run = numbered.engine, EagerRunner(numbered.engine)
    if is_single_pass(fitted, action) and not numbered.has_row_ids:
        input_rows = run.sql.render(t"(SELECT 0 AS awps_row_id, s.* FROM {numbered.relation} AS s)")
    else:
        input_rows = numbered.rows
    fields = run.inline_query("fields", select_fields(run.sql, input_rows, cells.expressions))
    unencoded = UnencodedRows(input_rows, fields, cells.types, numbered.row_count)
    rows = encode_in_batches(engine, fitted, action, unencoded, with_raw_values=with_raw_values)
    if action != "drift":
        for message in collect_warnings(run, fitted, rows, action, cells.types):
            warn(warning_prefix + message)
    return rows
