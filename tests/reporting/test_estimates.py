"""Fold changes, strata, the reference set, terms, pairs and diversity, where they apply."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pages import text_of
from playwright.sync_api import expect

from q2_condassoc.results.tables import EXACT_FLOATS
from q2_condassoc.results.wording import number, p_value

GROUPS = ["=1+1", "<img src=x>", "constructor"]


@pytest.fixture(scope="module")
def three_groups(run, study):
    """The LDM and the community's test, on groups with awkward names."""
    metadata = study.metadata.assign(
        third=pd.qcut(study.metadata["tumor_change"], 3, GROUPS).astype(str)
    )
    given = {"metadata": metadata, "outcome": "third", "covariates": ["age"], "pairwise": True}
    return run("ldm", **given, ranks=["genus"], fdr=0.9, permutations=199), run(
        "community", **given
    )


def read_tsv(path):
    return pd.read_csv(path, sep="\t", **EXACT_FLOATS)


def test_a_simple_study_has_none_of_the_parts_that_do_not_apply(four):
    text = text_of(four["ldm"], four["community"])
    for part in ("Each term", "Pairs of", "Spread", "reference of", "seems to differ", "ollow-up"):
        assert part not in text
    assert "share of the reads" in text_of(four["ldm"], within="header")
    for index in four["community"].diversity.itertuples():
        numbers = map(number, (index.estimate, index.low, index.high))
        assert "{} {} to {} {}".format(*numbers, p_value(index.p)) in text


def test_terms_pairs_and_spread_are_tabled(three_groups):
    ldm, community = three_groups
    text = text_of(community)
    for term in community.terms.itertuples():
        numbers = f"{number(term.r2)} {number(term.statistic)} {p_value(term.p)}"
        assert f"{term.term} {term.df} {numbers}" in text
    for pair in community.contrasts.query("of == 'community'").itertuples():
        assert (
            f"{pair.contrast} {number(pair.estimate)} {p_value(pair.p)} {p_value(pair.q)}" in text
        )
    for pair in community.contrasts.query("of == 'diversity'").itertuples():
        assert f"{number(pair.low)} to {number(pair.high)} {p_value(pair.q)}" in text
    assert f"{p_value(community.community['dispersion_p'].iloc[0])} There is no clear" in text

    found = ldm.contrasts.query("of == 'taxon' and q <= 0.9 and same_as == ''")["contrast"]
    assert len(found)
    for pair in ldm.contrasts.query("of == 'community'").itertuples():
        assert f"{p_value(pair.q)} {(found == pair.contrast).sum()} " in text_of(ldm)


def test_a_difference_in_spread_is_in_the_answer_and_not_again_in_the_notes(three_groups):
    result, caution = three_groups[1], "The spread could explain it."
    details = result.details | {"dispersion": result.details["dispersion"] | {"caution": caution}}
    result = replace(result, details=details, notes=[caution])
    assert caution in text_of(result, within="li") and text_of(result).count(caution) == 1


def test_pairs_and_diversity_are_drawn_and_saved_on_a_phone(show, three_groups):
    ldm, community = three_groups
    reader = show([ldm, community], width=390)
    assert reader.overflow() == 0 and reader.page.locator("img").count() == 0
    section = reader.section("ldm")
    pairs = ldm.contrasts.query("of == 'taxon'")
    taxon = ldm.taxa.loc[pairs["id"].value_counts().idxmax()]
    own = pairs[pairs["id"] == taxon.name]
    chosen = reader.pick(section, taxon.name)
    seen, size = taxon["prevalence_=1+1"], (ldm.samples["outcome"] == "=1+1").sum()
    share = number(100 * taxon["mean_abundance_=1+1"], 2)
    expect(chosen).to_contain_text(f"=1+1 {share}% (seen in {seen} of {size})")
    drawn = reader.drawn(chosen.get_by_label("Between the groups"), "rule")[1:]
    np.testing.assert_array_equal(pd.DataFrame(drawn)[["x", "low", "high"]], own.iloc[:, 2:5])

    saved = read_tsv(reader.download(section.locator(".table"), "Contrasts (TSV)"))
    saved = saved[saved["id"] == taxon.name]
    assert list(saved["q"]) == list(own["q"])
    assert list(saved["group"]) == [each.replace("=", "'=") for each in own["group"]]
    section.get_by_role("searchbox").fill("")
    contrast = pairs.loc[pairs["q"].idxmin(), "contrast"]
    section.get_by_label("Pair", exact=True).select_option(f"Differs: {contrast}")
    listed = read_tsv(reader.download(section.locator(".table"), "TSV"))["id"]
    assert set(listed) == set(pairs.query("contrast == @contrast and q <= 0.9")["id"]) != set()

    section = reader.section("community")
    terms = read_tsv(reader.download(section.get_by_label("Each term"), "TSV"))
    assert list(terms["r2"]) == list(community.terms["r2"])
    figure = section.get_by_label("Diversity and outcome")
    figure.get_by_label("Index").select_option("Richness")
    points = reader.settle().drawn(figure, "symbol")
    assert [point["value"] for point in points] == community.plots["diversity"]["richness"]
    texts = set(ElementTree.parse(reader.download(figure, "SVG")).getroot().itertext())
    assert {"Richness", *GROUPS} <= texts


def test_fold_changes_in_each_stratum_and_the_reference_set(show, run):
    result = run("ldm", outcome="response", strata="centre", compositional=True, ranks=["genus"])
    top = result.taxa["p"].idxmin()
    taxa = result.taxa.assign(
        detected=result.taxa.index == top, heterogeneity_p=0.01, i_squared=0.8
    )
    reader = show(replace(result, taxa=taxa), width=1250)
    assert reader.overflow() == 0
    section, own = reader.section("ldm"), result.by_stratum.query("id == @top")
    summary = reader.page.locator(".answers")
    expect(summary).to_contain_text("Its effect seems to differ with centre")
    expect(summary).to_contain_text("against a reference set")
    expect(section.locator(".table")).to_contain_text("are for non-responder | responder")
    seen = taxa.loc[top, ["prevalence_non-responder", "prevalence_responder"]]
    assert reader.column(section, "Seen in")[0].split() == "{} | {}".format(*seen).split()
    pooled = taxa.loc[top].filter(like="log2_fold_change").to_numpy(float)
    assert reader.column(section, "Log₂ fold change")[0] == number(pooled[0], 2)

    figure = section.get_by_label("In each stratum")
    drawn = pd.DataFrame(reader.drawn(figure, "rule")[1:])[["x", "low", "high"]]
    np.testing.assert_array_equal(drawn, np.vstack([own.iloc[:, 2:], pooled]).clip(-10, 10))
    saved = " ".join(
        " ".join(ElementTree.parse(reader.download(figure, "SVG")).getroot().itertext()).split()
    )
    for words in (*own["stratum"], "I² = 80%", "responder against non-responder", "reference set"):
        assert words in saved
    marks = reader.drawn(section.get_by_label("of the top taxa"), "symbol")
    ticks = [mark["x"] for mark in marks if mark["taxon"] == top and "low" not in mark]
    assert ticks == list(own["estimate"])
    rows = read_tsv(reader.download(section.locator(".table"), "By stratum (TSV)"))
    assert len(rows) == len(result.by_stratum) and list(rows["low"][:3]) == list(own["low"])

    reference = section.locator(".reference")
    reference.locator("summary").press("Enter")
    members = read_tsv(reader.download(reference, "TSV"))["id"]
    assert list(members) == result.details["reference_set"]["features"]
    expect(reference).to_contain_text(f"a reference of {len(members)} features")


def test_only_a_result_with_several_ranks_marks_the_most_specific(show, run, four):
    one_rank = run("ldm", outcome="tumor_change", ranks=["genus"])
    for result, marked in ((one_rank, False), (four["ldm"], True)):
        text = show(result, plots=False).section("ldm").inner_text()
        assert "detected" in text
        assert ("most specific" in text.lower()) == marked


def test_a_plot_that_fills_the_screen_is_not_shrunk_to_half_a_page(show, run):
    reader = show(run("conditional", outcome="response", ranks=["genus"]))
    chart = reader.section("conditional").get_by_label("Abundance and outcome")
    assert chart.bounding_box()["width"] > 1000
    reader.page.emulate_media(media="print")
    assert chart.bounding_box()["width"] > 1000
