"""Writes a query's rows to a file atomically, and escapes text that a spreadsheet would evaluate."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..compiler import Sql
from ..engines import Engine, Server, connect
from ..engines.duckdb.rows import cast_wide_integers
from ..errors import AwpsError, ExistsError, OptionError
from .workbook import write_workbook

_FORMULA = r"^(\s*[=@]|\s*[-+].|[\t\r])"
_NUMBER = r"^\s*[-+]+[$€£]?[0-9., ']*([eE][-+]?[0-9]+|%|[iI]nf(inity)?)?\s*$"
_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")


def check_target(path: Path, *, replacing: bool) -> None:
    if path.is_dir():
        raise OptionError(f"{path} is a directory")
    if not path.parent.is_dir():
        raise OptionError(f"there is no directory {path.parent}")
    if path.exists() and not replacing:
        raise ExistsError(f"{path} exists: pass --replace (in Python, replace=True) to replace it")
    if path.exists() and not os.access(path, os.W_OK):
        raise ExistsError(f"{path} is read-only")


def check_format(path: Path) -> None:
    if not path.name.lower().endswith(_SUFFIXES):
        raise OptionError(f"cannot tell the format of {path.name}: end its name in {', '.join(_SUFFIXES)}")


@contextmanager
def _write_atomically(path: Path) -> Iterator[Path]:
    """Yields a temporary file beside `path`, which replaces it only once it is complete."""
    path = path.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".awps-", dir=path.parent) as directory:
            temp_path = Path(directory) / path.name
            yield temp_path
            if path.exists():
                shutil.copymode(path, temp_path)
            with temp_path.open("r+b") as file:
                os.fsync(file.fileno())
            os.replace(temp_path, path)
    except OSError as error:
        raise AwpsError(f"cannot write {path}: {error.strerror}") from None


def write_text(path: Path, text: str) -> None:
    with _write_atomically(path) as temp_path:
        temp_path.write_bytes(text.encode())


def write_file(engine: Engine, query: Sql, path: Path, *, verbatim: bool) -> int:
    """Returns the number of rows written."""
    if isinstance(engine, Server):
        # A server cannot write to the user's disk, so its rows pass through a DuckDB in memory.
        with closing(connect(None)) as local, local.open_transaction():
            rows = engine.copy_rows_to(local, query)
            return write_file(local, local.sql.render(t"FROM {rows}"), path, verbatim=verbatim)
    name = path.name.lower()
    with _write_atomically(path) as temp_path:
        if name.endswith(".xlsx"):
            return write_workbook(engine, query, temp_path)
        if name.endswith(".parquet"):
            options, query = t"FORMAT parquet", cast_wide_integers(engine, query)
        else:
            delimiter = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
            compression = "gzip" if name.endswith(".gz") else "none"
            options = t"FORMAT csv, HEADER, DELIMITER {delimiter}, COMPRESSION {compression}"
            query = query if verbatim else _escape_formulas(engine, query)
        return engine.fetch_rows(t"COPY ({query}) TO {str(temp_path)} ({options})")[0]["Count"]


def _escape_formulas(engine: Engine, query: Sql) -> Sql:
    """Prefixes an apostrophe to text that a spreadsheet would evaluate."""
    sql, columns = engine.sql, []
    for name, type_name in engine.get_column_types(sql.render(t"({query})")).items():
        cell = t"{name:name}"
        if type_name.startswith(("VARCHAR", "ENUM", "JSON", "BLOB", "UNION")):
            text = t"CAST({cell} AS VARCHAR)"
            is_formula = t"regexp_matches({text}, {_FORMULA}) AND NOT regexp_matches({text}, {_NUMBER})"
            cell = t"CASE WHEN {is_formula} THEN '''' || {text} ELSE {text} END"
        header = "'" + name if re.match(_FORMULA, name) and not re.match(_NUMBER, name) else name
        columns.append(sql.render(t"{cell} AS {header:name}"))
    return sql.render(t"SELECT {columns} FROM ({query}) AS q")
