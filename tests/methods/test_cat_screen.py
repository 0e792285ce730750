"""In a large study CAT computes most draws roughly. That must change no p-value."""

import literal
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from same import assert_same
from small_study import DESIGNS, built, inputs

from q2_condassoc import cat
from q2_condassoc.distances.sketch import Sketch
from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.methods.cat import bootstrap, screen
from q2_condassoc.methods.cat.draws import Resampler
from q2_condassoc.methods.cat.screen import FEWEST_UNITS, Screen
from q2_condassoc.runtime import threads

GIVEN = inputs(samples=FEWEST_UNITS)
TABLE, METADATA = GIVEN["table"], GIVEN["metadata"]
OPTIONS = {"ranks": ["order"], "equalize": False}
EMPTIED = TABLE.copy()
EMPTIED.iloc[:6, 1:], EMPTIED.iloc[:6, 0] = 0, 500
# Two samples decide the drop's size, but in the draws without them the others decide its sign.
LOPSIDED = TABLE.assign(ASV40=(METADATA["response"] == METADATA["response"].iloc[0]) * 1)
LOPSIDED.loc[METADATA.index[:2], "ASV40"] = 10**5
FEW_CASES = METADATA.assign(case=TABLE.iloc[:, 1].rank(method="first") > len(TABLE) - 6)

CASES = {name: DESIGNS[name] for name in DESIGNS if name != "between clusters"} | {
    "emptied samples": DESIGNS["two groups"] | {"table": EMPTIED},
    "lopsided": DESIGNS["two groups"] | {"table": LOPSIDED, "taxa": ["ASV40"], "ranks": None},
    "two metrics": DESIGNS["covariates"] | {"metrics": ["jaccard", "weighted_unifrac"]},
    "mirkat": DESIGNS["two groups"] | {"measure": "mirkat"},
    "few cases": {"metadata": FEW_CASES, "outcome": "case"},
}


@pytest.fixture
def screening(monkeypatch):
    """Screening is off until this is called. Its list then gets each screened draw's doubt."""
    doubts, r2 = [], Screen.r2

    def recorded(self, rough):
        values, in_doubt = r2(self, rough)
        doubts.extend(in_doubt)
        return values, in_doubt

    monkeypatch.setattr(screen, "FEWEST_UNITS", np.inf)

    def start():
        monkeypatch.setattr(screen, "FEWEST_UNITS", FEWEST_UNITS)
        monkeypatch.setattr(Screen, "r2", recorded)
        return doubts

    return start


@pytest.mark.parametrize("case", CASES)
def test_screening_changes_nothing_in_the_first_stage(case, screening):
    arguments = GIVEN | OPTIONS | CASES[case] | {"draws": 1000}
    full = cat(**arguments).taxa
    doubts = screening()
    pd.testing.assert_frame_equal(cat(**arguments).taxa, full, rtol=1e-9, atol=1e-13)
    assert 0 < np.mean(doubts) < 0.6


@pytest.mark.parametrize(
    "case", ["three groups", "within clusters", "emptied samples", "few cases"]
)
def test_later_draws_change_no_p_value_and_leave_the_interval(case, screening, monkeypatch):
    arguments = GIVEN | OPTIONS | CASES[case]
    first, full = (cat(**arguments, draws=draws).taxa for draws in (1000, 4000))
    screening()
    monkeypatch.setattr(bootstrap, "MOST_VALUES", 2_000_000)  # so that the draws come in slabs
    expected = full.assign(ci_low=first["ci_low"], ci_high=first["ci_high"])
    pd.testing.assert_frame_equal(
        cat(**arguments, draws=4000).taxa, expected, rtol=1e-9, atol=1e-13
    )


def test_screened_stages_stop_as_full_ones_do_on_any_number_of_threads(screening):
    arguments = GIVEN | OPTIONS | DESIGNS["two groups"] | {"ranks": ["family"]}
    full = cat(**arguments).taxa
    screening()
    one, two = (cat(**arguments, threads=threads) for threads in (1, 2))
    assert_same(one, two)
    assert full["resamples"].max() >= 4000
    assert "first 1,000 draws" in " ".join(one.steps)
    pd.testing.assert_frame_equal(one.taxa[["p", "resamples"]], full[["p", "resamples"]])


@pytest.mark.parametrize("rank", [0, 3, 16])
def test_a_sketch_is_exact_for_a_matrix_of_low_rank(rank):
    rng = np.random.default_rng(rank)
    axes, centres = rng.normal(size=(90, rank)), rng.normal(size=(90, 2))
    matrix = axes * rng.normal(size=rank) @ axes.T
    vectors = centres[..., None] + rng.normal(size=(90, 2, 7))
    expected = np.einsum("icv,ij,jcv->cv", vectors, matrix, vectors)
    assert_allclose(Sketch(Symmetric.of(matrix), centres).forms(vectors), expected, atol=0.01)


@pytest.mark.parametrize("strata", [None, "centre", "pair"])
def test_a_covariate_of_many_levels_is_fitted_as_its_columns_are(strata):
    metadata = METADATA.assign(ward=[f"w{each % 25}" for each in range(len(METADATA))])
    model = {"outcome": "tumor_change", "covariates": ["age", "ward", "sex"], "strata": strata}
    design = built(**GIVEN | {"metadata": metadata}, **model).design
    x = np.hstack([design.block_sums.toarray().T, design.covariates])
    draws = Resampler(design, 0).draws(slice(0, 40))
    for weights, ours in zip(draws.weights.T, draws.vectors[:, 1].T, strict=True):
        drawn = np.repeat(np.arange(len(x)), weights.astype(int))
        with threads(1):  # BLAS's own threads crawl while another test has the other core
            left = design.outcome[drawn, 0] - literal.hat(x[drawn]) @ design.outcome[drawn, 0]
        assert_allclose(ours, np.bincount(drawn, left, len(x)) / np.linalg.norm(left), atol=1e-9)
