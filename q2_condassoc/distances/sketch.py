"""A matrix's quadratic forms, roughly, at a cost in proportion to its side and not to its area.

Near a vector c, with e = v - c, the form is v' M v = 2 v' M c - c' M c + e' M e. The first two
terms are kept exactly, and the last is taken along M's leading eigenvectors alone.
"""

import numpy as np

from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.runtime import Array

FEWEST_AXES = 16
KRYLOV_STEPS = 3
ROWS_AT_ONCE = 8  # a matrix product is slow on a remainder


class Sketch:
    def __init__(self, matrix: Symmetric, centres: Array) -> None:
        values, axes = _leading_axes(
            matrix, len(centres), FEWEST_AXES + -centres.shape[1] % ROWS_AT_ONCE
        )
        slopes = matrix.times(centres)
        self._rows = np.vstack([axes.T, slopes.T]).astype(np.float32)
        self._values, self._on_axes = values, axes.T @ centres
        self._at_centres = (centres * slopes).sum(axis=0)

    def forms(self, vectors: Array) -> Array:
        """v' M v, for units by centres by vectors that are each near their centre."""
        flat = vectors.astype(np.float32, copy=False).reshape(len(vectors), -1)
        products = (self._rows @ flat).reshape(-1, *vectors.shape[1:])
        moved = products[: len(self._values)] - self._on_axes[..., None]
        curved = np.einsum("a,acv,acv->cv", self._values, moved, moved)
        return 2 * products[len(moved) :].diagonal().T - self._at_centres[:, None] + curved


def _leading_axes(matrix: Symmetric, side: int, rank: int) -> tuple[Array, Array]:
    """The largest eigenvalues of either sign, and their vectors, by block Krylov iteration."""
    block = np.random.default_rng(0).random((side, FEWEST_AXES)) - 0.5
    basis = products = np.empty((side, 0))
    for _ in range(KRYLOV_STEPS):
        block = _orthonormal_to(basis, block)
        basis, block = np.hstack([basis, block]), matrix.times(block)
        products = np.hstack([products, block])
    values, turns = np.linalg.eigh(basis.T @ products)
    leading = np.argsort(-np.abs(values))[:rank]
    return values[leading], basis @ turns[:, leading]


def _orthonormal_to(basis: Array, block: Array) -> Array:
    """What the block adds to the basis. A direction in which it adds nothing becomes zero."""
    size = np.vdot(block, block)
    block = block - basis @ (basis.T @ block)
    squares, turns = np.linalg.eigh(block.T @ block)
    is_new = squares > 1e-12 * size
    return block @ (turns * is_new / np.sqrt(np.where(is_new, squares, 1)))
