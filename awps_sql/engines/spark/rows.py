"""Exports Spark's rows losslessly, through Arrow: `collect` loses time zones and fails on some types."""

import re
from collections.abc import Iterator
from typing import Any

from ...errors import InputError

# As a schema's JSON names them. Arrow lacks some, and Parquet cuts an interval to milliseconds.
_SENT_AS_TEXT = re.compile(r'(^|"(type|elementType|keyType|valueType)":)"(interval|variant|udt|geo)')


def convert_to_arrow(rows: Any) -> Any:
    # Numbered, so that no name is read as a path or a pattern.
    numbered = rows.toDF(*(f"c{index}" for index in range(len(rows.columns))))
    cells = []
    for field in numbered.schema:
        type_json, cell = field.dataType.json(), field.name
        if _SENT_AS_TEXT.search(type_json):
            is_nested = field.dataType.typeName() in ("array", "map", "struct")
            cell = f"to_json({cell})" if is_nested else f"CAST({cell} AS STRING)"
        cells.append(f"{cell} AS {field.name}")
    return numbered.selectExpr(*cells).toArrow().rename_columns(rows.columns)


def load_columns(rows: Any) -> Iterator[tuple[str, list[Any]]]:
    table = convert_to_arrow(rows)
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            yield name, column.to_pylist(maps_as_pydicts="strict")
        except OverflowError:
            # Python's years run from 1 to 9999.
            if column.type.num_fields:
                raise InputError(
                    f'column "{name}" has a year that Python cannot hold: write the rows to a table or a file'
                ) from None
            yield name, column.cast("string").to_pylist()
