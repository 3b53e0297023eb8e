"""A query as variables of one row, and tables of integers packed into string literals."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, batched, count, groupby

from ...compiler import Sql, join
from .dialect import Layer, PortableDialect, ValueType, Variable

# Engines limit the depth of an expression.
_MAX_TERMS_PER_SUM = 50
# About the length of the SQL that follows a pointer.
_POINTER_LOOKUP_BYTES = 120
_VARIABLE_NAME = re.compile(r"\b_[nxt]\d+\b")
_NAME_PREFIXES = {"integer": "_n", "double": "_x", "text": "_t"}

type Record = tuple[int, ...]


@dataclass(frozen=True)
class Lookup:
    """The record at an `index` that counts from 0."""

    index: Sql
    records: Sequence[Record]


class RecordFormat:
    """Fixed-width fields that can hold each of some records."""

    def __init__(self, sql: PortableDialect, records: Iterable[Record]) -> None:
        columns = list(zip(*records, strict=True))
        self._sql, self._minimums = sql, [min(column) for column in columns]
        self._widths = [
            next(width for width in count() if len(sql.digits) ** width > max(column) - min(column))
            for column in columns
        ]
        self.width = sum(self._widths)

    def pack_records(self, records: Iterable[Record]) -> str:
        digits, base = self._sql.digits, len(self._sql.digits)
        return "".join(
            digits[(value - minimum) // base**power % base]
            for record in records
            for value, minimum, width in zip(record, self._minimums, self._widths, strict=True)
            for power in reversed(range(width))
        )

    def select_record(self, lookup: Lookup) -> Sql:
        packed, width = self.pack_records(lookup.records), self.width
        return self._sql.render(t"substr({packed},({lookup.index})*{width}+1,{width})")

    def decode_field(self, record: Sql, field_index: int) -> tuple[Sql, int]:
        """An expression, which is empty for a constant field, and the constant to add to it."""
        sql, width = self._sql, self._widths[field_index]
        excess = sql.digit_offset * sum(len(sql.digits) ** power for power in range(width))
        term = sql.decode_digits(record, sum(self._widths[:field_index]), width) if width else Sql("")
        return term, self._minimums[field_index] - excess

    def read_field(self, record: Sql, field_index: int) -> Sql:
        return render_sum(self._sql, [self.decode_field(record, field_index)])


class RowQuery:
    """Each variable goes into the first layer that follows all the variables that it reads."""

    def __init__(self, sql: PortableDialect) -> None:
        self.sql = sql
        self._variables: dict[str, Variable] = {}
        self._names: dict[Sql, Sql] = {}
        self._depths: dict[str, int] = {}

    def define(self, expression: Sql, value_type: ValueType) -> Sql:
        """Returns the variable's name. Equal expressions share one."""
        if expression in self._variables:
            return expression
        if expression not in self._names:
            name = self._names[expression] = Sql(f"{_NAME_PREFIXES[value_type]}{len(self._names) + 1}")
            self._depths[name] = 1 + max(
                map(self._depths.__getitem__, self._find_names(expression)), default=0
            )
            self._variables[name] = Variable(name, expression, value_type)
        return self._names[expression]

    def sum_lookups(self, lookups: Iterable[Lookup], field_count: int) -> list[Sql]:
        """For each field, its sum over the records that the lookups select."""
        records = [self._define_record(lookup) for lookup in lookups]
        return [
            render_sum(self.sql, [layout.decode_field(record, index) for layout, record in records])
            for index in range(field_count)
        ]

    def select_text(self, index: Sql, texts: Sequence[str]) -> Sql:
        """The text at an index that counts from 0."""
        lengths = [self.sql.measure_text(text) for text in texts]
        spans = list(zip(accumulate(lengths, initial=1), lengths, strict=False))
        start, length = self.sum_lookups([Lookup(index, spans)], 2)
        return self.sql.render(t"substr({''.join(texts)}, {start}, {length})")

    def list_layers(self, outputs: Mapping[str, Sql]) -> list[Layer]:
        """Without the variables that no output depends on."""
        used = self._find_names(" ".join(outputs.values()))
        for name, variable in reversed(self._variables.items()):
            used |= self._find_names(variable.expression) if name in used else set()
        names = sorted(filter(used.__contains__, self._variables), key=self._depths.__getitem__)
        return [[self._variables[name] for name in layer] for _, layer in groupby(names, self._depths.get)]

    def _find_names(self, expression: str) -> set[str]:
        """A user's text that looks like a name only delays or keeps a variable."""
        return set(_VARIABLE_NAME.findall(expression)) & self._variables.keys()

    def _define_record(self, lookup: Lookup) -> tuple[RecordFormat, Sql]:
        """Repeated records, such as those of empty leaves, are stored once if that is shorter."""
        layout = RecordFormat(self.sql, lookup.records)
        distinct = {record: (index,) for index, record in enumerate(dict.fromkeys(lookup.records))}
        pointers = [distinct[record] for record in lookup.records]
        pointer_layout = RecordFormat(self.sql, pointers)
        saving = layout.width * (len(pointers) - len(distinct)) - pointer_layout.width * len(pointers)
        if saving > _POINTER_LOOKUP_BYTES:
            pointer = self.define(pointer_layout.select_record(Lookup(lookup.index, pointers)), "text")
            lookup = Lookup(pointer_layout.read_field(pointer, 0), list(distinct))
        return layout, self.define(layout.select_record(lookup), "text")


def render_sum(sql: PortableDialect, terms: Sequence[tuple[Sql, int]]) -> Sql:
    """In parentheses. Each term is an expression, which may be empty, and a constant."""
    constant = sum(constant for _, constant in terms)
    expressions = [expression for expression, _ in terms if expression]
    return add_terms(expressions + [sql.render_literal(constant)] * (bool(constant) or not expressions))


def add_terms(terms: Sequence[Sql]) -> Sql:
    """In parentheses."""
    if len(terms) > _MAX_TERMS_PER_SUM:
        return add_terms([add_terms(batch) for batch in batched(terms, _MAX_TERMS_PER_SUM, strict=False)])
    return Sql(f"({join(terms, '+') or 0})")
