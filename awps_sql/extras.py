"""Optional dependencies."""

import sys
from importlib import import_module
from typing import Any

from .errors import AwpsError


def require(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise AwpsError(f'this needs {module}: install awps-sql with its "{extra}" extra') from None


def is_instance(value: Any, module: str, class_name: str) -> bool:
    """`isinstance` without importing `module`: whoever holds such a value has imported it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], class_name))
