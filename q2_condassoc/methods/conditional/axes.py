"""Coordinates in which V = I + lambda K is diagonal, whatever lambda is.

A vector's first coordinates are on the axes of K. If those do not span all that P keeps, what is
left of the vector follows, unit by unit. K is zero there, so V is the identity.
"""

import numpy as np

from q2_condassoc.methods.conditional.candidates import SCALES, Candidates, padded
from q2_condassoc.model.design import REDUNDANT, Design
from q2_condassoc.runtime import Array, spans

LAMBDAS = np.append(0, np.logspace(-1.5, 3, 19))  # to choose from
FEW_ROWS = 6


class Axes:
    def __init__(self, design: Design, values: Array, axes: Array) -> None:
        """From K's eigenvalues, and units by their axes."""
        self.design, self._axes, self._count = design, axes, len(values)
        self._are_all = len(values) == design.residual_df
        self._weights = 1 / (1 + LAMBDAS[:, None] * values)  # the diagonal of V^-1
        self._roots = np.ones((len(LAMBDAS), len(values) + (0 if self._are_all else len(axes))))
        self._roots[:, : len(values)] = np.sqrt(self._weights)
        self.log_determinants = -np.log(self._weights).sum(axis=1)  # of V, by lambda

    def place(self, rows: Array) -> Array:
        """P times rows over the units, as coordinates. Those that are only rounding become zero."""
        flat = rows.reshape(-1, rows.shape[-1])
        placed = _times(flat, self._axes)
        if not self._are_all:
            left = self.design.project(flat.T).T - _times(placed, self._axes.T)
            placed = np.hstack([placed, left])
        placed[np.einsum("ij,ij->i", placed, placed) < REDUNDANT**2] = 0
        return placed.reshape(*rows.shape[:-1], -1)

    def by_unit(self, placed: Array) -> Array:
        """The reverse of `place`."""
        flat = placed.reshape(-1, placed.shape[-1])
        rows = _times(flat[:, : self._count], self._axes.T)
        if not self._are_all:
            rows += flat[:, self._count :]
        return rows.reshape(*placed.shape[:-1], -1)

    def roots(self, lambdas: Array) -> Array:
        """For lambdas by their numbers, a row each: the diagonal of V^(-1/2)."""
        return self._roots[lambdas, None]

    def whitened_products(self, rows: Array) -> Array:
        """From outcomes by rows of coordinates, outcomes by lambdas by rows by rows: a' V^-1 b."""
        on, off = rows[..., : self._count], rows[..., self._count :]
        products = np.moveaxis((on[:, :, None] * on[:, None]) @ self._weights.T, 3, 1)
        return products if self._are_all else products + (off @ off.swapaxes(1, 2))[:, None]

    def whitened_lengths(self, candidates: Candidates, lengths: Array) -> Array:
        """From each candidate's f' P f, lambdas by candidates: f' V^-1 f."""
        axes, weights = padded(self._axes), padded(np.vstack([self._weights, np.ones(self._count)]))
        found = []
        most = 2**16 / len(SCALES) / max(self._count, 1)  # taxa whose rows stay in the cache
        for taxa in spans(0, len(candidates.ends) - 1, most):
            placed = candidates.times(axes, taxa)
            found.append(weights @ np.square(placed, out=placed).T)
        on_axes = np.hstack(found)
        off_axes = 0 if self._are_all else np.maximum(lengths - on_axes[-1], 0)
        return (on_axes[:-1] + off_axes) * (lengths > 0)


def _times(rows: Array, matrix: Array) -> Array:
    """A few rows are quicker one by one, for which BLAS does not copy the matrix."""
    return (rows[:, None] @ matrix)[:, 0] if len(rows) <= FEW_ROWS else rows @ matrix
