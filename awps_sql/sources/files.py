"""Files as sources: Parquet, JSON Lines, delimited text and Excel, alone or several together."""

import glob
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..compiler import Sql, as_subquery, join
from ..engines import Engine
from ..errors import InputError
from .delimited import read_delimited
from .parquet import PARQUET_SUFFIXES, escape_paths, read_directory, read_parquet, reject_table_formats
from .source import FileOptions, Source, check_no_missing_columns, normalize_name
lazy from .excel import convert_sheet_to_csv

JSON_SUFFIXES = (".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")
EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", *PARQUET_SUFFIXES, *JSON_SUFFIXES, *EXCEL_SUFFIXES)
_UNSUPPORTED_FORMATS = re.compile(
    r"(?i)[.](json|xml|html?|ya?ml|sql|arff|pdf|docx|numbers|zip|7z|tar|bz2|xz|zst|arrow|feather|avro"
    r"|orc|pkl|pickle|npy|h5|rds|rdata|sav|dta|sas7bdat|db|sqlite|duckdb)([.]gz)?$"
)
_INFER_TYPES = Sql(
    "sample_size = -1, maximum_sample_files = -1, field_appearance_threshold = 0,"
    " map_inference_threshold = -1"
)
# Standard input has no name, so its first bytes decide its format.
_SUFFIXES_BY_MAGIC = {b"PAR1": ".parquet", b'{"': ".jsonl"}


def open_path(engine: Engine, path: Path, expected: Sequence[str], options: FileOptions) -> Source:
    """A file, a directory of Parquet files, or a pattern such as `2025-*.csv`."""
    engine.require_duckdb("a file as a source")
    path = path.expanduser()
    if path.is_dir():
        source = read_directory(engine, path)
    elif path.exists():
        source = _read_files(engine, [path], expected, options)
    elif files := expand_pattern(path):
        reject_table_formats(files)
        source = _read_files(engine, files, expected, options)
    else:
        raise InputError(f"there is no file {path}")
    source.recorded_as, source.options = str(path.absolute()), options
    return source


def expand_pattern(pattern: Path) -> list[Path]:
    return [Path(file) for file in sorted(glob.glob(str(pattern), recursive=True)) if os.path.isfile(file)]


def open_standard_input(engine: Engine, expected: Sequence[str], options: FileOptions) -> Source:
    """A source is read more than once, so this one is saved first."""
    engine.require_duckdb("standard input as a source")
    if sys.stdin.isatty():
        raise InputError("the source - is standard input, but nothing is piped into it")
    directory = engine.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="awps"))
    start = sys.stdin.buffer.read(4)
    suffix = next((suffix for magic, suffix in _SUFFIXES_BY_MAGIC.items() if start.startswith(magic)), "")
    with (path := Path(directory) / f"standard input{suffix}").open("wb") as file:
        file.write(start)
        shutil.copyfileobj(sys.stdin.buffer, file)
    return _read_files(engine, [path], expected, options)


def _read_files(engine: Engine, files: list[Path], expected: Sequence[str], options: FileOptions) -> Source:
    for file in files:
        if _UNSUPPORTED_FORMATS.search(file.name):
            raise InputError(
                f"{file.name} is in a format that awps-sql does not read:"
                " use CSV, Parquet, JSON Lines or Excel"
            )
    for suffixes, read in ((PARQUET_SUFFIXES, read_parquet), (JSON_SUFFIXES, _read_json_lines)):
        if matching := [file for file in files if file.name.lower().endswith(suffixes)]:
            if others := [file for file in files if file not in matching]:
                raise InputError(f"{matching[0].name} and {others[0].name} are in different formats")
            return read(engine, files)
    return _concatenate_sources(
        engine, files, [_read_text(engine, file, expected, options) for file in files]
    )


def _read_json_lines(engine: Engine, files: Sequence[Path]) -> Source:
    """Strings stay text: the reader would guess whether 01/02/2025 is in January."""
    sql, paths = engine.sql, escape_paths(files)
    probe = sql.render_engine_stage("read_json_lines", paths=paths, options=_INFER_TYPES)
    inferred_types = engine.get_column_types(as_subquery(probe))
    types = [
        sql.render(t"{name}: {_choose_json_type(sql_type)}") for name, sql_type in inferred_types.items()
    ]
    options = sql.render(t"columns = {{{types}}}")
    table = engine.materialize(
        "file", sql.render_engine_stage("read_json_lines", paths=paths, options=options)
    )
    if doubles := [name for name, sql_type in inferred_types.items() if sql_type == "DOUBLE"]:
        # A column stays text if it has an integer that a DOUBLE would round.
        tests = [sql.render(t"bool_or(regexp_full_match({name:name}, '-?[0-9]{{16,}}'))") for name in doubles]
        is_wide = engine.fetch_rows(t"SELECT [{tests}] AS is_wide FROM {table}")[0]["is_wide"]
        exact = [
            name for name, has_wide_integer in zip(doubles, is_wide, strict=True) if not has_wide_integer
        ]
        if casts := [sql.render(t"CAST({name:name} AS DOUBLE) AS {name:name}") for name in exact]:
            table = sql.render(t"(SELECT * REPLACE ({casts}) FROM {table})")
    return Source(table, engine.get_column_types(table))


def _choose_json_type(inferred_type: str) -> str:
    if inferred_type in ("BIGINT", "UBIGINT", "HUGEINT", "BOOLEAN"):
        return inferred_type
    return "VARCHAR[]" if inferred_type.endswith("[]") else "VARCHAR"


def _read_text(engine: Engine, path: Path, expected: Sequence[str], options: FileOptions) -> Source:
    with tempfile.TemporaryDirectory(prefix="awps") as directory:
        text, number_columns = path, dict[int, str | None]()
        if path.suffix.lower() in EXCEL_SUFFIXES:
            text, number_columns = convert_sheet_to_csv(path, Path(directory), expected, options.sheet)
            options = replace(options, encoding="utf-8")
        return read_delimited(engine, text, Path(directory), expected, options, path.name, number_columns)


def _concatenate_sources(engine: Engine, files: Sequence[Path], parts: Sequence[Source]) -> Source:
    """Concatenates text files. They must have the same columns, in any order."""
    first, sql = parts[0], engine.sql
    if len(parts) == 1:
        return first
    names = {normalize_name(name): name for part in parts[::-1] for name in part.columns}
    selects, number_columns = [], dict[str, str | None]()
    for file, part in zip(files, parts, strict=True):
        check_no_missing_columns(
            file.name, [name for key, name in names.items() if key not in map(normalize_name, part.columns)]
        )
        if part.delimiter != first.delimiter:
            raise InputError(
                f"{files[0].name} and {file.name} have different delimiters: read them one at a time"
            )
        cells = [sql.quote_name(name) for name in part.find_columns(list(first.columns))]
        selects.append(sql.render(t"SELECT {cells} FROM {part.relation} AS s"))
        number_columns |= {names[normalize_name(name)]: text for name, text in part.number_columns.items()}
    table = engine.materialize("files", join(selects, " UNION ALL "))
    notes = [note for part in parts for note in part.notes]
    quotes_text = all(part.quotes_text for part in parts)
    return replace(first, relation=table, number_columns=number_columns, notes=notes, quotes_text=quotes_text)
