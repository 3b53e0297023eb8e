"""`awps features`: what a model computes from its related tables."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import awps_sql as awps

from . import options as shared
from .options import DEFAULT_DB, FILE_OPTIONS, Db, Json, Name, Options, Verbatim, with_options
from .printing import print_json, print_message, print_rows, print_table

_OUTPUT_OPTIONS: Options = {
    "out": (Path, "Write a .csv, .tsv, .parquet or .xlsx file."),
    "into": (str, "Write a table in the database."),
}
Rows = Annotated[str | None, Argument(help="Rows with the keys and the as-of column.")]


@with_options(_OUTPUT_OPTIONS, shared.REPLACE, FILE_OPTIONS)
def features(
    name: Name,
    source: Rows = None,
    db: Db = DEFAULT_DB,
    json: Json = False,
    verbatim: Verbatim = False,
    **options: Any,
) -> None:
    """List a model's features from related tables, or compute them for some rows."""
    if json and source is not None:
        raise awps.OptionError("--json prints the list of features, and takes no source")
    with awps.load(name, db, read_only="into" not in options) as model:
        if destination := options.get("into") or options.get("out"):
            row_count = model.features(source, verbatim=verbatim, **options)
            print_message(f"Wrote the features of {row_count:,} row(s) into {destination}.")
        elif source is None:
            (print_json if json else print_table)(model.list_features())
        else:
            options.pop("replace", None)
            print_rows(model.engine, model.open_query("features", source, options), verbatim=verbatim)
