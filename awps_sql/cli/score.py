"""The commands that run a model over rows."""

import math
import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import awps_sql as awps

from ..methods import METHOD_OPTIONS
from ..options import pop_options, validate_number
from . import options as shared
from .evaluation import MIN_CONFIDENCE, evaluate, threshold
from .options import (
    DEFAULT_DB,
    FILE_OPTIONS,
    Db,
    Json,
    Name,
    Options,
    Source,
    Target,
    Verbatim,
    split_names,
    with_options,
)
from .printing import print_json, print_message, print_rows, print_table
lazy from ..engines import connect
lazy from ..scoring.options import ActionOptions
lazy from ..sources.files import expand_pattern

DRIFT_EXIT_STATUS = 3

_OUTPUT_OPTIONS: Options = {
    "out": (Path, "Write a .csv, .tsv, .parquet or .xlsx file."),
    "into": (str, "Write a table in the database."),
    **shared.REPLACE,
    "append": (bool, "Add only the rows whose key is not in the table yet."),
    "key": (str, "The columns that identify a row, as a,b; the model's key by default."),
    "stamp": (bool, "With --into, add model_id and scored_at, as --append does."),
}
_PREDICTION_OPTIONS: Options = {
    "top": (int, "Only the rows most likely to be positive."),
    **shared.THRESHOLD,
    **MIN_CONFIDENCE,
    "reasons": (int, "Add this many of the row's values that most raise its chance."),
    "prefix": (str, "Put this before the new columns' names."),
}
_COMPARE_OPTIONS: Options = {
    "methods": (str, "The methods, as a,b; graded,paper,pmc by default."),
    "folds": (int, "How many folds; 10 by default."),
}
# Column of `drift` -> a title that leaves room for the others.
_DRIFT_COLUMNS = {
    **{name: name for name in ("attribute", "psi", "importance", "weighted_psi")},
    "unseen_share": "unseen",
    "missing_share": "missing",
    "training_missing_share": "was_missing",
    "out_of_range_share": "out_of_range",
}

Matches = Annotated[bool, Option("--matches", help="One line a pattern, not one an attribute.")]
Limit = Annotated[float | None, Option(help="Exit with status 3 if any PSI is higher, or unknown.")]
Weighted = Annotated[
    bool, Option("--weighted", help="Hold the attributes to the limit together, weighed by importance.")
]
Rows = Annotated[str | None, Argument(help="Rows for drift and, if labelled, for metrics.")]
Page = Annotated[Path, Option(help="The page to write.")]


@with_options(_OUTPUT_OPTIONS, _PREDICTION_OPTIONS, FILE_OPTIONS)
def predict(
    name: Name, source: Source, db: Db = DEFAULT_DB, verbatim: Verbatim = False, **options: Any
) -> None:
    """Score rows: into a table, a file, or standard output."""
    output = pop_options(options, _OUTPUT_OPTIONS)
    with awps.load(name, db, read_only="into" not in output) as model:
        if (
            (destination := output.get("into") or output.get("out"))
            or "append" in output
            or "stamp" in output
        ):
            count = model.predict(source, verbatim=verbatim, **output, **options)
            skipped = f"; skipped {count.skipped:,} already scored" if "append" in output else ""
            print_message(f"Scored {count:,} row(s) into {destination}{skipped}.")
            return
        action_options = ActionOptions(**pop_options(options, _PREDICTION_OPTIONS))
        query_context = model.open_query("predict", source, options, action_options)
        key, added = model.info["recipe"]["roles"]["key"], len(action_options.get_output_names(model.fitted))
        print_rows(model.engine, query_context, verbatim=verbatim, keep_last=added, key=[key] if key else [])


@with_options(FILE_OPTIONS)
def explain(
    name: Name,
    source: Source,
    db: Db = DEFAULT_DB,
    matches: Matches = False,
    verbatim: Verbatim = False,
    **files: Any,
) -> None:
    """Show what decided each row."""
    with awps.load(name, db, read_only=True) as model:
        query_context = model.open_query("matches" if matches else "explain", source, files)
        print_rows(model.engine, query_context, verbatim=verbatim)


@with_options(FILE_OPTIONS)
def contributions(
    name: Name, source: Source, db: Db = DEFAULT_DB, verbatim: Verbatim = False, **files: Any
) -> None:
    """Show what each attribute adds to each row's score for each class."""
    with awps.load(name, db, read_only=True) as model:
        print_rows(model.engine, model.open_query("contributions", source, files), verbatim=verbatim)


@with_options(_COMPARE_OPTIONS, shared.COLUMN_OPTIONS, FILE_OPTIONS, METHOD_OPTIONS)
def compare(source: Source, target: Target, db: Db = DEFAULT_DB, json: Json = False, **options: Any) -> None:
    """Cross-validate several methods on the same folds."""
    if "methods" in options:
        options["methods"] = [method.strip() for method in split_names([options["methods"]])]
    path = Path(os.path.expanduser(source))
    is_file = source == "-" or os.path.exists(path) or bool(expand_pattern(path))
    has_no_db = db == DEFAULT_DB and not os.path.exists(db)
    engine = connect(None if is_file or has_no_db else db, read_only=True)
    table = awps.compare(source, target, db=engine, **options)
    engine.close()
    (print_json if json else print_table)(table.astype(object).where(table.notna(), None).to_dict("records"))


@with_options(FILE_OPTIONS)
def drift(
    name: Name,
    source: Source,
    db: Db = DEFAULT_DB,
    fail_above: Limit = None,
    weighted: Weighted = False,
    json: Json = False,
    **files: Any,
) -> None:
    """Show how far the predictions and each attribute have moved from training."""
    if fail_above is not None:
        validate_number("--fail-above", fail_above, 0, 1000)
    elif weighted:
        raise awps.OptionError("--weighted needs --fail-above")
    with awps.load(name, db, read_only=True) as model:
        has_histogram = bool(model.fitted.metadata.prediction_histogram)
        results = model.fetch_actions(
            source, ["drift", *["prediction_drift"] * (has_histogram and not json)], **files
        )
    if not (rows := results["drift"]):
        raise awps.InputError("there is nothing to measure drift on")
    psi_by_name = {row["attribute"]: row["psi"] for row in rows}
    if json:
        print_json(rows)
    else:
        _print_drift(rows, results.get("prediction_drift"))
    if weighted:
        psi_by_name = {row["attribute"]: row["psi"] for row in rows if row["is_prediction"]}
        psi_by_name["the attributes, weighed by importance"] = _sum_weighted_psi(rows)
    if fail_above is None:
        return
    # Written so that NaN fails.
    if drifted := [name for name, psi in psi_by_name.items() if psi is None or not psi <= fail_above]:
        print_message(f"PSI is above {fail_above}, or unknown, for: {', '.join(drifted)}", to_stderr=True)
        raise Exit(DRIFT_EXIT_STATUS)


def _print_drift(rows: list[dict[str, Any]], predictions: list[dict[str, Any]] | None) -> None:
    print_table([{title: row.get(name) for name, title in _DRIFT_COLUMNS.items()} for row in rows])
    print_message(f"\nWeighed by importance, the attributes' PSI is {_sum_weighted_psi(rows):.4f}.")
    if predictions:
        print_table(predictions, "Predictions")
    else:
        print_message(
            "The predictions are not compared: that needs a new fit which holds out 50 rows or more."
        )


def _sum_weighted_psi(rows: list[dict[str, Any]]) -> float:
    parts = (row.get("weighted_psi") for row in rows if not row.get("is_prediction"))
    return sum(math.nan if part is None else part for part in parts)


@with_options(shared.REPLACE, FILE_OPTIONS)
def report(
    name: Name, source: Rows = None, db: Db = DEFAULT_DB, out: Page = Path("report.html"), **options: Any
) -> None:
    """Write one self-contained HTML page about a model."""
    with awps.load(name, db, read_only=True) as model:
        model.report(source, out=out, **options)
    print_message(f"Wrote {out}.")


COMMANDS = (predict, evaluate, threshold, compare, explain, contributions, drift, report)
