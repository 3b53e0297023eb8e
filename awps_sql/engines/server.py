"""What PostgreSQL and Spark have in common: rows arrive through a driver, and every stage is materialized."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from decimal import Decimal
from string.templatelib import Template
from typing import Any

lazy import pandas as pd

from ..compiler import Sql, as_subquery
from ..errors import DatabaseError, InputError
from .session import Session


class Server(Session):
    is_server = materializes_stages = True

    def __init__(self, connection: Any, *, owned: bool, read_only: bool = False) -> None:
        super().__init__(connection, owned=owned)
        self._read_only = read_only

    @abstractmethod
    def _fetch_tuples(self, statement: Sql) -> tuple[list[str], Sequence[Sequence[Any]]]:
        """A statement's column names and rows."""

    def execute(self, statement: Sql | Template) -> None:
        self._fetch_tuples(self._render(statement))

    def fetch_rows(self, query: Sql | Template) -> list[dict[str, Any]]:
        names, rows = self._fetch_tuples(self._render(query))
        return [dict(zip(names, map(_convert_decimal, row), strict=True)) for row in rows]

    @abstractmethod
    def _fetch_columns(self, query: Sql) -> Iterable[tuple[str, list[Any]]]:
        """Each column's name and values, as the server's text where Python has no exact type for them."""

    def fetch_frame(self, query: Sql | Template) -> pd.DataFrame:
        columns = self._fetch_columns(self._render(query))
        return pd.DataFrame({name: _build_series(values) for name, values in columns})

    @abstractmethod
    def _copy_rows(self, local: Session, query: Sql) -> Sql: ...

    def copy_rows_to(self, local: Session, query: Sql) -> Sql:
        """A query's rows, unchanged, as a relation of a DuckDB on the user's machine."""
        names = list(self.get_column_types(as_subquery(query)))
        lowercase_names = [name.lower() for name in names]
        # DuckDB would rename one of them.
        if collisions := [name for name in names if lowercase_names.count(name.lower()) > 1]:
            raise InputError(
                f'the columns "{collisions[0]}" and "{collisions[1]}" differ only in case: rename one'
            )
        return self._copy_rows(local, query)

    def check_may_write(self) -> None:
        if self._read_only:
            raise DatabaseError("the database was opened read-only, and this action writes to it")


def _convert_decimal(value: Any) -> Any:
    """Sums of integers arrive as decimals."""
    if not isinstance(value, Decimal):
        return value
    return int(value) if value.as_tuple().exponent == 0 else float(value)


def _build_series(values: list[Any]) -> pd.Series:
    present = [value for value in values if value is not None]
    types, has_nulls = set(map(type, present)), len(present) < len(values)
    if types == {Decimal} and all(v.as_tuple().exponent == 0 and abs(v) < 2**63 for v in present):
        return _build_series(list(map(_convert_decimal, values)))
    # Given a NULL, pandas would make floats of integers and objects of booleans, and merge NaN with it.
    if has_nulls and types in ({int}, {bool}):
        return pd.Series(values, dtype="Int64" if types == {int} else "boolean")
    return pd.Series(values, dtype=object if has_nulls and any(v != v for v in present) else None)
