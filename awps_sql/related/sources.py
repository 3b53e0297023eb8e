"""Adds features to a source that Python has opened, and can therefore check first."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..compiler import Relation, Sql
from ..engines import Engine
from ..errors import warn
from ..pipeline import EagerRunner
from ..sources import Source, normalize_name
from .aggregation import aggregate_by_cost
from .events import render_event_time
from .features import DAY, FeatureSet
from .keys import has_matching_key, open_related_table, validate_key_types
from .query import InputColumns, select_with_features
from .times import format_seconds, get_time_type, render_as_of

# Fewer rows may all be of new entities.
_MIN_ROWS_TO_EXPECT_MATCH = 20


def attach_features(engine: Engine, related: FeatureSet, source: Source, numbered: Relation) -> Source:
    """The source's `numbered` rows with their features, in any order. The relation keeps `awps_row_id`."""
    run, names = EagerRunner(engine), list_input_names(related, source)
    columns = InputColumns.create(engine, related, source, ["awps_row_id", *names])
    query = select_with_features(run, related, numbered, columns, partial(aggregate_by_cost, run))
    relation = run.materialize_query("features", query)
    types = engine.get_column_types(relation)
    return replace(
        source,
        relation=relation,
        columns={name: source.columns[name] for name in names}
        | {name: types[name] for name in related.names},
    )


def select_in_input_order(engine: Engine, related: FeatureSet, source: Source) -> Sql:
    """The SELECT of the source's columns and the features."""
    numbered = EagerRunner(engine).inline_query("input", engine.number_rows(source.relation))
    rows = attach_features(engine, related, source, numbered)
    columns = [engine.sql.quote_name("s", name) for name in rows.columns]
    return engine.sql.render(t"SELECT {columns} FROM {rows.relation} AS s ORDER BY s.awps_row_id ASC")


def list_input_names(related: FeatureSet, source: Source) -> list[str]:
    """An input column with a feature's name is replaced by that feature."""
    feature_names = set(map(normalize_name, related.names))
    return [name for name in source.columns if normalize_name(name) not in feature_names]


def validate_source(engine: Engine, related: FeatureSet, source: Source, warning_prefix: str = "") -> None:
    """For rows that are about to be scored."""
    validate_tables(engine, related, source)
    for message in collect_table_warnings(engine, related, source):
        warn(warning_prefix + message)


def validate_tables(engine: Engine, related: FeatureSet, source: Source | None = None) -> None:
    """Every related table has the columns that are read, and keys of the type of the source's."""
    for link, names in related.list_columns_by_link().items():
        (table := open_related_table(engine, link.table)).find_columns(names)
        if source and link in related.links:
            validate_key_types(engine, link, source, table)


def collect_table_warnings(engine: Engine, related: FeatureSet, source: Source) -> Iterator[str]:
    """Of tables that match none of the source's keys, or that have stopped receiving rows."""
    run, sql = EagerRunner(engine), engine.sql
    as_of = render_source_as_of(engine, related, source)
    query = t"SELECT count(*) AS row_count, max({as_of}) AS as_of FROM {source.relation} AS s"
    [latest] = engine.fetch_rows(query)
    for link in related.links if latest["row_count"] else ():
        if latest["row_count"] >= _MIN_ROWS_TO_EXPECT_MATCH and not has_matching_key(engine, link, source):
            yield f'No value of "{link.parent_key}" is in the related table "{link.table_name}".'
        if link.time is None:
            continue
        time, table = render_event_time(sql, link), sql.quote_name(*link.table)
        newest = run.evaluate(t"SELECT max({time}) FROM {table} AS e WHERE {time} < {latest['as_of']}")
        cutoff = f'the latest "{related.as_of.name}", {format_seconds(latest["as_of"], related.as_of)}'
        if newest is None:
            yield f'The event table "{link.table_name}" has no row before {cutoff}.'
        elif (gap := latest["as_of"] - newest) > link.max_gap_seconds:
            yield (
                f'The event table "{link.table_name}" may have stopped receiving rows: it has none in the'
                f" {gap / DAY:,.0f} days before {cutoff}, so its features describe inactivity."
            )


def render_source_as_of(engine: Engine, related: FeatureSet, source: Source) -> Sql:
    """The as-of time of the source's rows `s`, in seconds."""
    [name] = source.find_columns([related.as_of.name], "as-of column")
    time_type = get_time_type(engine, source.columns[name])
    return render_as_of(engine.sql, related.as_of, engine.sql.quote_name("s", name), time_type)
