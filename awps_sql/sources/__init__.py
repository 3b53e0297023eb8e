"""Opens a source: a table, a view, a SELECT, a file or a frame."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..compiler import Sql, is_query
from ..engines import Engine
from ..errors import InputError
from .files import FILE_SUFFIXES, open_path, open_standard_input
from .frames import open_frame
from .source import FileOptions, Source, normalize_name

__all__ = ["FileOptions", "Source", "normalize_name", "open_source"]


def open_source(engine: Engine, source: Any, expected: Sequence[str], options: FileOptions) -> Source:
    """`expected` names columns that the source should have, which identify a file's header row."""
    if isinstance(source, os.PathLike):
        return open_path(engine, Path(source), expected, options)
    opened = (
        _open_text(engine, source, expected, options)
        if isinstance(source, str)
        else open_frame(engine, source)
    )
    opened.options = options
    return opened


def _open_text(engine: Engine, source: str, expected: Sequence[str], options: FileOptions) -> Source:
    if source == "-":
        return open_standard_input(engine, expected, options)
    for parts in ([source], engine.sql.parse_table_name(source)):
        if parts and (kind := engine.get_relation_kind(parts)):
            return _open_relation(engine, engine.sql.quote_name(*parts), source, copy=kind == "view")
    is_path = os.path.exists(os.path.expanduser(source))
    if is_query(source) and not is_path:
        return _open_relation(engine, engine.sql.wrap_subquery(source), source, copy=True)
    if is_path or source.lower().endswith((*FILE_SUFFIXES, "*")):
        return open_path(engine, Path(source), expected, options)
    raise InputError(f'there is no table, view or file named "{source}"')


def _open_relation(engine: Engine, relation: Sql, text: str, *, copy: bool) -> Source:
    # A source is read more than once, and a query may give other rows each time.
    if copy:
        relation = engine.copy_source(engine.sql.render(t"SELECT * FROM {relation} AS s"))
    return Source(relation, engine.get_column_types(relation), recorded_as=text)
