"""What the generator needs to know about an engine. The defaults suit most of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from math import inf
from typing import Any, ClassVar, Literal

from ...compiler import Dialect, Relation, Sql, join

type ValueType = Literal["integer", "double", "text"]

# What `trim_whitespace` of sql/functions strips, but for the no-break space, which becomes a space first.
WHITESPACE = " \t\n\r"
ZERO_FRACTION_PATTERN = "^(-?[0-9]+)[.]0+$"
INPUT_ALIAS = "awps_input"
# SQLite and Trino limit a function to 127 arguments.
_MAX_ARGUMENTS = 100


@dataclass(frozen=True)
class Variable:
    """A named expression over the input row and the variables of earlier layers."""

    name: Sql
    expression: Sql
    value_type: ValueType


type Layer = Sequence[Variable]


class PortableDialect(Dialect, ABC):
    title: ClassVar[str]
    # Below the engine's limit, to leave room for the heading and for a CREATE TABLE.
    max_bytes: ClassVar[int]
    max_layers: ClassVar[float] = inf
    max_variables: ClassVar[float] = inf
    # The digits of the numbers that a string literal packs: consecutive, with no quote, backslash or brace.
    digits: ClassVar[str] = "".join(map(chr, range(40, 92)))
    # The value that `decode_digits` gives for the first digit.
    digit_offset: ClassVar[int] = 40
    has_unicode_lower: ClassVar[bool] = True
    # The names that differ between engines.
    text_type: ClassVar[str] = "VARCHAR"
    integer_type: ClassVar[str] = "BIGINT"
    if_function: ClassVar[str] = "if"
    ascii_function: ClassVar[str] = "ascii"
    lower_function: ClassVar[str] = "lower"
    greatest_function: ClassVar[str] = "greatest"
    least_function: ClassVar[str] = "least"
    except_keyword: ClassVar[str] = "EXCEPT"

    def build_select(self, source: Relation, layers: Sequence[Layer], outputs: Mapping[str, Sql]) -> Sql:
        """The columns of `source`, which are not known, and then the `outputs`."""
        names = [variable.name for layer in layers for variable in layer]
        rows, ctes = self.render(t"{source} AS {Sql(INPUT_ALIAS)}"), []
        for number, layer in enumerate(layers, 1):
            ctes.append(f"awps_layer_{number} AS (SELECT *,\n{format_variables(layer)}\nFROM {rows})")
            rows = Sql(f"awps_layer_{number} AS {INPUT_ALIAS}")
        columns = f"* {self.except_keyword} ({','.join(names)})"
        return Sql(f"WITH {',\n'.join(ctes)}\nSELECT {columns},\n{self.format_outputs(outputs)}\nFROM {rows}")

    def format_outputs(self, outputs: Mapping[str, Sql]) -> Sql:
        return join(self.alias_columns(outputs), ",\n")

    def select_column(self, name: str) -> Sql:
        return Sql(f"{INPUT_ALIAS}.{self.quote_name(name)}")

    def _render_double(self, value: float) -> str:
        """An exponent makes a number a double rather than a decimal."""
        digits = repr(value).removesuffix(".0") + "e0" * ("e" not in repr(value))
        return f"({digits})" if digits.startswith("-") else digits

    @abstractmethod
    def read_number(self, cell: Sql, column: str) -> Sql:
        """A double, or NULL for NULL and NaN. Text that is not a number is an error."""

    @abstractmethod
    def read_seconds(self, cell: Sql, column: str, *, is_zoned: bool) -> Sql:
        """A date or timestamp as seconds since 1970: its instant if `is_zoned`, or else its wall time."""

    def cast_text(self, value: Sql) -> Sql:
        return Sql(f"CAST({value} AS {self.text_type})")

    def cast_double(self, number: Sql) -> Sql:
        return Sql(f"CAST({number} AS {self.double_type})")

    def cast_integer(self, number: Sql) -> Sql:
        """For a double that is a whole number."""
        return Sql(f"CAST({number} AS {self.integer_type})")

    def measure_text(self, text: str) -> int:
        """In the units of `substr`."""
        return len(text)

    def trim_whitespace(self, text: Sql) -> Sql:
        return self.render(t"trim({text}, {WHITESPACE})")

    def strip_zero_fraction(self, text: Sql) -> Sql:
        """7.0 becomes 7."""
        return self.render(t"regexp_replace({text}, {ZERO_FRACTION_PATTERN}, {'\\1'})")

    def concatenate(self, *texts: Any) -> Sql:
        return Sql(f"({join(map(self.render_literal, texts), ' || ')})")

    def choose(self, condition: Sql, if_true: Any, if_false: Any) -> Sql:
        """A NULL condition is false."""
        return self.render(t"{Sql(self.if_function)}({condition},{if_true},{if_false})")

    def render_case(self, branches: Sequence[tuple[Sql, Any]], default: Any) -> Sql:
        whens = "".join(self.render(t" WHEN {condition} THEN {value}") for condition, value in branches)
        return self.render(t"CASE{Sql(whens)} ELSE {default} END" if branches else t"{default}")

    def look_up(self, key: Sql, indexes: Mapping[Any, int], default: Any) -> Sql:
        """Compares texts exactly. `key` is not NULL, and `indexes` is not empty."""
        whens = "".join(self.render(t" WHEN {value} THEN {index}") for value, index in indexes.items())
        return self.render(t"CASE {key}{Sql(whens)} ELSE {default} END")

    def count_below(self, number: Sql, thresholds: Sequence[float]) -> Sql:
        """How many of the ascending `thresholds` are less than `number`, which is not NULL."""
        branches = [(self.render(t"{number}<={value}"), index) for index, value in enumerate(thresholds)]
        return self.render_case(branches, len(thresholds))

    def render_greatest(self, numbers: Sequence[Any]) -> Sql:
        """None of the `numbers` is NULL."""
        if len(numbers) > _MAX_ARGUMENTS:
            batches = batched(numbers, _MAX_ARGUMENTS, strict=False)
            return self.render_greatest([self.render_greatest(batch) for batch in batches])
        return self.render(t"{Sql(self.greatest_function)}({numbers})" if numbers[1:] else t"{numbers}")

    def clamp(self, number: Sql, limit: float) -> Sql:
        return self.render(t"{Sql(self.least_function)}({self.render_greatest([number, -limit])}, {limit})")

    def decode_digits(self, text: Sql, start: int, width: int) -> Sql:
        """The number at an offset of `text`, as a sum in which each digit is `digit_offset` too high."""
        factors = (f"*{len(self.digits) ** power}" * bool(power) for power in reversed(range(width)))
        digits = (f"{self.ascii_function}(substr({text},{start + n + 1},1))" for n in range(width))
        return Sql("+".join(digit + factor for digit, factor in zip(digits, factors, strict=True)))


def format_variables(layer: Layer) -> str:
    return ",\n".join(f"{variable.expression} AS {variable.name}" for variable in layer)
