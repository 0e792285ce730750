"""Freedman and Lane's permutations, which the LDM and permanovaFL share.

W is [a basis of the covariates, u]. A permutation reorders all of W's rows, and the statistics
need only P W. Columns for the intercept and other blocks are never formed, since P removes them.
"""

from collections.abc import Sequence

import numpy as np

from q2_condassoc.inference.schemes import Permutations
from q2_condassoc.runtime import Array
from q2_condassoc.study.design import Design

COMMUNITY_PERMUTATIONS = 10_000


class PermutedModel:
    def __init__(self, design: Design, residuals: Sequence[str], seed: int) -> None:
        self.residuals = list(residuals or design.directions)
        parts = [design.basis, *(design.directions[name] for name in self.residuals)]
        self.columns = np.hstack(parts)
        self.widths = np.array([part.shape[1] for part in parts])
        self.owners = np.repeat(np.arange(len(parts)), self.widths)  # 0 for a covariate's column
        self._basis, self._permutations = design.basis, Permutations(design.cells, seed)

    def projected(self, numbers: slice) -> Array:
        """Units by columns by permutations: P W. Block means stay zero under any permutation."""
        permuted = self._permutations.of(self.columns, numbers)
        if self._basis.size:
            flat = permuted.reshape(len(permuted), -1)
            flat -= self._basis @ (self._basis.T @ flat)
        return permuted
