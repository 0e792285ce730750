"""What the page says without JavaScript."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pages import text_of

from q2_condassoc import Result
from q2_condassoc.methods.registry import METHODS
from q2_condassoc.reporting.labels import Labels
from q2_condassoc.reporting.page import render
from q2_condassoc.reporting.references import with_citations
from q2_condassoc.reporting.words import with_aside
from q2_condassoc.results.wording import number, p_value
from q2_condassoc.simulate import simulate

SURVIVAL = {"time": "time", "event": "event"}
AUTHORS = r"(?:[A-Z][a-z]+ and )?[A-Z][a-z]+(?: et al\.)?"


def test_the_page_opens_with_what_was_tested_left_out_and_found(run, study):
    metadata = study.metadata.iloc[2:]
    result = run("ldm", metadata=metadata, outcome="response", covariates=["age"], ranks=["genus"])
    top = text_of(result, within="header")
    sizes, taxa = metadata["response"].value_counts(), result.taxa
    assert (
        f"response (non-responder: {sizes['non-responder']}; responder: {sizes['responder']}) "
        "in 58 of 60 samples, adjusting for age."
    ) in top
    assert "Left out 2 samples: not in the metadata" in top
    assert f"{taxa['detected'].sum()} of {taxa['p'].count()} tested taxa are associated" in top
    assert f"{study.planted['helpful'][3:]} (genus, higher in responder)" in top
    assert f"{study.planted['harmful'][3:]} (genus, higher in non-responder)" in top


@pytest.mark.parametrize("test", ["ldm", "conditional"])
@pytest.mark.parametrize(
    ("outcome", "direction"),
    [
        (SURVIVAL, "higher hazard"),
        ({"outcome": "tumor_change"}, "higher tumor_change"),
        ({"outcome": "response"}, "higher in non-responder"),
    ],
)
def test_the_harmful_genus_is_said_to_harm(run, study, test, outcome, direction):
    top = text_of(run(test, ranks=["genus"], **outcome), within="header")
    if test == "conditional":
        direction = direction.replace("higher in", "goes with")
        assert ", given the other taxa" in top
    assert f"{study.planted['harmful'][3:]} (genus, {direction})" in top


def test_with_no_discoveries_the_top_taxa_are_named_as_such(run):
    result = run("ldm", outcome="sex", fdr=0.001)
    top = text_of(result, within="header")
    assert "No taxon was detected" in top
    assert re.search(rf"which are not discoveries: \w+ · {result.taxa['p'].idxmin()}", top)


def test_the_community_is_called_associated_only_if_it_is(run, four):
    assert "The community is associated with tumor_change" in text_of(four["community"])
    unrelated = run("community", outcome="sex")
    assert unrelated.community["p"].min() > 0.05
    assert "no clear evidence that the community is associated with sex" in text_of(unrelated)


def test_the_limits_of_the_tests_are_stated(four):
    assert "only tracks a true driver can pass" in text_of(four["cat"])
    assert "this project's own, and is approximate" in text_of(four["conditional"])


def test_a_skipped_test_gives_its_reason_and_no_methods(four):
    parameters = four["cat"].parameters
    skipped = Result("cat", parameters=parameters, skipped="Too few clusters for `cluster`.")
    skipped.description = METHODS["cat"].describe(skipped)
    for others in ([], [four["ldm"]]):
        text = text_of(skipped, *others)
        assert "This test was skipped. Too few clusters for cluster." in text
        assert "Shi et al." not in text
        assert text.count("The microbiome and") == 1


def test_only_results_on_one_outcome_of_one_study_go_side_by_side(run, four, survival):
    other = simulate(samples=50, features=80, seed=1)
    elsewhere = run("ldm", table=other.table, metadata=other.metadata, outcome="tumor_change")
    results = [four["ldm"], survival, elsewhere, four["cat"]]
    assert text_of(*results, within="nav").endswith(
        "tumor_change, in 60 samples (P01 to P60) survival (time) "
        "tumor_change, in 50 samples (P01 to P50)"
    )
    queried = [
        replace(each, details=each.details | {"where": f"site = {site}"})
        for site, each in enumerate(results[::2])
    ]
    assert "where site = 0 tumor_change, where site = 1" in text_of(*queried, within="nav")
    assert re.findall(r'<section id="(\S+)-comparison"', render(results)) == ["analysis-1"]


def test_two_runs_of_one_test_say_how_they_differ(run):
    results = [run("ldm", outcome="response", covariates=given) for given in (["age"], None)]
    top = text_of(*results, within="header")
    assert re.search("LDM 1 .* covariates: age .* adjusting for age. LDM 2 .* no covariates", top)


def test_agreement_counts_the_taxa_of_each_set_of_tests(four):
    ldm, cat = (set(four[test].taxa.query("detected").index) for test in ("ldm", "cat"))
    text = text_of(four["cat"], four["ldm"])
    assert f"Detected by LDM and CAT: {len(ldm & cat)} tax" in text
    assert f"By LDM alone: {len(ldm - cat)} tax" in text


def test_the_grid_holds_every_community_p_value_by_scale_and_residual(survival):
    lines = [
        " ".join([name, *map(p_value, survival.community["p"].filter(like=f"{scale}_"))])
        for scale, name in [("presence", "Presence"), ("omnibus", "Omnibus")]
    ]
    text = text_of(survival, within="table")
    assert "Scale Martingale Deviance Combined" in text
    assert all(line in text for line in lines)


def test_an_infinite_statistic_is_shown(run, study):
    table = study.table.loc[np.where(study.metadata["sex"] == "male", "P01", "P02")]
    result = run(
        "community", table=table.set_axis(study.table.index), outcome="sex", equalize=False
    )
    assert "F ∞" in text_of(result)


@pytest.mark.parametrize(
    ("test", "given", "authors"),
    [
        ("community", {"outcome": "response"}, "Anderson, Anderson, Hu and Satten, Hurlbert"),
        (
            "community",
            {"outcome": "response", "method": "mirkat"},
            "Anderson, Hurlbert, Zhao et al.",
        ),
        ("community", {**SURVIVAL, "method": "omisa"}, "Hurlbert, Koh et al."),
        ("conditional", {"outcome": "response"}, "Benjamini and Hochberg"),
        ("ldm", {"outcome": "sex", "scales": ["arcsine"]}, "Benjamini and Hochberg, Hu and Satten"),
        (
            "ldm",
            SURVIVAL,
            "Benjamini and Hochberg, Grambsch and Therneau, Heinze and Schemper, "
            "Hu and Satten, Hu et al., Hu et al., "
            "Zhu et al.",
        ),
        (
            "cat",
            {**SURVIVAL, "measure": "mirkat", "ranks": ["phylum"], "draws": 20},
            "Benjamini and Hochberg, Plantinga et al., Shi et al.",
        ),
    ],
)
def test_only_the_methods_that_ran_are_cited(run, study, test, given, authors):
    tree = {} if test == "ldm" else {"phylogeny": study.phylogeny}
    text = text_of(run(test, **given, **tree))
    assert ", ".join(re.findall(rf"({AUTHORS}) \(\d{{4}}\)\.", text)) == authors


def test_the_methods_give_the_parameters_as_used(run, study):
    metadata = study.metadata.assign(pair=np.arange(60) // 2, arm=np.arange(60) // 30)
    given = {"cluster": "pair", "scales": ["presence"], "permutations": 500, "fdr": 0.05, "seed": 7}
    result = run("ldm", metadata=metadata, outcome="arm", **given)
    text = text_of(result)
    for phrase in [
        f"q2-condassoc {result.software}, with the random seed 7",
        result.details["compared"],
        f"presence scale. Presence was averaged over all rarefactions to "
        f"{study.table.sum(axis=1).min():,} reads",
        "500 permutations per taxon",
        "false discovery rate of 5%, with q-values",
    ]:
        assert phrase in text


def test_labels_name_a_features_taxonomy_and_tell_namesakes_apart():
    lineages = [
        ("g__Blautia", "genus", "", "Blautia"),
        ("s__obeum", "species", "g__Blautia", "Blautia obeum"),
        ("Escherichia", "genus", "", "Escherichia"),
        ("coli", "species", "Escherichia", "Escherichia coli"),
        ("unclassified Escherichia", "species", "Escherichia", "unclassified Escherichia"),
        ("f__One", "family", "", "One"),
        ("f__Two", "family", "", "Two"),
        ("1/g__Rumino", "genus", "f__One", "Rumino (in One)"),
        ("2/g__Rumino", "genus", "f__Two", "Rumino (in Two)"),
        ("3/f__One", "genus", "f__One", "unclassified One genus"),
        ("4/f__One", "species", "3/f__One", "unclassified One species"),
        ("D_0__Bacteria", "kingdom", "", "Bacteria"),
    ]
    others = [
        ("0123456789abcdef" * 2, "feature", "s__obeum", "Blautia obeum · 01234567"),
        ("a" * 31 + "1", "feature", "", "a" * 31 + "1"),
        ("a" * 31 + "2", "feature", "", "a" * 31 + "2"),
        ("k__Bacteria;f__Lachno;g__", "feature", "", "Lachno"),
        ("0111", "feature", "", "Feature 0111"),
        ("7", "feature", "4/f__One", "One · 7"),
        ("g__A + g__B", "group", "", "A + B"),
    ]
    taxa = pd.DataFrame(lineages + others, columns=["id", "rank", "lineage", "label"]).set_index(
        "id"
    )
    taxa["name"] = [key.split("/")[-1] for key in taxa.index]
    labels = Labels(taxa[: len(lineages)].rename(columns={"lineage": "parent"}))
    assert labels.of(taxa) == list(taxa["label"])


def test_numbers_keep_the_digits_that_matter():
    assert [p_value(p) for p in (0.1042, 0.0081, 1 / 10_001, 1)] == [
        *("0.104", "0.0081", "0.0001", "1.000")
    ]
    assert p_value(1.23e-10) == "1.2\N{MULTIPLICATION SIGN}10⁻¹⁰"
    assert [number(x) for x in (0, 9.996, -1234.5)] == ["0", "10.0", "\N{MINUS SIGN}1,234"]


def test_taxa_with_the_same_reads_count_once_and_directions_are_tallied(run):
    result = run("ldm", outcome="tumor_change", ranks=["all", "feature"], fdr=0.9)
    taxa = result.taxa
    distinct = taxa[taxa["p"].notna() & (taxa["same_as"] == "")]
    found = distinct.query("detected")
    assert len(found) < taxa["detected"].sum()
    top = text_of(result, within="header")
    assert f"{len(found)} of {len(distinct)} tested taxa" in top
    for sign, side in ((1, "higher"), (-1, "lower")):
        count = (np.sign(found["scale_effect"]) == sign).sum()
        assert re.search(rf"\b{count} (go(es)? )?with {side} tumor_change", top)
    assert "ASV" not in top


def test_the_methods_hold_every_step_that_the_run_recorded(four):
    results = [replace(each, steps=[*each.steps, f"Step of {key}."]) for key, each in four.items()]
    text = text_of(*results)
    for result in results:
        assert all(with_citations(step) in text for step in result.steps)
    assert text.count("Samples needed at least 500 reads.") == 1


@pytest.mark.parametrize("tests", [["conditional"], ["ldm", "conditional"]])
def test_a_test_is_introduced_before_its_own_steps_which_come_once(four, tests):
    text = text_of(*map(four.get, tests))
    step = "as shares of the whole sample"
    assert text.count(step) == 1
    assert text.index("with the conditional test of") < text.index(step)


def test_the_page_says_how_the_study_was_read(run, study):
    metadata = study.metadata.assign(cage=np.arange(60) // 10)
    metadata["arm"] = np.where(metadata["cage"] < 2, "new", "old")
    result = run("ldm", metadata=metadata, outcome="arm", cluster="cage", fdr=0.01)
    details, text = result.details, text_of(result)
    assert "6 clusters of cage (new: 2; old: 4)" in text
    assert all(f"{each['role']} {each['read_as']}" in text for each in details["columns"])
    for name, within in {"compared": "dl", "thinned": "dl", "limit": "header"}.items():
        assert details[name] and details[name].replace("`", "") in text_of(result, within=within)


def test_proportional_hazards_get_a_conclusion(run, survival):
    assert "no covariates, so there are no hazards" in text_of(run("community", **SURVIVAL))
    for p, conclusion in [(0.5, "no clear evidence that the cov"), (0.01, "most of all for age")]:
        checks = [check | {"p": p} for check in survival.details["proportional_hazards"]]
        details = survival.details | {"proportional_hazards": checks}
        assert conclusion in text_of(replace(survival, details=details), within="dl")


def test_the_page_carries_the_notices_of_what_vega_bundles(survival):
    page = render([survival])
    assert all(name in page for name in ("d3-scale", "delaunator", "topojson-client", "Bostock"))


def test_the_summary_names_the_planted_genus_and_not_the_lineages_that_hold_it(run, study):
    top = text_of(run("ldm", outcome="tumor_change", ranks=["all"]), within="header")
    lineage = study.taxonomy[study.taxonomy.str.endswith(study.planted["helpful"])].iloc[0]
    named = [label for label in lineage.split("; ") if label[3:] in top]
    assert named == [study.planted["helpful"]]


def test_side_by_side_says_why_a_test_has_more_rows_than_discoveries(run, study):
    """A family's second genus is not in the tree, so the LDM alone can tell it from its first."""
    genus = study.planted["helpful"]
    members = study.taxonomy.str.endswith(genus)
    taxonomy = study.taxonomy.mask(members, f"k__Bacteria; p__P; c__C; o__O; f__Kin; {genus}")
    taxonomy["extra"] = "k__Bacteria; p__P; c__C; o__O; f__Kin; g__Other"
    given = {"table": study.table.assign(extra=3), "taxonomy": taxonomy, "outcome": "response"}
    given |= {"taxa": ["Kin", genus], "fdr": 0.5}
    ldm, cat = run("ldm", **given), run("cat", phylogeny=study.phylogeny, **given)
    text = text_of(ldm, cat)
    assert "1 of 1 tested taxon carries" in text
    reason = r"CAT has 1 discovery in 2 rows here, because (\w+) and (\w+) have"
    assert set(re.search(reason, text).groups()) == {"Kin", genus[3:]}
    assert "rows here" not in text_of(ldm, run("cat", **given))


def test_a_taxon_that_too_few_resamples_leave_undetected_is_named(run, study):
    given = {"outcome": "response", "ranks": ["genus"], "fdr": 0.05}
    top = text_of(run("ldm", permutations=99, **given), within="header")
    assert re.search(rf"{study.planted['helpful'][3:]}[^.]* the smallest p-value that 99 res", top)
    assert "smallest p-value" not in text_of(run("ldm", **given), within="header")


def test_an_interaction_is_said_to_be_adjusted_for_its_main_effects(run):
    top = text_of(run("community", outcome="response", interaction="age"), within="header")
    assert "in 60 samples, adjusting for both main effects." in top


def test_the_methods_count_subjects_and_events(run, study, survival):
    events = study.metadata["event"].sum()
    assert f"60 samples from 60 subjects, of whom {events} had the event." in text_of(survival)
    pairs = study.metadata.assign(cage=[f"c{at // 2}" for at in range(60)])
    result = run("community", metadata=pairs, outcome="age", cluster="cage")
    assert "We analysed 60 samples from 30 clusters of cage." in text_of(result)


def test_a_namesake_has_one_pair_of_brackets():
    assert with_aside("Rumino (in One)", "genus") == "Rumino (in One; genus)"
    assert with_aside("Clostridium (XIVa)", "genus") == "Clostridium (XIVa) (genus)"


def test_the_methods_name_the_shortcuts_of_a_large_study_only_there(run, four):
    large = simulate(samples=260, features=30)
    metadata = large.metadata.assign(batch=[f"b{at % 25}" for at in range(260)])
    given = {"table": large.table, "metadata": metadata, "taxonomy": None, "outcome": "response"}
    text = text_of(run("community", **given, covariates=["batch"]), run("conditional", **given))
    small = text_of(four["community"], four["conditional"])
    for words in ("Smith's method", "similarity to 256 of the samples"):
        assert words in text
        assert words not in small
    assert "Freedman-Lane" in small
    assert "Freedman-Lane" not in text
