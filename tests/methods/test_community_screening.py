"""Rough sums of squares must leave every p-value as exact ones give it."""

import literal
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.spatial.distance import cdist
from skbio import DistanceMatrix

from q2_condassoc import community
from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.methods.community import groups, permanova
from q2_condassoc.methods.community.responses import settle
from q2_condassoc.model.design import Design
from q2_condassoc.model.schemes import FreedmanLane
from q2_condassoc.model.terms import indicator_columns
from q2_condassoc.resampling.smallest_p import combinations, p_values


def study(n, n_groups, kind="spread"):
    rng = np.random.default_rng(n + n_groups)
    labels = rng.permutation(np.r_[:n_groups, rng.geometric(0.3, n - n_groups) % n_groups])
    points = rng.exponential(size=(n, 5))
    if kind == "tied":
        points = 1.0 * (points[:, :2] > 1)
    if kind == "outlier":
        points[0] *= 300
    return labels, [cdist(points, points, metric) for metric in ("cityblock", "chebyshev")]


@pytest.mark.parametrize("kind", ["spread", "tied", "outlier"])
@pytest.mark.parametrize(("n", "n_groups"), [(150, 2), (256, 40), (2049, 6), (2400, 2)])
def test_sums_within_groups_are_those_of_the_formula(n, n_groups, kind):
    labels, (distances, _) = study(n, n_groups, kind)
    design = Design(np.zeros(n, np.int64), outcomes={"": indicator_columns(labels, "group")})
    scheme, numbers, squared = FreedmanLane(design, (), 3), slice(0, 4), distances**2
    permuted = groups.Permuted(groups.Groups.of([scheme]), numbers)
    rounded = groups.Rounded(Symmetric.of(squared))
    expected, of_a_number = [], []
    for order in scheme.permutations.orders(numbers):
        members = [labels[order] == group for group in range(n_groups)]
        within = sum(squared[each][:, each].sum() / each.sum() for each in members)
        expected.append((squared.sum() / n - within) / 2)
        of_a_number.append(sorted(squared[1, each].sum() for each in members))
    margin = groups.STEPS_OF_ERROR * np.sqrt(n_groups - 1) * rounded.step
    assert_allclose(rounded.between(permuted), expected, rtol=0, atol=margin / 2)
    assert_allclose(np.sort(permuted.sums(squared[1])), of_a_number)


@pytest.mark.parametrize("kind", ["spread", "tied", "outlier"])
@pytest.mark.parametrize("n_groups", [2, 6])
def test_plain_groups_get_the_answers_of_exact_products(n_groups, kind, monkeypatch):
    labels, distances = study(300, n_groups, kind)
    ids = [f"s{i}" for i in range(len(labels))]
    arguments = {
        "metadata": pd.DataFrame({"group": [f"g{label}" for label in labels]}, ids),
        "distance_matrices": [DistanceMatrix(each, ids) for each in distances],
        "outcome": "group",
        "permutations": 1999,
    }
    quick = community(**arguments, threads=1).community
    assert_frame_equal(community(**arguments, threads=2).community, quick, check_exact=True)
    monkeypatch.setattr(groups, "FEWEST_UNITS", np.inf)
    monkeypatch.setattr(permanova, "FEWEST_TO_SCREEN", np.inf)
    assert_frame_equal(community(**arguments).community, quick, rtol=1e-10)

    g, hat = literal.gower(distances[0]), literal.hat(1.0 * (labels[:, None] == np.r_[:n_groups]))
    r2 = np.trace(hat @ g) / np.trace(g)
    f = r2 / (1 - r2) * (len(g) - n_groups) / (n_groups - 1)
    assert_allclose(quick.loc["distance1", ["r2", "statistic"]].to_list(), [r2, f], rtol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_settling_gives_the_exact_p_of_the_omnibus_too(seed):
    rng = np.random.default_rng(seed)
    exact, margin = rng.random((1, 3, 1, 2000)), 0.01
    rough = exact + rng.uniform(-margin, margin, exact.shape)
    settle(rough[0], np.full(3, margin), lambda numbers: exact[0][..., numbers], 1)
    masks = list(combinations("abc", [""]).values())
    assert_array_equal(p_values(rough[:, :, 0], masks), p_values(exact[:, :, 0], masks))
    assert (rough != exact).mean() > 0.5
