"""permanovaFL: PERMANOVA with Freedman and Lane's permutations (Hu and Satten 2020).

G is never formed, since v' G v = -v' D v / 2 for any v that sums to zero, with D the squared
distances.
"""

import numpy as np
import pandas as pd

from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.methods.community.groups import STEPS, STEPS_OF_ERROR, Groups, Permuted, Rounded
from q2_condassoc.methods.community.responses import NOTHING_LEFT, Responses, f_of, resampled_r2
from q2_condassoc.methods.community_table import community_table
from q2_condassoc.model.design import Design
from q2_condassoc.model.schemes import Scheme
from q2_condassoc.model.study import Study
from q2_condassoc.resampling.smallest_p import combinations
from q2_condassoc.runtime import Array, ratio

FEWEST_TO_SCREEN = 400  # units, for products in single precision to pay
ROUGHNESS = 1e-4  # of such a product, in the largest squared distance: far above its error


class Permanova(Responses):
    def __init__(self, squared: dict[str, Symmetric], design: Design) -> None:
        self.names, self.design = list(squared), design
        self.matrices = [matrix.between_units(design) for matrix in squared.values()]
        within_blocks, self.traces = np.array([_traces(each, design) for each in self.matrices]).T
        flat = [matrix.is_flat for matrix in self.matrices]
        self.floors = np.where(flat, np.inf, NOTHING_LEFT * within_blocks)
        self._largest = np.array([matrix.largest for matrix in self.matrices])
        self._rounded, self._single = list[Rounded](), list[Symmetric]()

    def screen(self, scheme: Scheme, groups: Groups | None) -> Array:
        columns, error = len(scheme.owners), 0.0
        if groups:
            self._rounded = [Rounded(matrix) for matrix in self.matrices]
            error = STEPS_OF_ERROR * np.sqrt(columns) / STEPS
        elif self.design.n_units >= FEWEST_TO_SCREEN:
            self._single = [_single_precision(matrix) for matrix in self.matrices]
            error = ROUGHNESS * columns
        return ratio(error * self._largest, self.traces * (self.traces > self.floors))

    def between(self, groups: Permuted) -> Array:
        return np.array([matrix.between(groups) for matrix in self._rounded])

    def rough_squares(self, vectors: Array) -> Array:
        if not self._single:
            return self.squares(vectors)
        single = vectors.astype(np.float32)
        forms = np.array([matrix.forms(single) for matrix in self._single])
        return forms * self._largest[:, None, None] / -2

    def squares(self, vectors: Array) -> Array:
        return np.array([matrix.forms(vectors) for matrix in self.matrices]) / -2

    def table(self, r2: Array) -> pd.DataFrame:
        """From `resampled_r2`."""
        observed, directions = r2[0, ..., 0], self.design.directions
        columns = np.array([u.shape[1] for u in directions.values()])
        return community_table(
            r2.reshape(len(r2), -1, r2.shape[-1]),
            combinations(self.names, list(directions)),
            statistic=f_of(observed, columns, self.design).ravel(),
            r2=observed.ravel(),
        )

    def of_total(self, r2: Array) -> Array:
        """From each matrix's R^2, to the outcome's share of all of its sum of squares."""
        totals = np.array([matrix.total for matrix in self.matrices]) / 2 / self.design.n_units
        return ratio(r2 * self.traces, totals)


def permanova(squared: dict[str, Symmetric], study: Study, permutations: int) -> pd.DataFrame:
    test = Permanova(squared, study.design)
    return test.table(*resampled_r2([test], study.null.narrow_schemes(study.seed), permutations))


def _traces(squared: Symmetric, design: Design) -> tuple[float, float]:
    """The sum of squares within blocks, and what the covariates leave of it: tr E."""
    sizes = design.block_sizes
    sums = squared.sandwich(design.block_sums).diagonal() if len(sizes) > 1 else squared.total
    within = (sums / sizes).sum() / 2
    return within, within + (squared.forms(design.basis).sum() / 2 if design.basis.size else 0)


def _single_precision(squared: Symmetric) -> Symmetric:
    """Scaled to a largest entry of 1, so that no unit of distance overflows."""
    half = np.empty(squared.half.shape, np.float32)
    return Symmetric(np.divide(squared.half, squared.largest or 1, out=half, casting="same_kind"))
