"""A clock that the test moves, with the ticks that a job's own thread would make."""

import io
from contextlib import contextmanager

from q2_condassoc.runtime import jobs


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


class Clock:
    def __init__(self, monkeypatch):
        self.now, self._tick = 0.0, None
        monkeypatch.setattr(jobs, "monotonic", lambda: self.now)
        monkeypatch.setattr(jobs, "_ticking", self._ticking)

    @contextmanager
    def _ticking(self, tick):
        self._tick = tick
        yield

    def sleep(self, seconds):
        end = self.now + seconds
        while self.now < end:
            self.now = min(self.now + 1, end)
            self._tick()
