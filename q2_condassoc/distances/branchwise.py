"""The metrics that are sums over branches or features."""

from collections.abc import Callable

import numpy as np

from q2_condassoc.distances.base import Distances, LeftOut, by_tiles
from q2_condassoc.distances.metrics import Metric
from q2_condassoc.distances.overlap import GENERALIZED, PRODUCT, overlaps
from q2_condassoc.distances.profiles import Profiles, Subtrees, mix
from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.runtime import Array, ratio
from q2_condassoc.study.phylogeny import Tree
from q2_condassoc.study.table import Table


class Branchwise(Distances):
    def __init__(self, metric: Metric, table: Table, tree: Tree) -> None:
        self.table, self._metric, self._tree = table, metric, tree
        self._subtrees = Subtrees(table.values, tree)
        self.whole = self._of_features(tree.has_feature, None, None)

    def without(self, features: Array) -> LeftOut:
        rows = None if self._metric.centred else self._carriers(features)
        change = self._of_features(self._tree.has_feature & ~features, rows, self.whole)
        return LeftOut(self.whole, change)

    def shuffled(self, features: Array, kept: Array) -> Callable[[Array], Symmetric]:
        """Each sample takes its donor's share of the taxon, and its own rest fills it up."""
        rest, taxon = (self._subtrees.profiles(f).of_samples(kept) for f in (~features, features))
        depths, rest_depths = self.table.depths[kept], (self.table.values @ ~features)[kept]
        library = np.ones(len(depths)) if self._metric.relative else depths

        def distances(orders: Array) -> Symmetric:
            per_read = library / depths[orders]
            scales = np.array([per_read * rest_depths[orders] / rest_depths, per_read])
            profiles = mix(rest, taxon, orders, scales, len(self._tree.parents))
            return self._between(profiles, np.ones(orders.shape), self._tree.has_feature)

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
    ) -> Symmetric:
        """`scales` has a factor per sample. Its leading axes, if any, make a batch of tables."""
        metric, lengths, batch = self._metric, self._tree.lengths, scales.shape[:-1]
        sums = profiles.weigh(metric.mass, scales.ravel(), lengths)
        totals, squares = (each.reshape(scales.shape) for each in sums)
        own = squares if metric.overlap == PRODUCT else totals

        def compute(tile: Array, columns: Array, reach: int) -> Array:
            shared = np.zeros((1 + (metric.overlap == GENERALIZED), *batch, len(tile), reach))
            stacked = shared.reshape(len(shared), -1, len(tile), reach)
            overlaps(metric.overlap, *profiles, len(lengths), tile, columns, stacked)
            squared = metric.squared(shared, own[..., tile, None] + own[..., None, :reach])
            if metric.centred:
                gaps = totals[..., tile, None] - totals[..., None, :reach]
                squared -= gaps**2 / max(features.sum(), 1)
            return squared

        return by_tiles(compute, own.shape[-1], rows, minus, batch)
