"""Grambsch and Therneau's check of proportional hazards, as R's `cox.zph` makes it.

It is a score test of a trend in a coefficient over Kaplan-Meier time.
"""

from typing import Any

import numpy as np
from scipy.special import chdtrc

from q2_condassoc.model.cox.columns import Columns
from q2_condassoc.model.cox.inverses import pseudo_inverse, times
from q2_condassoc.model.cox.likelihood import Curvature
from q2_condassoc.model.cox.models import Fit, Fits
from q2_condassoc.model.cox.risk_sets import RiskSets
from q2_condassoc.runtime import Array

LEAST_VARIANCE = 1e-9


def proportional_hazards(
    risk_sets: RiskSets, covariates: Array, model: Fit, terms: Array
) -> list[dict[str, Any]]:
    """A test for each term, then one of all terms."""
    if not len(terms) or model.diverging.any() or not model.converged:
        return []
    at = Curvature(risk_sets, Columns.of(covariates[risk_sets.order]), model.coefficients[None])
    (score,), (variance,) = _trend_scores(at, pseudo_inverse(at.information()), first=0)
    checks = []
    selections = [(term, terms == term) for term in dict.fromkeys(terms)]
    for term, columns in [*selections, (None, np.ones(len(terms), dtype=bool))]:
        values, vectors = np.linalg.eigh(variance[np.ix_(columns, columns)])
        df = int((kept := values > LEAST_VARIANCE).sum())
        chi2 = float(((score[columns] @ vectors[:, kept]) ** 2 / values[kept]).sum())
        p = float(chdtrc(df, chi2)) if df else 1.0
        checks.append({"covariate": term, "chi2": chi2, "df": df, "p": p})
    return checks


def trend_of_each(fits: Fits) -> Array:
    """For each added column, z: positive where its coefficient rises with time, or else NaN."""
    at = Curvature(fits.risk_sets, fits.x, fits.maximum.beta)
    score, variance = _trend_scores(at, fits.maximum.variance, first=fits.x.width - 1)
    z, known = np.full(fits.n_columns, np.nan), variance[:, -1, -1] > LEAST_VARIANCE
    z[fits.fitted[known]] = score[known, -1] / np.sqrt(variance[known, -1, -1])
    return z


def _trend_scores(at: Curvature, inverse: Array, first: int) -> tuple[Array, Array]:
    """The efficient scores of the trends and their variances, which also suit a penalised fit.

    They are those of the columns from `first` on. `inverse` is that of the information.
    """
    sets = at.risk_sets
    trend, failing = sets.event_free.mean() - sets.event_free, np.zeros(at.risk.shape)
    failing[sets.events] = (trend * sets.weighted_event[sets.events])[:, None]
    score = at.x.across(failing)[:, first:] - (trend * sets.event_weights @ at.means[first:]).T
    cross = at.weighted_information(trend, first)
    slopes = cross @ inverse
    variance = at.weighted_information(trend**2, first)[..., first:] - slopes @ cross.swapaxes(1, 2)
    return score - times(slopes, at.score), variance
