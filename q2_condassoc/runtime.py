"""Compiled kernels, threads and progress.

Work is cut into pieces whose bounds never depend on the number of threads, and each piece runs
on one thread, BLAS included. That is why the thread count cannot change a result.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Array = NDArray[Any]
Item = TypeVar("Item")
Value = TypeVar("Value")

QUIET_SECONDS = 2.0  # a shorter run shows no progress bar


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function on first use, without the GIL, and cache the machine code."""
    jit = partial(numba.njit, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
    try:
        return jit(cache=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return jit()(function)


@dataclass
class _Crew:
    pool: ThreadPoolExecutor | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)
    started: float = field(default_factory=time.monotonic)


class _Current(threading.local):
    crew = _Crew()


_current = _Current()


@cache
def _native_libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)

    return ThreadpoolController()


def thread_count(requested: int) -> int:
    """The threads to start: as requested, with 0 for all, and never more than there are cores."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return min(requested or cores, cores)


@contextmanager
def threads(requested: int) -> Iterator[None]:
    """Let `spread` use this many threads. On an error or Ctrl-C they drop their work."""
    crew, outer = _Crew(), _current.crew
    np.empty(2**21)  # once glibc has freed a large block it reuses smaller ones without page faults

    def join_crew() -> None:
        _current.crew = _Crew(cancelled=crew.cancelled)

    if thread_count(requested) > 1:
        crew.pool = ThreadPoolExecutor(thread_count(requested), initializer=join_crew)
    _current.crew = crew
    try:
        with _native_libraries().limit(limits=1, user_api="blas"):
            yield
    finally:
        _current.crew = outer
        crew.cancelled.set()
        if crew.pool:
            crew.pool.shutdown(wait=False, cancel_futures=True)


def spread(
    function: Callable[[Item], Value], items: Sequence[Item], label: str | None = None
) -> list[Value]:
    """Map over the threads, in order. Called from one of those threads, it is a plain loop."""
    crew = _current.crew

    def unless_cancelled(item: Item) -> Value:
        stop_if_cancelled()
        return function(item)

    mapper: Any = crew.pool.map if crew.pool and len(items) > 1 else map
    values = mapper(unless_cancelled, items)
    return list(progress(values, len(items), label) if label else values)


def stop_if_cancelled() -> None:
    """For long work on one of the threads: give up if the run has been abandoned."""
    if _current.crew.cancelled.is_set():
        raise CancelledError


def progress(items: Iterable[Item], total: int, label: str) -> Iterable[Item]:
    """Show a bar on standard error once the run, and this loop, have proved slow."""
    delay = max(_current.crew.started + QUIET_SECONDS - time.monotonic(), 0.2)
    return tqdm(items, label, total, delay=delay, leave=False, mininterval=0.2, disable=total < 2)


def spans(start: int, stop: int, most: float) -> list[slice]:
    """Cut a range into near-equal slices of at most `most` items, and at least one."""
    pieces = -(-(stop - start) // max(1, int(most)))
    bounds = [start + (stop - start) * piece // pieces for piece in range(1, pieces + 1)]
    return [slice(low, high) for low, high in zip([start, *bounds], bounds, strict=False)]


def ratio(top: Array, bottom: Array) -> Array:
    """top / bottom, and zero where the bottom is not positive."""
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    return np.divide(top, bottom, out=np.zeros(shape), where=bottom > 0)
