"""Exports to the engines that awps-sql does not run on. One generator serves them all."""

from .dialect import PortableDialect
from .dialects import PORTABLE_DIALECTS
from .select import build_portable_select

__all__ = ["PORTABLE_DIALECTS", "PortableDialect", "build_portable_select"]
