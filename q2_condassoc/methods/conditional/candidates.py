"""The candidates as sparse rows, and their products with dense matrices."""

from typing import NamedTuple

import numpy as np

from q2_condassoc.distances.overlap import LANES
from q2_condassoc.model.design import REDUNDANT, Design
from q2_condassoc.runtime import Array, compiled

SCALES = ("arcsine", "log", "presence")
ROUNDING = 1e-12  # of a squared length: what a subtraction can leave of nothing
CACHED_ROWS = 128


class Candidates(NamedTuple):
    """Candidates by samples, or by units. A taxon has a row for each scale, with the same zeros."""

    ends: Array  # int64: where each taxon's entries end, after a leading 0
    columns: Array  # uint32, by entry
    values: Array  # scales by entries
    width: int

    def first(self, n_taxa: int) -> "Candidates":
        return self._replace(ends=self.ends[: n_taxa + 1])

    def by_unit(self, design: Design, kept: Array) -> "Candidates":
        """Averaged over the `kept` samples of each unit, which are those that the design has."""
        if kept.all() and not design.averaged:
            return self
        units, shares = np.full(self.width, -1), np.zeros(self.width)
        units[kept], shares[kept] = design.units, unit_shares(design)
        ends, columns, values = map(np.zeros_like, self[:3])
        _average(*self[:3], units, shares, ends, columns, values)
        return Candidates(ends, columns, values, design.n_units)

    def dense(self, rows: Array) -> Array:
        out = np.zeros((rows.size, self.width))
        _fill(*self[:3], rows.ravel(), out)
        return out.reshape(*rows.shape, self.width)

    def at(self, columns: Array) -> Array:
        """All rows, in a few columns."""
        places = np.full(self.width, -1)
        places[columns] = np.arange(len(columns))
        out = np.zeros((self._n_rows, len(columns)))
        _pick(*self[:3], places, out)
        return out

    def products(self, vectors: Array) -> Array:
        """Vectors by rows. For a few vectors, this is quicker than `times`."""
        out = np.empty((len(vectors), self._n_rows))
        _dot(*self[:3], np.ascontiguousarray(vectors), out)
        return out

    def times(self, matrix: Array, taxa: slice = slice(None)) -> Array:
        """The rows of some taxa, or of all, times a matrix that is `padded`."""
        start, stop, _ = taxa.indices(len(self.ends) - 1)
        out = np.zeros((len(SCALES) * (stop - start), matrix.shape[1]))
        _multiply(self.ends[start : stop + 1], *self[1:3], matrix, out)
        return out

    def transposed_times(self, matrix: Array) -> Array:
        wide = padded(matrix)
        out = np.zeros((self.width, wide.shape[1]))
        _multiply_transposed(*self[:3], wide, out)
        return out[:, : matrix.shape[1]]

    def lengths(self, design: Design) -> Array:
        """f' P f for each row over the design's units; zero where P leaves only rounding error."""
        centred = np.zeros(self._n_rows)
        _centred_squares(*self[:3], design.blocks, design.block_sizes, centred)
        left = centred
        if design.adjusted:
            left = centred - (self.times(padded(design.basis)) ** 2).sum(axis=1)
        return left * (left > REDUNDANT**2 + ROUNDING * centred)

    @property
    def _n_rows(self) -> int:
        return len(SCALES) * (len(self.ends) - 1)


def padded(matrix: Array) -> Array:
    """With columns of zeros added, to a width that the compiled loops take at full speed."""
    wide = np.zeros((len(matrix), -(-matrix.shape[1] // LANES) * LANES))
    wide[:, : matrix.shape[1]] = matrix
    return wide


def unit_shares(design: Design) -> Array:
    """Each sample's weight in the average of its unit."""
    return 1 / np.bincount(design.units)[design.units]


@compiled
def _average(
    ends: Array,
    samples: Array,
    values: Array,
    units: Array,
    shares: Array,
    new_ends: Array,
    new_units: Array,
    means: Array,
) -> None:
    entry_of, stop = np.full(len(units), -1), 0
    for taxon in range(len(ends) - 1):
        for entry in range(ends[taxon], ends[taxon + 1]):
            unit = units[samples[entry]]
            if unit < 0:
                continue
            if entry_of[unit] < new_ends[taxon]:
                entry_of[unit], new_units[stop], stop = stop, unit, stop + 1
            for scale in range(3):
                means[scale, entry_of[unit]] += shares[samples[entry]] * values[scale, entry]
        new_ends[taxon + 1] = stop


@compiled
def _fill(ends: Array, columns: Array, values: Array, rows: Array, out: Array) -> None:
    for place in range(len(rows)):
        taxon, scale = divmod(rows[place], 3)
        for entry in range(ends[taxon], ends[taxon + 1]):
            out[place, columns[entry]] = values[scale, entry]


@compiled
def _pick(ends: Array, columns: Array, values: Array, places: Array, out: Array) -> None:
    for taxon in range(len(ends) - 1):
        for entry in range(ends[taxon], ends[taxon + 1]):
            if places[columns[entry]] >= 0:
                for scale in range(3):
                    out[3 * taxon + scale, places[columns[entry]]] = values[scale, entry]


@compiled
def _dot(ends: Array, columns: Array, values: Array, vectors: Array, out: Array) -> None:
    for taxon in range(len(ends) - 1):
        for vector in range(len(vectors)):
            a = b = c = 0.0
            for entry in range(np.uint64(ends[taxon]), np.uint64(ends[taxon + 1])):
                value = vectors[vector, columns[entry]]
                a += value * values[0, entry]
                b += value * values[1, entry]
                c += value * values[2, entry]
            out[vector, 3 * taxon], out[vector, 3 * taxon + 1], out[vector, 3 * taxon + 2] = a, b, c


@compiled
def _multiply(ends: Array, columns: Array, values: Array, matrix: Array, out: Array) -> None:
    """Entries go four at a time, so that the sums are read and written less often."""
    for taxon in range(len(ends) - 1):
        first, second, third, last = 3 * taxon, 3 * taxon + 1, 3 * taxon + 2, ends[taxon + 1] - 1
        for entry in range(ends[taxon], last + 1, 4):
            i, a1, a2, a3 = _entry(columns, values, entry, last)
            j, b1, b2, b3 = _entry(columns, values, entry + 1, last)
            k, c1, c2, c3 = _entry(columns, values, entry + 2, last)
            m, d1, d2, d3 = _entry(columns, values, entry + 3, last)
            for lane in range(matrix.shape[1]):
                a, b, c, d = matrix[i, lane], matrix[j, lane], matrix[k, lane], matrix[m, lane]
                out[first, lane] += a1 * a + b1 * b + c1 * c + d1 * d
                out[second, lane] += a2 * a + b2 * b + c2 * c + d2 * d
                out[third, lane] += a3 * a + b3 * b + c3 * c + d3 * d


@compiled
def _entry(columns: Array, values: Array, entry: int, last: int) -> tuple[int, float, float, float]:
    """An entry's column and its three values, which are zero past the last entry."""
    at, exists = np.uint64(min(entry, last)), entry <= last
    return columns[at], values[0, at] * exists, values[1, at] * exists, values[2, at] * exists


@compiled
def _multiply_transposed(
    ends: Array, columns: Array, values: Array, matrix: Array, out: Array
) -> None:
    """Rows of `out` go a block at a time, which stays in the cache. Columns must be sorted."""
    cursors = ends[:-1].copy()
    for stop in range(CACHED_ROWS, len(out) + CACHED_ROWS, CACHED_ROWS):
        for taxon in range(len(cursors)):
            first, second, third, entry = 3 * taxon, 3 * taxon + 1, 3 * taxon + 2, cursors[taxon]
            while entry < ends[taxon + 1] and columns[entry] < stop:
                row, a, b, c = columns[entry], values[0, entry], values[1, entry], values[2, entry]
                for lane in range(out.shape[1]):
                    x, y, z = matrix[first, lane], matrix[second, lane], matrix[third, lane]
                    out[row, lane] += a * x + b * y + c * z
                entry += 1
            cursors[taxon] = entry


@compiled
def _centred_squares(
    ends: Array, units: Array, values: Array, blocks: Array, sizes: Array, out: Array
) -> None:
    """Sums of squares about the blocks' means, in two passes, as a row may be almost constant."""
    zeros, sums, shares = sizes.copy(), np.zeros((len(sizes), 3)), 1 / sizes
    for taxon in range(len(ends) - 1):
        entries = range(np.uint64(ends[taxon]), np.uint64(ends[taxon + 1]))
        for entry in entries:
            block = np.uint64(blocks[units[entry]])
            zeros[block] -= 1
            for scale in range(3):
                sums[block, scale] += values[scale, entry]
        for scale in range(3):
            total = 0.0
            for entry in entries:
                block = np.uint64(blocks[units[entry]])
                total += (values[scale, entry] - sums[block, scale] * shares[block]) ** 2
            out[3 * taxon + scale] = total
        for entry in entries:
            block = np.uint64(blocks[units[entry]])
            if zeros[block] < sizes[block]:  # the block's first entry stands for its zeros
                for scale in range(3):
                    mean, sums[block, scale] = sums[block, scale] * shares[block], 0
                    out[3 * taxon + scale] += zeros[block] * mean**2
                zeros[block] = sizes[block]
