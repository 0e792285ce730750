"""The mixed model's fit with given rivals, for many outcomes along the first axis."""

from typing import NamedTuple

import numpy as np

from q2_condassoc.methods.conditional.axes import Axes
from q2_condassoc.methods.conditional.rest import Rest
from q2_condassoc.model.design import REDUNDANT
from q2_condassoc.runtime import Array, ratio

NEW_SHARE = 1e-6  # of a squared length: less than this is left of what the rivals hold already
NO_RIVAL = -1


class Fit(NamedTuple):
    """Vectors are whitened, orthogonal to the rivals, and of length 1 or else zero."""

    lambdas: Array  # by their number
    rivals: Array  # outcomes by rivals by coordinates
    y: Array  # outcomes by 1 by coordinates
    x: Array  # outcomes by scales by coordinates

    @property
    def r(self) -> Array:
        return (self.x * self.y).sum(axis=2)


def fitted(rest: Rest, rivals: Array, y: Array) -> Fit:
    """Generalised least squares, at the most likely lambda."""
    lambdas = _most_likely(rest.axes, np.concatenate([rivals, y[:, None]], axis=1))
    if rivals.size:
        rivals = np.linalg.qr((rivals * rest.axes.roots(lambdas)).swapaxes(1, 2))[0].swapaxes(1, 2)
    return _without_rivals(rest, lambdas, rivals, y)


def fitted_in_whole(rest: Rest, lambdas: Array, chosen: Array, y: Array) -> Fit:
    """With the same rivals and lambda, but the rivals as shares of the whole sample.

    If the outcome follows such a share, an abundant taxon adds to the shares of the rest only
    because it crowds the others out. In this form a rival can be redundant, or constant.
    """
    chosen = chosen[:, (chosen != NO_RIVAL).any(axis=0)]
    rivals = rest.placed_in_whole(np.maximum(chosen, 0)) * rest.axes.roots(lambdas)
    lengths = np.linalg.norm(rivals, axis=2) * (chosen != NO_RIVAL)
    basis, sizes, _ = np.linalg.svd(
        ratio(rivals, lengths[..., None]).swapaxes(1, 2), full_matrices=False
    )
    return _without_rivals(rest, lambdas, basis.swapaxes(1, 2) * (sizes > REDUNDANT)[..., None], y)


def _without_rivals(rest: Rest, lambdas: Array, rivals: Array, y: Array) -> Fit:
    """The rivals come whitened and orthonormal."""
    roots = rest.axes.roots(lambdas)
    both = np.concatenate([y[:, None] * roots, rest.taxon * roots], axis=1)
    left = both - both @ rivals.swapaxes(1, 2) @ rivals
    before, after = ((each**2).sum(axis=2, keepdims=True) for each in (both, left))
    left = ratio(left, np.sqrt(after) * (after > NEW_SHARE * before))
    return Fit(lambdas, rivals, left[:, :1], left[:, 1:])


def _most_likely(axes: Axes, rows: Array) -> Array:
    """The lambda with the largest restricted likelihood (REML). The last row is the outcome."""
    size, df, products = rows.shape[1], axes.design.residual_df, axes.whitened_products(rows)
    products *= 1 + 1e-10 * np.eye(size)  # an outcome that the rivals hold whole stays factorable
    logs = 2 * np.log(np.linalg.cholesky(products).diagonal(axis1=2, axis2=3))
    deviance = logs.sum(axis=2) + (df - size) * logs[..., -1] + axes.log_determinants
    # Where the likelihood is flat, the smallest lambda is taken and not one that rounding picks.
    return (deviance <= deviance.min(axis=1, keepdims=True) + REDUNDANT).argmax(axis=1)
