"""The one builder of every action. Its callers differ only in how they read and encode the rows."""

from dataclasses import replace
from functools import cached_property
from typing import Any, cast

from ..compiler import Relation, Sql
from ..encoding.attribute import DATE_PARTS, list_attribute_ids
from ..encoding.encoder import unpivot_texts
from ..pipeline import Runner, require_value
from .action_table import ACTIONS, Action, Option, get_action, list_action_names
from .contributions import build_contributions, select_row_values
from .fitted import FittedModel
from .metric_queries import MetricQueryBuilder
from .monitoring import compare_histograms
from .options import ActionOptions
from .predictions import (
    attach_input,
    predict_by_projection,
    predict_from_codes,
    select_predicted_classes,
)
from .rows import Rows, list_encoded_columns

__all__ = ["ACTIONS", "Action", "ActionBuilder", "ActionOptions", "Option", "Rows"]
__all__ += ["get_action", "list_action_names"]


class ActionBuilder:
    """Builds the final SELECT of each action. Several actions of one builder share their common stages."""

    def __init__(self, run: Runner, fitted: FittedModel, rows: Rows, options: ActionOptions) -> None:
        self.run, self.rows, self.options = run, rows, options
        self.fitted, self.predictor, self.summary = fitted, fitted.predictor, fitted.summary

    def build_action(self, name: str) -> Sql:
        """Any action but `against`, which needs a second model: see `against.build_differences`."""
        if get_action(name).needs_labels:
            return getattr(self.metrics, f"build_{name}")()
        if build := getattr(self, f"_build_{name}", None):
            return build()
        return self.predictor.build_action(self.run, self.summary, self.rows.build_codes(self.run), name)

    @cached_property
    def predictions(self) -> Relation:
        """One row per input row."""
        run, fitted, rows, options = self.run, self.fitted, self.rows, self.options
        if self._projects and not options.reasons:
            return predict_by_projection(run, fitted, rows.select_wide_codes(run), options, rows.key_column)
        return rows.map_codes(
            run,
            lambda run, codes: predict_from_codes(run, fitted, codes, options),
            with_raw_values=bool(options.reasons),
        )

    @cached_property
    def metrics(self) -> MetricQueryBuilder:
        return MetricQueryBuilder(
            self.run, self.fitted, self.options, self.rows.fields, self._class_scores, self._predicted_classes
        )

    def name_predictions(self) -> tuple[Relation, Any]:
        """The predictions `a`, and the select list that gives their columns the output names."""
        sql, names = self.run.sql, self.options.get_output_names(self.fitted)
        columns = {self.options.prefix + name: sql.quote_name("a", column) for column, name in names.items()}
        return self.predictions, sql.alias_columns(columns)

    @property
    def _projects(self) -> bool:
        return self.predictor.can_project and not self.rows.is_small

    def _build_predict(self) -> Sql:
        rows, (predictions, columns) = self.rows, self.name_predictions()
        if rows.key_column != "row_id":
            return self.run.sql.render(t"SELECT {rows.input_columns}, {columns}\nFROM {predictions} AS a")
        return attach_input(self.run, rows.input, predictions, rows.input_columns, columns, self.options.top)

    def _build_scores(self) -> Sql:
        columns = [self.run.sql.quote_name("s", column) for column in self.predictor.output_columns]
        return self.run.render(
            "predict/scores",
            class_scores=self._class_scores,
            predicted_classes=self._predicted_classes,
            labels=self.summary.labels,
            extra_columns=[Sql("l.class_id = p.class_id AS is_predicted"), *columns],
        )

    def _build_matches(self) -> Sql:
        matches = self.predictor.build_matches(self.run, self.summary, self.rows.build_codes(self.run))
        return self.run.render(
            "predict/matches",
            neighbors=matches.neighbors,
            pattern_values=matches.pattern_values,
            pattern_keys=matches.pattern_keys,
            patterns=matches.patterns,
            kinds=self.summary.kinds,
            labels=self.summary.labels,
            weights=self.fitted.views["weights"],
        )

    def _build_explain(self) -> Sql:
        run, codes = self.run, self.rows.build_codes(self.run, with_raw_values=True)
        row_values = select_row_values(run, self.summary, codes)
        return run.sql.select_all(self.predictor.build_explanation(run, self.summary, codes, row_values))

    def _build_contributions(self) -> Sql:
        return build_contributions(self.run, self.fitted, self.rows)

    def _build_drift(self) -> Sql:
        run, fitted, summary = self.run, self.fitted, self.summary
        counts, value_counts = summary.counts, self.rows.count_values(run)
        if text := self.predictor.get_text_model():
            texts = unpivot_texts(run, self.rows.encoded, cast(list[int], text.attribute_ids))
            counts, value_counts = text.count_terms(run, texts, counts, value_counts, summary.domain)
        importances = self.predictor.build_importances(run, summary, fitted.views["weights"])
        value_counts = run.cache("value_counts", value_counts)
        drift = run.inline(
            "evaluate/attribute_drift",
            counts=counts,
            value_counts=value_counts,
            domain=summary.domain,
            kinds=summary.kinds,
            stale_dates=run.inline(
                "evaluate/stale_dates",
                importances=importances,
                kinds=summary.kinds,
                value_counts=value_counts,
            ),
            calendar_attribute_ids=list_attribute_ids(fitted.attributes, *set(DATE_PARTS) - {"hour"}) or [0],
        )
        has_histogram = fitted.metadata.prediction_histogram
        return run.render(
            "evaluate/drift",
            attribute_drift=drift,
            shifts=self._prediction_shifts if has_histogram else compare_histograms(run, fitted, None),
            importances=importances,
        )

    def _build_prediction_drift(self) -> Sql:
        shifts = self._prediction_shifts
        return self.run.render("evaluate/predictions/drift", shifts=shifts, labels=self.summary.labels)

    @cached_property
    def _prediction_shifts(self) -> Relation:
        # Drift also encodes the attributes that scoring must not read.
        rows = replace(self.rows, columns=list_encoded_columns(self.fitted, "predict"))
        predictions = ActionBuilder(self.run, self.fitted, rows, ActionOptions()).predictions
        return compare_histograms(self.run, self.fitted, predictions)

    @cached_property
    def _class_scores(self) -> Relation:
        run, sql, predictor = self.run, self.run.sql, self.predictor
        if not self._projects:
            return self.rows.map_codes(
                run, lambda run, codes: predictor.build_scores(run, self.summary, codes)
            )
        probabilities = self.fitted.build_probabilities(run, self.rows.select_wide_codes(run))
        indexes = range(require_value(self.summary.class_count))
        classes = [[index + 1, sql.quote_name(f"probability_{index}")] for index in indexes]
        columns = list(map(sql.quote_name, ("row_id", *predictor.output_columns)))
        rows = (
            t"SELECT {columns}, {sql.unpivot(['class_id', 'probability'], classes)} FROM {probabilities} AS p"
        )
        return run.materialize_query(
            "class_scores",
            t"SELECT s.*, floor(1e9 * s.probability + 0.5) AS ranking_score FROM ({rows}) AS s",
        )

    @cached_property
    def _predicted_classes(self) -> Relation:
        threshold = self.options.get_threshold(self.run.sql, self.fitted)
        return select_predicted_classes(self.run, self.summary, self._class_scores, threshold)
