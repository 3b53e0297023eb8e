"""Spark's SQL."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sqlglot import exp

from ...errors import OptionError
from .. import rewrites as rewrite
from ..text import Sql
from .base import CONTROL, Dialect


class RenderedStage(Sql):
    """A stage's text with its name and inputs, so that the engine can split it into several statements."""

    name: str
    inputs: Mapping[str, Any]


def _keep_percentiles_exact(tree: Any) -> None:
    """Left to sqlglot, the function may become percentile_approx."""
    for call in list(tree.find_all(exp.PercentileDisc)):
        call.replace(exp.Anonymous(this="PERCENTILE_DISC", expressions=[call.this]))


class SparkDialect(Dialect):
    dialect = "spark"
    rewrites = (
        *(rewrite.widen_ranks, rewrite.parenthesize_named_windows, rewrite.parenthesize_bitwise),
        *(rewrite.nullify_zero_divisors, rewrite.round_to_double, _keep_percentiles_exact),
    )
    quote = "`"
    materialized_cte = inlined_cte = ""
    materializes_small_joins = True
    broadcast_hint = "/*+ BROADCAST */ "
    script_start = script_end = ""
    casts_on_insert = has_transactional_ddl = False
    row_number = "row_number() OVER (ORDER BY monotonically_increasing_id()) AS awps_row_id"
    whole_row, input_columns = "struct(__awps_input__.*)", "i.* EXCEPT (awps_row_id)"

    def render_stage(self, name: str, /, **inputs: Any) -> Sql:
        text = RenderedStage(super().render_stage(name, **inputs))
        text.name, text.inputs = name, inputs
        return text

    def _render_string(self, value: str) -> str:
        if "${" in value or CONTROL.search(value):
            # Spark substitutes ${...} even inside a literal.
            return f"CAST(X'{value.encode().hex()}' AS STRING)"
        return exp.convert(value).sql(self.dialect, copy=False)

    def get_fit_suffix(self, model_id: str) -> str:
        """With no transactions, each fit writes tables of its own. The view `info` says which are in use."""
        return "__" + model_id[:8]

    def check_schema_name(self, schema: str) -> None:
        if not re.fullmatch(r"\w+", schema, re.ASCII):
            raise OptionError("on Spark, a model's name has only letters a to z, digits and underscores")

    def unpivot(self, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Sql:
        return self.render(t"stack({len(rows)}, {rows}) AS ({list(map(self.quote_name, names))})")

    def join_lookup_arrays(self, rows: Sql, lists: Sql, names: Sequence[str]) -> tuple[Sql, dict[str, Sql]]:
        """A join would copy the lists into every row. A subquery's result is shared."""
        return rows, {name: Sql(f"(SELECT {self.quote_name(name)} FROM {lists} AS lists)") for name in names}

    def look_up_code(self, key: Sql, codes: Mapping[Any, int]) -> Sql:
        return self.render(t"try_element_at(map({list(codes.items())}), {key})")
