"""MLlib's classifiers, as the peers of engines.py on Spark."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from common import TARGET
from pyspark.ml import Pipeline
from pyspark.ml.classification import GBTClassifier, RandomForestClassifier
from pyspark.ml.feature import IndexToString, StringIndexer, VectorAssembler

KINDS = {"forest": (RandomForestClassifier, "numTrees"), "boosting": (GBTClassifier, "maxIter")}


class Peer(NamedTuple):
    kind: str
    trees: int
    depth: int

    @classmethod
    def parse(cls, text: str) -> Peer:
        """From KIND:TREES:DEPTH."""
        kind, trees, depth = text.split(":")
        if kind not in KINDS:
            raise ValueError(kind)
        return cls(kind, int(trees), int(depth))

    def __str__(self) -> str:
        return f"MLlib {self.kind}, {self.trees} trees of depth {self.depth}"

    def fit(self, train: Any, texts: Sequence[str], bins: int) -> Any:
        codes = [f"{name}_code" for name in texts]
        numbers = [name for name in train.columns if name not in (*texts, TARGET)]
        classifier, size = KINDS[self.kind]
        stages = [
            StringIndexer(inputCol=TARGET, outputCol="label"),
            StringIndexer(inputCols=texts, outputCols=codes, handleInvalid="keep"),
            VectorAssembler(inputCols=numbers + codes, outputCol="features"),
            classifier(maxDepth=self.depth, maxBins=bins, seed=0, **{size: self.trees}),
        ]
        return Pipeline(stages=stages).fit(train.fillna(0))


def score_table(model: Any, rows: Any, into: str) -> None:
    predicted = f"predicted_{TARGET}"
    names = IndexToString(inputCol="prediction", outputCol=predicted, labels=model.stages[0].labels)
    scored = names.transform(model.transform(rows.fillna(0)))
    scored.select(*rows.columns, predicted, "probability").write.saveAsTable(into, mode="overwrite")


@contextmanager
def cancel_on_timeout(spark: Any, seconds: float) -> Iterator[None]:
    """Cancels the session's jobs once the time is up, and raises TimeoutError."""
    finished, timed_out = threading.Event(), threading.Event()

    def cancel_jobs() -> None:
        while not finished.wait(0.2 if timed_out.is_set() else seconds):
            timed_out.set()
            spark.sparkContext.cancelAllJobs()

    (watcher := threading.Thread(target=cancel_jobs)).start()
    try:
        yield
    except Exception:
        if not timed_out.is_set():
            raise
    finally:
        finished.set()
        watcher.join()
    if timed_out.is_set():
        raise TimeoutError
