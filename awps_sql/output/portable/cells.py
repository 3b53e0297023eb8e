"""From typed input columns to each attribute's number or text."""

from collections.abc import Iterable
from itertools import batched

from ...compiler import Sql
from ...encoding.attribute import DATE_PARTS, Attribute
from .query import RowQuery

SECONDS_PER_DAY = 86_400
_MAX_OPERAND, _MIN_OPERAND = 1e100, 1e-100
# Old versions of SQLite parse about 30 nested calls.
_MAX_NESTED_CALLS = 16
# Engines that follow Unicode's special casing rules lower these differently from DuckDB.
_SPECIAL_LETTERS = {"Σ": "σ", "İ": "i"}


class CellReader:
    """Each method returns a variable."""

    def __init__(self, query: RowQuery) -> None:
        self._query, self._sql = query, query.sql

    def read_text(self, attribute: Attribute) -> Sql:
        """Trimmed, and empty for NULL."""
        sql = self._sql
        text = sql.cast_text(sql.select_column(attribute.column))
        spaced = sql.render(t"replace(coalesce({text}, ''), {'\N{NO-BREAK SPACE}'}, ' ')")
        return self._query.define(sql.trim_whitespace(spaced), "text")

    def convert_to_lowercase(self, text: Sql, known_texts: Iterable[str]) -> Sql:
        """Letters that the engine does not lower as DuckDB does are replaced, if `known_texts` have them."""
        sql, letters = self._sql, set("".join(known_texts))
        pairs = {
            upper: lower for upper, lower in _SPECIAL_LETTERS.items() if letters & {upper, upper.lower()}
        }
        if not sql.has_unicode_lower:
            uppers = sorted({upper for letter in letters for upper in (letter, letter.upper())})
            pairs = {
                u: u.lower() for u in uppers if len(u) == 1 and not u.isascii() and u != u.lower()
            } | pairs
        for batch in batched(pairs.items(), _MAX_NESTED_CALLS, strict=False):
            for upper, lower in batch:
                text = sql.render(t"replace({text}, {upper}, {lower})")
            text = self._query.define(text, "text")
        return self._query.define(Sql(f"{sql.lower_function}({text})"), "text")

    def read_number(self, attribute: Attribute) -> Sql:
        """NULL if it is missing. A date is days since 1970, a weekday or a month its index from 0."""
        if attribute.has_two_operands:
            return self._derive_number(attribute)
        [attribute] = attribute.inputs
        if attribute.part in DATE_PARTS:
            return self._extract_date_part(self._read_day(attribute), str(attribute.part))
        if attribute.parsed_type == "date":
            return self._read_day(attribute)
        sql, column = self._sql, attribute.column
        if attribute.parsed_type == "time":
            timestamp = sql.concatenate("1970-01-01 ", sql.cast_text(self._select_unmarked_cell(attribute)))
            return self._define_double(sql.read_seconds(timestamp, column, is_zoned=False))
        number = self._define_double(sql.read_number(sql.select_column(column), column))
        if markers := list(_parse_numbers(attribute.missing_markers)):
            return self._define_double(sql.choose(sql.render(t"{number} IN ({markers})"), None, number))
        return number

    def _select_unmarked_cell(self, attribute: Attribute) -> Sql:
        sql, cell = self._sql, self._sql.select_column(attribute.column)
        if not attribute.missing_markers:
            return cell
        is_marker = sql.render(t"{sql.cast_text(cell)} IN ({attribute.missing_markers})")
        return sql.choose(is_marker, None, cell)

    def _read_day(self, attribute: Attribute) -> Sql:
        sql, cell = self._sql, self._select_unmarked_cell(attribute)
        seconds = sql.read_seconds(cell, attribute.column, is_zoned=attribute.time_style == "zoned")
        day = t"({seconds}) / {SECONDS_PER_DAY}"
        return self._define_double(sql.render(t"floor({day})" if attribute.time_style == "date" else day))

    def _extract_date_part(self, days: Sql, part: str) -> Sql:
        """By arithmetic, which all engines share. Years start in March, so that a leap day comes last."""

        def define(expression: str) -> Sql:
            return self._define_double(Sql(expression))

        def take_remainder(number: str, divisor: int) -> Sql:
            return define(f"{number} - {divisor} * floor(({number}) / {divisor})")

        if part == "hour":
            return take_remainder(f"floor({days} * 24 + 1e-7)", 24)
        if part == "weekday":
            return take_remainder(f"floor({days}) + 3", 7)
        # The calendar repeats every 400 years, and one such cycle began 719,468 days before 1970.
        day = take_remainder(f"floor({days}) + 719468", 146097)
        year = define(
            f"floor(({day} - floor({day} / 1460) + floor({day} / 36524) - floor({day} / 146096)) / 365)"
        )
        day = define(f"{day} - 365 * {year} - floor({year} / 4) + floor({year} / 100)")
        month = f"floor((5 * {day} + 2) / 153)"
        if part == "month":
            return take_remainder(f"{month} + 2", 12)
        return define(f"{day} - floor((153 * {month} + 2) / 5) + 1")

    def _derive_number(self, attribute: Attribute) -> Sql:
        """As `arithmetic.render_operation`."""
        left, right = (self._limit_magnitude(self.read_number(operand)) for operand in attribute.operands)
        operations = {
            "difference": f"{left} - {right}",
            "product": f"{left} * {right}",
            "ratio": f"{left} / nullif({right}, 0)",
        }
        return self._define_double(Sql(operations[str(attribute.operation)]))

    def _limit_magnitude(self, number: Sql) -> Sql:
        sql = self._sql
        branches = [
            (sql.render(t"abs({number}) < {_MIN_OPERAND}"), 0.0),
            (sql.render(t"abs({number}) > {_MAX_OPERAND}"), sql.render(t"sign({number}) * {_MAX_OPERAND}")),
        ]
        return self._define_double(sql.render_case(branches, number))

    def _define_double(self, expression: Sql) -> Sql:
        return self._query.define(expression, "double")


def _parse_numbers(texts: Iterable[str]) -> Iterable[float]:
    return (float(text) for text in texts if text.removeprefix("-").replace(".", "", 1).isdecimal())
