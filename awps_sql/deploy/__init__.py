"""Generates the SQL stored beside a model's tables, through which a client uses it with no Python."""

from .duckdb_macros import list_macro_names
from .postgres_function import list_function_names
from .postgres_privacy import build_row_security_statements

__all__ = ["build_row_security_statements", "list_function_names", "list_macro_names"]
