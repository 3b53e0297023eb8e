"""Translates portable SQL into one engine's dialect, and fills in its relations and parameters."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import sqlglot
from sqlglot import exp

from .rewrites import Rewrite, expand_repeated_columns, fold_constant_cases, prefix_ctes
from .stage import load_stage
from .text import Sql

# An element of a repeated parameter has its index after the name.
_PLACEHOLDER = re.compile(r"⟦(\w+)(?::(\d+))?⟧")
_MACRO = re.compile(r"CREATE MACRO (\w+)\((.*?)\) AS\s(.*?);\n", re.S)
_ARGUMENT = re.compile(r"⟪(\d+)⟫")
_find_conditions = cache(re.compile(r"WHEN (\$(\w+)(?: = (\d+))?)\s+THEN").findall)


@cache
def find_axis(text: str) -> str | None:
    """The axis of the repeated columns in `text`, as `class` in `logit__class`."""
    match = re.search(r"[a-z0-9]__([a-z]+)\b", re.sub(r"--.*", "", text))
    return match[1] if match else None


class Transpiler:
    """sqlglot parses a text once for each axis length and each outcome of its constant conditions."""

    def __init__(
        self, dialect: str, rewrites: Sequence[Rewrite], render_double: Callable[[float], str]
    ) -> None:
        self.dialect, self.rewrites, self.render_double = dialect, rewrites, render_double
        self.functions = {
            name: (re.findall(r"\w+", parameters), body, file == dialect)
            for file in (dialect, "shared", "times", "local_formats")
            for name, parameters, body in _MACRO.findall(load_stage(f"functions/{file}").text)
        }
        self._get_template, self._get_body = cache(self._compile_template), cache(self._compile_function)

    def render(self, text: str, inputs: Mapping[str, Any], quote: Callable[[Any], str], pretty: bool) -> str:
        outcomes = tuple(
            (condition, inputs[name] == int(number) if number else bool(inputs[name]))
            for condition, name, number in _find_conditions(text)
            if not isinstance(inputs.get(name, Sql()), Sql)
        )
        axis_length = inputs[f"{axis}_count"] if (axis := find_axis(text)) else 0
        return _PLACEHOLDER.sub(
            lambda match: quote(inputs[match[1]][int(match[2])] if match[2] else inputs[match[1]]),
            self._get_template(text, axis_length, outcomes, pretty),
        )

    def _compile_template(
        self, text: str, axis_length: int, outcomes: tuple[tuple[str, bool], ...], pretty: bool
    ) -> str:
        # The parentheses let a rewrite replace the whole of an expression.
        tree: Any = sqlglot.parse_one(text, read="duckdb")
        tree = tree if isinstance(tree, exp.Query) else exp.Paren(this=tree)
        if outcomes:
            fold_constant_cases(tree, dict(outcomes))
        if axis := find_axis(text):
            expand_repeated_columns(tree, axis, axis_length)
        for rewrite in self.rewrites:
            rewrite(tree)
        cte_names = {cte.alias for cte in tree.find_all(exp.CTE)}
        for node in list(tree.find_all(exp.Table, exp.Placeholder)):
            if isinstance(node, exp.Placeholder):
                node.replace(exp.Var(this=f"⟦{node.name}⟧"))
            elif isinstance(node.this, exp.Identifier) and node.name not in cte_names:
                if not node.alias:
                    node.set("alias", exp.TableAlias(this=exp.to_identifier(node.name)))
                node.set("this", exp.Var(this=f"⟦{node.name}⟧"))
        if not pretty:
            prefix_ctes(tree)
        return self._generate_sql(tree, pretty)

    def _compile_function(self, name: str) -> str:
        parameters, body, is_native = self.functions[name]
        tree: Any = exp.Paren(this=sqlglot.parse_one(body, read=self.dialect if is_native else "duckdb"))
        for rewrite in () if is_native else self.rewrites:
            rewrite(tree)
        for column in list(tree.find_all(exp.Column)):
            if column.name in parameters:
                column.replace(exp.Var(this=f"⟪{parameters.index(column.name)}⟫"))
        return self._generate_sql(tree, False)

    def _generate_sql(self, tree: Any, pretty: bool) -> str:
        """Inlines the functions of sql/functions, innermost first."""
        for node in reversed(list(tree.find_all(exp.Anonymous, exp.Literal))):
            if isinstance(node, exp.Literal):
                # A bare 0.5 is a DECIMAL, whose arithmetic differs between engines.
                if node.is_number and not node.is_int:
                    node.replace(exp.Var(this=self.render_double(float(node.name))))
            elif node.name.lower() in self.functions:
                node.replace(exp.Var(this=self._inline_call(node)))
        return tree.sql(self.dialect, pretty=pretty, comments=pretty, copy=False)

    def _inline_call(self, call: Any) -> str:
        atomic = exp.Column | exp.Literal | exp.Var
        nodes = [node if isinstance(node, atomic) else exp.Paren(this=node) for node in call.expressions]
        arguments = [node.sql(self.dialect, copy=False, comments=False) for node in nodes]
        return _ARGUMENT.sub(lambda match: arguments[int(match[1])], self._get_body(call.name.lower()))
