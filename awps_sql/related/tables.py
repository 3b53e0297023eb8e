"""The related tables that a user gives to `fit`."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, replace
from typing import Any, Self

from ..errors import OptionError

_UNIT_SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800}
_DELAY = re.compile(rf"\s*([0-9]{{1,9}})\s*({'|'.join(_UNIT_SECONDS)})s?\s*")


@dataclass(frozen=True)
class RelatedTable:
    """`on` is the key, or `buyer_id=customer_id` if this table has another name (the second) for it."""

    table: str
    on: str
    _: KW_ONLY
    exclude: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.table, str | os.PathLike):
            raise OptionError(
                "a related table is read again at every prediction, so give the name of a table or view,"
                f" not a {type(self.table).__name__}"
            )
        if not isinstance(self.on, str):
            raise OptionError(f"on must be the name of one key column, not {self.on!r}")
        object.__setattr__(self, "table", os.fspath(self.table))
        object.__setattr__(self, "exclude", tuple(map(str, _to_list(self.exclude))))

    @property
    def key_names(self) -> tuple[str, str]:
        """The key's name in the parent table, and in this one."""
        parent_key, _, key = self.on.partition("=")
        return parent_key, key or parent_key


@dataclass(frozen=True)
class Lookup(RelatedTable):
    """A table with at most one row per key, such as customers."""


@dataclass(frozen=True)
class Details(RelatedTable):
    """Rows that belong to an event and share its time, such as the lines of an order."""


@dataclass(frozen=True)
class Events(RelatedTable):
    """A table with many rows per key. A row counts from its `time`, plus a `delay` such as "1 day"."""

    time: str
    _: KW_ONLY
    delay: str | None = None
    related: Sequence[Details] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "related", tuple(_to_list(self.related)))
        if not all(isinstance(table, Details) for table in self.related):
            raise OptionError(f'the related tables of the event table "{self.table}" must be awps.Details')
        parse_delay(self.delay)


@dataclass(frozen=True)
class RelatedConfig:
    as_of: str
    events: Sequence[Events]
    lookups: Sequence[Lookup]

    @classmethod
    def create(
        cls,
        as_of: str | None = None,
        related: Any = (),
        events: Any = (),
        lookup: Any = (),
        details: Any = (),
    ) -> Self | None:
        """`events`, `lookup` and `details` are in the syntax of the command line."""
        tables = _to_list(related)
        if not all(isinstance(table, Events | Lookup) for table in tables):
            raise OptionError("related takes awps.Events and awps.Lookup; awps.Details go in those of Events")
        tables += [Events(*_split_option("events", text, "TABLE:KEY:TIME")) for text in _to_list(events)]
        tables += [Lookup(*_split_option("lookup", text, "TABLE:KEY")) for text in _to_list(lookup)]
        event_tables = [table for table in tables if isinstance(table, Events)]
        for text in _to_list(details):
            event_tables = _add_details(event_tables, text)
        if as_of is not None:
            return cls(str(as_of), event_tables, [table for table in tables if isinstance(table, Lookup)])
        if tables:
            raise OptionError(
                "related tables need --as-of (in Python, as_of=): the column with the time of each prediction"
            )
        return None

    @property
    def table_names(self) -> list[str]:
        details = [table for events in self.events for table in events.related]
        return [table.table for table in (*self.lookups, *self.events, *details)]

    def serialize(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def deserialize(cls, stored: Mapping[str, Any]) -> Self:
        events = [
            Events(**table | {"related": [Details(**details) for details in table["related"]]})
            for table in stored["events"]
        ]
        return cls(stored["as_of"], events, [Lookup(**table) for table in stored["lookups"]])


RELATED_OPTION_NAMES = ("as_of", "related", "events", "lookup", "details")


def parse_delay(delay: str | None) -> int:
    """In seconds."""
    if delay is None:
        return 0
    if not (match := _DELAY.fullmatch(str(delay).lower())):
        raise OptionError(f'delay must be a whole number and a unit, such as "6 hours", not "{delay}"')
    return int(match[1]) * _UNIT_SECONDS[match[2]]


def _to_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [] if value is None else [value]


def _split_option(option: str, text: Any, syntax: str) -> list[str]:
    parts = text.rsplit(":", syntax.count(":")) if isinstance(text, str) else []
    if len(parts) <= syntax.count(":") or not all(parts):
        raise OptionError(f'--{option} takes {syntax}, not "{text}"')
    return parts


def _add_details(tables: list[Events], text: str) -> list[Events]:
    table, key, parent = _split_option("details", text, "TABLE:KEY:EVENT_TABLE")
    if all(events.table != parent for events in tables):
        raise OptionError(f'--details names the event table "{parent}", which no --events gives')
    return [
        replace(events, related=[*events.related, Details(table, key)]) if events.table == parent else events
        for events in tables
    ]
