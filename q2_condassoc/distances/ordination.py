"""Principal coordinates, for the report's plots."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import LinearOperator, eigsh

from q2_condassoc.distances.symmetric import FLAT, Symmetric, gower
from q2_condassoc.runtime import Array

MOST_FOR_ALL_AXES = 120  # samples; past this, finding only the first two axes is faster
LANCZOS_VECTORS = 10


def principal_coordinates(parts: Sequence[Symmetric], kept: Array) -> tuple[Array, Array]:
    """The first two axes, as axes by kept samples, and the share of the variance on each.

    The squared distances are the sum of the `parts`. A large matrix is never written out.
    """
    n = int(kept.sum())

    def times(vector: Array) -> Array:
        padded = np.zeros(len(kept))
        padded[kept] = vector
        return np.sum([part.times(padded) for part in parts], axis=0)[kept]

    def gower_times(vector: Array) -> Array:
        product = times(vector - vector.mean())
        return (product.mean() - product) / 2

    total = sum(part.total for part in parts) if kept.all() else times(np.ones(n)).sum()
    if total < FLAT * n:
        return np.zeros((2, n)), np.zeros(2)
    if n <= MOST_FOR_ALL_AXES:
        squared = np.sum([part.full() for part in parts], axis=0)
        values, vectors = eigh(
            gower(squared[kept][:, kept]), subset_by_index=(n - 2, n - 1), check_finite=False
        )
    else:
        operator, start = LinearOperator((n, n), gower_times, dtype=float), np.cos(np.arange(n))
        values, vectors = eigsh(operator, 2, which="LA", v0=start, ncv=LANCZOS_VECTORS, tol=1e-6)
    first = np.argsort(values)[:-3:-1]
    values, axes = np.maximum(values[first], 0), vectors[:, first].T
    signs = np.where((axes**3).sum(axis=1) < 0, -1, 1)  # an eigenvector's own sign is arbitrary
    return axes * (signs * np.sqrt(values))[:, None], values / (total / 2 / n)
