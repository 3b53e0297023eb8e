"""Names features. A name is a column's, an attribute's, and the start of a reason."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import count

from ...related.features import WINDOWS, Feature, Value
from ...sources import normalize_name

# PostgreSQL truncates a longer identifier, and a model can be copied there.
_MAX_NAME_BYTES = 63
_MIN_WORD_LENGTH = 7
# Control characters, and what Spark would substitute or DuckDB read as a group of COLUMNS.
_UNSAFE_CHARACTERS = re.compile(r"[\x00-\x1f\x7f\\]|\$(?=\{)")


class FeatureNamer:
    """No two names are equal in any letter case, and none equals one of `reserved_names`."""

    def __init__(self, reserved_names: Collection[str]) -> None:
        self._used = set(map(normalize_name, reserved_names))

    def name_feature(self, feature: Feature) -> Feature:
        window = f", last {WINDOWS[feature.window_seconds]}" if feature.window_seconds else ""
        text = _UNSAFE_CHARACTERS.sub("_", f"{feature.link.name}: {_describe_feature(feature)}").strip()
        names = (_shorten_name(text, window + f" ({number})" * (number > 1)) for number in count(1))
        name = next(name for name in names if normalize_name(name) not in self._used)
        self._used.add(normalize_name(name))
        return replace(feature, name=name)


def _describe_feature(feature: Feature) -> str:
    value, aggregate = feature.value, feature.aggregate
    if value is None:
        return aggregate.replace("_", " ") + "".join(f" of {date.name}" for date in feature.later_dates)
    if aggregate == "value":
        return str(value.column)
    if aggregate == "days_since":
        return f"days since {value.dates[0].name}"
    if value.details:
        subject = (
            value.details.name if value.kind == "row" else f"{value.details.name}.{_describe_value(value)}"
        )
        if value.details_aggregate == "mean":
            return f"mean of average {subject}"
        return f"total {subject}" if aggregate == "sum" else f"{subject} per row"
    if value.kind in ("category", "missing"):
        return f"{'count' if aggregate == 'sum' else 'share'} of {_describe_value(value)}"
    return f"{'total' if aggregate == 'sum' else 'mean'} {_describe_value(value)}"


def _describe_value(value: Value) -> str:
    if value.kind == "days":
        return f"{value.dates[1].name} - {value.dates[0].name}"
    suffixes = {"category": f" is {value.category}", "missing": " is missing"}
    return f"{value.column}{suffixes.get(value.kind, '')}"


def _shorten_name(text: str, suffix: str) -> str:
    """Elides the middle of the longest words, so that each part of the name stays recognizable."""
    words, max_bytes = text.split(" "), _MAX_NAME_BYTES - len(suffix)
    for length in range(_MAX_NAME_BYTES, _MIN_WORD_LENGTH - 1, -1):
        text = " ".join(
            word if len(word) <= length else f"{word[: length // 2]}~{word[-((length - 1) // 2) :]}"
            for word in words
        )
        if len(text.encode()) <= max_bytes:
            break
    return text.encode()[:max_bytes].decode(errors="ignore").strip() + suffix
