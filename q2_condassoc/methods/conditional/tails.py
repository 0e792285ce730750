"""The p-value of a correlation, for columns that are far from normal.

A t-test is wrong by orders of magnitude where a rare taxon meets a skewed outcome, and it is in
those tails that discoveries are made. Permutations would help, but far too many are needed. So a
small p-value is the largest of four: the t-test's, one that allows for unequal variances, and two
closed forms for the permutation distribution.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from scipy.special import betainc

from q2_condassoc.model.design import indicators
from q2_condassoc.runtime import Array, ratio

TAIL = 0.1  # above this, the t-test is good enough
MOST_SET_ASIDE = 3
SMALLEST_P = 1e-300
NOISE = 1e-9  # in vectors of length 1


def correlation_p(x: Array, y: Array, dimensions: Array) -> Array:
    """Two-sided, for residuals along the last axis, with a mean of 0 and a length of 1 or 0.

    The residuals span so many `dimensions`, which is one more than the degrees of freedom.
    """
    return _largest_p(x, y, dimensions, (_by_own_variances, _by_moments, _by_coincidence))


def permutation_p(x: Array, y: Array, dimensions: Array) -> Array:
    """The same, where the variances are taken to be equal."""
    return _largest_p(x, y, dimensions, (_by_moments, _by_coincidence))


def inflated_p(r: Array, dimensions: Array, inflation: Array) -> Array:
    """The t-test, with so many times the variance."""
    return _t_test(r / np.sqrt(r**2 + inflation * (1 - r**2)), dimensions)


def clustered_p(x: Array, y: Array, cluster_sums: sparse.csr_array, n_clusters: int) -> Array:
    """The t-test of each cluster's part of the correlation, for any dependence within clusters."""
    scores = _sums(cluster_sums, x * y)
    r = ratio(scores.sum(axis=-1), np.sqrt(n_clusters * (scores**2).sum(axis=-1)))
    return _t_test(r, np.array(max(n_clusters, 2)))


def rescaled_p(x: Array, y: Array, dimensions: Array, cells: Array) -> Array:
    """The permutation p-value where y has a spread of its own in each cell, which x takes over."""
    spreads = np.sqrt(_sums(indicators(cells), y * y) / np.bincount(cells))[..., cells]
    both = np.array(np.broadcast_arrays(x * spreads, ratio(y, spreads * (spreads > NOISE))))
    both -= both.mean(axis=-1, keepdims=True)
    x, y = ratio(both, np.linalg.norm(both, axis=-1, keepdims=True))
    return permutation_p(x, y, dimensions)


def _sums(groups: sparse.csr_array, values: Array) -> Array:
    """Over the last axis, by a matrix of groups by units."""
    return (groups @ values.reshape(-1, values.shape[-1]).T).T.reshape(*values.shape[:-1], -1)


def _largest_p(
    x: Array, y: Array, dimensions: Array, tests: Sequence[Callable[..., Array]]
) -> Array:
    r = (x * y).sum(axis=-1)
    p = _t_test(r, dimensions)
    if x.shape[-1] > MOST_SET_ASIDE and (tail := p < TAIL).any():
        x, y = x[tail] * np.sign(r[tail, None]), np.broadcast_to(y, x.shape)[tail]
        r, dimensions = np.abs(r[tail]), np.broadcast_to(dimensions, r.shape)[tail]
        for test in tests:
            p[tail] = np.maximum(p[tail], test(x, y, r, dimensions))
    return np.clip(p, SMALLEST_P, 1)


def _t_test(r: Array, dimensions: Array) -> Array:
    return betainc((dimensions - 1) / 2, 0.5, np.maximum(1 - r**2, 0))


def _by_own_variances(x: Array, y: Array, r: Array, dimensions: Array) -> Array:
    """The t-test with a sandwich variance, for errors that are larger where the taxon varies."""
    errors = (y - r[:, None] * x) ** 2
    variance = x.shape[1] * (x * x * errors).sum(axis=1)  # 1 - r^2, if all errors are alike
    return _t_test(r / np.sqrt(r**2 + variance), dimensions)


def _by_moments(x: Array, y: Array, r: Array, dimensions: Array) -> Array:
    """Both tails of the beta distribution with the skewness and kurtosis of r over permutations."""
    n, x2, y2 = x.shape[-1], x * x, y * y
    x3, y3, x4, y4 = np.sum([x2 * x, y2 * y, x2 * x2, y2 * y2], axis=2)
    third = x3 * y3 * n / ((n - 1) * (n - 2))
    fourth = (
        x4 * y4 / n
        + (4 * x4 * y4 + 3 * (1 - x4) * (1 - y4)) / (n * (n - 1))
        + (1 - 2 * x4) * (1 - 2 * y4) * (6 + 9 / (n - 3)) / (n * (n - 1) * (n - 2))
    )
    skew2 = third**2 * (n - 1) ** 3
    # A beta's excess kurtosis lies between that of two points and that of a gamma.
    excess = np.clip(fourth * (n - 1) ** 2 - 3, skew2 - 2 + 1e-3, 1.5 * skew2 - 1e-3)
    total = 3 * (excess - skew2 + 2) / (1.5 * skew2 - excess)
    mean = (1 - np.sqrt(skew2 / (skew2 + 16 * (total + 1) / (total + 2) ** 2))) / 2
    a, b = total * mean, total * (1 - mean)
    reach = r * np.sqrt(dimensions * mean * (1 - mean) / (total + 1))
    return betainc(a, b, np.maximum(mean - reach, 0)) + betainc(
        b, a, np.maximum(1 - mean - reach, 0)
    )


def _by_coincidence(x: Array, y: Array, r: Array, dimensions: Array) -> Array:
    """For a positive correlation that rests on a few units, which a beta's short tail can miss.

    A permutation does as well as the data if the k units that add most to r meet values at least
    as extreme as their own, and the other units do as well as they did.
    """
    n, k = x.shape[1], np.arange(1, MOST_SET_ASIDE + 1)
    top = _places_of_largest(x * y)
    both = np.array([x, y])
    aside = np.take_along_axis(both, top[None], axis=2)
    beyond = (both[:, :, None] - aside[..., None]) * np.sign(aside[..., None]) > -NOISE
    chance = np.cumprod(np.maximum(beyond.sum(axis=3) + 1 - k, 1) / (n + 1 - k), axis=2).max(axis=0)

    sums = aside.cumsum(axis=2)
    product = r[:, None] - aside.prod(axis=0).cumsum(axis=1) - sums.prod(axis=0) / (n - k)
    squares = 1 - (aside**2).cumsum(axis=2) - sums**2 / (n - k)
    others = ratio(np.maximum(product, 0), np.sqrt((squares * (squares > NOISE)).prod(axis=0)))
    return (chance * _t_test(others, np.maximum(dimensions[:, None] - k, 2))).max(axis=1)


def _places_of_largest(rows: Array) -> Array:
    """In each row, from the largest down; the first of equals comes first. `rows` is spent."""
    every, places = np.arange(len(rows)), np.empty((len(rows), MOST_SET_ASIDE), dtype=int)
    for place in places.T:
        place[:] = rows.argmax(axis=1)
        rows[every, place] = -np.inf
    return places
