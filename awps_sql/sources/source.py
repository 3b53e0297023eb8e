"""An opened source, and how its columns are found by name."""

import codecs
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any, Self

from ..compiler import Sql
from ..errors import InputError, OptionError
from ..options import validate_choice

MAX_DECIMAL_DIGITS = 38
_RESERVED_NAME = re.compile(r"awps_row_id|__awps_\w+__")


def normalize_name(name: str) -> str:
    return name.strip().lower()


@dataclass(frozen=True)
class FileOptions:
    """The properties of a file or a text column that cannot always be inferred."""

    encoding: str = "utf-8"
    decimal: str | None = None
    dates: str | None = None
    sheet: str | None = None
    # The missing-value markers. With None, a file's are inferred.
    missing: Sequence[str] | None = None

    @classmethod
    def create(cls, options: Mapping[str, Any]) -> Self:
        if unknown := set(options) - set(FILE_OPTION_NAMES):
            raise OptionError(f"unknown option {format_names(sorted(unknown))}")
        return cls(**options)

    def __post_init__(self) -> None:
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise OptionError(f'unknown encoding "{self.encoding}"; try cp1252, latin-1 or utf-16') from None
        validate_choice("decimal", self.decimal, (None, "point", "comma"))
        validate_choice("dates", self.dates, (None, "dmy", "mdy"))
        if self.missing is not None:
            markers = self.missing if isinstance(self.missing, list | tuple | set) else [self.missing]
            object.__setattr__(self, "missing", sorted({str(marker).strip() for marker in markers} - {""}))


FILE_OPTION_NAMES = [option.name for option in fields(FileOptions)]


@dataclass
class Source:
    relation: Sql
    columns: dict[str, str]
    # What `refit` opens again; None for a frame.
    recorded_as: str | None = None
    # Set for a text or Excel file, whose cells are all text, perhaps in a local format.
    delimiter: str | None = None
    options: FileOptions = field(default_factory=FileOptions)
    # A workbook's columns that have number cells with decimals -> a text cell that looks like one, if any.
    number_columns: dict[str, str | None] = field(default_factory=dict)
    # The training file's format for "number" and for "date", and the options given at `fit`.
    trained_formats: dict[str, str] = field(default_factory=dict)
    trained_options: FileOptions = field(default_factory=FileOptions)
    notes: list[str] = field(default_factory=list)
    # Whether a file quotes all its text, as R does. A bare NA was then read as NULL.
    quotes_text: bool = False
    # A file's leading columns that have no name.
    index_columns: list[str] = field(default_factory=list)
    # The columns whose digits DuckDB cannot read exactly.
    rounded_columns: list[str] = field(default_factory=list)
    # A frame's columns of a categorical type -> their levels, if those are ordered.
    categorical_columns: dict[str, Sequence[str]] = field(default_factory=dict)
    # What an error message calls it.
    title: str = "the input"

    def __post_init__(self) -> None:
        if reserved := [name for name in self.columns if _RESERVED_NAME.fullmatch(normalize_name(name))]:
            raise InputError(f'the column name "{reserved[0]}" is reserved: rename that column')

    def find_columns(self, names: Sequence[str], role: str = "column") -> list[str]:
        """The source's column for each name, ignoring case and surrounding whitespace."""
        columns_by_key: dict[str, list[str]] = {}
        for column in self.columns:
            columns_by_key.setdefault(normalize_name(column), []).append(column)
        if missing := [name for name in names if normalize_name(name) not in columns_by_key]:
            similar = get_close_matches(missing[0], self.columns, 1)
            hint = f'did you mean "{similar[0]}"?' if similar else f"it has {format_names(self.columns)}"
            raise InputError(f"{self.title} has no {role} {format_names(missing)}; {hint}")
        for name in names:
            check_unique_names(columns_by_key[normalize_name(name)])
        return [columns_by_key[normalize_name(name)][0] for name in names]


def check_unique_names(names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if normalize_name(name) in seen:
            raise InputError(f'two columns have the same name: "{seen[normalize_name(name)]}" and "{name}"')
        seen[normalize_name(name)] = name


def check_no_missing_columns(file_name: str, missing: Sequence[str]) -> None:
    if missing:
        raise InputError(
            f"{file_name} has no column {format_names(missing)}, which other files of the source have"
        )


def format_names(names: Iterable[str], max_count: int = 12) -> str:
    names = list(names)
    rest = f" and {len(names) - max_count} more" if len(names) > max_count else ""
    return ", ".join(f'"{name}"' for name in names[:max_count]) + rest
