"""An action as one query that needs no Python, over a source whose columns are found by name when it runs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ..compiler import Dialect, Relation, Sql
from ..encoding.encoder import Column, Encoder
from ..encoding.fields import select_fields
from ..errors import OptionError
from ..pipeline import Runner
from ..related.query import select_with_features
from .action_table import get_action
from .actions import ActionBuilder
from .against import build_differences
from .fitted import FittedModel
from .options import ActionOptions
from .rows import Rows, list_encoded_columns, list_raw_fields, needs_raw_values
from .source_cells import render_untyped_cells
from .streaming import WHOLE_ROW, can_stream, encode_stream, render_whole_row, select_input

# The input's size is unknown. A narrow table's encoder is written for many rows, and a wide one's for few.
_ASSUMED_CELL_COUNT = 200_000


def build_standalone_query(
    run: Runner,
    fitted: FittedModel,
    action: str,
    source: Relation,
    options: ActionOptions,
    *,
    model_id: str | None = None,
    info: Relation | None = None,
    prepare: Callable[[], FittedModel] | None = None,
    call_encoder: Callable[[Relation], Sql] | None = None,
    whole_rows: bool = False,
) -> Sql:
    """With a `model_id`, the query fails unless the relation `info` still has that id.

    `prepare` adds the model's tables as CTEs. `call_encoder` refers to a stored `encode_input` of the
    numbered rows. With `whole_rows`, a per-row result starts with the input row as one column.
    """
    sql, is_streamed = run.sql, can_stream(run.sql, fitted, action, options)
    if is_streamed:
        input_rows = run.inline_query("input", _select_source(sql, source, render_whole_row(sql)))
    else:
        input_rows = number_input(run, source)
    fitted = prepare() if prepare else fitted
    if is_streamed:
        encoder = Encoder(run, fitted.summary, row_count=4 * _ASSUMED_CELL_COUNT // len(fitted.columns))
        checked = _assert_model_id(run, input_rows, model_id, info)
        rows = replace(
            encode_stream(run, encoder, fitted, checked, render_untyped_cells(sql, fitted)), input=input_rows
        )
    else:
        rows, options = _read_rows(run, fitted, action, input_rows, options, call_encoder)
        rows = replace(rows, encoded=_assert_model_id(run, rows.encoded, model_id, info))
    if whole_rows:
        rows = replace(rows, input_columns=Sql(WHOLE_ROW))
    builder = _StandaloneActionBuilder(run, fitted, rows, options)
    if action == "against":
        return run.build_query(
            build_differences(builder.metrics, _score_other_model(run, input_rows, options))
        )
    query = builder.build_action(action)
    if whole_rows and action in ("scores", "explain", "contributions"):
        query = run.render("engines/postgres/attach_input_rows", result=query, input=input_rows)
    return run.build_query(query)


def number_input(run: Runner, source: Relation) -> Relation:
    """It must be the first CTE, so that no other can shadow the user's table."""
    return run.materialize_query("input", _select_source(run.sql, source, Sql(run.sql.row_number)))


def encode_input(
    run: Runner,
    fitted: FittedModel,
    numbered: Relation,
    columns: Sequence[Column],
    *,
    with_raw_values: bool = True,
) -> Sql:
    """The SELECT of the codes of numbered rows, which must have every attribute's column."""
    fields = run.repartition(_select_attribute_fields(run, fitted, numbered))
    encoder = Encoder(run, fitted.summary, row_count=_ASSUMED_CELL_COUNT // len(columns))
    return encoder.encode(fields, columns, ["row_id", *list_raw_fields(run.sql, columns, with_raw_values)])


class _StandaloneActionBuilder(ActionBuilder):
    def name_predictions(self) -> tuple[Relation, Any]:
        """The query itself detects name collisions, and the prefix may be a macro's parameter."""
        run, sql, prefix = self.run, self.run.sql, self.options.prefix
        names, predictions = self.options.get_output_names(self.fitted), self.predictions
        if sql.renames_duplicate_columns:
            predictions = run.inline(
                "engines/duckdb/assert_unique_names",
                input=self.rows.input,
                predictions=predictions,
                output_names=[sql.render(t"lower({prefix} || {name})") for name in names.values()],
            )
        if not isinstance(prefix, Sql):
            return predictions, super().name_predictions()[1]
        # A macro can compute a column's name only through `query`.
        key, columns = self.rows.key_column, []
        for column, name in names.items():
            start = f'{sql.quote_name(column)} AS "'
            columns.append(sql.render(t"""{start} || replace({prefix} || {name}, '"', '""') || '"'"""))
        text = t"'SELECT ' || concat_ws(', ', {key}, {columns}) || ' FROM ' || {str(predictions)}"
        prefixed = run.inline_query("prefixed_predictions", sql.render(t"SELECT * FROM query({text})"))
        return prefixed, sql.render(t"a.* EXCLUDE ({key:name})")


def _select_source(sql: Dialect, source: Relation, key: Sql) -> Sql:
    rows = select_input(sql, source, key)
    return sql.render_stage("engines/duckdb/assert_settings", rows=rows) if sql.dialect == "duckdb" else rows


def _assert_model_id(run: Runner, rows: Relation, model_id: str | None, info: Relation | None) -> Relation:
    return (
        run.inline("predict/assert_model_id", encoded=rows, info=info, model_id=model_id)
        if model_id
        else rows
    )


def _select_attribute_fields(run: Runner, fitted: FittedModel, numbered: Relation) -> Relation:
    if fitted.related:
        numbered = run.inline_query("features", select_with_features(run, fitted.related, numbered))
    return run.inline_query("fields", select_fields(run.sql, numbered, render_untyped_cells(run.sql, fitted)))


def _read_rows(
    run: Runner,
    fitted: FittedModel,
    action: str,
    numbered: Relation,
    options: ActionOptions,
    call_encoder: Callable[[Relation], Sql] | None = None,
) -> tuple[Rows, ActionOptions]:
    """The rows, and the options with the default weight column filled in."""
    sql, columns, fields = run.sql, list_encoded_columns(fitted, action), numbered
    with_raw_values = needs_raw_values(action, options)
    if call_encoder:
        query = call_encoder(numbered)
    else:
        query = encode_input(run, fitted, numbered, columns, with_raw_values=with_raw_values)
    encoded = run.inline_query("encoded", query)
    if get_action(action).needs_labels:
        by, group = options.by, options.group
        names = {"label": fitted.target, "segment": by, "normalized_segment": by, "group_name": group}
        cells = {field: _select_column(sql, name) for field, name in names.items() if name is not None}
        if options.weight is None and fitted.weight_column:
            cells["weight_text"] = sql.find_optional_text(fitted.weight_column, "1")
            options = replace(options, weight=fitted.weight_column)
        elif options.weight:
            cells["weight_text"] = sql.translate(t"as_text({_select_column(sql, options.weight)})")
        fields = run.inline_query("label_fields", select_fields(sql, numbered, cells))
    elif with_raw_values:
        fields = _select_attribute_fields(run, fitted, numbered)
    return Rows(numbered, fields, encoded, columns, input_columns=Sql(sql.input_columns)), options


def _select_column(sql: Dialect, name: str) -> Sql:
    """`name` may be a macro's parameter, in any letter case. NULL then selects the row number."""
    if isinstance(name, Sql):
        return sql.render(t"COLUMNS(lambda c: lower(trim(c)) = lower(trim(coalesce({name}, 'awps_row_id'))))")
    return sql.select_column(name)


def _score_other_model(run: Runner, numbered: Relation, options: ActionOptions) -> Relation:
    if (other := options.against) is None:
        raise OptionError("against needs --against (in Python, against=): the model to compare with")
    if isinstance(other, Sql):
        # In this order, the other model's macro gives the rows the same numbers.
        ordered = run.sql.render(t"SELECT * EXCLUDE (awps_row_id) FROM {numbered} ORDER BY awps_row_id")
        rows_name = str(run.materialize_query("other_input", ordered))
        return run.materialize("engines/duckdb/other_scores", model_name=other, rows_name=rows_name)
    rows, _ = _read_rows(run, other.fitted, "scores", numbered, options)
    rows = replace(rows, encoded=_assert_model_id(run, rows.encoded, other.model_id, other.info))
    scores = ActionBuilder(run, other.fitted, rows, options).build_action("scores")
    return run.materialize_query("other_scores", scores)
