"""The encoder: an expression per column, from an input cell to its code. Fitting and scoring share it.

Field a1 is parsed as p1, a number or a text, and p1 is looked up to give the code c1. A derived
attribute's number is computed from the parsed cells of its operands.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from math import inf, nextafter
from typing import Any

from ..compiler import Dialect, Relation, Sql, join
from ..limits import AFTER_RANGE_FLAG, FLAG_BITS, MISSING_FLAG, OUT_OF_RANGE_FLAG, VALUE_SHIFT
from ..pipeline import EagerRunner, Runner
from .arithmetic import render_operation
from .attribute import ORDERED_TYPES, Attribute, deduplicate_by_column
from .datasets import Encoding
from .values import ValueDomain

# An inlined lookup preserves row order. Planners are slow on longer ones, and on many joins.
_MAX_INLINED_VALUES = 500
_MAX_JOINS = 16
_MAX_NUMBER = 1e300

# A bin's value_id -> its inner thresholds in ascending order, each with the sub-bin above it.
type SubBinThresholds = Mapping[int, list[tuple[float, int]]]


@dataclass(frozen=True)
class Column:
    """An attribute with its rows of encode/codes/codebook.sql, each of which repeats its statistics."""

    attribute: Attribute
    entries: list[dict[str, Any]]
    sub_bin_thresholds: SubBinThresholds

    @property
    def is_joined(self) -> bool:
        """Whether it is encoded by a join instead of an inlined lookup."""
        return self.entries[0]["is_joined"]

    @property
    def range(self) -> tuple[float, float]:
        return self.entries[0]["minimum"], self.entries[0]["maximum"]

    @property
    def missing_code(self) -> int:
        return self.entries[0]["missing_id"] << VALUE_SHIFT | MISSING_FLAG

    @property
    def above_range_flag(self) -> int:
        return AFTER_RANGE_FLAG if self.attribute.allows_later_dates else OUT_OF_RANGE_FLAG

    def parse_cell(self, sql: Dialect, cell: Sql, *, is_numeric: bool = False) -> Sql:
        """A number (days for a date, seconds for a time) or NULL; for other types a text."""
        attribute = self.attribute
        if attribute.parsed_type == "date":
            return attribute.parse_day(sql, cell)
        if attribute.levels and attribute.parsed_type == "number":
            return self._find_level(sql, cell)
        cell = attribute.render_cell(sql, cell)
        if attribute.parsed_type not in ORDERED_TYPES:
            return sql.translate(t"coalesce(as_text({cell}), '')")
        if is_numeric or attribute.part:
            return sql.translate(t"cast_number({cell})")
        if attribute.parsed_type == "time":
            return sql.translate(t"parse_seconds(to_lowercase(trim_whitespace(as_text({cell}))))")
        if self.range == (0, 1):
            return sql.translate(
                t"coalesce(as_number({cell}), parse_boolean(casefold_text(as_text({cell}))))"
            )
        return sql.translate(t"as_number({cell})")

    def _find_level(self, sql: Dialect, cell: Sql) -> Sql:
        """A cell's index among the levels: by exact match, or else case-insensitively."""
        indexes = {level: index for index, level in enumerate(self.attribute.levels, 1)}
        folded_indexes = {level.strip().lower(): index for level, index in indexes.items()}
        exact = sql.look_up_code(sql.translate(t"as_text({cell})"), indexes)
        folded = sql.look_up_code(sql.translate(t"casefold_text(as_text({cell}))"), folded_indexes)
        return sql.translate(t"cast(coalesce({exact}, {folded}) AS DOUBLE)")

    def render_keys(self, sql: Dialect, text: Sql) -> list[Sql]:
        """The keys to try in order, for a text that is not a category's most common raw value."""
        if self.attribute.parsed_type == "boolean":
            return [sql.translate(t"normalize_boolean(casefold_text({text}))")]
        is_cased = any(entry["is_cased"] for entry in self.entries)
        return [
            sql.translate(key) for key in [t"normalize_text({text})"] * is_cased + [t"casefold_text({text})"]
        ]

    def render_comparable(self, sql: Dialect, cell: Sql) -> Sql:
        """The cell as a number or key that an exported query can compare with `domain`."""
        parsed = self.parse_cell(sql, cell)
        if self.attribute.parsed_type in ORDERED_TYPES:
            return parsed
        key, text = self.render_keys(sql, parsed)[-1], t"normalize_text({parsed})"
        cased = [entry["text"] for entry in self.entries if entry["is_cased"]]
        return sql.translate(t"CASE WHEN {text} IN ({cased}) THEN {text} ELSE {key} END") if cased else key

    def list_bins(self) -> tuple[list[float], list[int]]:
        """Ascending thresholds, and the codes of the numbers up to each threshold and above the last."""
        minimum, maximum = self.range
        thresholds = [nextafter(minimum, -inf)]
        codes = [self.entries[0]["value_id"] << VALUE_SHIFT | OUT_OF_RANGE_FLAG]
        for bin in self.entries:
            if bin["low"] > thresholds[-1]:
                # Equal-width binning drops the bins that are empty in training.
                thresholds, codes = [*thresholds, bin["low"]], [*codes, 0]
            inner = self.sub_bin_thresholds.get(bin["value_id"], [])
            thresholds += [*(threshold for threshold, _ in inner), min(bin["high"], maximum)]
            codes += [bin["value_id"] << VALUE_SHIFT | index << FLAG_BITS for _, index in [(0, 0), *inner]]
        if minimum <= -_MAX_NUMBER:
            codes[0] = codes[1]
        return thresholds, [*codes, codes[-1] | self.above_range_flag * (maximum < _MAX_NUMBER)]


def select_known_keys(run: Runner, encoding: Encoding | ValueDomain) -> Relation:
    return run.inline("encode/codes/known_keys", value_keys=encoding.value_keys)


def _build_lookups(run: Runner, encoding: Encoding | ValueDomain) -> Relation:
    known_keys = select_known_keys(run, encoding)
    return run.materialize_lookup("encode/codes/lookups", domain=encoding.domain, known_keys=known_keys)


def read_codebook(
    run: EagerRunner,
    encoding: Encoding | ValueDomain,
    attributes: Sequence[Attribute],
    sub_bin_thresholds: Relation | None,
) -> list[Column]:
    rows = run.fetch_rows(
        "encode/codes/codebook",
        domain=encoding.domain,
        kinds=encoding.kinds,
        lookups=_build_lookups(run, encoding),
        max_inlined_values=_MAX_INLINED_VALUES,
        max_joins=_MAX_JOINS,
    )
    entries = {number: list(group) for number, group in groupby(rows, lambda row: row["attribute_id"])}
    thresholds = read_sub_bin_thresholds(run, sub_bin_thresholds)
    return [Column(attribute, entries[attribute.number], thresholds) for attribute in attributes]


def read_sub_bin_thresholds(run: EagerRunner, rows: Relation | None) -> SubBinThresholds:
    thresholds: dict[int, list[tuple[float, int]]] = {}
    for row in run.engine.fetch_rows(t"SELECT * FROM {rows} AS t ORDER BY threshold") if rows else ():
        thresholds.setdefault(row["value_id"], []).append((row["threshold"], row["sub_bin"]))
    return thresholds


class Encoder:
    """Builds one SELECT that encodes some columns. `numeric_fields` and `row_count` only make it faster."""

    def __init__(
        self,
        run: Runner,
        encoding: Encoding | ValueDomain,
        numeric_fields: Collection[str] = (),
        row_count: int = 0,
    ) -> None:
        self._run, self._sql, self._encoding = run, run.sql, encoding
        self._numeric_fields, self._row_count = numeric_fields, row_count
        self._joins: list[Sql] = []

    def encode(
        self, fields: Relation, columns: Sequence[Column], passthrough: Sequence[str] = ("row_id",)
    ) -> Sql:
        """The `passthrough` fields, and the codes."""
        sql, attributes = self._sql, [column.attribute for column in columns]
        names = dict.fromkeys([*passthrough, *(source.field for source in deduplicate_by_column(attributes))])
        parsed = self._parse_cells(columns)
        derived = [attribute for attribute in attributes if attribute.operands]
        # Past the engine's column limit, each use of a parsed cell parses the field again.
        has_room = len(names) + len(parsed) + len(derived) <= sql.max_columns

        def project(rows: Sql, columns: Iterable[Sql], cells: dict[int, Sql]) -> Sql:
            """Also replaces each of the `cells` in `parsed` by its alias."""
            aliases = {f"p{number}": cell for number, cell in cells.items() if has_room}
            parsed.update({n: sql.quote_name("f", f"p{n}") if has_room else cells[n] for n in cells})
            select_list = join([*columns, *sql.alias_columns(aliases)], ",\n  ")
            return sql.render(t"(SELECT {select_list}\nFROM {rows}{Sql(sql.fence)}) AS f")

        rows = project(sql.render(t"{fields} AS fields"), map(sql.quote_name, names), dict(parsed))
        if derived:
            rows = project(rows, [Sql("f.*")], {a.number: self._derive_number(a, parsed) for a in derived})
        codes = {f"c{c.attribute.number}": self._encode_cell(c, parsed[c.attribute.number]) for c in columns}
        outer = join(
            [*(sql.quote_name("f", name) for name in passthrough), *sql.alias_columns(codes)], ",\n  "
        )
        return sql.render(t"SELECT {outer}\nFROM {rows}{join(self._joins, '')}{Sql(sql.fence)}")

    def _is_numeric(self, attribute: Attribute) -> bool:
        is_number = attribute.parsed_type == "number" and not attribute.levels
        return is_number and attribute.field in self._numeric_fields

    def _parse_cells(self, columns: Sequence[Column]) -> dict[int, Sql]:
        """By attribute number: the `columns` that are not derived, and the operands of those that are."""
        sql, parsed = self._sql, {}
        for column in columns:
            if not (attribute := column.attribute).operands:
                cell, is_numeric = sql.quote_name(attribute.field), self._is_numeric(attribute)
                parsed[attribute.number] = column.parse_cell(sql, cell, is_numeric=is_numeric)
        operands = {o.number: o for c in columns for o in c.attribute.operands if o.number not in parsed}
        for number, operand in operands.items():
            cell = sql.quote_name(operand.field)
            if operand.parsed_type == "date":
                day, error = operand.parse_day(sql, cell), operand.reject_invalid_date(sql, cell)
                parsed[number] = sql.render(t"coalesce({day}, {error})")
            else:
                is_numeric = self._is_numeric(operand)
                parsed[number] = sql.translate(t"cast_number({cell})" if is_numeric else t"as_number({cell})")
        return parsed

    def _derive_number(self, attribute: Attribute, parsed: Mapping[int, Sql]) -> Sql:
        operands = [parsed[operand.number] for operand in attribute.operands]
        if attribute.has_two_operands:
            return render_operation(self._sql, str(attribute.operation), *operands)
        return operands[0]

    def _encode_cell(self, column: Column, parsed: Sql) -> Sql:
        attribute = column.attribute
        if attribute.parsed_type not in ORDERED_TYPES:
            return self._encode_text(column, parsed)
        # The expression of a date part or of an operand has already rejected an unparsable cell.
        is_parsable = self._is_numeric(attribute) or attribute.part or attribute.operands
        cell = None if is_parsable else self._sql.quote_name("f", attribute.field)
        return self._encode_number(column, parsed, cell)

    def _encode_text(self, column: Column, text: Sql) -> Sql:
        sql, codes = self._sql, [self._look_up_code(column, "raw_value", text, [])]
        for key in column.render_keys(sql, text):
            codes.append(self._look_up_code(column, "key", key, codes))
        is_missing = t"is_blank" if column.attribute.parsed_type == "boolean" else t"is_empty"
        fallback = t"{column.missing_code} * indicator({is_missing}(trim_whitespace(to_lowercase({text}))))"
        # The condition always holds. Outside a CASE, DuckDB computes shared subexpressions for every row.
        others = t"CASE WHEN {text} IS NOT NULL THEN coalesce({[*codes[1:], sql.translate(fallback)]}) END"
        return sql.render(t"coalesce({codes[0]}, {others})")

    def _encode_number(self, column: Column, number: Sql, cell: Sql | None) -> Sql:
        """`cell` is the unparsed cell, unless it is known to be parsable."""
        sql, attribute, is_binned = self._sql, column.attribute, column.entries[0]["is_binned"]
        if is_binned:
            code = sql.search_bins(number, *column.list_bins(), self._row_count)
        else:
            finite, (low, high) = sql.translate(t"clamp_finite({number})"), column.range
            code = sql.translate(
                t"coalesce({self._look_up_code(column, 'number', finite, [])},"
                t" $OUT_OF_RANGE_FLAG * indicator({finite} < {low})"
                t" + {column.above_range_flag} * indicator({finite} > {high}))"
            )
        # An unseen category matches nothing, and text among binned numbers is an error.
        error = t"raise_invalid_value({attribute.name}, {attribute.parsed_type}, as_text({cell}))"
        outcome = t"0" if attribute.levels or not is_binned else error
        unparsable = (
            t"WHEN NOT is_blank(to_lowercase(trim_whitespace(as_text({cell})))) THEN {outcome}"
            if cell
            else t""
        )
        return sql.translate(
            t"CASE WHEN {number} IS NOT NULL THEN {code} {unparsable} ELSE {column.missing_code} END"
        )

    def _look_up_code(self, column: Column, lookup_type: str, key: Sql, earlier_codes: list[Sql]) -> Sql:
        """The code, or NULL. `key` is computed only where the `earlier_codes` are NULL."""
        sql, key_column = self._sql, "number" if lookup_type == "number" else "text"
        if not column.is_joined:
            entries = (entry for entry in column.entries if entry["lookup_type"] == lookup_type)
            codes = {entry[key_column]: entry["value_id"] << VALUE_SHIFT for entry in entries}
            return sql.look_up_code(key, codes) if codes else Sql("NULL")
        alias = sql.quote_name(f"l{len(self._joins)}")
        self._joins.append(
            sql.render(
                t"\nLEFT JOIN (SELECT {Sql(sql.broadcast_hint)}* FROM {self._lookups} AS l"
                t" WHERE attribute_id = {column.attribute.number} AND lookup_type = {lookup_type}) AS {alias}"
                t" ON {alias}.{key_column:name}"
                t" = CASE WHEN coalesce({[*earlier_codes, None]}) IS NULL THEN {key} END"
            )
        )
        return sql.render(t"{alias}.value_id * {1 << VALUE_SHIFT}")

    @cached_property
    def _lookups(self) -> Relation:
        return _build_lookups(self._run, self._encoding)


def unpivot_codes(
    run: Runner, encoded: Relation, columns: Sequence[Column], raw_fields: Collection[str] = ()
) -> Relation:
    """One row per cell. The cells of the `raw_fields`, which `encoded` passes through, get a `raw_value`."""
    sql, cells = run.sql, []
    for attribute in (column.attribute for column in columns):
        cell = sql.quote_name(field) if (field := attribute.raw_field) and field in raw_fields else None
        raw_value = [sql.translate(t"as_text({cell})")] if raw_fields else []
        cells.append([attribute.number, sql.quote_name(f"c{attribute.number}"), *raw_value])
    names = ["attribute_id", "code", *["raw_value"] * bool(raw_fields)]
    return run.inline("encode/codes/codes", encoded=encoded, cells=sql.unpivot(names, cells))


def unpivot_texts(
    run: Runner, fields: Relation, attribute_ids: Sequence[int] | Mapping[int, str]
) -> Relation:
    """row_id, attribute_id and raw_value of each non-empty cell. A mapping names each attribute's field."""
    names = attribute_ids if isinstance(attribute_ids, Mapping) else {n: f"a{n}" for n in attribute_ids}
    texts = [[number, run.sql.translate(t"as_text({name:name})")] for number, name in names.items()]
    cells = run.sql.unpivot(["attribute_id", "raw_value"], texts)
    return run.inline_query(
        "texts", t"SELECT * FROM (SELECT f.row_id, {cells} FROM {fields} AS f) AS c WHERE has_text(raw_value)"
    )


def attach_texts(run: Runner, codes: Relation, texts: Relation) -> Relation:
    return run.inline_query(
        "codes_with_texts",
        t"""SELECT c.*, t.raw_value FROM {codes} AS c
        LEFT JOIN {texts} AS t ON c.row_id = t.row_id AND c.attribute_id = t.attribute_id""",
    )
