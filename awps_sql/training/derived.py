"""Adds derived attributes to a table whose columns are known, with an expression per attribute."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..compiler import Relation, Sql
from ..encoding.arithmetic import render_operation
from ..encoding.attribute import DATE_PARTS, Attribute
from ..encoding.datasets import EncodedTable
from ..encoding.encoder import Column, read_codebook, unpivot_codes
from ..encoding.values import Binning, ValueDomain
from ..methods.fit_plan import FitPlan
from ..pipeline import EagerRunner, require_value
from ..sources.source import format_names
from .columns import TrainingTable
from .derivation import MIN_CODE_VALUES, MIN_ROWS_TO_DERIVE, Derivation
from .encoded import EncodingResult, create_training_encoder


@dataclass(frozen=True)
class DerivedTable:
    table: EncodedTable
    columns: list[Column]


def derive_attributes(
    run: EagerRunner, source: TrainingTable, encoding: EncodingResult, plan: FitPlan, binning: Binning
) -> DerivedTable | None:
    """None if nothing is derived. The labels of the `plan`'s validation rows are not read."""
    if require_value(encoding.table.row_count) < MIN_ROWS_TO_DERIVE or not _has_candidates(encoding.columns):
        return None
    return _TableDeriver(run, source, encoding).derive_table(plan, binning)


def describe_derived_attributes(attributes: Sequence[Attribute]) -> Iterator[str]:
    """The notes of a fit."""
    if names := [attribute.name for attribute in attributes if attribute.operation]:
        yield f"Derived from the columns: {format_names(names)}."
    numbers = {attribute.number for attribute in attributes}
    if replaced := sorted({o.name for a in attributes for o in a.operands if o.number not in numbers}):
        yield (
            f"Used the days between dates instead of {format_names(replaced)}, so that the model holds for"
            " later dates. To keep a date too, name it in --include."
        )


def _has_candidates(columns: Sequence[Column]) -> bool:
    """A necessary condition for encode/derived/operands.sql to have rows, which needs no statement."""
    binned = [column for column in columns if column.entries[0]["is_binned"] and not column.attribute.part]
    dates = [column for column in binned if column.attribute.parsed_type == "date"]
    numbers = [c for c in binned if c.attribute.parsed_type == "number" and len(c.entries) > 1]
    may_have_code = any(
        len(column.entries) >= MIN_CODE_VALUES - 1 and all(float(end).is_integer() for end in column.range)
        for column in numbers
    )
    return len(dates) > 1 or len(numbers) > 1 or may_have_code


class _TableDeriver:
    def __init__(self, run: EagerRunner, source: TrainingTable, encoding: EncodingResult) -> None:
        self._run, self._encoding = run, encoding
        self._columns = {column.attribute.number: column for column in encoding.columns}
        self._numeric_fields = run.engine.list_numeric_fields(source.types)
        attributes = [column.attribute for column in encoding.columns]
        parts = [(a.number, a.date_number, a.part) for a in attributes if a.part in DATE_PARTS]
        # SQL has no empty lists, and no attribute has the id 0.
        date_parts = run.sql.select_values(["attribute_id", "column_id", "part"], parts or [(0, 0, "")])
        included_ids = [a.number for a in attributes if a.name in source.roles.include] or [0]
        self._derivation = Derivation(
            run, encoding.table, encoding.domain, run.inline_query("date_parts", date_parts), included_ids
        )

    def derive_table(self, plan: FitPlan, binning: Binning) -> DerivedTable | None:
        run, derivation, data = self._run, self._derivation, plan.validation_fit_data
        operands = derivation.select_operands(data)
        if not (rows := run.engine.fetch_rows(t"SELECT attribute_id FROM {operands} AS o ORDER BY 1")):
            return None
        operand_ids, sample = [row["attribute_id"] for row in rows], derivation.select_sample(data)
        sampled_fields = run.filter_rows(
            self._encoding.fields, run.sql.render(t"row_id IN (SELECT s.row_id FROM {sample} AS s)")
        )
        cells = self._unpivot_numbers(sampled_fields, {n: self._parse_operand(n) for n in operand_ids})
        derived = derivation.select_attributes(data, operands, sample, cells)
        if not (rows := run.engine.fetch_rows(t"SELECT * FROM {derived} AS d ORDER BY attribute_id")):
            return None
        attributes = [
            Attribute(
                row["attribute_id"],
                row["attribute"],
                "number",
                operation=row["operation"],
                operands=tuple(
                    self._columns[n].attribute for n in dict.fromkeys([row["left_id"], row["right_id"]])
                ),
            )
            for row in rows
        ]
        domain = derivation.extend_domain(derived, self._compute_cells(attributes), binning)
        if not any(row["replaced_id"] for row in rows):
            return self._append_columns(domain, self._encoding.columns, attributes)
        # With an attribute gone, the values of the others have new ids.
        rows = run.engine.fetch_rows(t"SELECT * FROM {domain.kinds} AS k WHERE exclusion_reason IS NULL")
        remaining_ids = {row["attribute_id"] for row in rows}
        remaining = [column.attribute for n, column in self._columns.items() if n in remaining_ids]
        return self._append_columns(domain, [], [*remaining, *attributes])

    def _parse_operand(self, number: int) -> Sql:
        column = self._columns[number]
        field = column.attribute.field
        return column.parse_cell(
            self._run.sql, self._run.sql.quote_name(field), is_numeric=field in self._numeric_fields
        )

    def _unpivot_numbers(self, rows: Relation, numbers: Mapping[int, Sql]) -> Relation:
        cells = self._run.sql.unpivot(["attribute_id", "number"], list(numbers.items()))
        return self._run.inline_query("cells", t"SELECT f.row_id, {cells} FROM {rows} AS f")

    def _compute_cells(self, attributes: Sequence[Attribute]) -> Relation:
        run, sql, fields = self._run, self._run.sql, self._encoding.fields
        if not (pairs := [attribute for attribute in attributes if attribute.has_two_operands]):
            return run.inline_query(
                "cells", t"SELECT row_id, 0 AS attribute_id, 0.0 AS number FROM {fields} AS f WHERE FALSE"
            )
        parsed = sql.alias_columns(
            {o.field: self._parse_operand(o.number) for a in pairs for o in a.operands}
        )
        operands = run.materialize_query("operands", t"SELECT row_id, {parsed} FROM {fields} AS f")
        numbers = {
            a.number: render_operation(sql, str(a.operation), *(sql.quote_name(o.field) for o in a.operands))
            for a in pairs
        }
        return self._unpivot_numbers(operands, numbers)

    def _append_columns(
        self, domain: ValueDomain, encoded_columns: Sequence[Column], attributes: Sequence[Attribute]
    ) -> DerivedTable:
        """Encodes the `attributes`. The codes of the `encoded_columns` stay as they are."""
        run, table = self._run, self._encoding.table
        columns = read_codebook(run, domain, attributes, domain.sub_bin_thresholds)
        encoder = create_training_encoder(run, domain, self._numeric_fields, table.row_count)
        query = encoder.encode(self._encoding.fields, columns)
        if encoded_columns:
            codes = [run.sql.quote_name("d", f"c{attribute.number}") for attribute in attributes]
            query = run.sql.render(
                t"SELECT e.*, {codes} FROM {table.wide_codes} AS e JOIN ({query}) AS d ON e.row_id = d.row_id"
            )
        wide_codes, columns = run.materialize_query("encoded", query), [*encoded_columns, *columns]
        cells = unpivot_codes(run, wide_codes, columns)
        table = replace(
            self._derivation.replace_domain(domain),
            wide_codes=wide_codes,
            row_codes=run.materialize_query(
                "row_codes", t"SELECT row_id, attribute_id, value_id, sub_bin, is_missing FROM {cells} AS c"
            ),
        )
        return DerivedTable(table, columns)
