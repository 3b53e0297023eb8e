"""The table macros through which any DuckDB client can use a model."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from ..compiler import Dialect, Sql, join
from ..methods.base import Method
from ..pipeline import QueryRunner, Scalar
from ..scoring.action_table import ACTIONS, MIN_CONFIDENCE, Option, get_action
from ..scoring.fitted import FittedModel
from ..scoring.options import ActionOptions
from ..scoring.standalone import build_standalone_query, encode_input
from .option_checks import build_option_checks

_SOURCE = Sql("query_table(source)")


def list_macro_names(method: Method) -> list[str]:
    return ["encoded", "projected", *ACTIONS, *method.predictor_type.extra_actions]


def build_macro_statements(sql: Dialect, fitted: FittedModel, schema: str, model_id: str) -> Iterator[Sql]:
    """The encoder and the projection are the longest parts, so each is one macro, which the others call."""

    def define_macro(name: str, query: Sql, *parameters: Sql) -> Sql:
        return sql.render(
            t"CREATE MACRO {schema:name}.{name:name}({[Sql('source'), *parameters]}) AS TABLE\n{query}"
        )

    run = QueryRunner(sql)
    rows = run.inline_query("source_rows", sql.select_all(_SOURCE))
    yield define_macro("encoded", run.build_query(encode_input(run, fitted, rows, fitted.columns)))
    if fitted.predictor.can_project:
        yield define_macro(
            "projected", run.build_query(sql.select_all(fitted.build_probabilities(run, rows)))
        )
    for name in (*ACTIONS, *fitted.predictor.extra_actions):
        parameters, options = build_macro_options(sql, name, fitted.summary.positive_id)
        query = build_standalone_query(
            QueryRunner(sql),
            replace(fitted, projection_macro=sql.quote_name(schema, "projected")),
            name.removesuffix("_reasons"),
            _SOURCE,
            options,
            model_id=model_id,
            info=sql.quote_name(schema, "info"),
            call_encoder=lambda numbered: sql.render(t'FROM {schema:name}."encoded"({str(numbered)})'),
        )
        yield define_macro(name, query, *parameters)


def build_macro_options(
    sql: Dialect, action: str, positive_id: Scalar[int], omit: Collection[str] = ()
) -> tuple[list[Sql], ActionOptions]:
    """The declarations of a macro's parameters after `source`, and their validated values."""
    options = [option for option in get_action(action).options if option.name not in omit]
    parameters = [Sql(sql.quote_name(o.name) + (f" := {o.default}" if o.default else "")) for o in options]
    return parameters, ActionOptions(**{o.field: _render_checked_value(sql, o, positive_id) for o in options})


def _render_checked_value(sql: Dialect, option: Option, positive_id: Scalar[int]) -> Sql:
    branches = [
        sql.render(t"WHEN {is_invalid} THEN error('awps: ' || {message})")
        for is_invalid, message in build_option_checks(sql, option, positive_id)
    ]
    if not branches:
        return sql.quote_name(option.name)
    value = t"CASE {join(branches, ' ')} ELSE {option.name:name} END"
    # A subquery runs even if no row reaches it. The bare form is folded, so that a NULL costs nothing.
    return sql.render(value if option is MIN_CONFIDENCE else t"(SELECT {value})")
