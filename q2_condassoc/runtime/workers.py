"""Share work among threads.

Work is cut into pieces whose bounds never depend on the number of threads, and each piece runs
on one thread, BLAS included. That is why the thread count cannot change a result.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from q2_condassoc.runtime.jobs import progress

Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass
class _Crew:
    pool: ThreadPoolExecutor | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)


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
    """Let `parallel_map` use this many threads. On an error or Ctrl-C they drop their work."""
    crew, outer, ending = _Crew(), _current.crew, threading.Lock()
    np.empty(2**21)  # once glibc has freed a large block it reuses smaller ones without page faults

    def join_crew() -> None:
        _current.crew = _Crew(cancelled=crew.cancelled)
        # MKL and OpenMP keep a limit for each thread. Other libraries keep one for the process,
        # which a thread that starts late must not set again after the run has restored it.
        with ending:
            if not crew.cancelled.is_set():
                _native_libraries().limit(limits=1, user_api="blas")

    if thread_count(requested) > 1:
        crew.pool = ThreadPoolExecutor(thread_count(requested), initializer=join_crew)
    with _native_libraries().limit(limits=1, user_api="blas"):
        _current.crew = crew
        try:
            yield
        finally:
            _current.crew = outer
            with ending:
                crew.cancelled.set()
            if crew.pool:
                crew.pool.shutdown(wait=False, cancel_futures=True)


def parallel_map(
    function: Callable[[Item], Value], items: Sequence[Item], label: str | None = None
) -> list[Value]:
    """Map over the threads, in order. Called from one of those threads, it is a plain loop.

    With a `label`, the loop is a step of the job's progress.
    """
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
