"""The outcome's regression on the covariates, fitted again under the weights of each draw.

With u an orthonormal basis of P y in the drawn data, every sum of squares that CAT needs is a
quadratic form in the weights w, or in the products w u.
"""

from typing import NamedTuple

import numpy as np

from q2_condassoc.model.design import REDUNDANT, Design, indicators
from q2_condassoc.runtime import Array, compiled

LANES = 32  # draws that are fitted side by side


class Draws(NamedTuple):
    vectors: Array  # units by [w, then w u for each column of u] by draws
    ranks: Array  # per draw, the columns of u that are not zero
    sizes: Array  # per draw, the sum of w

    @property
    def weights(self) -> Array:
        return self.vectors[:, 0]

    def take(self, mask: Array) -> "Draws":
        return self if mask.all() else Draws(*(each.compress(mask, axis=-1) for each in self))


def joined(parts: list[Draws]) -> Draws:
    return Draws(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))


class Regression:
    def __init__(self, design: Design, kept: Array | None = None) -> None:
        """On all samples, or on a mask of them."""
        self._units = np.bincount(design.units, kept) > 0
        self._n_outcomes = design.outcome.shape[1]
        terms = [design.average(columns, kept) for _, columns in design.adjusted]
        self._blocks, terms = _absorbing_widest(design.blocks, terms)
        self._columns = np.hstack([*terms, design.average(design.outcome, kept)]).T.copy()

    def weighted(self, weights: Array) -> Draws:
        """From units by draws."""
        vectors = np.empty((len(weights), 1 + self._n_outcomes, weights.shape[1]))
        np.multiply(weights, self._units[:, None], out=vectors[:, 0])
        ranks = np.zeros(weights.shape[1], dtype=np.int64)
        _gram_schmidt(self._columns, self._blocks, vectors, ranks)
        return Draws(vectors, ranks, vectors[:, 0].sum(axis=0))


def _absorbing_widest(blocks: Array, terms: list[Array]) -> tuple[Array, list[Array]]:
    """The same model, with the factor of most levels as its blocks, since those cost nothing."""
    levels = [
        1 + each.shape[1] if np.isin(each, (0, 1)).all() and each.sum(axis=1).max() <= 1 else 0
        for each in terms
    ]
    if max(levels, default=0) <= blocks.max() + 1:
        return blocks, terms
    widest = terms[at := int(np.argmax(levels))]
    others = [*terms[:at], *terms[at + 1 :], indicators(blocks).toarray()[1:].T]
    return (widest @ np.arange(1, levels[at])).astype(np.int64), others


@compiled
def _gram_schmidt(columns: Array, blocks: Array, vectors: Array, ranks: Array) -> None:
    """Orthonormalise the columns under each draw's weights, and fill in w u from the last ones."""
    n_columns, n_units = columns.shape
    n_blocks, first_outcome = blocks.max() + 1, n_columns + 1 - vectors.shape[1]
    weights, found = np.zeros((n_units, LANES)), np.empty((n_columns, n_units, LANES))
    totals, means = np.empty((n_blocks, LANES)), np.empty((n_blocks, LANES))
    scales, sums, whole = np.empty((n_columns, LANES)), np.empty(LANES), np.empty(LANES)
    for start in range(0, len(ranks), LANES):
        used = min(LANES, len(ranks) - start)
        totals.fill(0)
        for unit in range(n_units):
            given, block = vectors[unit, 0, start:], blocks[unit]
            for lane in range(used):
                weights[unit, lane] = given[lane]
                totals[block, lane] += given[lane]
        for index in range(n_columns):
            column, rest = columns[index], found[index]
            means.fill(0)
            whole.fill(0)
            for unit in range(n_units):
                value, block = column[unit], blocks[unit]
                for lane in range(used if value else 0):
                    means[block, lane] += weights[unit, lane] * value
                    whole[lane] += weights[unit, lane] * value * value
            for block in range(n_blocks):
                for lane in range(used):
                    means[block, lane] /= max(totals[block, lane], 1e-300)
            for unit in range(n_units):
                value, block = column[unit], blocks[unit]
                for lane in range(used):
                    rest[unit, lane] = value - means[block, lane]
            for earlier in range(index):
                other = found[earlier]
                _products(weights, other, rest, used, sums)
                for lane in range(used):
                    sums[lane] *= scales[earlier, lane] ** 2
                for unit in range(n_units):
                    for lane in range(used):
                        rest[unit, lane] -= other[unit, lane] * sums[lane]
            _products(weights, rest, rest, used, sums)
            for lane in range(used):
                is_new = sums[lane] > REDUNDANT**2 * max(whole[lane], 1)
                scales[index, lane] = 1 / np.sqrt(sums[lane]) if is_new else 0
                ranks[start + lane] += is_new and index >= first_outcome
            for unit in range(n_units if index >= first_outcome else 0):
                out = vectors[unit, 1 + index - first_outcome, start:]
                for lane in range(used):
                    out[lane] = weights[unit, lane] * rest[unit, lane] * scales[index, lane]


@compiled
def _products(weights: Array, one: Array, other: Array, used: int, sums: Array) -> None:
    sums.fill(0)
    for unit in range(len(weights)):
        for lane in range(used):
            sums[lane] += weights[unit, lane] * one[unit, lane] * other[unit, lane]
