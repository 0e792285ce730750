"""Permutations of plain groups, whose sums of squares need only sums within each group.

That holds without covariates, strata or clusters. A group's sum of squared distances adds up its
members' rows, so a permutation takes each row once, however many groups there are. The largest
group's sums follow from the totals, and its rows are never read.

For this the distances are rounded to 13 bits, up or down at random. The rounding errors are then
independent whatever the data, so by Hoeffding's inequality they move a sum of squares with d
degrees of freedom by over `STEPS_OF_ERROR` * sqrt(d) steps with a chance below 1e-10.
"""

import math
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.model.schemes import FreedmanLane, Scheme
from q2_condassoc.runtime import Array, aligned_zeros, compiled, parallel_map

FEWEST_UNITS = 150  # for this to be quicker than matrix products
STEPS = 2**13 - 1  # so that 16 bits hold the sum of eight distances
STEPS_OF_ERROR = 2.5
BAND, STRIP = 2048, 128  # the rows and columns of a tile, which stays in the processor's cache
WORDS = STRIP // 2  # a word of 32 bits holds a column of each half of the strip


class Groups:
    """`labels` number the groups from the largest down."""

    def __init__(self, scheme: FreedmanLane) -> None:
        groups = scheme.design.outcome_groups
        by_size = np.argsort(-np.bincount(groups), kind="stable")
        self.labels = np.argsort(by_size)[groups].astype(np.uint16)
        self.sizes, self.scheme = np.bincount(self.labels), scheme

    @classmethod
    def of(cls, schemes: Sequence[Scheme]) -> "Groups | None":
        """If that is all that these schemes do."""
        scheme, *others = schemes
        if others or type(scheme) is not FreedmanLane:
            return None
        design = scheme.design
        is_plain = len(design.block_sizes) == 1 and not (design.basis.size or design.averaged)
        applies = is_plain and design.n_units >= FEWEST_UNITS and len(design.outcomes) == 1
        return cls(scheme) if applies and design.has_groups else None


class Permuted:
    """The groups in some of the permutations.

    For each band of rows and permutation, `members` lists each group's rows from its entry in
    `starts` to that in `stops`. A list runs from the last row back, and eight empty rows follow it.
    """

    def __init__(self, groups: Groups, numbers: slice) -> None:
        orders, self.sizes = groups.scheme.permutations.orders(numbers), groups.sizes
        (count, n), k = orders.shape, len(self.sizes)
        self.labels = np.zeros((count, _covering(n, STRIP) * STRIP), np.uint16)
        self.members = np.empty((_covering(n, BAND), count, min(n, BAND) + 8 * k), np.uint16)
        self.starts, self.stops = np.zeros((2, len(self.members), count, k), np.uint32)
        _sort(groups.labels, self.sizes, orders, self.labels, self.members, self.starts, self.stops)

    def sums(self, values: Array) -> Array:
        """Permutations by groups: the sums of a number that each unit has."""
        sums = np.zeros(self.stops.shape[1:])
        _add_values(values, self.starts, self.members, self.stops, sums)
        sums[:, 0] = values.sum() - sums.sum(axis=1)
        return sums


class Rounded:
    """Squared distances in steps: for each band of the lower triangle, strips by rows by words."""

    def __init__(self, squared: Symmetric) -> None:
        n, self.step = len(squared.half), squared.largest / STEPS or 1.0

        def of_band(start: int) -> tuple[Array, Array]:
            rows = squared.half[start : start + BAND]
            tiles = _zero_words(_covering(start + len(rows), STRIP), len(rows) + 1, WORDS)
            sums = np.zeros(n)
            _round(rows, start, 1 / self.step, tiles, sums)
            return tiles, sums

        tiles, sums = zip(*parallel_map(of_band, range(0, n, BAND)[::-1]), strict=True)
        self._bands, self._row_sums = tiles[::-1], np.sum(sums, axis=0)

    def between(self, groups: Permuted) -> Array:
        """For each permutation: the sum of squares between the groups."""
        within, work = np.zeros(groups.stops.shape[1:]), _zero_words(STRIP)
        for band, tiles in enumerate(self._bands):
            lists = groups.starts[band], groups.members[band], groups.stops[band]
            _add_pairs(tiles, band * BAND, groups.labels, *lists, within, work)
        total = self._row_sums.sum() / 2
        within[:, 0] += groups.sums(self._row_sums)[:, 0] - total
        return self.step * (total / len(self._row_sums) - within @ (1 / groups.sizes))


def _covering(n: int, size: int) -> int:
    return -(-n // size)


def _zero_words(*shape: int) -> Array:
    return aligned_zeros(math.prod(shape) // 2).view(np.uint32).reshape(shape)


@compiled
def _round(rows: Array, start: int, scale: float, tiles: Array, sums: Array) -> None:
    steps = np.zeros(len(tiles) * STRIP, np.uint32)
    for row in range(len(rows)):
        unit, own, total = start + row, rows[row], np.int64(0)
        for column in range(unit + 1):
            value = np.int32(own[column] * scale + _uniform(unit * len(own) + column))
            value = min(value, np.int32(STEPS))
            steps[column] = value
            sums[column] += value
            total += value
        sums[unit] += total
        for strip in range(unit // STRIP + 1):
            words, columns = tiles[strip, row], steps[strip * STRIP :]
            for word in range(WORDS):
                words[word] = columns[word] | columns[WORDS + word] << 16


@compiled
def _uniform(place: int) -> np.floating:
    """A number between 0 and 1 that looks random: MurmurHash3's last step."""
    bits = np.uint32(place)
    bits = np.uint32((bits ^ bits >> 16) * 0x85EBCA6B)
    bits = np.uint32((bits ^ bits >> 13) * 0xC2B2AE35)
    return np.float64(np.uint32(bits ^ bits >> 16)) / 2**32


@compiled
def _sort(
    groups: Array,
    sizes: Array,
    orders: Array,
    labels: Array,
    members: Array,
    starts: Array,
    stops: Array,
) -> None:
    for number in range(len(orders)):
        for band in range(len(members)):
            order = orders[number, band * BAND : (band + 1) * BAND]
            own, label, ends = (
                members[band, number],
                labels[number, band * BAND :],
                stops[band, number],
            )
            for row in range(len(order) if len(members) > 1 else 0):
                ends[groups[order[row]]] += np.uint32(1)
            place = 0
            for group in range(len(sizes)):
                size = ends[group] if len(members) > 1 else sizes[group]
                starts[band, number, group] = ends[group] = place
                place += size + 8
                own[place - 8 : place] = len(order)
            for back in range(len(order)):
                at = np.uint64(len(order) - 1 - back)
                label[at] = which = groups[order[at]]
                own[ends[which]] = at
                ends[which] += np.uint32(1)


@compiled
def _add_values(values: Array, starts: Array, members: Array, stops: Array, sums: Array) -> None:
    for band in range(len(members)):
        of_band = values[band * BAND :]
        for number in range(len(sums)):
            own = members[band, number]
            for group in range(1, sums.shape[1]):
                total = 0.0
                for at in range(starts[band, number, group], stops[band, number, group]):
                    total += of_band[own[at]]
                sums[number, group] += total


@compiled
def _add_pairs(
    tiles: Array,
    start: int,
    labels: Array,
    starts: Array,
    members: Array,
    stops: Array,
    within: Array,
    sums: Array,
) -> None:
    """Add each pair to its group. In place of the largest group stand all the others together."""
    for strip in range(len(tiles)):
        tile, first = tiles[strip], strip * STRIP
        for number in range(len(labels)):
            own, label = members[number], labels[number, first:]
            for group in range(1, starts.shape[1]):
                begin, end = np.int64(starts[number, group]), np.int64(stops[number, group])
                if first > start:
                    end = _end_of_triangle(own, begin, end, first - start)
                _add_rows(tile, own, begin, end, sums)  # type: ignore[call-arg]
                alike = others = np.uint32(0)
                for column in range(STRIP):
                    alike = np.uint32(alike + sums[column] * (label[column] == np.uint16(group)))
                    others = np.uint32(others + sums[column] * (label[column] != 0))
                within[number, group] += alike
                within[number, 0] += others


@compiled
def _end_of_triangle(rows: Array, begin: int, end: int, first: int) -> int:
    """Where a falling list of rows leaves off for a strip: those before `first` hold only zeros."""
    size = end - begin
    while size > 1:  # a bisection without branches
        step = size // 2
        begin, size = begin + step * (rows[np.uint64(begin + step)] >= first), size - step
    return min(begin + 1, end)


@intrinsic
def _add_rows(_: Any, tile: Any, rows: Any, begin: Any, end: Any, sums: Any) -> Any:
    """Set `sums` to the columns' sums over the tile's `rows[begin:end]`, rounded up to eights.

    In LLVM's portable vector types, which keep the sums in registers as no plain loop does.
    """

    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        row, index = ir.VectorType(ir.IntType(32), WORDS), ir.IntType(64)
        tile, rows, sums = (
            context.make_array(signature.args[at])(context, code, arguments[at]).data
            for at in (0, 1, 4)
        )
        tile, sums = (code.bitcast(each, row.as_pointer()) for each in (tile, sums))
        low, high = (cgutils.alloca_once_value(code, row(None)) for _ in range(2))
        with cgutils.for_range_slice(code, arguments[2], arguments[3], index(8)) as (at, _):
            both = row(None)
            for ahead in range(8):
                which = code.zext(code.load(code.gep(rows, [code.add(at, index(ahead))])), index)
                both = code.add(both, code.load(code.gep(tile, [which]), align=4))
            code.store(code.add(code.load(low), code.and_(both, row([0xFFFF] * WORDS))), low)
            code.store(code.add(code.load(high), code.lshr(both, row([16] * WORDS))), high)
        for place, half in enumerate((low, high)):
            code.store(code.load(half), code.gep(sums, [index(place)]), align=4)

    return numba.void(tile, rows, begin, end, sums), generate
