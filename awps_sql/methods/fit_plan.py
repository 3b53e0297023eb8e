"""The two passes of a fit: one with a validation set left out, and then perhaps one on all rows."""

from dataclasses import dataclass
from functools import cached_property

from ..compiler import Relation
from ..encoding.datasets import EncodedTable, TrainingSet
from ..encoding.training_sets import build_training_set, select_validation_rows, split_training_set
from ..pipeline import Runner, Scalar, require_value

DEFAULT_VALIDATION_ROWS = 2_000


@dataclass(frozen=True)
class FitPlan:
    """Each training set is computed when it is first used."""

    run: Runner
    table: EncodedTable
    max_validation_rows: int
    min_rows_to_skip_refit: int | None

    @cached_property
    def validation_fit_data(self) -> TrainingSet:
        return split_training_set(self.run, self.table, self.table.shuffle, self.validation_rows)

    @cached_property
    def final_data(self) -> TrainingSet:
        """All rows, or with no refit those of the validation fit."""
        if not self.refits_on_all_rows:
            return self.validation_fit_data
        return build_training_set(self.run, self.table, self.table.shuffle)

    @cached_property
    def refits_on_all_rows(self) -> bool:
        # The latest rows are the most like those to come, and so are never left out.
        if self.min_rows_to_skip_refit is None or self.table.split_rule.is_by_time:
            return True
        if require_value(self.table.row_count) < self.min_rows_to_skip_refit:
            return True
        # Whole groups can make the validation set much larger than planned.
        return self.run.evaluate(
            t"SELECT count(*) >= 1.2 * {self._validation_size} FROM {self.validation_rows} AS v"
        )

    @cached_property
    def validation_rows(self) -> Relation:
        table = self.table
        return select_validation_rows(self.run, table, table.shuffle, table.row_count, self._validation_size)

    @cached_property
    def _validation_size(self) -> Scalar[int]:
        """A fifth of a small table, and at most a tenth of a large one."""
        rows, limit = self.table.row_count, self.max_validation_rows
        return self.run.evaluate(
            t"least({rows} // 5, greatest({DEFAULT_VALIDATION_ROWS}, least({rows} // 10, {limit})))"
        )
