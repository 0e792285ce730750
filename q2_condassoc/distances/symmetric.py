"""Symmetric matrices stored by half, and the quadratic forms that distance tests reduce to."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from scipy import sparse

from q2_condassoc.model.design import Design
from q2_condassoc.runtime import Array, compiled, parallel_map, spans

ROWS_PER_PRODUCT = 128
FEWEST_TO_SHARE = 2000  # rows, for threads to gain on one pass over a matrix
MOST_FOR_TILES, FEWEST_FOR_TILES = 512, 64  # rows and vectors
LANES = 256  # vectors that the compiled loop takes at a time
FLAT = 1e-13  # squared distances below this are rounding error

Four = tuple[float, float, float, float]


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
            _add_forms(self._padded, np.ascontiguousarray(flat), total)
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
def _add_forms(half: Array, vectors: Array, total: Array) -> None:
    """By tiles of four rows and columns. For a small triangle, BLAS would do twice the work."""
    last = len(vectors) - 1
    for start in range(0, len(total), LANES):
        sums, own = total[start : start + LANES], np.uint64(start)
        for i in range(0, last + 1, 4):
            i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            for j in range(0, i + 1, 4):
                j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
                a, b, c, d = (
                    _four(half, i, j),
                    _four(half, i + 1, j),
                    _four(half, i + 2, j),
                    _four(half, i + 3, j),
                )
                for lane in range(np.uint64(len(sums))):
                    at = own + lane
                    v = vectors[j, at], vectors[j1, at], vectors[j2, at], vectors[j3, at]
                    u = vectors[i, at], vectors[i1, at], vectors[i2, at], vectors[i3, at]
                    sums[lane] += _dot(u, (_dot(a, v), _dot(b, v), _dot(c, v), _dot(d, v)))


@compiled
def _four(half: Array, row: int, column: int) -> Four:
    return half[row, column], half[row, column + 1], half[row, column + 2], half[row, column + 3]


@compiled
def _dot(one: Four, other: Four) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2] + one[3] * other[3]


@compiled
def _add_product(half: Array, start: int, stop: int, vector: Array, product: Array) -> None:
    """For some rows of a triangle. Reading is all of the cost: each once, and four side by side."""
    for i in range(start, stop, 4):
        j, k, m = min(i + 1, stop - 1), min(i + 2, stop - 1), min(i + 3, stop - 1)
        a, b, c, d = half[i], half[j], half[k], half[m]
        w, x, y, z = vector[i], vector[j] * (j > i), vector[k] * (k > j), vector[m] * (m > k)
        of_a = of_b = of_c = of_d = 0.0
        for at in range(m + 1):
            of_a, of_b = of_a + a[at] * vector[at], of_b + b[at] * vector[at]
            of_c, of_d = of_c + c[at] * vector[at], of_d + d[at] * vector[at]
            product[at] += a[at] * w + b[at] * x + c[at] * y + d[at] * z
        for row, total in zip(range(i, stop), (of_a, of_b, of_c, of_d)):  # noqa: B905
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
