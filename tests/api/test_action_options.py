"""Python and the stored macros validate an action's options from the same table."""

import re

import duckdb
import pytest

import awps_sql as awps
from awps_sql.scoring.action_table import ACTIONS

ROWS = """
    SELECT i % 4 AS size, i % 5 AS shape, i % 2 AS segment,
        CASE WHEN i % 4 = 0 THEN 'yes' ELSE 'no' END AS churned
    FROM range(40) AS t (i)
"""
# A valid value for each argument that a call needs besides the option under test.
COMPANIONS = {"cost_fp": {"cost_fn": 1}, "cost_fn": {"cost_fp": 1}}
RANGED_OPTIONS = [
    pytest.param(action.name, option, id=f"{action.name}-{option.name}")
    for action in ACTIONS.values()
    for option in action.options
    if option.range
]


@pytest.fixture(scope="module")
def model():
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE customers AS {ROWS}")
        connection.execute("CREATE TABLE holdout AS FROM customers")
        yield awps.fit("customers", "churned", db=connection, name="m", method="paper", estimate=False)


def call_python(model, action, option, value):
    arguments = {option.field: value, **COMPANIONS.get(option.name, {})}
    if action == "evaluate_by":
        return model.evaluate("holdout", by="segment", **arguments)
    return getattr(model, action.removesuffix("_reasons"))("holdout", **arguments)


def call_macro(model, action, option, value):
    arguments = ["'holdout'", *["'segment'"] * (action == "evaluate_by")]
    arguments += [f'"{name}" := {other}' for name, other in COMPANIONS.get(option.name, {}).items()]
    arguments += [f"\"{option.name}\" := CAST('{value}' AS {'BIGINT' if type(value) is int else 'DOUBLE'})"]
    return model.connection.execute(f"FROM awps_m.{action}({', '.join(arguments)})").fetchall()


@pytest.mark.parametrize(("action", "option"), RANGED_OPTIONS)
def test_out_of_range_value_is_rejected_with_the_same_message(model, action, option):
    low, high = option.range
    for value in [int(low) - 1, high + 1, 1.5 if option.is_integer else float("nan")]:
        with pytest.raises(awps.OptionError, match=f"^{option.field} must be") as python_error:
            call_python(model, action, option, value)
        expected = str(python_error.value).replace(option.field, option.name, 1)
        with pytest.raises(duckdb.Error, match=re.escape(expected)):
            call_macro(model, action, option, value)


@pytest.mark.filterwarnings("ignore:The threshold is based on only")
@pytest.mark.parametrize(("action", "option"), RANGED_OPTIONS)
def test_range_ends_are_accepted(model, action, option):
    for value in option.range:
        assert len(call_python(model, action, option, value))
        assert call_macro(model, action, option, value)


def test_null_reason_count_is_rejected(model):
    with pytest.raises(duckdb.Error, match="reason_count must be a whole number from 0 to 100, not NULL"):
        model.connection.execute("FROM awps_m.predict_reasons('holdout', NULL)").fetchall()


def test_macro_parameters_keep_their_documented_order(model):
    query = "SELECT function_name, parameters FROM duckdb_functions() WHERE schema_name = 'awps_m'"
    actual = {name: parameters[1:] for name, parameters in model.connection.execute(query).fetchall()}
    assert {name: parameters for name, parameters in actual.items() if parameters} == {
        "predict": ["threshold", "prefix", "min_confidence"],
        "predict_reasons": ["reason_count", "threshold", "prefix", "min_confidence"],
        "evaluate": ["threshold", "top", "min_confidence"],
        "evaluate_by": ["by_column", "threshold", "min_confidence"],
        "against": ["other_model", "group_column"],
        "threshold": ["cost_fp", "cost_fn", "precision", "recall"],
        "confusion": ["threshold"],
        "coverage": ["threshold"],
    }
