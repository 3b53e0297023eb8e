"""PostgreSQL's SQL."""

import json
from collections.abc import Mapping, Sequence
from math import inf, nextafter
from typing import Any

from sqlglot import exp

from .. import rewrites as rewrite
from ..text import Sql
from .base import CONTROL, ESCAPED, Dialect


def _parenthesize_patterns(tree: Any) -> None:
    """The operator `~` binds as tightly as `||`, and would take only a pattern's first operand."""
    for match in list(tree.find_all(exp.RegexpLike)):
        if isinstance(match.expression, exp.DPipe):
            match.set("expression", exp.Paren(this=match.expression))


def _quote_offsets(tree: Any) -> None:
    """The planner sees a bare 0 before it is cast, and then keeps parallel workers from the subquery."""
    for offset in tree.find_all(exp.Offset):
        if offset.expression == exp.Literal.number(0):
            offset.set("expression", exp.Literal.string("0"))


def _inline_passthrough_ctes(tree: Any) -> None:
    """A subquery's row cannot be expanded into columns once it has passed through an inner WITH."""
    if not any(node.name == "passthrough_columns" for node in tree.find_all(exp.Placeholder)):
        return
    for cte in list(tree.find_all(exp.CTE)):
        readers = [table for table in tree.find_all(exp.Table) if table.name == cte.alias]
        if len(readers) == 1:
            with_clause = cte.parent
            readers[0].replace(cte.pop().this.subquery(readers[0].alias_or_name, copy=False))
            if not with_clause.expressions:
                with_clause.pop()


class PostgresDialect(Dialect):
    dialect = "postgres"
    rewrites = (
        rewrite.add_optimization_fences,
        _quote_offsets,
        _inline_passthrough_ctes,
        rewrite.parenthesize_bitwise,
        rewrite.nullify_zero_divisors,
        rewrite.divide_bigints,
        _parenthesize_patterns,
    )
    double_type = "DOUBLE PRECISION"
    max_columns = 1_600
    has_row_security = True
    analyzes_after_insert = True
    fence = " OFFSET '0'"
    row_number = "row_number() OVER () AS awps_row_id, __awps_input__ AS __awps_row__"
    row_columns, input_columns = "(__awps_row__).*", "(i.__awps_row__).*"

    def _quote_identifier(self, name: str) -> Sql:
        text = super()._quote_identifier(name)
        if not CONTROL.search(name):
            return text
        return Sql("U&" + ESCAPED.sub(lambda match: f"\\{ord(match[0]):04x}", text))

    def _normalize_identifier(self, identifier: Any) -> str:
        return identifier.name if identifier.args.get("quoted") else identifier.name.lower()

    def find_optional_text(self, name: str, default: str) -> Sql:
        return self.render(t"(jsonb_build_object({name}, {default}) || to_jsonb(s.__awps_row__)) ->> {name}")

    def look_up_code(self, key: Sql, codes: Mapping[Any, int]) -> Sql:
        """A lookup in a JSONB object is a binary search."""
        if not all(isinstance(value, str) for value in codes):
            return super().look_up_code(key, codes)
        keys = json.dumps(
            {text: code for text, code in codes.items() if "\0" not in text}, ensure_ascii=False
        )
        return self.render(t"CAST(CAST({keys} AS JSONB) -> {key} AS INTEGER)")

    def search_bins(
        self, number: Sql, thresholds: Sequence[float], codes: Sequence[int], row_count: int
    ) -> Sql:
        # width_bucket takes each interval's lower bound.
        lower_bounds = _format_array([nextafter(threshold, inf) for threshold in thresholds])
        index = t"width_bucket({number}, CAST({lower_bounds} AS DOUBLE PRECISION[]))"
        return self.render(t"(CAST({_format_array(codes)} AS INTEGER[]))[1 + {index}]")

    def join_lookup_arrays(self, rows: Sql, lists: Sql, names: Sequence[str]) -> tuple[Sql, dict[str, Sql]]:
        """A cross join is a nested loop, whose penalty would hide the gain of parallel workers."""
        add_key = f"(SELECT *, 0 AS awps_list_key FROM {{}} AS keyed{self.fence})".format
        joined = (
            f"(SELECT * FROM {add_key(rows)} AS r LEFT JOIN {add_key(lists)} AS lists USING (awps_list_key))"
        )
        return Sql(joined), {name: self.quote_name(name) for name in names}


def _format_array(numbers: Sequence[float]) -> str:
    """As one literal, which is shorter and faster to parse than a number each."""
    return "{" + ",".join(map(repr, numbers)) + "}"
