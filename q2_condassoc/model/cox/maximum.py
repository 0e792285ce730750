"""The maximum of the partial likelihood, for a batch of models at once."""

from typing import NamedTuple

import numpy as np

from q2_condassoc.model.cox.columns import Columns
from q2_condassoc.model.cox.inverses import NO_INFORMATION, pseudo_inverse, sweep, times
from q2_condassoc.model.cox.likelihood import Curvature
from q2_condassoc.model.cox.risk_sets import RiskSets
from q2_condassoc.runtime import Array

CONVERGED = 1e-15  # the gain in log likelihood that the next step promises
CLOSE = 1e-12  # the same in a wide model, whose steps are dear: within 1e-6 of a standard error
WIDE = 20  # columns
ACCEPTED = 1e-8  # the most that it may promise where rounding or the last step ends the search
MOST_STEPS = 100
LONGEST_STEP = 5.0  # the most that one step may change any row's log hazard


class Maximum(NamedTuple):
    beta: Array
    variance: Array
    converged: Array  # never, if one of a model's own columns adds nothing to the others


@np.errstate(all="ignore")  # a step that overflows fails the test of ascent, and is halved
def maximise(risk_sets: RiskSets, x: Columns, start: Array, firth: bool) -> Maximum:
    """By Newton's method, or with Firth's penalty by BFGS."""

    def evaluate(columns: Columns, beta: Array) -> tuple[Array, Array, Array, Array]:
        """The value, the score, the variance and the pivots."""
        at = Curvature(risk_sets, columns, beta)
        swept = sweep(information := at.information())
        if firth:
            return *at.penalised(swept), *swept
        return at.value, at.score, pseudo_inverse(np.nan_to_num(information)), swept.pivots

    beta = start + np.zeros((x.n_models, 1))
    value, score, variance, pivots = evaluate(x, beta)
    is_new = (pivots[:, x.width - len(x.own) :] > NO_INFORMATION).all(axis=1)
    # The penalty curves the likelihood about as much as half an event for each column would.
    inverse = variance / (1 + firth * x.width / 2 / risk_sets.event_weights.sum())
    damping, enough = 1.0 * is_new, CLOSE if firth and x.width > WIDE else CONVERGED
    for _ in range(MOST_STEPS):
        step = times(inverse, score)
        models = np.flatnonzero(damping * (step * score).sum(axis=1) > enough)
        if not models.size:
            break
        columns = x.select(models)
        reach = np.abs(columns.times(step[models])).max(axis=0)
        step = step[models] * (damping[models] * np.minimum(1, LONGEST_STEP / reach))[:, None]
        values, scores, variances, _ = evaluate(columns, beta[models] + step)
        rose = values >= value[models] - 1e-12 * np.abs(value[models])
        rose &= np.isfinite(values + scores.sum(axis=1))
        damping[models] = np.where(rose, 1, damping[models] / 2)
        moved = models[rose]
        variance[moved] = variances[rose]
        if firth:
            inverse[moved] += _bfgs(inverse[moved], step[rose], score[moved] - scores[rose])
        else:
            inverse[moved] = variance[moved]
        beta[moved] += step[rose]
        value[moved], score[moved] = values[rose], scores[rose]
    gain = (times(variance, score) * score).sum(axis=1)
    return Maximum(beta, variance, is_new & (gain < ACCEPTED) & np.isfinite(value))


def _bfgs(inverse: Array, step: Array, fall: Array) -> Array:
    """What to add to an inverse curvature, given the fall of the gradient along a step."""
    bend, pulled = (step * fall).sum(axis=1, keepdims=True), times(inverse, fall)
    scaled = step * np.where(bend > 0, 1 / bend, 0)
    other = (step + scaled * (fall * pulled).sum(axis=1, keepdims=True)) / 2 - pulled
    return np.stack([scaled, other], axis=2) @ np.stack([other, scaled], axis=1)
