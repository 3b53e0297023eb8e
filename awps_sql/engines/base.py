"""The interface that the other packages use."""

from .catalog import Catalog
from .publisher import Publisher
from .session import Session


class Engine(Publisher, Catalog, Session):
    """A database. Each engine's package implements the three layers, in modules of the same names."""
