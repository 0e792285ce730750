"""The conditional test's view of one taxon and the rest of the community. No outcome enters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from q2_condassoc.distances.base import Distances
from q2_condassoc.distances.symmetric import FLAT
from q2_condassoc.methods.ldm_scales import arcsine_root
from q2_condassoc.runtime import Array, ratio
from q2_condassoc.study.build import Study
from q2_condassoc.study.design import REDUNDANT, Design
from q2_condassoc.study.taxa import FEATURE, Taxa, Taxon, select_taxa

SCALES = ("arcsine", "log", "presence")
FEWEST_CARRIERS = (3, 5)  # of a lineage, and of a single feature, for it to describe the rest
MOST_OF_A_KIND = 5_000  # lineages, or features: the most widespread are kept
DEPTH = "sequencing depth"
LAMBDAS = np.append(0, np.logspace(-1.5, 3, 19))  # to choose from, for V = I + lambda K


class Rest(NamedTuple):
    """A study without one taxon, on the axes of K that P keeps. There every V is diagonal."""

    kept: Array  # a mask of the samples that still have reads
    design: Design  # of those samples
    axes: Array  # units by axes
    weights: Array  # lambdas by axes: the diagonal of the inverse of V
    taxon: Array  # scales by axes
    candidates: Array  # candidates by axes: what could explain an outcome in the taxon's place
    lengths: Array  # lambdas by candidates: f' V^-1 f
    kinds: Array  # of each candidate: lineage, feature or depth
    kind_sizes: tuple[int, ...]  # the lineages, the features, and 1

    def place(self, values: Array) -> Array:
        """Rows over all samples, as rows over the axes."""
        return _on_axes(values[:, self.kept], self.design, self.axes)


class Community:
    """The lineages and features that describe the rest, whichever taxa are tested."""

    def __init__(self, study: Study, distances: Sequence[Distances]) -> None:
        self._design, self._table, self._distances = study.design, study.table, distances
        values, depths = study.table.values, study.table.depths
        lineages, features = _describing(study)
        self._taxa = lineages + features
        self.names = [taxon.name for taxon in self._taxa for _ in SCALES] + [DEPTH]
        self._kind_sizes = (len(lineages), len(features), 1)
        self._kinds = np.repeat(range(3), np.multiply(self._kind_sizes, [len(SCALES)] * 2 + [1]))
        self._in_kernel = len(SCALES) * len(lineages or features)

        self._members = sparse.csr_array((0, values.shape[1]))
        if self._taxa:
            self._members = Taxa(self._taxa, values.shape[1]).members
        self._counts = (self._members @ values.T).toarray()
        self._log_depths = np.log(depths) * study.table.is_counts
        smallest_shares = np.minimum.reduceat(values.data, values.indptr[:-1]) / depths
        self._pseudo_share = np.median(smallest_shares)

    def without(self, features: Array) -> Rest | None:
        """None, if the samples that still have reads are too few for the model."""
        table = self._table
        depths = table.values @ ~features
        kept = depths > 0
        design = self._design if kept.all() else self._design.subset(kept)
        if design.residual_df < 2:
            return None
        taxon = self._on_scales((table.values @ features / table.depths)[None, kept])
        others = self._on_scales(self._counts_without(features)[:, kept] / depths[kept])
        others[-1] = self._log_depths[kept]

        kernel = _abundance_kernel(others[: self._in_kernel], design)
        for distances in self._distances:
            squared = distances.without(features).after()[kept][:, kept]
            kernel += _distance_kernel(squared, design) / len(self._distances)
        values, axes = _spectrum(kernel, design)
        weights = 1 / (1 + LAMBDAS[:, None] * values)
        taxon, others = _on_axes(taxon[:-1], design, axes), _on_axes(others, design, axes)
        lengths = weights @ (others**2).T
        return Rest(
            kept, design, axes, weights, taxon, others, lengths, self._kinds, self._kind_sizes
        )

    def _counts_without(self, features: Array) -> Array:
        """Summed afresh, since a difference of proportions would leave a trace that is present."""
        counts, inside = self._counts.copy(), self._members @ features
        counts[inside > 0] = 0
        for row in np.flatnonzero((inside > 0) & (inside < np.diff(self._members.indptr))):
            remaining = np.zeros(len(features))
            remaining[self._taxa[row].features] = 1
            counts[row] = self._table.values @ (remaining * ~features)
        return counts

    def _on_scales(self, shares: Array) -> Array:
        """A row for each scale of each taxon, and a last one that is left for the depth."""
        n = shares.shape[1]
        entries = np.flatnonzero(shares > 0)
        held, at = np.minimum(shares.take(entries), 1), entries + entries // n * (2 * n)
        rows = np.zeros((len(SCALES) * len(shares) + 1) * n)
        rows[at] = arcsine_root(held)
        rows[at + n] = np.log1p(held / self._pseudo_share)
        rows[at + 2 * n] = 1
        return rows.reshape(-1, n)


def _describing(study: Study) -> tuple[list[Taxon], list[Taxon]]:
    """The lineages and the features. Several with the same reads count as their deepest lineage."""
    table = study.table
    has_reads = np.bincount(table.values.indices, minlength=len(table.features)) > 0
    ranks = study.taxonomy.ranks if study.taxonomy else []
    taxa = select_taxa(table.features, study.taxonomy, [*ranks, FEATURE])
    carriers = np.diff(sparse.csr_array(taxa.members @ table.values.T).indptr)
    is_feature, seen, found = taxa.column("rank") == FEATURE, set(), []
    for of_kind, fewest in zip((~is_feature, is_feature), FEWEST_CARRIERS, strict=True):
        too_few = np.sort(carriers[of_kind])[:-MOST_OF_A_KIND].max(initial=fewest - 1)
        rows = (taxa.rows[row] for row in np.flatnonzero(of_kind & (carriers > too_few)))
        distinct = {row.features[has_reads[row.features]].tobytes(): row for row in rows}
        found.append([row for key, row in distinct.items() if key not in seen])
        seen |= set(distinct)
    return found[0], found[1]


def _on_axes(rows: Array, design: Design, axes: Array) -> Array:
    """Rows that P leaves nothing of, but for rounding, become zero."""
    placed = design.average(rows.T).T @ axes
    placed[np.einsum("ij,ij->i", placed, placed) < REDUNDANT**2] = 0
    return placed


def _abundance_kernel(rows: Array, design: Design) -> Array:
    """F F' with a trace of 1, where F holds P times each row, standardised."""
    columns = design.project(design.average(rows.T))
    lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    varies = lengths > REDUNDANT
    columns *= ratio(varies, lengths * np.sqrt(varies.sum()))
    return columns @ columns.T


def _distance_kernel(squared: Array, design: Design) -> Array:
    """P G P with a trace of 1."""
    kernel = design.project(design.average(design.project(design.average(squared / -2)).T))
    trace = np.trace(kernel)
    return kernel / trace if trace > FLAT * len(kernel) else np.zeros_like(kernel)


def _spectrum(kernel: Array, design: Design) -> tuple[Array, Array]:
    """K's eigenvalues, none negative and with a mean of 1, and their axes, among those P keeps."""
    lift, df = np.linalg.norm(kernel) + 1, design.residual_df  # lifts those above all others
    values, axes = np.linalg.eigh(kernel + lift * design.project(np.eye(len(kernel))))
    values = values[-df:] - lift
    values[values < FLAT * len(kernel)] = 0
    return ratio(values, values.mean()), np.ascontiguousarray(axes[:, -df:])
