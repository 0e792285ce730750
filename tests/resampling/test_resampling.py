from dataclasses import replace

import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import beta, chisquare

from q2_condassoc.resampling import engine
from q2_condassoc.resampling.fdr import benjamini_hochberg
from q2_condassoc.resampling.schemes import Bootstrap, Permutations, Uniforms
from q2_condassoc.resampling.smallest_p import combinations, p_values

GROUPS = np.array([0, 1, 0, 1, 1, 2, 0])


def test_permutations_keep_to_their_groups_and_are_uniform():
    orders = Permutations(GROUPS, 0).orders(slice(0, 36_001))
    assert_array_equal(orders[0], np.arange(7))
    assert (np.sort(orders) == np.arange(7)).all() and (GROUPS[orders] == GROUPS).all()
    counts = np.unique(orders[1:], axis=0, return_counts=True)[1]
    assert len(counts) == 36 and chisquare(counts).pvalue > 1e-3


def test_draws_keep_each_group_its_size_and_are_uniform():
    counts = Bootstrap(GROUPS, 0).counts(slice(0, 20_001))
    assert (counts[0] == 1).all()
    assert (counts @ literal.indicators(GROUPS) == [3, 3, 1]).all()
    assert_allclose(counts.mean(axis=0), 1, atol=0.03)
    assert_allclose(counts.var(axis=0), 1 - 1 / np.bincount(GROUPS)[GROUPS], atol=0.03)


def test_a_resample_depends_on_its_number_and_the_seed_alone():
    for make in (lambda s: Permutations(GROUPS, s).orders, lambda s: Bootstrap(GROUPS, s).counts):
        assert_array_equal(make(5)(slice(0, 50))[17:31], make(5)(slice(17, 31)))
        assert (make(5)(slice(0, 50)) != make(6)(slice(0, 50))).any()


@pytest.mark.parametrize("size", [2, 30, 700])
@pytest.mark.parametrize("levels", [3, 40, 10**9])
def test_smallest_p_against_a_full_ranking(size, levels):
    rng = np.random.default_rng(size)
    values = rng.integers(levels, size=(40, 6, size)) / levels
    values[:20, :, 0] = values[:20, :, 0] ** 0.05 // (1 / levels) / levels  # small p-values too
    masks = list(combinations("abc", "md").values())
    expected = [[literal.smallest_p(test[mask]) for mask in masks] for test in values]
    jitter = 1 + 1e-13 * rng.normal(size=values.shape)  # rounding error breaks no tie
    assert_allclose(p_values(values * jitter, masks), expected)


def test_combinations_are_named_only_where_there_is_a_choice():
    assert list(combinations(["a"], [""])) == ["a"]
    assert list(combinations(["a", "b"], ["m"])) == ["a_m", "b_m", "omnibus_m"]
    assert list(combinations(["a"], ["m", "d"])) == ["a_m", "a_d", "a_combined"]


@pytest.mark.parametrize("room", [2**25, 5000])
def test_stopping_against_the_rule_applied_to_each_test_alone(room, monkeypatch):
    monkeypatch.setattr(engine, "MOST_VALUES", room)
    true_p, certain_below, cap = (
        np.array([0.5, 0.06, 0.02, 0.006, 0.0015, 0.0008, 0]),
        0.001,
        50_000,
    )
    values = np.random.default_rng(0).random((len(true_p), 1, cap + 1))
    values[:, 0, 0] = 1 - true_p
    statistic = engine.smallest_p(
        lambda tests, numbers: values[tests, :, numbers], [np.array([True])]
    )
    limits = np.full(len(true_p), certain_below)
    found = engine.run(statistic, limits, engine.stages(None, cap), "permutations")
    for test, row in enumerate(values[:, 0]):
        for total in (1000, 2000, 4000, 8000, 16_000, 32_000, cap):
            count = (row[1 : total + 1] >= row[0]).sum()
            certain = beta.ppf(0.99, count + 1, total - count) < certain_below
            if certain or count >= (400 if count / total < 10 * certain_below else 100):
                break
        assert found.resamples[test] == total
        assert found.p[test, 0] == (1 + count) / (1 + total)
        assert found.unsettled[test] == (count < 100 and not certain)
    assert found.unsettled.any() and len(set(found.resamples)) > 3


@pytest.mark.parametrize("room", [2**25, 100_000])
def test_thinning_changes_no_p_value(room, monkeypatch):
    monkeypatch.setattr(engine, "MOST_VALUES", room)
    rng, masks = np.random.default_rng(1), list(combinations("ab", "md").values())
    values = (rng.normal(size=(12, 4, 64_001)) + rng.normal(size=(12, 1, 64_001))).round(2)
    values[:, :, 0] = rng.uniform(1, 5.5, size=(12, 4)).round(2)
    values[::3, 1], values[1::3, 2] = 0, values[1::3, 2].round()  # constant, and heavily tied
    thinned = engine.smallest_p(lambda tests, numbers: values[tests, :, numbers], masks)
    ours, whole = (
        engine.run(statistic, np.full(12, 4e-4), engine.stages(None, 64_000), "permutations")
        for statistic in (thinned, replace(thinned, by_rank=False))
    )
    assert (ours.resamples == 64_000).sum() > 3
    for each in zip(ours, whole, strict=True):
        assert_array_equal(*each)


def test_q_values():
    p = np.random.default_rng(0).random(60) ** 3
    expected = np.array([min(len(p) * x / (p <= x).sum() for x in p[p >= each]) for each in p])
    assert_allclose(benjamini_hochberg(p), expected)


def test_the_random_words_are_pcg64s_own_whatever_numpys_version():
    """numpy promises a bit generator's stream for ever, but not what a `Generator` makes of it."""
    raw = np.random.PCG64(np.random.SeedSequence([0, 7])).random_raw((5, 3)).view(np.uint32)
    assert (Uniforms(6, 7).of(slice(2, 5)) == (raw[2:] + 0.5) / 2**32).all()
