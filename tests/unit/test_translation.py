"""What some versions of sqlglot would translate wrongly, with no error."""

import sqlglot
from sqlglot import exp
from support.stage_files import STAGES, TEXTS

from awps_sql.compiler import DIALECTS


def test_a_percentile_stays_exact_on_spark():
    text = DIALECTS["spark"]().translate(t"percentile_disc({1}) WITHIN GROUP (ORDER BY x)")
    assert text == "(PERCENTILE_DISC(1) WITHIN GROUP (ORDER BY x NULLS LAST))"


def has_unparenthesized_remainder(text):
    for remainder in sqlglot.parse_one(text, read="duckdb").find_all(exp.Mod):
        outer = remainder.parent
        while isinstance(outer, exp.Mul):
            outer = outer.parent
        if any(isinstance(node, exp.Div | exp.IntDiv) for node in (outer, remainder.expression)):
            return True
    return False


def test_a_remainder_that_is_divided_has_brackets():
    """Some read `a % b // c` as `a % (b // c)`."""
    assert has_unparenthesized_remainder("SELECT a % b // c") and not has_unparenthesized_remainder(
        "SELECT (a % b) // c"
    )
    shared = [stage for stage in STAGES if "%" in TEXTS[stage] and not stage.startswith("engines/")]
    assert [stage for stage in shared if has_unparenthesized_remainder(TEXTS[stage])] == []
