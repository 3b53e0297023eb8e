"""`EagerRunner` and `QueryRunner` give equal results for the same pipeline code."""

from dataclasses import dataclass

import pytest

from awps_sql.compiler import Relation
from awps_sql.engines import connect
from awps_sql.pipeline import (
    EagerRunner,
    QueryRunner,
    accumulated_field,
    all_true,
    any_true,
    is_equal,
    is_less,
    negate,
    require_eager,
    require_value,
)


@dataclass(frozen=True)
class Result:
    rows: Relation
    factor: int


@dataclass(frozen=True)
class LoopState:
    rows: Relation
    counter: Relation


@dataclass(frozen=True)
class HistoryState:
    rows: Relation
    history: Relation = accumulated_field()


@pytest.fixture
def engine(con):
    engine = connect(con)
    with engine.open_transaction():
        yield engine


@pytest.fixture(params=["eager", "query"])
def run(request, engine):
    return EagerRunner(engine) if request.param == "eager" else QueryRunner(engine.sql)


@pytest.fixture
def fetch_values(engine, run):
    def fetch(rows):
        query = run.build_query(run.sql.render(t"SELECT x FROM {rows} AS r ORDER BY x"))
        return [row["x"] for row in engine.fetch_rows(query)]

    return fetch


@pytest.fixture
def numbers(run):
    return run.materialize_query("numbers", run.sql.select_values(["x"], [[1], [2], [3]]))


def multiply(run, rows, factor):
    return run.materialize_query("multiplied", t"SELECT r.x * {factor} AS x FROM {rows} AS r")


def is_sum_below(run, rows, limit):
    return is_less(run.evaluate(t"SELECT sum(r.x) FROM {rows} AS r"), limit)


@pytest.mark.parametrize(("limit", "expected"), [(7, [10, 20, 30]), (6, [-3, -2, -1])])
def test_branch_takes_one_side(run, numbers, fetch_values, limit, expected):
    condition = is_sum_below(run, numbers, limit)
    rows = run.branch(
        condition, numbers, lambda rows: multiply(run, rows, 10), lambda rows: multiply(run, rows, -1)
    )
    assert fetch_values(rows) == expected


@pytest.mark.parametrize(("limit", "expected"), [(7, [10, 20, 30]), (6, [])])
def test_a_branch_that_is_not_taken_is_absent_or_empty(run, numbers, fetch_values, limit, expected):
    rows = run.branch(is_sum_below(run, numbers, limit), numbers, lambda rows: multiply(run, rows, 10))
    assert ([] if rows is None else fetch_values(rows)) == expected


@pytest.mark.parametrize(("limit", "expected"), [(7, [2, 4, 6]), (6, [30, 60, 90])])
def test_choose_merges_dataclasses_field_by_field(run, numbers, fetch_values, limit, expected):
    if_true, if_false = Result(numbers, 2), Result(multiply(run, numbers, 10), 3)
    chosen = run.choose(is_sum_below(run, numbers, limit), if_true, if_false)
    assert fetch_values(multiply(run, chosen.rows, chosen.factor)) == expected


def test_conditions_combine_known_and_deferred_values(run, numbers, fetch_values):
    true, false = run.has_rows(numbers), is_equal(run.evaluate(t"1 + 1"), 3)
    expected_outcomes = [
        (negate(false), True),
        (all_true(true, True), True),
        (all_true(true, false), False),
        (all_true(true, False), False),
        (any_true(false, true), True),
        (any_true(false, False), False),
    ]
    for condition, expected in expected_outcomes:
        assert bool(fetch_values(run.restrict(condition, numbers))) == expected


@pytest.mark.parametrize(
    ("limit", "max_iterations", "factor"), [(None, 3, 8), (20, 9, 4), (1000, 2, 4), (6, 9, 1)]
)
def test_loop_stops_at_its_condition_or_at_max_iterations(
    run, numbers, fetch_values, limit, max_iterations, factor
):
    condition = None if limit is None else lambda rows: is_sum_below(run, rows, limit)
    rows = run.loop(
        numbers, lambda rows: multiply(run, rows, 2), max_iterations=max_iterations, condition=condition
    )
    assert fetch_values(rows) == [factor, 2 * factor, 3 * factor]


def test_loop_carries_a_dataclass_of_relations(run, numbers, fetch_values):
    def step(state):
        rows = run.materialize_query(
            "rows", t"SELECT r.x + c.x AS x FROM {state.rows} AS r, {state.counter} AS c"
        )
        return LoopState(
            rows, run.materialize_query("counter", t"SELECT c.x + 1 AS x FROM {state.counter} AS c")
        )

    initial = LoopState(numbers, run.materialize_query("counter", t"SELECT 1 AS x"))
    final = run.loop(
        initial, step, max_iterations=9, condition=lambda state: is_sum_below(run, state.counter, 4)
    )
    assert (fetch_values(final.rows), fetch_values(final.counter)) == ([7, 8, 9], [4])


@pytest.mark.parametrize("is_fused", [False, True])
def test_nested_loops_accumulate_the_rows_of_every_step(run, numbers, fetch_values, monkeypatch, is_fused):
    def step(run, state):
        rows = run.loop(state.rows, lambda rows: multiply(run, rows, 2), max_iterations=2)
        return HistoryState(rows, run.materialize_query("total", t"SELECT max(r.x) AS x FROM {rows} AS r"))

    monkeypatch.setattr(type(run.sql), "has_recursive_loops", is_fused)
    final = run.fuse_loop(
        HistoryState(numbers, run.materialize_query("total", t"SELECT 0 AS x")),
        step,
        max_iterations=9,
        condition=lambda run, state: is_sum_below(run, state.rows, 50),
    )
    assert (fetch_values(final.rows), fetch_values(final.history)) == ([16, 32, 48], [0, 12, 48])


def test_a_missing_or_undeclared_input_is_an_error(run, numbers):
    with pytest.raises(
        TypeError, match=r"rank/entropy: missing inputs \['class_counts'\], undeclared inputs \[\]"
    ):
        run.materialize("rank/entropy")
    with pytest.raises(TypeError, match=r"missing inputs \[\], undeclared inputs \['seed'\]"):
        run.inline("rank/entropy", class_counts=numbers, seed=1)


def test_python_cannot_read_a_deferred_value(engine):
    run = QueryRunner(engine.sql)
    for read in (bool, require_value):
        with pytest.raises(TypeError, match="no value until the query runs"):
            read(run.evaluate(t"1"))
    with pytest.raises(TypeError, match="needs an EagerRunner"):
        require_eager(run)
