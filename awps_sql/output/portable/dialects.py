"""Each engine's syntax and limits."""

import json
import re
from collections.abc import Mapping, Sequence
from string import ascii_lowercase, digits
from typing import Any

from ...compiler import Relation, Sql, join
from ...compiler.dialects.base import CONTROL, ESCAPED
from .dialect import INPUT_ALIAS, WHITESPACE, ZERO_FRACTION_PATTERN, Layer, PortableDialect, format_variables

_OUTER_WHITESPACE_PATTERN = f"^[{WHITESPACE}]+|[{WHITESPACE}]+$"


class SQLiteDialect(PortableDialect):
    dialect, title = "sqlite", "SQLite"
    max_bytes = 999_000_000
    max_variables = 2_000
    has_unicode_lower = False
    double_type, text_type = "REAL", "TEXT"
    if_function, ascii_function, greatest_function, least_function = "iif", "unicode", "max", "min"

    def build_select(self, source: Relation, layers: Sequence[Layer], outputs: Mapping[str, Sql]) -> Sql:
        """With no `* EXCEPT` or LATERAL, a correlated subquery returns the last variables through JSON."""
        ctes, rows = [], ""
        for number, layer in enumerate(layers, 1):
            # The OFFSET keeps the planner from copying each expression into its readers.
            columns = "*,\n" * bool(rows) + format_variables(layer)
            ctes.append(f"awps_layer_{number} AS (SELECT {columns}{rows} LIMIT -1 OFFSET 0)")
            rows = f"\nFROM awps_layer_{number}"
        fields = {
            name: Sql(f"json_extract(awps_result.value, '$[{index}]')") for index, name in enumerate(outputs)
        }
        result = f"WITH {',\n'.join(ctes)}\nSELECT json_array(json_array({join(outputs.values())})){rows}"
        return Sql(
            f"SELECT {INPUT_ALIAS}.*,\n{self.format_outputs(fields)}\n"
            f"FROM {source} AS {INPUT_ALIAS} CROSS JOIN json_each((\n{result}\n)) AS awps_result"
        )

    def _render_string(self, value: str) -> str:
        quoted = "'" + value.replace("'", "''") + "'"
        escaped = CONTROL.sub(lambda match: f"'||char({ord(match[0])})||'", quoted)
        return quoted if escaped == quoted else f"({escaped.replace("||''||", '||')})"

    def read_number(self, cell: Sql, column: str) -> Sql:
        """The comparison converts text only if all of it is a number."""
        number = self.cast_double(cell)
        return self._require(self.render(t"{cell} = {number}"), number, cell, f'"{column}" is not a number')

    def read_seconds(self, cell: Sql, column: str, *, is_zoned: bool) -> Sql:
        is_valid = self.render(t"{cell} LIKE '____-%' AND julianday({cell}) IS NOT NULL")
        seconds = self.render(t"round((julianday({cell}) - 2440587.5) * 86400000) / 1000")
        return self._require(is_valid, seconds, cell, f'"{column}" is not an ISO date or time')

    def _require(self, is_valid: Sql, value: Sql, cell: Sql, message: str) -> Sql:
        """An empty text is NULL, as `.import` leaves one. The error for a bad JSON path quotes the path."""
        error = self.render(t"json_extract('0', {f'awps: {message}: '} || {cell})")
        return self.render(t"CASE WHEN {is_valid} THEN {value} WHEN {cell} <> '' THEN {error} END")

    def trim_whitespace(self, text: Sql) -> Sql:
        return self.render(t"trim({text}, char({list(WHITESPACE.encode())}))")

    def strip_zero_fraction(self, text: Sql) -> Sql:
        fraction = t"ltrim(substr({text}, 2), {digits})"
        is_whole = t"{text} GLOB '[-0-9]*0' AND {text} NOT GLOB '-.*' AND rtrim({fraction}, '0') = '.'"
        return self.choose(self.render(is_whole), self.render(t"rtrim(rtrim({text}, '0'), '.')"), text)

    def look_up(self, key: Sql, indexes: Mapping[Any, int], default: Any) -> Sql:
        return super().look_up(Sql(f"{key} COLLATE BINARY"), indexes, default)

    def count_below(self, number: Sql, thresholds: Sequence[float]) -> Sql:
        return join((self.render(t"({number}>{value})") for value in thresholds), "+")


class ClickHouseDialect(PortableDialect):
    dialect, title = "clickhouse", "ClickHouse"
    # max_query_size is 256 KiB by default, and a query cannot raise it.
    max_bytes = 260_000
    quote = "`"
    double_type, lower_function = "Float64", "lowerUTF8"

    def build_select(self, source: Relation, layers: Sequence[Layer], outputs: Mapping[str, Sql]) -> Sql:
        query = super().build_select(source, layers, outputs)
        return Sql(f"{query}\nSETTINGS max_ast_elements = 500000, precise_float_parsing = 1")

    def _quote_identifier(self, name: str) -> Sql:
        return Sql(_quote_with_backslashes(name, "`"))

    def _render_string(self, value: str) -> str:
        return _quote_with_backslashes(value, "'")

    def read_number(self, cell: Sql, column: str) -> Sql:
        """Through text, a Float32's 0.1 is the double 0.1."""
        text = t"replace(replace(ifNull(toString({cell}), 'nan'), 'true', '1'), 'false', '0')"
        # Were the text nullable, one that is no number would become NULL with no error.
        return self.render(t"arrayFirstOrNull(awps_x -> NOT isNaN(awps_x), [toFloat64({text})])")

    def read_seconds(self, cell: Sql, column: str, *, is_zoned: bool) -> Sql:
        value = cell if is_zoned else self.cast_text(cell)
        seconds = t"toUnixTimestamp64Micro(toDateTime64({value}, 6, 'UTC')) / 1e6"
        is_invalid = t"{cell} IS NOT NULL AND (toString({cell}) NOT LIKE '____-%' OR {seconds} IS NULL)"
        return self.render(t"{seconds} + throwIf({is_invalid}, {f'awps: "{column}" is not a date or time'})")

    def cast_text(self, value: Sql) -> Sql:
        """Unlike CAST, it accepts NULL."""
        return Sql(f"toString({value})")

    def cast_integer(self, number: Sql) -> Sql:
        return Sql(f"toInt64({number})")

    def measure_text(self, text: str) -> int:
        return len(text.encode())

    def trim_whitespace(self, text: Sql) -> Sql:
        return self.render(t"replaceRegexpAll({text}, {_OUTER_WHITESPACE_PATTERN}, '')")

    def look_up(self, key: Sql, indexes: Mapping[Any, int], default: Any) -> Sql:
        return self.render(t"transform({key}, [{list(indexes)}], [{list(indexes.values())}], {default})")

    def count_below(self, number: Sql, thresholds: Sequence[float]) -> Sql:
        values = Sql(",".join(map(repr, thresholds)))
        return self.render(t"arrayCount(awps_t -> awps_t < {number}, [{values}])")


class MySQLDialect(PortableDialect):
    """Also for MariaDB."""

    dialect, title = "mysql", "MySQL"
    # MariaDB's max_allowed_packet is 16 MiB. A join has at most 61 tables, and a layer is one.
    max_bytes = 16_000_000
    max_layers, max_variables = 60, 4_000
    quote = "`"
    text_type, integer_type = "CHAR CHARACTER SET utf8mb4", "SIGNED"

    def build_select(self, source: Relation, layers: Sequence[Layer], outputs: Mapping[str, Sql]) -> Sql:
        """JSON_TABLE is the only lateral join that MariaDB has."""
        types = {"integer": "BIGINT", "double": "DOUBLE", "text": "LONGTEXT CHARSET utf8mb4"}
        tables = [f"{source} AS {INPUT_ALIAS}"]
        for number, layer in enumerate(layers, 1):
            values = ",\n".join(variable.expression for variable in layer)
            columns = ",".join(f"{v.name} {types[v.value_type]} PATH '$[{n}]'" for n, v in enumerate(layer))
            tables.append(
                f"JSON_TABLE(JSON_ARRAY(\n{values}\n), '$' COLUMNS ({columns})) AS awps_layer_{number}"
            )
        columns = self.format_outputs(outputs)
        return Sql(f"SELECT {INPUT_ALIAS}.*,\n{columns}\nFROM {'\nCROSS JOIN '.join(tables)}")

    def _render_string(self, value: str) -> str:
        """Hexadecimal reads the same under NO_BACKSLASH_ESCAPES, and in any client character set."""
        if ESCAPED.search(value) or not value.isascii():
            return f"_utf8mb4 X'{value.encode().hex()}'"
        return "'" + value.replace("'", "''") + "'"

    def read_number(self, cell: Sql, column: str) -> Sql:
        """Through text, a FLOAT's 0.1 is the double 0.1. A cast alone would read any other text as 0."""
        text = self.render(t"concat({cell})")
        is_valid = self.render(t"{text} REGEXP '^-?[0-9.]+(e[-+]?[0-9]+)?$'")
        return self._require(is_valid, self.cast_double(text), cell, f'"{column}" is not a number')

    def read_seconds(self, cell: Sql, column: str, *, is_zoned: bool) -> Sql:
        seconds = self.render(
            t"nullif(unix_timestamp({cell}), 0) * 1e0"
            if is_zoned
            else t"timestampdiff(MICROSECOND, '1970-01-01', {cell}) / 1e6"
        )
        is_valid = self.render(t"concat({cell}) LIKE '____-%' AND {seconds} IS NOT NULL")
        return self._require(is_valid, seconds, cell, f'"{column}" is not a date or time')

    def _require(self, is_valid: Sql, value: Sql, cell: Sql, message: str) -> Sql:
        """The error for an overflow quotes the expression."""
        error = self.render(t"exp(710 + length(concat({f'awps: {message}'}, {cell})))")
        return self.choose(is_valid, value, error)

    def trim_whitespace(self, text: Sql) -> Sql:
        return self.render(t"regexp_replace({text}, {_OUTER_WHITESPACE_PATTERN}, '')")

    def strip_zero_fraction(self, text: Sql) -> Sql:
        """MySQL and MariaDB refer to a group differently."""
        is_whole = self.render(t"{text} REGEXP {ZERO_FRACTION_PATTERN}")
        return self.choose(is_whole, self.render(t"substring_index({text}, '.', 1)"), text)

    def concatenate(self, *texts: Any) -> Sql:
        return self.render(t"concat({texts})")

    def look_up(self, key: Sql, indexes: Mapping[Any, int], default: Any) -> Sql:
        """The default collations ignore accents and letter case."""
        is_text = isinstance(next(iter(indexes)), str)
        return super().look_up(Sql(f"CAST({key} AS BINARY)") if is_text else key, indexes, default)

    def count_below(self, number: Sql, thresholds: Sequence[float]) -> Sql:
        return _count_below_by_negation(self, "INTERVAL(-{}, {})", number, thresholds)


class TrinoDialect(PortableDialect):
    dialect, title = "trino", "Trino"
    # query.max-length is 1,000,000 by default.
    max_bytes = 998_000
    digits, digit_offset = digits + ascii_lowercase, 0

    def build_select(self, source: Relation, layers: Sequence[Layer], outputs: Mapping[str, Sql]) -> Sql:
        joins = "".join(
            f"\nCROSS JOIN LATERAL (SELECT\n{format_variables(layer)}\n) AS awps_layer_{number}"
            for number, layer in enumerate(layers, 1)
        )
        return Sql(
            f"SELECT {INPUT_ALIAS}.*,\n{self.format_outputs(outputs)}\nFROM {source} AS {INPUT_ALIAS}{joins}"
        )

    def _render_string(self, value: str) -> str:
        quoted = "'" + value.replace("'", "''") + "'"
        if not CONTROL.search(value):
            return quoted
        return "U&" + ESCAPED.sub(lambda match: f"\\{ord(match[0]):04x}", quoted)

    def read_number(self, cell: Sql, column: str) -> Sql:
        """Through text, a REAL's 0.1 is the double 0.1."""
        text = self.cast_text(cell)
        number = self.render(t"CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 WHEN 'NaN' THEN NULL")
        return self.render(t"{number} ELSE {self.cast_double(text)} END")

    def read_seconds(self, cell: Sql, column: str, *, is_zoned: bool) -> Sql:
        instant = cell if is_zoned else self.render(t"with_timezone(CAST({cell} AS TIMESTAMP(6)), 'UTC')")
        return self.render(t"to_unixtime({instant})")

    def strip_zero_fraction(self, text: Sql) -> Sql:
        return self.render(t"regexp_replace({text}, {ZERO_FRACTION_PATTERN}, '$1')")

    def look_up(self, key: Sql, indexes: Mapping[Any, int], default: Any) -> Sql:
        """A long CASE would exceed the size of a JVM method."""
        key_type = Sql("VARCHAR" if isinstance(next(iter(indexes)), str) else "DOUBLE")
        entries = json.dumps(indexes, ensure_ascii=False, separators=(",", ":"))
        mapping = t"CAST(json_parse({entries}) AS MAP({key_type}, INTEGER))"
        return self.render(t"coalesce(element_at({mapping}, {key}), {default})")

    def count_below(self, number: Sql, thresholds: Sequence[float]) -> Sql:
        """An array constructor takes at most 254 elements."""
        function = "width_bucket(-{}, CAST(JSON '[{}]' AS ARRAY(DOUBLE)))"
        return _count_below_by_negation(self, function, number, thresholds)

    def decode_digits(self, text: Sql, start: int, width: int) -> Sql:
        return Sql(f"from_base(substr({text},{start + 1},{width}),{len(self.digits)})")


class BigQueryDialect(PortableDialect):
    dialect, title = "bigquery", "BigQuery"
    max_bytes = 998_000
    max_variables = 9_000
    double_type, text_type, integer_type = "FLOAT64", "STRING", "INT64"

    def _quote_identifier(self, name: str) -> Sql:
        return Sql(_quote_with_backslashes(name, "`"))

    def _render_string(self, value: str) -> str:
        return _quote_with_backslashes(value, "'")

    def read_number(self, cell: Sql, column: str) -> Sql:
        number = self.cast_double(cell)
        return self.choose(Sql(f"is_nan({number})"), None, number)

    def read_seconds(self, cell: Sql, column: str, *, is_zoned: bool) -> Sql:
        """A DATE or a DATETIME is cast as UTC."""
        return self.render(t"unix_micros(CAST({cell} AS TIMESTAMP)) / 1e6")

    def count_below(self, number: Sql, thresholds: Sequence[float]) -> Sql:
        return _count_below_by_negation(self, "range_bucket(-{}, [{}])", number, thresholds)


class SnowflakeDialect(PortableDialect):
    dialect, title = "snowflake", "Snowflake"
    max_bytes = 998_000
    if_function, except_keyword = "iff", "EXCLUDE"

    def select_column(self, name: str) -> Sql:
        return super().select_column(_fold_plain_name(name))

    def format_outputs(self, outputs: Mapping[str, Sql]) -> Sql:
        return super().format_outputs({_fold_plain_name(name): value for name, value in outputs.items()})

    def _normalize_identifier(self, identifier: Any) -> str:
        return identifier.name if identifier.args.get("quoted") else identifier.name.upper()

    def _render_string(self, value: str) -> str:
        return _quote_with_backslashes(value, "'")

    def _render_double(self, value: float) -> str:
        """A numeric literal is a fixed-point number, even with an exponent."""
        return f"'{value!r}'::DOUBLE"

    def read_number(self, cell: Sql, column: str) -> Sql:
        return self.render(t"nullif({self.cast_double(cell)}, 'NaN'::DOUBLE)")

    def read_seconds(self, cell: Sql, column: str, *, is_zoned: bool) -> Sql:
        timestamp = t"CAST({cell} AS {Sql('TIMESTAMP_TZ' if is_zoned else 'TIMESTAMP_NTZ')})"
        return self.render(t"CAST(date_part(EPOCH_MICROSECOND, {timestamp}) AS DOUBLE) / 1000000")


def _quote_with_backslashes(text: str, quote: str) -> str:
    escaped = CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text.replace("\\", "\\\\"))
    return quote + escaped.replace(quote, "\\" + quote) + quote


def _count_below_by_negation(
    sql: PortableDialect, function: str, number: Sql, thresholds: Sequence[float]
) -> Sql:
    """`function` also counts a bound that equals its argument, so it is given the negated numbers."""
    bounds = ",".join(sql.render_literal(0 - value).strip("()") for value in reversed(thresholds))
    return Sql(f"{len(thresholds)} - {function.format(number, bounds)}")


def _fold_plain_name(name: str) -> str:
    """As Snowflake stores a name that needs no quotes."""
    return name.upper() if re.fullmatch(r"[A-Za-z_][\w$]*", name, re.ASCII) else name


PORTABLE_DIALECTS: dict[str, type[PortableDialect]] = {
    dialect.dialect: dialect
    for dialect in (
        *(SQLiteDialect, ClickHouseDialect, MySQLDialect),
        *(TrinoDialect, BigQueryDialect, SnowflakeDialect),
    )
}
