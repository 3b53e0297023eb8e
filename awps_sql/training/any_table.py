"""Encodes a table whose columns are unknown until a macro runs.

With no expression per column, the table is unpivoted into text cells, which are encoded by joins.
"""

from dataclasses import dataclass, replace
from string.templatelib import Template

from ..compiler import Relation, Sql, join
from ..encoding.attribute import DATE_PARTS, TEXT_KINDS, Attribute
from ..encoding.datasets import EncodedTable, Encoding, TextColumns
from ..encoding.encoder import select_known_keys
from ..encoding.fields import build_sort_key
from ..encoding.labels import Target, encode_target
from ..encoding.raw_values import RawValues, parse_raw_values
from ..encoding.values import Binning, ValueDomain, build_domain, infer_date_styles, infer_kinds
from ..methods.base import Method
from ..methods.fit_plan import FitPlan
from ..methods.graded.method import Graded
from ..methods.text.model import list_text_attribute_ids
from ..pipeline import QueryRunner, Scalar
from ..pipeline.stored_fields import stored_table
from ..scoring.standalone import number_input
from .any_table_derived import add_derived_codes, derive_from_cells, select_thresholds
from .assembly import assemble_table
from .derivation import Derivation
from .groups import ENTITY_NAME, ID_NAME
from .splits import SplitFields

# The row number keeps this list from being empty, which DuckDB would reject with its own message.
ID_AND_LABEL = Sql("COLUMNS(lambda c: c = 'awps_row_id' OR lower(trim(c)) = lower(trim(target)))")
_LABEL = Sql(f"list_extract([unpack(CAST({ID_AND_LABEL} AS VARCHAR))], 2)")


@dataclass(frozen=True)
class MacroInput:
    rows: Relation
    column_names: Relation


@dataclass(frozen=True, kw_only=True)
class DateTables:
    date_attributes: Relation = stored_table("date_attributes")
    date_styles: Relation = stored_table("date_styles")


@dataclass(frozen=True, kw_only=True)
class ProfiledTable:
    """The part of encoding that is the same for all methods that bin numbers."""

    source: MacroInput
    columns: Relation
    fields: Relation
    target: Target
    values: RawValues
    kinds: Relation
    dates: DateTables
    date_part_values: Relation
    text_cells: Relation
    has_groups: Scalar[bool]


def open_input(run: QueryRunner) -> MacroInput:
    rows = number_input(run, Sql("query_table(source)"))
    return MacroInput(rows, run.materialize("engines/duckdb/fit_macros/names", input=rows))


def profile_table(run: QueryRunner, source: MacroInput, method: Graded, *, max_rounds: int) -> ProfiledTable:
    """`method` gives the binning and the default of `rounds`."""
    columns = run.materialize(
        "engines/duckdb/fit_macros/training_columns",
        names=source.column_names,
        max_rounds=max_rounds,
        default_rounds=Graded().rounds,
    )
    fields = run.inline(
        "engines/duckdb/fit_macros/fields",
        input=source.rows,
        names=source.column_names,
        id_and_label=ID_AND_LABEL,
    )
    target = encode_target(run, fields, Sql("target"), Sql("positive"), Sql("letter_case"))
    counts = _count_cells(run, _unpivot_cells(run, source, columns, True, _LABEL))
    columns = _resolve_columns(run, columns, counts)

    # The text columns are now known, and are counted again as only present or missing.
    text_columns = run.filter_rows(columns, Sql("kind IS NOT NULL"))
    text_cells = run.cache(
        "text_cells", _unpivot_cells(run, source, text_columns, run.has_rows(text_columns), _LABEL)
    )
    text_counts = _count_cells(run, text_cells)
    other_counts = run.filter_rows(
        counts, run.sql.render(t"attribute_id NOT IN (SELECT t.attribute_id FROM {text_counts} AS t)")
    )
    counts = run.union("raw_value_counts", [other_counts, text_counts])
    values = parse_raw_values(run, target, counts)
    kinds = infer_kinds(run, target, values, columns, method.get_binning())
    date_styles = infer_date_styles(run, values, kinds)

    date_parts = run.inline(
        "encode/kinds/date_parts", kinds=kinds, parsed=values.parsed, raw_class_counts=values.class_counts
    )
    date_attributes = run.materialize(
        "encode/any_table/date_attributes", columns=columns, date_parts=date_parts
    )
    date_part_values, date_part_counts = _count_date_parts(run, date_attributes, counts)
    values = values.append(run, parse_raw_values(run, target, date_part_counts))
    date_columns = run.inline_query(
        "date_columns",
        t"""SELECT attribute_id, attribute, TRUE AS is_included, FALSE AS is_categorical,
        FALSE AS may_hold_text, FALSE AS is_enum FROM {date_attributes} AS d""",
    )
    all_columns = run.inline_query("all_columns", run.union_by_name([columns, date_columns]))

    entity_column = run.filter_rows(columns, Sql("is_entity"))
    has_groups = run.has_rows(entity_column)
    group_cells = _unpivot_cells(run, source, entity_column, has_groups)
    return ProfiledTable(
        source=source,
        columns=columns,
        fields=run.materialize(
            "encode/any_table/grouped_fields", fields=fields, group_cells=group_cells, text_cells=text_cells
        ),
        target=target,
        values=values,
        kinds=infer_kinds(run, target, values, all_columns, method.get_binning()),
        dates=DateTables(date_attributes=date_attributes, date_styles=date_styles),
        date_part_values=date_part_values,
        text_cells=text_cells,
        has_groups=has_groups,
    )


def encode_profiled_table(
    run: QueryRunner, table: ProfiledTable, method: Method, is_enabled: Scalar[bool]
) -> tuple[EncodedTable, ValueDomain]:
    """The result has no rows unless `is_enabled`."""
    target = replace(table.target, label_codes=run.restrict(is_enabled, table.target.label_codes))
    values = RawValues(
        run.restrict(is_enabled, table.values.class_counts), run.restrict(is_enabled, table.values.parsed)
    )
    kinds = run.restrict(is_enabled, table.kinds)
    domain = build_domain(run, target, values, kinds, method.get_binning(), Sql("letter_case"))
    cells = _unpivot_cells(run, table.source, table.columns, is_enabled)

    def hash_rows(rows: Relation) -> Relation:
        return run.materialize(
            "engines/duckdb/fit_macros/row_digests",
            input=table.source.rows,
            columns=table.columns,
            kinds=kinds,
            candidates=rows,
        )

    def aggregate_is_text(function: Template) -> Scalar[bool]:
        is_text = t"{function}(kind IN ({TEXT_KINDS}))"
        return run.evaluate(t"SELECT {is_text} FROM {kinds} AS k WHERE exclusion_reason IS NULL")

    text = None
    if method.supports_text:
        attribute_ids, tag_attribute_ids = list_text_attribute_ids(kinds)
        texts = t"""SELECT row_id, attribute_id, full_text AS raw_value
        FROM {table.text_cells} AS c WHERE c.raw_value <> ''"""
        text = TextColumns(
            texts=run.inline_query("texts", texts),
            attribute_ids=attribute_ids,
            tag_attribute_ids=tag_attribute_ids,
            is_all_text=aggregate_is_text(t"bool_and"),
        )
    encoded = assemble_table(
        run,
        SplitFields(fields=table.fields, has_groups=table.has_groups, hash_rows=hash_rows),
        target,
        domain,
        codes=_encode_cells(run, cells, domain, table.date_part_values),
        wide_codes=None,
        has_text=aggregate_is_text(t"bool_or") if text else False,
        text=text,
        tie_breaks=[Sql("f.texts"), build_sort_key(run.sql, Sql("f.row_group"))],
        seed=method.seed,
    )
    return encoded, domain


def derive_profiled_attributes(
    run: QueryRunner, table: ProfiledTable, domain: ValueDomain, plan: FitPlan, binning: Binning
) -> tuple[EncodedTable, Relation]:
    """As `derive_from_cells`, for the table of the `plan`."""
    included_ids = run.sql.render(t"SELECT attribute_id FROM {table.columns} WHERE is_included")
    derivation = Derivation(run, plan.table, domain, table.dates.date_attributes, included_ids)
    cells = _unpivot_cells(run, table.source, table.columns, run.has_rows(domain.kinds))
    return derive_from_cells(run, derivation, plan, cells, binning)


def encode_for_scoring(
    run: QueryRunner,
    source: MacroInput,
    encoding: Encoding,
    dates: DateTables,
    derived: Relation | None,
    sub_bin_thresholds: Relation | None,
    is_enabled: Scalar[bool],
    allows_later_dates: Scalar[bool],
) -> Relation:
    kinds = encoding.kinds
    if derived:
        kinds = run.materialize("encode/any_table/input_kinds", derived=derived, kinds=kinds)
    columns = run.materialize(
        "engines/duckdb/fit_macros/scoring_columns",
        names=source.column_names,
        kinds=kinds,
        date_attributes=dates.date_attributes,
    )
    cells = _unpivot_cells(run, source, columns, is_enabled)
    counts = _count_cells(run, cells)
    date_part_values, date_part_counts = _count_date_parts(run, dates.date_attributes, counts)
    parsed = run.inline("encode/kinds/parsed", raw_values=run.union("raw_values", [counts, date_part_counts]))
    keyed_values = run.materialize(
        "encode/codes/keyed_values",
        parsed=run.inline(
            "encode/any_table/validated_dates",
            parsed=parsed,
            columns=columns,
            kinds=kinds,
            date_styles=dates.date_styles,
        ),
        kinds=kinds,
        cased_keys=run.inline("encode/codes/known_cased_keys", domain=encoding.domain),
        allows_later_dates=allows_later_dates,
    )
    domain = ValueDomain(
        encoding.kinds, keyed_values, encoding.domain, encoding.value_keys, sub_bin_thresholds
    )
    codes = _encode_cells(run, cells, domain, date_part_values)
    return add_derived_codes(run, codes, cells, derived, domain) if derived else codes


def _unpivot_cells(
    run: QueryRunner,
    source: MacroInput,
    columns: Relation,
    is_enabled: Scalar[bool],
    label: Sql | None = None,
) -> Relation:
    presence = Attribute(0, "", part="text").render_cell(run.sql, Sql("u.raw_value"))
    return run.inline(
        "engines/duckdb/fit_macros/cells",
        input=source.rows,
        columns=columns,
        is_enabled=is_enabled,
        label=label,
        presence=presence,
    )


def _count_cells(run: QueryRunner, cells: Relation) -> Relation:
    return run.materialize("encode/kinds/raw_value_counts", cells=cells)


def _encode_cells(
    run: QueryRunner, cells: Relation, domain: ValueDomain, date_part_values: Relation
) -> Relation:
    codes = run.materialize(
        "encode/any_table/raw_value_codes",
        keyed_values=domain.keyed_values,
        known_keys=select_known_keys(run, domain),
        date_part_values=date_part_values,
        sub_bin_thresholds=select_thresholds(run, domain),
    )
    return run.inline("encode/any_table/codes", cells=cells, raw_value_codes=codes)


def _resolve_columns(run: QueryRunner, columns: Relation, counts: Relation) -> Relation:
    """Finds the text columns and the entity column, or fails if a column has an unsupported format."""

    def select_ids(rows: Relation, condition: str) -> Sql:
        return Sql(f"SELECT attribute_id FROM {rows} WHERE {condition}")

    text_ids = select_ids(columns, "may_hold_text AND NOT is_categorical AND NOT is_text")
    format_patterns = run.materialize(
        "encode/kinds/format_patterns",
        raw_value_counts=counts,
        text_attributes=text_ids,
        workbook_attributes=0,
    )
    profiles = run.materialize("encode/kinds/column_profiles", format_patterns=format_patterns)
    localized_ids = select_ids(profiles, "is_number_like AND NOT is_standard")
    localized_patterns = run.filter_rows(
        format_patterns, run.sql.render(t"attribute_id IN ({localized_ids})")
    )
    profiled = run.materialize(
        "encode/any_table/profiled_columns",
        columns=columns,
        column_profiles=profiles,
        local_formats=run.inline("encode/kinds/local_formats", format_patterns=localized_patterns),
        entity_pattern=ENTITY_NAME.pattern,
        id_pattern=ID_NAME.pattern,
    )
    entities = run.render(
        "encode/splits/entity_columns",
        raw_value_counts=counts,
        id_attributes=select_ids(profiled, "is_named_entity OR is_named_id"),
        entity_attributes=select_ids(profiled, "is_named_entity"),
    )
    entity = run.inline_query("entity_column", run.sql.render(t"{entities} LIMIT 1"))
    resolved = run.inline(
        "encode/any_table/resolved_columns",
        profiled_columns=profiled,
        entity_columns=entity,
        method=Sql("method"),
    )
    errors = run.inline("encode/any_table/column_errors", profiled_columns=profiled, raw_value_counts=counts)
    return run.assert_valid(resolved, errors)


def _count_date_parts(
    run: QueryRunner, date_attributes: Relation, counts: Relation
) -> tuple[Relation, Relation]:
    """The raw value of each part of each date, and the counts of those."""
    sql, date, name = run.sql, Sql("s.raw_value"), Sql("d.date_name")
    cells = {part: Attribute(0, name, part=part).render_cell(sql, date) for part in DATE_PARTS}
    cases = join(
        (sql.render(t"WHEN {part} THEN CAST({cell} AS VARCHAR)") for part, cell in cells.items()), " "
    )
    values = run.materialize(
        "encode/any_table/date_part_values",
        date_attributes=date_attributes,
        raw_value_counts=counts,
        part_value=sql.render(t"CASE d.part {cases} END"),
    )
    return values, run.inline(
        "encode/any_table/date_part_counts", date_part_values=values, raw_value_counts=counts
    )
