from math import comb

import literal
import numpy as np
import pytest
from numpy.testing import assert_allclose
from small_study import built, inputs

from q2_condassoc.distances import symmetric
from q2_condassoc.distances.choose import distances_of
from q2_condassoc.distances.metrics import METRICS
from q2_condassoc.distances.ordination import principal_coordinates
from q2_condassoc.distances.rarefied import chances_missed
from q2_condassoc.distances.symmetric import Symmetric

GIVEN = inputs(samples=150, features=90)  # more samples than one tile or one product holds
TABLE, TREE = GIVEN["table"], GIVEN["phylogeny"]
PREVALENCE = (TABLE > 0).mean().to_numpy()
TAXA = {
    "common": np.arange(90) % 7 == 1,
    "rare": (PREVALENCE > 0.02) & (PREVALENCE < 0.04),  # few carriers, so only their rows change
}


def ours(metric, table=TABLE):
    study = built(**GIVEN | {"table": table}, outcome="response")
    return distances_of(study.cohort, [metric])[metric]


@pytest.mark.parametrize("metric", METRICS)
def test_whole(metric):
    expected = literal.distances(metric, TABLE, TREE) ** 2
    assert_allclose(ours(metric).whole.full(), expected, atol=1e-9)


def test_weighted_jaccard_is_as_vegan_documents_it():
    bray = literal.distances("braycurtis_counts", TABLE)
    expected = (2 * bray / (1 + bray)) ** 2
    assert_allclose(ours("weighted_jaccard_counts").whole.full(), expected, atol=1e-9)


@pytest.mark.parametrize("taxon", TAXA)
@pytest.mark.parametrize("metric", METRICS)
def test_with_a_taxon_left_out(metric, taxon):
    left_out = ours(metric).without(TAXA[taxon])
    assert (left_out.change.rows is None) == (taxon == "common" or metric == "aitchison")
    expected = literal.distances(metric, TABLE.loc[:, ~TAXA[taxon]], TREE) ** 2
    assert_allclose(left_out.after(), expected, atol=1e-9)


@pytest.mark.parametrize("n", [70, 150], ids=["rescaled", "mixed afresh"])
@pytest.mark.parametrize("metric", METRICS)
def test_with_a_taxon_shuffled(metric, n):
    taxon, table = TAXA["common"], TABLE[:n]
    orders = np.array([np.random.default_rng(seed).permutation(n) for seed in (0, 1)], np.uint32)
    shuffled = ours(metric, table).shuffled(taxon, np.ones(n, dtype=bool))(orders).full()
    depths = table.to_numpy().sum(axis=1, keepdims=True)
    own, rest = table * taxon / depths, table * ~taxon / depths
    for order, squared in zip(orders, shuffled, strict=True):
        moved = own.to_numpy()[order]
        mixed = (rest.mul((1 - moved.sum(axis=1)) / rest.sum(axis=1), axis=0) + moved) * depths
        assert_allclose(squared, literal.distances(metric, mixed, TREE) ** 2, atol=1e-9)


@pytest.mark.parametrize(("library", "depth"), [(900, 700), (900, 900), (10**9, 3), (10**6, 500)])
def test_chances_missed_against_exact_fractions(library, depth):
    reads = [1, 2, 40, library // 7, library - depth, library]
    exact = [comb(library - z, depth) / comb(library, depth) for z in reads]
    assert_allclose(chances_missed(np.array(reads), library, depth), exact, atol=1e-14)


def test_rarefied_jaccard_against_repeated_rarefaction():
    table, rng = TABLE[:6], np.random.default_rng(0)
    depth, draws = table.sum(axis=1).min(), 20_000
    seen = np.array(
        [rng.multivariate_hypergeometric(row, depth, draws) > 0 for row in table.values]
    )
    squares = ((seen ^ seen[:, None]).sum(axis=-1) / (seen | seen[:, None]).sum(axis=-1)) ** 2
    # Four standard errors of the mean, and a thousandth for the terms past the second order.
    error = 4 * squares.std(axis=-1) / np.sqrt(draws) + 1e-3
    assert (abs(ours("jaccard_rarefied", table).whole.full() - squares.mean(axis=-1)) < error).all()


@pytest.mark.parametrize("taxon", TAXA)
def test_rarefied_jaccard_without_a_taxon_uses_the_smallest_library_left(taxon):
    rest = TABLE * ~TAXA[taxon]
    left_out = ours("jaccard_rarefied").without(TAXA[taxon])
    assert_allclose(left_out.after(), ours("jaccard_rarefied", rest).whole.full(), atol=1e-10)
    shallowest = rest.sum(axis=1).idxmin()
    others = TABLE.index != shallowest
    at_that_depth = ours("jaccard_rarefied", TABLE.where(others[:, None] | ~TAXA[taxon], 0)).whole
    pairs = np.ix_(others, others)
    assert_allclose(left_out.before.full()[pairs], at_that_depth.full()[pairs], atol=1e-10)


@pytest.mark.parametrize("rows", [None, np.array([3, 140, 77])])
def test_quadratic_forms(rows):
    rng = np.random.default_rng(0)
    matrix = Symmetric(
        np.tril(rng.normal(size=(150, 150))) if rows is None else rng.normal(size=(3, 150)), rows
    )
    vectors = rng.normal(size=(150, 2, 5))
    assert_allclose(
        matrix.forms(vectors), np.einsum("iab,ij,jab->ab", vectors, matrix.full(), vectors)
    )


@pytest.mark.parametrize("n", [1, 6, 7, 8, 61])
def test_many_quadratic_forms_of_a_small_matrix(n):
    rng = np.random.default_rng(n)
    matrix, vectors = Symmetric(np.tril(rng.normal(size=(n, n)))), rng.normal(size=(n, 3, 101))
    expected = np.einsum("iab,ij,jab->ab", vectors, matrix.full(), vectors)
    assert_allclose(matrix.forms(vectors), expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize("samples", [30, 150])
def test_ordination(samples):
    distances = literal.distances("braycurtis", TABLE[:samples])
    values, vectors = np.linalg.eigh(literal.gower(distances))
    axes, explained = principal_coordinates([Symmetric.of(distances**2)], np.ones(samples, bool))
    assert_allclose(np.abs(axes), np.abs(vectors * np.sqrt(np.abs(values))).T[:-3:-1], atol=1e-6)
    assert_allclose(explained, values[:-3:-1] / values.sum())


@pytest.mark.parametrize("samples", [30, 150])
def test_ordination_of_a_change_to_some_rows_without_some_samples(samples):
    rng = np.random.default_rng(0)
    before = literal.distances("braycurtis", TABLE[:samples]) ** 2
    rows, kept = np.arange(0, samples, 3), np.arange(samples) != 6
    change = Symmetric(rng.random((len(rows), samples)) * (rows[:, None] > np.r_[:samples]), rows)
    after = (before + change.full())[kept][:, kept]
    axes, explained = principal_coordinates([Symmetric.of(before), change], kept)
    expected = principal_coordinates([Symmetric.of(after)], kept[kept])
    assert_allclose(axes, expected[0], atol=1e-9)
    assert_allclose(explained, expected[1])


@pytest.mark.parametrize("fewest_to_share", [0, 1000])
def test_products_and_totals_of_a_symmetric_matrix(fewest_to_share, monkeypatch):
    monkeypatch.setattr(symmetric, "FEWEST_TO_SHARE", fewest_to_share)
    rng = np.random.default_rng(0)
    whole = Symmetric(np.tril(rng.random((300, 300))))
    for matrix in (whole, Symmetric(rng.random((140, 300)), rng.permutation(300)[:140])):
        for columns in (rng.random(300), rng.random((300, 3)), rng.random((300, 11))):
            assert_allclose(matrix.times(columns), matrix.full() @ columns)
        expected = np.diag(columns.T @ matrix.full() @ columns)
        assert_allclose(matrix.forms(columns), expected)
        assert matrix.total == pytest.approx(matrix.full().sum())
        assert matrix.largest == matrix.half.max()
    assert whole.total_of_squares == pytest.approx((whole.full() ** 2).sum())
