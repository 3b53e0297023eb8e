"""DuckDB's SQL."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..text import Sql, as_subquery
from .base import Dialect

# All that Python strips from a name. In RE2, \s lacks the no-break space.
_WHITESPACE = r"[\s\pZ\x0b\x1c-\x1f\x85]"
_PARTITION_COUNT = 4
_MAX_LINEAR_SEARCH_KEYS = 12
# Counting columns separately is three times as fast, and a CASE over the thresholds four times. Both are
# slower to plan.
_MIN_ROWS_FOR_LARGE_PLANS = 10_000
_MAX_SEPARATE_COLUMNS = 200


def _replace_comment_quotes(tree: Any) -> None:
    """DuckDB lexes a quote in a block comment as opening a string, and then drops no-break spaces."""
    for node in tree.walk():
        if node.comments:
            node.comments = [comment.replace("'", "’").replace('"', "”") for comment in node.comments]


class DuckDBDialect(Dialect):
    dialect = "duckdb"
    rewrites = (_replace_comment_quotes,)
    input_columns = "i.* EXCLUDE (awps_row_id)"
    renames_duplicate_columns = True
    client_drops_returns = True
    has_recursive_loops = True

    def _render_string(self, value: str) -> str:
        return (
            f"decode(from_hex('{value.encode().hex()}'))" if "\0" in value else super()._render_string(value)
        )

    def _render_double(self, value: float) -> str:
        """An exponent makes a number a DOUBLE, with no cast for the planner to fold."""
        if not math.isfinite(value):
            return super()._render_double(value)
        digits = repr(value) + "e0" * ("e" not in repr(value))
        return f"({digits})" if digits.startswith("-") else digits

    def render_type(self, duckdb_type: str) -> Sql:
        """An ENUM's values are users' text too."""
        quoted = re.compile("'((?:[^']|'')*)'")
        return Sql(quoted.sub(lambda match: self.render_literal(match[1].replace("''", "'")), duckdb_type))

    def select_column(self, name: str) -> Sql:
        escaped = re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", name.strip())
        return self.render(t"COLUMNS({f'(?i)^{_WHITESPACE}*{escaped}{_WHITESPACE}*$'})")

    def find_optional_text(self, name: str, default: str) -> Sql:
        return self.render_engine_stage("optional_column", name=name, default=default)

    def look_up_code(self, key: Sql, codes: Mapping[Any, int]) -> Sql:
        """A cast to an ENUM is a hash lookup."""
        fits_enum = all(isinstance(value, str) and "\0" not in value for value in codes)
        if len(codes) <= _MAX_LINEAR_SEARCH_KEYS or not fits_enum:
            return super().look_up_code(key, codes)
        index = t"CAST(enum_code(TRY_CAST({key} AS ENUM({[*codes]}))) AS BIGINT)"
        return self.render(t"CAST({str([*codes.values()])} AS INTEGER[])[1 + {index}]")

    def search_bins(
        self, number: Sql, thresholds: Sequence[float], codes: Sequence[int], row_count: int
    ) -> Sql:
        if row_count >= _MIN_ROWS_FOR_LARGE_PLANS:
            return super().search_bins(number, thresholds, codes, row_count)
        # A binary search. Written as text, a list is one literal for the planner instead of dozens.
        strides = [2**step for step in reversed(range(len(thresholds).bit_length()))]
        padded = str([*thresholds, *[math.inf] * (2 * strides[0] - 1 - len(thresholds))])
        is_above = t"CAST({number} > CAST({padded} AS DOUBLE[])[low + stride - 1] AS INTEGER)"
        step = t"lambda low, stride: low + stride * {is_above}"
        index = t"list_reduce(CAST({str([1, *strides])} AS INTEGER[]), {step})"
        return self.render(t"CAST({str(list(codes))} AS INTEGER[])[{index}]")

    def pack_struct(self, columns: Sequence[Sql]) -> Sql | None:
        return self.render(t"struct_pack({list(columns)})")

    def counts_columns_separately(self, rows: int, columns: int) -> bool:
        return rows >= _MIN_ROWS_FOR_LARGE_PLANS and columns <= _MAX_SEPARATE_COLUMNS

    def repartition(self, rows: Sql) -> Sql:
        query = self.render_engine_stage("repartition", rows=rows)
        return as_subquery(query)

    def partition_by_modulo(self, rows: Sql, by: str) -> Sql:
        partitions = (
            self.render(t"SELECT * FROM {rows} WHERE {by:name} % {_PARTITION_COUNT} = {index}")
            for index in range(_PARTITION_COUNT)
        )
        return Sql(f"({' UNION ALL '.join(partitions)})")
