"""Fits the leaf values of a round's trees jointly, in both passes, and applies the learning rate."""

from collections.abc import Sequence

from ...compiler import Relation, Sql, join_balanced
from ...pipeline import Runner, Scalar
from .growing import TREES_PER_ROUND
from .layouts import render_leaf_index
from .lookups import join_lookup_rows

# See initial_margins.sql.
PASS_COUNT = 2
# Per unit of the step size, which early_stopping.sql chooses from 0, 1, 2 and 4.
LEARNING_RATE = 0.15
_MAX_DELTA_STEP = 0.5
_CONJUGATE_GRADIENT_STEPS = 2
_LEAF_COLUMNS = ("first_leaf_id", "packed_leaves_0", "packed_leaves_1")


class LeafFitter:
    """A `leaf_id` stands for a class, a leaf and a tree. `row_leaves` has row_id and packed_leaves_N."""

    def __init__(
        self,
        run: Runner,
        series: Relation,
        leaf_count: Scalar[int],
        first_class_id: Scalar[int],
        class_count: Scalar[int],
    ) -> None:
        self.leaf_count, self.first_class_id = leaf_count, first_class_id
        self._all_leaves = run.materialize(
            "methods/boosting/leaves/all_leaves",
            series=series,
            class_count=class_count,
            first_class_id=first_class_id,
            trees_per_round=TREES_PER_ROUND,
            leaf_count=leaf_count,
            pass_count=PASS_COUNT,
        )
        # A row's leaf_id in each tree.
        self._leaf_ids = [
            run.sql.render(t"first_leaf_id + {n} + {TREES_PER_ROUND} * {render_leaf_index(run.sql, n)}")
            for n in range(TREES_PER_ROUND)
        ]

    def fit_updates(
        self, run: Runner, gradients: Relation, row_leaves: Relation, scale: Relation
    ) -> Relation:
        """An approximate Newton step, as the rows of leaf_updates.sql."""
        residuals = run.materialize_query(
            "residuals",
            t"SELECT *, negative_gradient_0 AS residual_0, negative_gradient_1 AS residual_1"
            t" FROM {self._join_leaves(run, gradients, row_leaves)} AS g",
        )
        steps = run.inline_query("step_sizes", t"SELECT 0.0 AS step_size_0, 0.0 AS step_size_1")
        directions, columns = (
            self._all_leaves,
            [*_LEAF_COLUMNS, "row_count", *_list_names("residual", "hessian")],
        )
        for _ in range(_CONJUGATE_GRADIENT_STEPS):
            directions = run.materialize(
                "methods/boosting/leaves/directions",
                leaves=directions,
                previous_step=steps,
                residuals=residuals,
                gradient_scale=scale,
                unpivot_leaves=run.sql.unpivot(["leaf_id"], [[leaf_id] for leaf_id in self._leaf_ids]),
                pass_count=PASS_COUNT,
            )
            rows = self._sum_over_trees(run, residuals, columns, directions, "direction")
            steps = run.materialize(
                "methods/boosting/leaves/step_sizes",
                directions=directions,
                row_directions=rows,
                gradient_scale=scale,
                pass_count=PASS_COUNT,
            )
            residuals = run.inline(
                "methods/boosting/leaves/residuals",
                row_directions=rows,
                step_sizes=steps,
                pass_count=PASS_COUNT,
            )
        return run.materialize(
            "methods/boosting/leaves/leaf_updates",
            directions=directions,
            step_sizes=steps,
            learning_rate=LEARNING_RATE,
            max_delta_step=_MAX_DELTA_STEP,
            pass_count=PASS_COUNT,
        )

    def sum_updates(
        self, run: Runner, margins: Relation, row_leaves: Relation, leaf_updates: Relation
    ) -> Relation:
        """The margins, with what the round's trees add to each per unit of step size, as `update_N`."""
        columns = ["row_id", "class_id", "is_validation", "target", "weight", *_list_names("margin")]
        rows = self._join_leaves(run, margins, row_leaves)
        return self._sum_over_trees(run, rows, columns, leaf_updates, "leaf_update")

    def _join_leaves(self, run: Runner, class_rows: Relation, row_leaves: Relation) -> Relation:
        return run.inline(
            "methods/boosting/leaves/join_leaves",
            class_rows=class_rows,
            row_leaves=row_leaves,
            first_class_id=self.first_class_id,
            leaf_count=self.leaf_count,
            trees_per_round=TREES_PER_ROUND,
        )

    def _sum_over_trees(
        self, run: Runner, rows: Relation, columns: Sequence[str], leaves: Relation, name: str
    ) -> Relation:
        """These `columns` of the rows, and as `update_N` the sum of `name_N` over a row's `leaves`."""
        lookup_rows = run.inline(
            "methods/boosting/leaves/packed_lookup",
            leaves=leaves,
            number=[Sql(column) for column in _list_names(name)],
            pass_count=PASS_COUNT,
        )
        rows, look_up = join_lookup_rows(run, rows, lookup_rows, ["word"])
        return run.materialize(
            "methods/boosting/leaves/row_sums",
            class_rows=rows,
            columns=[run.sql.quote_name("r", column) for column in columns],
            word_sum=join_balanced([look_up("word", leaf_id) for leaf_id in self._leaf_ids], "+"),
            pass_count=PASS_COUNT,
        )


def _list_names(*stems: str) -> list[str]:
    return [f"{stem}_{index}" for stem in stems for index in range(PASS_COUNT)]
