"""Shows progress on a terminal, after a delay."""

import sys
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

lazy from rich.console import Console
lazy from rich.text import Text

from ..engines import Engine

_DELAY_SECONDS = 1.0
# Work inside other work, or on another thread, would draw a second status over the first.
_status_lock = threading.Lock()


@dataclass
class _Progress:
    steps: Sequence[str] = ()
    step: int = 0
    # Of each loop that is under way, the outermost first: "round 3 of 20".
    counts: dict[object, str] = field(default_factory=dict)

    def list_labels(self) -> list[str]:
        step = [f"step {self.step + 1} of {len(self.steps)} ({self.steps[self.step]})"] if self.steps else []
        return step + list(self.counts.copy().values())


_current: ContextVar[_Progress | None] = ContextVar("progress", default=None)


def report_step(step: str) -> None:
    """Reports that the work has reached one of its `steps`. Work that has no such step ignores it."""
    if (state := _current.get()) and step in state.steps:
        state.step = state.steps.index(step)


def track_loop[T](items: Collection[T], unit: str, *, at_most: bool = False) -> Iterator[T]:
    """Yields the items, and reports the iteration. With `at_most`, it may stop early."""
    counts, loop = (_current.get() or _Progress()).counts, object()
    try:
        for number, item in enumerate(items, 1):
            counts[loop] = f"{unit} {number:,} of {'at most ' * at_most}{len(items):,}"
            yield item
    finally:
        counts.pop(loop, None)


@contextmanager
def show_progress(engine: Engine, title: str, steps: Sequence[str] = ()) -> Iterator[None]:
    if sys.stderr is None or not sys.stderr.isatty() or not _status_lock.acquire(blocking=False):
        yield
        return
    state, finished = _Progress(steps), threading.Event()
    renderer = threading.Thread(target=_render_status, args=(engine, title, state, finished), daemon=True)
    token = _current.set(state)
    renderer.start()
    try:
        yield
    finally:
        finished.set()
        _current.reset(token)
        _status_lock.release()
        renderer.join()


def _render_status(engine: Engine, title: str, state: _Progress, finished: threading.Event) -> None:
    started = changed = time.monotonic()
    if finished.wait(_DELAY_SECONDS):
        return
    stage = engine.stage
    with Console(stderr=True).status(title) as status:
        while not finished.wait(0.1):
            now = time.monotonic()
            if stage != engine.stage:
                stage, changed = engine.stage, now
            activity = stage.rpartition("/")[2].replace("_", " ")
            # The progress of short statements would only flicker.
            if now - changed >= _DELAY_SECONDS and (fraction := engine.get_progress()):
                activity += f" {fraction:.0%}"
            parts = state.list_labels() + [activity] * (activity not in state.steps)
            line = f"{title}, {now - started:.0f} s: {', '.join(parts)}"
            status.update(Text(line, no_wrap=True, overflow="ellipsis"))
