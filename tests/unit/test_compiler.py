"""Each rewrite of the compiler, on a small input."""

import inspect

import pytest
import sqlglot

from awps_sql.compiler import DIALECTS, Sql, rewrites

# Rewrite -> its dialect, and its expected output for some SELECT lists.
DIALECT_REWRITES = {
    "parenthesize_bitwise": (
        "postgres",
        {"a & b + 1 = 0": "(a & (b + 1)) = 0", "a | b & 3": "((a | b) & 3)", "(a + 1) & 2": "((a + 1) & 2)"},
    ),
    "nullify_zero_divisors": (
        "duckdb",
        {"a / b": "a / NULLIF(b, 0)", "a / 2": "a / 2", "a / (b / c)": "a / NULLIF((b / NULLIF(c, 0)), 0)"},
    ),
    "divide_bigints": (
        "postgres",
        {
            "2 * (a // b)": "2 * ((CAST(a AS BIGINT) / CAST(b AS BIGINT)))",
            "a // b // c": "(CAST((CAST(a AS BIGINT) / CAST(b AS BIGINT)) AS BIGINT) / CAST(c AS BIGINT))",
        },
    ),
    "add_optimization_fences": (
        "postgres",
        {
            "round_to_scale(a, 10) FROM t": "ROUND_TO_SCALE(a, 10) FROM t OFFSET 0",
            "round_to_scale(a, 10) FROM t OFFSET 5": "ROUND_TO_SCALE(a, 10) FROM t OFFSET 5",
            "a FROM t WHERE round_to_scale(a, 10) > 1": "a FROM t WHERE ROUND_TO_SCALE(a, 10) > 1",
            "a FROM (SELECT round_to_scale(b) AS a) AS t": "a FROM (SELECT ROUND_TO_SCALE(b) AS a) AS t",
        },
    ),
    "round_to_double": (
        "spark",
        {"floor(a + ceil(b))": "CAST(FLOOR(a + CAST(CEIL(b) AS DOUBLE)) AS DOUBLE)", "abs(a)": "ABS(a)"},
    ),
    "widen_ranks": (
        "spark",
        {
            f"{rank}() OVER w": f"CAST({rank}() OVER w AS BIGINT)"
            for rank in ("ROW_NUMBER", "RANK", "DENSE_RANK")
        }
        | {"sum(a) OVER w": "SUM(a) OVER w"},
    ),
    "parenthesize_named_windows": (
        "spark",
        {
            "sum(a) OVER w - a": "(SUM(a) OVER w) - a",
            "sum(a) OVER w + a": "SUM(a) OVER w + a",
            "sum(a) OVER () - a": "SUM(a) OVER () - a",
        },
    ),
}
THREE_BRANCHES = "CASE WHEN $p = 1 THEN a WHEN $p = 2 THEN b WHEN $p = 3 THEN c ELSE d END"
NESTED = (
    "CASE WHEN $p = 1 THEN CASE WHEN $q = 1 THEN a ELSE b END ELSE CASE WHEN $q = 1 THEN c ELSE d END END"
)


def apply_rewrite(rewrite, query, *arguments, dialect="duckdb"):
    tree = sqlglot.parse_one(query, read="duckdb")
    rewrite(tree, *arguments)
    return tree.sql(dialect)


@pytest.mark.parametrize(
    ("case", "parameters", "expected"),
    [
        *((THREE_BRANCHES, {"p": p}, f"({column})") for p, column in enumerate("abcd", 1)),
        (THREE_BRANCHES, {"q": 1}, THREE_BRANCHES),
        (NESTED, {"p": 1, "q": 1}, "((a))"),
        (NESTED, {"p": 1, "q": 2}, "((b))"),
        (NESTED, {"p": 2, "q": 1}, "((c))"),
        (NESTED, {"p": 2}, "(CASE WHEN $q = 1 THEN c ELSE d END)"),
        (NESTED, {"q": 2}, "CASE WHEN $p = 1 THEN (b) ELSE (d) END"),
        ("CASE WHEN $p = 1 THEN a END", {"p": 2}, "(NULL)"),
        ("2 * CASE WHEN $p = 1 THEN a + b END", {"p": 1}, "2 * (a + b)"),
        (
            "CASE WHEN x THEN a WHEN $p = 1 THEN b WHEN y THEN c END",
            {"p": 1},
            "CASE WHEN x THEN a ELSE b END",
        ),
        ("CASE WHEN $p = 1 THEN a WHEN $q = 1 THEN b END", {"p": 2}, "CASE WHEN $q = 1 THEN b END"),
        ("CASE x WHEN $p = 1 THEN a ELSE b END", {"p": 1}, "CASE x WHEN $p = 1 THEN a ELSE b END"),
    ],
)
def test_fold_constant_cases(case, parameters, expected):
    outcomes = {f"${name} = {n}": value == n for name, value in parameters.items() for n in (1, 2, 3)}
    assert apply_rewrite(rewrites.fold_constant_cases, f"SELECT {case}", outcomes) == f"SELECT {expected}"


@pytest.mark.parametrize(
    ("flag", "expected"), [(True, "(a)"), (False, "(b)"), (Sql("x"), "CASE WHEN x THEN a ELSE b END")]
)
def test_a_boolean_parameter_folds_its_case(flag, expected):
    assert (
        DIALECTS["duckdb"]().transpile("SELECT CASE WHEN $flag THEN a ELSE b END", {"flag": flag})
        == f"SELECT {expected}"
    )


def test_a_parameter_that_is_sql_leaves_its_case_to_the_engine():
    def render(p):
        return DIALECTS["duckdb"]().transpile(f"SELECT {THREE_BRANCHES}", {"p": p})

    assert render(3) == "SELECT (c)"
    assert render(Sql("x")) == "SELECT " + THREE_BRANCHES.replace("$p", "x")


@pytest.mark.parametrize(
    ("query", "length", "expected"),
    [
        ("id, t.a__word + $word_index AS b__word", 2, "id, t.a_0 + 0 AS b_0, t.a_1 + 1 AS b_1"),
        ("a__word & $mask__word AS b__word", 2, "a_0 & $mask:0 AS b_0, a_1 & $mask:1 AS b_1"),
        ("sum_over(a__word * $word_index) AS n", 1, "(a_0 * 0) AS n"),
        ("sum_over(a__word) AS n", 3, "(((a_0) + (a_1)) + (a_2)) AS n"),
        ("1 WHERE all_over(a__word = b__word)", 2, "1 WHERE ((a_0 = b_0) AND (a_1 = b_1))"),
        ("1 WHERE any_over(a__word > 0)", 2, "1 WHERE ((a_0 > 0) OR (a_1 > 0))"),
        (
            "1 GROUP BY id, a__word ORDER BY a__word DESC",
            2,
            "1 GROUP BY id, a_0, a_1 ORDER BY a_0 DESC, a_1 DESC",
        ),
        (
            "rank() OVER (PARTITION BY a__word ORDER BY b__word)",
            2,
            "RANK() OVER (PARTITION BY a_0, a_1 ORDER BY b_0, b_1)",
        ),
    ],
)
def test_expand_repeated_columns(query, length, expected):
    assert (
        apply_rewrite(rewrites.expand_repeated_columns, f"SELECT {query}", "word", length)
        == f"SELECT {expected}"
    )


@pytest.mark.parametrize(
    ("name", "select_list"),
    [(name, select_list) for name, (_, examples) in DIALECT_REWRITES.items() for select_list in examples],
)
def test_a_dialect_rewrite(name, select_list):
    dialect, examples = DIALECT_REWRITES[name]
    actual = apply_rewrite(getattr(rewrites, name), f"SELECT {select_list}", dialect=dialect)
    assert actual == f"SELECT {examples[select_list]}"


def test_a_cte_gets_an_optimization_fence():
    actual = apply_rewrite(
        rewrites.add_optimization_fences, "WITH t AS (SELECT round_to_scale(b, 10) AS a) SELECT a FROM t"
    )
    assert actual == "WITH t AS (SELECT ROUND_TO_SCALE(b, 10) AS a OFFSET 0) SELECT a FROM t"


def test_a_stages_own_ctes_get_names_that_no_table_has():
    actual = apply_rewrite(rewrites.prefix_ctes, "WITH t AS (SELECT a FROM u) SELECT t.a FROM t, t AS s")
    assert actual == "WITH awps_own_t AS (SELECT a FROM u) SELECT t.a FROM awps_own_t AS t, awps_own_t AS s"


def test_every_rewrite_is_tested_here():
    public = {name for name, _ in inspect.getmembers(rewrites, inspect.isfunction) if name[0] != "_"}
    assert public == {"fold_constant_cases", "prefix_ctes", "expand_repeated_columns", *DIALECT_REWRITES}
