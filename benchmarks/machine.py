"""What the timings were taken on, and how fast it can multiply matrices."""

import os
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from timeit import repeat

import numpy as np

from benchmarks.processes import THREADS, call

SIDE = 2000
LIBRARIES = ("q2-condassoc", "numpy", "scipy", "pandas", "numba", "scikit-bio")


@cache
def product_rate() -> float:
    """Floating-point operations a second, in the best of ten float64 products of squares."""
    return 2 * SIDE**3 / call(_fastest_product).value


def _fastest_product() -> float:
    a, b, out = np.random.default_rng(0).random((3, SIDE, SIDE))
    return min(repeat(lambda: np.matmul(a, b, out=out), number=1, repeat=10))


def describe() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    load = os.getloadavg()[0]
    return (
        f"{THREADS} cores of {model[1] if model else platform.machine()}, which multiply float64 "
        f"matrices at {product_rate() / 1e9:.0f} GFLOP/s. Load at the start: {load:.1f}. "
        f"Python {platform.python_version()}, "
        f"{', '.join(f'{name} {version(name)}' for name in LIBRARIES)}."
    )
