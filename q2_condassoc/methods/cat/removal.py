"""What leaving out one taxon does to the matrices whose quadratic forms give R^2."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np

from q2_condassoc.distances.base import Distances
from q2_condassoc.distances.sketch import Sketch
from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.methods.cat.draws import Resampler
from q2_condassoc.methods.cat.guard import PermutedOutcome
from q2_condassoc.methods.cat.measures import Matrices, Measure, forms
from q2_condassoc.methods.cat.regression import Draws
from q2_condassoc.runtime import Array

ROUNDING = 1e-12  # a smaller change in R^2 is none


class Removal(NamedTuple):
    """`before` and `change` have an entry for each metric."""

    of_kept: Callable[[Draws], Draws]  # to the same draws, on the samples that still have reads
    before: list[Matrices | None]  # None, where these are the whole community's
    change: list[Matrices]


class Community:
    """The distances between the units of a design, as one measure of R^2 takes them."""

    def __init__(
        self, metrics: Sequence[Distances], resampler: Resampler | PermutedOutcome, measure: Measure
    ) -> None:
        self._metrics, self.resampler, self._measure = metrics, resampler, measure
        self._design = resampler.design
        self.whole = [self._matrices(metric.whole) for metric in metrics]

    def without(self, features: Array, kept: Array) -> Removal:
        removal = Removal(_same if kept.all() else self.resampler.of_kept(kept), [], [])
        for metric, whole in zip(self._metrics, self.whole, strict=True):
            left_out = metric.without(features)
            is_whole = kept.all() and left_out.before is metric.whole
            before = whole if is_whole else self._matrices(left_out.before, kept)
            if self._measure.is_linear:
                change = self._matrices(left_out.change, kept)
            else:
                change = self._matrices(Symmetric.of(left_out.after()), kept)
                for after, earlier in zip(change, before, strict=True):
                    np.subtract(after.half, earlier.half, out=after.half)
            removal.before.append(None if is_whole else before)
            removal.change.append(change)
        return removal

    def r2(self, removal: Removal, draws: Draws, of_whole: Sequence[Array]) -> Array:
        """Metrics by [with, without] by draws, given the forms of the whole community."""
        draws, by_metric = removal.of_kept(draws), []
        for before, change, shared in zip(removal.before, removal.change, of_whole, strict=True):
            with_it = shared if before is None else forms(before, draws)
            both = np.array([with_it, with_it + forms(change, draws)])
            by_metric.append(self._measure.r2(both, draws))
        return np.array(by_metric)

    def sketched(self, removal: Removal, data: Draws) -> Removal:
        """The same removal, roughly, for draws that resemble the data."""
        data = removal.of_kept(data)
        before = [each and sketches(each, data) for each in removal.before]
        return Removal(removal.of_kept, before, [sketches(each, data) for each in removal.change])

    def _matrices(self, squared: Symmetric, kept: Array | None = None) -> list[Symmetric]:
        units = np.bincount(self._design.units, kept) > 0
        return self._measure.matrices(squared.between_units(self._design, kept), units)


def _same(draws: Draws) -> Draws:
    return draws


def sketches(matrices: Matrices, data: Draws) -> Matrices:
    return [Sketch(matrix, data.vectors[..., 0]) for matrix in cast(list[Symmetric], matrices)]


def drop_of(r2: Array) -> Array:
    """From [with, without] by draws. Where the drop is rounding error, or undefined, it is zero."""
    drop = r2[..., 0, :] - r2[..., 1, :]
    return np.where(np.abs(drop) > ROUNDING, drop, 0)
