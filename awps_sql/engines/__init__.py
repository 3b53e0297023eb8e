"""Opens the database that `db=` names."""

import os
import re
from typing import Any

from duckdb import DuckDBPyConnection

from ..errors import OptionError
from ..extras import is_instance
from .base import Engine
from .duckdb import DuckDB
from .postgres import Postgres
from .publisher import Definition
from .server import Server
from .spark import Spark

__all__ = ["Definition", "DuckDB", "Engine", "Postgres", "Server", "Spark", "connect", "is_spark_frame"]


def connect(db: Any, *, create: bool = False, read_only: bool = False) -> Engine:
    if isinstance(db, Engine):
        return db
    if isinstance(db, DuckDBPyConnection):
        return DuckDB(db, owned=False)
    if is_instance(db, "psycopg", "Connection"):
        return Postgres(db, owned=False, read_only=read_only)
    if any(
        is_instance(db, module, "SparkSession") for module in ("pyspark.sql", "pyspark.sql.connect.session")
    ):
        return Spark(db, read_only=read_only)
    if isinstance(db, str) and db.startswith("sc://"):
        raise OptionError(
            "for Spark Connect, db is a session: SparkSession.builder.remote(URL).getOrCreate()"
        )
    if isinstance(db, str) and (db.startswith(("postgresql://", "postgres://")) or _is_conninfo(db)):
        return Postgres.open(db, read_only=read_only)
    if db is None or isinstance(db, str | os.PathLike):
        return DuckDB.open(None if db is None else os.fspath(db), create=create, read_only=read_only)
    raise OptionError(f"db must be a connection, a SparkSession, a path or a URL, not {type(db).__name__}")


def is_spark_frame(source: Any) -> bool:
    return is_instance(source, "pyspark.sql", "DataFrame")


def _is_conninfo(db: str) -> bool:
    """Whether it is libpq's "host=... dbname=...". A directory, too, may be named like "user=ann"."""
    keys = set(re.findall(r"(?:^|\s)(\w+)\s*=", db))
    names_server = keys & {"host", "hostaddr", "port", "dbname", "user", "service", "sslmode"}
    return "password" in keys or bool(names_server and not re.fullmatch(r"\S+/\S+\.(duck)?db", db))
