"""An action as SQL that runs on its own, against the model's own tables."""

from typing import Any

from ..compiler import DIALECTS, Relation, Sql, is_query
from ..encoding.attribute import deduplicate_by_column
from ..engines import Engine
from ..errors import OptionError
from ..pipeline import EagerRunner, QueryRunner
from ..related.features import FeatureSet
from ..related.query import InputColumns, select_with_features
from ..related.sources import list_input_names, validate_tables
from ..scoring.action_table import get_action, list_action_names
from ..scoring.fitted import FittedModel
from ..scoring.options import ActionOptions
from ..scoring.source_cells import resolve_weight
from ..scoring.standalone import build_standalone_query
from ..sources import Source
from ..store import catalog
from ..store.format import Info

# A date of each time style.
_EXAMPLE_DATES = {"zoned": "2025-01-01 12:00:00+00", "local": "2025-01-01 12:00:00"}


def build_query_text(
    engine: Engine,
    fitted: FittedModel,
    action: str,
    source: str | None,
    info: Info,
    options: ActionOptions | None = None,
) -> str:
    """With no source, the query scores one example row, for the reader to edit."""
    if action not in (actions := list_action_names(fitted.method)):
        raise OptionError(f'this model has no action "{action}"; it has {", ".join(actions)}')
    run = QueryRunner(DIALECTS[engine.dialect](pretty=True))
    rows, options = _resolve_source(engine, fitted, source), options or ActionOptions()
    if get_action(action).needs_labels and fitted.weight_column:
        options = resolve_weight(fitted, Source(rows, engine.get_column_types(rows)), action, options)
    model_id, info_relation = info["model_id"], catalog.list_info_relations(engine, info)["info"]
    return (
        build_standalone_query(run, fitted, action, rows, options, model_id=model_id, info=info_relation)
        + ";\n"
    )


def build_feature_query_text(
    engine: Engine, fitted: FittedModel, related: FeatureSet, source: str | None
) -> str:
    """It reads the related tables and none of the model's, so it outlives the model."""
    run, rows = QueryRunner(engine.sql), _resolve_source(engine, fitted, source)
    opened = Source(rows, engine.get_column_types(rows))
    validate_tables(engine, related, opened)
    columns = InputColumns.create(engine, related, opened, list_input_names(related, opened))
    heading = (
        "-- Point-in-time features. Times are seconds since 1970. A date counts from the end of its day.\n"
        "-- Fractions are summed as scaled integers, so that no result depends on the order of rows.\n"
    )
    return f"{heading}{run.build_query(select_with_features(run, related, rows, columns))};\n"


def _resolve_source(engine: Engine, fitted: FittedModel, source: str | None) -> Relation:
    sql = engine.sql
    if source is None:
        return sql.render(t"(SELECT {sql.alias_columns(_build_example_row(engine, fitted))})")
    if engine.get_relation_kind([source]):
        return sql.quote_name(source)
    if is_query(source):
        return sql.wrap_subquery(source)
    return sql.quote_name(*sql.parse_table_name(source) or [source])


def _build_example_row(engine: Engine, fitted: FittedModel) -> dict[str, Any]:
    summary = fitted.summary
    examples = EagerRunner(engine).fetch_rows(
        "predict/example_row",
        domain=summary.domain,
        kinds=summary.kinds,
        labels=summary.labels,
        target=fitted.target,
    )
    values: dict[str, Any] = {row["attribute"]: row["value"] for row in examples}
    for attribute in deduplicate_by_column(fitted.attributes):
        if attribute.column_type == "date":
            values.setdefault(attribute.column, _EXAMPLE_DATES.get(str(attribute.time_style), "2025-01-01"))
        elif attribute.array_name:
            zeros = ", ".join("0" * attribute.array_length)
            values[attribute.column] = Sql(
                f"ARRAY({zeros})" if engine.dialect == "spark" else f"ARRAY[{zeros}]"
            )
    if related := fitted.related:
        values |= {link.parent_key: "1" if link.key_type == "text" else 1 for link in related.links}
        as_of_type = "TIMESTAMP_NTZ" if engine.dialect == "spark" else "TIMESTAMP"
        values[related.as_of.name] = (
            _EXAMPLE_DATES["zoned"]
            if related.as_of.is_zoned
            else Sql(f"{as_of_type} '{_EXAMPLE_DATES['local']}'")
        )
    names = {*fitted.input_columns, fitted.target}
    return {name: value for name, value in values.items() if name in names}
