"""A model as SQL text: a script that recreates it, or one SELECT that contains its tables."""

import json
import os
import re
from collections.abc import Iterator

from ..compiler import DIALECTS, Dialect, Sql, is_query, join
from ..deploy.schema import build_schema_statements
from ..engines import Engine
from ..errors import OptionError
from ..pipeline import EagerRunner, QueryRunner
from ..pipeline.stored_fields import Tables
from ..pipeline.views import ViewBuilder
from ..scoring.fitted import FittedModel
from ..scoring.options import ActionOptions
from ..scoring.standalone import build_standalone_query
from ..store import catalog
from ..store.format import Info, StoredVersion
from ..store.migrations import migrate_info
from .literal_rows import LiteralRows, read_literal_rows
from .portable import PORTABLE_DIALECTS, PortableDialect, build_portable_select

_ALL_DIALECTS = DIALECTS | PORTABLE_DIALECTS
_ROWS_PER_INSERT = 1_000
_DBT_PLACEHOLDER = Sql("⟦dbt⟧")


def build_export_text(
    engine: Engine,
    fitted: FittedModel,
    info: Info,
    dialect: str,
    select: str | None,
    *,
    dbt: bool,
    min_confidence: float | None = None,
    reasons: int | None = None,
    with_training_rows: bool = False,
) -> str:
    tables = select_shared_tables(engine, fitted, info, with_training_rows)
    (options := ActionOptions(min_confidence=min_confidence, reasons=reasons)).validate(fitted)
    _validate_output(dialect, select, options, dbt=dbt)
    sql, run, text = _ALL_DIALECTS[dialect](pretty=True), EagerRunner(engine), None
    source_parts = sql.parse_table_name(select or "new_rows") or [str(select)]
    source = _DBT_PLACEHOLDER if dbt else sql.quote_name(*source_parts)
    if isinstance(sql, PortableDialect):
        if with_training_rows:
            raise OptionError(f"with_training_rows cannot go with {dialect}, whose SELECT holds no rows")
        text = build_portable_select(run, sql, fitted, source, options)
    elif not (min_confidence or options.reasons or fitted.related):
        names = options.get_output_names(fitted)
        text = fitted.predictor.build_row_select(
            run, fitted.summary, fitted.columns, names, fitted.saved_threshold, source, sql
        )
    heading = f"-- An awps-sql model (method {fitted.method.name}).\n"
    if text is None:
        heading += "-- It holds values from its training table: share it as you would share those.\n"
        literals = {name: read_literal_rows(engine, sql, table) for name, table in tables.items()}
        if select is None:
            statements = filter(None, _build_script(sql, fitted, build_portable_info(info), literals))
            text = Sql("\n".join(f"\n{statement};" for statement in statements))
        else:
            text = _build_select(sql, fitted, source, options, literals)
    if sql.client_drops_returns and not dbt and (name := re.search(r'"[^"\r]*\r\n[^"]*', text)):
        raise OptionError(
            f"the duckdb client would drop the carriage return from the name {name[0][1:]!r}: rename it"
        )
    return heading + (_convert_to_dbt(text, str(select)) if dbt else text) + "\n"


def _validate_output(dialect: str, select: str | None, options: ActionOptions, *, dbt: bool) -> None:
    if dialect not in _ALL_DIALECTS:
        raise OptionError(f'cannot export to "{dialect}": the dialects are {", ".join(_ALL_DIALECTS)}')
    if dbt and not re.fullmatch(r"\w+", select or ""):
        raise OptionError("dbt needs select: the name of the dbt model to score")
    if select is not None:
        return
    if dialect in PORTABLE_DIALECTS:
        raise OptionError(f"{dialect} needs select, the table to score: a model has no schema on that engine")
    if options.min_confidence is not None:
        raise OptionError("min_confidence needs select: in an exported schema, it is an argument of predict")
    if options.reasons:
        raise OptionError("reasons needs select: an exported schema has predict_reasons")


def select_shared_tables(engine: Engine, fitted: FittedModel, info: Info, with_training_rows: bool) -> Tables:
    """The tables as they may leave the database: by default, the private ones are empty."""
    tables, names = fitted.tables, fitted.predictor.list_private_tables()
    if with_training_rows:
        version = catalog.locate_version(engine, info)
        engine.check_rows_visible(list(map(version.qualify, version.table_names)))
        return tables
    return tables | {n: engine.sql.render(t"(SELECT * FROM {tables[n]} AS t WHERE FALSE)") for n in names}


def redact_source(source: str | None) -> str | None:
    """A SELECT, or a file's path, may hold a password. A table's name stays."""
    return None if source and (is_query(source) or os.path.isabs(source)) else source


def build_portable_info(info: Info) -> Info:
    """As a first version in the current format, with its source redacted."""
    recipe = json.loads(info["recipe"])
    recipe["source"] = redact_source(recipe["source"])
    changes = {"version": 1, "replaced_version": None, "recipe": json.dumps(recipe, ensure_ascii=False)}
    return migrate_info(info) | changes


def _build_script(
    sql: Dialect, fitted: FittedModel, info: Info, tables: dict[str, LiteralRows]
) -> Iterator[str]:
    sql.check_schema_name(schema := catalog.get_schema_name(info["name"]))
    version = StoredVersion(sql, schema, info)
    yield sql.script_start
    yield sql.render(t"CREATE SCHEMA {schema:name}")
    for name, rows in tables.items():
        table = version.qualify(name)
        columns = [
            sql.render(t"{column:name} {type_name}") for column, type_name in rows.column_types.items()
        ]
        yield sql.render(t"CREATE TABLE {table} ({columns})")
        for batch in rows.split_batches(_ROWS_PER_INSERT):
            values = t"VALUES\n{join(batch.rows, ',\n')}" if sql.casts_on_insert else batch.select()
            yield sql.render(t"INSERT INTO {table} {values}")
        if sql.analyzes_after_insert:
            yield sql.render(t"ANALYZE {table}")
    yield from build_schema_statements(sql, version.relocate(fitted), schema, info)
    yield sql.script_end


def _build_select(
    sql: Dialect, fitted: FittedModel, source: Sql, options: ActionOptions, tables: dict[str, LiteralRows]
) -> Sql:
    run = QueryRunner(sql)

    def add_tables() -> FittedModel:
        ctes = {name: run.materialize_query(name, rows.select()) for name, rows in tables.items()}
        return fitted.relocate(ViewBuilder.create_inline(run), ctes)

    return build_standalone_query(run, fitted, "predict", source, options, prepare=add_tables)


def _convert_to_dbt(text: str, model: str) -> str:
    """Keeps Jinja from reading users' text as a template, and from changing a line end in a name."""
    escaped = re.sub(r"\{(?=[{%#\r])|\r", lambda match: f"{{{{ {json.dumps(match[0])} }}}}", text)
    # Under `dbt run --empty`, the reference has an alias of its own.
    return escaped.replace(_DBT_PLACEHOLDER, f"(SELECT * FROM {{{{ ref('{model}') }}}})", 1)
