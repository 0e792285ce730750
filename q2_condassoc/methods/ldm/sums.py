"""The LDM's F statistics, for taxa, scales, residuals and permutations.

With e = P y, F is the outcome's sum of squares |u' e|^2 over the residual one, |e|^2 - |W' e|^2.
On the presence scale, each sum of squares also gets v . (P W)^2, which averages it over all
rarefactions (Hu, Lane and Satten 2021). Since W' e = (P W)' y, y can stay sparse.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from q2_condassoc.methods.ldm.scaled import SLOTS, ScaledTable
from q2_condassoc.model.schemes import LANES, Products, Scheme, SparseScheme
from q2_condassoc.runtime import Array, compiled

LEAST_RESIDUAL = 1e-12  # as a share of the total: a perfect fit has a large F, not an infinite one
SPARSE_BATCH = 1024  # resamples
TOGETHER = 512  # taxa that take each tile of a large study in turn
USUAL_PER_BATCH = 2**18  # values of P W; with fewer, threads wait for the interpreter
MOST_PER_BATCH = 2**24  # values of P W, however wide the model


class SumsOfSquares(NamedTuple):
    f: Array  # taxa by slots by residuals by resamples
    pooled: Array  # [the outcome's, the residual] by slots by residuals by resamples, over all taxa


def batches(numbers: slice, scheme: Scheme, entries: int) -> list[slice]:
    """Runs of resamples, short enough to stay in cache and to share among threads."""
    if isinstance(scheme, SparseScheme):
        starts = [*range(numbers.start, numbers.stop, SPARSE_BATCH), numbers.stop]
        return [slice(*bounds) for bounds in pairwise(starts)]
    least = int(np.clip(MOST_PER_BATCH // scheme.columns.size, 8, LANES))
    most = min(USUAL_PER_BATCH / scheme.columns.size, 2**23 / max(entries, 1) / len(scheme.owners))
    step = least * max(int(most) // least, 1)
    # The run that holds the observed data has one length, so that F never differs by a digit.
    starts = [numbers.start, *range(numbers.start + least, numbers.stop, step), numbers.stop]
    return [slice(*bounds) for bounds in pairwise(starts)]


def sums_of_squares(
    scaled: ScaledTable, scheme: Scheme, numbers: slice
) -> Callable[[Array], SumsOfSquares]:
    """Draw these resamples, and give the function from any taxa to their sums in them."""
    if isinstance(scheme, SparseScheme):
        return partial(_of_products, scaled, scheme.products(numbers))
    return partial(_of_projected, scaled, scheme, scheme.projected(numbers))


def _of_products(scaled: ScaledTable, products: Products, taxa: Array) -> SumsOfSquares:
    """Presence is then tested by phi alone, whose mean does not depend on depth."""
    packs = [products(scaled.ends, scaled.units, each[:, :SLOTS], taxa) for each in scaled.values]
    totals = scaled.totals[taxa, :, None, None]
    explained = np.concatenate(packs, axis=1)[:, :, None] ** 2 * (totals > 0)
    left = np.maximum(totals - explained, np.maximum(LEAST_RESIDUAL * totals, 1e-300))
    return SumsOfSquares(explained / left, np.array([explained.sum(axis=0), left.sum(axis=0)]))


def _of_projected(
    scaled: ScaledTable, scheme: Scheme, projected: Array, taxa: Array
) -> SumsOfSquares:
    shape = (scaled.totals.shape[1], len(scheme.residuals), projected.shape[-1])
    sums = SumsOfSquares(np.empty((len(taxa), *shape)), np.zeros((2, *shape)))
    for pack, values in enumerate(scaled.values):
        data = (scaled.tiles, scaled.units, values, scaled.totals, pack * SLOTS)
        _sum_squares(*data, taxa, scheme.owners, projected.ravel(), *sums)
    return sums


@compiled
def _sum_squares(
    tiles: Array,
    units: Array,
    values: Array,
    totals: Array,
    first_slot: int,
    taxa: Array,
    owners: Array,
    projected: Array,
    f: Array,
    pooled: Array,
) -> None:
    n_residuals, width = f.shape[2:]
    together = TOGETHER if tiles.shape[1] > 3 else 1
    products = np.empty((together, SLOTS + 1, LANES))
    explained = np.empty((together, n_residuals + 1, SLOTS, LANES))
    for start in range(0, width, LANES):
        first, lanes = np.uint64(start), np.uint64(min(LANES, width - start))
        for done in range(0, len(taxa), together):
            these = taxa[done : done + together]
            explained[: len(these)].fill(0)
            for column, owner in enumerate(owners):
                layout = np.uint64(len(owners) * width), np.uint64(column * width + start), lanes
                products[: len(these)].fill(0)
                for tile in range(tiles.shape[1] - 1):
                    for at, taxon in enumerate(these):
                        entries = tiles[taxon, tile], tiles[taxon, tile + 1]
                        if entries[0] < entries[1]:
                            _multiply(*entries, units, values, projected, layout, products[at])
                for at in range(len(these)):
                    for scale in range(SLOTS):
                        for lane in range(lanes):
                            explained[at, owner, scale, lane] += products[at, scale, lane] ** 2
                    for lane in range(lanes):
                        explained[at, owner, SLOTS - 1, lane] += products[at, SLOTS, lane]
            for at, taxon in enumerate(these):
                for scale in range(SLOTS):
                    slot = np.uint64(first_slot + scale)
                    total = totals[taxon, slot]
                    varies, least = 1.0 * (total > 0), max(LEAST_RESIDUAL * total, 1e-300)
                    for residual in range(n_residuals):
                        for lane in range(lanes):
                            ss_outcome = explained[at, residual + 1, scale, lane] * varies
                            left = max(total - explained[at, 0, scale, lane] - ss_outcome, least)
                            f[done + at, slot, residual, first + lane] = ss_outcome / left
                            pooled[0, slot, residual, first + lane] += ss_outcome
                            pooled[1, slot, residual, first + lane] += left


@compiled
def _multiply(
    start: int,
    stop: int,
    units: Array,
    values: Array,
    projected: Array,
    layout: tuple[int, int, int],
    out: Array,
) -> None:
    """For one column w of P W, add y . w on each scale, and v . w^2. Four entries at a time."""
    stride, offset, lanes = layout
    for entry in range(start, stop, 4):
        i, a = _entry(entry, stop, units, values, stride, offset)
        j, b = _entry(entry + 1, stop, units, values, stride, offset)
        k, c = _entry(entry + 2, stop, units, values, stride, offset)
        m, d = _entry(entry + 3, stop, units, values, stride, offset)
        for lane in range(lanes):
            w, x = projected[i + lane], projected[j + lane]
            y, z = projected[k + lane], projected[m + lane]
            out[0, lane] += a[0] * w + b[0] * x + c[0] * y + d[0] * z
            out[1, lane] += a[1] * w + b[1] * x + c[1] * y + d[1] * z
            out[2, lane] += a[2] * w + b[2] * x + c[2] * y + d[2] * z
            out[3, lane] += a[3] * w * w + b[3] * x * x + c[3] * y * y + d[3] * z * z


@compiled
def _entry(
    entry: int, stop: int, units: Array, values: Array, stride: int, offset: int
) -> tuple[np.uint64, tuple[float, float, float, float]]:
    """Where an entry's unit starts in P W, and its values. Past the end they are zero."""
    at, real = min(entry, stop - 1), 1.0 * (entry < stop)
    scaled = real * values[at, 0], real * values[at, 1], real * values[at, 2], real * values[at, 3]
    return np.uint64(units[at]) * stride + offset, scaled
