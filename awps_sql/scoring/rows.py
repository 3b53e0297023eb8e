"""The encoded rows that an action reads."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from ..compiler import Dialect, Relation, Sql
from ..encoding.attribute import TEXT_KINDS
from ..encoding.encoder import Column, attach_texts, unpivot_codes, unpivot_texts
from ..pipeline import Runner
from .computed_values import attach_computed_values, is_computed
from .fitted import FittedModel
from .options import ActionOptions

# Maps codes to a result. It must treat each row independently, as it may be called on batches.
type RowTransform = Callable[[Runner, Relation], Relation]


@dataclass(frozen=True)
class Rows:
    """The `input`, its `fields`, and `encoded`, which has a column of codes for each of the `columns`."""

    input: Relation
    fields: Relation
    encoded: Relation
    columns: Sequence[Column]
    _: KW_ONLY
    # The select list with which `predict` returns the input `i`. With None it returns `awps_row_id`.
    input_columns: Sql | None = None
    # The column of `encoded` that identifies a row. If it is not row_id, it is the whole input row.
    key_column: str = "row_id"

    @property
    def is_small(self) -> bool:
        """Whether scoring by joins takes less time than planning a projection would."""
        return False

    def select_wide_codes(self, run: Runner) -> Relation:
        return self.encoded

    def build_codes(
        self, run: Runner, *, with_raw_values: bool = False, encoded: Relation | None = None
    ) -> Relation:
        """One row per cell. `encoded` selects a batch."""
        is_batch = encoded is not None
        encoded, fields = encoded or self.encoded, list_raw_fields(run.sql, self.columns, with_raw_values)
        if with_raw_values and not _fits_raw_fields(run.sql, self.columns):
            names = {c.attribute.number: name for c in self.columns if (name := c.attribute.raw_field)}
            texts = unpivot_texts(run, self.fields, names)
            codes = attach_texts(run, unpivot_codes(run, encoded, self.columns), texts)
        else:
            codes = unpivot_codes(run, encoded, self.columns, fields)
        if with_raw_values and (computed := [c.attribute for c in self.columns if is_computed(c.attribute)]):
            is_in_batch = run.sql.render(t"row_id IN (SELECT e.row_id FROM {encoded} AS e)")
            batch_fields = run.filter_rows(self.fields, is_in_batch) if is_batch else self.fields
            codes = attach_computed_values(run, codes, batch_fields, computed)
        # Codes with raw values have two readers.
        return run.cache("codes", codes) if with_raw_values or fields else codes

    def count_values(self, run: Runner) -> Relation:
        return run.inline("encode/codes/value_counts", codes=unpivot_codes(run, self.encoded, self.columns))

    def map_codes(self, run: Runner, transform: RowTransform, *, with_raw_values: bool = False) -> Relation:
        return transform(run, self.build_codes(run, with_raw_values=with_raw_values))


def _fits_raw_fields(sql: Dialect, columns: Sequence[Column]) -> bool:
    """Whether one row can hold every cell beside its code. A cell may take twice the space of a code."""
    return 3 * len(columns) < sql.max_columns


def list_raw_fields(sql: Dialect, columns: Sequence[Column], with_raw_values: bool) -> list[str]:
    """The fields that `encoded` carries beside the codes. Those of free text are always among them."""
    keeps_all = with_raw_values and _fits_raw_fields(sql, columns)
    names = (c.attribute.raw_field for c in columns if keeps_all or c.attribute.part in TEXT_KINDS)
    return list(dict.fromkeys(filter(None, names)))


def needs_raw_values(action: str, options: ActionOptions) -> bool:
    return action in ("explain", "contributions") or bool(options.reasons)


def list_encoded_columns(fitted: FittedModel, action: str) -> list[Column]:
    return [column for column in fitted.columns if column.attribute.selected or action == "drift"]
