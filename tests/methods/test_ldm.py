import literal
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats
from small_study import DESIGNS, inputs, model_of, schemes, without_tree

from q2_condassoc import InputError, ldm
from q2_condassoc.methods import wording
from q2_condassoc.methods.ldm import scaled
from q2_condassoc.methods.ldm.sums import TOGETHER
from q2_condassoc.model import cox
from q2_condassoc.resampling.fdr import benjamini_hochberg
from q2_condassoc.settings import PARAMETERS
from q2_condassoc.simulate import simulate
from q2_condassoc.taxa import scales

GIVEN = without_tree(inputs())
TABLE = GIVEN["table"]
SCALES = ("relative", "arcsine", "presence")
SHARES = TABLE.div(TABLE.sum(axis=1), axis=0)


def tops_and_bottoms(model, scheme, rarefy):
    """Each is scales by residuals by features by permutations."""
    counts, tested = TABLE.to_numpy(), ((TABLE > 0).sum() >= 5).to_numpy()
    phi = literal.survives_rarefaction(counts, counts.sum(axis=1).min()) if rarefy else counts > 0
    p, sums = np.eye(len(model.x)) - literal.hat(model.x), []
    for scale, y in zip(
        SCALES, (SHARES.values, np.arcsin(SHARES.values**0.5), phi * 1.0), strict=True
    ):
        e = p @ model.means @ y[:, tested]
        v = model.means**2 @ (y * (1 - y))[:, tested] * (scale == "presence")
        for outcome in model.outcomes.values():
            u = literal.basis(p @ outcome)
            for w in map(np.hstack, scheme(u, literal.basis(model.x))):
                explained = (w.T @ e) ** 2 + ((p @ w) ** 2).T @ v
                total = (e**2).sum(axis=0) + np.diag(p) @ v
                varies = total > 1e-14 * (y[:, tested] ** 2).sum(axis=0)
                top = explained[: u.shape[1]].sum(axis=0) * varies
                sums.append([top, np.where(varies, total - explained.sum(axis=0), 1e-300)])
    return np.reshape(sums, (3, len(model.outcomes), 150, 2, -1)).transpose(3, 0, 1, 4, 2)


@pytest.mark.parametrize(
    ("design", "rarefy"), [*((each, True) for each in DESIGNS), ("survival", False)]
)
def test_against_the_formulas(design, rarefy):
    arguments = GIVEN | DESIGNS[design]
    result, model = ldm(**arguments, rarefy=rarefy, permutations=149), model_of(design)
    taxa, community = result.taxa.dropna(subset="p"), result.community
    sums = [tops_and_bottoms(model, each, rarefy) for each in schemes(arguments, model, 150)]
    tops, bottoms = np.swapaxes(sums, 0, 1)  # with the schemes along a first axis
    f, pooled = tops / bottoms, tops.sum(axis=3) / bottoms.sum(axis=3)

    def p_values(statistics):
        """From schemes by statistics by features by resamples: the larger p of each feature."""
        return np.max([[*map(literal.smallest_p, each.swapaxes(0, 1))] for each in statistics], 0)

    for s, scale in enumerate(SCALES):
        for r, suffix in enumerate(model.outcomes):
            name = scale + suffix
            assert_allclose(taxa[f"f_{name}"], f[0, s, r, :, 0], atol=1e-9)
            assert_allclose(taxa[f"p_{name}"], p_values(f[:, None, s, r]))
            assert community["statistic"][name] == pytest.approx(pooled[0, s, r, 0])
    assert_allclose(taxa["p"], p_values(f.reshape(len(f), -1, *f.shape[3:])))

    rank = np.linalg.matrix_rank
    null = stats.f(2 if "three groups" in design else 1, len(model.x) - rank(model.x))
    spread = f.std(axis=-1, keepdims=True)
    varies = spread > 0.1 * f.mean(axis=-1, keepdims=True)
    tails = np.where(varies, null.sf(f * null.std() / np.where(varies, spread, 1)), 1)
    sparse = np.log((1 / tails.min(axis=1)).sum(axis=2))
    assert_allclose(
        community["statistic"].filter(like="sparse")[: sparse.shape[1]], sparse[0, :, 0], rtol=1e-6
    )
    headline = max(map(literal.smallest_p, np.hstack([pooled.reshape(len(f), -1, 150), sparse])))
    assert community.query("headline")["p"].item() == pytest.approx(headline)


def test_scales_and_residuals_narrow_the_headline():
    arguments = GIVEN | DESIGNS["survival"] | {"permutations": 199}
    every = ldm(**arguments).taxa
    assert every["p"].equals(every["p_omnibus_combined"])
    assert ldm(**arguments, residuals=["deviance"]).taxa["p"].equals(every["p_omnibus_deviance"])
    assert ldm(**arguments, scales=["presence"]).taxa["p"].equals(every["p_presence_combined"])


def test_a_rank_is_the_summed_table():
    arguments = GIVEN | DESIGNS["two groups"] | {"permutations": 999}
    taxa = ldm(**arguments, ranks=["phylum", "class", "feature"]).taxa
    classes = GIVEN["taxonomy"].str.split("; ").str[:3].str.join("; ")
    summed = ldm(**arguments | {"table": TABLE.T.groupby(classes).sum().T, "taxonomy": None}).taxa
    columns = ["prevalence", "mean_abundance", "f_presence", "effect", "p"]
    assert_frame_equal(taxa.query("rank == 'class'")[columns], summed[columns])


def test_all_ranks_are_one_family_in_which_the_same_reads_count_once():
    taxa = ldm(**GIVEN, outcome="tumor_change", ranks=["all", "feature"]).taxa.dropna(subset="p")
    distinct, repeats = taxa.query("same_as == ''"), taxa.query("same_as != ''")
    assert len(repeats) > 10 and (taxa["q"] >= taxa["p"]).all()
    assert_allclose(distinct["q"], benjamini_hochberg(distinct["p"].to_numpy()))
    assert_allclose(repeats[["p", "q"]], taxa.loc[repeats["same_as"], ["p", "q"]])


def test_a_further_scale_needs_only_its_transform(monkeypatch):
    arguments = GIVEN | DESIGNS["survival"] | {"permutations": 99}
    usual = ldm(**arguments).taxa
    monkeypatch.setitem(scales.SCALES, "doubled", scales.Scale("doubled", lambda x: 2 * x))
    monkeypatch.setitem(wording.SCALES, "doubled", "doubled abundance")
    monkeypatch.setitem(PARAMETERS, "scales", PARAMETERS["scales"]._replace(choices=()))
    more = ldm(**arguments).taxa
    assert_allclose(more["f_doubled_deviance"], usual["f_relative_deviance"])
    assert_allclose(more[["p", "f_presence_martingale"]], usual[["p", "f_presence_martingale"]])


def test_the_effect_is_also_given_on_the_scale_with_the_smallest_p_value():
    options = DESIGNS["survival"] | {"permutations": 199, "rarefy": False, "fdr": 0.9}
    taxa = ldm(**GIVEN, **options).taxa.query("p <= 0.9")
    by_scale = taxa[[f"p_{scale}_combined" for scale in SCALES]].set_axis(SCALES, axis=1)
    assert all(row[taxa["scale"][name]] == row.min() for name, row in by_scale.iterrows())
    on_arcsine, on_presence = (taxa[taxa["scale"] == each] for each in ("arcsine", "presence"))
    assert len(on_arcsine) and len(on_presence)
    assert_allclose(on_arcsine["scale_effect"], on_arcsine["hazard_ratio"], atol=1e-6)
    estimate, _ = firth().fit((TABLE[on_presence.index] > 0).to_numpy(float).T)
    assert_allclose(np.log(on_presence["scale_effect"]), estimate, atol=1e-5)


def test_a_feature_without_variation_has_f_of_zero_and_p_of_one():
    table = TABLE.assign(steady=TABLE.sum(axis=1))  # half of every sample
    row = ldm(**GIVEN | {"table": table}, **DESIGNS["survival"]).taxa.loc["steady"]
    assert (row.filter(regex="^f_") == 0).all() and row["p"] == 1 and row["direction"] == 0


def test_rare_features_keep_their_rows_and_are_not_tested():
    result = ldm(**GIVEN, outcome="response", min_prevalence=20, permutations=9)
    rare = (TABLE > 0).sum() < 20
    assert result.taxa["p"].isna().equals(rare.rename_axis("id")) and rare.any()
    assert f"Did not test {rare.sum()} taxa: seen in fewer than 20 samples." in result.notes


def test_effect_is_the_partial_correlation_and_names_the_higher_group():
    taxa = ldm(**GIVEN, **DESIGNS["strata"], permutations=1).taxa.dropna(subset="p")
    p = np.eye(len(TABLE)) - literal.hat(model_of("strata").x)
    y = p @ (GIVEN["metadata"]["response"] == "responder")
    expected = [np.corrcoef(p @ np.arcsin(SHARES[each] ** 0.5), y)[0, 1] for each in taxa.index]
    assert_allclose(taxa["effect"], expected)
    assert_allclose(taxa["direction"], np.sign(expected))
    assert ((taxa["higher_in"] == "responder") == (taxa["direction"] == 1)).all()


def test_effects_depend_on_neither_units_nor_letter_case():
    metadata = GIVEN["metadata"]
    changed = metadata.assign(
        tumor_change=metadata["tumor_change"] * 1e-12,
        response=metadata["response"].replace("responder", "Responder"),
    )
    for outcome in ("tumor_change", "response"):
        ours, theirs = (
            ldm(**GIVEN | {"metadata": each}, outcome=outcome, permutations=1).taxa
            for each in (changed, metadata)
        )
        assert_allclose(ours[["effect", "direction"]], theirs[["effect", "direction"]])


def test_clusters_that_strata_cut_into_single_samples_are_refused():
    period = GIVEN["metadata"].groupby("pair").cumcount().map({0: "first", 1: "second"})
    arguments = GIVEN | {"metadata": GIVEN["metadata"].assign(period=period), "cluster": "pair"}
    with pytest.raises(InputError, match="Give 'period' in `covariates`"):
        ldm(**arguments, outcome="tumor_change", strata="period")


def firth():
    metadata = GIVEN["metadata"]
    time, event = metadata["time"].values, metadata["event"].values * 1.0
    covariates = np.column_stack([metadata["age"], metadata["sex"] == "male"])
    return cox.OneMoreColumn(cox.RiskSets(time, event, np.zeros(len(time))), covariates)


def test_hazard_ratio_is_per_standard_deviation_of_the_arcsine_scale():
    taxa = ldm(**GIVEN, **DESIGNS["survival"], permutations=1).taxa.dropna(subset="p")
    x = np.arcsin(SHARES[taxa.index] ** 0.5)
    estimate, error = firth().fit((x / x.std()).to_numpy().T)
    assert_allclose(np.log(taxa["hazard_ratio"]), estimate, atol=1e-6)
    assert_allclose(np.log(taxa["hazard_ratio_high"]), estimate + 1.959964 * error, atol=1e-6)


def test_finds_the_planted_genera_with_their_directions():
    study = simulate(samples=200)
    taxa = ldm(
        study.table, study.metadata, study.taxonomy, time="time", event="event", ranks=["genus"]
    ).taxa
    found = taxa.query("detected").set_index("name")["direction"]
    assert (found[study.planted["helpful"]], found[study.planted["harmful"]]) == (-1, 1)


@pytest.mark.parametrize("design", ["survival", "three groups within clusters"])
def test_taking_the_units_in_tiles_changes_nothing(design, monkeypatch):
    means = np.geomspace(0.3, 5, 600)
    table = pd.DataFrame(np.random.default_rng(0).poisson(means, (32, 600)), TABLE.index)
    arguments = GIVEN | DESIGNS[design] | {"table": table, "taxonomy": None, "permutations": 149}
    whole = ldm(**arguments)
    monkeypatch.setattr(scaled, "TILE", 6)
    monkeypatch.setattr(scaled, "LEAST_PER_TILE", 2)
    tiled = ldm(**arguments)
    assert (tiled.taxa["p"].notna() & (tiled.taxa["same_as"] == "")).sum() > TOGETHER
    assert_frame_equal(tiled.taxa, whole.taxa, rtol=1e-10)
    assert_frame_equal(tiled.community, whole.community, rtol=1e-10)


def test_keeping_each_f_for_the_second_pass_changes_nothing(monkeypatch):
    found = []
    for products in (0, np.inf):
        monkeypatch.setattr("q2_condassoc.methods.ldm.community.WORTH_KEEPING", products)
        found.append(ldm(**GIVEN, **DESIGNS["survival"], permutations=2000).community)
    assert_frame_equal(*found, check_exact=True)
