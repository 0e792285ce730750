"""Efficient scores: what a fitted model says of a column that it does not hold."""

import numpy as np

from q2_condassoc.model.cox.columns import Columns
from q2_condassoc.model.cox.inverses import pseudo_inverse
from q2_condassoc.model.cox.likelihood import Curvature
from q2_condassoc.model.cox.models import Fit
from q2_condassoc.model.cox.risk_sets import RiskSets
from q2_condassoc.runtime import Array, ratio


class Scores:
    """With y' Q y as a column's information, y loses the covariates as e = y - X `slopes`' y.

    Arrays have their rows as they were given, and not in the order of the risk sets.
    """

    def __init__(self, risk_sets: RiskSets, covariates: Array, model: Fit) -> None:
        self._sets, self._model = risk_sets, model
        self._restore = np.argsort(risk_sets.order)
        x = Columns.of(covariates[risk_sets.order])
        self._at = Curvature(risk_sets, x, model.coefficients[None])
        self.risk, self.hazard = self._at.risk[self._restore, 0], self._at.hazard[self._restore, 0]
        self._q_x = self._q_times(covariates)
        self.slopes = self._q_x @ pseudo_inverse(self._at.information()[0])

    def z(self, columns: Array) -> Array:
        """The score test of each column, and 0 for one that adds nothing to the covariates."""
        columns = columns - columns.mean(axis=0)
        whole = np.einsum("rc,rc->c", columns, self._q_times(columns))
        variance = whole - np.einsum("xc,xc->c", self._q_x.T @ columns, self.slopes.T @ columns)
        varies = variance > 1e-9 * (self.hazard @ columns**2)
        return ratio(self._model.martingale @ columns, np.sqrt(np.abs(variance)) * varies)

    def _q_times(self, columns: Array) -> Array:
        at, y = self._at, columns[self._sets.order]
        means = self._sets.sums(at.risk * y) / at.at_risk
        return (at.hazard * y - at.risk * self._sets.shares(means * at.steps))[self._restore]
