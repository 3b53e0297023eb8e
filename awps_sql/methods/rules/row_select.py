"""Writes a rule list as one SELECT of expressions over each row, which reads no table but the input."""

from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from itertools import batched, groupby
from operator import itemgetter
from typing import Any

from ...compiler import Dialect, Relation, Sql, join, join_balanced
from ...encoding.encoder import Column
from ...pipeline import QueryRunner

type Rows = list[dict[str, Any]]

_UNBOUNDED = 1e308
_MAX_TERMS_PER_SUM = 50


class RowSelectBuilder:
    """One CTE per step. They compute for one row what score/matched_rules and score/class_scores do."""

    def __init__(self, sql: Dialect, source: Relation, default_rank: int) -> None:
        self.sql, self.default_rank, self.run = sql, default_rank, QueryRunner(sql)
        self.previous = sql.render(t"{source} AS __awps_input__")

    def read_cells(self, columns: list[Column]) -> None:
        """The input's other columns are unknown, so its row is passed on as one value."""
        sql, cells = self.sql, {}
        for column in columns:
            cell = column.attribute.normalize_cell(
                sql, sql.quote_name("__awps_input__", column.attribute.column)
            )
            cells[column.attribute.name] = column.render_comparable(sql, cell)
        self._add_step("cells", cells, f"{sql.whole_row} AS __awps_row__")

    def match_rules(self, conditions: Rows, *, is_ordered: bool) -> None:
        sql, rules = self.sql, {}
        for rank, rows in groupby(conditions, itemgetter("rank")):
            tests = [self._render_test(list(keys)) for _, keys in groupby(rows, itemgetter("attribute"))]
            rules[self._get_rule_name(rank)] = _render_indicator(join(tests, " AND "))
        self._add_step("rules", rules)
        if is_ordered and rules:
            cases = [sql.render(t"WHEN {name:name} = 1 THEN {n}") for n, name in enumerate(rules, 1)]
            self._add_step("first", {"first_rule": sql.render(t"CASE {join(cases, ' ')} END")})
            is_first = {
                name: _render_indicator(sql.render(t"first_rule = {n}")) for n, name in enumerate(rules, 1)
            }
            self._add_step("only", is_first)
        is_default = _render_indicator(sql.render(t"{_render_sum(map(sql.quote_name, rules))} = 0"))
        self._add_step("default", {self._get_rule_name(self.default_rank): is_default}, "*")

    def count_votes(self, probabilities: Rows) -> None:
        sql, last_rank, scores, masses = self.sql, self.default_rank, {}, {}
        for class_id, rows in groupby(probabilities, itemgetter("class_id")):
            rules = [(row, sql.quote_name(self._get_rule_name(row["rank"]))) for row in rows]
            votes = {row["rank"]: rule for row, rule in rules if row["vote"]}
            tie_breaks = [sql.render(t"{last_rank - rank} * {rule}") for rank, rule in votes.items()]
            scores[f"score_{class_id}"] = sql.render(
                t"{last_rank} * ({_render_sum(votes.values())}) + greatest({tie_breaks or 0}, 0)"
            )
            masses[f"mass_{class_id}"] = _render_sum(
                sql.render(t"{row['millionths']} * {rule}") for row, rule in rules
            )
        self._add_step("votes", scores | masses)
        maxima = {
            "top_score": sql.render(t"greatest({[sql.quote_name(name) for name in scores]})"),
            "top_mass": sql.render(t"greatest({[sql.quote_name(name) for name in masses]}) + 1"),
        }
        self._add_step("maxima", maxima, "*")

    def build_select(
        self, probabilities: Rows, names: Mapping[str, str], positive_id: int, threshold: float | None
    ) -> Sql:
        sql, labels = self.sql, {row["class_id"]: _convert_label(row["class"]) for row in probabilities}
        score, mass = ({k: sql.quote_name(f"{stem}_{k}") for k in labels} for stem in ("score", "mass"))
        total_mass = _render_sum(mass.values())

        def render_case(tests: Mapping[int, Sql], results: Mapping[int, Any]) -> Sql:
            return sql.render(
                t"CASE {join((sql.render(t'WHEN {tests[k]} THEN {results[k]}') for k in tests), ' ')} END"
            )

        def render_probability(mass: Sql) -> Sql:
            return sql.translate(t"round_to_scale(cast({mass} AS DOUBLE) / ({total_mass}), 1e12)")

        wins = {k: sql.render(t"{score[k]} = top_score") for k in labels}
        other_scores = {k: score[k] for k in labels if threshold and k != positive_id}
        columns = {"winner": render_case(wins, labels), "winning_mass": Sql("top_mass")}
        columns |= {
            f"mass_{k}": sql.render(t"CASE WHEN {wins[k]} THEN top_mass ELSE {mass[k]} END") for k in labels
        }
        self._add_step("winner", columns | {f"score_{k}": score[k] for k in other_scores})
        label, confidence = Sql("winner"), render_probability(sql.quote_name("winning_mass"))
        if threshold:
            # As in select_predicted_classes: the positive class wins exactly when it reaches the threshold.
            probability = {k: render_probability(mass[k]) for k in labels}
            best = sql.render(t"greatest({list(other_scores.values())}, 0)")
            wins = {positive_id: sql.render(t"{probability[positive_id]} >= {threshold}")}
            wins |= {k: sql.render(t"{score[k]} = {best}") for k in other_scores}
            label, confidence = render_case(wins, labels), render_case(wins, probability)
        outputs = {names["class"]: label, names["confidence"]: confidence}
        if positive_id:
            outputs[names["positive_probability"]] = render_probability(mass[positive_id])
        return self.run.build_query(self._render_select(sql.row_columns, outputs))

    def _render_test(self, keys: Rows) -> Sql:
        sql, value = self.sql, keys[0]
        cell = sql.quote_name(value["attribute"])
        if value["is_binned"]:
            bounds = [
                sql.render(t"{cell} {Sql(operator)} {_convert_number(bound)}")
                for operator, bound in ((">", value["low"]), ("<=", value["high"]))
                if abs(bound) < _UNBOUNDED
            ]
            return join(bounds, " AND ") or sql.render(t"{cell} IS NOT NULL")
        accepted = [_convert_number(key["exact"]) if key["key"] == "#" else key["key"] for key in keys]
        return sql.render(t"{cell} IN ({accepted})" if accepted[1:] else t"{cell} = {accepted}")

    def _get_rule_name(self, rank: int) -> str:
        return "no_rule" if rank == self.default_rank else f"rule_{rank}"

    def _add_step(self, name: str, columns: dict[str, Sql], passthrough: str = "__awps_row__") -> None:
        self.previous = self.run.inline_query(
            name, Sql(self._render_select(passthrough, columns) + self.sql.fence)
        )

    def _render_select(self, passthrough: str, columns: dict[str, Sql]) -> Sql:
        select_list = join([Sql(passthrough), *self.sql.alias_columns(columns)], ",\n  ")
        return self.sql.render(t"SELECT\n  {select_list}\nFROM {self.previous}")


def _convert_number(value: float) -> float | int:
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _convert_label(value: Any) -> Any:
    """A label of a type with no literal, such as a UUID, becomes text."""
    return value if isinstance(value, str | int | float | Decimal | date) else str(value)


def _render_indicator(condition: Sql) -> Sql:
    # A BIGINT, as the millionths of thousands of rules overflow an INTEGER.
    return Sql(f"CAST(CASE WHEN {condition} THEN 1 ELSE 0 END AS BIGINT)")


def _render_sum(terms: Iterable[Sql]) -> Sql:
    sums = [join(batch, " + ") for batch in batched(terms, _MAX_TERMS_PER_SUM, strict=False)]
    return join_balanced(sums or [Sql("0")], "+")
