"""Choose each outcome's rivals one at a time, and measure what the other candidates still hold."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from q2_condassoc.methods.conditional import kernel
from q2_condassoc.methods.conditional.fit import NEW_SHARE, NO_RIVAL, Fit, fitted
from q2_condassoc.methods.conditional.rest import Rest
from q2_condassoc.methods.conditional.tails import permutation_p
from q2_condassoc.runtime import Array, ratio

CHANCE_RIVALS = 0.3  # a rival's p-value is under this, divided by the number of its kind
SMALLEST_KIND = 10  # a kind with fewer members, such as depth, counts as this many
MARGIN = 4.0  # in deviance: a candidate this close behind the taxon could be the true cause
MOST_RIVALS, AXES_PER_RIVAL = 20, 5
MOST_AT_ONCE = 64  # candidates whose tails are computed together


class Choice(NamedTuple):
    rivals: Array  # outcomes by MOST_RIVALS: the candidates in the order chosen, then NO_RIVAL
    fit: Fit  # with those rivals, whose vectors it does not keep
    inflation: Array  # by outcome, and at least 1


class _Products(NamedTuple):
    """Outcomes by candidates, whitened and without what the rivals hold."""

    with_y: Array
    with_x: Array  # the taxon on its best scale
    squares: Array  # zero for a candidate that the rivals hold whole
    r: Array  # by outcome: the product of that x and y


def choose_rivals(rest: Rest, y: Array) -> Choice:
    rivals, inflation = np.full((len(y), MOST_RIVALS), NO_RIVAL), np.ones(len(y))
    last = Fit(
        np.zeros(len(y), dtype=int),
        np.zeros((len(y), 0, y.shape[1])),
        np.zeros_like(y[:, None]),
        np.zeros((len(y), *rest.taxon.shape)),
    )
    growing, size, df = np.flatnonzero(y.any(axis=1)), 0, rest.design.residual_df
    placed = last.rivals[growing]  # the rivals' coordinates
    held, lambdas = np.zeros((len(growing), len(rest.kinds))), np.full(len(growing), -1)
    while len(growing):
        fit = fitted(rest, placed, y[growing])
        last.lambdas[growing], last.y[growing], last.x[growing] = fit.lambdas, fit.y, fit.x
        products = _products(rest, fit, held, refitted=fit.lambdas != lambdas)
        if kernel.is_truncated(rest.design):
            inflation[growing] = _inflation(rest, products, df - size)
        if size == min(MOST_RIVALS, df // AXES_PER_RIVAL):
            break
        merit = _merits(rest, products, df - size)
        rivals[growing, size], entering = _best_beyond_chance(rest, fit, merit)
        grew = rivals[growing, size] != NO_RIVAL
        growing, held, lambdas = growing[grew], held[grew], fit.lambdas[grew]
        placed, size = np.hstack([placed, entering])[grew], size + 1
    return Choice(rivals, last, inflation)


def _products(rest: Rest, fit: Fit, held: Array, refitted: Array) -> _Products:
    """This also brings `held` up to date: the squared length that the rivals hold of a candidate.

    Only the last rival is new to it, unless lambda has changed.
    """
    (n, size, _), roots, r = fit.rivals.shape, rest.axes.roots(fit.lambdas)[:, 0], fit.r
    best = np.arange(n), np.abs(r).argmax(axis=1)
    outcomes, new = np.nonzero(refitted[:, None] | (np.arange(size) == size - 1))
    of_rivals = fit.rivals[outcomes, new] * roots[outcomes]
    products = rest.products(np.concatenate([fit.y[:, 0] * roots, fit.x[best] * roots, of_rivals]))
    if size:
        held[refitted] = 0
        held += (np.arange(n)[:, None] == outcomes) @ products[2 * n :] ** 2
    whole = rest.lengths[fit.lambdas]
    left = whole - held
    return _Products(products[:n], products[n : 2 * n], left * (left > NEW_SHARE * whole), r[best])


def _merits(rest: Rest, products: _Products, dimensions: int) -> Array:
    """Of the candidates that explain the outcome, either in the taxon's place or beside it.

    One that does far worse than the taxon, and adds nothing to it, is only the taxon's echo.
    """
    left, needed = products.squares, _needed(dimensions, rest.kind_sizes)[rest.kinds]
    at = np.nonzero((products.with_y**2 > needed * left) & (left > 0))
    with_y, with_x = (each[at] / np.sqrt(left[at]) for each in products[:2])
    r, needed = products.r[at[0]], needed[at[1]]
    unexplained = np.maximum(1 - r**2, NEW_SHARE)
    in_its_place = 1 - with_y**2 < unexplained * np.exp(MARGIN / dimensions)
    beside_it = (with_y - r * with_x) ** 2 > needed * unexplained * (1 - with_x**2)
    merit = np.zeros_like(left)
    merit[at] = (with_y**2 / needed * (in_its_place | beside_it)).round(10)
    return merit


def _inflation(rest: Rest, products: _Products, dimensions: int) -> Array:
    """The candidates' mean squared correlation with y beside the taxon, over that of chance.

    What the model misses of the rest raises it, and raises the taxon's own in the same way.
    It is the lineages' or the features', whichever is larger.
    """
    with_y, with_x, squares, r = products
    beside = squares - with_x**2
    is_new = beside > NEW_SHARE * squares
    kinds = (rest.kinds[:, None] == np.arange(2)).astype(float)
    sums = ratio((with_y - r[:, None] * with_x) ** 2, beside * is_new) @ kinds
    means = ratio(sums, is_new @ kinds).max(axis=1) / np.maximum(1 - r**2, NEW_SHARE)
    return np.maximum(means * (dimensions - 1), 1)


def _best_beyond_chance(rest: Rest, fit: Fit, merit: Array) -> tuple[Array, Array]:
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
