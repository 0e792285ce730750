"""Symmetric matrices stored by half, and the quadratic forms that distance tests reduce to."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import sparse

from q2_condassoc.model.design import Design
from q2_condassoc.runtime import Array, compiled, parallel_map, spans

ROWS_PER_PRODUCT = 128
FEWEST_TO_SHARE = 2000  # rows, for threads to gain on one pass over a matrix
FLAT = 1e-13  # squared distances below this are rounding error


@dataclass(frozen=True)
class Symmetric:
    """M = S + S'. `half` holds the given `rows` of S, and the rest of S is zero.

    Without `rows`, `half` is all of S and is lower triangular. Leading axes make a batch.
    """

    half: Array
    rows: Array | None = None

    @classmethod
    def of(cls, matrix: Array) -> "Symmetric":
        half, diagonal = np.tril(matrix), np.arange(matrix.shape[-1])
        half[..., diagonal, diagonal] /= 2
        return cls(half)

    def full(self) -> Array:
        half = self.half
        if self.rows is not None:
            half = np.zeros((self.half.shape[-1],) * 2)
            half[self.rows] = self.half
        return half + half.swapaxes(-1, -2)

    def forms(self, vectors: Array) -> Array:
        """v' M v for each vector. The vectors run along the first axis."""
        flat = vectors.reshape(len(vectors), -1)
        total = np.zeros((*self.half.shape[:-2], flat.shape[1]))
        for block in spans(0, self.half.shape[-2], ROWS_PER_PRODUCT):
            reach = block.stop if self.rows is None else len(flat)
            own = flat[block if self.rows is None else self.rows[block]]
            total += np.einsum("...ij,ij->...j", self.half[..., block, :reach] @ flat[:reach], own)
        return 2 * total.reshape(*total.shape[:-1], *vectors.shape[1:])

    def times(self, columns: Array) -> Array:
        """M times a vector or columns."""
        if self.rows is not None:
            product = (columns[self.rows].T @ self.half).T
            product[self.rows] += self.half @ columns
            return product

        def of_blocks(blocks: list[slice]) -> Array:
            product = np.zeros(columns.shape)
            for block in blocks:
                if columns.ndim == 1:
                    _add_product(self.half, block.start, block.stop, columns, product)
                    continue
                rows = self.half[block, : block.stop]
                product[block] += rows @ columns[: block.stop]
                product[: block.stop] += (columns[block].T @ rows).T
            return product

        return reduce(np.add, parallel_map(of_blocks, self._shares))

    @cached_property
    def _shares(self) -> list[list[slice]]:
        """Blocks of rows, dealt out for threads to take."""
        blocks = spans(0, len(self.half), ROWS_PER_PRODUCT)
        shares = 1 if len(self.half) < FEWEST_TO_SHARE else 4
        return [blocks[share::shares] for share in range(shares)]

    @cached_property
    def _summary(self) -> Array:
        """Blocks by the largest entry, the sum and the sum of squares."""

        def of_blocks(blocks: list[slice]) -> list[tuple[float, float, float]]:
            parts = (self.half[b, : b.stop if self.rows is None else None] for b in blocks)
            return [(a.max(), np.einsum("ij->", a), np.einsum("ij,ij->", a, a)) for a in parts]

        return np.array(sum(parallel_map(of_blocks, self._shares), [(0.0, 0.0, 0.0)]))

    @property
    def largest(self) -> float:
        return float(self._summary[:, 0].max())

    @property
    def total(self) -> float:
        return 2 * float(self._summary[:, 1].sum())

    @property
    def total_of_squares(self) -> float:
        """For a matrix without `rows`."""
        return 2 * float(self._summary[:, 2].sum() + (self.half.diagonal() ** 2).sum())

    def sandwich(self, weights: sparse.csr_array) -> Array:
        """A M A', in full."""
        left = weights if self.rows is None else weights[:, self.rows]
        product = weights @ (left @ self.half).T
        return product + product.T

    @property
    def is_flat(self) -> bool:
        """Whether squared distances are all zero, but for rounding."""
        return self.largest < FLAT

    def between_units(self, design: Design, kept: Array | None = None) -> "Symmetric":
        """From squared distances between samples, those between the centroids of their units."""
        if not design.averaged:
            return self
        means = self.sandwich(design.averaging(kept))
        spreads = np.diag(means) / 2
        return Symmetric.of(means - spreads - spreads[:, None])


@compiled
def _add_product(half: Array, start: int, stop: int, vector: Array, product: Array) -> None:
    """For some rows of a triangle. BLAS would read them twice, and reading is all of the cost."""
    for row in range(start, stop):
        own, weight, total = half[row], vector[row], 0.0
        for column in range(row + 1):
            total += own[column] * vector[column]
            product[column] += own[column] * weight
        product[row] += total


def gower(squared: Array) -> Array:
    """G: the double-centred matrix of -d^2 / 2."""
    matrix = squared / -2
    matrix -= matrix.mean(axis=-1, keepdims=True)
    matrix -= matrix.mean(axis=-2, keepdims=True)
    return matrix


def positive_part(matrix: Array) -> Array:
    """The matrix with its negative eigenvalues set to zero."""
    values, vectors = np.linalg.eigh(matrix)
    vectors *= np.sqrt(np.maximum(values, 0))[..., None, :]
    return vectors @ vectors.swapaxes(-1, -2)
