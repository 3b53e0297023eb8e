"""The commands that copy a model, or print or install SQL."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import awps_sql as awps

from . import options as shared
from .evaluation import MIN_CONFIDENCE, SQL_OPTIONS
from .options import DEFAULT_DB, Db, Name, Options, with_options
from .printing import print_message
lazy from ..macros.fit import build_install_script

_TRAINING_ROWS: Options = {
    "with_training_rows": (bool, "Include the keys, and the training rows that scoring does not need.")
}
_EXPORT_OPTIONS: Options = {
    "select": (str, "Print one SELECT that scores this table, not a script."),
    "dbt": (bool, "Write the SELECT as a dbt model that refers to that table."),
    "dialect": (
        str,
        "duckdb (the default), postgres or spark. With --select also sqlite, clickhouse, mysql, trino,"
        " bigquery or snowflake.",
    ),
    **MIN_CONFIDENCE,
    "reasons": (int, "Add a column with up to this many reasons for each row."),
    "out": (Path, "Write to this file."),
}

Action = Annotated[str, Argument(help="predict, scores, explain, evaluate, drift ...")]
Relation = Annotated[str | None, Option(help="A table, a view or a SELECT; one made-up row by default.")]
To = Annotated[str, Argument(help="A DuckDB file, which need not exist, or a PostgreSQL URL.")]
NewName = Annotated[str | None, Option(help="The copy's name; the model's own by default.")]
Replace = Annotated[bool, Option("--replace", help="Make it the next version of a model of that name there.")]
Script = Annotated[bool, Option("--script", help="Print the macros as a script for .read instead.")]


@with_options(SQL_OPTIONS)
def sql(
    name: Name, action: Action = "predict", source: Relation = None, db: Db = DEFAULT_DB, **options: Any
) -> None:
    """Print the query behind an action, ready to run in a SQL client."""
    with awps.load(name, db, read_only=True) as model:
        sys.stdout.buffer.write(model.sql(action, source, **options).encode())


@with_options(_EXPORT_OPTIONS, _TRAINING_ROWS, shared.REPLACE)
def export(name: Name, db: Db = DEFAULT_DB, **options: Any) -> None:
    """Print SQL that recreates a model elsewhere. A pattern model holds training data."""
    with awps.load(name, db, read_only=True) as model:
        text = model.export(**options)
    if "out" not in options:
        # As bytes, so that neither the locale nor the platform's line ends change it.
        sys.stdout.buffer.write(text.encode())


@with_options(_TRAINING_ROWS)
def copy(
    name: Name,
    to: To,
    db: Db = DEFAULT_DB,
    new_name: NewName = None,
    replace: Replace = False,
    **options: Any,
) -> None:
    """Copy a model to another database, of any engine. A pattern model holds training data."""
    # DuckDB cannot open one file both for reading only and for writing.
    is_same_file = os.path.exists(db) and os.path.exists(to) and os.path.samefile(db, to)
    with (
        awps.load(name, db, read_only=not is_same_file) as model,
        model.copy(to, new_name=new_name, replace=replace, **options) as copied,
    ):
        print_message(f'Copied "{name}". There it is "{copied.name}", version {copied.info["version"]}.')


def install(db: Db = DEFAULT_DB, script: Script = False) -> None:
    """Add awps_fit and the macros that use its models, to train and score from any DuckDB client."""
    if script:
        print(build_install_script(), end="")
        return
    awps.install(db)
    print_message("Installed. Try: CREATE TABLE my_model AS FROM awps_fit('my_table', 'my_target');")


COMMANDS = (sql, export, copy, install)
