"""The two R^2 of CAT, for every draw at once. Each is NaN where it is not defined."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from q2_condassoc.distances.sketch import Sketch
from q2_condassoc.distances.symmetric import FLAT, Symmetric, gower, positive_part
from q2_condassoc.methods.cat.regression import Draws
from q2_condassoc.runtime import Array

Matrices = Sequence[Symmetric] | Sequence[Sketch]


class Measure(NamedTuple):
    matrices: Callable[[Symmetric, Array], list[Symmetric]]  # of squared distances, and a unit mask
    r2: Callable[[Array, Draws], Array]  # from their quadratic forms
    is_linear: bool  # whether the matrices are linear in the squared distances


def forms(matrices: Matrices, draws: Draws) -> Array:
    """Matrices by [w, then w u for each column of u] by draws, after any axes of a batch."""
    return np.stack([matrix.forms(draws.vectors) for matrix in matrices], axis=-3)


def _distances(squared: Symmetric, units: Array) -> list[Symmetric]:
    return [squared]  # a unit outside the mask has no weight


def _permanova_r2(forms: Array, draws: Draws) -> Array:
    """tr[(H(X, y) - H(X)) G] / tr G."""
    total, explained = forms[..., 0, 0, :], forms[..., 0, 1:, :].sum(axis=-2)
    varies = (total > FLAT * draws.sizes**2) & (draws.ranks > 0)
    return -draws.sizes * explained / np.where(varies, total, np.nan)


def _kernel(squared: Symmetric, units: Array) -> list[Symmetric]:
    """K, and the squares of its entries. Both are zero outside the mask."""
    kernel, pairs = np.zeros_like(full := squared.full()), (..., *np.ix_(units, units))
    kernel[pairs] = positive_part(gower(full[pairs]))
    return [Symmetric.of(kernel), Symmetric.of(kernel**2)]


def _mirkat_r2(forms: Array, draws: Draws) -> Array:
    """The squared correlation between the entries of K and of u u'."""
    total, explained = forms[..., 0, 0, :], forms[..., 0, 1:, :].sum(axis=-2)
    squares = forms[..., 1, 0, :]
    variance = squares - total**2 / np.maximum(draws.sizes, 1) ** 2
    varies = (variance > np.maximum(1e-10 * squares, (FLAT * draws.sizes) ** 2)) & (draws.ranks > 0)
    return explained**2 / np.where(varies, draws.ranks * variance, np.nan)


MEASURES = {
    "permanova": Measure(_distances, _permanova_r2, is_linear=True),
    "mirkat": Measure(_kernel, _mirkat_r2, is_linear=False),
}
