"""permanovaFL: PERMANOVA with Freedman and Lane's permutations (Hu and Satten 2020).

G is never formed, since v' G v = -v' D v / 2 for any v that sums to zero, with D the squared
distances.
"""

import numpy as np
import pandas as pd

from q2_condassoc.distances.symmetric import ROWS_PER_PRODUCT, Symmetric
from q2_condassoc.methods.community.groups import STEPS, STEPS_OF_ERROR, Permuted, Rounded
from q2_condassoc.methods.community.responses import (
    NOTHING_LEFT,
    Responses,
    Screen,
    f_of,
    resampled_r2,
)
from q2_condassoc.methods.community_table import community_table
from q2_condassoc.model.design import Design
from q2_condassoc.model.study import Study
from q2_condassoc.resampling.smallest_p import combinations
from q2_condassoc.runtime import Array, ratio, spans

FEWEST_TO_SCREEN = 512  # units, for products in single precision to pay
ROUGHNESS = 1e-4  # of such a product, in the largest squared distance: far above its error


class Permanova(Responses):
    def __init__(self, squared: dict[str, Symmetric], design: Design) -> None:
        self.names, self.design = list(squared), design
        self.matrices = [matrix.between_units(design) for matrix in squared.values()]
        within_blocks, self.traces = np.array([_traces(each, design) for each in self.matrices]).T
        flat = [matrix.is_flat for matrix in self.matrices]
        self.floors = np.where(flat, np.inf, NOTHING_LEFT * within_blocks)
        self._largest = np.array([matrix.largest for matrix in self.matrices])

    def screen(self, columns: int) -> Screen[Array]:
        if self.design.n_units < FEWEST_TO_SCREEN:
            return super().screen(columns)
        matrices = [_single_precision(matrix) for matrix in self.matrices]

        def squares(vectors: Array) -> Array:
            single = vectors.astype(np.float32)
            forms = np.array([matrix.forms(single) for matrix in matrices])
            return forms * self._largest[:, None, None] / -2

        return Screen(squares, self._margins(ROUGHNESS * columns))

    def screen_groups(self, columns: int) -> Screen[Permuted]:
        matrices = [Rounded(matrix) for matrix in self.matrices]
        return Screen(
            lambda groups: np.array([matrix.between(groups) for matrix in matrices]),
            self._margins(STEPS_OF_ERROR * np.sqrt(columns) / STEPS),
        )

    def _margins(self, error: float) -> Array:
        """From the error of a sum of squares, as a share of the largest squared distance."""
        return ratio(error * self._largest, self.traces * (self.traces > self.floors))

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
    blocks, within = design.blocks, squared.total / 2 / design.n_units
    if len(design.block_sizes) > 1:
        of_rows = (
            np.sum(
                squared.half[rows, : rows.stop], 1, where=blocks[rows, None] == blocks[: rows.stop]
            )
            for rows in spans(0, len(blocks), ROWS_PER_PRODUCT)
        )
        within = np.concatenate([*of_rows]) @ (1 / design.block_sizes[blocks])
    return within, within + (squared.forms(design.basis).sum() / 2 if design.basis.size else 0)


def _single_precision(squared: Symmetric) -> Symmetric:
    """Scaled to a largest entry of 1, so that no unit of distance overflows."""
    half = np.empty(squared.half.shape, np.float32)
    return Symmetric(np.divide(squared.half, squared.largest or 1, out=half, casting="same_kind"))
