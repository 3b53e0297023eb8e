"""The statements that complete a model's schema, given its tables. A fit runs them; an export prints them."""

from collections.abc import Callable, Iterator, Sequence

from ..compiler import Dialect, Relation, Sql
from ..engines import Definition
from ..pipeline.views import ViewBuilder
from ..scoring.fitted import FittedModel
from .duckdb_macros import build_macro_statements
from .postgres_function import build_function_statements
from .postgres_privacy import build_row_security_statements, build_view_security_statements
from .versions import Row, define_info, define_past_versions, define_version_views, define_view

_ENTRY_POINT_BUILDERS = {"duckdb": build_macro_statements, "postgres": build_function_statements}


def build_schema_statements(
    sql: Dialect, fitted: FittedModel, schema: str, info: Row, past: Sequence[Row] = ()
) -> Iterator[Sql]:
    """The views, `info`, the version history, and the macros or functions. `fitted` is in `schema`."""
    yield from _define_model_views(sql, fitted)
    if sql.has_row_security:
        yield from build_row_security_statements(fitted.predictor.list_private_tables(), fitted.tables)
        yield from build_view_security_statements(fitted.views)
    yield define_past_versions(sql, schema, info, past)
    # With no transaction, this statement switches the version.
    yield define_info(sql, schema, info)
    yield from define_version_views(sql, schema)
    if sql.has_transactional_ddl:
        yield from _ENTRY_POINT_BUILDERS[sql.dialect](sql, fitted, schema, info["model_id"])
        return
    # Points the documented names at this fit's views.
    for name, view in fitted.views.items():
        yield define_view(sql, sql.quote_name(schema, name), sql.select_all(view))


def _define_model_views(sql: Dialect, fitted: FittedModel) -> list[Definition]:
    definitions, tables = [], fitted.tables

    def record_view(name: str, render: Callable[[], Sql]) -> Relation:
        if name not in tables:
            definitions.append(define_view(sql, fitted.views[name], render()))
        return fitted.views[name]

    fitted.relocate(ViewBuilder(sql, record_view), {})
    return definitions
