"""The definitions of a model's features, which it stores. They are the same on every engine."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

HOUR, DAY = 3_600, 86_400
# In seconds -> its name in a feature's.
WINDOWS = {
    HOUR: "hour",
    3 * HOUR: "3 hours",
    DAY: "day",
    **{days * DAY: f"{days} days" for days in (7, 30, 90)},
    365 * DAY: "year",
    **{years * 365 * DAY: f"{years} years" for years in (3, 10)},
}


@dataclass(frozen=True)
class TimeColumn:
    name: str
    # date, local, zoned or text.
    time_type: str
    is_zoned: bool
    # Whether its values are days, whatever their type, and so count from the end of their day.
    is_daily: bool = False


@dataclass(frozen=True)
class Link:
    """A related table, and how it joins its parent: the input, or for details an event table."""

    # The parts of its name.
    table: tuple[str, ...]
    # Starts the names of its features.
    name: str
    parent_key: str
    key: str
    # The type in which the keys are compared: a key of `keys.KEY_TYPES`.
    key_type: str
    # The next three are set for an event table.
    time: TimeColumn | None = None
    delay_seconds: int = 0
    # With no row for longer than this, the table has stopped receiving rows.
    max_gap_seconds: float = 0

    @property
    def table_name(self) -> str:
        return ".".join(self.table)


@dataclass(frozen=True)
class Value:
    """What a feature reads from a related row."""

    # number, category (1 if the column has `category`), missing, days (between `dates`), row (1), or for a
    # lookup cell (the column as it is).
    kind: str
    column: str | None = None
    category: str | None = None
    dates: tuple[TimeColumn, ...] = ()
    # A number is summed as a whole multiple of 1 / scale, which is exact in any order. None for an integer.
    scale: float | None = None
    # For a value of the rows of details: their table, and the sum or mean that gives one value per event.
    details: Link | None = None
    details_aggregate: str | None = None


@dataclass(frozen=True)
class Feature:
    name: str
    link: Link
    # count, sum, mean, days_since_first or days_since_last; for a lookup, value or days_since.
    aggregate: str
    value: Value | None = None
    # None is all time.
    window_seconds: int | None = None
    # Dates that may lie after the event's time. For this feature, the event counts once all have passed.
    later_dates: tuple[TimeColumn, ...] = ()

    def list_columns(self) -> Iterator[tuple[Link, str]]:
        """The columns of related tables that it reads."""
        link, value = self.link, self.value or Value("row")
        dates = filter(None, (link.time, *self.later_dates, *value.dates))
        yield from ((link, name) for name in (link.key, *(date.name for date in dates)))
        if value.details:
            yield from ((link, value.details.parent_key), (value.details, value.details.key))
        if value.column is not None:
            yield value.details or link, value.column


@dataclass(frozen=True)
class FeatureSet:
    as_of: TimeColumn
    features: tuple[Feature, ...]

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def links(self) -> list[Link]:
        """The lookups and the event tables."""
        return list(dict.fromkeys(feature.link for feature in self.features))

    @property
    def input_columns(self) -> list[str]:
        return list(dict.fromkeys([*(link.parent_key for link in self.links), self.as_of.name]))

    def list_columns_by_link(self) -> dict[Link, list[str]]:
        """Every table that is read, details included, with the columns that it must have."""
        columns: dict[Link, dict[str, None]] = {}
        for feature in self.features:
            for link, name in feature.list_columns():
                columns.setdefault(link, {})[name] = None
        return {link: list(names) for link, names in columns.items()}

    def restrict(self, names: Collection[str]) -> Self | None:
        """Only the features of these names, or None if there is none."""
        features = tuple(feature for feature in self.features if feature.name in names)
        return replace(self, features=features) if features else None

    def serialize(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def deserialize(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**_deserialize_fields(stored))


_FIELD_TYPES: dict[str, type] = {
    **dict.fromkeys(("as_of", "time", "dates", "later_dates"), TimeColumn),
    **dict.fromkeys(("link", "details"), Link),
    "value": Value,
    "features": Feature,
}


def _deserialize_fields(stored: Mapping[str, Any]) -> dict[str, Any]:
    def deserialize_value(name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return tuple(deserialize_value(name, item) for item in value)
        return _FIELD_TYPES[name](**_deserialize_fields(value)) if isinstance(value, dict) else value

    return {name: deserialize_value(name, value) for name, value in stored.items()}
