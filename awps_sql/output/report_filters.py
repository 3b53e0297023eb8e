"""The Jinja filters of the report. Each gives plain text or numbers, which the template escapes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

_NO_VALUE = "–"
_MAX_NAMES = 8
_MAX_SOURCE_LENGTH = 60


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _find_numeric_keys(rows: Iterable[Mapping[str, Any]]) -> set[str]:
    return {key for row in rows for key, value in row.items() if _is_number(value)}


def _format_text(value: Any) -> str:
    return _NO_VALUE if value is None else str(value)


def _format_figure(value: Any) -> str:
    if not _is_number(value):
        return _format_text(value)
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1000 else f"{value:.3f}"


def _format_percent(fraction: float | None) -> str:
    """A small fraction gets a second decimal, so as not to show as zero."""
    if fraction is None:
        return _NO_VALUE
    return f"{fraction:.2%}" if 0.00005 < fraction < 0.001 else f"{fraction:.1%}"


def _truncate_source(source: str | None) -> str:
    text = _format_text(source)
    return text if len(text) <= _MAX_SOURCE_LENGTH else f"{text[:20]}…{text[21 - _MAX_SOURCE_LENGTH :]}"


def _format_names(names: Sequence[str]) -> str:
    omitted_count = len(names) - _MAX_NAMES
    return ", ".join(names[:_MAX_NAMES]) + f" and {omitted_count:,} more" * (omitted_count > 0)


def _scale_points(
    points: Iterable[tuple[float, float]], width: float, height: float
) -> list[tuple[int, int]]:
    return list(dict.fromkeys((round(width * float(x)), round(height * float(y))) for x, y in points))


FILTERS: dict[str, Callable[..., Any]] = {
    "count": "{:,.0f}".format,
    "figure": _format_figure,
    "name_list": _format_names,
    "number_keys": _find_numeric_keys,
    "percent": _format_percent,
    "pixels": _scale_points,
    "probability": lambda value: f"{value:.3f}" if value >= 0.01 else f"{value:.2g}",
    "text": _format_text,
    # In full, so that it can be copied.
    "threshold": lambda value: _NO_VALUE if value is None else f"{value:.12g}",
    "times": lambda factor: _NO_VALUE if factor is None else f"{factor:.1f}×",
    "timestamp": lambda iso_time: f"{iso_time[:10]} {iso_time[11:16]} UTC",
    "truncated": _truncate_source,
}
