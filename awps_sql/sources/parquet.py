"""Reads Parquet files, and finds every file of a directory or rejects the directory."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from ..engines import Engine
from ..errors import InputError
from .source import MAX_DECIMAL_DIGITS, Source, check_no_missing_columns, format_names, normalize_name

PARQUET_SUFFIXES = (".parquet", ".pq")
# The directories of table formats in which a log says which files are current.
_TABLE_LOGS = {
    "_delta_log": "a Delta Lake table",
    "metadata/*.metadata.json": "an Iceberg table",
    ".hoodie": "a Hudi table",
    "_spark_metadata": "the output of a Spark stream",
}
_DOCUMENT_NAME = re.compile(
    r"(?i)(readme|license|manifest).*|.*[.](md|txt|pdf|html?|log|crc|json|ya?ml|sql|py|ipynb|png|ini|db)"
)
_NULL_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_FILE_COLUMN = "__awps_file__"

# A partition column -> its value for each file.
type Partitions = Mapping[str, Sequence[str | None]]


def escape_paths(files: Sequence[Path]) -> list[str]:
    return [glob.escape(str(file.absolute())) for file in files]


def read_parquet(engine: Engine, files: Sequence[Path], partitions: Partitions | None = None) -> Source:
    sql, paths = engine.sql, escape_paths(files)
    scan = sql.render(t"[{paths}], hive_partitioning = false, union_by_name = true")
    relation = sql.render(t"read_parquet({scan})")
    columns = engine.get_column_types(relation)
    fields = engine.fetch_rows(t"SELECT file_name, name, precision FROM parquet_schema([{paths}])")
    names: dict[str, set[str]] = {}
    for field in fields:
        names.setdefault(field["file_name"], set()).add(normalize_name(field["name"]))
    for file, file_columns in names.items() if len(files) > 1 else ():
        check_no_missing_columns(
            Path(file).name, [column for column in columns if normalize_name(column) not in file_columns]
        )
    if added := {
        name: values
        for name, values in (partitions or {}).items()
        if normalize_name(name) not in map(normalize_name, columns)
    }:
        indexes = {str(file.absolute()): index for index, file in enumerate(files, 1)}
        index = sql.look_up_code(sql.quote_name(_FILE_COLUMN), indexes)
        cells = {
            name: sql.render(t"CAST([{list(values)}] AS VARCHAR[])[{index}]")
            for name, values in added.items()
        }
        rows = t"read_parquet({scan}, filename = {_FILE_COLUMN})"
        relation = sql.render(
            t"(SELECT * EXCLUDE ({_FILE_COLUMN:name}), {sql.alias_columns(cells)} FROM {rows})"
        )
        columns = engine.get_column_types(relation)
    rounded = {field["name"] for field in fields if (field["precision"] or 0) > MAX_DECIMAL_DIGITS}
    return Source(relation, columns, rounded_columns=sorted(rounded))


def read_directory(engine: Engine, directory: Path) -> Source:
    all_files = list(_walk_files(directory))
    files = [file for file in all_files if _is_parquet_file(file)]
    if not files:
        raise InputError(
            f"the directory {directory} has no Parquet files: for others, give a pattern such as *.csv"
        )
    reject_table_formats(files)
    targets: dict[Path, Path] = {}
    for file in files:
        if (first := targets.setdefault(file.resolve(), file)) != file:
            raise InputError(f"{first} and {file} are links to one file, whose rows would be read twice")
    for file in all_files:
        if file.resolve() not in targets and not _DOCUMENT_NAME.fullmatch(file.name) and file.stat().st_size:
            raise InputError(
                f"{file} is not a Parquet file of this directory, and may hold rows: move it, or give a"
                " pattern such as *.parquet"
            )
    return read_parquet(engine, files, _parse_partitions(directory, files))


def reject_table_formats(files: Sequence[Path]) -> None:
    """Such a table keeps the files that it has replaced or deleted."""
    for directory in sorted({parent for file in files for parent in file.absolute().parents}):
        for pattern, table_format in _TABLE_LOGS.items():
            if any(directory.glob(pattern)):
                raise InputError(
                    f"{directory} is {table_format}, whose log says which files are current: read it"
                    " with a SELECT or a library that knows the format, or export it as plain Parquet"
                )


def _walk_files(directory: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Follows links. As Spark does, it skips names that start with a dot, or with _ and are no partition."""
    if (resolved := directory.resolve()) in ancestors:
        raise InputError(f"{directory} is a link to a directory that holds it")
    if not os.access(directory, os.R_OK | os.X_OK):
        raise InputError(f"the directory {directory} cannot be read: permission denied")
    for path in sorted(directory.iterdir()):
        if path.name.startswith(".") or (path.name.startswith("_") and "=" not in path.name):
            continue
        if not path.exists():
            raise InputError(f"{path} is a link to nothing")
        if path.is_dir():
            yield from _walk_files(path, ancestors | {resolved})
        else:
            yield path


def _is_parquet_file(file: Path) -> bool:
    """Hive, Trino and Impala write other suffixes, or none. A name such as a.parquet.bak is a copy."""
    if file.name.lower().endswith(PARQUET_SUFFIXES):
        return True
    with file.open("rb") as stream:
        return ".parquet." not in file.name.lower() and stream.read(4) == b"PAR1"


def _parse_partitions(directory: Path, files: Sequence[Path]) -> Partitions:
    """The columns that subdirectories such as `month=1` give. Those above `directory` give none."""
    rows = [
        {
            unquote(key): unquote(value)
            for key, equals, value in (name.partition("=") for name in parts)
            if equals
        }
        for parts in (file.relative_to(directory).parts[:-1] for file in files)
    ]
    names = list(dict.fromkeys(name for row in rows for name in row))
    for file, row in zip(files, rows, strict=True):
        if missing := [name for name in names if name not in row]:
            raise InputError(
                f"{file} lies in no partition of {format_names(missing)}, as other files of the directory do"
            )
    return {name: [None if row[name] in _NULL_PARTITIONS else row[name] for row in rows] for name in names}
