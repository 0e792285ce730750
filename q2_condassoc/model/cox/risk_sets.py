"""Who is at risk at each event, and with what weight."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from q2_condassoc.model.cox import chains
from q2_condassoc.model.cox.chains import Chains, add_to_rows, add_to_times
from q2_condassoc.model.cox.curves import aalen_johansen
from q2_condassoc.runtime import Array, compiled


class Members(NamedTuple):
    """The risk sets, as compiled code takes them."""

    runs: Chains  # whose times are numbered by their first events
    tied: Array  # for each time: the bounds of the rows that fail at it
    weights: Array  # per row


class RiskSets:
    """Rows are subjects, or intervals (start, time]. They are held in `order`: by stratum and time.

    With `competing`, the risk sets are Fine and Gray's, which allow no `start`. A subject so
    marked stays at risk after its time, weighted by its chance of being still uncensored.
    """

    def __init__(
        self,
        time: Array,
        event: Array,
        strata: Array,
        start: Array | None = None,
        weights: Array | None = None,
        competing: Array | None = None,
    ) -> None:
        self.order = order = np.lexsort((event, time, strata))
        self.time, self.event, strata = time[order], event[order], strata[order].astype(np.int64)
        self.start = np.full(len(order), -np.inf) if start is None else start[order]
        weights = np.ones(len(order)) if weights is None else weights[order].astype(float)
        self.weighted_event = weights * self.event
        self.events = np.flatnonzero(self.event)

        # A moment is a stratum and a time, as one integer that sorts as they do.
        clock = np.unique(self.time)
        entries, exits = (
            strata * (len(clock) + 1) + np.searchsorted(clock, each, side="right")
            for each in (self.start, self.time)
        )
        moments, leaders, self.ties = np.unique(
            exits[self.events], return_index=True, return_counts=True
        )
        leaders, time_strata = self.events[leaders], moments // (len(clock) + 1)
        first, after = (np.searchsorted(moments, each, side="right") for each in (entries, exits))
        # A row's own event time is left out of its run, for Efron's weights to be applied to it.
        parts = chains.of_runs(first, after - 1 - (self.event > 0), weights, time_strata)
        if competing is not None:
            uncensored = _uncensored(exits, (self.event == 0) & ~competing[order], strata)
            stays = competing[order] & (np.r_[time_strata, -1][after] == strata)
            rows, at_times = np.flatnonzero(stays), uncensored[leaders]
            carried = np.r_[0, at_times[1:] / at_times[:-1] * (np.diff(time_strata) == 0)]
            on_joining = weights[rows] * at_times[after[rows]] / uncensored[rows]
            parts.append(
                chains.chain(np.arange(len(moments)), carried, rows, after[rows], on_joining)
            )
        self.chains = chains.joined(parts)
        first_events = (np.cumsum(self.ties) - self.ties).astype(np.uint64)
        runs = self.chains._replace(times=first_events[self.chains.times])
        self.members = Members(runs, np.column_stack([leaders, leaders + self.ties]), weights)
        # Tied events count with the mean of their weights.
        at = np.repeat(np.arange(len(moments)), self.ties)
        self.event_weights = (np.bincount(at, weights[self.events]) / self.ties)[at]

    @cached_property
    def event_free(self) -> Array:
        """For each event, Kaplan and Meier's estimate just before it, over all strata."""
        curves = aalen_johansen(self.start, self.time, self.event)
        return np.r_[1, curves.event_free][np.searchsorted(curves.times, self.time[self.events])]

    def sums(self, values: Array) -> Array:
        """For each event, the sum of the rows' values over its Efron-weighted risk set."""
        return self._apply(sum_over, values, len(self.events))

    def shares(self, values: Array) -> Array:
        """The transpose of `sums`: for each row, the sum over the events it is at risk for."""
        return self._apply(share_among, values.copy(), len(self.order))

    def _apply(self, operator: Any, values: Array, length: int) -> Array:
        """Along the first axis."""
        vectors = np.ascontiguousarray(values if values.ndim > 1 else values[:, None])
        out = np.empty((length, vectors.shape[1]))
        operator(self.members, vectors, out)
        return out.reshape(length, *values.shape[1:])


def _uncensored(exits: Array, censored: Array, strata: Array) -> Array:
    """Per row: Kaplan and Meier's chance, in its stratum, of no censoring before its time.

    At a tie, failures come before censoring.
    """
    moments, first, at = np.unique(exits, return_index=True, return_inverse=True)
    later = np.searchsorted(strata, strata[first], side="right") - np.r_[first[1:], len(exits)]
    steps = -np.log1p(np.bincount(at, censored, len(moments)) / np.maximum(later, 1))
    before = (np.cumsum(steps) - steps)[at]
    return np.exp(before - before[np.searchsorted(strata, strata)])


@compiled
def sum_over(members: Members, values: Array, out: Array) -> None:
    """From rows to events. Of d tied events, the k-th from the last has k / d of those who fail."""
    runs, tied, weights = members
    out.fill(0)
    add_to_times(runs, values, out)
    failing, lanes, first = np.empty(out.shape[1]), range(out.shape[1]), 0
    for time in range(len(tied)):
        row, ties = tied[time, 0], tied[time, 1] - tied[time, 0]
        weight = weights[row]
        for lane in lanes:
            failing[lane] = weight * values[row, lane]
        for later in range(1, ties):
            weight = weights[row + later]
            for lane in lanes:
                failing[lane] += weight * values[row + later, lane]
        for later in range(1, ties):
            share = (ties - later) / ties
            for lane in lanes:
                out[first + later, lane] = out[first, lane] + share * failing[lane]
        for lane in lanes:
            out[first, lane] += failing[lane]
        first += ties


@compiled
def share_among(members: Members, values: Array, out: Array) -> None:
    """The transpose of `sum_over`. It overwrites `values`."""
    runs, tied, weights = members
    out.fill(0)
    own, lanes, first = np.empty(out.shape[1]), range(out.shape[1]), 0
    for time in range(len(tied)):
        row, ties = tied[time, 0], tied[time, 1] - tied[time, 0]
        for lane in lanes:
            own[lane] = values[first, lane]
        for later in range(1, ties):
            share = (ties - later) / ties
            for lane in lanes:
                own[lane] += share * values[first + later, lane]
            for lane in lanes:
                values[first, lane] += values[first + later, lane]
        for each in range(row, row + ties):
            weight = weights[each]
            for lane in lanes:
                out[each, lane] = weight * own[lane]
        first += ties
    add_to_rows(runs, values, out)
