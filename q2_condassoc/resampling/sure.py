"""Stopping early, in a large study, for the tests whose detection is already sure.

Alone, a test is certain only under `fdr` / m, which can take a million resamples. Among R
discoveries, Benjamini and Hochberg's threshold is R times as high, and is passed far sooner. A
test that has passed it needs no more, and since it counts among the discoveries either way, no
other test's fate changes.
"""

import numpy as np

from q2_condassoc.resampling import engine
from q2_condassoc.resampling.engine import PValues, Statistic
from q2_condassoc.resampling.fdr import benjamini_hochberg
from q2_condassoc.runtime import Array

# Resamples times units. Up to here, the smallest p-values are made as exact as in any study.
WORK = 3e8
FEWEST = 16_000  # resamples, however many the units


def run(
    statistic: Statistic, ours: Array, n_tests: int, n_units: int, fdr: float, totals: list[int]
) -> PValues:
    """The tests numbered `ours`, among `n_tests` that share one false discovery rate.

    Every partition takes all tests as far as the checkpoint, so that all find the same ones sure.
    """
    alone, noun = np.full(n_tests, fdr / n_tests), "permutations"
    checkpoint = next((each for each in totals[:-1] if each >= max(WORK / n_units, FEWEST)), None)
    if checkpoint is None:
        return engine.run(statistic.of(ours), alone[ours], totals, noun)

    def stops(p: Array, resamples: Array) -> Array:
        upper = engine.upper_bound(np.rint(p * (resamples + 1)) - 1, resamples)
        return (benjamini_hochberg(upper) <= fdr) | ~np.isin(np.arange(n_tests), ours)

    found = engine.run(statistic, alone, totals, noun, engine.Checkpoint(checkpoint, stops))
    return PValues(*(column[ours] for column in found))
