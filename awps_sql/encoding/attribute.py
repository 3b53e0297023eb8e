"""An attribute, and the expressions that derive its cell from an input column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..compiler import Dialect, Sql

# The parsed types whose values are ordered numbers.
ORDERED_TYPES = ("number", "date", "time")
# A date part -> its SQL function. All but the hour depend on when a batch of rows is collected.
DATE_PARTS = {
    "hour": t"get_hour",
    "weekday": t"get_weekday",
    "day of month": t"get_day_of_month",
    "month": t"get_month",
}
# A column of these kinds is scored by its tokens. As an attribute, it is only present or missing.
TEXT_KINDS = ("text", "tags")
DATE_FORMATS = ("dmy", "mdy", "unknown order")

_LOCALE_FUNCTIONS = {
    "point": t"normalize_decimal_point",
    "comma": t"normalize_decimal_comma",
    "unknown mark": t"normalize_unknown_separator",
    "dmy": t"normalize_day_first",
    "mdy": t"normalize_month_first",
    "unknown order": t"normalize_unknown_order",
}


@dataclass(frozen=True)
class Attribute:
    number: int
    name: str
    # number, date, time, boolean or text.
    parsed_type: str = "text"
    selected: bool = True
    # One of `DATE_PARTS` or `TEXT_KINDS`, for an attribute that is derived from its column.
    part: str | None = None
    # For a date part: the number and name of the date attribute.
    date_number: int | None = None
    date_name: str | None = None
    # The non-standard number or date format of the training column: a key of `_LOCALE_FUNCTIONS`.
    local_format: str | None = None
    # Whether values after the training range are expected, as dates are.
    allows_later_dates: bool = False
    # For a date or date part, as in encode/kinds/date_styles.sql. None accepts any style.
    time_style: str | None = None
    first_year: int | None = None
    # The column's own missing-value markers, besides the global ones.
    missing_markers: tuple[str, ...] = ()
    # The categories of an ordered categorical, lowest first. A cell is parsed as its index among them.
    levels: tuple[str, ...] = ()
    # For an element of a numeric array: the array's column and length, and the element's index from 1.
    array_name: str | None = None
    array_length: int = 0
    element_index: int = 0
    # For a derived attribute: one of `arithmetic.OPERATIONS` on two operands, or `category` on one.
    # An operand need not be an attribute of the model.
    operation: str | None = None
    operands: tuple[Attribute, ...] = ()

    def __post_init__(self) -> None:
        # JSON has no tuples, and an attribute must be hashable.
        for name in ("missing_markers", "levels"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        operands = (
            Attribute(**operand) if isinstance(operand, dict) else operand for operand in self.operands
        )
        object.__setattr__(self, "operands", tuple(operands))

    @property
    def inputs(self) -> tuple[Attribute, ...]:
        """The attributes whose `column` and `field` it reads."""
        return self.operands or (self,)

    @property
    def has_two_operands(self) -> bool:
        return len(self.operands) == 2

    @property
    def raw_field(self) -> str | None:
        """The field that shows a value which training never saw, if one does."""
        return None if self.has_two_operands else self.inputs[0].field

    @property
    def column(self) -> str:
        return self.date_name or self.array_name or self.name

    @property
    def field(self) -> str:
        return f"a{self.date_number or self.number}"

    @property
    def column_type(self) -> str:
        return "date" if self.part in DATE_PARTS else self.parsed_type

    def render_cell(self, sql: Dialect, field: Sql) -> Sql:
        """The attribute's cell, given its column's."""
        if self.part in TEXT_KINDS:
            return sql.translate(t"CASE WHEN has_text(as_text({field})) THEN '(text)' END")
        if self.part is None:
            return field
        error = t"{self.reject_invalid_date(sql, field)}"
        error = t"as_text({error})" if self.part in ("weekday", "month") else error
        return sql.translate(t"coalesce({DATE_PARTS[self.part]}({self.parse_day(sql, field)}), {error})")

    def reject_invalid_date(self, sql: Dialect, cell: Sql) -> Sql:
        """For a cell that is not a date: NULL if it is blank, or else an error."""
        return sql.translate(
            t"CASE WHEN NOT is_blank(to_lowercase(trim_whitespace(as_text({cell}))))"
            t" THEN raise_invalid_value({self.column}, 'date', as_text({cell})) END"
        )

    def parse_day(self, sql: Dialect, cell: Sql) -> Sql:
        """A date as days since 1970, or an error if its time style differs from `time_style`."""
        day = t"floor(as_day({cell}))" if self.time_style == "date" else t"as_day({cell})"
        if not self.time_style:
            return sql.translate(day)
        # Where the type determines the style, DuckDB must drop the casting branch, or it casts every row.
        style = (
            t"CASE WHEN get_type_time_style({cell}) IS NULL"
            t" THEN parse_time_style(lower(trim_whitespace(as_text({cell}))))"
            t" ELSE get_type_time_style({cell}) END"
        )
        return sql.translate(
            t"CASE WHEN is_time_style_mismatch({style}, {self.time_style})"
            t" THEN raise_time_style_error({self.column}, {self.time_style}, as_text({cell})) ELSE {day} END"
        )

    def extract_value(self, sql: Dialect, cell: Sql) -> Sql:
        """Selects the attribute's element of an array, and maps missing-value markers to NULL."""
        if self.array_name:
            prefix = f'" holds arrays of {self.array_length} numbers, but has the value "'
            message = t"""'column "' || {self.column} || {prefix} || left(as_text({cell}), 80) || '"'"""
            cell = sql.translate(
                t"CASE WHEN {cell} IS NULL OR get_array_length({cell}) = {self.array_length}"
                t" THEN get_array_element({cell}, {self.element_index}) ELSE raise_input_error({message}) END"
            )
        return nullify_markers(sql, cell, self.missing_markers)

    def normalize_locale(self, sql: Dialect, cell: Sql) -> Sql:
        """A number or date in standard format. Text that does not match `local_format` is unchanged."""
        if self.local_format is None:
            return cell
        text = sql.translate(t"as_text({cell})")
        normalized = sql.translate(t"to_lowercase(trim_whitespace({text}))")
        if self.local_format in DATE_FORMATS:
            normalized = self._expand_year(sql, normalized)
        result = t"coalesce({_LOCALE_FUNCTIONS[self.local_format]}({normalized}), {text})"
        if self.local_format in ("point", "comma"):
            # A fast path for plain numbers, which most cells are.
            is_point = self.local_format == "point"
            pattern = f"^-?[0-9]+({'[.]' if is_point else ','}[0-9]+)?$"
            plain = t"{text}" if is_point else t"replace({text}, ',', '.')"
            result = t"CASE WHEN regexp_matches({text}, {pattern}) THEN {plain} ELSE {result} END"
        if self.first_year == 0:
            reason = (
                '", and its training dates span too many years to tell the century:'
                " write years with four digits"
            )
            message = t"""'column "' || {self.column} || '" has the date "' || {text} || {reason}"""
            result = (
                t"CASE WHEN regexp_matches({normalized}, build_short_year_pattern('[0-9]{{2}}'))"
                t" THEN as_text(raise_input_error({message})) ELSE {result} END"
            )
        return sql.translate(result)

    def _expand_year(self, sql: Dialect, date: Sql) -> Sql:
        """Maps a two-digit year into the 100 years from `first_year`."""
        if not self.first_year:
            return date
        century, year = divmod(self.first_year, 100)
        tens, ones = divmod(year, 10)
        later_years = f"{tens}[{ones}-9]" + f"|[{tens + 1}-9][0-9]" * (tens < 9)
        expanded = t"prefix_century({date}, {later_years}, {str(century)})"
        return sql.translate(t"prefix_century({expanded}, '[0-9]{{2}}', {str(century + 1)})")

    def normalize_cell(self, sql: Dialect, cell: Sql) -> Sql:
        """Normalizes a cell of unknown type as in training, for SQL that cannot profile its input first."""
        cell = self.extract_value(sql, cell)
        normalized = self.normalize_locale(sql, cell)
        if self.local_format != "comma":
            return normalized
        # A decimal point here would show that the same column's 1.234 has no thousands separator.
        return sql.translate(
            t"CASE WHEN NOT is_text({cell}) THEN as_text({cell})"
            t" WHEN regexp_matches(as_text({cell}), '[.]([0-9]{{1,2}}|[0-9]{{4,}})$|^-?0[.]')"
            t" THEN as_text(raise_invalid_value({self.column}, 'decimal comma', as_text({cell})))"
            t" ELSE {normalized} END"
        )


def nullify_markers(sql: Dialect, cell: Sql, markers: Sequence[str]) -> Sql:
    """A marker such as -999 also matches a DOUBLE, whose text is -999.0."""
    if not markers:
        return cell
    texts = [*markers, *(f"{marker}.0" for marker in markers if marker.lstrip("-").isdigit())]
    return sql.translate(t"CASE WHEN trim_whitespace(as_text({cell})) IN ({texts}) THEN NULL ELSE {cell} END")


def list_attribute_ids(attributes: Iterable[Attribute], *parts: str) -> list[int]:
    return [attribute.number for attribute in attributes if attribute.part in parts]


def deduplicate_by_column(attributes: Iterable[Attribute]) -> list[Attribute]:
    """One attribute for each field that they read. None of those is derived from others."""
    return list({source.field: source for attribute in attributes for source in attribute.inputs}.values())
