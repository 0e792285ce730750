"""CAT's bootstrap. A draw is a vector of weights: how often each unit was drawn."""

from collections.abc import Callable

import numpy as np

from q2_condassoc.errors import counted
from q2_condassoc.methods.cat.regression import Draws, Regression
from q2_condassoc.model.design import REDUNDANT, Design, codes
from q2_condassoc.resampling.schemes import VALUES_PER_PIECE, Bootstrap
from q2_condassoc.runtime import Array, parallel_map, spans

FEWEST_TO_DRAW_FROM = 10
TINY_STRATUM = 5  # drawing within a smaller one loses over a fifth of the variance
FEWEST_PER_PIECE = 64  # draws
PILOT = slice(1, 1001)
MOST_DEGENERATE = (
    0.025  # a group of three is missed by about 4.5% of the draws, and of four by 1.5%
)


class Resampler:
    """A draw is degenerate if its outcome is constant, or explained by the covariates.

    Those are replaced as long as they are rare. Where they are common the outcome rests on two or
    three samples, and replacing them would make every draw repeat those samples' chance
    differences. They are then kept, and count against every taxon.
    """

    def __init__(self, design: Design, seed: int) -> None:
        self.design, self._regression = design, Regression(design)
        self._psus, psu_strata = _sampling_plan(design)
        self._bootstrap, self.replaces = Bootstrap(psu_strata, 0), False  # so no seed decides this
        ranks = parallel_map(lambda piece: self.draws(piece).ranks, pieces(PILOT, design))
        self.replaces = bool((np.concatenate(ranks) == 0).mean() <= MOST_DEGENERATE)
        self._bootstrap = Bootstrap(psu_strata, seed)

    def draws(self, numbers: slice) -> Draws:
        weighted, attempt = self._regression.weighted, 0
        draws = weighted(self._bootstrap.counts(numbers).T[self._psus])
        while self.replaces and (degenerate := draws.ranks == 0).any():
            attempt += 1
            others = weighted(self._bootstrap.counts(numbers, attempt)[degenerate].T[self._psus])
            for ours, theirs in zip(draws, others, strict=True):
                ours[..., degenerate] = theirs
        return draws

    def of_kept(self, kept: Array) -> Callable[[Draws], Draws]:
        """A function from draws, to the same on a mask of the samples."""
        regression = Regression(self.design, kept)
        return lambda draws: regression.weighted(draws.weights)


def pieces(numbers: slice, design: Design) -> list[slice]:
    """Runs of draws that stay in the processor's cache."""
    size = design.n_units * (1 + design.outcome.shape[1])
    return spans(numbers.start, numbers.stop, max(VALUES_PER_PIECE / size, FEWEST_PER_PIECE))


def why_not_to_draw(design: Design) -> str | None:
    """The reason, for a design in which the bootstrap would understate the variance."""
    psus, psu_strata = _sampling_plan(design)
    varying = len(np.unique(psus[np.abs(design.direction).max(axis=1) > REDUNDANT]))
    drawn_whole = design.clusters is not None or len(psu_strata) < design.n_units
    if (
        drawn_whole
        and (count := len(psu_strata) if design.averaged else varying) < FEWEST_TO_DRAW_FROM
    ):
        has_clusters = design.clusters is not None or design.subjects is not None
        sets = "clusters" if has_clusters else "strata"
        which = "" if design.averaged else " within which the outcome varies"
        return (
            f"CAT's bootstrap draws whole {sets} and "
            f"needs at least {FEWEST_TO_DRAW_FROM}, but there are {count}{which}. With so few it "
            "reports false discoveries."
        )
    if (
        design.strata.any()
        and (np.bincount(psu_strata)[psu_strata[psus]] < TINY_STRATUM).mean() > 0.5
    ):
        return (
            f"CAT's bootstrap cannot use {counted(design.strata.max() + 1, 'stratum', 'strata')} "
            f"this small: they are too small to draw within, and drawing them whole needs "
            f"{FEWEST_TO_DRAW_FROM}."
        )
    return None


def _sampling_plan(design: Design) -> tuple[Array, Array]:
    """The primary sampling unit (PSU) that each unit is drawn with, and each PSU's stratum.

    A PSU is a unit, its cluster or its subject. But where there are enough small strata, each of
    them is a PSU of one further stratum.
    """
    psus, strata = design.within_clusters, design.unit_strata
    if psus is None:
        psus = np.arange(design.n_units) if design.subjects is None else design.subjects
    elif design.cells.max() > psus.max():  # some cluster spans strata
        strata = np.zeros_like(strata)
    firsts = np.unique(psus, return_index=True)[1]
    small = np.bincount(strata[firsts]) < FEWEST_TO_DRAW_FROM
    whole = small[strata] & (small.sum() >= FEWEST_TO_DRAW_FROM)
    psus = codes(np.where(whole, -1 - strata, psus))
    return psus, codes(np.where(whole, -1, strata)[np.unique(psus, return_index=True)[1]])
