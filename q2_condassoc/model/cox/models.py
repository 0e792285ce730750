"""The model of the covariates, and the models that add one taxon to it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from q2_condassoc.model.cox.columns import Columns
from q2_condassoc.model.cox.inverses import NO_INFORMATION, sweep
from q2_condassoc.model.cox.likelihood import Curvature, Likelihood
from q2_condassoc.model.cox.maximum import WIDE, Maximum, maximise
from q2_condassoc.model.cox.risk_sets import RiskSets
from q2_condassoc.runtime import Array

SEPARATED = 1e4  # the growth in a coefficient's variance that shows it to be heading for infinity
SPARSE = 0.1  # the most rows that differ from its median, as a share, in a column that stays sparse
LARGEST_LOG = 600  # exp of much more would overflow


@dataclass(frozen=True)
class Fit:
    coefficients: Array
    variance: Array  # the inverse of the information, and huge where there is none
    diverging: Array  # per coefficient: the likelihood rises without end along it
    converged: bool  # if not, nothing else here can be trusted
    martingale: Array  # weighted, and under Fine and Gray's weights summed for each subject
    deviance: Array


def fit(risk_sets: RiskSets, covariates: Array) -> Fit:
    """Fit one model of rows by covariates, and take its residuals."""
    x = covariates[risk_sets.order]
    at_zero, whiten = _whitening(risk_sets, x)
    maximum = maximise(risk_sets, Columns.of(x @ whiten), np.zeros(whiten.shape[1]), firth=False)
    beta = maximum.beta @ whiten.T
    likelihood = Curvature(risk_sets, Columns.of(x), beta)
    ridge = NO_INFORMATION * np.eye(len(at_zero))
    variance = np.linalg.inv(likelihood.information()[0] + ridge)
    diverging = np.diag(variance) > SEPARATED * np.diag(np.linalg.inv(at_zero + ridge))

    restore = np.argsort(risk_sets.order)
    hazard = likelihood.hazard[restore, 0]
    event = risk_sets.weighted_event[restore]
    martingale = event - hazard
    expected = np.divide(hazard, event, out=np.ones(len(event)), where=event > 0)
    half_deviance = -martingale - event * np.log(expected)
    deviance = np.sign(martingale) * np.sqrt(2 * np.maximum(half_deviance, 0))
    return Fit(beta[0], variance, diverging, bool(maximum.converged[0]), martingale, deviance)


def _whitening(risk_sets: RiskSets, x: Array) -> tuple[Array, Array]:
    """The information at zero, and combinations of the columns that each have one unit of it.

    There may be fewer of those: a covariate can be constant within every risk set. Dense columns
    are made orthogonal. Sparse ones, such as the levels of a category, are only scaled.
    """
    columns = Columns.of(x)
    information = Curvature(risk_sets, columns, np.zeros((1, columns.width))).information()[0]
    dense, each = np.diff(columns.ends) > SPARSE * len(x), np.eye(columns.width)
    values, vectors = np.linalg.eigh(information[np.ix_(dense, dense)])
    whiten = np.hstack([each[:, dense] @ vectors, each[:, ~dense]])
    sizes = np.r_[values, information.diagonal()[~dense]]
    whiten = whiten[:, sizes > NO_INFORMATION] / np.sqrt(sizes[sizes > NO_INFORMATION])
    is_new = sweep((whiten.T @ information @ whiten)[None]).pivots[0] > NO_INFORMATION
    return information, whiten[:, is_new]


class Estimates(NamedTuple):
    log_hazard_ratio: Array
    standard_error: Array


def hazard_ratios(log_hazard_ratio: Array, standard_error: Array) -> Array:
    """Three rows: the hazard ratios, and the two ends of Wald's 95% intervals."""
    logs = log_hazard_ratio + np.array([[0], [-1], [1]]) * ndtri(0.975) * standard_error
    return np.exp(np.clip(logs, -LARGEST_LOG, LARGEST_LOG))


class Fits(NamedTuple):
    """Models that each add one column. Only those of the `fitted` columns are held."""

    risk_sets: RiskSets
    n_columns: int
    fitted: Array
    x: Columns
    maximum: Maximum

    @property
    def estimates(self) -> Estimates:
        found, maximum = np.full((2, self.n_columns), np.nan), self.maximum
        found[:, self.fitted] = maximum.beta[:, -1], np.sqrt(maximum.variance[:, -1, -1])
        return Estimates(*found)


class OneMoreColumn:
    """Fits the covariates and one more column, for many such columns, which are the rows given.

    A result is NaN where the column adds nothing to the covariates, or its fit does not converge.
    """

    def __init__(self, risk_sets: RiskSets, covariates: Array, firth: bool = True) -> None:
        x = covariates[risk_sets.order]
        self._covariates = Columns.of(x @ _whitening(risk_sets, x)[1])
        self._risk_sets, self._firth = risk_sets, firth
        start = np.zeros(self._covariates.width)
        self._alone = maximise(risk_sets, self._covariates, start, firth)

    def fit(self, columns: Array) -> Estimates:
        return self.maxima(columns).estimates

    def maxima(self, columns: Array, beside: Array | None = None) -> Fits:
        """Each column may bring another `beside` it into its model, such as its main effect."""
        own = [columns] if beside is None else [beside, columns]
        order = self._risk_sets.order
        x = self._covariates._replace(own=np.stack([each.T for each in own]).take(order, axis=1))
        maximum = maximise(self._risk_sets, x, self._start(x), self._firth)
        good = np.flatnonzero(maximum.converged)
        maximum = Maximum(*(each[good] for each in maximum))
        return Fits(self._risk_sets, len(columns), good, x.select(good), maximum)

    @np.errstate(all="ignore")
    def _start(self, x: Columns) -> Array:
        """The covariates' own fit. A wide model first takes cheap steps towards its maximum.

        Its own columns are fitted beside the covariates' log hazard alone. The covariates then
        take one step, to undo what that has done to their score.
        """
        sets, covariates, alone = self._risk_sets, self._covariates, self._alone
        start = np.tile(np.append(alone.beta, np.zeros(len(x.own))), (x.n_models, 1))
        if x.width <= WIDE:
            return start
        hazard = Columns.of(covariates.times(alone.beta))._replace(own=x.own)
        rough = maximise(sets, hazard, np.eye(hazard.width)[0], self._firth)
        start[:, covariates.width :] = rough.beta[:, 1:] * rough.converged[:, None]
        after = Likelihood(sets, x, start).score[:, : covariates.width]
        step = (after - Likelihood(sets, covariates, alone.beta).score) @ alone.variance[0]
        start[:, : covariates.width] += step * (np.abs(step).max(axis=1, keepdims=True) < 1)
        return start
