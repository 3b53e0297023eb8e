"""Each action as SQL, Python and a command, for shapes.py. Run as a program, it times those of one model."""

import json
import resource
import shlex
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
from shape_tables import SHAPES

import awps_sql as awps

PEER = "LightGBM"
INTERFACES = ("sql", "python", "cli")


class Action(NamedTuple):
    """`{m}` is the model, which is named after its method. Not every action is offered in SQL."""

    sql: str | None
    python: Callable[[Any], object]
    cli: str


ACTIONS = {
    "predict": Action(
        "awps_{m}.predict('test')",
        lambda model: model.predict("test", into="scored", replace=True),
        "predict {m} test --into scored --replace",
    ),
    "reasons": Action(
        "awps_{m}.predict_reasons('test')",
        lambda model: model.predict("test", reasons=3, into="scored", replace=True),
        "predict {m} test --reasons 3 --into scored --replace",
    ),
    "explain": Action("awps_{m}.explain('few')", lambda model: model.explain("few"), "explain {m} few"),
    "evaluate": Action(
        "awps_{m}.evaluate('test')", lambda model: model.evaluate("test"), "evaluate {m} test"
    ),
    "by": Action(
        "awps_{m}.evaluate_by('test', 'c0')",
        lambda model: model.evaluate("test", by="c0"),
        "evaluate {m} test --by c0",
    ),
    "against": Action(
        "awps_{m}.against('test', '{m}')",
        lambda model: model.evaluate("test", against=model.name),
        "evaluate {m} test --against {m}",
    ),
    "threshold": Action(
        "awps_{m}.threshold('test', recall := 0.8)",
        lambda model: model.threshold("test", recall=0.8),
        "threshold {m} test --recall 0.8",
    ),
    "drift": Action("awps_{m}.drift('test')", lambda model: model.drift("test"), "drift {m} test"),
    "report": Action(None, lambda model: model.report("test"), "report {m} test --replace"),
    "export": Action(None, lambda model: model.export(), "export {m}"),
    "copy": Action(
        None, lambda model: model.copy("copy.duckdb", replace=True).close(), "copy {m} copy.duckdb --replace"
    ),
    "versions": Action("awps_{m}.versions", lambda model: model.versions, "versions {m}"),
    "compare": Action(
        None,
        lambda model: awps.compare("train", "class", db=model.connection, methods=model.name, folds=2),
        "compare train --target class --methods {m} --folds 2",
    ),
}
_CLI_FIT = "fit {m} train --target class --method {m} --replace"


class Timer:
    """Times one method on one shape's file, which it leaves closed between measurements."""

    def __init__(self, path: Path, shape: str, method: str) -> None:
        self.path, self.shape, self.method = path, SHAPES[shape], method
        self.peer: Any = None

    def measure_seconds(self, action: str, interface: str) -> float | None:
        """None where the interface has no such action."""
        if interface == "cli":
            arguments = shlex.split(
                (_CLI_FIT if action == "fit" else ACTIONS[action].cli).format(m=self.method)
            )
            command = [sys.executable, "-m", "awps_sql", *arguments, "--db", str(self.path)]
            return _measure_seconds(lambda: subprocess.run(command, check=True, capture_output=True))
        with self._connect() as connection:
            if not (call := self._build_call(connection, action, interface)):
                return None
            # A fast call is repeated, since the first call also parses the stage files.
            return min(first, _measure_seconds(call)) if (first := _measure_seconds(call)) < 0.3 else first

    @contextmanager
    def _connect(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with duckdb.connect(self.path, config={"memory_limit": self.shape.memory_limit}) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection

    def _build_call(self, connection: Any, action: str, interface: str) -> Callable[[], object] | None:
        name = self.method
        if name == PEER:
            return self._build_peer_call(connection, action)
        if interface == "python" and action == "fit":
            return lambda: awps.fit("train", "class", name=name, db=connection, method=name, replace=True)
        if interface == "python":
            model = awps.load(name, connection)
            return lambda: ACTIONS[action].python(model)
        if action == "fit" and name in ("graded", "paper"):
            awps.install(connection)
            query: str | None = "awps_fit('train', 'class', method := '{m}')"
        else:
            query = ACTIONS[action].sql if action in ACTIONS else None
        statement = f"CREATE OR REPLACE TABLE result AS FROM {query}".format(m=name)
        return (lambda: connection.execute(statement)) if query else None

    def _build_peer_call(self, connection: Any, action: str) -> Callable[[], object]:
        """It reads the rows into pandas, and writes its answers back."""
        from boosting import Peer

        def fit() -> None:
            self.peer = Peer(PEER, connection.table("train").df())

        return fit if action == "fit" else lambda: self.peer.score_round_trip(connection, "test")


def _measure_seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def main(path: str, shape: str, method: str, *steps: str) -> None:
    """Prints a line for each `action:interface` in turn, with this process's peak memory so far."""
    warnings.simplefilter("ignore")
    timer = Timer(Path(path), shape, method)
    for action, interface in (each.split(":") for each in steps):
        try:
            result: float | str | None = timer.measure_seconds(action, interface)
        except awps.OptionError:
            result = "refused"
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(json.dumps([action, interface, result, gigabytes]), flush=True)
        if result == "refused" and action == "fit":
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
