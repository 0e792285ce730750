"""The ways to resample a null model, which the LDM, PERMANOVA and MiRKAT share.

W is [a basis of the covariates, u for each residual]. The statistics need only P W in each
resample. Columns for the intercept and other blocks are never formed, since P removes them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from q2_condassoc.model.design import REDUNDANT, Design, indicators
from q2_condassoc.resampling.schemes import Permutations, Signs
from q2_condassoc.runtime import Array, compiled

LANES = 128  # resamples that a compiled loop takes at a time
WIDE = 20  # columns of covariates
AMPLE_DF = 200  # from here on, Smith's p-values are Freedman and Lane's within Monte Carlo error
SPARSE = 0.1  # the share of entries under which a sparse product is the quicker
# From the ends, units and values (entries by scales) of a CSR matrix and some of its rows, to those
# rows by scales by resamples.
Products = Callable[[Array, Array, Array, Array], Array]


class Scheme(ABC):
    """Resample 0 is the data. `covariates` are the columns of W that are resampled beside u."""

    # Whether a taxon's spread over the resamples would be the same had one of them been the data.
    # If not, the data stand out once each statistic is divided by its spread.
    keeps_spread = True

    def __init__(self, design: Design, residuals: Sequence[str], covariates: Array) -> None:
        self.residuals = [name for name in design.directions if name in (residuals or [name])]
        parts = [covariates, *(design.directions[name] for name in self.residuals)]
        self.columns = np.hstack(parts)
        self.widths = np.array([part.shape[1] for part in parts])
        self.owners = np.repeat(np.arange(len(parts)), self.widths)  # 0 for a covariate's column
        self.owned = 1.0 * (self.owners == np.arange(len(parts))[:, None])  # parts by columns
        self.design = design

    @abstractmethod
    def projected(self, numbers: slice) -> Array:
        """Units by columns by resamples: P W."""

    @abstractmethod
    def scores(self, residual: Array, numbers: slice) -> Array:
        """Units by columns by resamples: a score residual, whose columns are orthogonal."""

    def _project(self, centred: Array) -> Array:
        """In place, for vectors whose block means are zero."""
        basis, vectors = self.design.basis, centred.reshape(len(centred), -1)
        if basis.shape[1] >= WIDE:
            self._project_wide(vectors)
        elif basis.size:
            _project_off(basis, vectors)
        return centred

    @cached_property
    def _project_wide(self) -> Callable[[Array], object]:
        """The same, for many covariates. Categories are quicker kept sparse."""
        design, basis = self.design, self.design.basis
        dense = design.average(design.covariates)
        if np.count_nonzero(dense) >= SPARSE * dense.size:
            return lambda vectors: np.subtract(vectors, basis @ (basis.T @ vectors), out=vectors)
        columns, mixing = sparse.csr_array(dense), np.linalg.pinv(basis.T @ dense)
        means = indicators(design.blocks, 1 / design.block_sizes[design.blocks]) @ columns
        sums, unfit = columns.T.tocsr(), sparse.hstack([-columns, design.block_sums.T], "csr")

        def project(vectors: Array) -> None:
            along = np.zeros((len(mixing), vectors.shape[1]))
            _add_product(sums.indptr, sums.indices, sums.data, vectors, along)
            slopes = mixing @ (mixing.T @ along)
            with_means = np.vstack([slopes, means @ slopes])
            _add_product(unfit.indptr, unfit.indices, unfit.data, with_means, vectors)

        return project


class SparseScheme(Scheme):
    """A scheme of one column, which multiplies taxa by its resamples without writing those out."""

    @abstractmethod
    def products(self, numbers: slice) -> Products:
        """The function that gives y' w for each taxon y and each of these resamples w."""


class FreedmanLane(Scheme):
    """All of W's rows are reordered, within the design's cells (Freedman and Lane 1983)."""

    def __init__(self, design: Design, residuals: Sequence[str], seed: int) -> None:
        super().__init__(design, residuals, design.basis)
        self.permutations = Permutations(design.cells, seed)

    def projected(self, numbers: slice) -> Array:
        return self._project(self.permutations.of(self.columns, numbers))

    def scores(self, residual: Array, numbers: slice) -> Array:
        return self.permutations.of(residual, numbers)


class _OfOutcome(Scheme):
    """Only u is resampled.

    Taking the covariates out again shortens u, and most where a few clusters hold most samples.
    So it is made orthonormal again, or the data would be the longest of all resamples.
    """

    def __init__(self, design: Design, residuals: Sequence[str]) -> None:
        super().__init__(design, residuals, design.basis[:, :0])

    @abstractmethod
    def _resampled(self, columns: Array, numbers: slice) -> Array:
        """Units by columns by resamples, with block means of zero."""

    def projected(self, numbers: slice) -> Array:
        return self._orthonormal(self.columns, self.owners, numbers)

    def scores(self, residual: Array, numbers: slice) -> Array:
        lengths = np.linalg.norm(residual, axis=0)
        resampled = self._orthonormal(residual / lengths, np.ones(len(lengths)), numbers)
        return resampled * lengths[:, None]

    def _orthonormal(self, columns: Array, owners: Array, numbers: slice) -> Array:
        every = self._project(np.ascontiguousarray(self._resampled(columns, numbers)))
        _orthonormalise(every, owners.searchsorted(owners))
        return every


class Smith(_OfOutcome):
    """Freedman and Lane's permutations, of u alone (Smith's method, in Winkler et al. 2014).

    The covariates then cost nothing for each taxon. The two differ only by the part of a taxon
    that the reordered covariates explain by chance, which hardly varies where units are many.
    """

    def __init__(self, whole: FreedmanLane) -> None:
        super().__init__(whole.design, whole.residuals)
        self.permutations = whole.permutations

    def _resampled(self, columns: Array, numbers: slice) -> Array:
        return self.permutations.of(columns, numbers)


def is_wide(design: Design) -> bool:
    return design.basis.shape[1] >= WIDE and design.residual_df >= AMPLE_DF


def narrowed(scheme: Scheme) -> Scheme:
    """The scheme, or Smith's in place of Freedman and Lane's if the covariates are many."""
    return Smith(scheme) if isinstance(scheme, FreedmanLane) and is_wide(scheme.design) else scheme


class SignFlips(_OfOutcome):
    """All of a cluster's rows of u are multiplied by 1 or -1."""

    def __init__(self, design: Design, residuals: Sequence[str], seed: int) -> None:
        super().__init__(design, residuals)
        self._signs = Signs(self._sets(design), seed)

    def _sets(self, design: Design) -> Array:
        return design.blocks

    def _resampled(self, columns: Array, numbers: slice) -> Array:
        return self._signs.of(columns, numbers)


class UnitFlips(SignFlips):
    """Each unit, or each subject's intervals, has a sign of its own, and so keeps its variance."""

    def _sets(self, design: Design) -> Array:
        return np.arange(design.n_units) if design.subjects is None else design.subjects

    def _resampled(self, columns: Array, numbers: slice) -> Array:
        signed = super()._resampled(columns, numbers)
        return self.design.centre(signed.reshape(len(signed), -1)).reshape(signed.shape)


@compiled
def _project_off(basis: Array, vectors: Array) -> None:
    """In place, a few vectors at a time. BLAS is slower on so thin a basis."""
    along = np.empty((basis.shape[1], LANES))
    for start in range(0, vectors.shape[1], LANES):
        first, lanes = np.uint64(start), np.uint64(min(LANES, vectors.shape[1] - start))
        along.fill(0)
        for unit in range(len(basis)):
            for column in range(len(along)):
                weight = basis[unit, column]
                for lane in range(lanes):
                    along[column, lane] += weight * vectors[unit, first + lane]
        for unit in range(len(basis)):
            for column in range(len(along)):
                weight = basis[unit, column]
                for lane in range(lanes):
                    vectors[unit, first + lane] -= weight * along[column, lane]


@compiled
def _add_product(ends: Array, columns: Array, values: Array, dense: Array, out: Array) -> None:
    """A CSR matrix times a dense one. SciPy's product would allocate, which costs more."""
    for row in range(len(out)):
        for entry in range(ends[row], ends[row + 1]):
            value, column = values[entry], np.uint64(columns[entry])
            for lane in range(out.shape[1]):
                out[row, lane] += value * dense[column, lane]


@compiled
def _orthonormalise(vectors: Array, firsts: Array) -> None:
    """Units by columns by resamples, in place: each column against those from its `firsts` on."""
    sums = np.empty(vectors.shape[2])
    for place in range(len(firsts)):
        for other in range(firsts[place], place + 1):
            sums.fill(0)
            for unit in range(len(vectors)):
                for lane in range(len(sums)):
                    sums[lane] += vectors[unit, other, lane] * vectors[unit, place, lane]
            if other < place:
                for unit in range(len(vectors)):
                    for lane in range(len(sums)):
                        vectors[unit, place, lane] -= sums[lane] * vectors[unit, other, lane]
        for lane in range(len(sums)):
            sums[lane] = 1 / np.sqrt(sums[lane]) if sums[lane] > REDUNDANT**2 else 0
        for unit in range(len(vectors)):
            for lane in range(len(sums)):
                vectors[unit, place, lane] *= sums[lane]
