"""The conditional test, against a literal version of docs/conditional.md and on known drivers."""

import tracemalloc
from functools import cache, partial
from itertools import permutations

import literal
import numpy as np
import pandas as pd
import pytest
import small_study
from same import assert_same
from scipy import stats
from small_study import DESIGNS, built, inputs, model_of, without_tree

from q2_condassoc import conditional
from q2_condassoc.api import sort_arguments
from q2_condassoc.distances import base, branchwise, rarefied
from q2_condassoc.errors import NotApplicable
from q2_condassoc.methods import findings
from q2_condassoc.methods.conditional import kernel as conditional_kernel
from q2_condassoc.methods.conditional import rest as conditional_rest
from q2_condassoc.methods.conditional.fit import NO_RIVAL, fitted_in_whole
from q2_condassoc.methods.conditional.tails import correlation_p
from q2_condassoc.methods.registry import METHODS
from q2_condassoc.methods.run import collate, run_test
from q2_condassoc.model import limits
from q2_condassoc.resampling.fdr import benjamini_hochberg
from q2_condassoc.results import Part
from q2_condassoc.simulate import simulate
from validation.conditional import Bench
from validation.scenarios import ANY_PAIR, HARD

SCALES = ["arcsine", "log", "presence"]


def unit(vector):
    return vector / np.linalg.norm(vector)


def t_test(r, dimensions):
    return 2 * stats.t.sf(abs(r) * np.sqrt((dimensions - 1) / (1 - r**2)), dimensions - 1)


def permutation_moments(x, y):
    """The skewness and excess kurtosis of x . y, summed over the patterns of equal indices."""
    n = len(x)

    def sums(v):  # over distinct indices, for a mean of 0 and a length of 1
        s3, s4 = (v**3).sum(), (v**4).sum()
        return np.array([s3, -s3, 2 * s3]), np.array([s4, -s4, 1 - s4, 2 * s4 - 1, 3 - 6 * s4])

    (x3, x4), (y3, y4), tuples = sums(x), sums(y), np.cumprod(n - np.arange(4.0))
    third = (x3 * y3 * [1, 3, 1] / tuples[[0, 1, 2]]).sum()
    fourth = (x4 * y4 * [1, 4, 3, 6, 1] / tuples[[0, 1, 1, 2, 3]]).sum()
    return third * (n - 1) ** 1.5, fourth * (n - 1) ** 2 - 3


def literal_p(x, y, dimensions, own_variances=True):
    n, r = len(x), x @ y
    found = [t_test(r, dimensions)]
    if found[0] >= 0.1:
        return found[0]
    error = np.sqrt(n * (x**2 * (y - r * x) ** 2).sum() / (dimensions - 1))
    found.append(2 * stats.t.sf(abs(r) / error, dimensions - 1) * own_variances)

    skew, excess = permutation_moments(x, y)
    excess = np.clip(excess, skew**2 - 2 + 1e-3, 1.5 * skew**2 - 1e-3)
    total = 3 * (excess - skew**2 + 2) / (1.5 * skew**2 - excess)
    gap = (total + 2) * skew / np.sqrt((total + 2) ** 2 * skew**2 + 16 * (total + 1))
    beta = stats.beta(total * (1 - gap) / 2, total * (1 + gap) / 2)
    np.testing.assert_allclose(beta.stats("sk"), [skew, excess], atol=1e-6)
    reach = abs(r) * np.sqrt(dimensions) * beta.std()
    found.append(beta.cdf(beta.mean() - reach) + beta.sf(beta.mean() + reach))

    for k in (1, 2, 3):
        aside, others = np.split(np.argsort(-x * y * np.sign(r)), [k])
        without = max(np.corrcoef(x[others], y[others])[0, 1] * np.sign(r), 0)
        for v in (x, y):
            as_extreme = [(v * np.sign(v[i]) > abs(v[i]) - 1e-9).sum() for i in aside]
            chance = np.prod([max(count - j, 1) / (n - j) for j, count in enumerate(as_extreme)])
            found.append(chance * t_test(without, max(dimensions - k, 2)))
    return min(max(found), 1)


def literal_design_p(x, y, dimensions, design):
    """The further p-value for clusters, or for an outcome whose spread differs between cells."""
    if design.within_clusters is not None:
        scores = pd.Series(x * y).groupby(design.clusters).sum()[np.bincount(design.clusters) > 1]
        return stats.ttest_1samp(scores, 0).pvalue
    if design.alike is None:
        return 0
    spread = pd.Series(y * y).groupby(design.cells).transform("mean").to_numpy() ** 0.5
    return literal_p(centred(x * spread), centred(y / spread), dimensions, own_variances=False)


def literal_root(kernel, fixed, y):
    """V^(-1/2), at the best lambda by REML."""

    def deviance(ratio):
        inverse = np.linalg.inv(np.eye(len(y)) + ratio * kernel)
        information = fixed.T @ inverse @ fixed
        left = y - fixed @ np.linalg.solve(information, fixed.T @ inverse @ y)
        logs = np.linalg.slogdet(information)[1] - np.linalg.slogdet(inverse)[1]
        return logs + (len(y) - fixed.shape[1]) * np.log(left @ inverse @ left)

    ratio = min([0, *np.logspace(-1.5, 3, 19)], key=deviance)
    values, vectors = np.linalg.eigh(np.eye(len(y)) + ratio * kernel)
    return vectors / np.sqrt(values) @ vectors.T


def whitened_residuals(root, fixed, columns, *more):
    return root @ columns - literal.hat(root @ np.column_stack([fixed, *more])) @ root @ columns


def correlations(columns, y):
    lengths = np.linalg.norm(columns, axis=0)
    return y @ columns / np.linalg.norm(y) / np.where(lengths > 1e-7, lengths, np.inf)


def literal_level(kernel, x_basis, taxon, candidates, in_whole, kinds, y, design):
    """For one outcome: (p, r, scale) on each scale that varies, and the number of rivals."""
    rivals, df = [], len(y) - x_basis.shape[1]
    levels = 0.3 / np.maximum(np.bincount(kinds)[kinds] / 3, 10)
    for size in range(df // 5 + 1):
        fixed, dimensions = np.column_stack([x_basis, candidates[:, rivals]]), df - size
        root = literal_root(kernel, fixed, y)
        residuals = partial(whitened_residuals, root, fixed)
        r = correlations(residuals(taxon), residuals(y))
        best = taxon[:, np.abs(r).argmax()]
        alone = correlations(residuals(candidates), residuals(y)) ** 2
        beside = correlations(residuals(candidates, best), residuals(y, best)) ** 2
        t = stats.t.isf(levels / 2, dimensions - 1)
        needed = t**2 / (t**2 + dimensions - 1)
        close = dimensions * np.log((1 - alone) / (1 - (r**2).max())) < 4
        merit = alone / needed * (alone > needed) * (close | (beside > needed))
        for each in np.flatnonzero(merit):
            x, e = unit(residuals(candidates[:, each])), unit(residuals(y))
            merit[each] *= literal_p(x, e, dimensions, own_variances=False) < levels[each]
        if size == df // 5 or not merit.any():
            break
        rivals.append(merit.argmax())
    varies = np.linalg.norm(taxon - literal.hat(x_basis) @ taxon, axis=0) > 1e-7
    means = pd.Series(beside).where(beside > 0).groupby(kinds).mean().drop(2)
    inflation = max(means.max() * (dimensions - 1) * (df > conditional_kernel.MOST_LANDMARKS), 1)

    def both_ways(column):
        ps, rs = [], []
        for shares in (candidates, in_whole):
            fixed = np.column_stack([x_basis, shares[:, rivals]])
            x, e = (unit(whitened_residuals(root, fixed, each)) for each in (column, y))
            ps += [literal_p(x, e, dimensions), literal_design_p(x, e, dimensions, design)]
            rs.append(x @ e)
        r = min(rs, key=abs)
        t = abs(r) * np.sqrt((dimensions - 1) / (1 - r**2) / inflation)
        return max(*ps, 2 * stats.t.sf(t, dimensions - 1)), r

    return [(*both_ways(taxon[:, at]), SCALES[at]) for at in np.flatnonzero(varies)], size


def literal_whole_kernel(f, gowers, onto):
    """`onto` averages the samples of each unit, and then applies P."""
    kernels = [onto @ g @ onto.T for g in gowers]
    return onto @ f @ f.T @ onto.T + sum(g / np.trace(g) for g in kernels) / len(kernels)


def literal_landmark_kernel(f, gowers, onto, means, landmarks):
    n, m = len(f), len(landmarks)
    centre, units = np.eye(m) - 1 / m, means[:, landmarks].argmax(axis=0)
    similarity = f @ f[landmarks].T @ centre
    for g in gowers:
        g = g[:, landmarks] @ centre
        mean = np.average((onto @ g)[units, range(m)], weights=means[units, landmarks])
        similarity += g / (mean * len(means)) / len(gowers)
    values, vectors = np.linalg.eigh(centre @ similarity[landmarks])
    kernel = np.zeros((len(means),) * 2)
    for value, axis in zip(values, (onto @ similarity @ vectors).T, strict=True):
        if abs(value) > 1e-9:
            variance = min(axis @ axis / abs(value), abs(value) * n / m)
            kernel += np.sign(value) * variance * np.outer(axis, axis) / (axis @ axis)
    return kernel


def literal_landmarks(table, kept, most):
    """Their places among the kept samples."""
    order = np.sqrt(table.div(table.sum(axis=1), axis=0)).sum(axis=1)[kept].to_numpy().argsort()
    count = min(most, len(order))
    return order[[int((step + 0.5) * len(order) / count) for step in range(count)]]


def literal_taxon(given, design, features, metrics, most_landmarks=None):
    table, metadata = given["table"], given["metadata"]
    depths, lineages = table.sum(axis=1), given.get("taxonomy", pd.Series(dtype=object))
    rest = table * ~table.columns.isin(features)
    kept = (rest.sum(axis=1) > 0).to_numpy()
    model = model_of(design, metadata, kept)
    pseudo = (table[table > 0].min(axis=1) / depths).median()

    def on_scales(shares):
        shares = np.asarray(shares)[kept]
        columns = [np.arcsin(np.sqrt(shares)), np.log(shares + pseudo), shares > 0]
        return np.column_stack(columns)

    def held(sets, fewest):
        with_reads = {frozenset(f for f in each if table[f].any()) for each in sets}
        return {each for each in with_reads if table[list(each)].any(axis=1).sum() >= fewest}

    paths = {"; ".join(each.split("; ")[:depth]) for each in lineages for depth in range(1, 7)}
    groups = held([lineages.index[lineages.str.startswith(path)] for path in paths], 3)
    singles = held([[name] for name in table], 5) - groups

    def shares_of(totals):
        kinds = [
            [on_scales(rest[list(each)].sum(axis=1) / totals) for each in kind]
            for kind in (groups, singles)
        ]
        return kinds, model.means @ np.column_stack([*kinds[0], *kinds[1], np.log(depths)[kept]])

    (kinds, candidates), (_, in_whole) = shares_of(rest.sum(axis=1)), shares_of(depths)
    of_kind = np.repeat(range(3), [3 * len(groups), 3 * len(singles), 1])

    project = np.eye(len(model.x)) - literal.hat(model.x)
    onto, f = project @ model.means, np.hstack(kinds[0] or kinds[1])
    lengths = np.linalg.norm(onto @ f, axis=0)
    f = f[:, lengths > 1e-7] / lengths[lengths > 1e-7] / np.sqrt((lengths > 1e-7).sum())
    tree = given.get("phylogeny")
    gowers = [literal.gower(literal.distances(metric, rest[kept], tree)) for metric in metrics]
    if most_landmarks:
        landmarks = literal_landmarks(table, kept, most_landmarks)
        kernel = literal_landmark_kernel(f, gowers, onto, model.means, landmarks)
    else:
        kernel = literal_whole_kernel(f, gowers, onto)
    kernel = literal.kernel(kernel)
    kernel *= np.trace(project) / np.trace(kernel)

    if "time" in DESIGNS[design]:
        outcomes = model.outcomes["_martingale"]
    else:
        outcomes = literal.columns_of(metadata[kept], [DESIGNS[design]["outcome"]])[:, 1:]
        outcomes = model.means @ (outcomes[:, 1:] if outcomes.shape[1] == 2 else outcomes)
    taxon = model.means @ on_scales(table[features].sum(axis=1) / depths)
    arguments = kernel, literal.basis(model.x), taxon, candidates, in_whole, of_kind
    ours = built(**given, **DESIGNS[design]).design.subset(kept)
    found = [literal_level(*arguments, y, ours) for y in outcomes.T]
    tests = sorted(test for each, _ in found for test in each)
    p = min(test[0] * len(tests) / rank for rank, test in enumerate(tests, start=1))
    effect = abs(tests[0][1]) if len(found) > 1 else tests[0][1]
    return p, effect, tests[0][2], kept.sum(), sum(size for _, size in found)


def compare_with_literal(given, design, metrics, rank, most_landmarks=None):
    """Returns the table, and how many rivals the literal version chose."""
    taxa = conditional(**given, **DESIGNS[design], metrics=metrics, ranks=[rank]).taxa
    taxa, rivals = taxa.dropna(subset="p").sort_values("p").iloc[[0, 1, 2, -1]], 0
    for name, row in taxa.iterrows():
        features = [name]
        if rank != "feature":
            features = given["taxonomy"].index[given["taxonomy"].str.startswith(name)]
        p, effect, scale, n, chosen = literal_taxon(
            given, design, features, metrics, most_landmarks
        )
        np.testing.assert_allclose([row["p"], row["effect"]], [p, effect], rtol=1e-6)
        assert (row["scale"], row["n"]) == (scale, n)
        assert row["direction"] == np.sign(effect) * ("three groups" not in design)
        rivals += chosen
    return taxa, rivals


@pytest.fixture(params=[None, 15], ids=["every sample", "landmarks"])
def most_landmarks(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(conditional_kernel, "MOST_LANDMARKS", request.param)
    return request.param


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_matches_the_literal_version(design, most_landmarks):
    metrics = ["weighted_normalized_unifrac", "jaccard"]
    compare_with_literal(inputs(), design, metrics, "family", most_landmarks)


@pytest.mark.parametrize("design", ["covariates", "between clusters"])
def test_the_whole_kernel_is_the_one_that_has_every_sample_as_a_landmark(design):
    compare_with_literal(without_tree(inputs()), design, ["braycurtis"], "family", 1000)


def test_rivals_match_the_literal_version(most_landmarks):
    given = without_tree(inputs())
    logs = np.log(given["table"].iloc[:, [2, 5]] + 0.5)
    noise = np.random.default_rng(0).normal(size=len(logs))
    y = logs.iloc[:, 0] - logs.iloc[:, 1] + noise / 3
    given["metadata"] = given["metadata"].assign(tumor_change=y)
    taxa, rivals = compare_with_literal(
        given, "covariates", ["braycurtis"], "genus", most_landmarks
    )
    assert rivals >= len(taxa)


def test_emptied_samples_and_no_taxonomy_match_the_literal_version(most_landmarks):
    given = without_tree(inputs())
    del given["taxonomy"]
    table = given["table"] = given["table"].copy()
    table.iloc[:4, 1:] = 0
    taxa = conditional(**given, **DESIGNS["strata"], taxa=[table.columns[0]]).taxa
    p, effect, _, n, _ = literal_taxon(
        given, "strata", [table.columns[0]], ["braycurtis"], most_landmarks
    )
    assert n == len(table) - 4
    np.testing.assert_allclose(taxa[["p", "effect", "n"]].iloc[0], [p, effect, n], rtol=1e-6)


def centred(values):
    return unit(values - values.mean())


def test_the_moments_are_those_of_all_permutations():
    x, y = map(centred, np.random.default_rng(0).exponential(size=(2, 7)) ** 2)
    r = np.array(list(permutations(x))) @ y
    np.testing.assert_allclose(permutation_moments(x, y), [stats.skew(r), stats.kurtosis(r)])


@pytest.mark.parametrize("cases", [1, 4, None])
def test_tails_hold_where_a_rare_taxon_meets_a_skewed_outcome(cases):
    rng, n = np.random.default_rng(0), 40
    x = centred(np.r_[rng.exponential(size=5) ** 2, np.zeros(n - 5)])
    y = centred(np.arange(n) < cases if cases else rng.lognormal(0, 1.5, n))
    shuffled = rng.permuted(np.tile(x, (50_000, 1)), axis=1)
    assert (t_test(shuffled @ y, n - 1) < 0.001).mean() > 0.005
    assert (correlation_p(shuffled, y, np.array(n - 1)) < 0.001).mean() < 0.001


def result(design="survival", part=Part(), **changes):  # noqa: B008
    return run_test(
        METHODS["conditional"], *sort_arguments(inputs() | DESIGNS[design] | changes), part
    )


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours[["p", "effect"]], theirs[["p", "effect"]], rtol=1e-7)


@pytest.mark.usefixtures("most_landmarks")
@pytest.mark.parametrize("design", ["three groups", "between clusters"])
def test_order_threads_and_partitions_change_nothing(design, monkeypatch):
    monkeypatch.setattr("q2_condassoc.methods.conditional.analysis.WORTH_THREADS", 0)
    given, whole = inputs(), result(design)
    shuffled = {
        name: given[name].sample(frac=1, random_state=0) for name in ("metadata", "taxonomy")
    }
    assert_same(result(design, table=given["table"].iloc[::-1, ::-1], **shuffled), whole)
    assert_same(result(design, threads=2), whole)
    assert_same(collate([result(design, Part(number, 3)) for number in (2, 0, 1)]), whole)


def test_more_partitions_than_taxa():
    parts = [result("two groups", Part(number, 6), ranks=["phylum"]) for number in range(6)]
    assert_same(collate(parts), result("two groups", ranks=["phylum"]))


@pytest.mark.usefixtures("most_landmarks")
def test_which_other_taxa_are_tested_changes_nothing():
    whole = result().taxa
    name = whole.dropna(subset="p")["name"].iloc[-1]
    for options in ({"ranks": ["order"]}, {"taxa": [name]}, {"min_prevalence": 30}):
        some = result(**options).taxa.dropna(subset="p")
        assert_close(some, whole.loc[some.index])


@pytest.mark.usefixtures("most_landmarks")
def test_names_of_samples_features_and_levels_change_nothing():
    given, rng = inputs(), np.random.default_rng(0)
    samples, features = (
        dict(zip(ids, rng.permutation(len(ids)).astype(str), strict=True))
        for ids in given["table"].axes
    )
    levels = {"north": "z", "south": "a", "west": "m"}
    renamed = {
        "table": given["table"].rename(index=samples, columns=features),
        "metadata": given["metadata"].rename(samples).replace({"centre": levels}),
        "taxonomy": given["taxonomy"].rename(features),
    }
    ours, theirs = (result("three groups", phylogeny=None, **each).taxa for each in (renamed, {}))
    assert_close(ours, theirs)
    assert ours["higher_in"].equals(theirs["higher_in"].replace(levels))


@pytest.mark.usefixtures("most_landmarks")
def test_proportions_give_what_counts_of_one_depth_give():
    table = inputs()["table"]
    shares = table.to_numpy() / table.to_numpy().sum(axis=1, keepdims=True)
    counts = pd.DataFrame(np.random.default_rng(0).multinomial(700, shares), *table.axes)
    assert_close(result(table=counts / 700).taxa, result(table=counts).taxa)


def test_a_skewed_outcome_is_tested_by_its_normal_scores():
    metadata = inputs()["metadata"]
    y = metadata["tumor_change"]
    skewed, scores = (
        result("covariates", metadata=metadata.assign(tumor_change=each), equalize=False)
        for each in (np.exp(y / 10), stats.norm.ppf((y.rank() - 0.5) / len(y)))
    )
    assert_close(skewed.taxa, scores.taxa)
    assert ["normal scores" in " ".join(each.notes) for each in (skewed, scores)] == [True, False]


def test_a_taxon_whose_removal_leaves_one_outcome_is_refused():
    table = inputs()["table"].copy()
    table.iloc[:3, 1:] = 0
    metadata = inputs()["metadata"].assign(response=["a"] * 3 + ["b"] * (len(table) - 3))
    taxa = result("two groups", table=table, metadata=metadata, ranks=["feature"]).taxa
    assert "outcomes do not differ" in taxa["status"].iloc[0]
    assert taxa["p"].iloc[1:].notna().any()


@pytest.mark.usefixtures("most_landmarks")
def test_an_exact_twin_takes_all_that_a_taxon_would_add():
    table = inputs()["table"]
    metadata = inputs()["metadata"].assign(tumor_change=np.arange(len(table)) % 2)
    table = table.assign(first=9 * metadata["tumor_change"])
    options = {"metadata": metadata, "taxa": ["first"], "phylogeny": None, "taxonomy": None}
    alone = result("covariates", table=table, **options).taxa.loc["first"]
    twinned = result("covariates", table=table.assign(twin=table["first"]), **options).taxa
    assert alone["p"] < 1e-6
    assert twinned.loc["first", ["p", "effect", "direction", "rivals"]].tolist() == [
        1,
        0,
        0,
        "twin",
    ]


def test_only_the_most_widespread_features_are_candidates(monkeypatch):
    monkeypatch.setattr(conditional_rest, "MOST_OF_A_KIND", 20)
    study = built(**inputs() | DESIGNS["two groups"] | {"taxonomy": None})
    carriers = (inputs()["table"] > 0).sum()
    chosen = carriers.index.isin(conditional_rest.Community(study.cohort, []).names)
    assert 10 < chosen.sum() <= 20
    assert carriers[chosen].min() > carriers[~chosen].max() >= 5


def test_the_landmarks_and_candidates_count_towards_the_memory_needed(monkeypatch):
    monkeypatch.setattr(limits, "WORKING_BYTES", 0)
    monkeypatch.setattr(limits, "memory_limit", lambda: 8 * 10 * 32**2)
    with pytest.raises(NotApplicable, match="memory"):
        result()


def test_memory_is_within_what_is_asked_for_and_far_under_samples_by_samples(monkeypatch):
    n, rng, asked = 6000, np.random.default_rng(0), []
    table = pd.DataFrame(
        rng.poisson(200 * rng.gamma(0.3, size=(n, 12))) + 100 * (np.arange(12) < 6)
    ).rename(str, axis=1)
    metadata = pd.DataFrame({"y": rng.normal(size=n)})
    given = {"table": table.rename(str), "metadata": metadata.rename(str), "outcome": "y"}
    monkeypatch.setattr(findings, "check_distance_size", lambda *sizes: asked.append(sizes[1]))
    conditional(**given, taxa=["0"])  # compiles
    tracemalloc.start()
    conditional(**given, taxa=["0"], threads=1)
    peak = tracemalloc.get_traced_memory()[1] / (8 * n**2)
    tracemalloc.stop()
    assert peak < asked[-1] < 0.5


@pytest.mark.parametrize("metric", ["braycurtis", "aitchison", "jaccard_rarefied"])
def test_distances_are_taken_from_the_landmarks_only(metric, monkeypatch):
    shapes, by_tiles = set(), base.by_tiles

    def recorded(*arguments):
        shapes.add((found := by_tiles(*arguments)).half.shape)
        return found

    monkeypatch.setattr(conditional_kernel, "MOST_LANDMARKS", 15)
    for module in (branchwise, rarefied):
        monkeypatch.setattr(module, "by_tiles", recorded)
    assert result(metrics=[metric], ranks=["phylum"]).taxa["p"].notna().any()
    assert shapes == {(15, len(inputs()["table"]))}


@pytest.mark.usefixtures("most_landmarks")
def test_samples_that_are_all_alike_are_refused():
    with pytest.raises(NotApplicable, match="identical by 'jaccard'"):
        result(table=inputs()["table"] + 1, metrics=["jaccard"])


def test_the_drivers_are_found_and_their_passenger_is_not():
    study = simulate(200, 128, seed=0)
    genera = study.table.T.groupby(study.taxonomy.str.split("; ").str[-1]).sum().T
    helpful, harmful, passenger = (np.log(genera[name] + 1) for name in study.planted.values())
    benefit = helpful - harmful + np.random.default_rng(0).normal(size=len(genera))
    assert stats.pearsonr(passenger, benefit)[1] < 0.1 / genera.shape[1]  # a marginal discovery
    metadata = study.metadata.assign(response=np.where(benefit > benefit.median(), "yes", "no"))
    taxa = conditional(
        study.table, metadata, study.taxonomy, outcome="response", ranks=["genus"]
    ).taxa
    found = taxa.set_index("name").loc[list(study.planted.values())]
    assert found["detected"].tolist() == [True, True, False]
    assert found["higher_in"].tolist()[:2] == ["yes", "no"]
    lineage = taxa.index[taxa["name"] == study.planted["helpful"]][0].split("; ")
    assert set(lineage) & set(found["rivals"].iloc[2].split(", "))


def independent_taxa(n, n_taxa, rng):
    """Abundances before closure, so that no taxon says anything of another."""
    return pd.DataFrame(rng.lognormal(size=(n, n_taxa))).rename(str).rename(str, axis=1)


def p_of_first(amounts, y):
    shares, metadata = amounts.div(amounts.sum(axis=1), axis=0), y.to_frame("y")
    return conditional(shares, metadata, outcome="y", taxa=["0"]).taxa.loc["0", "p"]


def test_a_dominant_taxon_is_not_blamed_for_crowding_out_the_driver():
    rng = np.random.default_rng(0)
    amounts = independent_taxa(200, 30, rng)
    amounts["0"] = 30 * amounts["0"] ** 2
    share, noise = np.log(amounts["1"] / amounts.sum(axis=1)), rng.normal(size=len(amounts))
    assert stats.spearmanr(amounts["0"], share + noise)[1] < 0.1 / 30  # a marginal discovery
    assert p_of_first(amounts, share + noise) > 0.01
    assert p_of_first(amounts, share + noise + np.log(amounts["0"])) < 1e-6


def test_what_the_landmarks_miss_is_not_put_down_to_other_taxa(monkeypatch):
    monkeypatch.setattr(conditional_kernel, "MOST_LANDMARKS", 10)
    rng, n = np.random.default_rng(0), 1500
    guilds = rng.normal(size=(n, 60))
    amounts = independent_taxa(n, 300, rng) * np.exp(np.tile(guilds, 5))
    logs = np.log(amounts.iloc[:, 60:])
    y = logs @ rng.normal(size=logs.shape[1])
    shares, nulls = amounts.div(amounts.sum(axis=1), axis=0), list(amounts.columns[:60])
    taxa = conditional(shares, y.to_frame("y"), outcome="y", taxa=nulls).taxa
    assert not taxa["detected"].any()


def test_rivals_that_repeat_each_other_in_the_whole_sample_count_once():
    table = inputs()["table"]
    table = table.assign(
        fixed=table.sum(axis=1), on=table.sum(axis=1) * (np.arange(len(table)) % 2)
    )
    table["off"] = table["fixed"] - table["on"]
    study = built(table=table, metadata=inputs()["metadata"], outcome="tumor_change")
    community = conditional_rest.Community(study.cohort, [])
    rest = community.without(np.arange(table.shape[1]) == 0, study.design)
    fixed, on = (community.names.index(name) for name in ("fixed", "on"))
    y, lambdas = rest.place(study.null.responses()[0]), np.array([5])
    once, many = (
        fitted_in_whole(rest, lambdas, np.array([rivals]), y)
        for rivals in ([on], [on, fixed, on + 1, NO_RIVAL])
    )
    assert np.abs(once.r).max() > 0
    np.testing.assert_allclose(many.r, once.r)


@cache
def bench():
    study = simulate(80, 100, seed=2)
    given = {"table": study.table // 10, "taxonomy": study.taxonomy, "min_depth": 0}
    return Bench(given, study.table.index)


def test_the_validation_gets_the_p_values_of_the_public_function():
    rng, kinds = np.random.default_rng(0), ["Three groups", "Survival", "Lognormal outcome"]
    outcomes = [
        kind.outcome(kind.truth(bench().pool, rng).signal, rng)
        for kind in [ANY_PAIR, *map(HARD.get, kinds)]
    ]
    for outcome, p in zip(outcomes, bench().p_values(outcomes), strict=True):
        taxa = conditional(**bench().arguments(outcome)).taxa.loc[bench().ids]
        np.testing.assert_allclose(p, taxa["p"], rtol=1e-7)
        np.testing.assert_allclose(benjamini_hochberg(p), taxa["q"], rtol=1e-7)


@pytest.mark.parametrize("kind", [ANY_PAIR, HARD["No association, 10% cases"]])
def test_the_fdr_holds(kind):
    rng = np.random.default_rng(0)
    truths = [kind.truth(bench().pool, rng) for _ in range(150)]
    p_values = bench().p_values([kind.outcome(truth.signal, rng) for truth in truths])
    false, found = [], []
    for truth, p in zip(truths, p_values, strict=True):
        detected = benjamini_hochberg(p) <= 0.1
        is_null = ~bench().pool.members[:, truth.features].any(axis=1)
        false.append(detected[is_null].sum() / max(detected.sum(), 1))
        found.extend(detected[truth.drivers])
    assert np.mean(false) <= 0.1 + 2 * stats.sem(false)
    assert not found or np.mean(found) > 0.5


def test_the_most_widespread_features_are_kept_when_all_are_in_every_sample(monkeypatch):
    monkeypatch.setattr(conditional_rest, "MOST_OF_A_KIND", 7)
    table = small_study.inputs()["table"] + 1
    study = small_study.built(
        table=table, metadata=small_study.inputs()["metadata"], outcome="age", min_depth=0
    )
    assert set(conditional_rest.Community(study.cohort, []).names[:-3]) == set(
        table.sum().nlargest(7).index
    )
