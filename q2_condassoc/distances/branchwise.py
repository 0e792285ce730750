"""The metrics that are sums over branches or features."""

from collections.abc import Callable

import numpy as np

from q2_condassoc.data.phylogeny import Tree
from q2_condassoc.data.table import Table
from q2_condassoc.distances.base import Distances, LeftOut, by_tiles
from q2_condassoc.distances.metrics import Metric, to_squared
from q2_condassoc.distances.overlap import PRODUCT, overlaps
from q2_condassoc.distances.profiles import LOGARITHM, Profiles, Subtrees, mix
from q2_condassoc.distances.rescaled import Rescaled, Sums
from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.runtime import Array, ratio

MOST_TO_RESCALE = 128  # samples; with more, too few tables fit in the cache for rescaling to pay


class Branchwise(Distances):
    def __init__(self, metric: Metric, table: Table, tree: Tree) -> None:
        self.table, self._metric, self._tree = table, metric, tree
        self._subtrees = Subtrees(table.values, tree)

    def of_rest(self, features: Array, rows: Array | None) -> Symmetric:
        return self._of_features(self._tree.has_feature & ~features, rows, None)

    def without(self, features: Array) -> LeftOut:
        rows = None if self._metric.centred else self._carriers(features)
        change = self._of_features(self._tree.has_feature & ~features, rows, self.whole)
        return LeftOut(self.whole, change)

    def shuffled(self, features: Array, kept: Array) -> Callable[[Array], Symmetric]:
        """Each sample takes its donor's share of the taxon, and its own rest fills it up.

        A branch that leads only to the taxon, or only to the rest, is merely rescaled. Just the
        few that lead to both are mixed afresh for every order.
        """
        metric, lengths = self._metric, self._tree.lengths
        sides = [self._subtrees.profiles(side) for side in (~features, features)]
        reached = [np.bincount(side.branches, side.values, len(lengths)) > 0 for side in sides]
        rescaling = metric.mass != LOGARITHM and kept.sum() <= MOST_TO_RESCALE
        both = (reached[0] & reached[1]) | (not rescaling)
        mixed = [side.subset(kept, both) for side in sides]
        alone = ~both & (lengths > 0)
        rest, taxon = (Rescaled(metric, side.subset(kept, alone), lengths) for side in sides)
        depths, rest_depths = self.table.depths[kept], (self.table.values @ ~features)[kept]
        library = np.ones(len(depths)) if metric.relative else depths

        def distances(orders: Array) -> Symmetric:
            per_read = library / depths[orders]
            scales = np.array([per_read * rest_depths[orders] / rest_depths, per_read])
            sums = Sums.zeros(metric, *orders.shape) if rescaling else None
            if sums:
                rest.add_to(sums, scales[0], np.indices(orders.shape)[1])
                taxon.add_to(sums, scales[1], orders)
            profiles = mix(mixed[0], mixed[1], orders, scales, len(lengths))
            return self._between(profiles, np.ones(orders.shape), self._tree.has_feature, more=sums)

        return distances

    def _of_features(self, wanted: Array, rows: Array | None, minus: Symmetric | None) -> Symmetric:
        scales = np.ones(len(self.table.samples))
        if self._metric.relative:
            scales = ratio(scales, self.table.values @ wanted)
        return self._between(self._subtrees.profiles(wanted), scales, wanted, rows, minus)

    def _between(
        self,
        profiles: Profiles,
        scales: Array,
        features: Array,
        rows: Array | None = None,
        minus: Symmetric | None = None,
        more: Sums | None = None,
    ) -> Symmetric:
        """`scales` has a factor per sample. Its leading axes, if any, make a batch of tables."""
        metric, lengths, batch = self._metric, self._tree.lengths, scales.shape[:-1]
        sums = profiles.weigh(metric.mass, scales.ravel(), lengths).reshape(2, *scales.shape)
        totals, squares = sums + more.own if more else sums
        own = squares if metric.overlap == PRODUCT else totals

        def compute(tile: Array, columns: Array, reach: int) -> Array:
            shared = np.zeros((metric.n_sums, *batch, len(tile), reach))
            stacked = shared.reshape(len(shared), -1, len(tile), reach)
            overlaps(metric.overlap, *profiles, len(lengths), tile, columns, stacked)
            if more:
                shared += more.shared[..., tile, :reach]
            to_squared(metric.form, stacked, own.reshape(-1, own.shape[-1]), tile)
            squared = shared[0]
            if metric.centred:
                gaps = totals[..., tile, None] - totals[..., None, :reach]
                squared -= gaps**2 / max(features.sum(), 1)
            return squared

        return by_tiles(compute, own.shape[-1], rows, minus, batch)
