"""Two ways to show progress: a bar for someone who is watching, and plain lines for a log."""

import math
from typing import TextIO

from tqdm import tqdm

LOG_SECONDS = 30.0  # between two lines, at least
LOG_SHARE = 0.1  # of the time so far, between two lines, so that a long run's log stays short


def roughly(seconds: float) -> str:
    """A duration, in no more detail than a forecast can bear."""
    units = (("days", 86_400, 1), ("hours", 3600, 1), ("minutes", 60, 1), ("seconds", 1, 5))
    unit, length, step = next((each for each in units if seconds >= 1.5 * each[1]), units[-1])
    return f"about {step * max(round(seconds / length / step), 1)} {unit}"


class Lines:
    def __init__(self, stream: TextIO) -> None:
        self._stream, self._due = stream, -math.inf

    def show(self, share: float, status: str, elapsed: float) -> None:
        if elapsed >= self._due:
            self._due = elapsed + max(LOG_SECONDS, LOG_SHARE * elapsed)
            self.say(f"{math.floor(100 * share)}% done, {status}")

    def say(self, sentence: str) -> None:
        print(sentence, file=self._stream, flush=True)

    def close(self) -> None:
        pass


class Bar:
    """It leaves nothing behind."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        layout = "{n:3d}% |{bar:20}| {desc}"
        # Of a fixed size, since tqdm draws nothing on a terminal that does not tell its own.
        size = {"ncols": 79, "nrows": 24}
        self._bar = tqdm(total=100, file=stream, bar_format=layout, leave=False, **size)

    def show(self, share: float, status: str, elapsed: float) -> None:
        self._bar.n = math.floor(100 * share)
        self._bar.set_description_str(status)

    def say(self, sentence: str) -> None:
        self._bar.clear()
        print(sentence, file=self._stream, flush=True)

    def close(self) -> None:
        self._bar.close()


def meter_for(stream: TextIO) -> Bar | Lines:
    is_watched = stream.isatty() or type(stream).__module__.startswith("ipykernel")
    return Bar(stream) if is_watched else Lines(stream)
