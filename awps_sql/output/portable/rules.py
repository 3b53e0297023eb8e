"""`rules` as expressions of one row."""

from collections import defaultdict
from functools import partial
from typing import cast

from ...compiler import Sql, join
from ...limits import VALUE_SHIFT
from ...methods.rules.predictor import RulesPredictor
from .query import Lookup, add_terms
from .scorer import ClassScores, Scorer, Targets


class RulesScorer(Scorer):
    @property
    def _predictor(self) -> RulesPredictor:
        return cast(RulesPredictor, self.fitted.predictor)

    def build_scores(self) -> ClassScores:
        """As methods/rules/score/class_scores.sql."""
        sql, default_rank, tests = self.sql, self._predictor.default_rank, self._render_tests()
        first_rank = self.query.define(
            sql.render_case([(test, rank) for rank, test in tests.items()], default_rank), "integer"
        )
        rows = self.fetch_table(self._predictor.rule_probabilities, "rank", "class_id", "vote", "millionths")
        if self._predictor.is_ordered:
            records: dict[int, tuple[int, ...]] = defaultdict(tuple)
            for rank, _, vote, millionths in rows:
                records[rank] += (vote, millionths)
            lookup = Lookup(Sql(f"{first_rank}-1"), [records[rank] for rank in range(1, default_rank + 1)])
            fields = self.query.sum_lookups([lookup], 2 * len(self.class_ids))
            return self._raise_winner(fields[::2], fields[1::2])
        tests[default_rank] = Sql(f"{first_rank}={default_rank}")
        matches = {
            rank: self.query.define(sql.cast_integer(sql.choose(test, 1, 0)), "integer")
            for rank, test in tests.items()
        }
        votes, masses = defaultdict[int, list[int]](list), defaultdict[int, list[Sql]](list)
        for rank, class_id, vote, millionths in rows:
            votes[class_id] += [rank] * vote
            masses[class_id].append(Sql(f"{millionths}*{matches[rank]}"))

        def count_votes(ranks: list[int]) -> Sql:
            tie_break = sql.render_greatest(
                [0, *(Sql(f"{default_rank - rank}*{matches[rank]}") for rank in ranks)]
            )
            return Sql(f"{default_rank}*{add_terms([matches[rank] for rank in ranks])}+{tie_break}")

        return self._raise_winner(
            [count_votes(votes[class_id]) for class_id in self.class_ids],
            [add_terms(masses[class_id]) for class_id in self.class_ids],
        )

    def build_reason_scores(self, targets: Targets) -> dict[int, Sql]:
        return self.build_value_reason_scores(self._predictor, targets)

    def _render_tests(self) -> dict[int, Sql]:
        """Each kept rule's test, by rank."""
        conditions = self.fetch_table(self._predictor.rule_conditions, "rank", "attribute_id", "value_id")
        tested_ids = {value_id for _, _, value_id in conditions}

        def get_tested_id(code: int) -> int:
            return code >> VALUE_SHIFT if code >> VALUE_SHIFT in tested_ids else 0

        encode = partial(self.encoder.encode, describe=get_tested_id)
        all_bins = {number: encode(self.columns[number]) for number in sorted({row[1] for row in conditions})}
        tests = defaultdict(list)
        for rank, number, value_id in conditions:
            bins = all_bins[number]
            indexes = [index for index, code in enumerate(bins.codes) if get_tested_id(code) == value_id]
            tests[rank].append(bins.render_test(self.sql, indexes))
        return {rank: join(rule_tests, " AND ") for rank, rule_tests in tests.items()}

    def _raise_winner(self, ranking_scores: list[Sql], masses: list[Sql]) -> ClassScores:
        """The winner's mass becomes the highest."""
        sql, define = self.sql, partial(self.query.define, value_type="integer")
        ranking_scores, masses = list(map(define, ranking_scores)), list(map(define, masses))
        top_score, top_mass = (define(sql.render_greatest(numbers)) for numbers in (ranking_scores, masses))
        adjusted = [
            sql.choose(Sql(f"{score}={top_score}"), Sql(f"{top_mass}+1"), mass)
            for score, mass in zip(ranking_scores, masses, strict=True)
        ]
        return ClassScores(self.normalize_scores(adjusted).probabilities, ranking_scores)
