"""Sorts the commands and options of `--help` under headings, the common ones first."""

from collections.abc import Collection, Mapping
from typing import Any

from typer.core import TyperCommand, TyperGroup

from ..methods import METHOD_OPTIONS
from .options import FILE_OPTIONS

Headings = Mapping[str, Collection[str]]

_COMMANDS: Headings = {
    "Make a model": ("demo", "fit", "show", "compare"),
    "Use it": ("predict", "explain", "contributions", "features", "threshold"),
    "Check it": ("evaluate", "drift", "report"),
    "Keep it up to date": ("refit", "versions", "rollback", "upgrade", "models", "rename", "drop"),
    "Take it elsewhere": ("sql", "export", "copy", "install"),
}
_OPTIONS: Headings = {
    "How columns are read": ("include", "categorical", "text", "case", "weight"),
    "Related tables": ("as_of", "events", "lookup", "details"),
    "Testing on held-out rows": ("group", "split_by", "seed"),
    "Methods": ("method", *(name for name in METHOD_OPTIONS if name != "seed")),
    "Files": [name for name in FILE_OPTIONS if name != "trace"],
    "Other options": ("trace", "help"),
}
# Fewer options read best as one list.
_MIN_OPTIONS_TO_GROUP = 12


class Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = {
            name: (name, (command.help or "").split("\n\n")[0]) for name, command in self.commands.items()
        }
        _write_sections(formatter, rows, _COMMANDS, "Commands")


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows: dict[str, dict[Any, Any]] = {"argument": {}, "option": {}}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                rows[parameter.param_type_name][parameter.name] = record
        _write_sections(formatter, rows["argument"], {}, "Arguments")
        _write_sections(
            formatter,
            rows["option"],
            _OPTIONS if len(rows["option"]) >= _MIN_OPTIONS_TO_GROUP else {},
            "Options",
        )


def _write_sections(
    formatter: Any, rows: Mapping[str, tuple[str, str]], headings: Headings, default_heading: str
) -> None:
    """Rows under no heading go under `default_heading`. A heading needs two rows."""
    headings = {heading: names for heading, names in headings.items() if len(rows.keys() & set(names)) > 1}
    ungrouped = [name for name in rows if not any(name in names for names in headings.values())]
    for heading, names in {default_heading: ungrouped, **headings}.items():
        if section_rows := [rows[name] for name in names if name in rows]:
            with formatter.section(heading):
                formatter.write_dl(section_rows)
