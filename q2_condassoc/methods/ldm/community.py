"""The LDM's test of the whole community.

On each scale, F takes its two sums of squares over all the taxa. One more statistic, `sparse`,
finds a signal in a few taxa. Each taxon's F is rescaled to the spread of an F distribution, and
the reciprocals of its smallest tail probability over the scales are summed.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from q2_condassoc.methods.community_table import community_table
from q2_condassoc.methods.ldm.scaled import ScaledTable
from q2_condassoc.methods.ldm.sums import SumsOfSquares, batches, sums_of_squares
from q2_condassoc.model.schemes import Scheme
from q2_condassoc.resampling.engine import MOST_VALUES
from q2_condassoc.resampling.schemes import VALUES_PER_PIECE
from q2_condassoc.resampling.smallest_p import combinations
from q2_condassoc.runtime import Array, compiled, parallel_map, ratio, spans, stop_if_cancelled

HARDLY_VARIES = 0.1  # an F whose standard deviation is under this share of its mean adds 1
WORTH_KEEPING = 100  # products for each F, from which keeping it is quicker than finding it twice
GRID = 2**14  # points at which the tail probability is tabulated


def global_test(
    scaled: ScaledTable, schemes: list[Scheme], residual_df: int, permutations: int
) -> pd.DataFrame:
    names, residuals = [*scaled.slots, *["sparse"] * schemes[0].keeps_spread], schemes[0].residuals
    masks, rows = combinations(names, residuals), len(names) * len(residuals)
    values = np.array([_statistics(scaled, s, residual_df, permutations)[:rows] for s in schemes])
    return community_table(values, masks, statistic=values[0, :, 0])


def _statistics(scaled: ScaledTable, scheme: Scheme, residual_df: int, permutations: int) -> Array:
    """Each scale and then `sparse`, for each residual, by resamples."""
    chosen = list(scaled.slots.values())
    runs = batches(slice(0, permutations + 1), scheme, len(scaled.units))
    shape = (len(scaled), scaled.totals.shape[1], len(scheme.residuals))
    values = np.zeros((len(chosen) + 1, shape[-1], permutations + 1))
    keeps = scheme.keeps_spread and np.prod(shape) * permutations <= MOST_VALUES
    keeps &= len(scaled.units) * len(scheme.owners) >= WORTH_KEEPING * np.prod(shape)
    kept: dict[int, list[tuple[slice, SumsOfSquares]]] = {}

    def blocks(numbers: slice) -> Iterator[tuple[slice, SumsOfSquares]]:
        sums_of = sums_of_squares(scaled, scheme, numbers)
        for taxa in spans(0, len(scaled), VALUES_PER_PIECE / 2 / (numbers.stop - numbers.start)):
            stop_if_cancelled()
            yield taxa, sums_of(np.arange(taxa.start, taxa.stop))

    def first_pass(group: slice) -> Array:
        """Fill in the community's F, and return the first two moments of each taxon's."""
        moments = np.zeros((2, *shape))
        for numbers in runs[group]:
            community = np.zeros((2, *shape[1:], numbers.stop - numbers.start))
            found: Iterable[tuple[slice, SumsOfSquares]] = blocks(numbers)
            if keeps:
                found = kept[numbers.start] = list(found)
            for taxa, sums in found:
                community += sums.pooled
                moments[0, taxa] += sums.f.sum(axis=-1)
                moments[1, taxa] += np.einsum("...p,...p->...", sums.f, sums.f)
            values[:-1, :, numbers] = ratio(*community[:, chosen])
        return moments / (permutations + 1)

    groups = spans(0, len(runs), np.ceil(len(runs) / np.clip(2**23 // np.prod(shape), 4, 64)))
    mean, square = np.sum(parallel_map(first_pass, groups, "community"), axis=0)
    if not scheme.keeps_spread:
        return values[:-1].reshape(-1, permutations + 1)
    deviation = np.sqrt(np.maximum(square - mean**2, 0))
    counts = np.isin(np.arange(shape[1]), chosen)[:, None] & (deviation > HARDLY_VARIES * mean)
    # No value lies further than this many standard deviations above zero.
    reach = 1 / HARDLY_VARIES + np.sqrt(permutations + 1)
    factors = ratio(counts * GRID**2 / reach, deviation)
    reciprocals = _reciprocal_tails(scheme.widths[1], residual_df, reach)

    def second_pass(numbers: slice) -> None:
        total = np.zeros((shape[-1], numbers.stop - numbers.start))
        for taxa, sums in kept.pop(numbers.start) if keeps else blocks(numbers):
            _add_reciprocals(sums.f, factors[taxa], reciprocals, total)
        values[-1, :, numbers] = np.log(total)

    parallel_map(second_pass, runs, "community, sparse signals")
    return values.reshape(-1, permutations + 1)


def _reciprocal_tails(columns: int, residual_df: int, reach: float) -> Array:
    """1 / P(F > x) on an even grid of sqrt(x), up to `reach` standard deviations."""
    d1, d2 = columns, max(residual_df, 5)  # with fewer, F has no standard deviation
    deviation = np.sqrt(2 * d2**2 * (d1 + d2 - 2) / (d1 * (d2 - 2) ** 2 * (d2 - 4)))
    x = reach * deviation * (np.arange(GRID + 2) / GRID) ** 2
    return 1 / np.maximum(fdtrc(d1, d2, x), 1e-290)


@compiled
def _add_reciprocals(f: Array, factors: Array, reciprocals: Array, total: Array) -> None:
    """The tail is monotone, so it is looked up once, for the largest F over the scales."""
    n_taxa, n_scales, n_residuals, width = f.shape
    largest = np.empty(width)
    for taxon in range(n_taxa):
        for residual in range(n_residuals):
            largest[:] = 0
            for scale in range(n_scales):
                factor = factors[taxon, scale, residual]
                for lane in range(width):
                    largest[lane] = max(largest[lane], factor * f[taxon, scale, residual, lane])
            for lane in range(width):
                largest[lane] = min(np.sqrt(largest[lane]), GRID)
            for lane in range(width):
                cell = np.uint32(largest[lane])
                low, high = reciprocals[cell], reciprocals[cell + np.uint32(1)]
                total[residual, lane] += low + (largest[lane] - cell) * (high - low)
