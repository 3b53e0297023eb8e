"""Derived attributes in the macros, which compute them by joining a long table of cells to itself."""

from dataclasses import replace

from ..compiler import Relation, Sql
from ..encoding.arithmetic import render_any_operation
from ..encoding.datasets import EncodedTable
from ..encoding.values import Binning, ValueDomain
from ..methods.fit_plan import FitPlan
from ..pipeline import QueryRunner, is_less
from .derivation import MIN_ROWS_TO_DERIVE, Derivation


def derive_from_cells(
    run: QueryRunner, derivation: Derivation, plan: FitPlan, cells: Relation, binning: Binning
) -> tuple[EncodedTable, Relation]:
    """The table with its derived attributes, and their rows of encode/derived/selected.sql."""
    table, data = derivation.table, plan.validation_fit_data
    operands = run.restrict(
        is_less(MIN_ROWS_TO_DERIVE - 1, table.row_count), derivation.select_operands(data)
    )
    is_needed = run.sql.render(
        t"attribute_id IN (SELECT attribute_id FROM {operands})"
        t" AND row_id IN (SELECT row_id FROM {table.shuffle})"
    )
    operand_cells = _parse_operands(run, run.filter_rows(cells, is_needed), derivation.domain)
    data = run.restrict(run.has_rows(operand_cells), data)
    derived = derivation.select_attributes(data, operands, derivation.select_sample(data), operand_cells)
    derived_cells = _compute_cells(run, derived, operand_cells)
    domain = derivation.extend_domain(
        derived, run.filter_rows(derived_cells, Sql("NOT is_category")), binning
    )
    row_codes = run.materialize(
        "encode/any_table/renumbered_codes",
        derived_codes=_encode_cells(run, derived_cells, domain),
        domain=domain.domain,
        previous_domain=table.domain,
        row_codes=table.row_codes,
    )
    return replace(derivation.replace_domain(domain), row_codes=row_codes), derived


def add_derived_codes(
    run: QueryRunner, codes: Relation, cells: Relation, derived: Relation, domain: ValueDomain
) -> Relation:
    """For scoring. The `codes` of the dates that a difference replaces are dropped."""
    is_operand = run.sql.render(t"attribute_id IN (SELECT unnest([left_id, right_id]) FROM {derived})")
    operand_cells = _parse_operands(run, run.filter_rows(cells, is_operand), domain)
    is_kept = run.sql.render(t"attribute_id NOT IN (SELECT coalesce(replaced_id, 0) FROM {derived})")
    derived_codes = _encode_cells(run, _compute_cells(run, derived, operand_cells), domain)
    return run.union("codes", [run.filter_rows(codes, is_kept), derived_codes])


def _parse_operands(run: QueryRunner, cells: Relation, domain: ValueDomain) -> Relation:
    return run.materialize("encode/any_table/operand_cells", cells=cells, keyed_values=domain.keyed_values)


def _compute_cells(run: QueryRunner, derived: Relation, operand_cells: Relation) -> Relation:
    return run.materialize(
        "encode/any_table/derived_cells",
        derived=derived,
        operand_cells=operand_cells,
        derived_number=render_any_operation(run.sql),
    )


def _encode_cells(run: QueryRunner, derived_cells: Relation, domain: ValueDomain) -> Relation:
    return run.materialize(
        "encode/any_table/derived_codes",
        derived_cells=derived_cells,
        domain=domain.domain,
        kinds=domain.kinds,
        sub_bin_thresholds=select_thresholds(run, domain),
    )


def select_thresholds(run: QueryRunner, domain: ValueDomain) -> Relation:
    """The domain's sub-bin thresholds, or an empty relation."""
    no_thresholds = t"SELECT 0 AS value_id, 0 AS sub_bin, 0.0 AS threshold WHERE FALSE"
    return domain.sub_bin_thresholds or run.inline_query("no_thresholds", no_thresholds)
