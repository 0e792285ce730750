"""The compiled loop behind the metrics: sums over the branches that two samples share.

A few samples are laid out as a dense tile, branches by samples. Every other sample stays sparse,
and each of its branches meets a whole row of the tile in vector instructions.
"""

import numpy as np

from q2_condassoc.runtime import Array, aligned_zeros, compiled

MINIMUM, PRODUCT, GENERALIZED = range(3)
TILE = 64  # samples
LANES = 16  # the compiled loop takes this many at a time, and is slow on a remainder

_aligned_zeros = compiled(aligned_zeros)


@compiled
def overlaps(
    kind: int,
    ends: Array,
    branches: Array,
    masses: Array,
    n_branches: int,
    rows: Array,
    columns: Array,
    out: Array,
) -> None:
    """Fill out[sum, table, row, column] for a batch of sparse tables, stacked in one CSR matrix."""
    n_tables = out.shape[1]
    n_samples = (len(ends) - 1) // n_tables
    width = -(-len(rows) // LANES) * LANES
    slots = np.empty(n_branches, np.uint32)
    hits, amounts = np.empty(n_branches + 4, np.uint32), np.empty(n_branches + 4)
    first, second = _aligned_zeros(width), _aligned_zeros(width)
    for table in range(n_tables):
        bounds = ends[table * n_samples :]
        tile = _lay_out(bounds, branches, masses, rows, width, slots)
        for column in columns:
            count = np.uint64(0)
            for entry in range(np.uint64(bounds[column]), np.uint64(bounds[column + 1])):
                hits[count], amounts[count] = slots[branches[entry]], masses[entry]
                count += np.uint64((slots[branches[entry]] != 0) & (masses[entry] > 0))
            for entry in range(np.int64(count), np.int64(count) + 3):
                hits[entry], amounts[entry] = 0, 0.0
            for lane in range(width):
                first[lane] = second[lane] = 0.0
            if kind == GENERALIZED:
                _add_generalized(tile, hits, amounts, np.int64(count), first, second)
                for lane in range(len(rows)):
                    out[1, table, lane, column] = second[lane]
            else:
                _add_by_fours(kind, tile, hits, amounts, np.int64(count), first)
            for lane in range(len(rows)):
                out[0, table, lane, column] = first[lane]


@compiled
def _lay_out(
    ends: Array, branches: Array, masses: Array, rows: Array, width: int, slots: Array
) -> Array:
    """The rows as a dense tile. `slots` maps a branch to its line, or to the empty line 0."""
    for branch in range(len(slots)):
        slots[branch] = 0
    for row in rows:
        for entry in range(np.uint64(ends[row]), np.uint64(ends[row + 1])):
            slots[branches[entry]] = 1
    lines = 1
    for branch in range(len(slots)):
        used = slots[branch]
        slots[branch] = used * lines
        lines += used
    tile = _aligned_zeros(lines * width).reshape(lines, width)
    for lane in range(len(rows)):
        for entry in range(np.uint64(ends[rows[lane]]), np.uint64(ends[rows[lane] + 1])):
            tile[slots[branches[entry]], lane] = masses[entry]
    return tile


@compiled
def _add_by_fours(
    kind: int, tile: Array, hits: Array, amounts: Array, count: int, sums: Array
) -> None:
    for at in range(0, count, 4):
        i, j, k, m = hits[at], hits[at + 1], hits[at + 2], hits[at + 3]
        a, b, c, d = amounts[at], amounts[at + 1], amounts[at + 2], amounts[at + 3]
        if kind == PRODUCT:
            for lane in range(len(sums)):
                w, x, y, z = tile[i, lane], tile[j, lane], tile[k, lane], tile[m, lane]
                sums[lane] += a * w + b * x + c * y + d * z
        else:
            for lane in range(len(sums)):
                w, x, y, z = tile[i, lane], tile[j, lane], tile[k, lane], tile[m, lane]
                sums[lane] += min(a, w) + min(b, x) + min(c, y) + min(d, z)


@compiled
def _add_generalized(
    tile: Array, hits: Array, amounts: Array, count: int, differences: Array, weights: Array
) -> None:
    for at in range(count):
        line, a = hits[at], amounts[at]
        for lane in range(len(weights)):
            terms = generalized_terms(a, tile[line, lane])
            differences[lane] += terms[0]
            weights[lane] += terms[1]


@compiled
def generalized_terms(a: float, b: float) -> tuple[float, float]:
    """What sharing a branch takes off generalized UniFrac's two sums. Masses are square roots."""
    weight = np.sqrt(a * a + b * b)
    return a + b - abs(a * a - b * b) / weight, a + b - weight
