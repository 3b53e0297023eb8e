"""`predict` as one SELECT of expressions over each input row."""

from datetime import date
from decimal import Decimal
from typing import Any

from ...compiler import Relation, Sql
from ...pipeline import EagerRunner, require_value
from ...scoring.fitted import FittedModel
from ...scoring.options import ActionOptions
from .bins import BinEncoder
from .dialect import PortableDialect
from .graded import GradedScorer
from .naive_bayes import NaiveBayesScorer
from .query import RowQuery
from .reasons import ReasonBuilder
from .rules import RulesScorer
from .scorer import Scorer, Targets
from .support import validate_model, validate_size
from .tree import TreeScorer

_SCORERS: dict[str, type[Scorer]] = {
    "graded": GradedScorer,
    "naive_bayes": NaiveBayesScorer,
    "rules": RulesScorer,
    "tree": TreeScorer,
}


def build_portable_select(
    run: EagerRunner, sql: PortableDialect, fitted: FittedModel, source: Relation, options: ActionOptions
) -> Sql:
    """The columns of `source`, then the class, the confidence, and any positive probability and reasons."""
    validate_model(sql, fitted)
    query, has_reasons = RowQuery(sql), bool(options.reasons)
    encoder = BinEncoder(run, fitted, query, keeps_all_codes=has_reasons)
    columns = _build_predictions(_SCORERS[fitted.method.name](run, fitted, query, encoder), options)
    names = options.get_output_names(fitted)
    outputs = {names[column]: expression for column, expression in columns.items()}
    layers = query.list_layers(outputs)
    text = sql.build_select(source, layers, outputs)
    validate_size(sql, fitted, layers, text, has_reasons=has_reasons)
    return text


def _build_predictions(scorer: Scorer, options: ActionOptions) -> dict[str, Sql]:
    """As predict/projected_predictions.sql and confident_predictions.sql."""
    sql, define, class_ids = scorer.sql, scorer.query.define, scorer.class_ids
    positive_id, threshold = require_value(scorer.summary.positive_id), scorer.fitted.saved_threshold
    probabilities, ranking_scores = (dict(zip(class_ids, x, strict=True)) for x in scorer.build_scores())

    def select_by_class(values: dict[int, Any]) -> Sql:
        *branches, (_, last) = ((Sql(f"{class_id}={n}"), value) for n, value in values.items())
        return sql.render_case(branches, last)

    def round_probability(probability: Sql) -> Sql:
        return define(sql.render(t"floor({probability} * {1e12} + 0.5) / {1e12}"), "double")

    columns, winners = {}, []
    if positive_id:
        columns["positive_probability"] = round_probability(probabilities[positive_id])
    if threshold:
        winners.append((sql.render(t"{columns['positive_probability']} >= {threshold}"), positive_id))
        del ranking_scores[positive_id]
    reaches_threshold = [test for test, _ in winners]
    top_score = define(sql.render_greatest([*ranking_scores.values(), 0]), "double")
    winners += [(Sql(f"{score}={top_score}"), n) for n, score in ranking_scores.items()]
    class_id = define(sql.render_case(winners[:-1], winners[-1][1]), "integer")

    labels = scorer.fetch_table(scorer.summary.labels, "class_id", "class", "raw_value")
    label = select_by_class({n: _convert_label(value, text) for n, value, text in labels})
    confidence = round_probability(select_by_class(probabilities))
    if options.min_confidence:
        tests = [sql.render(t"{confidence} >= {options.min_confidence}"), *reaches_threshold]
        label = sql.choose(Sql(" OR ".join(tests)), label, None)
    if options.reasons:
        # Reasons explain the positive class, or else the predicted one.
        targets = (
            Targets([positive_id], Sql("0")) if positive_id else Targets(class_ids, Sql(f"{class_id}-1"))
        )
        columns["reasons"] = ReasonBuilder(scorer).build_reasons(
            scorer.build_reason_scores(targets), options.reasons
        )
    return {"class": label, "confidence": confidence} | columns


def _convert_label(value: Any, text: str) -> Any:
    """A label of a type that some engine has no literal for, such as a UUID or a timestamp, becomes text."""
    return value if type(value) in (str, bool, int, float, Decimal, date) else text
