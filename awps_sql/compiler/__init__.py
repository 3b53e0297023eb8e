"""From a stage file or a t-string to a statement in one engine's dialect. Nothing here has a connection."""

from .dialects import DIALECTS, Dialect
from .text import Relation, Sql, as_subquery, is_query, join, join_balanced, prepend_ctes

__all__ = [
    "DIALECTS",
    "Dialect",
    "Relation",
    "Sql",
    "as_subquery",
    "is_query",
    "join",
    "join_balanced",
    "prepend_ctes",
]
