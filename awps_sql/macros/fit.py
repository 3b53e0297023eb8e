"""`awps_fit`: the fit of `graded` or `paper`, compiled into one macro.

A macro cannot write, so its model is one row. Nor can it choose its query by its data, so it holds both
methods, and gives no rows to the one that is not selected.
"""

from dataclasses import replace
from typing import cast

from ..compiler import DIALECTS, Dialect, Sql
from ..errors import InputError
from ..methods.boosting.fit import MAX_ROUNDS
from ..methods.fit_plan import FitPlan
from ..methods.graded.method import Graded
from ..methods.graded.predictor import GradedPredictor
from ..methods.paper import MACRO_WORD_COUNT, Paper, PaperPredictor
from ..pipeline import Deferred, QueryRunner, is_equal, is_less, raise_if
from ..pipeline.views import ViewBuilder
from ..scoring.fitted import FittedModel
from ..store.format import FORMAT_VERSION
from ..training.any_table import (
    ID_AND_LABEL,
    derive_profiled_attributes,
    encode_profiled_table,
    open_input,
    profile_table,
)
from .model_row import pack_model_row
from .scoring import build_scoring_macros

_METHODS = (Graded(vote=Deferred("vote"), rounds=Deferred("rounds")), Paper())


def build_install_statements() -> list[Sql]:
    sql = DIALECTS["duckdb"]()
    query, models = _build_fit_query(sql)
    fit = sql.render_stage("engines/duckdb/fit_macros/awps_fit", query=query, default_rounds=Graded().rounds)
    return [fit, *build_scoring_macros(sql, models)]


def build_install_script() -> str:
    return "".join(f"{statement};\n\n" for statement in build_install_statements())


def _build_fit_query(sql: Dialect) -> tuple[Sql, list[FittedModel]]:
    run, models = QueryRunner(sql), []
    source = open_input(run)
    profiled = profile_table(run, source, _METHODS[0], max_rounds=MAX_ROUNDS)
    for method in _METHODS:
        table, domain = encode_profiled_table(
            run, profiled, method, is_equal(Deferred("method"), method.name)
        )
        plan = FitPlan(run, table, method.max_validation_rows, method.min_rows_to_skip_refit)
        if method.derives_attributes:
            table, derived = derive_profiled_attributes(run, profiled, domain, plan, method.get_binning())
            plan = replace(plan, table=table)
        predictor = method.fit_and_validate(run, plan, validate=None)
        if isinstance(predictor, GradedPredictor):
            # No macro reads the importances, and only a vote reads the patterns.
            patterns = run.restrict(
                is_less(0, predictor.vote and predictor.vote.weight), predictor.index.patterns
            )
            predictor = replace(
                predictor, importances=None, index=replace(predictor.index, patterns=patterns)
            )
        models.append(FittedModel.create(ViewBuilder.create_inline(run), method, plan.final_data, predictor))
    is_too_wide = is_less(MACRO_WORD_COUNT, cast(PaperPredictor, models[1].predictor).required_word_count)
    error = InputError("the table is too wide for awps_fit with the method paper: fit with the awps command")
    row = run.render(
        "engines/duckdb/fit_macros/model",
        input=source.rows,
        id_and_label=ID_AND_LABEL,
        is_valid=raise_if(is_too_wide, error),
        format_version=FORMAT_VERSION,
        model_columns=pack_model_row(run, models, profiled.dates, derived),
    )
    return run.build_query(row), models
