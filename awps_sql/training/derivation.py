"""Selects derived attributes, and adds them to a domain. `awps fit` and the macro `awps_fit` share this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..compiler import Relation, Sql
from ..encoding.arithmetic import render_any_operation
from ..encoding.datasets import EncodedTable, TrainingSet
from ..encoding.values import Binning, ValueDomain, build_quantile_bins, select_sub_bin_thresholds
from ..methods.linear.fit import fit_linear_model
from ..pipeline import Deferred, Runner, is_equal

MIN_ROWS_TO_DERIVE = 300
MIN_CODE_VALUES = 8
_MAX_NUMBERS, _MAX_DATES, _MAX_CODES = 12, 6, 24
_MAX_DERIVED = 24
# PostgreSQL allows 1,600 columns in a row of codes.
_MAX_ATTRIBUTE_ID = 1_500
# Codes are tested on the whole sample, and pairs on its first rows. Many classes make the sample smaller.
_MIN_SAMPLE_ROWS, _MAX_SAMPLE_ROWS, _MAX_SAMPLE_MARGINS = 1_000, 10_000, 100_000
_PAIR_ROWS, _THRESHOLD_ROWS, _BUCKET_COUNT = 4_000, 240, 12
_MAX_OUTPUTS = 8
_BINNING_ROWS = 10_000


@dataclass(frozen=True)
class Derivation:
    run: Runner
    table: EncodedTable
    domain: ValueDomain
    # attribute_id, part, and the date's `column_id`.
    date_parts: Relation
    # The attributes that the user named in `include`, which are never replaced. In a macro, a SELECT of them.
    included_ids: Sequence[int] | Sql

    def select_operands(self, data: TrainingSet) -> Relation:
        return self.run.materialize(
            "encode/derived/operands",
            attribute_scores=data.attribute_scores,
            date_parts=self.date_parts,
            keyed_values=self.domain.keyed_values,
            kinds=self.domain.kinds,
            max_codes=_MAX_CODES,
            max_dates=_MAX_DATES,
            max_numbers=_MAX_NUMBERS,
            min_code_values=MIN_CODE_VALUES,
            total_row_count=self.table.row_count,
        )

    def select_sample(self, data: TrainingSet) -> Relation:
        size = t"clamp({_MAX_SAMPLE_MARGINS} // {data.class_count}, {_MIN_SAMPLE_ROWS}, {_MAX_SAMPLE_ROWS})"
        return self.run.materialize_query(
            "derivation_sample",
            t"""SELECT s.row_id, s.class_id, s.shuffle_rank, s.weight, FALSE AS is_validation, g.group_id
            FROM {data.shuffle} AS s JOIN {self.table.split_rule.row_groups} AS g ON s.row_id = g.row_id
            WHERE s.shuffle_rank <= {size}""",
        )

    def select_attributes(
        self, data: TrainingSet, operands: Relation, sample: Relation, cells: Relation
    ) -> Relation:
        """`cells` has the row_id, attribute_id and number of each operand, at least in the `sample`."""
        run, class_count = self.run, data.class_count
        sampled_cells = run.materialize_query(
            "sampled_cells",
            t"""SELECT s.shuffle_rank AS row_id, s.group_id, c.attribute_id, c.number
            FROM {cells} AS c JOIN {sample} AS s ON c.row_id = s.row_id""",
        )
        residuals = run.materialize(
            "encode/derived/residuals",
            margins=fit_linear_model(run, data).build_margins(run, data, sample),
            sample=sample,
            is_binary=is_equal(class_count, 2),
            max_outputs=_MAX_OUTPUTS,
        )
        candidates = run.materialize("encode/derived/candidates", operands=operands)
        buckets = run.inline(
            "encode/derived/buckets",
            candidates=candidates,
            sampled_cells=sampled_cells,
            derived_number=render_any_operation(run.sql),
            cut_count=_BUCKET_COUNT - 1,
            max_rows=_PAIR_ROWS,
            threshold_rows=_THRESHOLD_ROWS,
        )
        output_count = _MAX_OUTPUTS
        if not isinstance(class_count, Deferred):
            output_count = 1 if class_count == 2 else min(class_count, _MAX_OUTPUTS)
        return run.materialize(
            "encode/derived/selected",
            pair_scores=run.materialize(
                "encode/derived/pair_scores",
                buckets=buckets,
                candidates=candidates,
                residuals=residuals,
                output_count=output_count,
            ),
            code_scores=run.inline(
                "encode/derived/code_scores",
                operands=operands,
                residuals=residuals,
                sampled_cells=sampled_cells,
            ),
            kinds=self.domain.kinds,
            operands=operands,
            included_ids=self.included_ids,
            max_attribute_id=_MAX_ATTRIBUTE_ID,
            max_derived=_MAX_DERIVED,
        )

    def extend_domain(self, derived: Relation, cells: Relation, binning: Binning) -> ValueDomain:
        """`cells` has the row_id, attribute_id and number of each `derived` attribute of two operands."""
        run, base = self.run, self.domain
        values = run.materialize(
            "encode/derived/keyed_values",
            derived=derived,
            derived_cells=cells,
            keyed_values=base.keyed_values,
            shuffle=self.table.shuffle,
            sample_rows=_BINNING_ROWS,
        )
        kinds = run.materialize(
            "encode/derived/kinds",
            date_parts=self.date_parts,
            derived=derived,
            derived_values=values,
            kinds=base.kinds,
        )
        intervals, thresholds = build_quantile_bins(run, values, kinds, binning)
        derived_domain = run.inline(
            "encode/codes/domain",
            keyed_values=values,
            kinds=kinds,
            thresholds=thresholds,
            total_row_count=self.table.row_count,
        )
        domain = run.materialize(
            "encode/derived/domain", derived_domain=derived_domain, domain=base.domain, kinds=kinds
        )
        intervals = run.union("intervals", filter(None, [base.intervals, intervals]))
        value_keys = run.materialize("encode/codes/value_keys", domain=domain)
        sub_bins = select_sub_bin_thresholds(run, intervals, domain, binning)
        return ValueDomain(kinds, values, domain, value_keys, sub_bins, intervals)

    def replace_domain(self, domain: ValueDomain) -> EncodedTable:
        """The table with the result of `extend_domain`. The caller replaces its codes."""
        return replace(
            self.table,
            kinds=domain.kinds,
            domain=domain.domain,
            value_keys=domain.value_keys,
            sub_bin_thresholds=domain.sub_bin_thresholds,
        )
