"""Infers each column's kind, bins the numbers, and lists every value that an attribute can take."""

from dataclasses import dataclass
from typing import NamedTuple

from ..compiler import Relation, Sql
from ..pipeline import Runner, Scalar
from .labels import Target
from .raw_values import RawValues

BINNINGS = ("mdl", "quantile", "width", "none")
# Each iteration of MDL binning can split every bin in two.
_MAX_MDL_ITERATIONS = 64
_MAX_MDL_NUMBERS = 50_000
_MDL_ERROR = (
    f"MDL binning of a numeric column needs over {_MAX_MDL_ITERATIONS} iterations: use quantile binning"
)
# A text column with more distinct values is tested for independence from the target.
_HIGH_CARDINALITY = 20_000


class Binning(NamedTuple):
    """One of `BINNINGS`, the number of bins, and the number of sub-bins in a quantile bin."""

    strategy: str
    bin_count: int
    sub_bin_count: Scalar[int] = 1


@dataclass(frozen=True)
class ValueDomain:
    """What an encoder needs. Each relation comes from the stage of the same name."""

    kinds: Relation
    keyed_values: Relation
    domain: Relation
    value_keys: Relation
    sub_bin_thresholds: Relation | None
    # From encode/bins/quantile_intervals.sql, in a fit.
    intervals: Relation | None = None


def infer_kinds(
    run: Runner, target: Target, values: RawValues, columns: Relation, binning: Binning
) -> Relation:
    uninformative = run.materialize_lookup(
        "encode/kinds/uninformative",
        parsed=values.parsed,
        raw_class_counts=values.class_counts,
        class_count=target.class_count,
        total_row_count=target.row_count,
        high_cardinality=_HIGH_CARDINALITY,
    )
    kinds = run.materialize(
        "encode/kinds/kinds",
        columns=columns,
        parsed=values.parsed,
        uninformative=uninformative,
        bins_numbers=binning.strategy != "none",
        total_row_count=target.row_count,
    )
    return run.assert_valid(kinds, run.inline("encode/kinds/column_errors", kinds=kinds))


def infer_date_styles(run: Runner, values: RawValues, kinds: Relation) -> Relation:
    styles = run.materialize("encode/kinds/date_styles", kinds=kinds, parsed=values.parsed)
    return run.assert_valid(styles, styles)


def build_domain(
    run: Runner, target: Target, values: RawValues, kinds: Relation, binning: Binning, letter_case: str | None
) -> ValueDomain:
    texts = run.inline_query(
        "texts",
        t"""SELECT p.attribute_id, p.cased_text, p.normalized, p.row_count
        FROM {values.parsed} AS p JOIN {kinds} AS k ON p.attribute_id = k.attribute_id
        WHERE k.parsed_type = 'text' AND k.exclusion_reason IS NULL""",
    )
    total, intervals = target.row_count, None
    cased_keys = run.materialize(
        "encode/kinds/cased_keys", texts=texts, letter_case=letter_case, total_row_count=total
    )
    keyed = run.materialize(
        "encode/codes/keyed_values",
        parsed=values.parsed,
        kinds=kinds,
        cased_keys=cased_keys,
        allows_later_dates=True,
    )
    if binning.strategy == "mdl":
        start = run.materialize(
            "encode/bins/mdl_start",
            keyed_values=keyed,
            kinds=kinds,
            raw_class_counts=values.class_counts,
            max_numbers=_MAX_MDL_NUMBERS,
        )
        thresholds = find_mdl_thresholds(run, start)
    elif binning.strategy == "quantile":
        intervals, thresholds = build_quantile_bins(run, keyed, kinds, binning)
    else:
        # With no binning, no attribute `is_binned`, and this has no rows.
        series = run.inline("encode/sampling/series")
        thresholds = run.materialize(
            "encode/bins/width_thresholds", kinds=kinds, series=series, bins=binning.bin_count
        )
    domain = run.materialize(
        "encode/codes/domain", keyed_values=keyed, kinds=kinds, thresholds=thresholds, total_row_count=total
    )
    sub_bins = select_sub_bin_thresholds(run, intervals, domain, binning) if intervals else None
    value_keys = run.materialize("encode/codes/value_keys", domain=domain)
    return ValueDomain(kinds, keyed, domain, value_keys, sub_bins, intervals)


def build_quantile_bins(
    run: Runner, keyed_values: Relation, kinds: Relation, binning: Binning
) -> tuple[Relation, Relation]:
    """The intervals, and the thresholds between them."""
    intervals = run.materialize(
        "encode/bins/quantile_intervals",
        keyed_values=keyed_values,
        kinds=kinds,
        bins=binning.bin_count,
        sub_bins=binning.sub_bin_count,
    )
    return intervals, run.materialize(
        "encode/bins/thresholds", intervals=intervals, minimum=Sql("minimum"), maximum=Sql("maximum")
    )


def select_sub_bin_thresholds(
    run: Runner, intervals: Relation, domain: Relation, binning: Binning
) -> Relation:
    return run.inline(
        "encode/bins/sub_bin_thresholds", intervals=intervals, domain=domain, sub_bins=binning.sub_bin_count
    )


def find_mdl_thresholds(run: Runner, intervals: Relation) -> Relation:
    """Splits `intervals`, shaped as in encode/bins/mdl_start.sql, until none is open."""

    def select_open(rows: Relation) -> Relation:
        return run.inline_query(
            "open_intervals", t"SELECT {_MDL_ERROR} AS error_message FROM {rows} AS i WHERE is_open"
        )

    intervals = run.loop(
        intervals,
        lambda rows: run.materialize("encode/bins/mdl_step", intervals=rows),
        max_iterations=_MAX_MDL_ITERATIONS,
        condition=lambda rows: run.has_rows(select_open(rows)),
        unit="pass",
    )
    thresholds = run.materialize(
        "encode/bins/thresholds", intervals=intervals, minimum=Sql("number"), maximum=Sql("number")
    )
    return run.assert_valid(thresholds, select_open(intervals))
