"""What the encoder gives to the methods: the encoded table, and the training sets drawn from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from ..compiler import Relation, Sql
from ..pipeline import Runner, Scalar
from ..pipeline.stored_fields import stored_scalar, stored_table


@dataclass(frozen=True, kw_only=True)
class Encoding:
    """The tables and scalars that every model stores, whatever its method."""

    labels: Relation = stored_table("labels")
    kinds: Relation = stored_table("kinds")
    domain: Relation = stored_table("domain")
    value_keys: Relation = stored_table("value_keys")
    counts: Relation = stored_table("counts")
    class_count: Scalar[int] = stored_scalar("class_count")
    # 0 if there is no positive class.
    positive_id: Scalar[int] = stored_scalar("positive_id")


@dataclass(frozen=True, kw_only=True)
class DataSummary(Encoding):
    """With the statistics that follow from `counts`. In a stored model they are views."""

    class_counts: Relation
    entropy: Relation
    value_entropies: Relation
    attribute_scores: Relation

    @property
    def unweighted(self) -> DataSummary:
        """The counts of rows, whatever their weights, for minimum sizes. A stored model has only `counts`."""
        return self

    @property
    def effective(self) -> DataSummary:
        """The sums of `effective_weight`, for smoothing and significance. Its class shares are not priors."""
        return self


@dataclass(frozen=True, kw_only=True)
class RowWeights:
    """The `rows` have row_id, and the row's weight in three units.

    `weight` has mean 1, and multiplies a row's loss. `frequency` is what a model's counts sum: an integer
    weight as it is, and any other scaled to a mean of about 1. `effective_weight` is the row's evidence: a
    class's total is its effective sample size, or if the table `is_aggregated`, its count of individuals.
    """

    rows: Relation
    # A `frequency` is the user's weight times `frequency_scale`, and a multiple of `frequency_step`.
    frequency_scale: float
    frequency_step: float
    mean_frequency: float
    # The effective sample size of the whole table, divided by its row count.
    effective_fraction: float
    is_aggregated: bool


@dataclass(frozen=True, kw_only=True)
class TextColumns:
    """The attributes of free text and tags. In a macro, a list of ids is a SELECT of them."""

    # row_id, attribute_id and raw_value.
    texts: Relation
    attribute_ids: Sequence[int] | Sql
    # Never empty: [0] stands for none.
    tag_attribute_ids: Sequence[int] | Sql
    is_all_text: Scalar[bool]


@dataclass(frozen=True, kw_only=True)
class SplitRule:
    """Which rows go into a validation set together."""

    description: str
    group_column: str | None
    # The rows in one of the `row_groups` are correlated. Those in one of the `split_groups` stay together.
    row_groups: Relation
    split_groups: Relation
    is_grouped: Scalar[bool]
    is_by_time: bool


@dataclass(frozen=True, kw_only=True)
class EncodedTable:
    """All labelled rows, encoded."""

    labels: Relation
    kinds: Relation
    domain: Relation
    value_keys: Relation
    class_count: Scalar[int]
    positive_id: Scalar[int]
    row_count: Scalar[int]
    # One row per cell: row_id, attribute_id, value_id, sub_bin and is_missing.
    row_codes: Relation
    # The same with a column c1, c2 ... per attribute. A macro does not know its columns, and has None.
    wide_codes: Relation | None
    # value_id, sub_bin and threshold, after quantile binning.
    sub_bin_thresholds: Relation | None
    row_keys: Relation
    # row_id, class_id, shuffle_rank and weight. The weights are quantized, and their mean is 1.
    shuffle: Relation
    split_rule: SplitRule
    has_text: Scalar[bool]
    text: TextColumns | None
    weights: RowWeights | None = None

    @property
    def is_weighted(self) -> bool:
        return self.weights is not None


@dataclass(frozen=True, kw_only=True)
class TrainingSet(DataSummary):
    """The rows of `table` that are in `shuffle`, and perhaps the validation rows that were left out."""

    table: EncodedTable
    shuffle: Relation
    # One row per cell: row_id, attribute_id, value_id, is_missing, class_id, shuffle_rank and weight.
    codes: Relation
    # Like `shuffle`.
    validation_rows: Relation | None = None
    # None if the table has no weights. With weights, `counts` sums `frequency`.
    unweighted_summary: DataSummary | None = None
    effective_summary: DataSummary | None = None

    @property
    def unweighted(self) -> DataSummary:
        return self.unweighted_summary or self

    @property
    def effective(self) -> DataSummary:
        return self.effective_summary or self

    def filter_rows(self, run: Runner, condition: Scalar[bool]) -> Self:
        """For `Runner.branch`. The statistics stay as they are."""
        rows = {"shuffle": self.shuffle, "codes": self.codes, "validation_rows": self.validation_rows}
        return replace(self, **{name: run.restrict(condition, rows[name]) for name in rows if rows[name]})
