import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import beta

from q2_condassoc.resampling import engine, sure
from q2_condassoc.resampling.fdr import benjamini_hochberg

FDR, TOTALS, CHECKPOINT = 0.01, engine.stages(None, 64_000), 16_000
MANY = np.r_[np.zeros(4), 1e-4, 3e-4, 8e-4, 1.5e-3, 2e-3, 3e-3, 5e-3, np.linspace(0.02, 1, 49)]
LONE = np.r_[0, np.linspace(0.02, 1, 59)]
EVERY = np.arange(60)


def statistic(true_p):
    values = np.random.default_rng(0).random((len(true_p), 1, TOTALS[-1] + 1))
    values[:, 0, 0] = 1 - true_p
    return values[:, 0], engine.smallest_p(
        lambda tests, numbers: values[tests, :, numbers], [np.array([True])]
    )


def one_by_one(tests):
    return engine.run(tests, np.full(60, FDR / 60), TOTALS, "permutations")


def test_a_test_stops_at_the_checkpoint_only_if_its_upper_bound_is_a_discovery():
    values, tests = statistic(MANY)
    found, whole = sure.run(tests, EVERY, 60, 10**6, FDR, TOTALS), one_by_one(tests)
    seen = np.minimum(whole.resamples, CHECKPOINT)
    counts = np.array(
        [(values[test, 1 : seen[test] + 1] >= 1 - MANY[test]).sum() for test in EVERY]
    )
    upper = np.nan_to_num(beta.ppf(0.99, counts + 1, seen - counts), nan=1)
    passing = [each for each in upper if each <= FDR * (upper <= each).sum() / 60]
    cut_short = (upper <= max(passing)) & (whole.resamples > CHECKPOINT)
    assert cut_short.sum() >= 5 and (found.resamples > CHECKPOINT).any()
    assert_array_equal(found.resamples, np.where(cut_short, CHECKPOINT, whole.resamples))
    assert_array_equal(found.p[:, 0], np.where(cut_short, (1 + counts) / (1 + seen), whole.p[:, 0]))
    assert_array_equal(found.unsettled, whole.unsettled & ~cut_short)
    assert_array_equal(*(benjamini_hochberg(each.p[:, 0]) <= FDR for each in (found, whole)))


@pytest.mark.parametrize(("true_p", "n_units"), [(LONE, 10**6), (MANY, 500)])
def test_nothing_changes_for_a_lone_discovery_or_in_a_small_study(true_p, n_units):
    tests = statistic(true_p)[1]
    found = sure.run(tests, EVERY, 60, n_units, FDR, TOTALS)
    for each in zip(found, one_by_one(tests), strict=True):
        assert_array_equal(*each)
    assert found.resamples[0] > CHECKPOINT


def test_partitions_agree():
    tests = statistic(MANY)[1]
    whole = sure.run(tests, EVERY, 60, 10**6, FDR, TOTALS)
    for ours in (EVERY[::3], EVERY[1::7], EVERY[:0]):
        for part, every in zip(sure.run(tests, ours, 60, 10**6, FDR, TOTALS), whole, strict=True):
            assert_array_equal(part, every[ours])
