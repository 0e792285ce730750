import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from q2_condassoc.model import cox


def study(seed, n=50):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.normal(size=n), rng.random(n) < 0.5])
    time = np.ceil(4 * rng.exponential(np.exp(-x @ [0.7, -0.4])))  # heavily tied
    return time, (rng.random(n) < 0.7) * 1.0, rng.integers(2, size=n), x


def memberships(time, event, strata):
    """Events by subjects: Efron's weights."""
    rows = []
    for stratum, moment in {*zip(strata[event == 1], time[event == 1], strict=True)}:
        at_risk = (strata == stratum) & (time >= moment)
        dying = at_risk & (time == moment) & (event == 1)
        rows += [at_risk - dying * step / dying.sum() for step in range(dying.sum())]
    return np.array(rows)


def efron(beta, members, event, x):
    """The log partial likelihood, and the information."""
    risks = members * np.exp(x @ beta)
    chances = risks / risks.sum(axis=1, keepdims=True)
    information = (x.T * chances.sum(axis=0)) @ x - (chances @ x).T @ (chances @ x)
    return event @ (x @ beta) - np.log(risks.sum(axis=1)).sum(), information


def maximised(time, event, strata, x, firth=True):
    """The last column's coefficient, and its variance."""
    data = memberships(time, event, strata), event, x

    def loss(beta):
        value, information = efron(beta, *data)
        return -value - firth * np.linalg.slogdet(information)[1] / 2

    beta = minimize(loss, np.zeros(x.shape[1]), jac="3-point", options={"gtol": 1e-8}).x
    return beta[-1], np.linalg.inv(efron(beta, *data)[1])[-1, -1]


@pytest.mark.parametrize("seed", range(3))
def test_coefficients_match_lifelines(seed):
    time, event, strata, x = study(seed)
    frame = pd.DataFrame(x, columns=["a", "b"]).assign(time=time, event=event, centre=strata)
    theirs = CoxPHFitter().fit(
        frame,
        "time",
        "event",
        strata="centre",
        fit_options={"precision": 1e-12, "r_precision": 1e-16},
    )
    ours = cox.fit(cox.RiskSets(time, event, strata), x)
    assert_allclose(ours.coefficients, theirs.params_, atol=1e-6)


@pytest.mark.parametrize("firth", [True, False])
def test_one_more_column_against_a_direct_maximisation(firth):
    time, event, strata, x = study(0, n=30)
    rng = np.random.default_rng(1)
    columns = [rng.normal(size=30), rng.exponential(size=30) * (rng.random(30) < 0.3)]
    if firth:
        columns.append(
            (event == 0) * (np.arange(30) < 12) * 1.0
        )  # only the penalty bounds this one
    ours = cox.OneMoreColumn(cox.RiskSets(time, event, strata), x, firth).fit(np.array(columns))
    for column, estimate, error in zip(columns, *ours, strict=True):
        beta, variance = maximised(time, event, strata, np.column_stack([x, column]), firth)
        assert estimate == pytest.approx(beta, abs=1e-6)
        assert error**2 == pytest.approx(variance, rel=1e-5)


def test_a_column_that_adds_nothing_has_no_estimate():
    time, event, strata, x = study(0)
    model = cox.OneMoreColumn(cox.RiskSets(time, event, strata), x)
    assert np.isnan(model.fit(np.array([np.zeros(50), 2 * x[:, 0], strata]))).all()


def test_a_fit_that_runs_out_of_steps_says_so(monkeypatch):
    time, event, strata, x = study(0)
    risk_sets = cox.RiskSets(time, event, strata)
    taxon = cox.OneMoreColumn(risk_sets, x[:, 1:])
    assert cox.fit(risk_sets, x).converged
    assert np.isfinite(taxon.fit(x.T[:1])).all()
    monkeypatch.setattr(cox.maximum, "MOST_STEPS", 1)
    assert not cox.fit(risk_sets, x).converged
    assert np.isnan(taxon.fit(x.T[:1])).all()


def test_a_separated_model_converges_in_its_residuals():
    time, event, strata, x = study(0)
    fit = cox.fit(cox.RiskSets(time, event, strata), np.column_stack([x, event == 0]))
    assert fit.converged
    assert fit.diverging.tolist() == [False, False, True]


@pytest.mark.parametrize("wide", [5, 20])
def test_a_covariate_of_many_levels_against_the_penalised_likelihood(wide, monkeypatch):
    """Its columns are sparse. One level has no events, and one is never at risk for any."""
    monkeypatch.setattr(cox.models, "WIDE", wide)
    monkeypatch.setattr(cox.maximum, "WIDE", wide)
    time, event, strata, x = study(0, n=120)
    rng = np.random.default_rng(2)
    level = rng.integers(15, size=120)
    event[level == 1], event[level == 14], time[level == 14] = 0, 0, 0.5
    x = np.column_stack([x, level[:, None] == np.arange(1, 15)])
    columns = rng.exponential(size=(3, 120)) * (rng.random((3, 120)) < [[0.05], [0.3], [1]])
    risk_sets = cox.RiskSets(time, event, strata)
    ours = cox.OneMoreColumn(risk_sets, x).fit(columns)
    for column, estimate, error in zip(columns, *ours, strict=True):
        beta, variance = maximised(time, event, strata, np.column_stack([x[:, :-1], column]))
        assert estimate == pytest.approx(beta, abs=1e-6)
        assert error**2 == pytest.approx(variance, rel=1e-5)
    assert cox.fit(risk_sets, x).diverging.tolist() == [False, False, True, *[False] * 13]
