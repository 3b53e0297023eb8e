"""Prepares a source for training: which columns are attributes, and the fields that stages read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..compiler import Dialect, Relation, Sql
from ..encoding.attribute import Attribute, nullify_markers
from ..encoding.fields import select_fields
from ..encoding.raw_values import count_raw_values
from ..engines import Engine
from ..errors import InputError
from ..limits import MAX_ATTRIBUTES
from ..pipeline import EagerRunner
from ..sources import Source
from ..sources.local_formats import normalize_source_cell
from ..sources.missing_markers import find_training_markers
from ..sources.source import check_unique_names
from .column_types import build_attributes, infer_text_formats, is_enum_column
from .groups import choose_grouping, validate_time_column
from .roles import ColumnRoles


@dataclass(frozen=True, kw_only=True)
class TrainingTable:
    # row_id, the attributes' fields, label, row_key, and optionally row_group, row_time and row_weight.
    fields: Relation
    attributes: list[Attribute]
    # The SQL type of each attribute's field.
    types: dict[str, str]
    roles: ColumnRoles
    # The column that `row_group` comes from.
    group_column: str | None
    key_repeats: bool
    # By attribute name, for those that are excluded before their kinds are inferred.
    exclusion_reasons: dict[str, str]
    # The counts of exactly these `fields`, if they are already computed.
    raw_value_counts: Relation | None
    enum_columns: Sequence[str]
    # The target's missing-value markers.
    missing_labels: Sequence[str]


def prepare_training_table(engine: Engine, source: Source, roles: ColumnRoles) -> TrainingTable:
    run, sql, roles = EagerRunner(engine), engine.sql, roles.resolve_names(source)
    attributes = _list_attributes(engine, source, roles)
    # The time and weight columns are parsed like attributes, even when they are not attributes.
    names, attribute_count = {attribute.column for attribute in attributes}, len(attributes)
    extra_names = [
        name for name in dict.fromkeys([roles.split_by, roles.weight]) if name and name not in names
    ]
    inputs = [
        *attributes,
        *(Attribute(number, name) for number, name in enumerate(extra_names, attribute_count + 1)),
    ]
    types = {a.field: sql.double_type if a.array_name else source.columns[a.name] for a in inputs}

    fields, counts = _read_fields(run, source, roles, inputs, types, missing_labels=())
    markers = find_training_markers(
        run, source, [roles.target, *(a.column for a in inputs)], roles.categorical, counts
    )
    missing_labels = markers.get(roles.target, ())
    if any(markers.values()):
        inputs = [replace(a, missing_markers=markers.get(a.column, ())) for a in inputs]
        fields, counts = _read_fields(run, source, roles, inputs, types, missing_labels)
    inputs = infer_text_formats(run, source, roles, inputs, counts)
    attributes = inputs[:attribute_count]
    grouping = choose_grouping(run, roles, attributes, fields, counts)

    cells = {
        a.name: normalize_source_cell(sql, source, a.name, a, sql.quote_name("s", a.field)) for a in inputs
    }
    role_fields = _build_role_fields(sql, roles, cells, grouping.field)
    is_localized = any(attribute.local_format for attribute in inputs)
    if role_fields or is_localized:
        outputs = {attribute.field: cells[attribute.name] for attribute in attributes}
        outputs |= {name: sql.quote_name("s", name) for name in ("label", "row_key")}
        query = select_fields(sql, fields, outputs | role_fields, "row_id")
        fields = (run.materialize_query if is_localized else run.inline_query)("fields", query)
    if roles.split_by:
        validate_time_column(run, fields, roles.split_by)
    if roles.weight:
        fields = run.filter_rows(fields, Sql("row_weight > 0"))
        if not run.has_rows(fields):
            raise InputError(f'the weight column "{roles.weight}" is zero in every row')

    reasons = dict.fromkeys(source.index_columns, "it is an unnamed row index") | grouping.exclusion_reasons
    are_counts_stale = (
        is_localized or extra_names or roles.weight or any(attribute.part for attribute in attributes)
    )
    return TrainingTable(
        fields=fields,
        attributes=attributes,
        types=types,
        roles=roles,
        group_column=grouping.column,
        key_repeats=grouping.key_repeats,
        exclusion_reasons={name: reason for name, reason in reasons.items() if not roles.is_included(name)},
        raw_value_counts=None if are_counts_stale else counts,
        enum_columns=[name for name in names if is_enum_column(source, name)],
        missing_labels=missing_labels,
    )


def _list_attributes(engine: Engine, source: Source, roles: ColumnRoles) -> list[Attribute]:
    excluded = {roles.target, roles.key, *roles.exclude} | ({roles.group, roles.weight} - set(roles.include))
    if not (names := source.find_columns(sorted(set(source.columns) - excluded))):
        raise InputError("there is no column to learn from, besides the target")
    attributes = build_attributes(engine, source, names, overridden=[*roles.text, *roles.categorical])
    if len(attributes) > MAX_ATTRIBUTES:
        raise InputError(f"the input has {len(attributes):,} attributes; the limit is {MAX_ATTRIBUTES:,}")
    check_unique_names(attribute.name for attribute in attributes)
    return attributes


def _read_fields(
    run: EagerRunner,
    source: Source,
    roles: ColumnRoles,
    attributes: list[Attribute],
    types: dict[str, str],
    missing_labels: Sequence[str],
) -> tuple[Relation, Relation]:
    """The numbered fields, and the counts of their raw values."""
    engine, sql = run.engine, run.sql
    cells = {a.field: a.extract_value(sql, sql.quote_name("s", a.column)) for a in attributes}
    label = nullify_markers(sql, sql.quote_name("s", roles.target), missing_labels)
    cells["label"] = label if source.delimiter is None else _cast_file_label(engine, source, label)
    cells["row_key"] = sql.quote_name("s", roles.key) if roles.key else sql.translate(t"as_text(NULL)")
    cells |= {"raw_group": sql.quote_name("s", roles.group)} if roles.group else {}
    query = select_fields(sql, run.inline_query("input", engine.number_rows(source.relation)), cells)
    fields = (run.inline_query if engine.numbers_rows_stably else run.materialize_query)("fields", query)
    counts = count_raw_values(run, fields, attributes, types, engine.count_rows(source.relation))
    return fields, run.cache("raw_value_counts", counts)


def _cast_file_label(engine: Engine, source: Source, label: Sql) -> Sql:
    """A text file's labels are integers if every one is written as an integer."""
    label = engine.sql.translate(
        t"CASE WHEN NOT is_empty(to_lowercase(trim_whitespace({label}))) THEN {label} END"
    )
    is_integer = t"regexp_matches(trim({label}), {'^(0|-?[1-9][0-9]{0,17})$'})"
    [row] = engine.fetch_rows(t"SELECT bool_and({is_integer}) AS are_integers FROM {source.relation} AS s")
    return engine.sql.render(t"CAST({label} AS BIGINT)") if row["are_integers"] else label


def _build_role_fields(
    sql: Dialect, roles: ColumnRoles, cells: dict[str, Sql], group_field: str | None
) -> dict[str, Sql]:
    fields = {}
    if group_field:
        fields["row_group"] = t"nullif(normalize_text(as_text({sql.quote_name('s', group_field)})), '')"
    if roles.split_by:
        cell, message = (
            cells[roles.split_by],
            "the column to split by must hold a date or a number in every row",
        )
        fields["row_time"] = t"coalesce(as_number({cell}), as_day({cell}), raise_input_error({message}))"
    if roles.weight:
        # `compare` evaluates these rows, and evaluation parses the text.
        fields["weight_text"] = t"as_text({cells[roles.weight]})"
        fields["row_weight"] = t"parse_weight({roles.weight}, {fields['weight_text']})"
    return {name: sql.translate(expression) for name, expression in fields.items()}
