"""Symmetric matrices stored by half, and the quadratic forms that distance tests reduce to."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import sparse

from q2_condassoc.distances import triangles
from q2_condassoc.model.design import Design
from q2_condassoc.runtime import Array, parallel_map, spans

ROWS_PER_PRODUCT = 128
FEWEST_TO_SHARE = 2000  # rows, for threads to gain on one pass over a matrix
MOST_FOR_TILES, FEWEST_FOR_TILES = 512, 64  # rows and vectors
MOST_FOR_ONE_PASS = 8  # columns; with more, BLAS is the quicker, though it reads the matrix twice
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
        is_small = self.half.ndim == 2 and self.rows is None and len(flat) <= MOST_FOR_TILES
        if is_small and flat.shape[1] >= FEWEST_FOR_TILES and flat.dtype == float:
            total = np.zeros(flat.shape[1])
            triangles.add_forms(self._padded, np.ascontiguousarray(flat), total)
            return 2 * total.reshape(vectors.shape[1:])

        def of_blocks(blocks: list[slice]) -> Array:
            total = np.zeros((*self.half.shape[:-2], flat.shape[1]))
            for block in blocks:
                reach = block.stop if self.rows is None else len(flat)
                own = flat[block if self.rows is None else self.rows[block]]
                products = self.half[..., block, :reach] @ flat[:reach]
                total += np.einsum("...ij,ij->...j", products, own)
            return total

        total = reduce(np.add, parallel_map(of_blocks, self._shares))
        return 2 * total.reshape(*total.shape[:-1], *vectors.shape[1:])

    def times(self, columns: Array) -> Array:
        """M times a vector or columns."""
        if self.rows is not None:
            product = (columns[self.rows].T @ self.half).T
            product[self.rows] += self.half @ columns
            return product

        vectors = np.ascontiguousarray(columns.reshape(len(columns), -1).T, dtype=float)

        def of_blocks(blocks: list[slice]) -> Array:
            products = np.zeros(vectors.shape)
            for block in blocks:
                if len(vectors) <= MOST_FOR_ONE_PASS:
                    triangles.add_products(self.half, block.start, block.stop, vectors, products)
                    continue
                rows = self.half[block, : block.stop]
                products[:, block] += vectors[:, : block.stop] @ rows.T
                products[:, : block.stop] += vectors[:, block] @ rows
            return products

        return reduce(np.add, parallel_map(of_blocks, self._shares)).T.reshape(columns.shape)

    @cached_property
    def _padded(self) -> Array:
        return np.pad(self.half, (0, -len(self.half) % 4))

    @cached_property
    def _shares(self) -> list[list[slice]]:
        """Blocks of rows, dealt out for threads to take."""
        blocks = spans(0, self.half.shape[-2], ROWS_PER_PRODUCT)
        shares = 1 if self.half.shape[-2] < FEWEST_TO_SHARE else 4
        return [blocks[share::shares] for share in range(shares)]

    @cached_property
    def _summary(self) -> Array:
        """Blocks by the largest entry, the sum and the sum of squares."""

        def of_blocks(blocks: list[slice]) -> list[tuple[float, float, float]]:
            half = np.ascontiguousarray(self.half, dtype=float)
            width = half.shape[1] * (self.rows is not None)
            return [triangles.summary(half[block], width or block.stop) for block in blocks]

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
