"""Validates and partitions users' options."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

from .errors import OptionError


def validate_number(option: str, value: Any, low: float, high: float, *, whole: bool = False) -> Any:
    """The value as a plain Python number."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not is_number or not low <= value <= high:
        raise OptionError(f"{option} must be {describe_range(low, high, whole=whole)}, not {value!r}")
    return int(value) if whole else float(value)


def describe_range(low: float, high: float, *, whole: bool) -> str:
    return f"{'a whole number' if whole else 'a number'} from {low:,} to {high:,}"


def validate_choice(option: str, value: Any, choices: Collection[Any]) -> Any:
    if not any(value == choice for choice in choices):
        raise OptionError(f"{option} must be {' or '.join(filter(None, choices))}, not {value!r}")
    return value


def pop_options(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Removes these options, and returns those of them that were given."""
    return {name: options.pop(name) for name in names if name in options}
