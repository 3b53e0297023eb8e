"""The exceptions that awps-sql raises."""

import sys
import warnings


class AwpsError(Exception):
    """Base of every error that a user can fix."""

    # The exit status of the command line.
    exit_status = 1


class InputError(AwpsError, ValueError):
    """A table or file cannot be used as it is."""


class OptionError(AwpsError, ValueError):
    """An option is unknown, out of range or in conflict with another."""


class ModelError(AwpsError):
    """A model is missing, is not an awps-sql model, or was stored by a newer release."""


class ExistsError(AwpsError):
    """Writing would replace a model, table or file, and `replace` was not given."""


class NotBetterError(AwpsError):
    """A refit was rejected by its quality checks, and the current version stays."""

    exit_status = 3


class DatabaseError(AwpsError):
    """The engine refused or failed: a lock, a privilege, a full disk, a lost connection."""


class AwpsWarning(UserWarning):
    """The action succeeded, but its input may be wrong."""


def warn(message: str) -> None:
    """Attributes the warning to the first stack frame outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals["__name__"].partition(".")[0] in (__package__, "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, AwpsWarning, stacklevel=level)
