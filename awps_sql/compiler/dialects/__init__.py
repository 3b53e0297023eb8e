"""A class for each engine's SQL."""

from .base import Dialect
from .duckdb import DuckDBDialect
from .postgres import PostgresDialect
from .spark import SparkDialect

_CLASSES: tuple[type[Dialect], ...] = (DuckDBDialect, PostgresDialect, SparkDialect)
DIALECTS = {cls.dialect: cls for cls in _CLASSES}
