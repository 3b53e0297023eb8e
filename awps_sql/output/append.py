"""Adds to a table the scored rows whose key it lacks, so that a scoring job is idempotent."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..compiler import Sql, join
from ..engines import Engine
from ..errors import InputError
from ..sources import Source, normalize_name
from ..sources.source import format_names
from .casts import cast_exactly
from .table import Destination, write_table

STAMPS = ("model_id", "scored_at")


class Appended(int):
    """The number of rows written."""

    # The number of rows that the table had already.
    skipped = 0


def add_stamps(engine: Engine, query: Sql, model_id: str, names: Sequence[str]) -> Sql:
    stamps = engine.sql.alias_columns(dict(zip(names, (model_id, Sql("current_timestamp")), strict=True)))
    return engine.sql.render(t"SELECT q.*, {stamps} FROM ({query}) AS q")


def append(
    engine: Engine,
    source: Source,
    score: Callable[[Source], Sql],
    destination: Destination,
    key: str | Sequence[str],
    *,
    is_top: bool,
) -> Appended:
    """`score` gives the query that scores some rows, or that selects the top ones if `is_top`."""
    sql, names = engine.sql, _find_key_columns(source, key)
    keys = {name: sql.quote_name("s", name) for name in names}
    if destination.exists:
        table = Source(destination.table, engine.get_column_types(destination.table))
        targets = _match_columns(table, destination, names)
        keys = {to: _cast_key(engine, source, name, table.columns[to]) for name, to in targets.items()}
    _validate_keys(engine, source, keys)
    if is_top:
        # Ties are broken by key, so that a second run selects the same rows in any input order.
        ordered = sql.render(t"SELECT * FROM {source.relation} AS s ORDER BY {list(keys.values())}")
        source = replace(source, relation=engine.materialize("by_key", ordered))
    if not destination.exists:
        return Appended(write_table(engine, score(source), destination))

    def score_rows(rows: Source) -> Source:
        relation = engine.materialize("scored", score(rows))
        return Source(relation, engine.get_column_types(relation))

    # The top rows are those of the whole source: among the new rows, each run would find the next ones.
    candidates = score_rows(source) if is_top else source
    rows = _select_new_rows(engine, candidates, destination, keys)
    rows = rows if is_top else score_rows(rows)
    targets = _match_columns(table, destination, list(rows.columns))
    cells = [
        cast_exactly(engine, rows, name, table.columns[target], is_output=name not in source.columns)
        for name, target in targets.items()
    ]
    written = Appended(engine.count_rows(rows.relation))
    written.skipped = engine.count_rows(candidates.relation) - written
    columns = [sql.quote_name(target) for target in targets.values()]
    engine.execute(t"INSERT INTO {destination.table} ({columns}) SELECT {cells} FROM {rows.relation} AS s")
    return written


def _find_key_columns(source: Source, key: str | Sequence[str]) -> list[str]:
    if isinstance(key, str):
        key = [key] if normalize_name(key) in map(normalize_name, source.columns) else next(csv.reader([key]))
    return source.find_columns([str(name) for name in key], "key column")


def _match_columns(table: Source, destination: Destination, names: list[str]) -> dict[str, str]:
    if missing := [name for name in names if normalize_name(name) not in map(normalize_name, table.columns)]:
        raise InputError(
            f'the table "{destination.name}" has no column {format_names(missing)}: nothing was added'
        )
    return dict(zip(names, table.find_columns(names), strict=True))


def _cast_key(engine: Engine, source: Source, name: str, target_type: str) -> Sql:
    """A key as the destination would store it."""
    source_type, get_family = source.columns[name], engine.get_type_family
    # As text, 7.0 would not match 7, nor would a timestamp match itself in another time zone.
    if get_family(target_type) == "text" and get_family(source_type) in ("fraction", "zoned"):
        raise InputError(
            f'the key "{name}" is {source_type} in the source and text in the table: give both one type'
        )
    return cast_exactly(engine, source, name, target_type)


def _validate_keys(engine: Engine, source: Source, keys: dict[str, Sql]) -> None:
    sql, rows = engine.sql, source.relation
    for name, cell in keys.items():
        if engine.fetch_rows(t"SELECT 1 FROM {rows} AS s WHERE {cell} IS NULL LIMIT 1"):
            raise InputError(f'the key "{name}" is empty in some rows, which a later append could not match')
    texts = sql.alias_columns({name: sql.translate(t"as_text({cell})") for name, cell in keys.items()})
    query = t"SELECT {texts} FROM {rows} AS s GROUP BY {list(keys.values())} HAVING count(*) > 1 LIMIT 1"
    if repeated := engine.fetch_rows(query):
        raise InputError(
            f"the key {format_names(keys)} repeats in the source (as {format_names(repeated[0].values())}),"
            " so nothing was added: name all the columns that identify a row, as --key a,b"
        )


def _select_new_rows(engine: Engine, rows: Source, destination: Destination, keys: dict[str, Sql]) -> Source:
    sql, columns = engine.sql, [engine.sql.quote_name("s", name) for name in rows.columns]
    has_same_key = join((sql.render(t"d.{name:name} = {cell}") for name, cell in keys.items()), " AND ")
    query = sql.render(
        t"SELECT {columns} FROM ({engine.number_rows(rows.relation)}) AS s"
        t" WHERE NOT EXISTS (SELECT 1 FROM {destination.table} AS d WHERE {has_same_key})"
        t" ORDER BY s.awps_row_id ASC"
    )
    return replace(rows, relation=engine.materialize("unscored", query))
