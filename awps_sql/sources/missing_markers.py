"""Decides where a text such as NA or NULL stands for a missing value.

The markers that are never data, such as #N/A, need no decision: `is_empty` in sql/functions has them.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress

from ..compiler import Sql
from ..encoding.attribute import Attribute
from ..errors import InputError
from ..pipeline import EagerRunner
from .source import Source

AMBIGUOUS_MARKERS = ("NA", "NULL", "null", "N/A", "n/a", ".", "?")
# A file that quotes all its text writes these bare for a missing value, and quoted for data.
BARE_MARKERS = ("NA", "NULL")


def find_training_markers(
    run: EagerRunner, source: Source, columns: Sequence[str], categorical: Collection[str], counts: Sql
) -> dict[str, tuple[str, ...]]:
    """Column -> its markers. `columns` is the target, then the attributes of `counts` by id."""
    if source.options.missing is not None:
        return dict.fromkeys(columns, tuple(source.options.missing))
    if source.delimiter is None:
        return {}
    labels = t"SELECT 0, label FROM {counts} AS c WHERE attribute_id = 1 AND label IS NOT NULL"
    counts = run.sql.render(t"(SELECT attribute_id, raw_value FROM {counts} AS c UNION ALL {labels})")
    markers: dict[str, tuple[str, ...]] = {}
    for row in run.fetch_rows(
        "encode/kinds/missing_markers", raw_value_counts=counts, markers=_list_markers(source)
    ):
        column, is_target = columns[row["attribute_id"]], row["attribute_id"] == 0
        if is_target and not row["is_missing"]:
            raise InputError(
                f'the target "{column}" has the label "{row["raw_value"]}", which could be a class or a'
                f' missing value: pass --missing "{row["raw_value"]}" if it is missing, or --missing "" if'
                " it is a class (in Python, missing=)"
            )
        # In a column of numbers, every marker is missing already.
        if row["is_missing"] and (is_target or not row["is_numeric"] or column in categorical):
            markers[column] = (*markers.get(column, ()), row["raw_value"])
    return markers


def add_scoring_markers(
    run: EagerRunner, source: Source, attributes: Sequence[Attribute], domain: Sql
) -> list[Attribute]:
    """In a file, a marker that the model does not know as a category is missing, not unseen."""
    if source.options.missing is not None:
        markers: Mapping[int, Sequence[str]] = {a.number: source.options.missing for a in attributes}
    elif source.delimiter is None:
        return list(attributes)
    else:
        candidates = [marker for marker in _list_markers(source) if marker != "?"]
        is_marker = t"lower(key) IN ({[marker.lower() for marker in candidates]})"
        rows = run.engine.fetch_rows(
            t"SELECT attribute_id, lower(key) AS key FROM {domain} AS d WHERE {is_marker}"
        )
        categories = {(row["attribute_id"], row["key"]) for row in rows}
        columns = source.find_columns([attribute.column for attribute in attributes])
        text_columns = {
            a.number: column for a, column in zip(attributes, columns, strict=True) if a.parsed_type == "text"
        }
        markers = {
            number: [marker for marker in candidates if (number, marker.lower()) not in categories]
            for number in _find_columns_with_markers(run, source, text_columns, candidates)
        }
    return [
        replace(a, missing_markers=tuple(dict.fromkeys([*a.missing_markers, *markers.get(a.number, ())])))
        for a in attributes
    ]


def _find_columns_with_markers(
    run: EagerRunner, source: Source, columns: Mapping[int, str], markers: Sequence[str]
) -> list[int]:
    """The keys of `columns` that may have a marker. One scan saves the others from trimming every cell."""
    if not columns:
        return []
    pattern = rf"^[\s\pZ]*({'|'.join(map(re.escape, markers))})[\s\pZ]*$"
    tests = [run.sql.render(t"bool_or(regexp_matches({name:name}, {pattern}))") for name in columns.values()]
    [row] = run.engine.fetch_rows(t"SELECT [{tests}] AS has_marker FROM {source.relation} AS s")
    return list(compress(columns, row["has_marker"]))


def _list_markers(source: Source) -> list[str]:
    return [marker for marker in AMBIGUOUS_MARKERS if not (source.quotes_text and marker in BARE_MARKERS)]
