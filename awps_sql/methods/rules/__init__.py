"""A short list of association rules: an ordered one, or with `coverage`, the published voting set."""

from dataclasses import dataclass
from math import ceil

from ...encoding.datasets import TrainingSet
from ...encoding.training_sets import select_series
from ...encoding.values import Binning
from ...errors import OptionError
from ...pipeline import Runner, require_eager
from ..base import Method, number_option
from .counts import convert_to_integer_counts
from .coverage import select_covering_rules
from .mining import MAX_CONDITIONS, mine_rules
from .ordered_list import select_rule_list
from .predictor import RulesPredictor

_DEFAULT_MAX_RULES = 64
# A rule that is weak on all rows may be strong on those that earlier rules leave uncovered.
_LIST_CONFIDENCE, _PUBLISHED_CONFIDENCE = 0.2, 0.6


@dataclass(frozen=True, kw_only=True)
class Rules(Method):
    name = "rules"
    predictor_type = RulesPredictor

    support: float = number_option(0.01, 0, 1)
    confidence: float | None = number_option(None, 0, 1)
    coverage: float | None = number_option(None, 0.01, 1)
    max_conditions: int = number_option(4, 1, MAX_CONDITIONS, whole=True)
    max_rules: int | None = number_option(None, 1, 1_000, whole=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.coverage and self.max_rules:
            raise OptionError("give coverage or max_rules, not both")

    def get_binning(self) -> Binning:
        return Binning("mdl", 0)

    def fit(self, run: Runner, data: TrainingSet) -> RulesPredictor:
        run, confidence = require_eager(run), self.confidence
        if confidence is None:
            confidence = _PUBLISHED_CONFIDENCE if self.coverage else _LIST_CONFIDENCE
        counts = convert_to_integer_counts(run, data)
        data = counts.data
        mined = mine_rules(run, data, self.support, confidence, self.max_conditions)
        if self.coverage:
            selection = select_covering_rules(run, data, mined, self.coverage)
        else:
            selection = select_rule_list(
                run, data, mined, self.max_rules or _DEFAULT_MAX_RULES, counts.effective_rows
            )
        # Only the selected rules go through the stages of the view `candidate_rules`.
        conditions = run.inline(
            "methods/rules/conditions",
            mined_rules=selection.rules,
            series=select_series(run),
            condition_count=self.max_conditions,
        )
        formatted = run.inline(
            "methods/rules/candidate_rules",
            mined_rules=selection.rules,
            conditions=conditions,
            domain=data.domain,
            kinds=data.kinds,
            labels=data.labels,
            training_rows=mined.sizes.training_rows,
        )
        kept_rules = run.materialize_query(
            "kept_rules",
            t"""SELECT r.rank, r.class_id, f.conditions, f.support, f.confidence, r.gain, r.coverage
            FROM {selection.rules} AS r INNER JOIN {formatted} AS f ON r.rank = f.rank""",
        )
        default_rank = selection.rule_count + 1
        probabilities = run.materialize(
            "methods/rules/rule_probabilities",
            kept_rules=kept_rules,
            support_counts=selection.support_counts,
            unmatched=selection.unmatched,
            class_counts=data.class_counts,
            labels=data.labels,
            default_class_id=selection.default_class_id,
            default_rank=default_rank,
            count_scale=counts.effective_rows,
            word_count=mined.index.word_count,
        )
        return RulesPredictor(
            mined_rules=mined.rules,
            kept_rules=kept_rules,
            rule_conditions=run.materialize(
                "methods/rules/rule_conditions", conditions=conditions, domain=data.domain
            ),
            rule_probabilities=probabilities,
            is_ordered=not self.coverage,
            default_class_id=selection.default_class_id,
            default_rank=default_rank,
            max_conditions=self.max_conditions,
            training_rows=mined.sizes.training_rows,
            min_support_count=ceil(mined.sizes.min_support_count * counts.frequency),
        )
