"""The DuckDB engine."""

from ..base import Engine
from .publisher import DuckDBPublisher


class DuckDB(DuckDBPublisher, Engine):
    pass
