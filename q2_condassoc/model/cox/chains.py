"""Sums over whoever is at risk at each event time, in near-linear time and by addition alone.

A row is at risk for a run of event times. Adding it as it enters and subtracting it as it leaves
would lose every digit once a rare taxon's carrier, with e^40 times the others' risk, had left.
So each run is cut in two, at the multiple of the highest power of two within it. The pieces that
share a cut make a *chain*: a running sum that moves towards the cut, and that rows only ever join.
"""

from typing import NamedTuple

import numpy as np

from q2_condassoc.runtime import Array, compiled


class Chains(NamedTuple):
    """Chains laid end to end. A *link* is one chain at one event time."""

    times: Array  # per link
    carried: Array  # per link: what multiplies the running sum, which is 0 where a chain opens
    ends: Array  # per link: where the rows that join at it end, in `rows`
    rows: Array
    weights: Array  # per entry of `rows`


def chain(times: Array, carried: Array, rows: Array, joins_at: Array, weights: Array) -> Chains:
    """Rows join at the links `joins_at`. Links before a chain's first row are dropped."""
    joining = np.bincount(joins_at, minlength=len(times))
    ends: Array = np.cumsum(joining)
    used = ends > np.maximum.accumulate(np.where(carried == 0, ends - joining, 0))
    carried = carried * np.r_[False, used[:-1]]
    order = np.argsort(joins_at, kind="stable")
    times, ends, rows = (each.astype(np.uint64) for each in (times[used], ends[used], rows[order]))
    return Chains(times, carried[used], ends, rows, weights[order])


def joined(parts: list[Chains]) -> Chains:
    offsets = np.cumsum([0, *(len(part.rows) for part in parts)], dtype=np.uint64)
    parts = [part._replace(ends=part.ends + by) for part, by in zip(parts, offsets, strict=False)]
    return Chains(*map(np.concatenate, zip(*parts, strict=True)))


def of_runs(first: Array, last: Array, weights: Array, time_strata: Array) -> list[Chains]:
    """Each row is at risk from event time `first` to `last`, both included."""
    n_times, at_risk = len(time_strata), first <= last
    opens = np.r_[True, np.diff(time_strata) != 0]
    # Rows that are there from their stratum's first event need no cut: time runs backwards.
    from_outset = opens.take(first, mode="clip")
    rows = np.flatnonzero(at_risk & from_outset)
    carried = 1.0 - np.r_[True, opens[:0:-1]]
    times = np.arange(n_times)[::-1]
    parts = [chain(times, carried, rows, n_times - 1 - last[rows], weights[rows])]

    late = at_risk & ~from_outset
    powers = np.frexp((first ^ last) | 1)[1] - 1
    for power in np.unique(powers[late]).tolist():
        half = 2**power
        links = np.arange(n_times + -n_times % half)
        times = np.where(links & half, links ^ (half - 1), links)  # also maps a time to its link
        rows = np.flatnonzero(late & (powers == power))
        longer = rows[first[rows] < last[rows]]
        rows, joins_at = np.r_[rows, longer], times[np.r_[first[rows], last[longer]]]
        parts.append(chain(times, 1.0 * (links % half > 0), rows, joins_at, weights[rows]))
    return parts


@compiled
def add_to_times(chains: Chains, values: Array, sums: Array) -> None:
    """Add each row's weighted values to the sums of the times at which it is at risk."""
    times, carried, ends, rows, weights = chains
    running, lanes = np.zeros(values.shape[1]), range(values.shape[1])
    for link in range(len(times)):
        time = times[link]
        factor = carried[link]
        if factor != 1:
            for lane in lanes:
                running[lane] *= factor
        for entry in range(ends[link - 1] if link else np.uint64(0), ends[link]):
            row, weight = rows[entry], weights[entry]
            for lane in lanes:
                running[lane] += weight * values[row, lane]
        for lane in lanes:
            sums[time, lane] += running[lane]


@compiled
def add_to_rows(chains: Chains, values: Array, sums: Array) -> None:
    """The transpose of `add_to_times`."""
    times, carried, ends, rows, weights = chains
    running, lanes = np.zeros(values.shape[1]), range(values.shape[1])
    for link in range(len(times) - 1, -1, -1):
        time = times[link]
        for lane in lanes:
            running[lane] += values[time, lane]
        for entry in range(ends[link - 1] if link else np.uint64(0), ends[link]):
            row, weight = rows[entry], weights[entry]
            for lane in lanes:
                sums[row, lane] += weight * running[lane]
        factor = carried[link]
        if factor != 1:
            for lane in lanes:
                running[lane] *= factor
