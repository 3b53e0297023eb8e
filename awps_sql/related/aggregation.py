"""Aggregates the events before each cutoff. The range join is the definition; running sums must equal it."""

from collections.abc import Callable

from ..compiler import Dialect, Relation, Sql, join
from ..pipeline import EagerRunner, Runner
from .events import EventRows, build_select
from .features import Feature
from .times import render_days

# Gives entity, as_of, and a column for each feature. A cutoff with no events may have no row.
type Aggregator = Callable[[EventRows], Relation]
# Maps an SQL aggregate function, a column of the events and a window to that total at the cutoff `c`.
type _TotalRenderer = Callable[[str, str, int | None], Sql]

# Above this many joined pairs per event and cutoff, running sums are used.
_MAX_PAIRS_PER_ROW = 10
# A larger running sum, as after an extreme outlier, would absorb the values of later windows.
_MAX_RUNNING_SUM = 1e18


def aggregate_by_join(run: Runner, rows: EventRows) -> Relation:
    """Its cost is the number of pairs of a cutoff and an event with the same key."""
    sql = run.sql

    def render_total(function: str, column: str, window: int | None) -> Sql:
        cell = t"e.{Sql(column)}"
        cell = t"CASE WHEN e.known_at >= c.as_of - {window} THEN {cell} END" if window else cell
        return sql.render(t"{Sql(function)}({cell})")

    clauses = (
        t"FROM {rows.cutoffs} AS c\n"
        t"INNER JOIN {rows.events} AS e ON c.entity = e.entity AND e.known_at < c.as_of\n"
        t"GROUP BY c.entity, c.as_of"
    )
    return run.materialize_query("aggregates", _select_features(sql, rows, render_total, sql.render(clauses)))


def aggregate_by_running_sums(run: Runner, rows: EventRows) -> Relation:
    """Its cost is a sort of the events and the windows' ends. A window's total is a difference of two."""
    sql, names = run.sql, list(rows.value_names.values())
    windows = sorted({0, *(feature.window_seconds or 0 for feature in rows.features)})
    offsets = run.inline_query("window_offsets", sql.select_values(["seconds"], [[each] for each in windows]))
    totals = run.materialize(
        "related/running_totals",
        cutoffs=rows.cutoffs,
        events=rows.events,
        window_offsets=offsets,
        # SQL has no empty lists.
        cell=[sql.quote_name("e", name) for name in names] or [0.0],
        value_count=len(names) or 1,
    )

    def render_total(function: str, column: str, window: int | None) -> Sql:
        total = Sql(f"{function}_{names.index(column) if column in names else column}")
        return sql.render(t"(t0.{total} - t{window}.{total})" if window else t"t0.{total}")

    # Every row matches. With inner joins, a planner may first join two totals on the key alone.
    joins = (
        t"LEFT JOIN {totals} AS t{each} ON c.entity = t{each}.entity AND c.as_of - {each} = t{each}.boundary"
        for each in windows
    )
    clauses = sql.render(t"FROM {rows.cutoffs} AS c\n{join(map(sql.render, joins), '\n')}")
    return run.materialize_query("aggregates", _select_features(sql, rows, render_total, clauses))


def aggregate_by_cost(run: EagerRunner, rows: EventRows) -> Relation:
    """Uses running sums where a key has so many cutoffs and events that the join would be quadratic."""
    counts = run.inline_query(
        "cutoff_counts", t"SELECT entity, count(*) AS cutoff_count FROM {rows.cutoffs} AS c GROUP BY entity"
    )
    if run.has_rows(run.filter_rows(counts, Sql(f"cutoff_count > {_MAX_PAIRS_PER_ROW}"))):
        names = list(rows.value_names.values())
        [cost] = run.fetch_rows(
            "related/join_cost",
            cutoff_counts=counts,
            events=rows.events,
            magnitudes=[0.0, 0.0, *(run.sql.render(t"abs(e.{name:name})") for name in names)],
        )
        if (cost["pairs_per_row"] or 0) > _MAX_PAIRS_PER_ROW and cost["max_total"] < _MAX_RUNNING_SUM:
            return aggregate_by_running_sums(run, rows)
    return aggregate_by_join(run, rows)


def _select_features(sql: Dialect, rows: EventRows, render_total: _TotalRenderer, clauses: Sql) -> Sql:
    def render_feature(feature: Feature) -> Sql:
        value, window = feature.value, feature.window_seconds
        if feature.aggregate == "count":
            return render_total("count", "known_at", window)
        if value is None:
            function = "min" if feature.aggregate == "days_since_first" else "max"
            return render_days(sql, render_total(function, "known_at", None), Sql("c.as_of"))
        result = t"{render_total('sum', rows.value_names[value], window)}"
        if feature.aggregate == "mean":
            result = t"{result} / nullif({render_total('count', rows.value_names[value], window)}, 0)"
        return sql.render(t"{result} / {value.scale}" if value.scale else result)

    columns = {"entity": Sql("c.entity"), "as_of": Sql("c.as_of")}
    return build_select(sql, columns | {f.name: render_feature(f) for f in rows.features}, clauses)
