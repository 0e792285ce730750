"""Resampling intervals of follow-up, by drawing again who fails.

A resample's M is each interval's number of drawn failures, less its cumulative hazard. A taxon's
statistic is e' M, where e is its column y with the covariates taken out as the efficient score
does. That is y' w, with w = M - slopes X' M: a few failures, and a part of low rank.
"""

import numpy as np

from q2_condassoc.model import cox
from q2_condassoc.model.design import Design
from q2_condassoc.model.schemes import Products, SparseScheme
from q2_condassoc.resampling.schemes import Uniforms
from q2_condassoc.runtime import Array, compiled

# A subject who fails is at risk no longer, so a rare taxon whose carriers fail is seldom drawn,
# and its plain p-value is too small. This share of the largest failure's part is taken off the
# data's statistic, like a correction for continuity. docs/methods.md says how it was chosen.
CORRECTION = 0.25


class Redraws(SparseScheme):
    keeps_spread = False  # a rare taxon has the least spread where its carriers fail early

    def __init__(
        self, design: Design, risk_sets: cox.RiskSets, scores: cox.Scores, seed: int
    ) -> None:
        super().__init__(design, (), design.basis[:, :0])
        self._observed = risk_sets.order[risk_sets.events]
        self._failures = cox.Failures(risk_sets, scores.risk)
        self._uniforms = Uniforms(len(self._observed), seed)
        self._covariates = np.ascontiguousarray(design.covariates.T)
        self._expected = scores.hazard @ design.covariates
        self._factors = np.ascontiguousarray(np.column_stack([scores.hazard, scores.slopes]))
        self._length = np.linalg.norm(design.outcome)  # one for all resamples

    def projected(self, numbers: slice) -> Array:
        failing, loadings = self._draw(numbers)
        w = self._factors @ -loadings
        np.add.at(w, (failing, np.arange(failing.shape[1])), 1)
        # A quadratic form has no largest failure, so its correction is of a typical one's part.
        # The resamples are stretched, and not the data shrunk, to keep the reported F and R^2.
        w[:, int(numbers.start == 0) :] /= 1 - CORRECTION / np.sqrt(len(failing))
        return w[:, None] / self._length

    def scores(self, residual: Array, numbers: slice) -> Array:
        return self.projected(numbers) * self._length

    def products(self, numbers: slice) -> Products:
        failing, loadings = self._draw(numbers)
        drawn = *_by_row(failing, len(self._factors)), self._factors, loadings

        def of(ends: Array, units: Array, values: Array, taxa: Array) -> Array:
            products = np.zeros((len(taxa), values.shape[1], failing.shape[1]))
            _multiply(ends, units, values, taxa, *drawn, products)
            if numbers.start == 0:
                fails = np.bincount(self._observed, minlength=len(self._factors)) > 0
                _correct(ends, units, values, taxa, fails, self._factors[:, 0], products[:, :, 0])
            return np.divide(products, self._length, out=products)

        return of

    def _draw(self, numbers: slice) -> tuple[Array, Array]:
        """Events by resamples: who fails. And factors by resamples: 1, then X' M."""
        failing = self._failures.draw(self._uniforms.of(numbers).T)
        if numbers.start == 0:
            failing[:, 0] = self._observed
        return failing, _loadings(failing, self._covariates, self._expected)


@compiled
def _loadings(failing: Array, covariates: Array, expected: Array) -> Array:
    loadings = np.ones((len(expected) + 1, failing.shape[1]))
    for column, covariate in enumerate(covariates):
        sums = loadings[column + 1]
        sums[:] = -expected[column]
        for rows in failing:
            for number in range(len(rows)):
                sums[number] += covariate[np.uint64(rows[number])]
    return loadings


@compiled
def _by_row(failing: Array, n_rows: int) -> tuple[Array, Array]:
    """The resamples in which each row fails, and the bounds of each row's."""
    bounds, numbers = np.zeros(n_rows + 2, np.uint32), np.empty(failing.size, np.uint32)
    for row in failing.ravel():
        bounds[row + 2] += 1
    for row in range(n_rows):
        bounds[row + 2] += bounds[row + 1]
    for rows in failing:
        for number, row in enumerate(rows):
            numbers[bounds[row + 1]] = number
            bounds[row + 1] += 1
    return bounds, numbers


@compiled
def _multiply(
    ends: Array,
    units: Array,
    values: Array,
    taxa: Array,
    bounds: Array,
    numbers: Array,
    factors: Array,
    loadings: Array,
    products: Array,
) -> None:
    n_scales, n_factors = values.shape[1], factors.shape[1]
    along, drawn = np.empty((n_scales, n_factors)), np.empty((products.shape[2], n_scales))
    for place, taxon in enumerate(taxa):
        along[:], drawn[:] = 0, 0
        for entry in range(ends[taxon], ends[taxon + 1]):
            unit = units[entry]
            for scale in range(n_scales):
                value = values[entry, scale]
                for at in range(bounds[unit], bounds[unit + 1]):
                    drawn[numbers[at], scale] += value
                for factor in range(n_factors):
                    along[scale, factor] += value * factors[unit, factor]
        for scale in range(n_scales):
            out = products[place, scale]
            out[:] = drawn[:, scale]
            for factor in range(n_factors):
                weight, loading = along[scale, factor], loadings[factor]
                for number in range(len(out)):
                    out[number] -= weight * loading[number]


@compiled
def _correct(
    ends: Array,
    units: Array,
    values: Array,
    taxa: Array,
    fails: Array,
    hazard: Array,
    observed: Array,
) -> None:
    """A failure's part is how far its value lies from the mean that the hazards expect."""
    events = fails.sum()
    for place, taxon in enumerate(taxa):
        for scale in range(values.shape[1]):
            sign = np.sign(observed[place, scale])
            mean, furthest, seen = 0.0, -np.inf, 0
            for entry in range(ends[taxon], ends[taxon + 1]):
                value = sign * values[entry, scale]
                mean += value * hazard[units[entry]] / events
                if fails[units[entry]]:
                    furthest, seen = max(furthest, value), seen + 1
            part = max((max(furthest, 0.0) if seen < events else furthest) - mean, 0.0)
            observed[place, scale] = sign * max(abs(observed[place, scale]) - CORRECTION * part, 0)
