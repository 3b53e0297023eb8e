"""The one builder of the feature query, which fit and every way of scoring wrap around their input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from ..compiler import Relation, Sql
from ..engines import Engine
from ..pipeline import Runner
from ..sources import Source
from .aggregation import Aggregator, aggregate_by_join
from .events import build_select, select_events
from .features import DAY, Feature, FeatureSet, Link
from .keys import render_key, render_parent_key
from .times import get_time_type, render_as_of, render_days, render_known_seconds

_AS_OF = "__awps_as_of__"


@dataclass(frozen=True)
class InputColumns:
    """What is known of an input that Python has inspected."""

    # The input's own name for each of `FeatureSet.input_columns`.
    names: Mapping[str, str]
    as_of_type: str | None
    # The columns to return before the features.
    passthrough: Sequence[str]

    @classmethod
    def create(cls, engine: Engine, related: FeatureSet, source: Source, passthrough: Sequence[str]) -> Self:
        *keys, as_of = expected = related.input_columns
        actual = [*source.find_columns(keys, "key column"), *source.find_columns([as_of], "as-of column")]
        names = dict(zip(expected, actual, strict=True))
        return cls(names, get_time_type(engine, source.columns[names[related.as_of.name]]), passthrough)


def select_with_features(
    run: Runner,
    related: FeatureSet,
    rows: Relation,
    columns: InputColumns | None = None,
    aggregate: Aggregator | None = None,
) -> Sql:
    """The SELECT of the `rows`, in any order, with a column for each feature.

    With no `columns`, the input's are resolved when the query runs, and all follow the features.
    """
    sql, aggregate = run.sql, aggregate or partial(aggregate_by_join, run)

    def select_column(name: str) -> Sql:
        return sql.quote_name("s", columns.names[name]) if columns else sql.select_column(name)

    keys = {link: render_parent_key(sql, link, select_column(link.parent_key)) for link in related.links}
    key_names = {key: f"__awps_key_{number}__" for number, key in enumerate(dict.fromkeys(keys.values()), 1)}
    as_of_type = columns.as_of_type if columns else None
    parsed = {_AS_OF: render_as_of(sql, related.as_of, select_column(related.as_of.name), as_of_type)}
    parsed |= {name: key for key, name in key_names.items()}
    keyed = run.materialize_query(
        "keyed_input", sql.render(t"{build_select(sql, parsed)},\n    s.*\nFROM {rows} AS s")
    )
    cutoffs = {
        name: run.inline_query(
            "cutoffs",
            sql.render(
                t"SELECT DISTINCT s.{name:name} AS entity, s.{_AS_OF:name} AS as_of FROM {keyed} AS s"
            ),
        )
        for name in key_names.values()
    }

    cells, joins = dict[str, Sql](), list[Sql]()
    for number, features in enumerate(_group_features(related.features), 1):
        link, alias = features[0].link, f"f{number}"
        key_name = key_names[keys[link]]
        condition = t"s.{key_name:name} = {alias:name}.entity"
        if link.time:
            relation = aggregate(select_events(run, features, cutoffs[key_name]))
            condition = t"{condition} AND s.{_AS_OF:name} = {alias:name}.as_of"
        else:
            relation = _select_lookup(run, link, features, cutoffs[key_name])
        joins.append(sql.render(t"LEFT JOIN {relation} AS {alias:name} ON {condition}"))
        cells |= {feature.name: _render_result(run, related, feature, alias) for feature in features}
    cells, clauses = {name: cells[name] for name in related.names}, [Sql(f"FROM {keyed} AS s"), *joins]
    if columns:
        return build_select(sql, {n: sql.quote_name("s", n) for n in columns.passthrough} | cells, *clauses)
    # Of two columns of one name DuckDB reads the first, which must not be a stale copy in the input.
    return Sql("\n".join([f"{build_select(sql, cells)},\n    s.*", *clauses]))


def _group_features(features: Sequence[Feature]) -> list[list[Feature]]:
    """Each group is aggregated on its own: a join of two event tables would multiply their rows."""
    groups: dict[object, list[Feature]] = {}
    for feature in features:
        groups.setdefault((feature.link, feature.later_dates), []).append(feature)
    return list(groups.values())


def _select_lookup(run: Runner, link: Link, features: Sequence[Feature], cutoffs: Relation) -> Relation:
    """It fails if a key of the input repeats in the table, which would duplicate the input's row."""
    sql, key = run.sql, render_key(run.sql, link, "l")
    cells = {"entity": key, "key_count": sql.render(t"count(*) OVER (PARTITION BY {key})")}
    for feature in features:
        if (value := feature.value) and value.dates:
            cells[feature.name] = render_known_seconds(sql, value.dates[0], "l")
        elif value:
            cells[feature.name] = sql.quote_name("l", str(value.column))
    clauses = t"FROM {sql.quote_name(*link.table)} AS l\nWHERE {key} IN (SELECT c.entity FROM {cutoffs} AS c)"
    rows = run.inline_query("lookup_rows", build_select(sql, cells, sql.render(clauses)))
    message = f'the lookup "{link.table_name}" must have one row per "{link.key}", but has several for "'
    error = sql.translate(t"""raise_input_error({message} || as_text(l.entity) || '"')""")
    query = t"SELECT * FROM {rows} AS l\nWHERE CASE WHEN l.key_count > 1 THEN {error} END IS NULL"
    return run.materialize_query("lookup", sql.render(query))


def _render_result(run: Runner, related: FeatureSet, feature: Feature, alias: str) -> Sql:
    sql, cell, as_of = run.sql, run.sql.quote_name(alias, feature.name), run.sql.quote_name("s", _AS_OF)
    if feature.aggregate in ("count", "sum"):
        return sql.render(t"coalesce({cell}, 0)")
    if feature.aggregate == "days_since" and feature.value:
        # With a time zone on one side only, the order of two times is certain if they are a day apart.
        is_comparable = feature.value.dates[0].is_zoned == related.as_of.is_zoned
        cutoff = t"{as_of}" if is_comparable else t"{as_of} - {DAY}"
        return sql.render(t"CASE WHEN {cell} < {cutoff} THEN {render_days(sql, cell, as_of)} END")
    return cell
