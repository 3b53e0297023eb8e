"""Rejects an output that would overwrite the database, or a table or file that an input reads."""

import glob
import os
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import sqlglot
from duckdb import DuckDBPyRelation
from sqlglot import exp
from sqlglot.optimizer.scope import traverse_scope

from ..compiler import is_query
from ..engines import Engine, is_spark_frame
from ..errors import OptionError
from ..sources.frames import register_spark_frame

_NAME_OR_TEXT = re.compile(r"""'([^']*)'|((?:\.?(?:"[^"]*"|`[^`]*`|\w+))+)""")


def check_file(engine: Engine, path: Path, inputs: Mapping[str, Any]) -> None:
    output_ids = _identify_file(path)
    if any(output_ids & _identify_file(file) for file in engine.list_database_files()):
        raise OptionError(f"{path} is a file of the open database: choose another name")
    if path.is_file():
        # A source may be a directory of files.
        _reject_overlap(engine, output_ids | set(path.resolve().parents), str(path), inputs)


def check_table(engine: Engine, into: str, inputs: Mapping[str, Any]) -> None:
    _reject_overlap(engine, _collect_origins(engine, into, [], set()), f'the table "{into}"', inputs)


def _reject_overlap(
    engine: Engine, output_ids: set[Hashable], output_name: str, inputs: Mapping[str, Any]
) -> None:
    for role, source in inputs.items():
        if isinstance(source, DuckDBPyRelation):
            source = source.sql_query()
        elif is_spark_frame(source):
            source = register_spark_frame(engine, source)
        if isinstance(source, str | os.PathLike) and output_ids & _collect_origins(
            engine, os.fspath(source), [], set()
        ):
            raise OptionError(
                f"{output_name} holds the rows of {role}, which would be lost: choose another name"
            )


def _identify_file(path: str | Path) -> set[Hashable]:
    """Identities that two paths of one file share, through symbolic or hard links."""
    identities: set[Hashable] = {Path(os.path.realpath(path))}
    if os.path.exists(path):
        status = os.stat(path)
        identities.add((status.st_dev, status.st_ino))
    return identities


def _collect_origins(
    engine: Engine, source: str, within: Sequence[str], origins: set[Hashable]
) -> set[Hashable]:
    """Adds to `origins` each table, view and file that a source reads. Nothing is run, as it may be stale."""
    parts = engine.sql.parse_table_name(source) or [source]
    if definition := engine.get_definition([source], within) or engine.get_definition(parts, within):
        name, sources = definition
        if tuple(name) not in origins:
            origins.add(tuple(name))
            for inner in sources:
                _collect_origins(engine, inner, name, origins)
    elif is_query(source) and not os.path.exists(source):
        for inner in set(_list_references(source, engine.dialect)) - {source}:
            _collect_origins(engine, inner, within, origins)
    else:
        # A path may stand where a table's name would: "a.csv", a.csv or parquet.`a.parquet`.
        names = {source, ".".join(parts), *(part for part in parts[-1:] if re.search("[./]", part))}
        for path in (os.path.expanduser(name) for name in names if name.strip("./")):
            for file in (path, *glob.glob(path, recursive=True)):
                origins |= _identify_file(file)
    return origins


def _list_references(query: str, dialect: str) -> Iterator[str]:
    """What a SELECT reads from: tables, and table functions with the names and paths that they are given."""
    try:
        tree: Any = sqlglot.parse_one(query, read=dialect)
        cte_references = {
            id(table)
            for scope in traverse_scope(tree)
            for table in scope.tables
            if not table.db and table.name in scope.cte_sources
        }
    except sqlglot.errors.SqlglotError:
        # Any identifier or string in an unparsable query may be one.
        yield from (text or name for text, name in _NAME_OR_TEXT.findall(query))
        return
    for table in tree.find_all(exp.Table):
        if id(table) not in cte_references:
            names = (p.name if isinstance(p, exp.Anonymous) else p.sql(dialect) for p in table.parts)
            yield ".".join(names)
        if isinstance(table.this, exp.Func):
            # Named arguments are settings, such as a delimiter.
            for node in table.this.walk(prune=lambda node: isinstance(node, exp.EQ | exp.PropertyEQ)):
                if isinstance(node, exp.Literal | exp.Column):
                    yield node.name
