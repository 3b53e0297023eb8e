"""A classifier that trains and scores inside your database, in plain SQL."""

from .errors import (
    AwpsError,
    AwpsWarning,
    DatabaseError,
    ExistsError,
    InputError,
    ModelError,
    NotBetterError,
    OptionError,
)

# DuckDB and sqlglot load on first use, which keeps `awps --help` instant.
lazy from .api import compare, drop, fit, install, load, models
lazy from .model import Model
lazy from .related.tables import Details, Events, Lookup

__all__ = ["Model", "compare", "drop", "fit", "install", "load", "models"]
__all__ += ["AwpsError", "DatabaseError", "ExistsError", "InputError", "ModelError", "OptionError"]
__all__ += ["AwpsWarning", "Details", "Events", "Lookup", "NotBetterError"]
