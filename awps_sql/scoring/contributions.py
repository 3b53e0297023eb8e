"""Each attribute's part in a prediction: the action `contributions`, and the `reasons` that it ranks."""

from typing import Any

from ..compiler import Relation, Sql
from ..encoding.datasets import DataSummary
from ..methods.text.model import select_empty_text_rows
from ..pipeline import Runner
from .fitted import FittedModel
from .rows import Rows


def build_contributions(run: Runner, fitted: FittedModel, rows: Rows) -> Sql:
    if not fitted.predictor.has_contributions:
        return _build_refusal(run, fitted.method.name, rows.encoded)
    sums = rows.map_codes(run, lambda run, codes: _sum_by_attribute(run, fitted, codes), with_raw_values=True)
    return run.render(
        "predict/contributions",
        attribute_contributions=sums,
        kinds=fitted.summary.kinds,
        labels=fitted.summary.labels,
    )


def attach_reasons(
    run: Runner, fitted: FittedModel, codes: Relation, predictions: Relation, targets: Relation, count: Any
) -> Relation:
    """`targets` has the class to explain for each row."""
    top_reasons = run.inline(
        "predict/top_reasons",
        codes=codes,
        kinds=fitted.summary.kinds,
        row_contributions=fitted.predictor.build_reason_scores(run, fitted.summary, codes, targets),
        term_contributions=_build_term_contributions(run, fitted, codes, targets),
        reason_count=count,
    )
    top_reasons = _attach_own_values(run, fitted.summary, top_reasons)
    return run.inline("predict/reasons", predictions=predictions, top_reasons=top_reasons)


def select_row_values(run: Runner, summary: DataSummary, codes: Relation) -> Relation:
    return run.inline("predict/row_values", own_values=_attach_own_values(run, summary, codes))


def _attach_own_values(run: Runner, summary: DataSummary, cells: Relation) -> Relation:
    parsed = run.materialize("predict/parsed_values", cells=cells, domain=summary.domain, kinds=summary.kinds)
    return run.inline("predict/own_values", parsed_values=parsed)


def _sum_by_attribute(run: Runner, fitted: FittedModel, codes: Relation) -> Relation:
    summary = fitted.summary
    targets = run.materialize_query(
        "targets",
        t"""SELECT r.row_id, l.class_id
        FROM (SELECT DISTINCT c.row_id FROM {codes} AS c) AS r CROSS JOIN {summary.labels} AS l""",
    )
    return run.inline(
        "predict/attribute_contributions",
        row_contributions=fitted.predictor.build_contributions(run, summary, codes, targets),
        term_contributions=_build_term_contributions(run, fitted, codes, targets),
        own_values=_attach_own_values(run, summary, codes),
        labels=summary.labels,
    )


def _build_term_contributions(
    run: Runner, fitted: FittedModel, codes: Relation, targets: Relation
) -> Relation:
    text = fitted.predictor.get_text_model()
    return (
        text.build_contributions(run, fitted.summary, codes, targets) if text else select_empty_text_rows(run)
    )


def _build_refusal(run: Runner, method_name: str, encoded: Relation) -> Sql:
    """A query that fails if there is a row to score, since a model stores a macro for every action."""
    message = (
        f'method "{method_name}" has no contributions, as its scores are not a sum over attributes:'
        " use explain, or fit with the default method"
    )
    return run.sql.translate(
        t"""SELECT min(e.row_id) AS row_id FROM {encoded} AS e
        HAVING CASE WHEN count(*) > 0 THEN raise_input_error({message}) END = 0"""
    )
