"""Minimizes the L2-penalized log loss by preconditioned conjugate gradients."""

from dataclasses import dataclass

from ...compiler import Relation
from ...encoding.datasets import TrainingSet
from ...limits import MAX_DENSE_CLASSES
from ...pipeline import Deferred, Runner, Scalar, is_equal
from .margins import build_margins, get_first_class_id, sample_classes


@dataclass(frozen=True)
class _SolverState:
    margins: Relation
    directions: Relation
    # The `step_size` that the directions have yet to take.
    step: Relation


@dataclass(frozen=True)
class Regression:
    """A solution has feature_id, class_id and coefficient."""

    data: TrainingSet
    sample: Relation
    sample_values: Relation
    features: Relation
    design: Relation
    class_priors: Relation

    @property
    def _is_binary(self) -> Scalar[bool]:
        return is_equal(self.data.class_count, 2)

    @property
    def _output_count(self) -> int:
        """The classes of a group. A macro cannot choose that number as it runs."""
        class_count = self.data.class_count
        if isinstance(class_count, Deferred) or class_count > MAX_DENSE_CLASSES or class_count == 2:
            return 1
        return class_count

    def improve(self, run: Runner, solution: Relation, iteration_count: Scalar[int]) -> Relation:
        """Of many classes, `solution` also decides which ones each row is compared with."""
        directions = run.materialize(
            "methods/linear/initial_directions",
            features=self.features,
            class_priors=self.class_priors,
            start_solution=solution,
        )
        margins = self._sample_margins(run, solution)
        cells = run.materialize_query(
            "cells",
            t"SELECT m.row_id, m.class_group, c.value_id FROM {self.sample_values} AS c"
            t" JOIN {margins} AS m ON c.row_id = m.row_id",
        )
        final = run.fuse_loop(
            _SolverState(margins, directions, run.inline_query("step", t"SELECT 0.0 AS step_size")),
            lambda run, state: self._iterate(run, state, cells),
            max_iterations=iteration_count,
        )
        return run.materialize_query(
            "solution",
            t"SELECT d.feature_id, d.class_id, d.coefficient + d.direction * s.step_size AS coefficient"
            t" FROM {final.directions} AS d CROSS JOIN {final.step} AS s",
        )

    def compute_coefficients(self, run: Runner, solution: Relation) -> Relation:
        """value_id, class_id and coefficient. Value 0 has the fitted part of the intercept."""
        return run.materialize("methods/linear/value_coefficients", features=self.features, solution=solution)

    def _sample_margins(self, run: Runner, solution: Relation) -> Relation:
        coefficients = self.compute_coefficients(run, solution)
        intercepts = run.inline_query(
            "intercepts",
            t"SELECT p.class_id, p.intercept + coalesce(c.coefficient, 0) AS intercept"
            t" FROM {self.class_priors} AS p"
            t" LEFT JOIN {coefficients} AS c ON p.class_id = c.class_id AND c.value_id = 0",
        )
        margins = build_margins(run, self.data, self.sample, self.sample_values, coefficients, intercepts)
        return run.materialize(
            "methods/linear/grouped_margins",
            margins=sample_classes(run, self.data, margins, MAX_DENSE_CLASSES, seed=0),
            first_class_id=get_first_class_id(self._is_binary),
            output_count=self._output_count,
        )

    def _iterate(self, run: Runner, state: _SolverState, cells: Relation) -> _SolverState:
        is_binary, first_class_id = self._is_binary, get_first_class_id(self._is_binary)
        output_count = self._output_count
        probabilities = run.materialize(
            "methods/linear/row_probabilities",
            margins=state.margins,
            is_binary=is_binary,
            output_count=output_count,
        )
        directions = run.materialize(
            "methods/linear/directions",
            directions=state.directions,
            previous_step=state.step,
            probabilities=probabilities,
            design=self.design,
            sample_values=run.sql.repartition(self.sample_values),
            first_class_id=first_class_id,
            output_count=output_count,
        )
        value_directions = run.materialize_lookup(
            "methods/linear/value_directions",
            design=self.design,
            directions=directions,
            first_class_id=first_class_id,
            output_count=output_count,
        )
        updates = run.materialize(
            "methods/linear/margin_updates",
            probabilities=probabilities,
            cells=run.sql.repartition(cells),
            value_directions=value_directions,
            output_count=output_count,
        )
        step = run.materialize(
            "methods/linear/line_search",
            updates=updates,
            directions=directions,
            is_binary=is_binary,
            output_count=output_count,
        )
        margins = run.inline(
            "methods/linear/stepped_margins", updates=updates, step=step, output_count=output_count
        )
        return _SolverState(margins, directions, step)
