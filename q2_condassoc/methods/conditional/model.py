"""What the rest of the community explains of an outcome, and what one taxon adds to that.

The model is y = rivals + g + e. The random effect g has the covariance lambda K, and takes up
what is spread over many taxa. The rivals are single taxa with effects too large for that. They
are chosen one at a time, and lambda is fitted again after each.

Every function takes many outcomes at once, along its first axis.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from q2_condassoc.methods.conditional.axes import Axes
from q2_condassoc.methods.conditional.rest import Rest
from q2_condassoc.methods.conditional.tails import (
    clustered_p,
    correlation_p,
    permutation_p,
    rescaled_p,
)
from q2_condassoc.model.design import REDUNDANT
from q2_condassoc.runtime import Array, ratio, spans

CHANCE_RIVALS = 0.3  # a rival's p-value is under this, divided by the number of its kind
SMALLEST_KIND = 10  # a kind with fewer members, such as depth, counts as this many
MARGIN = 4.0  # in deviance: a candidate this close behind the taxon could be the true cause
MOST_RIVALS, AXES_PER_RIVAL = 20, 5
NEW_SHARE = 1e-6  # of a squared length: less than this is left of what the rivals hold already
NO_RIVAL = -1
MOST_AT_ONCE = 64  # candidates whose tails are computed together


class Correlations(NamedTuple):
    r: Array  # outcomes by scales: the partial correlation
    p: Array  # the same; NaN where the taxon or the outcome did not vary to begin with
    rivals: Array  # outcomes by MOST_RIVALS: the candidates in the order chosen, then NO_RIVAL


class _Fit(NamedTuple):
    """Vectors are whitened, orthogonal to the rivals, and of length 1 or else zero."""

    lambdas: Array  # by their number
    rivals: Array  # outcomes by rivals by coordinates
    y: Array  # outcomes by 1 by coordinates
    x: Array  # outcomes by scales by coordinates

    @property
    def r(self) -> Array:
        return (self.x * self.y).sum(axis=2)


def examine(rest: Rest, y: Array) -> Correlations:
    """Test the taxon against each of the outcomes, which `rest` has placed on its axes."""
    batches = spans(0, len(y), 2**17 / len(rest.kinds))
    return Correlations(
        *map(np.concatenate, zip(*(_examine(rest, y[b]) for b in batches), strict=True))
    )


def _examine(rest: Rest, y: Array) -> Correlations:
    df = rest.design.residual_df
    rivals = np.full((len(y), MOST_RIVALS), NO_RIVAL)
    x_left, y_left = np.zeros((len(y), *rest.taxon.shape)), np.zeros_like(y[:, None])
    varies = y.any(axis=1)
    growing, size = np.flatnonzero(varies), 0
    placed = np.zeros((len(growing), 0, y.shape[1]))  # the rivals' coordinates
    held, lambdas = np.zeros((len(growing), len(rest.kinds))), np.full(len(growing), -1)
    while len(growing):
        fit = _fit(rest, placed, y[growing])
        x_left[growing], y_left[growing] = fit.x, fit.y
        if size == min(MOST_RIVALS, df // AXES_PER_RIVAL):
            break
        merit = _merits(rest, fit, held, refitted=fit.lambdas != lambdas)
        rivals[growing, size], entering = _best_beyond_chance(rest, fit, merit)
        grew = rivals[growing, size] != NO_RIVAL
        growing, held, lambdas = growing[grew], held[grew], fit.lambdas[grew]
        placed, size = np.hstack([placed, entering])[grew], size + 1
    dimensions = df - (rivals != NO_RIVAL).sum(axis=1, keepdims=True)
    by_unit, design = (rest.axes.by_unit(x_left), rest.axes.by_unit(y_left)), rest.design
    p = correlation_p(*by_unit, dimensions)
    if design.within_clusters is not None:
        p = np.maximum(p, clustered_p(*by_unit, design.block_sums, design.informative_blocks))
    elif design.alike is not None:
        p = np.maximum(p, rescaled_p(*by_unit, dimensions, design.cells))
    p[~(varies[:, None] & rest.taxon.any(axis=1))] = np.nan
    return Correlations((x_left * y_left).sum(axis=2), p, rivals)


def _fit(rest: Rest, rivals: Array, y: Array) -> _Fit:
    """Generalised least squares, at the most likely lambda."""
    lambdas = _most_likely(rest.axes, np.concatenate([rivals, y[:, None]], axis=1))
    roots = rest.axes.roots(lambdas)
    if rivals.size:
        rivals = np.linalg.qr((rivals * roots).swapaxes(1, 2))[0].swapaxes(1, 2)
    whole = np.concatenate([y[:, None] * roots, rest.taxon * roots], axis=1)
    left = whole - whole @ rivals.swapaxes(1, 2) @ rivals
    before, after = ((each**2).sum(axis=2, keepdims=True) for each in (whole, left))
    left = ratio(left, np.sqrt(after) * (after > NEW_SHARE * before))
    return _Fit(lambdas, rivals, left[:, :1], left[:, 1:])


def _most_likely(axes: Axes, rows: Array) -> Array:
    """The lambda with the largest restricted likelihood (REML). The last row is the outcome."""
    size, df, products = rows.shape[1], axes.design.residual_df, axes.whitened_products(rows)
    products *= 1 + 1e-10 * np.eye(size)  # an outcome that the rivals hold whole stays factorable
    logs = 2 * np.log(np.linalg.cholesky(products).diagonal(axis1=2, axis2=3))
    deviance = logs.sum(axis=2) + (df - size) * logs[..., -1] + axes.log_determinants
    # Where the likelihood is flat, the smallest lambda is taken and not one that rounding picks.
    return (deviance <= deviance.min(axis=1, keepdims=True) + REDUNDANT).argmax(axis=1)


def _products(rest: Rest, fit: _Fit, x: Array, held: Array, refitted: Array) -> Array:
    """y and x, by outcomes by candidates: their whitened products.

    It also brings `held` up to date: the squared length that the rivals hold of each candidate.
    Only the last rival is new to it, unless lambda has changed.
    """
    n, size, roots = len(x), fit.rivals.shape[1], rest.axes.roots(fit.lambdas)[:, 0]
    outcomes, new = np.nonzero(refitted[:, None] | (np.arange(size) == size - 1))
    vectors = [fit.y[:, 0] * roots, x * roots, fit.rivals[outcomes, new] * roots[outcomes]]
    products = rest.products(np.concatenate(vectors))
    if size:
        held[refitted] = 0
        held += (np.arange(n)[:, None] == outcomes) @ products[2 * n :] ** 2
    return products[: 2 * n].reshape(2, n, -1)


def _merits(rest: Rest, fit: _Fit, held: Array, refitted: Array) -> Array:
    """Of the candidates that explain the outcome, either in the taxon's place or beside it.

    One that does far worse than the taxon, and adds nothing to it, is only the taxon's echo.
    """
    outcomes, size = np.arange(len(fit.y)), fit.rivals.shape[1]
    dimensions, r = rest.design.residual_df - size, fit.r
    best = np.abs(r).argmax(axis=1)
    products, r = _products(rest, fit, fit.x[outcomes, best], held, refitted), r[outcomes, best]
    whole = rest.lengths[fit.lambdas]
    left = whole - held
    needed = _needed(dimensions, rest.kind_sizes)[rest.kinds]

    at = np.nonzero((products[0] ** 2 > needed * left) & (left > NEW_SHARE * whole))
    with_y, with_x = (each[at] / np.sqrt(left[at]) for each in products)
    r, needed = r[at[0]], needed[at[1]]
    unexplained = np.maximum(1 - r**2, NEW_SHARE)
    in_its_place = 1 - with_y**2 < unexplained * np.exp(MARGIN / dimensions)
    beside_it = (with_y - r * with_x) ** 2 > needed * unexplained * (1 - with_x**2)
    merit = np.zeros_like(left)
    merit[at] = (with_y**2 / needed * (in_its_place | beside_it)).round(10)
    return merit


def _best_beyond_chance(rest: Rest, fit: _Fit, merit: Array) -> tuple[Array, Array]:
    """For each outcome, the candidate of most merit whose permutation p-value is small enough too.

    A t-test alone would admit rare taxa that happen to meet a few cases, until they explain those
    cases away, and what is left of the outcome would no longer be random.
    The candidate's coordinates are returned with it.
    """
    chosen, open_, at_once = np.full(len(merit), NO_RIVAL), np.flatnonzero(merit.any(axis=1)), 1
    dimensions, levels = rest.design.residual_df - fit.rivals.shape[1], _levels(rest.kind_sizes)
    entering = np.zeros_like(fit.y)
    while len(open_):
        best, qualified = _take_best(merit, open_, at_once)
        rivals, placed = fit.rivals[open_], rest.placed(best)
        x = placed * rest.axes.roots(fit.lambdas[open_])
        x = x - x @ rivals.swapaxes(1, 2) @ rivals
        x = ratio(x, np.linalg.norm(x, axis=2, keepdims=True))
        p = permutation_p(
            rest.axes.by_unit(x), rest.axes.by_unit(fit.y[open_]), np.array(dimensions)
        )
        passes = (p < levels[rest.kinds[best]]) & qualified
        found = passes.any(axis=1)
        first = found, passes[found].argmax(axis=1)
        chosen[open_[found]], entering[open_[found], 0] = best[first], placed[first]
        open_, at_once = open_[~found & merit[open_].any(axis=1)], min(8 * at_once, MOST_AT_ONCE)
    return chosen, entering


def _take_best(merit: Array, outcomes: Array, most: int) -> tuple[Array, Array]:
    """Outcomes by places: the best candidates left, which are struck out, and which have merit."""
    columns = np.flatnonzero(merit[outcomes].any(axis=0))
    best = columns[np.argsort(-merit[outcomes[:, None], columns], kind="stable")[:, :most]]
    qualified = merit[outcomes[:, None], best] > 0
    merit[outcomes[:, None], best] = 0
    return best, qualified


def _levels(kind_sizes: tuple[int, ...]) -> Array:
    return CHANCE_RIVALS / np.maximum(kind_sizes, SMALLEST_KIND)


@cache
def _needed(dimensions: int, kind_sizes: tuple[int, ...]) -> Array:
    """By kind: the squared partial correlation that a rival must pass."""
    return 1 - betaincinv((dimensions - 1) / 2, 0.5, _levels(kind_sizes))
