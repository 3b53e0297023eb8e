"""The `awps` command. Commands import the library only when they run, so `--help` is instant."""

import os
import sys
import warnings
from typing import Annotated
lazy from importlib.metadata import version

import typer

from ..errors import AwpsError, AwpsWarning
from . import demo, features, manage, score, transfer
from .help import Command, Commands
from .printing import print_message

app = typer.Typer(
    help="Train a classifier and score tables inside your database, in plain SQL.",
    cls=Commands,
    epilog="New here? Run awps demo. For a command's options, run awps COMMAND --help.",
    context_settings={"max_content_width": 100},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (demo.demo, *manage.COMMANDS, *score.COMMANDS, features.features, *transfer.COMMANDS):
    app.command(cls=Command)(command)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"awps-sql {version('awps-sql')}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the release and exit.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    pass


def main() -> None:
    warnings.simplefilter("always", AwpsWarning)
    warnings.showwarning = lambda message, *args, **kwargs: print_message(f"Note: {message}", to_stderr=True)
    try:
        app()
    except BrokenPipeError:
        # The reader, such as `head`, has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (AwpsError, OSError) as error:
        print_message(f"Error: {error}", to_stderr=True)
        sys.exit(getattr(error, "exit_status", 1))
