"""Infers the local number and date formats of a source's text columns."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ..compiler import Dialect, Sql
from ..encoding.attribute import Attribute
from ..encoding.raw_values import count_raw_values
from ..engines import Engine
from ..errors import InputError
from ..pipeline import EagerRunner
from .source import FileOptions, Source

_CANDIDATE_FORMATS = {"number": ("point", "comma"), "date": ("dmy", "mdy")}
_UNKNOWN_FORMATS = {"number": "unknown mark", "date": "unknown order"}


@dataclass(frozen=True)
class _FormatCounts:
    """How many of a column's cells are filled, are in the standard format, and parse in each local format."""

    filled: int
    standard: int
    by_format: Mapping[str, int]
    # A value that two formats parse differently.
    ambiguous_value: str | None

    def find_best_format(self, parsed_type: str) -> str | None:
        first, second = candidates = _CANDIDATE_FORMATS[parsed_type]
        if self.by_format[first] == self.by_format[second]:
            return None
        return max(candidates, key=self.by_format.__getitem__)

    def can_parse(self, parsed_type: str) -> bool:
        return max(self.by_format[name] for name in _CANDIDATE_FORMATS[parsed_type]) >= 0.9 * self.filled

    def needs_normalizing(self, local_format: str) -> bool:
        return local_format == "comma" or self.standard < self.filled


def may_hold_text(engine: Engine, source: Source, column: str) -> bool:
    return engine.get_type_family(source.columns[column]) in ("text", "other")


def count_format_patterns(
    run: EagerRunner, source: Source, raw_value_counts: Sql, columns: Mapping[int, str]
) -> Sql:
    """`columns` are those to inspect, by their ids in `raw_value_counts`."""
    workbook = [number for number, column in columns.items() if column in source.number_columns]
    return run.materialize(
        "encode/kinds/format_patterns",
        raw_value_counts=raw_value_counts,
        text_attributes=list(columns),
        workbook_attributes=workbook or [0],
    )


def infer_training_formats(
    run: EagerRunner, source: Source, format_patterns: Sql, columns: Mapping[int, str]
) -> dict[str, str]:
    """The local format of each of these columns that has one."""
    counts, formats = _count_formats(run, format_patterns, columns), {}
    for parsed_type, unknown_format in _UNKNOWN_FORMATS.items():
        parsable = {column: counts[column] for column in counts if counts[column].can_parse(parsed_type)}
        for column, chosen in _choose_formats(source, parsable, parsed_type, {}).items():
            if has_evidence := counts[column].find_best_format(parsed_type) or counts[column].ambiguous_value:
                source.trained_formats.setdefault(parsed_type, chosen)
            if counts[column].needs_normalizing(chosen):
                is_known = has_evidence or _get_format_option(source.options, parsed_type)
                formats[column] = chosen if is_known else unknown_format
    return formats


def infer_scoring_formats(
    engine: Engine, source: Source, attributes: Mapping[str, Attribute]
) -> dict[str, str]:
    """The local format of each column that has one. `attributes` is keyed by the source's columns."""
    columns = _list_columns_to_inspect(engine, source, attributes)
    if not columns:
        return {}
    run, sql, numbered = EagerRunner(engine), engine.sql, dict(enumerate(columns, 1))
    fields = sql.alias_columns({f"a{number}": sql.quote_name(column) for number, column in numbered.items()})
    rows = sql.render(t"(SELECT {fields}, 0 AS label FROM {source.relation} AS s)")
    untyped = [Attribute(*column) for column in numbered.items()]
    types = {attribute.field: "VARCHAR" for attribute in untyped}
    raw_value_counts = count_raw_values(run, rows, untyped, types, engine.count_rows(source.relation))
    counts = _count_formats(run, count_format_patterns(run, source, raw_value_counts, numbered), numbered)
    # A file may come from anywhere. A table is assumed to have the training formats, as it is in SQL.
    trained = {} if source.delimiter else {column: attributes[column].local_format for column in columns}
    formats = {}
    for parsed_type in _CANDIDATE_FORMATS:
        of_type = {c: counts[c] for c in counts if attributes[c].column_type == parsed_type}
        for column, chosen in _choose_formats(source, of_type, parsed_type, trained).items():
            if counts[column].needs_normalizing(chosen):
                formats[column] = chosen
    return formats


def find_first_years(run: EagerRunner, format_patterns: Sql, attribute_ids: Sequence[int]) -> dict[int, int]:
    """The `first_year` of those columns of dates whose two-digit years do not lie from 1969 to 2068."""
    rows = run.fetch_rows(
        "encode/kinds/short_years", format_patterns=_filter_patterns(run, format_patterns, attribute_ids)
    )
    return {row["attribute_id"]: row["first_year"] for row in rows}


def normalize_source_cell(sql: Dialect, source: Source, column: str, attribute: Attribute, cell: Sql) -> Sql:
    standard = attribute.normalize_locale(sql, cell)
    if attribute.local_format is None or column not in source.number_columns:
        return standard
    # A workbook's number cells are numbers, whatever its text cells look like.
    is_number_cell = t"regexp_matches({cell}, '^-?[0-9]+[.][0-9]+$')"
    return sql.translate(t"CASE WHEN {is_number_cell} THEN {cell} ELSE {standard} END")


def _list_columns_to_inspect(
    engine: Engine, source: Source, attributes: Mapping[str, Attribute]
) -> Sequence[str]:
    """Empty for a table whose text is all in the standard format, as in training."""
    sql = engine.sql
    parsed_types = {
        column: attribute.column_type
        for column, attribute in attributes.items()
        if attribute.column_type in _CANDIDATE_FORMATS
        and not (attribute.levels or attribute.array_name)
        and may_hold_text(engine, source, column)
    }
    was_local = source.trained_formats or any(attributes[column].local_format for column in parsed_types)
    if not parsed_types or source.delimiter or source.options.decimal or was_local:
        return list(parsed_types)
    tests = {}
    for index, (column, parsed_type) in enumerate(parsed_types.items()):
        parsed = t"as_number({column:name})" if parsed_type == "number" else t"as_day({column:name})"
        is_blank = t"is_blank(to_lowercase(trim_whitespace(as_text({column:name}))))"
        tests[f"test_{index}"] = sql.translate(t"bool_or({parsed} IS NULL AND NOT {is_blank})")
    [is_unparsable] = engine.fetch_rows(t"SELECT {sql.alias_columns(tests)} FROM {source.relation} AS s")
    return list(parsed_types) if any(is_unparsable.values()) else []


def _filter_patterns(run: EagerRunner, format_patterns: Sql, attribute_ids: Sequence[int]) -> Sql:
    return run.sql.render(t"(SELECT * FROM {format_patterns} AS s WHERE attribute_id IN ({attribute_ids}))")


def _count_formats(
    run: EagerRunner, format_patterns: Sql, columns: Mapping[int, str]
) -> dict[str, _FormatCounts]:
    counts = {}
    for row in run.fetch_rows(
        "encode/kinds/local_formats", format_patterns=_filter_patterns(run, format_patterns, list(columns))
    ):
        by_format = {name: row[f"by_{name}"] for names in _CANDIDATE_FORMATS.values() for name in names}
        column = columns[row["attribute_id"]]
        counts[column] = _FormatCounts(row["filled"], row["standard"], by_format, row["ambiguous_value"])
    return counts


def _choose_formats(
    source: Source, counts: Mapping[str, _FormatCounts], parsed_type: str, trained: Mapping[str, str | None]
) -> dict[str, str]:
    evident_formats = {column_counts.find_best_format(parsed_type) for column_counts in counts.values()}
    formats = {}
    for column in counts:
        hints = {trained.get(column)} & set(_CANDIDATE_FORMATS[parsed_type]) or evident_formats
        formats[column] = _choose_format(source, column, counts[column], parsed_type, hints)
    for column, chosen in formats.items():
        if chosen == "comma" and (text := source.number_columns.get(column)):
            raise InputError(
                f'column "{column}" has number cells beside the text "{text}", whose point could be for'
                " decimals or thousands: make that cell a number"
            )
    return formats


def _get_format_option(options: FileOptions, parsed_type: str) -> str | None:
    return options.decimal if parsed_type == "number" else options.dates


def _choose_format(
    source: Source, column: str, counts: _FormatCounts, parsed_type: str, hints: Collection[str | None]
) -> str:
    """In order: the option, the column's values, the option at `fit`, the source's other columns, and a
    file's delimiter. The last is weak evidence, and counts only if training does not contradict it."""
    if chosen := _get_format_option(source.options, parsed_type) or counts.find_best_format(parsed_type):
        return chosen
    if counts.ambiguous_value is None:
        return _CANDIDATE_FORMATS[parsed_type][0]
    if len(formats := {*hints, _get_format_option(source.trained_options, parsed_type)} - {None}) == 1:
        return str(formats.pop())
    if parsed_type == "date":
        raise InputError(
            f'column "{column}" has dates such as "{counts.ambiguous_value}", which could have the'
            " day or the month first: say which with --dates dmy or --dates mdy (in Python, dates=)"
        )
    is_standard = source.delimiter != ";" and counts.standard == counts.filled
    if (is_standard or source.delimiter == ",") and source.trained_formats.get("number") != "comma":
        return "point"
    raise InputError(
        f'column "{column}" has numbers such as "{counts.ambiguous_value}", whose separator could be for'
        " decimals or thousands: say which with --decimal point or --decimal comma (in Python, decimal=)"
    )
