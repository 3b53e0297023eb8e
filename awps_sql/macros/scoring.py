"""`awps_predict` and the other macros that use a model of `awps_fit`. Each holds both methods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..compiler import Dialect, Relation, Sql
from ..deploy.duckdb_macros import build_macro_options
from ..pipeline import Deferred, QueryRunner, Runner, is_equal
from ..scoring.actions import ActionBuilder
from ..scoring.fitted import FittedModel
from ..scoring.predictions import attach_input
from ..scoring.rows import Rows
from ..training.any_table import MacroInput, encode_for_scoring, open_input
from .model_row import ModelRow, open_model_row

_ACTIONS = ("predict", "predict_reasons", "scores", "explain", "contributions", "evaluate")


@dataclass(frozen=True)
class _UnpivotedRows(Rows):
    """Rows whose `encoded` already has a row per cell."""

    def build_codes(
        self, run: Runner, *, with_raw_values: bool = False, encoded: Relation | None = None
    ) -> Relation:
        return run.cache("codes", self.encoded) if with_raw_values else self.encoded


def build_scoring_macros(sql: Dialect, prototypes: Sequence[FittedModel]) -> Iterator[Sql]:
    """`prototypes` are the models of the fit's query, which show what a row holds."""
    for action in _ACTIONS:
        run = QueryRunner(sql)
        source, row = open_input(run), open_model_row(run)
        query = run.union_by_name([_build_result(run, source, row, model, action) for model in prototypes])
        if action.startswith("predict"):
            predictions = run.inline(
                "engines/duckdb/fit_macros/named_predictions",
                predictions=run.inline_query("predictions", query),
                model_row=row.relation,
                column_names=source.column_names,
            )
            query = attach_input(
                run, source.rows, predictions, Sql(sql.input_columns), Sql("a.* EXCLUDE (row_id)")
            )
        parameters = [Sql("model"), Sql("source"), *build_macro_options(sql, action, 1, omit=("prefix",))[0]]
        name, body = Sql("awps_" + action), run.build_query(query)
        yield sql.render(t"CREATE OR REPLACE MACRO {name}({parameters}) AS TABLE\n{body}")


def _build_result(
    run: QueryRunner, source: MacroInput, row: ModelRow, prototype: FittedModel, action: str
) -> Relation:
    """One method's result, which has no rows if the model is of the other."""
    is_enabled, model = is_equal(row.method_name, prototype.method.name), row.read_model(run, prototype)
    thresholds, positive_id = model.predictor.get_sub_bin_thresholds(), model.summary.positive_id
    derived = row.derived_attributes if model.method.derives_attributes else None
    codes = encode_for_scoring(
        run, source, model.summary, row.dates, derived, thresholds, is_enabled, row.allows_later_dates
    )
    if action == "contributions":
        # It lists every attribute that has codes, and a stored model encodes only the selected ones.
        selected_ids = t"SELECT w.attribute_id FROM {model.views['weights']} AS w WHERE w.selected"
        codes = run.filter_rows(codes, run.sql.render(t"attribute_id IN ({selected_ids})"))
    labels = run.materialize(
        "engines/duckdb/fit_macros/input_labels",
        input=source.rows,
        column_names=source.column_names,
        model_row=row.relation,
        is_enabled=is_enabled,
    )
    # The method that the model lacks has no positive class, and no rows either.
    _, options = build_macro_options(
        run.sql, action, Deferred(run.sql.render(t"coalesce({positive_id}, 1)")), omit=("prefix",)
    )
    builder = ActionBuilder(run, model, _UnpivotedRows(source.rows, labels, codes, []), options)
    if not action.startswith("predict"):
        return run.restrict(is_enabled, run.inline_query(action, builder.build_action(action)))
    probability = t"CASE WHEN {positive_id} > 0 THEN positive_probability END AS positive_probability"
    return run.inline_query(
        "predictions", run.sql.render(t"SELECT * REPLACE ({probability}) FROM {builder.predictions}")
    )
