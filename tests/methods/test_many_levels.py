"""The LDM and PERMANOVA with a covariate of many levels."""

import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose
from small_study import built, inputs, without_tree

from q2_condassoc import community, ldm
from q2_condassoc.model import schemes

GIVEN = without_tree(inputs(samples=260))
SITES = np.random.default_rng(0).integers(30, size=260)
GIVEN["metadata"] = GIVEN["metadata"].assign(site=[f"site {each}" for each in SITES])
SURVIVAL = GIVEN | {"time": "time", "event": "event", "covariates": ["site", "age"]}


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("strata", [None, "sex"])
def test_only_the_outcome_is_permuted_and_it_loses_the_covariates_again(strata, dense, monkeypatch):
    monkeypatch.setattr(schemes, "SPARSE", 0 if dense else 1)
    null = built(**GIVEN, outcome="centre", covariates=["site", "age"], strata=strata).null
    x = literal.columns_of(GIVEN["metadata"], [*filter(None, ["site", "age", strata])])
    (whole,) = null.schemes(0)
    p, numbers = np.eye(260) - literal.hat(x), slice(0, 5)
    ours = schemes.narrowed(whole).projected(numbers)
    for number, order in enumerate(whole.permutations.orders(numbers)):
        w, expected = ours[:, :, number], literal.hat(p @ null.design.direction[order])
        assert_allclose(w @ w.T, expected, atol=1e-10)
        assert_allclose(
            whole.projected(numbers)[:, :, number], p @ whole.columns[order], atol=1e-10
        )


def test_the_answers_are_freedman_and_lanes(monkeypatch):
    result = ldm(**SURVIVAL, permutations=2000)
    ours = result.taxa.dropna(subset="p")
    assert "Smith" in " ".join(result.steps)
    monkeypatch.setattr(schemes, "AMPLE_DF", 260)
    theirs = ldm(**SURVIVAL, permutations=2000).taxa.dropna(subset="p")
    assert_allclose(ours.filter(regex="^f_"), theirs.filter(regex="^f_"), atol=1e-12)
    error = np.sqrt(2 * theirs["p"] * (1 - theirs["p"]) / 2000) + 1 / 2000
    assert 0 < ((ours["p"] - theirs["p"]).abs() / error).max() < 3


def test_so_are_those_of_permanova_and_its_terms(monkeypatch):
    ours = community(**SURVIVAL, permutations=999)
    monkeypatch.setattr(schemes, "AMPLE_DF", 260)
    theirs = community(**SURVIVAL, permutations=999)
    assert ["Smith" in " ".join(each.steps) for each in (ours, theirs)] == [True, False]
    assert_allclose(ours.terms[["r2", "statistic"]], theirs.terms[["r2", "statistic"]])
    error = np.sqrt(2 * theirs.terms["p"] * (1 - theirs.terms["p"]) / 999) + 1 / 999
    assert 0 < ((ours.terms["p"] - theirs.terms["p"]).abs() / error).max() < 3
