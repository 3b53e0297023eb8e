"""From class scores to the result of `predict`: the predicted class, its confidence and its reasons."""

from collections.abc import Iterable
from typing import Any

from ..compiler import Dialect, Relation, Sql
from ..encoding.datasets import DataSummary
from ..pipeline import Runner
from .contributions import attach_reasons
from .fitted import FittedModel
from .options import ActionOptions


def select_predicted_classes(
    run: Runner, summary: DataSummary, class_scores: Relation, threshold: Any
) -> Relation:
    return run.materialize(
        "predict/predicted_classes",
        class_scores=class_scores,
        positive_id=summary.positive_id,
        threshold=threshold,
    )


def select_predictions(
    run: Runner,
    summary: DataSummary,
    class_scores: Relation,
    predicted_classes: Relation,
    output_columns: Iterable[str] = (),
) -> Relation:
    return run.inline(
        "predict/predictions",
        class_scores=class_scores,
        predicted_classes=predicted_classes,
        labels=summary.labels,
        extra_columns=[Sql("p.positive_probability"), *(run.sql.quote_name("s", c) for c in output_columns)],
    )


def predict_from_codes(run: Runner, fitted: FittedModel, codes: Relation, options: ActionOptions) -> Relation:
    summary, predictor = fitted.summary, fitted.predictor
    scores = predictor.build_scores(run, summary, codes)
    classes = select_predicted_classes(run, summary, scores, options.get_threshold(run.sql, fitted))
    predictions = select_predictions(run, summary, scores, classes, predictor.output_columns)
    predictions = _apply_min_confidence(run, fitted, predictions, options, "row_id")
    if not options.reasons:
        return predictions
    # Reasons explain the positive class, or else the predicted one.
    class_id = t"coalesce(nullif({summary.positive_id}, 0), p.class_id)"
    targets = run.inline_query("targets", t"SELECT p.row_id, {class_id} AS class_id FROM {classes} AS p")
    return attach_reasons(run, fitted, codes, predictions, targets, options.reasons)


def predict_by_projection(
    run: Runner, fitted: FittedModel, wide_codes: Relation, options: ActionOptions, key_column: str
) -> Relation:
    """`predict_from_codes` for a predictor that `can_project`, with no aggregation and no reasons."""
    sql, summary = run.sql, fitted.summary
    probabilities = fitted.build_probabilities(run, wide_codes, key_column)
    labels = (run.materialize_query if sql.materializes_small_joins else run.inline_query)(
        "label_list", t"SELECT aggregate_array(l.class, l.class_id) AS classes FROM {summary.labels} AS l"
    )
    probabilities, arrays = sql.join_lookup_arrays(probabilities, labels, ["classes"])
    predictions = run.inline(
        "predict/projected_predictions",
        probabilities=probabilities,
        classes=arrays["classes"],
        class_count=summary.class_count,
        positive_id=summary.positive_id,
        threshold=options.get_threshold(sql, fitted),
        passthrough_columns=_list_passthrough_columns(sql, fitted, key_column),
    )
    return _apply_min_confidence(run, fitted, predictions, options, key_column)


def attach_input(
    run: Runner,
    input_rows: Relation,
    predictions: Relation,
    input_columns: Sql | None,
    output_columns: Any,
    top: Any = None,
) -> Sql:
    """The `input_columns` of the numbered rows `i`, then the `output_columns` of the predictions `a`.

    The rows are in input order, or with `top` by descending probability.
    """
    if input_columns is None:
        select = t"SELECT a.row_id AS awps_row_id, {output_columns}\nFROM {predictions} AS a"
    elif run.sql.dialect == "duckdb" and not top:
        return run.render(
            "engines/duckdb/positional_output",
            input=input_rows,
            predictions=predictions,
            input_columns=input_columns,
            output_columns=output_columns,
        )
    else:
        joined = t"{input_rows} AS i\nINNER JOIN {predictions} AS a ON i.awps_row_id = a.row_id"
        select = t"SELECT {input_columns}, {output_columns}\nFROM {joined}"
    ordering = t"a.positive_probability DESC, a.row_id ASC LIMIT {top}" if top else t"a.row_id ASC"
    return run.sql.render(t"{select}\nORDER BY {ordering}")


def _apply_min_confidence(
    run: Runner, fitted: FittedModel, predictions: Relation, options: ActionOptions, key_column: str
) -> Relation:
    if options.min_confidence is None:
        return predictions
    return run.inline(
        "predict/confident_predictions",
        predictions=predictions,
        min_confidence=options.min_confidence,
        threshold=options.get_threshold(run.sql, fitted),
        passthrough_columns=_list_passthrough_columns(run.sql, fitted, key_column),
    )


def _list_passthrough_columns(sql: Dialect, fitted: FittedModel, key_column: str) -> list[Sql]:
    return list(map(sql.quote_name, (key_column, "positive_probability", *fitted.predictor.output_columns)))
