"""What the rest of the community explains of an outcome, and what one taxon adds to that.

The model is y = rivals + g + e. The random effect g has the covariance lambda K, and takes up
what is spread over many taxa. The rivals are single taxa with effects too large for that. They
are chosen one at a time, and lambda is fitted again after each. The taxon must add to them both
as shares of the rest and as shares of the whole sample.

Every function takes many outcomes at once, along its first axis.
"""

from typing import NamedTuple

import numpy as np

from q2_condassoc.methods.conditional.fit import NO_RIVAL, Fit, fitted_in_whole
from q2_condassoc.methods.conditional.rest import Rest
from q2_condassoc.methods.conditional.rivals import choose_rivals
from q2_condassoc.methods.conditional.tails import (
    clustered_p,
    correlation_p,
    inflated_p,
    rescaled_p,
)
from q2_condassoc.runtime import Array, spans


class Correlations(NamedTuple):
    r: Array  # outcomes by scales: the partial correlation
    p: Array  # the same; NaN where the taxon or the outcome did not vary to begin with
    rivals: Array  # for each outcome: the candidates in the order chosen, then NO_RIVAL


def examine(rest: Rest, y: Array) -> Correlations:
    """Test the taxon against each of the outcomes, which `rest` has placed on its axes."""
    batches = spans(0, len(y), 2**17 / len(rest.kinds))
    return Correlations(
        *map(np.concatenate, zip(*(_examine(rest, y[b]) for b in batches), strict=True))
    )


def _examine(rest: Rest, y: Array) -> Correlations:
    rivals, fit, inflation = choose_rivals(rest, y)
    dimensions = rest.design.residual_df - (rivals != NO_RIVAL).sum(axis=1, keepdims=True)
    r, p = fit.r, _p_values(rest, fit, dimensions)
    if (some := rivals[:, 0] != NO_RIVAL).any():
        again = fitted_in_whole(rest, fit.lambdas[some], rivals[some], y[some])
        p[some] = np.maximum(p[some], _p_values(rest, again, dimensions[some]))
        r[some] = np.where(np.abs(again.r) < np.abs(r[some]), again.r, r[some])
    p = np.maximum(p, inflated_p(r, dimensions, inflation[:, None]))
    p[~(y.any(axis=1)[:, None] & rest.taxon.any(axis=1))] = np.nan
    return Correlations(r, p, rivals)


def _p_values(rest: Rest, fit: Fit, dimensions: Array) -> Array:
    by_unit, design = (rest.axes.by_unit(fit.x), rest.axes.by_unit(fit.y)), rest.design
    p = correlation_p(*by_unit, dimensions)
    if design.within_clusters is not None:
        return np.maximum(p, clustered_p(*by_unit, design.block_sums, design.informative_blocks))
    if design.alike is not None:
        return np.maximum(p, rescaled_p(*by_unit, dimensions, design.cells))
    return p
