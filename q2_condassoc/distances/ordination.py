"""Principal coordinates, for the report's plots."""

import numpy as np
from scipy.sparse.linalg import eigsh

from q2_condassoc.distances.symmetric import gower
from q2_condassoc.runtime import Array, ratio

MOST_FOR_ALL_AXES = 120  # samples; past this, finding only the first two axes is faster


def principal_coordinates(squared: Array) -> tuple[Array, Array]:
    """The first two axes, as axes by samples, and the share of the variance on each."""
    centred = gower(squared)
    if len(centred) <= MOST_FOR_ALL_AXES or not centred.any():
        values, vectors = np.linalg.eigh(centred)
    else:
        start = np.cos(np.arange(len(centred)))
        values, vectors = eigsh(centred, k=2, which="LA", v0=start, tol=1e-8)
    first = np.argsort(values)[:-3:-1]
    values, axes = np.maximum(values[first], 0), vectors[:, first].T
    signs = np.where((axes**3).sum(axis=1) < 0, -1, 1)  # an eigenvector's own sign is arbitrary
    return axes * (signs * np.sqrt(values))[:, None], ratio(values, np.trace(centred))
