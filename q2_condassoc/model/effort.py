"""Unequal effort. More reads, or more visits, show more taxa.

Where effort differs with the outcome, units are not exchangeable even though no taxon differs. So
it is thinned, just enough that it no longer tells the outcome. Adjusting for it would not do:
depth also follows biology, so as a covariate it links the outcome to the community.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from q2_condassoc.model.design import REDUNDANT, Design, codes, crossed, ranks
from q2_condassoc.model.terms import Term
from q2_condassoc.runtime import Array

# Effort differs if a rank test finds so, or if it hints at that and the difference is large.
CLEAR_P, HINTING_P, LARGE_RATIO = 0.05, 0.15, 1.5
SPREAD_P = 0.01  # for groups with one typical effort, of which one varies more
ONE_SET_P = 0.02  # shared among the sets, for a difference in one of them alone
SMALLEST_SET = 30  # units, for a stratum or a batch to be judged and thinned on its own
SMALLEST_BIN = 15  # units; smaller groups differ by chance, and matching them wastes reads
SMALLEST_GROUP = 3  # units, for a group to set the level to which the others are cut
SPARED = 0.05  # of a number's units: the end with the least effort, which sets no level either
UNITS_PER_BIN = (8, 40)  # of a number, for visits: up to five bins, and past five


class _Set(NamedTuple):
    """Units that are compared with each other, with their own part of the design."""

    units: Array
    design: Design


def depths_to_keep(design: Design, terms: Sequence[Term], depths: Array) -> Array:
    """For each sample: its depth, or less. None is cut below the smallest library."""
    effort = design.average(np.log(depths)[:, None])[:, 0]
    excess = np.zeros(design.n_units)
    for units, own in _unequal_sets(design, terms, effort):
        sizes = np.bincount(own.outcome_groups)
        matches = own.has_groups and sizes.min() >= SMALLEST_BIN and len(own.block_sizes) == 1
        excess[units] = (_excess_by_quantile if matches else _excess_by_trend)(own, effort[units])
    return cut_by(depths, excess[design.units])


def follows_outcome(design: Design, is_marked: Array) -> bool:
    """Whether the samples of a mask are clearly not a random choice, given the covariates."""
    return _rank_test(design, design.average(is_marked[:, None] * 1.0)[:, 0]) < CLEAR_P


def cut_by(depths: Array, excess: Array) -> Array:
    """The depths, with so much taken off their logarithms."""
    kept = np.maximum(np.rint(depths * np.exp(-excess)), np.ceil(depths.min()))
    return np.where(kept <= depths - 1, kept, depths)


def visits_to_leave_out(
    design: Design, terms: Sequence[Term], times: Array, rng: np.random.Generator
) -> Array:
    """A mask of the samples, where clusters are averaged.

    Each cluster is cut to the number of visits of its counterpart in the bin that has the fewest.
    It keeps those most like the counterpart's in `times`, the covariates that change.
    """
    from scipy.optimize import linear_sum_assignment

    visits, left_out = np.bincount(design.units), np.zeros(len(design.units), dtype=bool)
    samples_of = np.split(np.argsort(design.units, kind="stable"), np.cumsum(visits)[:-1])
    for units, own in _unequal_sets(design, terms, np.log(visits)):
        counterparts = _counterparts(visits[units] + rng.random(len(units)) / 2, _bins(own))
        for unit, counterpart in zip(units, units[counterparts], strict=True):
            if visits[counterpart] < visits[unit]:
                ours, theirs = rng.permutation(samples_of[unit]), samples_of[counterpart]
                gaps = ((times[theirs, None] - times[ours]) ** 2).sum(axis=2).round(9)
                left_out[np.delete(ours, linear_sum_assignment(gaps)[1])] = True
    return left_out


def _changes(columns: Array, design: Design) -> bool:
    return bool(np.abs(columns - design.average(columns)[design.units]).max(initial=0) > REDUNDANT)


def _unequal_sets(design: Design, terms: Sequence[Term], effort: Array) -> list[_Set]:
    """The sets of units to thin: all, if effort differs overall, and else those where it does."""
    if np.ptp(effort) < REDUNDANT:
        return []
    sets = [each for each in _sets(design, terms, effort) if each.design.direction.size]
    p = _rank_test(design, effort)
    if p < CLEAR_P or (p < HINTING_P and _fold_difference(design, effort) >= LARGE_RATIO):
        return sets
    extremity = np.abs(
        ranks(design.project((effort - _trend(design, effort))[:, None])[:, 0]) - 0.5
    )
    if design.has_groups and _rank_test(design, extremity) < SPREAD_P:
        return sets
    level = ONE_SET_P / len(sets) if len(sets) > 1 else 0
    return [each for each in sets if level and _rank_test(each.design, effort[each.units]) < level]


def _sets(design: Design, terms: Sequence[Term], effort: Array) -> Iterator[_Set]:
    """Each large stratum or batch, and then all the small ones together."""
    sets = design.unit_strata
    categories = [
        codes(design.of_units(codes(term.values)))
        for term in terms
        if term.levels and design.within_clusters is None and not _changes(term.columns, design)
    ]
    for levels in sorted(categories, key=lambda levels: _variance_within(effort, levels)):
        finer = crossed(sets, levels)
        sets = finer if SMALLEST_SET * (finer.max() + 1) <= len(sets) else sets
    if design.within_clusters is not None and design.cells.max() > design.blocks.max():
        sets = np.zeros_like(sets)  # clusters span the strata
    sets = codes(np.where(np.bincount(sets)[sets] >= SMALLEST_SET, sets, -1))
    for each in range(sets.max() + 1):
        members = sets == each
        own = design if members.all() else design.subset(members[design.units])
        yield _Set(np.flatnonzero(members), own)


def _variance_within(values: Array, groups: Array) -> float:
    return float(np.var(values - (np.bincount(groups, values) / np.bincount(groups))[groups]))


def _rank_test(design: Design, effort: Array) -> float:
    """Of effort against the outcome, given the covariates and the blocks."""
    left = design.project(ranks(design.project(effort[:, None])[:, 0])[:, None])
    u, total = design.direction, (left**2).sum()
    explained, df = ((u.T @ left) ** 2).sum(), design.residual_df - u.shape[1]
    if total < REDUNDANT or df < 1:
        return 1.0
    f = explained / u.shape[1] / (max(total - explained, REDUNDANT * total) / df)
    return float(fdtrc(u.shape[1], df, f))


def _trend(design: Design, effort: Array) -> Array:
    """The part of effort that follows the outcome: by group, or along its residuals."""
    if design.has_groups:
        columns = design.unit_outcome
    else:
        columns = np.hstack(list(design.directions.values()))
    return columns @ np.linalg.lstsq(design.project(columns), effort, rcond=REDUNDANT)[0]


def _fold_difference(design: Design, effort: Array) -> float:
    """Between the extreme groups, or between the top and bottom fifths of a number."""
    trend = _trend(design, effort)
    return float(np.exp(np.ptp(trend if design.has_groups else np.quantile(trend, [0.1, 0.9]))))


def _excess_by_trend(design: Design, effort: Array) -> Array:
    trend = _trend(design, effort)
    if design.has_groups:
        sizes = np.bincount(design.outcome_groups)[design.outcome_groups]
        excess = np.maximum(trend, trend[sizes >= min(SMALLEST_GROUP, int(sizes.max()))].min())
    else:  # a little steeper than the trend, to make up for the end that is spared
        excess = np.maximum(trend, np.quantile(trend, SPARED))
        excess *= np.clip(trend @ trend / max(trend @ excess, REDUNDANT), 1, 2)
    return excess - pd.Series(excess).groupby(design.blocks).transform("min").to_numpy()


def _excess_by_quantile(design: Design, effort: Array) -> Array:
    """A unit at one quantile of its own group is cut to the smallest such quantile of any group."""
    trend = _trend(design, effort)
    adjusted = trend + design.project((effort - trend)[:, None])[:, 0]
    return np.maximum(adjusted - adjusted[_counterparts(adjusted, design.outcome_groups)], 0)


def _bins(design: Design) -> Array:
    """The outcome's groups, or bins of its residual."""
    if design.has_groups:
        return design.outcome_groups
    few, many = (design.n_units // size for size in UNITS_PER_BIN)
    return codes((ranks(design.direction[:, 0]) * max(np.clip(few, 2, 5), many)).astype(int))


def _counterparts(effort: Array, bins: Array) -> Array:
    """For each unit: of those that stand at its quantile in each bin, the one of least effort."""
    order = np.lexsort((effort.round(9), bins))
    sizes = np.bincount(bins)
    starts = np.cumsum(sizes) - sizes
    quantiles = np.empty(len(bins))
    quantiles[order] = (np.arange(len(bins)) - starts[bins[order]] + 0.5) / sizes[bins[order]]
    large = sizes >= min(SMALLEST_GROUP, int(sizes.max()))
    at_quantile = order[starts[large] + (quantiles[:, None] * sizes[large]).astype(int)]
    return at_quantile[np.arange(len(bins)), effort[at_quantile].argmin(axis=1)]
