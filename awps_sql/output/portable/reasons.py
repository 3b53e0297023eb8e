"""The text of `reasons` from each attribute's score, as the stages top_reasons and own_values give it."""

from collections.abc import Mapping

from ...compiler import Sql
from ...encoding.attribute import Attribute
from ...limits import AFTER_RANGE_FLAG, ATTRIBUTE_SPAN, MISSING_FLAG, VALUE_SHIFT
from .bins import PART_NAMES, Bins
from .scorer import Scorer

_MISSING_TEXT = "(missing)"
_MAX_NUMBER = 1e300
_SIGNIFICANT_DIGITS = 4


class ReasonBuilder:
    def __init__(self, scorer: Scorer) -> None:
        self._query, self._sql, self._columns = scorer.query, scorer.sql, scorer.columns
        self._encoder, self._cells = scorer.encoder, scorer.encoder.cells
        self._kinds = dict(scorer.fetch_table(scorer.summary.kinds, "attribute_id", "kind"))
        values = scorer.fetch_table(scorer.summary.domain, "value_id", "value", "is_range")
        self._value_texts = {value_id: text for value_id, text, is_range in values if not is_range}

    def build_reasons(self, scores: Mapping[int, Sql], reason_count: int) -> Sql:
        """A key packs a positive score with its attribute's index. Each reason has the next highest key."""
        sql, define, attribute_ids = self._sql, self._query.define, sorted(scores)
        keys = [self._build_key(number, scores[number], index) for index, number in enumerate(attribute_ids)]
        reasons, candidates = list[Sql](), keys
        for _ in range(min(reason_count, len(keys))):
            key = define(sql.render_greatest([*candidates, 0]), "double")
            candidates = [sql.choose(Sql(f"{other}<{key}"), other, 0) for other in keys]
            index = Sql(f"{ATTRIBUTE_SPAN} * ceil({key} / {ATTRIBUTE_SPAN}) - {key}")
            reason = self._describe(attribute_ids, define(sql.cast_integer(index), "integer"))
            reasons.append(sql.choose(Sql(f"{key}>0"), sql.concatenate("; " * bool(reasons), *reason), ""))
        return define(sql.concatenate(*reasons) if reasons else sql.render_literal(""), "text")

    def _build_key(self, attribute_id: int, score: Sql, index: int) -> Sql:
        sql, bins = self._sql, self._encoder.encode(self._columns[attribute_id])
        key = sql.render(t"floor({score}*{1e9}+0.5)*{ATTRIBUTE_SPAN}-{index}")
        if later := [index for index, code in enumerate(bins.codes) if code & AFTER_RANGE_FLAG]:
            key = sql.choose(bins.render_test(sql, later), 0, key)
        return self._query.define(key, "double")

    def _describe(self, attribute_ids: list[int], index: Sql) -> list[Sql]:
        """The name and the value of the attribute at `index`. Only that one's number is formatted."""
        sql, define, numbers, texts = self._sql, self._query.define, [], []
        attributes = [self._columns[number].attribute for number in attribute_ids]
        for position, attribute in enumerate(attributes):
            is_selected = Sql(f"{index}={position}")
            if self._kinds[attribute.number] == "number":
                numbers.append((is_selected, self._cells.read_number(attribute)))
            else:
                texts.append((is_selected, define(self._render_text(attribute), "text")))
        name = self._query.select_text(index, [f"{attribute.name} = " for attribute in attributes])
        number = self._format_number(define(sql.render_case(numbers, None), "double")) if numbers else ""
        return [name, sql.render_case(texts, number)]

    def _render_text(self, attribute: Attribute) -> Sql:
        """The value of an attribute that is not a number."""
        sql, bins = self._sql, self._encoder.encode(self._columns[attribute.number])
        if attribute.part in PART_NAMES:
            return self._query.select_text(bins.index, [*PART_NAMES[attribute.part], _MISSING_TEXT])
        text, kind = self._cells.read_text(attribute.inputs[0]), self._kinds[attribute.number]
        if kind == "date" and attribute.time_style != "zoned":
            text = sql.render(t"replace(replace(substr({text}, 1, 19), 'T', ' '), ' 00:00:00', '')")
        elif kind == "time":
            text = sql.render(t"substr({text}, 1, 8)")
        known_texts = {} if kind in ("date", "time") else self._value_texts
        return self._prefer_known_text(bins, known_texts, text)

    def _prefer_known_text(self, bins: Bins, known_texts: Mapping[int, str], own_text: Sql) -> Sql:
        texts = [
            _MISSING_TEXT if code & MISSING_FLAG else known_texts.get(code >> VALUE_SHIFT, "")
            for code in bins.codes
        ]
        known_text = self._query.define(self._query.select_text(bins.index, texts), "text")
        return self._sql.choose(Sql(f"length({known_text})>0"), known_text, own_text)

    def _format_number(self, number: Sql) -> Sql:
        """From an integer of its digits, since each engine prints a double differently."""
        sql = self._sql

        def define_integer(expression: str) -> Sql:
            return self._query.define(sql.cast_integer(Sql(expression)), "integer")

        def repeat_zero(count: str) -> Sql:
            return sql.render(t"substr({'0' * 310}, 1, {Sql(count)})")

        is_tiny = sql.render(t"coalesce(abs({number}), 0) < {1 / _MAX_NUMBER}")
        magnitude = self._query.define(
            sql.choose(is_tiny, 0.0, sql.clamp(Sql(f"abs({number})"), _MAX_NUMBER)), "double"
        )
        exponent = define_integer(f"floor(ln(coalesce(nullif({magnitude}, 0), 1)) / ln(10))")
        decimals = sql.render_greatest([Sql(f"{_SIGNIFICANT_DIGITS - 1} - {exponent}"), 0])
        # A BIGINT holds 18 digits. Of a larger number, those after the 15th are zeros.
        zeros = sql.choose(Sql(f"{exponent} > 17"), Sql(f"{exponent} - 14"), 0)
        rounded = self._query.define(
            Sql(f"floor({magnitude} * power(10, {decimals} - {zeros}) + 0.5)"), "double"
        )
        is_multiple = "{0} >= {1} AND {2} = 1e{1} * floor({2} / 1e{1})".format
        trailing = [(Sql(is_multiple(decimals, n, rounded)), n) for n in range(_SIGNIFICANT_DIGITS, 0, -1)]
        trailing_zeros = define_integer(sql.render_case(trailing, 0))
        integer = sql.cast_integer(Sql(f"{rounded} / power(10, {trailing_zeros})"))
        digits = self._query.define(sql.cast_text(integer), "text")
        point = f"(length({digits}) - {decimals} + {trailing_zeros})"
        forms = [
            (sql.render(t"{magnitude} = {_MAX_NUMBER}"), "inf"),
            (Sql(f"{decimals} = {trailing_zeros}"), sql.concatenate(digits, repeat_zero(zeros))),
            (Sql(f"{point} <= 0"), sql.concatenate("0.", repeat_zero(f"-{point}"), digits)),
        ]
        fraction = sql.concatenate(
            Sql(f"substr({digits}, 1, {point})"), ".", Sql(f"substr({digits}, {point} + 1)")
        )
        sign = sql.choose(Sql(f"{number} < 0 AND {magnitude} > 0"), "-", "")
        text = sql.concatenate(sign, sql.render_case(forms, fraction))
        return self._query.define(sql.choose(Sql(f"{number} IS NULL"), _MISSING_TEXT, text), "text")
