"""CAT's bootstrap. A draw is a vector of weights: how often each unit was drawn.

With u an orthonormal basis of P y in the drawn data, every sum of squares that CAT needs is a
quadratic form in the weights w, or in the products w u.
"""

from typing import NamedTuple

import numpy as np

from q2_condassoc.errors import NotApplicable, counted
from q2_condassoc.inference.schemes import VALUES_PER_PIECE, Bootstrap
from q2_condassoc.runtime import Array, ratio, spans, spread
from q2_condassoc.study.design import REDUNDANT, Design, codes

FEWEST_TO_DRAW_FROM = 10
TINY_STRATUM = 5  # drawing within a smaller one loses over a fifth of the variance
MOST_ATTEMPTS = 200


class Draws(NamedTuple):
    vectors: Array  # units by [w, then w u for each column of u] by draws
    ranks: Array  # per draw, the columns of u that are not zero

    @property
    def weights(self) -> Array:
        return self.vectors[:, 0]


class Resampler:
    def __init__(self, design: Design, seed: int) -> None:
        self.design = design
        self._items, pools = _items_and_pools(design)
        self._bootstrap = Bootstrap(pools, seed)

    def draws(self, numbers: slice) -> Draws:
        """A draw in which the outcome is constant, or explained by the covariates, is replaced."""
        size = self.design.n_units * (self.design.covariates.shape[1] + 2)
        pieces = spans(numbers.start, numbers.stop, max(VALUES_PER_PIECE / size, 16))
        parts = spread(self._testable_draws, pieces)
        return Draws(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))

    def _testable_draws(self, numbers: slice) -> Draws:
        weights = self._bootstrap.counts(numbers).T[self._items]
        draws = weighted(self.design, weights)
        for attempt in range(1, MOST_ATTEMPTS):
            if draws.ranks.all():
                return draws
            failed = draws.ranks == 0
            weights = self._bootstrap.counts(numbers, attempt)[failed].T[self._items]
            draws.vectors[..., failed], draws.ranks[failed] = weighted(self.design, weights)
        raise NotApplicable(
            "In nearly every bootstrap draw the covariates explain the outcome wholly. Adjust for "
            "less, or add samples."
        )


def weighted(design: Design, weights: Array, kept: Array | None = None) -> Draws:
    """Gram-Schmidt under every draw's weights at once, on all samples or the kept ones."""
    if kept is not None:
        weights = weights * (np.bincount(design.units, kept) > 0)[:, None]
    block_weights, found = design.block_sums @ weights, list[Array]()
    for column in design.average(np.hstack([design.covariates, design.outcome]), kept).T:
        means = ratio(design.block_sums @ (weights * column[:, None]), block_weights)
        rest = column[:, None] - means[design.blocks]
        for earlier in found:
            rest -= earlier * np.einsum("ud,ud,ud->d", weights, earlier, rest)
        length = np.sqrt(np.einsum("ud,ud,ud->d", weights, rest, rest))
        is_new = length > REDUNDANT * np.maximum(np.sqrt(column**2 @ weights), 1)
        found.append(rest * ratio(is_new, length))
    outcome = [weights * u for u in found[design.covariates.shape[1] :]]
    ranks = np.sum([each.any(axis=0) for each in outcome], axis=0)
    return Draws(np.stack([weights, *outcome], axis=1), ranks)


def check_can_draw(design: Design) -> None:
    """Refuse the designs in which the bootstrap understates the variance."""
    items, pools = _items_and_pools(design)
    if design.clusters is not None and design.clusters.max() + 1 < FEWEST_TO_DRAW_FROM:
        raise NotApplicable(
            f"CAT's bootstrap draws whole clusters and needs at least {FEWEST_TO_DRAW_FROM}, but "
            f"there are {design.clusters.max() + 1}. With so few it reports false discoveries. Use "
            "`ldm` or `community`."
        )
    if design.strata.any() and (np.bincount(pools)[pools[items]] < TINY_STRATUM).mean() > 0.5:
        raise NotApplicable(
            f"CAT's bootstrap cannot use {counted(design.strata.max() + 1, 'stratum', 'strata')} "
            f"this small: they are too small to draw within, and drawing them whole needs "
            f"{FEWEST_TO_DRAW_FROM}. Set `resampling` to 'permutation', or use `ldm`."
        )


def _items_and_pools(design: Design) -> tuple[Array, Array]:
    """The item that each unit is drawn with, and the pool that each item is drawn from.

    An item is a unit or its cluster, and a pool is a stratum. But where there are enough small
    strata, each is an item of one further pool.
    """
    items, strata = design.within_clusters, design.unit_strata
    if items is None:
        items = np.arange(design.n_units)
    elif design.cells.max() > items.max():  # some cluster spans strata
        strata = np.zeros_like(strata)
    firsts = np.unique(items, return_index=True)[1]
    small = np.bincount(strata[firsts]) < FEWEST_TO_DRAW_FROM
    whole = small[strata] & (small.sum() >= FEWEST_TO_DRAW_FROM)
    items = codes(np.where(whole, -1 - strata, items))
    return items, codes(np.where(whole, -1, strata)[np.unique(items, return_index=True)[1]])
