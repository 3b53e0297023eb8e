"""Arguments and options that several commands share."""

import csv
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from typer import Argument, Option

Name = Annotated[str, Argument(help="The model's name.")]
Source = Annotated[
    str, Argument(help="A table, a view, a SELECT, a file, a pattern of files, a directory, or - for a pipe.")
]
Db = Annotated[str, Option(envvar="AWPS_DB", help="A DuckDB file, or a postgresql:// URL.")]
Target = Annotated[str, Option(help="The column to predict.")]
Verbatim = Annotated[
    bool, Option("--verbatim", help="In CSV, do not escape text that a spreadsheet would run.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

DEFAULT_DB = "awps.duckdb"

# Name -> type and help, of options that a command passes on to the Python argument of the same name.
Options = Mapping[str, tuple[Any, str]]
Command = Callable[..., None]

REPLACE: Options = {"replace": (bool, "Replace what already exists.")}
THRESHOLD: Options = {"threshold": (float, "Predict the positive class from this probability on.")}
TRACE: Options = {"trace": (str, "Write every statement that runs, with its stage and time, to this file.")}
FILE_OPTIONS: Options = {
    "encoding": (str, "A text file's encoding, if not UTF-8."),
    "decimal": (str, "point or comma, where numbers in text could be either."),
    "dates": (str, "dmy or mdy, where dates in text could be either."),
    "missing": (list[str], 'The texts that mean no value, such as NA,-999; "" for none. Inferred in a file.'),
    "sheet": (str, "The sheet of a workbook."),
    **TRACE,
}
COLUMN_OPTIONS: Options = {
    "key": (str, "The column that identifies a row. It is not learned from."),
    "positive": (str, "The class to rank rows by. Of two, it is yes, true or 1, or else the rarer."),
    "exclude": (list[str], "Columns to leave out."),
    "include": (list[str], "Columns to keep although they seem only to identify rows."),
    "categorical": (list[str], "Columns whose numbers or dates are codes."),
    "text": (list[str], "Columns of free text, to be read by their words."),
    "weight": (str, "The column that says how many rows each one counts for."),
    "group": (str, "Hold out whole groups of this column, such as all of a customer's rows."),
    "split_by": (str, "Hold out the latest rows by this column."),
    "as_of": (str, "The column with the time of each prediction. The latest rows are held out."),
    "events": (list[str], "A table with many rows per key. Only those from before --as-of count."),
    "lookup": (list[str], "A table with one row per key."),
    "details": (list[str], "A table of rows that belong to an event, such as the lines of an order."),
    "case": (str, "keep or ignore: whether A and a are two labels or categories, or one."),
}
_METAVARS = {"events": "TABLE:KEY:TIME", "lookup": "TABLE:KEY", "details": "TABLE:KEY:EVENT_TABLE"}


def with_options(*groups: Options) -> Callable[[Command], Command]:
    """Adds groups of options to a command, which receives those that were given as its `**options`."""
    added = [_build_parameter(name, *option) for group in groups for name, option in group.items()]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            for name in (option.name for option in added):
                if (value := arguments.pop(name, None)) is not None:
                    arguments[name] = split_names(value) if isinstance(value, list) else value
            command(**arguments)

        *declared, _ = inspect.signature(command, eval_str=True).parameters.values()
        run.__signature__ = inspect.Signature([*declared, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*declared, *added)}
        return run

    return decorate


def _build_parameter(name: str, value_type: Any, help_text: str) -> inspect.Parameter:
    # A flag that names itself gets no --no- variant.
    flags = [f"--{name.replace('_', '-')}"] * (value_type is bool)
    metavar = _METAVARS.get(name, "<a,b>") if value_type == list[str] else None
    option = Option(*flags, help=help_text, metavar=metavar)
    annotation = Annotated[value_type | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def split_names(lists: list[str]) -> list[str]:
    """Names given as a,b or one at a time. A name with a comma in it goes in double quotes."""
    return [name for row in csv.reader(lists) for name in row if name.strip()]
