"""Drawing who fails at each event, by a fitted model's risks among those at risk."""

import numpy as np

from q2_condassoc.model.cox import chains
from q2_condassoc.model.cox.risk_sets import RiskSets
from q2_condassoc.runtime import Array, compiled


class Failures:
    """Each event is drawn from its Efron-weighted risk set, so a row's mean count is its hazard.

    A draw picks one of the chains that make up the set and searches it, so no table of rows by
    times is needed. The risk sets must be unweighted.
    """

    def __init__(self, risk_sets: RiskSets, risk: Array) -> None:
        ties, times = risk_sets.ties, np.arange(len(risk_sets.ties))
        at = np.repeat(times, ties)
        failing = chains.chain(times, np.zeros(len(ties)), risk_sets.events, at, np.ones(len(at)))
        whole = chains.joined([failing, risk_sets.chains])
        ends, self._rows = whole.ends.astype(np.int64), risk_sets.order[whole.rows]
        starts = np.maximum.accumulate(np.where(whole.carried == 0, np.r_[0, ends[:-1]], 0))
        self._running = _running_sums(risk[self._rows], starts, ends)
        # A time's first link is that of the rows that fail at it.
        by_time = np.argsort(whole.times, kind="stable")
        self._links = np.column_stack([starts, ends])[by_time].astype(np.uint64)
        bounds = np.r_[0, np.cumsum(np.bincount(whole.times.astype(np.int64)))]
        self._bounds = np.column_stack([bounds[at], bounds[at + 1]])
        self._efron = (np.cumsum(ties)[at] - np.arange(len(at))) / ties[at]
        self._totals = risk_sets.sums(risk[risk_sets.order])
        chances = risk[risk_sets.order[risk_sets.events]] * self._efron / self._totals
        # That of drawing just those who did fail, with tied failures in any order.
        self.chance_of_data = float(np.exp(np.log(chances * self._efron * ties[at]).sum()))

    def draw(self, uniforms: Array) -> Array:
        """From events by resamples of numbers in [0, 1), to the rows that fail."""
        masses = np.multiply(uniforms, self._totals[:, None], order="C")
        places = np.empty(masses.shape, dtype=np.uint64)
        _search(masses, self._efron, self._bounds, self._links, self._running, places)
        return self._rows.take(places.view(np.int64))


@compiled
def _running_sums(risks: Array, starts: Array, ends: Array) -> Array:
    sums = risks.copy()
    for link in range(len(ends)):
        for entry in range(max(ends[link - 1] if link else 0, starts[link] + 1), ends[link]):
            sums[entry] += sums[entry - 1]
    return sums


@compiled
def _search(
    masses: Array, efron: Array, bounds: Array, links: Array, running: Array, places: Array
) -> None:
    """All resamples take each step of their searches together, so that none waits for memory."""
    n, one = masses.shape[1], np.uint64(1)
    chosen, size = np.empty(n, np.uint64), np.empty(n, np.uint64)
    for event, (first, last) in enumerate(bounds):
        mass, place, own = masses[event], places[event], links[first:last]
        below, scale = np.zeros(len(own)), np.ones(len(own))
        chosen[:], scale[0] = 0, efron[event]
        for link in range(1, len(own)):
            below[link] = below[link - 1] + scale[link - 1] * running[own[link - 1, 1] - one]
            for number in range(n):
                chosen[number] += np.uint64(mass[number] >= below[link])
        for number, taken in enumerate(chosen):
            mass[number] = (mass[number] - below[taken]) / scale[taken]
            place[number], size[number] = own[taken, 0], own[taken, 1] - own[taken, 0]
        for _ in range(int(np.ceil(np.log2(size.max())))):
            for number in range(n):
                half = size[number] >> one
                passed = running[place[number] + half - np.uint64(half > 0)] <= mass[number]
                place[number] += half * np.uint64(passed)
                size[number] -= half
