"""Times as seconds since 1970, which depend on no session's time zone."""

from datetime import datetime, timedelta

from ..compiler import Dialect, Sql
from ..engines import Engine
from .features import DAY, TimeColumn

# The last microsecond of a day. A row of that day is thus strictly before the next midnight.
_END_OF_DAY = DAY - 1e-6
_TYPE_NAMES = {"date": "DATE", "local": "TIMESTAMP", "zoned": "TIMESTAMP WITH TIME ZONE"}


def get_time_type(engine: Engine, sql_type: str) -> str | None:
    """As `TimeColumn.time_type`. None for a type that cannot hold a date."""
    family, name = engine.get_type_family(sql_type), sql_type.lower()
    if family == "text":
        return "text"
    if name == "date":
        return "date"
    return {"time": "local", "zoned": "zoned"}.get(family) if name.startswith("timestamp") else None


def render_as_of(sql: Dialect, as_of: TimeColumn, cell: Sql, time_type: str | None) -> Sql:
    """A date is the start of its day. `time_type` is the cell's, if it is known."""
    zone = "with a time zone" if as_of.is_zoned else "with no time zone"
    message = f'the as-of column "{as_of.name}" must hold an ISO date or timestamp {zone} in every row'
    is_typed = time_type in _TYPE_NAMES and (time_type == "zoned") == as_of.is_zoned
    seconds = (_render_typed_seconds if is_typed else _render_parsed_seconds)(sql, as_of, cell)
    return sql.translate(t"coalesce({seconds}, raise_input_error({message}))")


def render_seconds(sql: Dialect, column: TimeColumn, alias: str) -> Sql:
    """A related table's column. It fails if the type has changed, since the cutoff would then move."""
    cell = sql.quote_name(alias, column.name)
    if column.time_type == "text":
        zone = "with an offset" if column.is_zoned else "with no offset"
        message = f'the related column "{column.name}" must hold ISO dates or timestamps {zone}, but has "'
        return sql.translate(
            t"CASE WHEN NOT is_blank(lower(trim_whitespace(as_text({cell}))))"
            t" THEN coalesce({_render_parsed_seconds(sql, column, cell)},"
            t""" raise_input_error({message} || left(as_text({cell}), 80) || '"')) END"""
        )
    message = f'the related column "{column.name}" is no longer a {_TYPE_NAMES[column.time_type]}: refit'
    return sql.translate(
        t"CASE WHEN get_time_type({cell}) = {column.time_type}"
        t" THEN {_render_typed_seconds(sql, column, cell)} ELSE raise_input_error({message}) END"
    )


def render_known_seconds(sql: Dialect, column: TimeColumn, alias: str) -> Sql:
    """The time from which a value counts: a day counts from its end."""
    seconds = render_seconds(sql, column, alias)
    if not column.is_daily:
        return seconds
    start = t"{seconds}" if column.time_type == "date" else t"floor({seconds} / {DAY}) * {DAY}"
    return sql.translate(t"{start} + {_END_OF_DAY}")


def render_days(sql: Dialect, start: Sql, end: Sql) -> Sql:
    return sql.translate(t"round_to_scale(({end} - {start}) / {DAY}, 1000000)")


def format_seconds(seconds: float, column: TimeColumn) -> str:
    time = datetime(1970, 1, 1) + timedelta(seconds=min(max(seconds, -6e10), 2.5e11))
    return time.isoformat(" ", "minutes")[: 10 if column.is_daily else None] + " UTC" * column.is_zoned


def _render_typed_seconds(sql: Dialect, column: TimeColumn, cell: Sql) -> Sql:
    return sql.translate(t"get_zoned_seconds({cell})" if column.is_zoned else t"get_local_seconds({cell})")


def _render_parsed_seconds(sql: Dialect, column: TimeColumn, cell: Sql) -> Sql:
    """For a cell of any type. NULL unless it has a time zone exactly if `column` has."""
    return sql.translate(
        t"CASE WHEN has_time_zone({cell}) = {column.is_zoned}"
        t" THEN round_to_scale(as_day({cell}) * {DAY}, 1000000) END"
    )
