"""Small helpers for arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def spans(start: int, stop: int, most: float) -> list[slice]:
    """Cut a range into near-equal slices of at most `most` items, and at least one."""
    pieces = -(-(stop - start) // max(1, int(most)))
    bounds = [start + (stop - start) * piece // pieces for piece in range(1, pieces + 1)]
    return [slice(low, high) for low, high in zip([start, *bounds], bounds, strict=False)]


def ratio(top: Array, bottom: Array) -> Array:
    """top / bottom, and zero where the bottom is not positive."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)


def aligned_zeros(size: int) -> Array:
    """They start on a cache line, so that no vector instruction has to read two."""
    zeros = np.zeros(size + 8)
    start = -np.int64(zeros.ctypes.data) % 64 // 8
    return zeros[start : start + size]
