"""Cross-validates several methods on the same folds. All preprocessing is fitted inside each fold."""

import time
from collections.abc import Sequence
from dataclasses import replace

from ..compiler import Relation, Sql
from ..encoding.fields import build_sort_key
from ..engines import Engine
from ..errors import InputError
from ..methods import DEFAULT_METHOD, make_method
from ..methods.base import Method
from ..pipeline import EagerRunner, create_scoring_runner
from ..pipeline.progress import track_loop
from ..scoring.actions import ActionBuilder
from ..scoring.batches import UnencodedRows, encode_in_batches
from ..scoring.metrics import split_by_class
from ..scoring.options import ActionOptions
from .columns import TrainingTable
from .encoded import encode_table
from .fit import fit_model
from .splits import describe_time_split
from .weights import count_effective_rows

_COLUMNS = ["method_index", "method", "metric", "value", "fit_seconds", "score_seconds"]


def build_comparison_query(
    engine: Engine, table: TrainingTable, methods: Sequence[Method], fold_count: int | None, seed: int
) -> Sql:
    """With a `fold_count` of None, the rows are split once, by time."""
    run = EagerRunner(engine)
    table = replace(table, fields=run.cache("fields", table.fields), raw_value_counts=None)
    folds, split = _assign_folds(run, table, fold_count, seed)
    rows = [
        (index, method.name, *metric)
        for index, method in enumerate(track_loop(methods, "method"))
        for fold in track_loop(range(1, (fold_count or 1) + 1), "fold")
        for metric in _evaluate_fold(run, table, method, folds, fold)
    ]
    metrics = run.materialize_query("fold_metrics", run.sql.select_values(_COLUMNS, rows))
    return run.render("training/comparison", fold_metrics=metrics, split=split)


def _assign_folds(
    run: EagerRunner, table: TrainingTable, fold_count: int | None, seed: int
) -> tuple[Relation, str]:
    """Each row's fold, and a description of the split."""
    if fold_count is None:
        return run.materialize("training/time_split", fields=table.fields), describe_time_split(
            table.roles.split_by
        )
    # Duplicates are detected as in the default method's fit.
    encoded = encode_table(run, table, make_method(DEFAULT_METHOD, {"seed": seed})).table
    rule = encoded.split_rule
    if rule.is_grouped:
        folds = run.materialize(
            "training/group_folds", row_groups=rule.row_groups, shuffle=encoded.shuffle, fold_count=fold_count
        )
    else:
        names = [*(attribute.field for attribute in table.attributes), "label"]
        keys = [build_sort_key(run.sql, run.sql.quote_name(name)) for name in names]
        if table.roles.weight:
            keys.append(Sql("row_weight"))
        folds = run.materialize(
            "training/folds", fields=table.fields, sort_keys=keys, fold_count=fold_count, seed=seed
        )
    if (actual_count := run.evaluate(t"SELECT count(DISTINCT fold) FROM {folds} AS f")) < fold_count:
        units = "groups" if rule.is_grouped else "labelled rows"
        raise InputError(
            f"{fold_count} folds need at least {fold_count} {units}, and there are {actual_count}"
        )
    return folds, rule.description


def _evaluate_fold(
    run: EagerRunner, table: TrainingTable, method: Method, folds: Relation, fold: int
) -> list[tuple[str, float, float, float]]:
    """Each metric's name and value, with the seconds of fitting and of scoring."""
    engine = run.engine
    with engine.open_rollback_savepoint():
        joined = t"SELECT f.* FROM {table.fields} AS f JOIN {folds} AS s ON f.row_id = s.row_id"
        training = run.materialize_query("training_rows", t"{joined} WHERE s.fold <> {fold}")
        test = run.materialize_query("test_rows", t"{joined} WHERE s.fold = {fold}")
        started_at = time.perf_counter()
        fitted = fit_model(engine, replace(table, fields=training), method, estimate=False).model
        fitted_at, scoring = time.perf_counter(), create_scoring_runner(engine)
        rows = encode_in_batches(
            engine,
            fitted,
            "evaluate",
            UnencodedRows(test, test, table.types, engine.count_rows(table.fields)),
        )
        builder = ActionBuilder(scoring, fitted, rows, ActionOptions(weight=table.roles.weight))
        metrics = engine.fetch_rows(scoring.build_query(builder.build_action("evaluate")))
        seconds = fitted_at - started_at, time.perf_counter() - fitted_at
        values = split_by_class(metrics)[0]
        if table.roles.weight:
            # The standard error of a single split needs a sample size, not a sum of weights.
            values["rows"] = count_effective_rows(run, test)
    return [(metric, value, *seconds) for metric, value in values.items()]
