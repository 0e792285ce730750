"""Spare the full computation of draws whose side of the threshold is plain.

A p-value only counts the draws on one side of a threshold. So each draw is first computed roughly,
from sketches of the matrices. A few draws that are computed both ways give the size of that
error, for each taxon. Any draw within several times that size of the threshold is in doubt.
So is any draw of the first stage that could be an end of the interval, which rests on that stage.
"""

from typing import NamedTuple

import numpy as np

from q2_condassoc.methods.cat.measures import forms
from q2_condassoc.methods.cat.regression import Draws
from q2_condassoc.methods.cat.removal import ROUNDING, Community, Removal, drop_of, sketches
from q2_condassoc.model.design import Design
from q2_condassoc.runtime import Array

INTERVAL = (2.5, 97.5)  # percentiles
PILOT = slice(0, 41)  # the data, and the draws that are computed both ways
FEWEST_UNITS, FEWEST_DRAWS = 500, 200  # with fewer, sketches save no time
MOST_OUTCOME_COLUMNS = 15  # the first stage's draws must fit in memory together
MARGIN = 6  # in standard deviations of the error


def can_screen(design: Design) -> bool:
    return design.n_units >= FEWEST_UNITS and design.outcome.shape[1] <= MOST_OUTCOME_COLUMNS


class Rough(NamedTuple):
    draws: Draws  # in single precision
    of_whole: list[Array]


class Screen(NamedTuple):
    """Arrays have a row for each metric."""

    community: Community
    sketched: Removal
    biases: Array  # of the rough drop
    margins: Array  # of the drop
    levels: Array  # the margins of R^2 itself, by which a metric is plainly not the largest
    threshold: float

    def r2(self, rough: Rough) -> tuple[Array, Array]:
        """[With, without] by draws: the largest R^2. And a mask of the draws that are in doubt."""
        values = self.community.r2(self.sketched, *rough)
        values[:, 1] += self.biases
        beaten = (values + self.levels < (values - self.levels).max(axis=0)).all(axis=1)
        is_plain = np.abs(values[:, 0] - values[:, 1] - self.threshold) > self.margins
        return values.max(axis=0), ((~beaten).sum(axis=0) > 1) | ~(is_plain | beaten).all(axis=0)

    def near_ends(self, values: Array) -> Array:
        """A mask of the draws that could be an end of the interval that these draws give."""
        drop, margin = drop_of(values), self.margins.max()
        return (np.abs(drop - np.percentile(drop[1:], INTERVAL)[:, None]) <= margin).any(axis=0)


class Pilot:
    def __init__(self, community: Community, around_data: bool) -> None:
        """The threshold is the drop in the data, if `around_data`, and else zero."""
        self._community, self._around_data = community, around_data
        self._draws = community.resampler.draws(PILOT)
        self._data = self._draws.take(np.arange(PILOT.stop) == 0)
        self._of_whole = [forms(each, self._draws) for each in community.whole]
        self._sketches = [sketches(each, self._data) for each in community.whole]
        self._rough = self.rough(self._draws)

    def rough(self, draws: Draws) -> Rough:
        single = draws._replace(vectors=draws.vectors.astype(np.float32))
        return Rough(single, [forms(each, single) for each in self._sketches])

    def screen(self, removal: Removal) -> Screen:
        sketched = self._community.sketched(removal, self._data)
        exact = self._community.r2(removal, self._draws, self._of_whole)
        rough = self._community.r2(sketched, *self._rough)
        errors = (drop_of(rough) - drop_of(exact))[:, 1:]
        return Screen(
            self._community,
            sketched,
            biases=errors.mean(axis=1, keepdims=True),
            margins=MARGIN * errors.std(axis=1, keepdims=True) + 2 * ROUNDING,
            levels=MARGIN * np.sqrt((np.nan_to_num(rough - exact) ** 2).mean(axis=2))[..., None],
            threshold=drop_of(np.fmax.reduce(exact))[0] * self._around_data,
        )
