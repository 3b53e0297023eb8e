"""Keeps the meaning of a frame's column types that DuckDB would lose or reject."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

lazy from pandas.api.types import infer_dtype

from ..errors import InputError
from ..extras import is_instance
from .source import MAX_DECIMAL_DIGITS, check_unique_names

# Polars calls every Enum ordered. A long one is a list of codes, not a scale.
_MAX_ENUM_LEVELS = 32
_TEXT_DTYPES = ("mixed", "mixed-integer", "mixed-integer-float", "interval", "period")


def is_pandas(source: Any) -> bool:
    return is_instance(source, "pandas", "DataFrame")


def _is_polars(source: Any) -> bool:
    return is_instance(source, "polars", "DataFrame") or is_instance(source, "polars", "LazyFrame")


def convert_pandas_columns(frame: Any) -> Any:
    names = [str(name) for name in frame.columns]
    check_unique_names(names)
    if not names:
        raise InputError("the frame has no columns")
    frame = frame.set_axis(names, axis="columns")
    for name, dtype in frame.dtypes.items():
        if dtype.kind == "O" and not str(dtype).startswith("str"):
            frame[name] = _convert_object_column(frame[name])
    return frame


def _convert_object_column(column: Any) -> Any:
    """A column for which DuckDB has no exact type becomes text."""
    is_categorical = column.dtype == "category"
    values = column.cat.categories if is_categorical else column.dropna()
    inferred = infer_dtype(values)
    if is_categorical and inferred == "integer":
        # Given a missing value, they would become floats.
        return column.astype(object).convert_dtypes()
    if inferred == "decimal":
        return column.where(column.notna(), None) if _fits_decimal_type(values) else column.astype("string")
    if inferred in ("date", "datetime") and not is_categorical:
        # DuckDB would give dates and times, or naive and aware times, the type of one of them.
        styles = {
            (type(value).__name__ == "date", getattr(value, "tzinfo", None) is None) for value in values
        }
        return column.astype("string") if len(styles) > 1 else column
    if inferred == "mixed" and all(map(_is_collection, values)):
        return column.map(_convert_to_list, na_action="ignore").where(column.notna(), None)
    return column.astype("string") if inferred in _TEXT_DTYPES else column


def _fits_decimal_type(values: Sequence[Decimal]) -> bool:
    if not all(value.is_finite() for value in values):
        return False
    scale = max(max(-int(value.as_tuple().exponent) for value in values), 0)
    return scale + max(max(value.adjusted() + 1 for value in values), 0) <= MAX_DECIMAL_DIGITS


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) == 1


def _convert_to_list(value: Any) -> list[Any]:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else list(value)


def convert_polars_columns(frame: Any) -> Any:
    """Arrow has no integer of 128 bits."""
    if not _is_polars(frame):
        return frame
    schema = frame.collect_schema()
    return frame.cast({name: str for name, dtype in schema.items() if str(dtype) in ("Int128", "UInt128")})


def find_categorical_columns(frame: Any) -> dict[str, Sequence[str]]:
    """Each categorical column -> its levels, if they are ordered texts. Ordered numbers are numbers."""
    categories: dict[str, tuple[list[Any], bool]] = {}
    if is_pandas(frame):
        for name, dtype in frame.dtypes.items():
            if dtype == "category":
                categories[str(name)] = list(dtype.categories), dtype.ordered
    elif _is_polars(frame):
        for name, dtype in frame.collect_schema().items():
            if (type_name := type(dtype).__name__) in ("Enum", "Categorical"):
                levels = dtype.categories.to_list() if type_name == "Enum" else []
                categories[name] = levels, 0 < len(levels) <= _MAX_ENUM_LEVELS
    elif is_instance(frame, "pyarrow", "Table") or is_instance(frame, "pyarrow", "RecordBatch"):
        for field in frame.schema:
            if hasattr(field.type, "ordered"):
                column = frame[field.name]
                column = column.combine_chunks() if hasattr(column, "chunks") else column
                categories[field.name] = column.dictionary.to_pylist(), field.type.ordered
    return {
        name: list(map(str, levels)) if is_ordered else []
        for name, (levels, is_ordered) in categories.items()
        if not is_ordered or all(type(level).__name__ in ("str", "Interval") for level in levels)
    }
