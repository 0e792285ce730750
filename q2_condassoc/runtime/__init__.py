"""Compiled code, threads and progress."""

from q2_condassoc.runtime.arrays import Array, ratio, spans
from q2_condassoc.runtime.compiler import compiled
from q2_condassoc.runtime.jobs import begin, job, progress
from q2_condassoc.runtime.workers import parallel_map, stop_if_cancelled, thread_count, threads

__all__ = [
    "Array",
    "begin",
    "compiled",
    "job",
    "parallel_map",
    "progress",
    "ratio",
    "spans",
    "stop_if_cancelled",
    "thread_count",
    "threads",
]
