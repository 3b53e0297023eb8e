"""Stores a stage's rows as a checkpoint, and tells Spark's planner how large they are.

A checkpoint cuts the plan, which would otherwise grow with every stage. But it keeps the plan's size
estimate, and estimates multiply from stage to stage. Spark has no call that sets a size.
"""

from typing import Any

from .settings import Size

_UNSIZED = "awps_unsized"
# Always NULL. Optimizing it changes its type's nullability, and Spark keeps no estimate for a plan whose
# types have changed. Rows with no estimate count as large, and so are never broadcast.
_CHANGES_TYPE = f"if(true, if(spark_partition_id() < 0, array(0), NULL), array(NULL)) AS {_UNSIZED}"


class Checkpoints:
    def __init__(self) -> None:
        self._previous_sizes: dict[str, Size] = {}

    def create(self, planned: Any, stage: str, *, has_small_inputs: bool) -> tuple[Any, Size]:
        stored = (
            self._create_with_previous_size(planned, self._previous_sizes.get(stage))
            if has_small_inputs
            else None
        )
        rows, self._previous_sizes[stage] = stored or self._create_after_counting(planned, has_small_inputs)
        return rows, self._previous_sizes[stage]

    def _create_with_previous_size(self, planned: Any, previous: Size | None) -> tuple[Any, Size] | None:
        """Saves a repeated stage the second checkpoint. None if its rows exceed twice its previous count."""
        if (
            previous is None
            or not Size(capacity := 2 * previous.rows + 1, len(planned.columns)).fits_one_task
        ):
            return None
        rows = _checkpoint_with_limit(planned, capacity)
        size = Size(rows.count(), len(planned.columns))
        if size.rows == capacity:
            return None
        return rows if 4 * size.rows + 1 >= capacity else _checkpoint_with_limit(rows, size.rows), size

    def _create_after_counting(self, planned: Any, has_small_inputs: bool) -> tuple[Any, Size]:
        rows = checkpoint(planned) if has_small_inputs else _checkpoint_without_estimate(planned)
        # This is also what fills the checkpoint.
        size = Size(rows.count(), len(planned.columns))
        if size.fits_one_task:
            return _checkpoint_with_limit(rows, size.rows), size
        return _checkpoint_without_estimate(rows) if has_small_inputs else rows, size


def checkpoint(rows: Any, *, eager: bool = False) -> Any:
    session = rows.sparkSession
    # Connect's jobs fill a lazy checkpoint but never cut its history, which then overflows the JVM's stack.
    stored = rows.localCheckpoint(eager or not hasattr(session, "sparkContext"))
    # A Connect client ties the result to its first session, whichever one holds the rows.
    return stored if stored.sparkSession is session else session.sql("SELECT * FROM {rows}", rows=stored)


def _checkpoint_with_limit(rows: Any, count: int) -> Any:
    """The limit gives the planner a size. Left in the plan, it would have each reader recompiled."""
    return checkpoint(rows.coalesce(1).limit(count))


def _checkpoint_without_estimate(rows: Any) -> Any:
    return checkpoint(rows.selectExpr("*", _CHANGES_TYPE)).drop(_UNSIZED)
