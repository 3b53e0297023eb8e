"""The PostgreSQL engine."""

from ..base import Engine
from .publisher import PostgresPublisher


class Postgres(PostgresPublisher, Engine):
    pass
