"""Lists the features that related tables could give. All choices are made on the sample's rows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

from ...compiler import Relation, Sql
from ...pipeline import EagerRunner
from ...related.aggregation import aggregate_by_cost
from ...related.events import render_event_time
from ...related.features import DAY, HOUR, WINDOWS, Feature, FeatureSet, Link, TimeColumn, Value
from ...related.keys import render_key, render_parent_key, select_parent_keys
from ...related.query import select_with_features
from ...sources import normalize_name
from ...sources.source import format_names
from .links import LinkedTable
from .names import FeatureNamer
from .profiles import DEADLINE, TableProfile
from .selection import TrainingSample

_MAX_PROFILED_EVENTS = 50_000
_MAX_WINDOWS = 5
# Besides the event's time. The number of differences is quadratic in it.
_MAX_DATES = 5
_DAYS_SCALE = 1e6
# The last hours with a row in which to find a table's longest pause.
_GAP_HOURS = 2_000
_MIN_STALE_SECONDS = 2 * DAY

# A value, and the dates after the event's time that it depends on.
type _EventValue = tuple[Value, tuple[TimeColumn, ...]]


class CandidateBuilder:
    def __init__(
        self,
        run: EagerRunner,
        as_of: TimeColumn,
        sample: TrainingSample,
        excluded_names: Collection[str],
        input_names: Collection[str],
    ) -> None:
        self._run, self._as_of, self._sample = run, as_of, sample
        self._excluded_names, self._namer = excluded_names, FeatureNamer(input_names)
        self.notes = list[str]()

    def build_candidates(self, tables: Sequence[LinkedTable]) -> tuple[list[Feature], list[Feature]]:
        """The lookups' columns, which are all kept, and the numbers to select from."""
        features = [
            self._namer.name_feature(feature)
            for table in tables
            for feature in (self._list_event_features if table.link.time else self._list_lookup_features)(
                table
            )
        ]
        names = {normalize_name(feature.name) for feature in features}
        if unknown := [name for name in self._excluded_names if normalize_name(name) not in names]:
            self.notes.append(f"No feature is named {format_names(unknown)}, so nothing was excluded for it.")
        self.notes = list(dict.fromkeys(self.notes))
        excluded = set(map(normalize_name, self._excluded_names))
        features = [feature for feature in features if normalize_name(feature.name) not in excluded]
        columns = [feature for feature in features if feature.aggregate == "value"]
        return columns, [feature for feature in features if feature.aggregate != "value"]

    def _list_lookup_features(self, table: LinkedTable) -> Iterator[Feature]:
        link, sql = table.link, self._run.sql
        parent_key = render_parent_key(sql, link, sql.quote_name("s", link.parent_key))
        parents = t"SELECT {parent_key} AS entity, s.awps_as_of AS deadline FROM {self._sample.rows} AS s"
        profile = self._profile_children(table, sql.render(parents))
        for late in profile.late_columns:
            self.notes.append(
                f'"{late.date.name}" of "{link.table_name}" is after "{self._as_of.name}" in'
                f" {_format_fraction(late.late_fraction)} of rows, where it counts as missing."
            )
        self._note_dependents(link, profile)
        for date in profile.dates:
            yield Feature("", link, "days_since", Value("days", dates=(date,)))
        for name in profile.safe_columns:
            yield Feature("", link, "value", Value("cell", name))

    def _list_event_features(self, table: LinkedTable) -> Iterator[Feature]:
        link = replace(table.link, max_gap_seconds=self._find_max_gap(table.link))
        rows = self._sample_events(table)
        if not self._run.has_rows(rows):
            self.notes.append(
                f'"{link.table_name}" gives no feature: it has no row before "{self._as_of.name}" for the'
                " keys of the rows that features are selected on."
            )
            return
        profile = TableProfile(self._run, rows, table.columns)
        for late in profile.late_columns:
            self.notes.append(
                f'"{late.date.name}" of "{link.table_name}" is after its row\'s time in'
                f" {_format_fraction(late.late_fraction)} of rows, so it counts only once it has passed. If"
                " other columns were also written later, exclude them as TABLE.COLUMN."
            )
        self._note_dependents(link, profile)
        values: list[_EventValue] = [(value, ()) for value in profile.list_values()]
        values += self._list_date_differences(link, profile)
        values += [(value, ()) for each in table.details for value in self._list_detail_values(each, rows)]
        recency = [Feature(name, link, name) for name in ("days_since_last", "days_since_first")]
        yield from recency
        for window in (None, *self._choose_windows(link, recency)):
            for dates in dict.fromkeys([(), *(dates for _, dates in values if len(dates) == 1)]):
                yield Feature("", link, "count", None, window, dates)
            for value, dates in values:
                is_additive = value.kind not in ("days", "missing") and value.details_aggregate != "mean"
                for aggregate in ("mean", "sum") if is_additive else ("mean",):
                    yield Feature("", link, aggregate, value, window, dates)

    def _sample_events(self, table: LinkedTable) -> Relation:
        """The latest events of the sample's keys before its last cutoff, with all ties."""
        run, sql, link = self._run, self._run.sql, table.link
        names = dict.fromkeys([*table.columns, *(each.link.parent_key for each in table.details)])
        time, keys = (
            render_event_time(sql, link),
            select_parent_keys(sql, link, self._sample.rows, link.parent_key),
        )
        columns = [*(sql.quote_name("e", name) for name in names), *sql.alias_columns({DEADLINE: time})]
        events = sql.render(
            t"(SELECT {columns} FROM {sql.quote_name(*link.table)} AS e"
            t" WHERE {time} < {self._sample.last_as_of} AND {render_key(sql, link, 'e')} IN ({keys}))"
        )
        latest = t"SELECT e.{DEADLINE:name} AS known_at FROM {events} AS e ORDER BY 1 DESC"
        start = t"SELECT min(l.known_at) FROM ({latest} LIMIT {_MAX_PROFILED_EVENTS}) AS l"
        return run.materialize_query(
            "sample_events", sql.render(t"SELECT * FROM {events} AS e WHERE e.{DEADLINE:name} >= ({start})")
        )

    def _profile_children(self, table: LinkedTable, parents: Sql) -> TableProfile:
        """Profiles the rows that match `parents`, a SELECT of entity and deadline."""
        sql, link = self._run.sql, table.link
        columns = [sql.quote_name("e", name) for name in table.columns]
        columns += sql.alias_columns({DEADLINE: Sql("p.deadline")})
        deadlines = t"SELECT q.entity, min(q.deadline) AS deadline FROM ({parents}) AS q GROUP BY q.entity"
        query = (
            t"SELECT {columns} FROM {sql.quote_name(*link.table)} AS e"
            t" INNER JOIN ({deadlines}) AS p ON {render_key(sql, link, 'e')} = p.entity"
        )
        return TableProfile(
            self._run, self._run.materialize_query("sample_rows", sql.render(query)), table.columns
        )

    def _list_detail_values(self, table: LinkedTable, events: Relation) -> Iterator[Value]:
        sql, link = self._run.sql, table.link
        parent_key = render_parent_key(sql, link, sql.quote_name("s", link.parent_key))
        parents = t"SELECT {parent_key} AS entity, s.{DEADLINE:name} AS deadline FROM {events} AS s"
        profile = self._profile_children(table, sql.render(parents))
        if late := [column.date.name for column in profile.late_columns]:
            self.notes.append(
                f'Left out "{link.table_name}": its {format_names(late)} can be after the time of its event,'
                " so its rows may have been added later. If they were not, exclude that as TABLE.COLUMN."
            )
            return
        for value in (Value("row"), *profile.list_values()):
            yield replace(value, details=link, details_aggregate="sum")
            if value.kind == "number":
                yield replace(value, details=link, details_aggregate="mean", scale=value.scale or _DAYS_SCALE)

    def _list_date_differences(self, link: Link, profile: TableProfile) -> Iterator[_EventValue]:
        late = [column.date for column in profile.late_columns]
        if others := [date.name for date in profile.dates if date.is_zoned != self._as_of.is_zoned]:
            self.notes.append(
                f'Left out {format_names(others)} of "{link.table_name}": only one of it and the row\'s time'
                " has a time zone."
            )
        dates = [date for date in profile.dates if date.name not in others][:_MAX_DATES]
        for pair in combinations(filter(None, [link.time, *dates]), 2):
            yield Value("days", dates=pair, scale=_DAYS_SCALE), tuple(date for date in pair if date in late)

    def _note_dependents(self, link: Link, profile: TableProfile) -> None:
        self.notes += [
            f'Left out {format_names(late.dependents)} of "{link.table_name}": it shows whether'
            f' "{late.date.name}" was filled in later. To keep it, exclude that date as TABLE.COLUMN.'
            for late in profile.late_columns
            if late.dependents
        ]

    def _choose_windows(self, link: Link, recency: list[Feature]) -> list[int]:
        """Spread evenly from a short time since the last event to a long history."""
        run, related = self._run, FeatureSet(self._as_of, tuple(recency))
        columns = self._sample.describe_columns(related, [])
        query = select_with_features(
            run, related, self._sample.rows, columns, partial(aggregate_by_cost, run)
        )
        [spans] = run.fetch_rows("related/history_spans", histories=run.inline_query("histories", query))
        shortest = max(DAY if link.time and link.time.is_daily else HOUR, DAY * (spans["short_recency"] or 0))
        windows = [each for each in WINDOWS if shortest <= each <= DAY * (spans["long_history"] or 0)]
        if len(windows) <= _MAX_WINDOWS:
            return windows
        return [windows[round(n * (len(windows) - 1) / (_MAX_WINDOWS - 1))] for n in range(_MAX_WINDOWS)]

    def _find_max_gap(self, link: Link) -> float:
        run, time = self._run, render_event_time(self._run.sql, link)
        times = t"SELECT {time} AS known_at FROM {run.sql.quote_name(*link.table)} AS e"
        [row] = run.fetch_rows(
            "related/longest_gap",
            event_times=run.inline_query("event_times", run.sql.render(times)),
            hour_count=_GAP_HOURS,
            last_as_of=self._sample.last_as_of,
        )
        return float(max(2 * (row["gap_seconds"] or 0), _MIN_STALE_SECONDS))


def _format_fraction(fraction: float) -> str:
    return f"{fraction:.0%}" if fraction >= 0.01 else "under 1%"
