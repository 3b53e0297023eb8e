"""Small rewrites of a parsed stage.

The first two are the stages' own conventions. Each of the others fixes one case where sqlglot's translation
would not mean what the stage means in DuckDB.
"""

from collections.abc import Callable, Mapping
from typing import Any

from sqlglot import exp

Rewrite = Callable[[Any], None]
_REDUCERS: dict[str, Any] = {
    "sum_over": exp.Add,
    "all_over": exp.And,
    "any_over": exp.Or,
    "max_over": lambda this, expression: exp.Greatest(this=this, expressions=[expression], ignore_nulls=True),
}


def fold_constant_cases(tree: Any, outcomes: Mapping[str, bool]) -> None:
    """Drops the branches of a CASE that constant parameters rule out: DuckDB would run their windows."""
    for case in _find_innermost_first(tree, exp.Case):
        branches, default = [], case.args.get("default")
        for branch in case.args["ifs"]:
            tests_parameter = any(
                isinstance(node, exp.Placeholder) for node in (branch.this, branch.this.this)
            )
            outcome = outcomes.get(branch.this.sql("duckdb")) if tests_parameter and not case.this else None
            if outcome:
                default = branch.args["true"]
                break
            branches += [branch] * (outcome is None)
        folded = exp.Case(this=case.this, ifs=branches, default=default)
        case.replace(folded if branches else exp.Paren(this=default or exp.Null()))


def expand_repeated_columns(tree: Any, axis: str, length: int) -> None:
    """`name__AXIS` stands for `length` columns, and `$AXIS_index` for the index of each."""
    for call in list(tree.find_all(exp.Anonymous)):
        if reducer := _REDUCERS.get(call.name.lower()):
            terms = [exp.Paren(this=_bind_index(call.expressions[0], axis, n)) for n in range(length)]
            while len(terms) > 1:
                pairs = [reducer(this=a, expression=b) for a, b in zip(terms[::2], terms[1::2], strict=False)]
                terms = [exp.Paren(this=pair) for pair in pairs] + terms[2 * len(pairs) :]
            call.replace(terms[0])
    for node in _find_innermost_first(tree, exp.Select, exp.Group, exp.Order, exp.Window):
        clause = "partition_by" if isinstance(node, exp.Window) else "expressions"
        items = []
        for item in node.args.get(clause) or []:
            is_repeated = any(_is_repeated(part, axis) for part in item.walk())
            items += [_bind_index(item, axis, index) for index in range(length)] if is_repeated else [item]
        node.set(clause, items)


def parenthesize_bitwise(tree: Any) -> None:
    """Each engine gives these operators a different precedence."""
    for node in _find_innermost_first(tree, exp.BitwiseAnd, exp.BitwiseOr, exp.BitwiseXor):
        for part in (node.this, node.expression, node):
            if not isinstance(part, exp.Column | exp.Paren | exp.Literal):
                _wrap(part, exp.Paren())


def nullify_zero_divisors(tree: Any) -> None:
    """DuckDB divides by zero without an error, and a later filter or CASE discards the result."""
    for node in _find_innermost_first(tree, exp.Div):
        if not isinstance(node.expression, exp.Literal):
            _wrap(node.expression, exp.Nullif(expression=exp.Literal.number(0)))


def divide_bigints(tree: Any) -> None:
    """PostgreSQL's div() gives a NUMERIC, which is slow and has no bitwise operators."""
    for node in _find_innermost_first(tree, exp.IntDiv):
        left, right = (exp.Cast(this=side, to=_build_type("bigint")) for side in (node.this, node.expression))
        node.replace(exp.Paren(this=exp.Div(this=left, expression=right, typed=True)))


def add_optimization_fences(tree: Any) -> None:
    """PostgreSQL inlines a subquery's expression into each of its readers, unless there is an OFFSET."""
    for select in tree.find_all(exp.Select):
        is_cte_or_root = select.parent is None or isinstance(select.parent, exp.CTE)
        calls_function = any(column.find(exp.Anonymous) for column in select.expressions)
        if is_cte_or_root and calls_function and not select.args.get("offset"):
            select.set("offset", exp.Offset(expression=exp.Literal.number(0)))


def round_to_double(tree: Any) -> None:
    """Spark's floor and ceil give a BIGINT, which a large number overflows."""
    for node in _find_innermost_first(tree, exp.Floor, exp.Ceil):
        _wrap(node, exp.Cast(to=_build_type("double")))


def widen_ranks(tree: Any) -> None:
    """Spark's ranks are 32 bits wide, and overflow when multiplied."""
    for window in _find_innermost_first(tree, exp.Window):
        if isinstance(window.this, exp.RowNumber | exp.Rank | exp.DenseRank):
            _wrap(window, exp.Cast(to=_build_type("bigint")))


def parenthesize_named_windows(tree: Any) -> None:
    """Spark reads `OVER w - x` as the name of a window."""
    for window in _find_innermost_first(tree, exp.Window):
        if window.args.get("alias") and isinstance(window.parent, exp.Sub):
            _wrap(window, exp.Paren())


def _find_innermost_first(tree: Any, *node_types: Any) -> list[Any]:
    return list(tree.find_all(*node_types))[::-1]


def _build_type(name: str) -> Any:
    return exp.DataType.build(name)


def _wrap(node: Any, wrapper: Any) -> None:
    node.replace(wrapper)
    wrapper.set("this", node)


def _is_repeated(node: Any, axis: str) -> bool:
    return isinstance(node, exp.Identifier | exp.Placeholder) and node.name.endswith(f"__{axis}")


def _bind_index(node: Any, axis: str, index: int) -> Any:
    root = exp.Paren(this=node.copy())
    for part in list(root.walk()):
        if isinstance(part, exp.Placeholder) and part.name == f"{axis}_index":
            part.replace(exp.Literal.number(index))
        elif _is_repeated(part, axis):
            separator = ":" if isinstance(part, exp.Placeholder) else "_"
            part.set("this", f"{part.name.removesuffix(f'__{axis}')}{separator}{index}")
    return root.this


def prefix_ctes(tree: Any) -> None:
    """A stage may be given a user's table to read, which a CTE of the same name would hide."""
    renamed = {cte.alias: f"awps_own_{cte.alias}" for cte in tree.find_all(exp.CTE)}
    for cte in tree.find_all(exp.CTE):
        cte.args["alias"].set("this", exp.to_identifier(renamed[cte.alias]))
    for table in tree.find_all(exp.Table):
        if isinstance(table.this, exp.Identifier) and table.name in renamed:
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=exp.to_identifier(table.name)))
            table.set("this", exp.to_identifier(renamed[table.name]))
