"""Jaccard distance over all rarefactions, without drawing any (Hu and Satten 2022).

For two rarefied samples let A count the features in exactly one, and U those in either. To
second order,

    E[(A/U)^2] = (EA/EU)^2 + [Var(A) EU^2 - 4 Cov(A, U) EA EU + 3 Var(U) EA^2] / EU^4.

With T the two richnesses added and S the features shared, U = T - S and A = T - 2 S.

Only whole reads can be drawn, so estimated counts are rounded to the nearest.
"""

import numpy as np
from scipy import sparse

from q2_condassoc.data.table import Table
from q2_condassoc.distances.base import Distances, LeftOut, by_tiles
from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.runtime import Array, compiled

NEGLIGIBLE = 42  # a chance of being missed below exp(-42) is zero


def _whole(size: float) -> int:
    return max(round(size), 1)


def _sure_to_survive(library: float, depth: float) -> int:
    """So many reads, or more, are as good as never all missed."""
    return int(min(library - depth + 1, NEGLIGIBLE * library / depth + 1))


def chances_missed(reads: Array, library: float, depth: float) -> Array:
    """The chance that rarefying to `depth` misses all of z given reads, for each z."""
    return _missed(reads.ravel(), np.array([0, reads.size]), [library], depth).reshape(reads.shape)


def missed_by_entry(counts: sparse.csr_array, libraries: Array, depth: float) -> Array:
    """The chance that rarefaction misses each stored count."""
    return _missed(counts.data, counts.indptr, libraries.tolist(), depth)


def _missed(reads: Array, ends: Array, libraries: list[float], depth: float) -> Array:
    sizes, depth = [_whole(each) for each in libraries], _whole(depth)
    sure = np.repeat([_sure_to_survive(each, depth) for each in sizes], np.diff(ends))
    reads, missed = np.minimum(np.rint(reads), sure).astype(np.int64), np.ones(len(reads))
    _multiply_out(reads, ends.astype(np.int64), np.array(sizes, dtype=float), depth, missed)
    return missed


@compiled
def _multiply_out(reads: Array, ends: Array, libraries: Array, depth: int, missed: Array) -> None:
    """C(library - z, depth) / C(library, depth): a product of z terms, or of `depth` terms."""
    for sample, library in enumerate(libraries):
        entries, most = range(ends[sample], ends[sample + 1]), 0
        for entry in entries:
            most = max(most, reads[entry])
        if most > depth * len(entries):
            for entry in entries:
                for drawn in range(depth):
                    missed[entry] *= max(1 - reads[entry] / (library - drawn), 0.0)
            continue
        by_reads, chance = np.empty(most + 1), 1.0
        for z in range(most + 1):
            by_reads[z] = chance
            chance *= 1 - depth / (library - z)
        for entry in entries:
            missed[entry] = by_reads[reads[entry]]


class RarefiedJaccard(Distances):
    def __init__(self, table: Table) -> None:
        self.table = table

    def of_rest(self, features: Array, rows: Array | None) -> Symmetric:
        rest = self.table.emptied_of(features)
        return _squared(rest, rest.depths[rest.depths > 0].min(), rows, None)

    def without(self, features: Array) -> LeftOut:
        """Both distances use the smallest library that is left after the removal."""
        rest = self.table.emptied_of(features)
        depth = rest.depths[rest.depths > 0].min()
        before = self.whole
        if depth != self.table.depths.min():
            before = _squared(self.table, depth, None, None)
        return LeftOut(before, _squared(rest, depth, self._carriers(features), before))


def _squared(table: Table, depth: float, rows: Array | None, minus: Symmetric | None) -> Symmetric:
    counts, n = table.values, len(table.samples)
    # Features with equal counts in a sample are alike, so its covariances are kept by count.
    present, with_richness = np.empty((2, counts.nnz))
    kinds, offsets, tables = np.empty(counts.nnz, np.int64), np.empty(counts.nnz, np.int64), []
    start = 0
    for sample in np.flatnonzero(table.depths):
        entries = slice(*counts.indptr[sample : sample + 2])
        library = table.depths[sample]  # under `depth` only in a sample that is to be emptied
        sizes = _whole(library), _whole(min(depth, library))
        reads = np.minimum(np.rint(counts.data[entries]), _sure_to_survive(*sizes))
        distinct, kind = np.unique(reads, return_inverse=True)
        chances = chances_missed(distinct + np.r_[0, distinct][:, None], *sizes)
        missed, both = chances[0], chances[1:]
        covariance = both - missed * missed[:, None]
        row_sums = covariance @ np.bincount(kind) + missed - both.diagonal()
        present[entries], with_richness[entries] = 1 - missed[kind], row_sums[kind]
        kinds[entries], offsets[entries] = kind, start + kind * len(distinct)
        tables.append(covariance.ravel())
        start += covariance.size
    layout = (counts.indptr.astype(np.int64), counts.indices.astype(np.int64), counts.shape[1])
    moments = (present, with_richness, kinds, offsets, np.concatenate(tables))

    def compute(tile: Array, columns: Array, reach: int) -> Array:
        squared = np.zeros((len(tile), reach))
        _second_order(*layout, *moments, tile, columns, squared)
        return squared

    return by_tiles(compute, n, rows, minus)


@compiled
def _second_order(
    ends: Array,
    features: Array,
    n_features: int,
    present: Array,
    with_richness: Array,
    kinds: Array,
    offsets: Array,
    covariances: Array,
    rows: Array,
    columns: Array,
    out: Array,
) -> None:
    entry_of = np.full(n_features, -1)
    chance = np.empty((2, n_features + 1))
    shared, kind = np.empty((2, n_features + 1), np.uint64), np.empty((2, n_features), np.uint64)
    for place in range(len(rows)):
        row, own_t, own_var_t = rows[place], 0.0, 0.0
        for a in range(ends[row], ends[row + 1]):
            entry_of[features[a]] = a
            own_t, own_var_t = own_t + present[a], own_var_t + with_richness[a]
        for column in columns:
            t, var_t, count = own_t, own_var_t, 0
            for b in range(np.uint64(ends[column]), np.uint64(ends[column + 1])):
                t, var_t = t + present[b], var_t + with_richness[b]
                a = entry_of[np.uint64(features[b])]
                shared[0, count], shared[1, count] = a, b
                count += a >= ends[row]
            s = var_s = cov_ts = 0.0
            for k in range(count):
                i, j = shared[0, k], shared[1, k]
                both = present[i] * present[j]
                s, var_s = s + both, var_s + both * (1 - both)
                cov_ts += with_richness[i] * present[j] + with_richness[j] * present[i]
                chance[0, k], chance[1, k] = present[i], present[j]
                kind[0, k], kind[1, k] = kinds[i], kinds[j]
                start_a, start_b = np.uint64(offsets[i]), np.uint64(offsets[j])
                for m in range(k):
                    cov_a = covariances[start_a + kind[0, m]]
                    cov_b = covariances[start_b + kind[1, m]]
                    var_s += 2 * cov_a * (cov_b + present[j] * chance[1, m])
                    var_s += 2 * cov_b * present[i] * chance[0, m]
            union = t - s
            if union > 0:
                first_order = (t - 2 * s) / union
                var_a, var_u = var_t - 4 * cov_ts + 4 * var_s, var_t - 2 * cov_ts + var_s
                cov_au = var_t - 3 * cov_ts + 2 * var_s
                correction = var_a - 4 * cov_au * first_order + 3 * var_u * first_order**2
                out[place, column] = first_order**2 + correction / union**2
