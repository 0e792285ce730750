"""The one resampling loop: run many tests in stages, and stop each when its answer is settled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from q2_condassoc.inference.smallest_p import exceedances, p_value, p_values
from q2_condassoc.runtime import Array, progress, spans

FIRST_STAGE = 1000
ENOUGH_EXCEEDANCES = 100  # p is then known to a tenth of itself
# Whether a study has any discoveries at all hangs on its few smallest p-values. So those that
# could be among the first ten get more exceedances, and half of the Monte Carlo error.
FIRST_DISCOVERIES = 10
ENOUGH_FOR_FIRST_DISCOVERIES = 400
CONFIDENCE = 0.99
MOST_VALUES = 2**25  # statistics held at once: 256 MiB


@dataclass(frozen=True)
class Statistic:
    """A test, as the engine sees it. Values are tests by `width` by resamples."""

    width: int
    compute: Callable[[Array, slice], Array]  # from tests and resample numbers, to values
    count: Callable[[Array], Array]  # from values, to the headline's exceedances
    describe: Callable[[Array], Array]  # from a stopped test's values, to a row of its results


def smallest_p(compute: Callable[[Array, slice], Array], masks: Sequence[Array]) -> Statistic:
    """A permutation test, headed by the last mask. Its row: the statistics, then each mask's p."""
    return Statistic(
        width=len(masks[-1]),
        compute=compute,
        count=lambda values: exceedances(values, masks[-1:])[:, 0],
        describe=lambda values: np.hstack([values[:, :, 0], p_values(values, masks)]),
    )


class Verdicts(NamedTuple):
    p: Array
    resamples: Array
    unsettled: Array  # still open at the cap
    described: Array


def stages(exact: int | None, cap: int) -> list[int]:
    """The numbers of resamples at which to count: the one given, or doublings up to the cap."""
    if exact is not None:
        return [exact]
    doublings = int(np.ceil(np.log2(cap / FIRST_STAGE)))
    return [*(FIRST_STAGE * 2**doubling for doubling in range(doublings)), cap]


def is_settled(exceedances: Array, resamples: int, certain_below: Array, last: bool) -> Array:
    """Enough exceedances to know p well, or an upper bound on p that makes detection certain."""
    upper = betaincinv(exceedances + 1, np.maximum(resamples - exceedances, 1e-9), CONFIDENCE)
    decisive = (exceedances / resamples < FIRST_DISCOVERIES * certain_below) & (not last)
    enough = np.where(decisive, ENOUGH_FOR_FIRST_DISCOVERIES, ENOUGH_EXCEEDANCES)
    return (exceedances >= enough) | (upper < certain_below)


def run(statistic: Statistic, certain_below: Array, totals: list[int], noun: str) -> Verdicts:
    """Run a test per entry of `certain_below`. No test's fate depends on another's."""
    n_tests = len(certain_below)
    counts, resamples = np.zeros((2, n_tests), dtype=np.int64)
    unsettled = np.zeros(n_tests, dtype=bool)
    described = statistic.describe(np.empty((0, statistic.width, 2)))
    described = np.empty((n_tests, described.shape[1]))

    batches = [slice(*bounds) for bounds in pairwise([0, *(total + 1 for total in totals)])]
    tests, held = np.arange(n_tests), None
    for stage, total in enumerate(totals):
        # Open tests keep their values while those fit in memory, and else compute them again.
        last = total == totals[-1]
        room = MOST_VALUES // (statistic.width * (total + 1))
        still_open, kept = np.zeros(len(tests), dtype=bool), []
        chunks = spans(0, len(tests), room)
        for chunk in progress(chunks, len(chunks), f"{total:,} {noun}"):
            these = tests[chunk]
            parts = [] if held is None else [held[chunk]]
            first = 0 if held is None else stage
            parts += [statistic.compute(these, numbers) for numbers in batches[first : stage + 1]]
            values = np.concatenate(parts, axis=-1) if len(parts) > 1 else parts[0]
            del parts
            counts[these], resamples[these] = statistic.count(values), total
            unsettled[these] = ~is_settled(counts[these], total, certain_below[these], last)
            still_open[chunk] = go_on = unsettled[these] & (not last)
            described[these[~go_on]] = statistic.describe(values[~go_on] if go_on.any() else values)
            if still_open.sum() <= room:
                kept.append(values[go_on])
        tests = tests[still_open]
        held = np.concatenate(kept) if 0 < len(tests) <= room else None
    unsettled &= len(totals) > 1  # an exact number of resamples has nothing to settle
    return Verdicts(p_value(counts, resamples), resamples, unsettled, described)
