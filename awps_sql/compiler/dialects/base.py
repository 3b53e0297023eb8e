"""Renders identifiers, literals and stages in one engine's SQL. The defaults are standard SQL."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from math import ceil
from string.templatelib import Template
from typing import Any, ClassVar

import sqlglot
from sqlglot import TokenType, exp

from ...errors import InputError
from ...limits import CONSTANTS
from ..rewrites import Rewrite
from ..stage import load_stage
from ..text import Sql, join
from ..transpiler import Transpiler

# Clients, editors and Jinja rewrite line ends, so these characters are written as escapes.
CONTROL = re.compile(r"[\x00-\x1f\x7f]")
ESCAPED = re.compile(r"[\x00-\x1f\x7f\\]")
_PARAMETER = re.compile(r"\$([A-Za-z_]\w*)")
_NEEDS_NO_ESCAPE = re.compile(r"[-+.0-9A-Za-z]*")
_CASE_BRANCHES = 6
_WIDER_TYPES = {
    "UTINYINT": "SMALLINT",
    "USMALLINT": "INTEGER",
    "UINTEGER": "BIGINT",
    "UBIGINT": "DECIMAL(20, 0)",
    "HUGEINT": "DECIMAL(38, 0)",
}
_SHARED_TYPE = re.compile(
    r"BOOLEAN|(TINY|SMALL|BIG)INT|INTEGER|FLOAT|DOUBLE|DECIMAL\([0-9, ]+\)|DATE|TIMESTAMP( WITH TIME ZONE)?"
)


class Dialect:
    dialect: ClassVar[str]
    rewrites: ClassVar[tuple[Rewrite, ...]] = ()
    double_type: ClassVar[str] = "DOUBLE"
    quote = '"'
    materialized_cte, inlined_cte = "MATERIALIZED ", "NOT MATERIALIZED "
    # An optimization fence: ends a SELECT whose expressions must not be inlined into each of their readers.
    fence = ""
    # The column limit of a SELECT, less a margin.
    max_columns = 1_000_000
    # Whether a small table must be materialized for the planner to make it the build side of a join.
    materializes_small_joins = False
    # Opens a select list. A join to those rows then neither shuffles nor reorders the other side.
    broadcast_hint = ""
    # For an input of unknown columns: its row as one value, and that value as columns again. These names
    # share a scope with the user's columns, and so are reserved.
    whole_row, row_columns = "__awps_input__", "__awps_row__.*"
    # The user's columns, of the rows `i` that engines/<dialect>/input.sql has numbered.
    input_columns: ClassVar[str]
    row_number = "row_number() OVER () AS awps_row_id"
    # Whether a second column of the same name is silently renamed.
    renames_duplicate_columns = False
    has_row_security = False
    # Whether a recursive CTE may aggregate its previous rows, and read them more than once.
    has_recursive_loops = False
    has_transactional_ddl = True
    # For a script: its first and last statements, whether a filled table needs ANALYZE, whether INSERT casts
    # text, and whether the client turns CRLF into LF, even inside a quoted name.
    script_start, script_end = "BEGIN", "COMMIT"
    analyzes_after_insert = False
    casts_on_insert = True
    client_drops_returns = False

    def __init__(self, *, pretty: bool = False) -> None:
        self.pretty = pretty

    @classmethod
    @cache
    def _get_transpiler(cls) -> Transpiler:
        return Transpiler(cls.dialect, cls.rewrites, cls()._render_double)

    def render_stage(self, name: str, /, **inputs: Any) -> Sql:
        """Fills a stage file. Those under engines/ use an engine's own syntax, and bypass sqlglot."""
        (stage := load_stage(name)).validate_inputs(inputs)
        values = CONSTANTS | inputs
        if name.startswith("engines/"):
            return Sql(
                _PARAMETER.sub(lambda match: self.render_literal(values[match[1]]), stage.text.strip())
            )
        return Sql(self._get_transpiler().render(stage.text, values, self.render_literal, self.pretty))

    def render_engine_stage(self, name: str, /, **inputs: Any) -> Sql:
        return self.render_stage(f"engines/{self.dialect}/{name}", **inputs)

    def render(self, template: Template) -> Sql:
        """Fills a t-string in this dialect. `{x}` goes through `render_literal`, and `{x:name}` is quoted."""
        return Sql(self._interpolate(template, self.render_literal))

    def translate(self, template: Template) -> Sql:
        """`render` for a t-string in portable SQL, which may call the functions of sql/functions."""
        values: dict[str, Any] = {}

        def bind_parameter(value: Any) -> str:
            values[name := f"p{len(values)}"] = value
            return f"${name}"

        return self.transpile(self._interpolate(template, bind_parameter), values)

    def transpile(self, text: str, inputs: Mapping[str, Any]) -> Sql:
        """Renders portable SQL that has `$name` parameters and is not a stage file."""
        return Sql(self._get_transpiler().render(text, CONSTANTS | dict(inputs), self.render_literal, False))

    def _interpolate(self, template: Template, render_value: Callable[[Any], str]) -> str:
        parts = []
        for part in template:
            if isinstance(part, str):
                parts.append(part)
            elif isinstance(part.value, Template):
                parts.append(self._interpolate(part.value, render_value))
            else:
                parts.append(
                    render_value(
                        self._quote_identifier(part.value) if part.format_spec == "name" else part.value
                    )
                )
        return "".join(parts)

    def quote_name(self, *parts: str) -> Sql:
        return join(map(self._quote_identifier, parts), ".")

    def _quote_identifier(self, name: str) -> Sql:
        return Sql(self.quote + name.replace(self.quote, 2 * self.quote) + self.quote)

    def parse_table_name(self, text: str) -> list[str] | None:
        """The parts of a dotted, perhaps quoted, table name; None if `text` is not one."""
        try:
            return [
                self._normalize_identifier(part) for part in exp.to_table(text, dialect=self.dialect).parts
            ] or None
        except sqlglot.errors.SqlglotError, ValueError:
            return None

    def _normalize_identifier(self, identifier: Any) -> str:
        return identifier.name

    def get_fit_suffix(self, model_id: str) -> str:
        """The suffix of the table names of one fit."""
        return ""

    def check_schema_name(self, schema: str) -> None:
        """Raises if this engine could not create `schema`."""

    def wrap_subquery(self, text: str) -> Sql:
        """A user's SELECT as a relation."""
        try:
            tokens = sqlglot.tokenize(text, read=self.dialect)
        except sqlglot.errors.TokenError:
            raise InputError("the SELECT has a quote or a comment that is not closed") from None
        while tokens[-1].token_type is TokenType.SEMICOLON:
            tokens.pop()
        if any(token.token_type is TokenType.SEMICOLON for token in tokens):
            raise InputError("a source must be a single SELECT")
        return Sql(f"({text[: tokens[-1].end + 1]}\n)")

    def render_literal(self, value: Any) -> Sql:
        """`Sql` stays as it is, and a list gives its items with commas between."""
        if isinstance(value, Sql):
            return value
        if isinstance(value, str):
            # The fast path: an export may write millions of strings that need no escaping.
            return Sql(f"'{value}'" if _NEEDS_NO_ESCAPE.fullmatch(value) else self._render_string(value))
        if type(value) is int:
            return Sql(value if value >= 0 else f"({value})")
        if isinstance(value, float):
            return Sql(self._render_double(float(value)))
        if isinstance(value, list | tuple):
            return join(map(self.render_literal, value))
        return Sql(exp.convert(value).sql(self.dialect, copy=False))

    def _render_string(self, value: str) -> str:
        # This form reads the same whatever PostgreSQL's standard_conforming_strings is.
        escaped = ESCAPED.sub(lambda match: f"\\x{ord(match[0]):02x}", value)
        return "E" * (escaped != value) + "'" + escaped.replace("'", "''") + "'"

    def _render_double(self, value: float) -> str:
        return f"CAST('{value!r}' AS {self.double_type})"

    def render_type(self, duckdb_type: str) -> Sql:
        """A type that not all engines have, such as an ENUM, becomes text."""
        sql_type = _WIDER_TYPES.get(duckdb_type, duckdb_type)
        sql_type = sql_type if _SHARED_TYPE.fullmatch(sql_type) else "TEXT"
        return Sql(exp.DataType.build(sql_type, dialect="duckdb").sql(self.dialect))

    def alias_columns(self, columns: Mapping[str, Any]) -> list[Sql]:
        return [self.render(t"{value} AS {name:name}") for name, value in columns.items()]

    def number_rows(self, relation: Sql) -> Sql:
        return Sql(f"SELECT row_number() OVER () AS awps_row_id, s.* FROM {relation} AS s")

    def select_all(self, relation: Sql) -> Sql:
        return Sql(f"SELECT * FROM {relation} AS stage")

    def sample_rows(self, columns: Sequence[Sql], rows: Sql, fraction: float) -> Sql:
        """The SELECT of about this fraction of the rows, each drawn on its own."""
        return self.render(t"SELECT {list(columns)} FROM {rows} AS s WHERE random() < {fraction}")

    def find_optional_text(self, name: str, default: str) -> Sql:
        """The text of a column of the numbered rows `s`, or `default` if they lack that column."""
        raise NotImplementedError

    def render_row(self, values: Iterable[Any]) -> Sql:
        return Sql(f"({', '.join(map(self.render_literal, values))})")

    def select_values(self, columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> Sql:
        """A SELECT of literal rows."""
        values = join(map(self.render_row, rows))
        names = [self.quote_name(column) for column in columns]
        return self.render(t"SELECT * FROM (VALUES {values}) AS literal_rows ({names})")

    def select_column(self, name: str) -> Sql:
        """The column of this name in the rows `s`, whose columns are not known until the query runs."""
        return self.quote_name("s", name)

    def unpivot(self, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Sql:
        """A select list that turns each input row into these rows."""
        columns = zip(names, zip(*rows, strict=True), strict=True)
        lists = {name: self.render(t"unnest(ARRAY[{cells}])") for name, cells in columns}
        return join(self.alias_columns(lists))

    def look_up_code(self, key: Sql, codes: Mapping[Any, int]) -> Sql:
        """The code of `key` in a short list, or NULL."""
        return self.render(t"(ARRAY[{[*codes.values()]}])[array_position(ARRAY[{[*codes]}], {key})]")

    def search_bins(
        self, number: Sql, thresholds: Sequence[float], codes: Sequence[int], row_count: int
    ) -> Sql:
        """The code of the first threshold that `number` does not exceed, or the last code."""
        if not thresholds:
            return self.render_literal(codes[0])
        width = ceil(len(codes) / _CASE_BRANCHES)
        branches = []
        for start in range(0, len(codes), width):
            end = min(start + width, len(codes))
            code = Dialect.search_bins(self, number, thresholds[start : end - 1], codes[start:end], row_count)
            is_last = end == len(codes)
            branches.append(
                t"ELSE {code}" if is_last else t"WHEN {number} <= {thresholds[end - 1]} THEN {code}"
            )
        return self.render(t"CASE {join(map(self.render, branches), ' ')} END")

    def join_lookup_arrays(self, rows: Sql, lists: Sql, names: Sequence[str]) -> tuple[Sql, dict[str, Sql]]:
        """The rows, and how an expression over them refers to these columns of the one row of `lists`."""
        joined = f"(SELECT * FROM ({self.select_all(rows)}{self.fence}) AS r CROSS JOIN {lists} AS lists)"
        return Sql(joined), {name: self.quote_name(name) for name in names}

    def pack_struct(self, columns: Sequence[Sql]) -> Sql | None:
        """The columns as a struct, where a list of structs is faster to read than a list per column."""
        return None

    def counts_columns_separately(self, rows: int, columns: int) -> bool:
        """Whether to count raw values with a query per column, instead of over one unpivoted table."""
        return False

    def repartition(self, rows: Sql) -> Sql:
        """The rows, in a form that lets all threads process them in parallel."""
        return rows

    def partition_by_modulo(self, rows: Sql, by: str) -> Sql:
        """Like `repartition`, for rows so few that they would fit in one thread's chunk."""
        return rows
