"""`naive_bayes` as expressions of one row."""

from functools import partial
from typing import cast

from ...compiler import Sql
from ...methods.naive_bayes import NaiveBayesPredictor
from .scorer import ClassScores, Scorer, Targets, ValueTable

# The scale of `quantize_fine`.
_LOGIT_SCALE = 2**28


class NaiveBayesScorer(Scorer):
    def build_scores(self) -> ClassScores:
        """As methods/naive_bayes/softmax.sql."""
        sql, predictor = self.sql, cast(NaiveBayesPredictor, self.fitted.predictor)
        rows = self.fetch_table(predictor.value_logits, "value_id", "class_id", "logit")
        table = ValueTable(rows, self.class_ids, _LOGIT_SCALE)
        lookups = [
            table.build_lookup(number, self.encoder.encode(column, partial(table.get_record, number)))
            for number, column in self.columns.items()
        ]
        sums = dict(zip(self.class_ids, self.query.sum_lookups(lookups, len(self.class_ids)), strict=True))
        logits = {
            class_id: self.query.define(
                sql.render(t"{self.scale_integer(sums[class_id], 1 / _LOGIT_SCALE)}+{intercept}"), "double"
            )
            for class_id, intercept in self.fetch_table(predictor.intercepts, "class_id", "logit")
        }
        highest = self.query.define(sql.render_greatest(list(logits.values())), "double")
        # A class whose rows all have the weight 0 has no intercept.
        scores = {
            n: Sql(f"exp({sql.clamp(Sql(f'{logit}-{highest}'), 200.0)})") for n, logit in logits.items()
        }
        return self.normalize_scores([scores.get(n, sql.render_literal(0.0)) for n in self.class_ids])

    def build_reason_scores(self, targets: Targets) -> dict[int, Sql]:
        return self.build_value_reason_scores(self.fitted.predictor, targets)
