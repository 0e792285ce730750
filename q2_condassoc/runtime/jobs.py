"""One meter for a whole job. The work marks its steps, and a thread of its own shows the time left.

A short job shows nothing, and never makes its plan.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import accumulate, pairwise
from time import monotonic
from typing import Protocol, TextIO, TypeVar

from q2_condassoc.runtime.meters import Bar, Lines, meter_for, roughly
from q2_condassoc.runtime.timeline import Planned, Step, seconds_left

Item = TypeVar("Item")

TICK_SECONDS = 0.5
QUIET_SECONDS = 3.0  # before anything is planned or shown
LONG_SECONDS = 8.0  # a job that will end sooner stays silent
ADVICE_SECONDS = 3600.0
WHOLE = (0.0, 1.0)


class Forecast(Protocol):
    def plan(self) -> Sequence[Planned]:
        """Every step of the job, with its tasks in order."""

    def advice(self, seconds: float) -> str:
        """What would shorten a job that is expected to take this long."""


class Job:
    def __init__(self, stream: TextIO) -> None:
        self.forecast: Forecast | None = None
        self.steps = [Step("", "starting", monotonic())]
        self.window: tuple[float, float] | None = None  # the step's shares that a loop is between
        self._stream, self._share, self._advised = stream, 0.0, False
        self._plan: Sequence[Planned] = ()
        self._meter: Bar | Lines | None = None

    def tick(self) -> None:
        if monotonic() - self.steps[0].began < QUIET_SECONDS:
            return
        if self.forecast and not self._plan:
            self._plan = self.forecast.plan()
        steps, now = self.steps[:], monotonic()
        elapsed, step = now - steps[0].began, steps[-1]
        is_known = bool(self._plan or step.done[0])
        left = seconds_left(self._plan, steps, now) if is_known else 0
        if not self._meter and elapsed + left < LONG_SECONDS:
            return
        self._meter = self._meter or meter_for(self._stream)
        if self.forecast and left >= ADVICE_SECONDS and not self._advised:
            self._advised = True
            self._meter.say(self.forecast.advice(elapsed + left))
        status = ": ".join(filter(None, dict.fromkeys([step.task, step.name])))
        if is_known:  # the time left may grow, but the bar never goes back
            self._share = max(self._share, min(elapsed / (elapsed + left), 0.99))
            status = f"{roughly(left)} left ({status})"
        self._meter.show(self._share, status, elapsed)

    def close(self) -> None:
        if self._meter:
            self._meter.close()


_job: ContextVar[Job | None] = ContextVar("job", default=None)


@contextmanager
def job(stream: TextIO | None = None) -> Iterator[Job]:
    """Show progress, by default on standard error. A job within another is a part of it."""
    if outer := _job.get():
        yield outer
        return
    own = Job(stream or sys.stderr)
    token = _job.set(own)
    try:
        with _ticking(own.tick):
            yield own
    finally:
        _job.reset(token)
        own.close()


@contextmanager
def _ticking(tick: Callable[[], None]) -> Iterator[None]:
    ended = threading.Event()

    def keep_time() -> None:
        while not ended.wait(TICK_SECONDS):
            tick()

    clock = threading.Thread(target=keep_time, daemon=True)
    clock.start()
    try:
        yield
    finally:
        ended.set()
        clock.join()


def begin(name: str, task: str | None = None) -> None:
    """Mark the start of a step, unless it is a part of a loop that is being measured."""
    if (current := _job.get()) and not current.window:
        current.steps.append(Step(task or current.steps[-1].task, name, monotonic()))


def progress(
    items: Iterable[Item],
    turns: int | Sequence[float],
    label: str,
    span: tuple[float, float] = WHOLE,
) -> Iterator[Item]:
    """A loop that makes up the step `label`, or that `span` of it. Inner loops fill in its turns.

    `turns` is their number, or if they differ in length the weight of each. On a worker's thread,
    and outside a job, it only hands the items on.
    """
    current = _job.get()
    if not current:
        yield from items
        return
    if span[0] == 0:
        begin(label)
    step, outer = current.steps[-1], current.window
    start, end = outer or span
    sums = [0, *accumulate([1] * turns if isinstance(turns, int) else turns)]
    windows = pairwise(start + (end - start) * each / (sums[-1] or 1) for each in sums)
    current.window = window = next(windows, WHOLE)  # first, since drawing an item may be the work
    try:
        for item in items:
            yield item
            if not outer or window[1] > step.done[0]:
                step.done = window[1], monotonic() - step.began
            current.window = window = next(windows, WHOLE)
    finally:
        current.window = outer
