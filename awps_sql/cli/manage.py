"""The commands that make, show and remove models."""

from typing import Annotated, Any

from typer import Argument, Option

import awps_sql as awps

from ..methods import DEFAULT_METHOD, METHOD_OPTIONS, METHODS
from . import options as shared
from .options import DEFAULT_DB, FILE_OPTIONS, Db, Json, Name, Options, Source, Target, with_options
from .printing import print_json, print_message, print_table
lazy from ..api import list_models
lazy from ..model import Model

_FIT_OPTIONS: Options = {
    "method": (str, f"{', '.join(METHODS)}; {DEFAULT_METHOD} by default."),
}
_KEEP_VERSIONS: Options = {
    "keep_versions": (int, "How many earlier versions to keep from now on; at first 3.")
}
_REFIT_OPTIONS: Options = {
    "if_better": (str, "Switch only if the new model wins on these labelled rows; else exit with status 3."),
    "force": (
        bool,
        "Switch even if the new model loses, does not beat the baseline, or has a new target leak.",
    ),
}
# Column -> its heading in a terminal.
_VERSION_HEADINGS = {
    "fitted_at": "fitted (UTC)",
    "source": "source",
    "training_rows": "rows",
    "estimated_accuracy": "accuracy",
    "baseline_accuracy": "baseline",
    "estimated_auc": "AUC",
    "threshold": "threshold",
}
To = Annotated[int | None, Option(help="A kept version; by default, the one that the current one replaced.")]
NewName = Annotated[str, Argument(help="Its new name.")]
OtherRows = Annotated[str | None, Argument(help="Other rows than the recorded source.")]
View = Annotated[str | None, Option(help="Show this view alone, such as bins.")]


@with_options(
    _FIT_OPTIONS, shared.REPLACE, _KEEP_VERSIONS, shared.COLUMN_OPTIONS, FILE_OPTIONS, METHOD_OPTIONS
)
def fit(name: Name, source: Source, target: Target, db: Db = DEFAULT_DB, **options: Any) -> None:
    """Learn to predict a column, and store the model in the database."""
    with awps.fit(source, target, name=name, db=db, **options) as model:
        print_summary(model)


@with_options(_REFIT_OPTIONS, _KEEP_VERSIONS, shared.TRACE)
def refit(name: Name, source: OtherRows = None, db: Db = DEFAULT_DB, **options: Any) -> None:
    """Train a new version from the recorded source and options."""
    with awps.load(name, db) as model:
        print_summary(model.refit(source, **options))


def print_summary(model: Model) -> None:
    info = model.info
    version = f", version {info['version']}" if info["version"] > 1 else ""
    print_message(
        f'Model "{info["name"]}" ({info["method"]}{version}) predicts "{info["target"]}":'
        f" {info['class_count']:,} classes, {info['attribute_count']:,} attributes,"
        f" {info['training_rows']:,} rows."
    )
    for note in model.notes:
        print_message(note)
    if info["threshold"] is not None:
        print_message(f"The saved threshold is {info['threshold']:g}.")


def show(name: Name, db: Db = DEFAULT_DB, view: View = None, json: Json = False) -> None:
    """Show a model's attributes, weights and classes."""
    with awps.load(name, db, read_only=True) as model:
        views = model.fetch_views(view)
        if json:
            print_json({"info": model.info, **views})
            return
        print_summary(model)
        for title, rows in views.items():
            print_table(rows, title.capitalize())


def models(db: Db = DEFAULT_DB, json: Json = False) -> None:
    """List the models in a database."""
    (print_json if json else print_table)(list_models(db, read_only=True))


def versions(name: Name, db: Db = DEFAULT_DB, json: Json = False) -> None:
    """List a model's versions: when each was fitted, on what, and how well."""
    with awps.load(name, db, read_only=True) as model:
        rows = model.list_versions()
    if json:
        print_json(rows)
        return
    varying_columns = [column for column in ("method", "target") if len({row[column] for row in rows}) > 1]
    headings = {
        key: title for key, title in _VERSION_HEADINGS.items() if any(r[key] is not None for r in rows)
    }
    print_table(
        [
            {"version": f"{row['version']}{' current' * row['is_current']}"}
            | {column: row[column] for column in varying_columns}
            | {title: row[column] for column, title in headings.items()}
            | {headings["fitted_at"]: row["fitted_at"][:16].replace("T", " ")}
            for row in rows
        ]
    )


def rollback(name: Name, to: To = None, db: Db = DEFAULT_DB) -> None:
    """Make an earlier version the current one."""
    with awps.load(name, db) as model:
        [previous] = (row["version"] for row in model.list_versions() if row["is_current"])
        info = model.rollback(to).info
    outcome = (
        "was current already"
        if previous == info["version"]
        else f"is current again. Version {previous} is kept"
    )
    print_message(f'Version {info["version"]} of "{info["name"]}" {outcome}.')


def upgrade(name: Name, db: Db = DEFAULT_DB) -> None:
    """Rewrite an older model in the current stored format."""
    with awps.load(name, db) as model:
        old_format = model.info["format_version"]
        new_format = model.upgrade().info["format_version"]
    if new_format != old_format:
        print_message(f'Upgraded "{name}" from format {old_format} to format {new_format}.')
    else:
        print_message(f'"{name}" is already in the current format, {new_format}.')


def rename(name: Name, new_name: NewName, db: Db = DEFAULT_DB) -> None:
    """Give a model another name, with all its versions."""
    with awps.load(name, db) as model:
        model.rename(new_name)
    print_message(f'Renamed the model "{name}" to "{new_name}".')


def drop(name: Name, db: Db = DEFAULT_DB) -> None:
    """Remove a model with all its versions, or one version such as churn@2."""
    awps.drop(name, db)
    print_message(f'Dropped the model "{name}".')


COMMANDS = (fit, show, refit, versions, rollback, upgrade, rename, drop, models)
