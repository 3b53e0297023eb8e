"""The Spark engine."""

from ..base import Engine
from .publisher import SparkPublisher


class Spark(SparkPublisher, Engine):
    pass
