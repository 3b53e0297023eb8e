"""Point-in-time features by brute force, in exact arithmetic on Python's dates."""

import math
from datetime import date, datetime, time, timedelta
from fractions import Fraction

DAY = timedelta(days=1)


def get_start(value):
    return value if isinstance(value, datetime) else datetime.combine(value, time())


def get_known_time(value):
    """A date is known at the last instant of its day."""
    return value if isinstance(value, datetime) else datetime.combine(value, time.max)


def select_visible(events, key, as_of, *, times, delay=timedelta(), window=None):
    """The events of `key` whose `times` have all passed, each with the instant from which it counts."""
    visible = []
    for event in events:
        if key is None or event["key"] != key or any(event[name] is None for name in times):
            continue
        known_at = max(get_known_time(event[name]) for name in times) + delay
        if known_at < get_start(as_of) and (window is None or known_at >= get_start(as_of) - window):
            visible.append((known_at, event))
    return visible


def aggregate_events(function, visible, as_of, get_value=None):
    if function == "count":
        return len(visible)
    if function in ("days_since_last", "days_since_first"):
        ages = [(get_start(as_of) - known_at) / DAY for known_at, _ in visible]
        return (min if function == "days_since_last" else max)(ages, default=None)
    values = [get_value(event) for _, event in visible]
    values = [Fraction(value) for value in values if value is not None and math.isfinite(value)]
    if function == "sum":
        return float(sum(values))
    return float(sum(values) / len(values)) if values else None


def count_days(start: date | None, end: date | None):
    return None if start is None or end is None else (get_start(end) - get_start(start)) / DAY
