"""Runs the peers that have no release for Python 3.15 in the environment that `make bench` makes for them.

Arguments and results are pickled through a pipe. `get_clock` leaves that time out.
"""

import pickle
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any, Self

_transfer_seconds = 0.0


def get_clock() -> float:
    return time.perf_counter() - _transfer_seconds


def start_process() -> subprocess.Popen:
    python = Path(sys.prefix) / "peers" / "bin" / "python"
    return subprocess.Popen([python, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def send_request(process: Any, function_name: str, *arguments: Any) -> None:
    pickle.dump((function_name, arguments), process.stdin)
    process.stdin.flush()


_get_shared_process = cache(start_process)


def _call_peer(function_name: str, *arguments: Any) -> Any:
    global _transfer_seconds
    started = time.perf_counter()
    send_request(process := _get_shared_process(), function_name, *arguments)
    result, seconds = pickle.load(process.stdout)
    _transfer_seconds += time.perf_counter() - started - seconds
    return result


class CatBoost:
    """CatBoostClassifier's interface. The process holds one model: the one that was fitted last."""

    def __init__(self, **options: Any) -> None:
        self.options = options

    def fit(self, rows: Any, labels: Any) -> Self:
        self.classes_ = _call_peer("fit_catboost", rows, labels, self.options)
        return self

    def predict_proba(self, rows: Any) -> Any:
        return _call_peer("predict_catboost", rows)

    def predict(self, rows: Any) -> Any:
        return self.classes_[self.predict_proba(rows).argmax(axis=1)]


class _Server:
    """The other side of the pipe."""

    def __init__(self) -> None:
        # Imported before any timing starts.
        import catboost
        import orbital
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.pipeline import Pipeline

        self.catboost, self.orbital, self.pipeline = catboost, orbital, Pipeline
        self.forest_class = RandomForestClassifier

    def fit_catboost(self, rows: Any, labels: Any, options: dict[str, Any]) -> Any:
        self.model = self.catboost.CatBoostClassifier(verbose=0, allow_writing_files=False, **options)
        return self.model.fit(rows, labels).classes_

    def predict_catboost(self, rows: Any) -> Any:
        return self.model.predict_proba(rows)

    def fit_forest(self, rows: Any, labels: Any, options: dict[str, Any]) -> None:
        forest = self.forest_class()
        shared_options = {name: options[name] for name in forest.get_params() if name in options}
        self.model = forest.set_params(**shared_options).fit(rows, labels)

    def export_orbital(self, columns: list[str]) -> str:
        features = dict.fromkeys(columns, self.orbital.types.DoubleColumnType())
        parsed = self.orbital.parse_pipeline(self.pipeline([("forest", self.model)]), features)
        return self.orbital.export_sql("new_rows", parsed, dialect="duckdb")


def _serve_requests() -> None:
    # A peer's own printing must stay out of the pipe.
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    server = _Server()
    while sys.stdin.buffer.peek(1):
        function_name, arguments = pickle.load(sys.stdin.buffer)
        started = time.perf_counter()
        result = getattr(server, function_name)(*arguments)
        pickle.dump((result, time.perf_counter() - started), output)
        output.flush()


if __name__ == "__main__":
    _serve_requests()
