"""The partial likelihood and its derivatives, for a batch of models at once.

Rows are in the order of the risk sets. What belongs to rows or events has the models on its last
axis, and what belongs to coefficients has them on its first. No matrix of rows by columns is ever
multiplied by another: each column takes a few passes over the risk sets.
"""

import numpy as np

from q2_condassoc.model.cox.columns import (
    Columns,
    add_across,
    add_column,
    add_product,
    combine,
    scale,
)
from q2_condassoc.model.cox.inverses import Swept
from q2_condassoc.model.cox.risk_sets import Members, RiskSets, share_among, sum_over
from q2_condassoc.runtime import Array, compiled


class Likelihood:
    """At one point for each model."""

    def __init__(self, risk_sets: RiskSets, x: Columns, beta: Array) -> None:
        self.risk_sets, self.x = risk_sets, x
        eta, weights = x.times(beta), risk_sets.event_weights
        eta -= eta.max(axis=0)
        self.risk = np.exp(eta)
        self.at_risk = risk_sets.sums(self.risk)
        self._per_risk = 1 / self.at_risk
        self.steps = weights[:, None] * self._per_risk  # of the baseline's cumulative hazard
        self.hazard = self.risk * risk_sets.shares(self.steps)
        self.value = risk_sets.weighted_event @ eta - weights @ np.log(self.at_risk)

    @property
    def score(self) -> Array:
        return self.x.across(self.risk_sets.weighted_event[:, None] - self.hazard)


class Curvature(Likelihood):
    """With the higher derivatives, which need each column's mean in each risk set."""

    def __init__(self, risk_sets: RiskSets, x: Columns, beta: Array) -> None:
        super().__init__(risk_sets, x, beta)
        self.means = np.empty((x.width, *self.at_risk.shape))
        _means(risk_sets.members, x, self.risk, self._per_risk, self.means)

    def information(self) -> Array:
        return self._covariances(self.hazard, self.steps, 0)

    def weighted_information(self, weights: Array, first: int = 0) -> Array:
        """The sum over events of a weight times the covariance of x in the risk set.

        Only the rows of that matrix from `first` on are found.
        """
        steps = weights[:, None] * self.steps
        return self._covariances(self.risk * self.risk_sets.shares(steps), steps, first)

    def _covariances(self, hazard: Array, steps: Array, first: int) -> Array:
        x, members = self.x, self.risk_sets.members
        out = np.zeros((x.width - first, x.width, x.n_models))
        _add_covariances(members, x, self.means, self.risk, hazard, -steps, out)
        return np.ascontiguousarray(out.transpose(2, 0, 1))

    def penalised(self, swept: Swept) -> tuple[Array, Array]:
        """The value and score with Firth's penalty, half of log det I.

        Its gradient is half the third central moments, times I^-1.
        """
        sets, risk = self.risk_sets, self.risk
        inverse = np.ascontiguousarray(swept.inverse.transpose(1, 2, 0))
        leverage, cross, of_means = np.zeros(risk.shape), np.zeros(risk.shape), 0 * self.steps
        state = self.means, risk, self._per_risk, self.steps
        _add_leverages(sets.members, self.x, inverse, *state, leverage, cross, of_means)
        by_event = (of_means - sets.sums(risk * leverage) * self._per_risk / 2) * self.steps
        by_row = self.hazard * (leverage / 2 - 1) + risk * (sets.shares(by_event) - cross)
        by_row += sets.weighted_event[:, None]
        return self.value + np.log(swept.pivots).sum(axis=1) / 2, self.x.across(by_row)


@compiled
def _means(members: Members, x: Columns, risk: Array, per_risk: Array, means: Array) -> None:
    by_row = np.empty(risk.shape)
    for column in range(len(means)):
        by_row.fill(0)
        add_column(x, column, risk, by_row)
        sum_over(members, by_row, means[column])
        scale(means[column], per_risk)


@compiled
def _add_covariances(
    members: Members, x: Columns, means: Array, risk: Array, hazard: Array, falls: Array, out: Array
) -> None:
    """`falls` are the hazard's steps, negated. `out` holds the matrix's last rows."""
    by_row, by_event = np.empty(risk.shape), np.empty(falls.shape)
    for place in range(len(out)):
        column = len(means) - len(out) + place
        by_event.fill(0)
        add_product(means[column], falls, by_event)
        share_among(members, by_event, by_row)
        scale(by_row, risk)
        add_column(x, column, hazard, by_row)
        add_across(x, by_row, out[place])


@compiled
def _add_leverages(
    members: Members,
    x: Columns,
    inverse: Array,
    means: Array,
    risk: Array,
    per_risk: Array,
    steps: Array,
    leverage: Array,
    cross: Array,
    of_means: Array,
) -> None:
    """With m for a risk set's mean: x' I^-1 x, x' I^-1 m over a row's steps, and m' I^-1 m."""
    by_row, by_event = np.empty(risk.shape), np.empty(steps.shape)
    for column in range(len(means)):
        combine(x, inverse[column], by_row)
        add_column(x, column, by_row, leverage)
        scale(by_row, risk)
        sum_over(members, by_row, by_event)
        scale(by_event, per_risk)
        add_product(means[column], by_event, of_means)
        scale(by_event, steps)
        share_among(members, by_event, by_row)
        add_column(x, column, by_row, cross)
