"""An event table in the form that is aggregated: a key, a time, and a number for each value."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..compiler import Dialect, Relation, Sql, join
from ..pipeline import Runner
from .features import DAY, Feature, Link, TimeColumn, Value
from .keys import render_key, render_parent_key
from .times import render_known_seconds, render_seconds


@dataclass(frozen=True)
class EventRows:
    """What `features`, which share their link and their later dates, are computed from."""

    features: Sequence[Feature]
    # entity, as_of: the distinct pairs of the input.
    cutoffs: Relation
    # entity, known_at, and the `value_names`.
    events: Relation
    value_names: dict[Value, str]


def select_events(run: Runner, features: Sequence[Feature], cutoffs: Relation) -> EventRows:
    sql, link, later_dates = run.sql, features[0].link, features[0].later_dates
    values = list(dict.fromkeys(feature.value for feature in features if feature.value))
    names = {value: f"value_{number}" for number, value in enumerate(values, 1)}
    table, key = sql.quote_name(*link.table), render_key(sql, link, "e")
    is_needed = sql.render(t"WHERE {key} IN (SELECT c.entity FROM {cutoffs} AS c)")
    cells = {"entity": key, "known_at": render_event_time(sql, link, later_dates)}
    cells |= {names[v]: _render_event_value(sql, v, link, later_dates) for v in values if not v.details}
    clauses = [sql.render(t"FROM {table} AS e")]
    for number, details in enumerate(dict.fromkeys(value.details for value in values if value.details), 1):
        own_names, alias = {v: names[v] for v in values if v.details == details}, f"d{number}"
        parent_key = render_parent_key(sql, details, sql.quote_name("e", details.parent_key))
        parent_keys = sql.render(t"SELECT {parent_key} FROM {table} AS e {is_needed}")
        totals = _aggregate_details(run, details, own_names, parent_keys)
        clauses.append(
            sql.render(t"LEFT JOIN {totals} AS {alias:name} ON {parent_key} = {alias:name}.entity")
        )
        for value, name in own_names.items():
            cell = sql.quote_name(alias, name)
            cells[name] = sql.render(t"coalesce({cell}, 0)") if value.details_aggregate == "sum" else cell
    query = build_select(sql, cells, *clauses, Sql(is_needed + sql.fence))
    return EventRows(features, cutoffs, run.inline_query("events", query), names)


def build_select(sql: Dialect, columns: dict[str, Sql], *clauses: Sql) -> Sql:
    """With a line for each column and clause, since users read this SQL."""
    return join([Sql("SELECT\n    " + join(sql.alias_columns(columns), ",\n    ")), *clauses], "\n")


def render_event_time(sql: Dialect, link: Link, later_dates: Sequence[TimeColumn] = ()) -> Sql:
    """The time from which a row `e` counts. NULL if it lacks one of the dates."""
    times = [render_known_seconds(sql, column, "e") for column in (link.time, *later_dates) if column]
    time = times[0]
    if later_dates:
        is_complete = join((sql.render(t"{each} IS NOT NULL") for each in times), " AND ")
        time = sql.render(t"CASE WHEN {is_complete} THEN greatest({times}) END")
    return sql.render(t"({time} + {link.delay_seconds})") if link.delay_seconds else time


def _aggregate_details(run: Runner, details: Link, names: dict[Value, str], parent_keys: Sql) -> Relation:
    sql, key = run.sql, render_key(run.sql, details, "d")
    cells = {"entity": key}
    for value, name in names.items():
        cell = _render_value(sql, value, "d")
        mean = t"scale_to_integer(sum({cell}) / count({cell}), 1)"
        cells[name] = sql.translate(t"sum({cell})" if value.details_aggregate == "sum" else mean)
    clauses = t"FROM {sql.quote_name(*details.table)} AS d\nWHERE {key} IN ({parent_keys})\nGROUP BY {key}"
    return run.inline_query("details", build_select(sql, cells, sql.render(clauses)))


def _render_event_value(sql: Dialect, value: Value, link: Link, later_dates: Sequence[TimeColumn]) -> Sql:
    if value.kind != "days":
        return _render_value(sql, value, "e")
    start, end = (render_seconds(sql, column, "e") for column in value.dates)
    days = sql.translate(t"floor(({end} - {start}) / {DAY} * {value.scale} + 0.5)")
    # A date that never followed its row's time in training is missing wherever it does.
    time = render_event_time(sql, link, later_dates)
    has_passed = [
        sql.render(t"{render_seconds(sql, column, 'e')} <= {time}")
        for column in value.dates
        if column not in (link.time, *later_dates)
    ]
    return sql.render(t"CASE WHEN {join(has_passed, ' AND ')} THEN {days} END") if has_passed else days


def _render_value(sql: Dialect, value: Value, alias: str) -> Sql:
    if value.column is None:
        return sql.render_literal(1.0)
    cell = sql.quote_name(alias, value.column)
    if value.kind == "category":
        return sql.translate(t"CASE WHEN as_text({cell}) = {value.category} THEN 1.0 ELSE 0.0 END")
    if value.kind == "missing":
        return sql.translate(t"CASE WHEN {cell} IS NULL THEN 1.0 ELSE 0.0 END")
    if value.scale is None:
        return sql.translate(t"CAST({cell} AS DOUBLE)")
    return sql.translate(t"scale_to_integer(CAST({cell} AS DOUBLE), {value.scale})")
