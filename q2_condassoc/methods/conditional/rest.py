"""The conditional test's view of one taxon and the rest of the community. No outcome enters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from q2_condassoc.data.cohort import Cohort
from q2_condassoc.distances.base import Distances
from q2_condassoc.methods.conditional import kernel
from q2_condassoc.methods.conditional.axes import Axes
from q2_condassoc.methods.conditional.candidates import SCALES, Candidates
from q2_condassoc.model.design import Design
from q2_condassoc.runtime import Array, ratio
from q2_condassoc.taxa.hierarchy import FEATURE, Taxon, TaxonSet, select_taxa
from q2_condassoc.taxa.scales import ARCSINE, PRESENCE, logarithmic

FEWEST_CARRIERS = (3, 5)  # of a lineage, and of a single feature, for it to describe the rest
MOST_OF_A_KIND = 5_000  # lineages, or features: the most widespread are kept
DEPTH = "sequencing depth"


class Rest(NamedTuple):
    """A study without one taxon."""

    kept: Array  # a mask of the samples that still have reads
    design: Design  # of those samples
    axes: Axes
    taxon: Array  # scales by coordinates
    candidates: Candidates  # by units: what could explain an outcome in the taxon's place
    in_whole: Candidates  # the same, as shares of the whole sample and not of the rest
    lengths: Array  # lambdas by candidates: f' V^-1 f
    kinds: Array  # of each candidate: lineage, feature or depth
    kind_sizes: tuple[int, ...]  # the lineages, the features, and 1

    def place(self, values: Array) -> Array:
        """Rows over all samples, as rows of coordinates."""
        return self.axes.place(self.design.average(values.T[self.kept]).T)

    def placed(self, candidates: Array) -> Array:
        """The coordinates of some candidates, by their numbers."""
        return self.axes.place(self.candidates.dense(candidates))

    def placed_in_whole(self, candidates: Array) -> Array:
        return self.axes.place(self.in_whole.dense(candidates))

    def products(self, vectors: Array) -> Array:
        """Rows of coordinates, times every candidate."""
        return self.candidates.products(self.axes.by_unit(vectors))


class Community:
    """The lineages and features that describe the rest, whichever taxa are tested."""

    def __init__(self, cohort: Cohort, distances: Sequence[Distances]) -> None:
        self._table, self._distances = cohort.table, distances
        values, depths = cohort.table.values, cohort.table.depths
        lineages, features = _describing(cohort)
        self._taxa = lineages + features
        self.names = [name for name in [*(t.name for t in self._taxa), DEPTH] for _ in SCALES]
        self.lineage_of = {taxon.id: taxon.lineage for taxon in features if taxon.lineage}
        self._kind_sizes = (len(lineages), len(features), 1)
        self._kinds = np.repeat(range(3), np.multiply(self._kind_sizes, len(SCALES)))
        self._in_kernel = len(lineages or features)
        self._order = kernel.by_evenness(cohort.table)

        self._members = sparse.csr_array((0, values.shape[1]))
        if self._taxa:
            self._members = TaxonSet(self._taxa, values.shape[1]).members
        self._counts = counts = sparse.csr_array(self._members @ values.T)
        counts.sort_indices()
        self._samples = counts.indices.astype(np.intp)
        self._carriers, self._sizes = np.diff(counts.indptr), np.diff(self._members.indptr)
        smallest_shares = np.minimum.reduceat(values.data, values.indptr[:-1]) / depths
        self._scales = (ARCSINE, logarithmic(np.median(smallest_shares)), PRESENCE)

        log_depths = np.zeros((len(SCALES), len(depths)))  # a last taxon, with one scale
        log_depths[0] = np.log(depths / depths.max()) * cohort.table.is_counts
        self.candidates = Candidates(
            np.append(counts.indptr, counts.nnz + len(depths)).astype(np.int64),
            np.append(counts.indices, np.arange(len(depths))).astype(np.uint32),
            np.hstack([self._on_scales(counts.data / depths[counts.indices]), log_depths]),
            len(depths),
        )

    def without(self, features: Array, design: Design) -> Rest | None:
        """None, if the samples that still have reads are too few for the model."""
        table = self._table
        depths, reads = table.values @ ~features, table.values @ features
        kept = depths > 0
        design = design if kept.all() else design.subset(kept)
        if design.residual_df < 2:
            return None
        counts = self._counts_without(features)
        in_whole = self._shares(counts, table.depths, counts != self._counts.data)
        in_whole = in_whole.by_unit(design, kept)
        by_sample = self._shares(counts, depths, (reads > 0)[self._samples])
        candidates = by_sample.by_unit(design, kept)
        lengths = candidates.lengths(design)

        landmarks = kernel.landmarks_among(self._order[kept[self._order]])
        similarity = kernel.abundance_similarity(
            by_sample.first(self._in_kernel), lengths[: len(SCALES) * self._in_kernel], landmarks
        )[kept]
        for distances in self._distances:
            part = kernel.distance_similarity(distances, features, landmarks, design, kept)
            similarity += part / len(self._distances)
        axes = Axes(design, *kernel.spectrum(similarity, np.cumsum(kept)[landmarks] - 1, design))

        taxon = axes.place(design.average(self._on_scales(reads / table.depths).T[kept]).T)
        lengths = axes.whitened_lengths(candidates, lengths)
        return Rest(
            kept, design, axes, taxon, candidates, in_whole, lengths, self._kinds, self._kind_sizes
        )

    def _shares(self, counts: Array, depths: Array, has_changed: Array) -> Candidates:
        """The candidates as `counts` over `depths`, worked out only where that changes them."""
        values, changed = self.candidates.values.copy(), np.flatnonzero(has_changed)
        shares = ratio(counts[changed], depths[self._samples[changed]])
        for row, on_scale in zip(values, self._on_scales(shares), strict=True):
            row[changed] = on_scale
        return self.candidates._replace(values=values)

    def _counts_without(self, features: Array) -> Array:
        """The entries of `_counts`. A difference of proportions would leave a trace behind."""
        ends, inside = self._counts.indptr, self._members @ features
        counts = self._counts.data * np.repeat(inside == 0, self._carriers)
        for row in np.flatnonzero((inside > 0) & (inside < self._sizes)).tolist():
            own, entries = self._taxa[row].features, slice(ends[row], ends[row + 1])
            remaining = np.zeros(len(features))
            remaining[own] = ~features[own]
            counts[entries] = (self._table.values @ remaining)[self._samples[entries]]
        return counts

    def _on_scales(self, shares: Array) -> Array:
        shares = np.minimum(shares, 1)
        return np.array([scale.transform(shares) for scale in self._scales])


def _describing(cohort: Cohort) -> tuple[list[Taxon], list[Taxon]]:
    """The lineages and the features. Several with the same reads count as their deepest lineage."""
    table = cohort.table
    ranks = cohort.taxonomy.ranks if cohort.taxonomy else []
    taxa = select_taxa(table.features, cohort.taxonomy, [*ranks, FEATURE])
    counts = sparse.csr_array(taxa.members @ table.values.T)
    carriers, reads = np.diff(counts.indptr), counts @ np.ones(len(table.samples))
    is_feature, seen, found = taxa.column("rank") == FEATURE, set(), []
    for of_kind, fewest in zip((~is_feature, is_feature), FEWEST_CARRIERS, strict=True):
        eligible = np.flatnonzero(of_kind & (carriers >= fewest))
        leading = eligible[np.lexsort((reads[eligible], carriers[eligible]))[-MOST_OF_A_KIND:]]
        rows = (taxa.rows[row] for row in np.sort(leading))
        distinct = {table.identity_of(row.features): row for row in rows}
        found.append([row for key, row in distinct.items() if key not in seen])
        seen |= set(distinct)
    return found[0], found[1]
