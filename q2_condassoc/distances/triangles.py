"""Compiled loops over a lower triangle S, for the symmetric matrix S + S'."""

import numpy as np

from q2_condassoc.runtime import Array, compiled

LANES = 256  # vectors that `add_forms` takes at a time
Four = tuple[float, float, float, float]


@compiled
def add_forms(half: Array, vectors: Array, total: Array) -> None:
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
def add_products(half: Array, start: int, stop: int, vectors: Array, products: Array) -> None:
    """For some rows, and vectors that are rows too. Reading is the cost: once, four at a time."""
    for i in range(start, stop, 4):
        j, k, m = min(i + 1, stop - 1), min(i + 2, stop - 1), min(i + 3, stop - 1)
        a, b, c, d = half[i], half[j], half[k], half[m]
        for index in range(len(vectors)):
            v, product = vectors[index], products[index]
            weights = v[i], v[j] * (j > i), v[k] * (k > j), v[m] * (m > k)
            of_a = of_b = of_c = of_d = 0.0
            for at in range(m + 1):
                of_a, of_b = of_a + a[at] * v[at], of_b + b[at] * v[at]
                of_c, of_d = of_c + c[at] * v[at], of_d + d[at] * v[at]
                product[at] += _dot(weights, (a[at], b[at], c[at], d[at]))
            for row, total in zip(range(i, stop), (of_a, of_b, of_c, of_d)):  # noqa: B905
                product[row] += total


@compiled
def summary(rows: Array, reach: int) -> tuple[float, float, float]:
    """Of the first columns: the largest entry or else zero, the sum, and the sum of squares."""
    largest, total, squares = np.zeros(1, np.int64), 0.0, 0.0
    for index in range(len(rows)):
        row = rows[index]
        # The bits of positive numbers sort as they do, and only integers' maxima are vectorised.
        bits, most = row.view(np.int64), largest[0]
        for at in range(reach):
            most, total, squares = max(most, bits[at]), total + row[at], squares + row[at] ** 2
        largest[0] = most
    return largest.view(np.float64)[0], total, squares
