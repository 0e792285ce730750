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

from validation.release import CHECKOUT

Prepare = Callable[[], Callable[[], Any]]  # reads the inputs, and gives the work to time

THREADS = 2
REPEATS = 5
COMMAND_REPEATS = 3
LEAST_SECONDS = 1.0  # quick calls are repeated until they have run this long
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Failed(Exception):
    """A process ended with an error."""


class Measured(NamedTuple):
    seconds: float
    peak: int  # resident bytes of the whole process, with its libraries and inputs
    value: Any = None


def confine() -> None:
    """Keep this process and its children to the same cores, in the setting that users have."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for library in ("OMP", "OPENBLAS", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = str(THREADS)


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


def in_turns(measures: Sequence[Callable[[], Measured]], rounds: int) -> list[Measured]:
    """The median of each, taken in alternation so that all meet the same noise."""
    taken = zip(*([measure() for measure in measures] for _ in range(rounds)), strict=True)
    return [
        Measured(median(each.seconds for each in its), max(each.peak for each in its))
        for its in taken
    ]


def time_commands(*commands: Callable[[], Measured]) -> list[Measured]:
    """In turns, after a round that fills the caches."""
    in_turns(commands, 1)
    return in_turns(commands, COMMAND_REPEATS)


def call(function: Callable[..., Any], *arguments: object, package: Path = CHECKOUT) -> Measured:
    """Call a module-level function in a new interpreter. The value is what it returned.

    `package` is the folder from which that interpreter imports q2_condassoc.
    """
    with tempfile.TemporaryDirectory() as folder:
        parcel = Path(folder, "parcel")
        parcel.write_bytes(pickle.dumps((function, arguments)))
        measured = run([sys.executable, "-m", "benchmarks.worker", parcel, package])
        return measured._replace(value=pickle.loads(parcel.read_bytes()))


def time_calls(
    prepare: Prepare,
    digest: Callable[[Any], Any] | None = None,
    repeats: int = REPEATS,
    warm_up: Prepare | None = None,
    package: Path = CHECKOUT,
) -> Measured:
    """The median warm call of what `prepare` returns, and the `digest` of its result.

    The process is warmed by one call of the same work, or of a smaller `warm_up`.
    """
    measured = call(_repeat, prepare, digest, repeats, warm_up, package=package)
    seconds, value = measured.value
    return Measured(median(seconds), measured.peak, value)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = perf_counter()
    result = work()
    return perf_counter() - start, result


def _repeat(
    prepare: Prepare, digest: Callable[[Any], Any] | None, repeats: int, warm_up: Prepare | None
) -> tuple[list[float], Any]:
    work, seconds = prepare(), []
    (warm_up() if warm_up else work)()
    while len(seconds) < repeats or sum(seconds) < LEAST_SECONDS:
        result = None  # or the last result would count towards the next call's memory
        took, result = timed(work)
        seconds.append(took)
    return seconds, digest(result) if digest else None
