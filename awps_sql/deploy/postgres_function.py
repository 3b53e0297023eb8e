"""The functions through which psql uses a model. Each runs the query that `query_of` writes for a table.

For one row, `predict` and `predict_reasons` call a function whose plan is cached.
"""

from collections.abc import Collection, Iterator

from ..compiler import Dialect, Sql, join
from ..encoding.attribute import deduplicate_by_column
from ..engines.postgres.settings import SEARCH_PATH, SETTINGS, ZONED_TYPES
from ..pipeline import QueryRunner
from ..scoring.action_table import ACTIONS, MIN_CONFIDENCE, REASONS, THRESHOLD, TOP, Action, Option, Signature
from ..scoring.fitted import FittedModel
from ..scoring.options import ActionOptions
from ..scoring.rows import list_encoded_columns
from ..scoring.standalone import build_standalone_query, encode_input, number_input
from ..scoring.streaming import can_stream
from .option_checks import build_option_checks
from .postgres_row import build_row_body, can_cache_plan

# In ASCII, as it is stored in a database of any encoding.
_SOURCE = Sql("<<source>>")
# The queries' $1, $2 and so on. The row to score comes after them.
_QUERY_PARAMETERS = (THRESHOLD, MIN_CONFIDENCE, TOP, REASONS)
_ACTIONS = [action for action in ACTIONS.values() if action.signatures]
_FUNCTIONS = [(action.name, signature) for action in _ACTIONS for signature in action.signatures]
_ROW_ACTIONS = ("predict", "predict_reasons")
_ROW_PARAMETER = Sql(f"${len(_QUERY_PARAMETERS) + 1}")
_ROW_TYPES = ", ".join([*(option.sql_type for option in _QUERY_PARAMETERS), "anyelement"])
# By default a statement with parameters is planned for each of its first five runs, and perhaps for all.
_GENERIC_PLANS = "SET plan_cache_mode = force_generic_plan"


def list_function_names() -> list[str]:
    """As `Engine.list_objects` gives them."""
    names = [
        *("query_of(text, regtype)", "check_input(text, regtype)"),
        "evaluate_constant(text, anyelement, anycompatible)",
        *(f"{action}_row({_ROW_TYPES})" for action in _ROW_ACTIONS),
        *(f"{name}({_format_types(signature)})" for name, signature in _FUNCTIONS),
    ]
    return [f"function {name}" for name in names]


def build_function_statements(sql: Dialect, fitted: FittedModel, schema: str, model_id: str) -> Iterator[Sql]:
    attributes = deduplicate_by_column(fitted.attributes)
    arrays = {attribute.column for attribute in attributes if attribute.array_name}
    types = {name: "DOUBLE PRECISION[]" if name in arrays else "TEXT" for name in fitted.input_columns}
    query_of = sql.quote_name(schema, "query_of")
    yield from _define_helpers(sql, fitted, schema, model_id, list(types))
    functions = []
    for action in _ACTIONS:
        functions += [
            _render_function(sql, fitted, schema, model_id, action.name, s) for s in action.signatures
        ]
        if action.name in _ROW_ACTIONS and can_cache_plan(fitted):
            functions.append(_render_row_function(sql, fitted, schema, action))
        elif action.name in _ROW_ACTIONS:
            yield sql.render(
                t"DROP FUNCTION IF EXISTS {_quote_row_function(sql, schema, action.name)}({Sql(_ROW_TYPES)})"
            )
    empty_input, result_table = sql.quote_name(schema, "blank_input"), sql.quote_name(schema, "result_types")
    columns = types | {fitted.target: "TEXT"}
    block = sql.render_stage(
        "engines/postgres/functions/definitions",
        query_of=query_of,
        source_marker=str(_SOURCE),
        empty_input=empty_input,
        empty_input_name=str(empty_input),
        input_columns=[sql.render(t"{name:name} {Sql(sql_type)}") for name, sql_type in columns.items()],
        result_table=result_table,
        result_table_name=str(result_table),
        null_arguments=_list_arguments(()),
        functions=join(functions, ",\n"),
    )
    yield sql.render(t"DO {_dollar_quote(block)}")


def _define_helpers(
    sql: Dialect, fitted: FittedModel, schema: str, model_id: str, column_names: list[str]
) -> Iterator[Sql]:
    def define_function(name: str, declaration: str, body: Sql) -> Sql:
        header = t"CREATE OR REPLACE FUNCTION {schema:name}.{name:name}{Sql(declaration)}"
        return sql.render(t"{header} LANGUAGE plpgsql\nAS {_dollar_quote(body)}")

    check_input = sql.quote_name(schema, "check_input")
    body = sql.render_stage(
        "engines/postgres/functions/check_input",
        check_input=check_input,
        info=sql.quote_name(schema, "info"),
        model_id=model_id,
        attribute_names=column_names,
        target=fitted.target,
        labelled_actions=[action.name for action in _ACTIONS if action.needs_labels],
        zoned_types=ZONED_TYPES,
    )
    yield define_function("check_input", f"(action TEXT, source REGTYPE) RETURNS TEXT {_GENERIC_PLANS}", body)
    # The encoder, most of a wide model's text, is written once for all queries.
    scoring, drift = (_quote_encoder(sql, fitted, action) for action in ("predict", "drift"))
    branches = (sql.render(t"WHEN {a.name} THEN RETURN {_quote_query(sql, fitted, a)};") for a in _ACTIONS)
    body = sql.render_stage(
        "engines/postgres/functions/query_of",
        check_input=check_input,
        query_of=sql.quote_name(schema, "query_of"),
        model_id=model_id,
        encoder=scoring
        if scoring == drift
        else sql.render(t"CASE action WHEN 'drift' THEN {drift} ELSE {scoring} END"),
        query_branches=join(branches, "\n"),
    )
    yield define_function("query_of", "(action TEXT, source REGTYPE) RETURNS TEXT", body)
    yield define_function(
        "evaluate_constant",
        "(query TEXT, result ANYELEMENT, argument ANYCOMPATIBLE) RETURNS ANYELEMENT IMMUTABLE",
        sql.render_stage("engines/postgres/functions/evaluate_constant"),
    )


def _render_function(
    sql: Dialect, fitted: FittedModel, schema: str, model_id: str, action: str, signature: Signature
) -> Sql:
    """A row for definitions.sql: all of a function but the columns of its result."""
    checks = (
        sql.render(t"IF {is_invalid} THEN RAISE USING MESSAGE = {message}; END IF;")
        for option in signature.options
        for is_invalid, message in build_option_checks(sql, option, fitted.summary.positive_id)
    )
    body = sql.render_stage(
        "engines/postgres/functions/action",
        action=action,
        schema=schema,
        model_id=model_id,
        query_of=sql.quote_name(schema, "query_of"),
        check_input=sql.quote_name(schema, "check_input"),
        has_row_function=action in _ROW_ACTIONS and can_cache_plan(fitted),
        row_function=_quote_row_function(sql, schema, action),
        checks=join(checks, "\n    "),
        arguments=_list_arguments(signature.options),
        # Unlike a subquery, this keeps the row's type.
        row_parameter=f"unnest(ARRAY[{_ROW_PARAMETER}])",
        source_marker=str(_SOURCE),
        search_path=Sql(SEARCH_PATH),
    )
    parameters = [
        f"{o.name} {o.sql_type}" + f" DEFAULT {o.default}" * (o in signature.optional)
        for o in signature.options
    ]
    settings = join((sql.render(t"SET {name:name} = {value}") for name, value in SETTINGS.items()), " ")
    name, implementation = (
        sql.quote_name(schema, action),
        f"LANGUAGE plpgsql {settings}\nAS {_dollar_quote(body)}",
    )
    header = f"{name}({', '.join(['anyelement', *parameters])})"
    return sql.render_row(
        [action, f"{name}({_format_types(signature)})", header, _dollar_quote(implementation)]
    )


def _render_row_function(sql: Dialect, fitted: FittedModel, schema: str, action: Action) -> Sql:
    """As `_render_function`. Its caller has checked the arguments, and applied the settings."""
    body = build_row_body(
        sql, fitted, _bind_options(action), _ROW_PARAMETER, sql.quote_name(schema, "evaluate_constant")
    )
    header = f"{_quote_row_function(sql, schema, action.name)}({_ROW_TYPES})"
    settings = f"{_GENERIC_PLANS} SET max_parallel_workers_per_gather = 0"
    implementation = _dollar_quote(f"LANGUAGE plpgsql {settings}\nAS {_dollar_quote(body)}")
    return sql.render_row([action.name, header, header, implementation])


def _quote_row_function(sql: Dialect, schema: str, action: str) -> Sql:
    return sql.quote_name(schema, f"{action}_row")


def _bind_options(action: Action) -> ActionOptions:
    """Each of the action's options as a parameter of its query."""
    used = {option for signature in action.signatures for option in signature.options}
    return ActionOptions(**{o.field: Sql(f"${n}") for n, o in enumerate(_QUERY_PARAMETERS, 1) if o in used})


def _format_types(signature: Signature) -> str:
    return ", ".join(["anyelement", *(option.sql_type for option in signature.options)])


def _list_arguments(options: Collection[Option]) -> list[Sql]:
    return [Sql(o.name if o in options else f"CAST(NULL AS {o.sql_type})") for o in _QUERY_PARAMETERS]


def _quote_encoder(sql: Dialect, fitted: FittedModel, action: str) -> Sql:
    # Only the input's name is needed: each query defines it.
    numbered, run = number_input(QueryRunner(sql), _SOURCE), QueryRunner(sql)
    return _dollar_quote(
        run.build_query(encode_input(run, fitted, numbered, list_encoded_columns(fitted, action)))
    )


def _quote_query(sql: Dialect, fitted: FittedModel, action: Action) -> Sql:
    """An expression for the query's text, which reads the variable `encoder`."""
    options = _bind_options(action)
    # It names the input, whose CTE would otherwise be omitted. Like _SOURCE, it precedes any user's text.
    marker = Sql(f"⟦encoder of {number_input(QueryRunner(sql), _SOURCE)}⟧")
    name = action.name.removesuffix("_reasons")
    query = build_standalone_query(
        QueryRunner(sql), fitted, name, _SOURCE, options, call_encoder=lambda _: marker, whole_rows=True
    )
    parts = [query] if can_stream(sql, fitted, name, options) else query.split(marker, 1)
    return join(map(_dollar_quote, parts), " || encoder || ")


def _dollar_quote(text: str) -> Sql:
    """A literal that needs no escapes, under a tag that the text does not contain."""
    tag = "$awps"
    while tag in text:
        tag += "_"
    return Sql(f"{tag}${text}{tag}$")
