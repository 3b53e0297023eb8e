"""The encoder of an export: from an attribute's cell to the index of its bin."""

import calendar
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from ...compiler import Sql, join
from ...encoding.attribute import ORDERED_TYPES
from ...encoding.encoder import Column, select_known_keys
from ...limits import OUT_OF_RANGE_FLAG, VALUE_SHIFT
from ...pipeline import EagerRunner
from ...scoring.fitted import FittedModel
from .cells import CellReader
from .dialect import WHITESPACE, ZERO_FRACTION_PATTERN, PortableDialect
from .query import RowQuery

# The texts that `is_empty` and `is_blank` of sql/functions/shared.sql match.
EMPTY_TEXTS = (
    *("", "nan", "<na>", "#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
    *("(null)", "[null]", "\\n"),
)
BLANK_TEXTS = (*EMPTY_TEXTS, "?", ".", "-", "--", "na", "n/a", "-nan", "nat", "null", "none")
_BOOLEAN_TEXTS = {"1": ("true", "t", "yes", "y"), "0": ("false", "f", "no", "n")}
# Unlike the calendar's day_name and month_name, these do not follow the locale.
PART_NAMES = {
    "weekday": [day.name.title() for day in calendar.Day],
    "month": [month.name.title() for month in calendar.Month],
}
_UNSEEN_CODE = 0
_MAX_NUMBER = 1e300

# From a cell's code to all that the model reads of it.
type Describe = Callable[[int], Hashable]


@dataclass(frozen=True)
class Bins:
    """An attribute's `index` from 0, and for each index one of the codes that it stands for."""

    index: Sql
    codes: Sequence[int]

    def render_test(self, sql: PortableDialect, indexes: Collection[int]) -> Sql:
        """Whether the bin is among `indexes`, which are neither all nor none. The shortest form wins."""
        others = set(range(len(self.codes))).difference(indexes)
        forms = [self._render_ranges(sql, indexes), Sql(f"NOT {self._render_ranges(sql, others)}")]
        forms += [
            Sql(f"{self.index} {operator}({','.join(map(str, sorted(members)))})")
            for operator, members in (("IN", indexes), ("NOT IN", others))
        ]
        return min(forms, key=len)

    def _render_ranges(self, sql: PortableDialect, indexes: Collection[int]) -> Sql:
        tests = []
        for _, pairs in groupby(enumerate(sorted(indexes)), lambda pair: pair[1] - pair[0]):
            members = [index for _, index in pairs]
            low, high = members[0], members[-1]
            if low == high:
                test = t"={low}"
            elif low == 0:
                test = t"<={high}"
            else:
                test = t">={low}" if high == len(self.codes) - 1 else t" BETWEEN {low} AND {high}"
            tests.append(sql.render(t"{self.index}{test}"))
        return Sql(f"({join(tests, ' OR ')})") if tests[1:] else tests[0]


class BinEncoder:
    """Codes that the model cannot tell apart share a bin, unless `keeps_all_codes`."""

    def __init__(
        self, run: EagerRunner, fitted: FittedModel, query: RowQuery, *, keeps_all_codes: bool
    ) -> None:
        self._query, self._sql, self._keeps_all_codes = query, query.sql, keeps_all_codes
        self.cells = CellReader(query)
        # A column's own entries omit those of a large lookup.
        summary, self._lookups = fitted.summary, dict[int, list[dict[str, Any]]]()
        lookups = run.inline(
            "encode/codes/lookups", domain=summary.domain, known_keys=select_known_keys(run, summary)
        )
        for row in run.engine.fetch_rows(t"SELECT * FROM {lookups} AS l ORDER BY value_id, text"):
            self._lookups.setdefault(row["attribute_id"], []).append(row)

    def encode(self, column: Column, describe: Describe = int) -> Bins:
        """An attribute with one bin has the index 0, and its column is not read."""
        attribute, describe = column.attribute, int if self._keeps_all_codes else describe
        if attribute.part in PART_NAMES:
            keys = self._list_codes(column, "key")
            codes = [keys.get(name.lower(), _UNSEEN_CODE) for name in PART_NAMES[attribute.part]]
            position = self._sql.cast_integer(
                self._sql.render(t"coalesce({self.cells.read_number(attribute)}, {len(codes)})")
            )
            index, codes = position, [*codes, column.missing_code]
        elif attribute.parsed_type not in ORDERED_TYPES or attribute.levels:
            index, codes = self._encode_text(column, describe)
        elif column.entries[0]["is_binned"]:
            index, codes = self._encode_intervals(column, describe)
        else:
            index, codes = self._encode_exact_numbers(column, describe)
        if len(set(map(describe, codes))) == 1:
            return Bins(Sql("0"), codes[:1])
        return Bins(self._query.define(index, "integer"), codes)

    def _encode_intervals(self, column: Column, describe: Describe) -> tuple[Sql, list[int]]:
        sql, number = self._sql, self.cells.read_number(column.attribute)
        all_thresholds, all_codes = column.list_bins()
        thresholds, codes = [], all_codes[:1]
        for threshold, code in zip(all_thresholds, all_codes[1:], strict=True):
            if describe(code) != describe(codes[-1]):
                thresholds.append(threshold)
                codes.append(code)
        index = sql.count_below(number, thresholds) if thresholds else 0
        return sql.choose(Sql(f"{number} IS NULL"), len(codes), index), [*codes, column.missing_code]

    def _encode_exact_numbers(self, column: Column, describe: Describe) -> tuple[Sql, list[int]]:
        sql, number = self._sql, self.cells.read_number(column.attribute)
        (low, high), known = column.range, self._list_codes(column, "number")
        other_codes = [_UNSEEN_CODE, column.missing_code, column.above_range_flag & ~OUT_OF_RANGE_FLAG]
        indexes, codes = _assign_indexes([*other_codes, *known.values()], describe)
        finite = sql.clamp(number, _MAX_NUMBER) if max(-low, high) >= _MAX_NUMBER else number
        branches = [(Sql(f"{number} IS NULL"), indexes[column.missing_code])]
        if after_index := indexes[other_codes[-1]]:
            branches.append((sql.render(t"{number} > {high}"), after_index))
        index = self._look_up(finite, {key: indexes[code] for key, code in known.items() if indexes[code]}, 0)
        return sql.render_case(branches, index), codes

    def _encode_text(self, column: Column, describe: Describe) -> tuple[Sql, list[int]]:
        """As the product's encoder, it tries the exact text and then its lower case."""
        exact, folded = (
            self._list_levels(column) if column.attribute.levels else self._list_categories(column)
        )
        is_text = column.attribute.parsed_type == "text"
        folded = dict.fromkeys(EMPTY_TEXTS if is_text else BLANK_TEXTS, column.missing_code) | folded
        exact |= dict.fromkeys(column.attribute.missing_markers, column.missing_code)
        exact, folded = _add_decomposed_keys(exact), _add_decomposed_keys(folded)
        indexes, codes = _assign_indexes([_UNSEEN_CODE, *folded.values(), *exact.values()], describe)

        text = self.cells.read_text(column.attribute)
        if any(re.fullmatch("-?[0-9]+", key) for key in (*exact, *folded)):
            text = self._query.define(self._sql.strip_zero_fraction(text), "text")
        raw_values = [row["text"] for row in self._lookups.get(column.attribute.number, ())]
        lowercase = self.cells.convert_to_lowercase(text, [*folded, *raw_values])
        index = self._look_up(
            lowercase, {key: indexes[code] for key, code in folded.items() if indexes[code]}, 0
        )
        return self._look_up(text, {key: indexes[code] for key, code in exact.items()}, index), codes

    def _list_categories(self, column: Column) -> tuple[dict[str, int], dict[str, int]]:
        """The codes of the keys whose letter case matters, and of the others."""
        exact, folded = self._list_codes(column, "key", is_cased=True), self._list_codes(column, "key")
        if column.attribute.parsed_type == "boolean":
            folded |= {
                text: folded[key] for key in folded.keys() & _BOOLEAN_TEXTS for text in _BOOLEAN_TEXTS[key]
            }
        # A stored key may have been folded under another locale, or by an earlier release.
        for raw_value, code in self._list_codes(column, "raw_value").items():
            if folded.get((text := _normalize_text(raw_value)).lower()) != code:
                exact[text] = code
        return exact, dict(sorted(folded.items()))

    def _list_levels(self, column: Column) -> tuple[dict[str, int], dict[str, int]]:
        """As `_list_categories`, for an ordered categorical."""
        levels = column.attribute.levels
        if column.attribute.parsed_type != "number":
            return self._list_categories(column)
        if column.entries[0]["is_binned"]:
            thresholds, codes = column.list_bins()
            exact = {level: codes[bisect_left(thresholds, n)] for n, level in enumerate(levels, 1)}
        else:
            known = self._list_codes(column, "number")
            exact = {level: known.get(n, _UNSEEN_CODE) for n, level in enumerate(levels, 1)}
        exact = {_normalize_text(level): code for level, code in exact.items()}
        folded = {level.lower(): code for level, code in exact.items()}
        return {level: code for level, code in exact.items() if folded[level.lower()] != code}, folded

    def _list_codes(self, column: Column, lookup_type: str, *, is_cased: bool = False) -> dict[Any, int]:
        return {
            row["number" if lookup_type == "number" else "text"]: row["value_id"] << VALUE_SHIFT
            for row in self._lookups.get(column.attribute.number, ())
            if (row["lookup_type"], row["is_cased"]) == (lookup_type, is_cased)
        }

    def _look_up(self, key: Sql, indexes: Mapping[Any, int], default: Any) -> Sql:
        return self._sql.look_up(key, indexes, default) if indexes else self._sql.render_literal(default)


def _assign_indexes(codes: Iterable[int], describe: Describe) -> tuple[dict[int, int], list[int]]:
    """Each code's index, and each index's first code."""
    bins: dict[Hashable, tuple[int, int]] = {}
    indexes = {code: bins.setdefault(describe(code), (len(bins), code))[0] for code in codes}
    return indexes, [code for _, code in bins.values()]


def _normalize_text(text: str) -> str:
    """As the export normalizes a cell."""
    return re.sub(ZERO_FRACTION_PATTERN, r"\1", text.replace("\N{NO-BREAK SPACE}", " ").strip(WHITESPACE))


def _add_decomposed_keys(codes: Mapping[str, int]) -> dict[str, int]:
    """Half of the engines cannot normalize Unicode, so a key is also listed in the form NFD."""
    return {unicodedata.normalize("NFD", key): code for key, code in codes.items()} | dict(codes)
