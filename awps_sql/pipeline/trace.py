"""Writes every statement of a piece of work to a file, with its stage and time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..engines import Engine
from ..errors import ExistsError, OptionError

_HEADER = b"-- An awps-sql trace. It holds your source's SELECT, and values from the model.\n"


@contextmanager
def trace_statements(engine: Engine, file: str | os.PathLike[str] | None) -> Iterator[None]:
    """Only an earlier trace is ever replaced."""
    if file is None:
        yield
        return
    path = Path(file).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise OptionError(f"cannot write the trace {path}: name a file in a directory that exists")
    with path.open("a+b", buffering=0) as trace:
        trace.seek(0)
        if trace.read(len(_HEADER)) not in (b"", _HEADER):
            raise ExistsError(f"{path} exists and is not a trace: choose another name")
        trace.truncate(0)
        trace.write(_HEADER)
        engine.trace = lambda stage, text, seconds: trace.write(
            f"\n-- {stage}: {seconds:.4f} s\n{text};\n".encode()
        )
        try:
            yield
        finally:
            engine.trace = None
