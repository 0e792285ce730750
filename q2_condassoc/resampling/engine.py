"""The resampling loop of every per-taxon test: run in stages, and stop each when it is settled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from q2_condassoc.resampling.smallest_p import exceedances, most_extreme, p_value
from q2_condassoc.runtime import Array, progress, spans

FIRST_STAGE = 1000
ENOUGH_EXCEEDANCES = 100  # p is then known to a tenth of itself
# Whether a study has any discoveries at all hangs on its few smallest p-values. So those that
# could be among the first ten get more exceedances, and half of the Monte Carlo error.
FIRST_DISCOVERIES = 10
ENOUGH_FOR_FIRST_DISCOVERIES = 400
CONFIDENCE = 0.99
COMMUNITY_PERMUTATIONS = 10_000  # a single test has no use for stages
MOST_VALUES = 2**25  # statistics held at once: 256 MiB
# A stage at most doubles the resamples, so a count that was open stays far below this.
EXTREMES = 3 * ENOUGH_FOR_FIRST_DISCOVERIES


@dataclass(frozen=True)
class Statistic:
    """A test, as the engine sees it. Values are tests by `width` by resamples."""

    width: int
    compute: Callable[[Array, slice], Array]  # from tests and resample numbers, to values
    count: Callable[[Array], Array]  # from values, to exceedances for each p-value, headline last
    describe: Callable[[Array], Array]  # from a stopped test's values, to a row of its results
    by_rank: bool = False  # whether small counts depend on the largest values alone

    def of(self, tests: Array) -> "Statistic":
        """The same for these tests only, numbered from zero."""
        return replace(self, compute=lambda which, numbers: self.compute(tests[which], numbers))


def smallest_p(
    compute: Callable[[Array, slice], Array], masks: Sequence[Array], n_schemes: int = 1
) -> Statistic:
    """A permutation test with a p-value for each mask. It describes the observed statistics.

    `compute` gives the statistics under each scheme in turn, and the largest p-value stands.
    """
    width = len(masks[-1])

    def count(values: Array) -> Array:
        counts = exceedances(values.reshape(-1, width, values.shape[-1]), masks)
        return counts.reshape(-1, n_schemes, len(masks)).max(axis=1)

    return Statistic(
        width=n_schemes * width,
        compute=compute,
        count=count,
        describe=lambda values: values[:, :width, 0],
        by_rank=True,
    )


class PValues(NamedTuple):
    """A row per test. `resamples` and `unsettled` are those of its headline."""

    p: Array  # a column for each p-value, the headline last
    resamples: Array
    unsettled: Array  # still open at the cap
    described: Array

    def raise_to(self, tests: Array, other: "PValues") -> None:
        """Where another single p-value for these tests is the larger, take it."""
        larger = other.p[:, 0] > self.p[tests, 0]
        for ours, theirs in zip(self[:-1], other[:-1], strict=True):
            ours[tests[larger]] = theirs[larger]


class Checkpoint(NamedTuple):
    """A stage after which more tests may stop."""

    total: int
    stops: Callable[[Array, Array], Array]  # from all headline p-values and resamples, to a mask


def stages(exact: int | None, cap: int) -> list[int]:
    """The numbers of resamples at which to count: the one given, or doublings up to the cap."""
    if exact is not None:
        return [exact]
    doublings = int(np.ceil(np.log2(cap / FIRST_STAGE)))
    return [*(FIRST_STAGE * 2**doubling for doubling in range(doublings)), cap]


def upper_bound(exceedances: Array, resamples: Array | int) -> Array:
    """Clopper and Pearson's, on the p-value that endless resamples would give."""
    return betaincinv(exceedances + 1, np.maximum(resamples - exceedances, 1e-9), CONFIDENCE)


def is_settled(exceedances: Array, resamples: int, certain_below: Array, last: bool) -> Array:
    """Enough exceedances to know p well, or an upper bound on p that makes detection certain."""
    upper = upper_bound(np.arange(min(ENOUGH_FOR_FIRST_DISCOVERIES, resamples) + 1), resamples)
    decisive = (exceedances / resamples < FIRST_DISCOVERIES * certain_below) & (not last)
    enough = np.where(decisive, ENOUGH_FOR_FIRST_DISCOVERIES, ENOUGH_EXCEEDANCES)
    return (exceedances >= enough) | (upper.take(exceedances, mode="clip") < certain_below)


def run(
    statistic: Statistic,
    certain_below: Array,
    totals: list[int],
    noun: str,
    checkpoint: Checkpoint | None = None,
) -> PValues:
    """Run a test per entry of `certain_below`. Only at a checkpoint do they look at each other.

    Each of a test's p-values is kept once it is settled, and the test stops with its headline.
    """
    n_tests, nothing = len(certain_below), np.empty((0, statistic.width, 2))
    p = np.empty((n_tests, statistic.count(nothing).shape[1]))
    described = np.empty((n_tests, statistic.describe(nothing).shape[1]))
    unsettled, resamples = np.ones(p.shape, dtype=bool), np.zeros(n_tests, dtype=np.int64)

    tests, held, done = np.arange(n_tests), None, 0
    for total in totals:
        last, pruned = total == totals[-1], statistic.by_rank and total > totals[0]
        size = min(total + 1, 2 * statistic.width * EXTREMES) if pruned else total + 1
        held_size = 1 + statistic.width * EXTREMES if pruned else size
        # Open tests keep their values while those fit in memory, and else compute them again.
        room = MOST_VALUES // (statistic.width * size)
        room_to_hold = MOST_VALUES // (statistic.width * min(size, held_size))
        numbers = slice(0 if held is None else done + 1, total + 1)
        still_open, kept = np.zeros(len(tests), dtype=bool), []
        chunks = spans(0, len(tests), room)
        step = _step(noun, totals, total, resamples, p[tests, -1], certain_below[tests])
        for chunk in progress(chunks, len(chunks), *step):
            these = tests[chunk]
            values = _extend(
                statistic, these, None if held is None else held[chunk], numbers, pruned
            )
            counts, resamples[these] = statistic.count(values), total
            p[these] = np.where(unsettled[these], p_value(counts, total), p[these])
            unsettled[these] &= ~is_settled(counts, total, certain_below[these, None], last)
            still_open[chunk] = go_on = unsettled[these, -1] & (not last)
            ends = ~go_on | bool(checkpoint and total == checkpoint.total)
            described[these[ends]] = statistic.describe(values if ends.all() else values[ends])
            if still_open.sum() <= room_to_hold:
                kept.append(values[go_on])
        tests, done = tests[still_open], total
        held = np.concatenate(kept) if 0 < len(tests) <= room_to_hold else None
        if checkpoint and total == checkpoint.total:
            stops = checkpoint.stops(p[:, -1], resamples)[tests]
            unsettled[tests[stops]] = False
            tests, held = tests[~stops], None if held is None else held[~stops]
    # An exact number of resamples has nothing to settle.
    return PValues(p, resamples, unsettled[:, -1] & (len(totals) > 1), described)


def _step(
    noun: str, totals: list[int], total: int, resamples: Array, open_p: Array, certain_below: Array
) -> tuple[str, tuple[float, float]]:
    """For progress: the first stage is a step, and each later one a span of a second step.

    The p-values of the open tests tell how many resamples they are likely to need.
    """
    if total == totals[0]:
        return noun, (0, 1)
    so_far = resamples.max(initial=0)
    never_exceeded, until_certain = open_p <= 1 / (so_far + 1), -np.log1p(-CONFIDENCE)
    needed = np.where(never_exceeded, until_certain / certain_below, ENOUGH_EXCEEDANCES / open_p)
    needed = np.clip(needed, total, totals[-1])
    done = (resamples - totals[0]).sum()
    whole = max(done + (needed - so_far).sum(), 1)
    return f"more {noun}", (done / whole, (done + len(open_p) * (total - so_far)) / whole)


def _extend(
    statistic: Statistic, tests: Array, values: Array | None, numbers: slice, pruned: bool
) -> Array:
    """Add resamples. Keeping only the extremes lets hundreds of tests share a million of them."""
    step = (
        max(MOST_VALUES // (2 * statistic.width * len(tests)), EXTREMES) if pruned else numbers.stop
    )
    pieces = spans(numbers.start, numbers.stop, step)
    for piece in progress(pieces, len(pieces), "resamples"):
        more = statistic.compute(tests, piece)
        values = more if values is None else np.concatenate([values, more], axis=-1)
        if pruned:
            values = most_extreme(values, EXTREMES)
    assert values is not None
    return values
