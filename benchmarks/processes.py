"""Run work in a fresh process, and measure its time and peak memory.

A child's peak memory starts from its parent's, so the harness itself never loads a study.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

THREADS = 2
REPEATS = 5
LEAST_SECONDS = 1.0  # quick calls are repeated until they have run this long
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Failed(Exception):
    """A process ended with an error."""


class Measured(NamedTuple):
    seconds: float
    peak: int  # resident bytes of the whole process, with its libraries and inputs
    value: Any = None
    first_seconds: float | None = None  # of the call that warmed the process up


def confine() -> None:
    """Keep this process and its children to the same cores, in the setting that users have."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(OMP_NUM_THREADS=str(THREADS), OPENBLAS_NUM_THREADS=str(THREADS))


def run(command: Sequence[object], env: Mapping[str, str] | None = None) -> Measured:
    """Run a command once. The value is what it printed."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env={**os.environ, **(env or {})}
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise Failed(f"{command[0]} ended with status {child.returncode}:\n{errors.read()}")
        return Measured(seconds, usage.ru_maxrss * RSS_UNIT, output.read())


def time_command(command: Sequence[object], repeats: int = 3) -> Measured:
    """The median of several runs, after one that fills the caches."""
    first, *runs = (run(command) for _ in range(1 + repeats))
    seconds = median(each.seconds for each in runs)
    return Measured(seconds, max(each.peak for each in runs), first_seconds=first.seconds)


def call(function: Callable[..., Any], *arguments: object) -> Measured:
    """Call a module-level function in a new interpreter. The value is what it returned."""
    with tempfile.TemporaryDirectory() as folder:
        parcel = Path(folder, "parcel")
        parcel.write_bytes(pickle.dumps((function, arguments)))
        measured = run([sys.executable, "-m", "benchmarks.worker", parcel])
        return measured._replace(value=pickle.loads(parcel.read_bytes()))


def time_calls(
    prepare: Callable[[], Callable[[], Any]],
    digest: Callable[[Any], Any] | None = None,
    repeats: int = REPEATS,
) -> Measured:
    """The median warm call of what `prepare` returns, or with no repeats its only call.

    The value is the `digest` of the call's result.
    """
    measured = call(_repeat, prepare, digest, repeats)
    first, warm, value = measured.value
    return Measured(median(warm or [first]), measured.peak, value, first)


def _repeat(
    prepare: Callable[[], Callable[[], Any]], digest: Callable[[Any], Any] | None, repeats: int
) -> tuple[float, list[float], Any]:
    work, seconds = prepare(), []
    while len(seconds) <= repeats or (repeats and sum(seconds[1:]) < LEAST_SECONDS):
        result = None  # or the last result would count towards the next call's memory
        start = perf_counter()
        result = work()
        seconds.append(perf_counter() - start)
    return seconds[0], seconds[1:], digest(result) if digest else None
