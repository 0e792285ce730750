"""Compiled code, threads and progress."""

from q2_condassoc.runtime.arrays import Array, aligned_zeros, ratio, spans
from q2_condassoc.runtime.compiler import compiled
from q2_condassoc.runtime.jobs import begin, job, progress
from q2_condassoc.runtime.workers import parallel_map, stop_if_cancelled, thread_count, threads

__all__ = [
    "Array",
    "aligned_zeros",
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
