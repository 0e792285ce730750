"""A reader at work in Chromium. `show` also fails a test on any console message or request."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from q2_condassoc.results.tables import EXACT_FLOATS
from q2_condassoc.results.wording import number, p_value


def read_tsv(path):
    return pd.read_csv(path, sep="\t", index_col=0, **EXACT_FLOATS)


def test_sort_search_pick_and_download(show, survival, tmp_path):
    reader = show(survival)
    section, taxa = reader.section("ldm"), survival.taxa
    assert reader.column(section, "p") == [p_value(p) for p in taxa["p"].nsmallest(10)]

    assert taxa["p"].isna().any()  # untested rows must come last in both directions
    for expected in (taxa["hazard_ratio"].nsmallest(10), taxa["hazard_ratio"].nlargest(10)):
        section.get_by_role("button", name="Hazard ratio").click()
        names = [label.split(" · ")[1] for label in reader.column(section, "Taxon")]
        assert names == list(expected.index)
    section.get_by_role("button", name="Next").click()
    expect(section.get_by_role("status")).to_have_text(f"11 to 20 of {len(taxa)} taxa")

    survival.save(tmp_path)
    whole = read_tsv(reader.download(section.locator(".table"), "TSV"))
    pd.testing.assert_frame_equal(
        whole.loc[taxa.index, taxa.columns], read_tsv(tmp_path / "taxa.tsv")
    )
    assert list(whole.columns[len(taxa.columns) :]) == ["label", "direction_in_words"]

    phylum = taxa["lineage"]["ASV02"].split("; ")[1]
    members = taxa[taxa["lineage"].str.contains(phylum)]
    section.get_by_role("searchbox").fill(phylum.upper())
    reader.settle()
    assert set(read_tsv(reader.download(section.locator(".table"), "TSV")).index) == {
        *members.index
    }
    volcano = section.get_by_label("Effect against significance")
    assert {point["taxon"] for point in reader.drawn(volcano, "symbol")} == {
        *members.index[members["p"].notna()]
    }

    chosen = reader.pick(section, "ASV02")
    expect(chosen.locator("h3")).to_contain_text("ASV02")
    expect(chosen).to_contain_text(f"q = {p_value(taxa['q']['ASV02'])}")
    curves = chosen.get_by_label("Kaplan-Meier curves")
    picture = ElementTree.parse(reader.download(curves, "SVG")).getroot()
    assert "ASV02" in "".join(picture.itertext())
    png = reader.download(curves, "PNG").read_bytes()
    assert png[1:4] == b"PNG" and int.from_bytes(png[16:20], "big") == 4 * int(picture.get("width"))

    section.get_by_role("searchbox").fill("nothing of the kind")
    expect(section.get_by_role("status")).to_have_text("No taxa match.")
    expect(volcano).to_contain_text("None of the taxa that the table now lists")


def test_a_click_on_the_tree_picks_the_taxon_in_a_sandboxed_frame(show, four):
    result = four["cat"]
    reader = show(result, sandboxed=True)
    section = reader.section("cat")
    tree = section.get_by_label("ΔR² across the taxonomy")
    nodes = {node["taxon"]: node for node in reader.drawn(tree, "symbol")}
    tested = result.taxa[result.taxa["p"].notna()]
    assert {taxon: node["value"] for taxon, node in nodes.items()} == tested["delta_r2"].to_dict()
    numbered = {taxon for taxon, node in nodes.items() if node["number"]}
    assert numbered == set(tested.index[tested["detected"]])

    weakest = tested["p"].idxmax()
    tree.locator(".role-mark.mark-symbol > *").nth(list(nodes).index(weakest)).click()
    name = tested["name"][weakest][3:]
    expect(section.locator("tr.chosen")).to_contain_text(name)
    expect(section.locator(".chosen-taxon")).to_contain_text(f"Without {name}")
    tests = read_tsv(reader.download(section.locator("[data-download=community]"), "TSV"))
    pd.testing.assert_frame_equal(tests, result.community)
    reader.frame.get_by_role("link", name="Methods").click()
    expect(reader.section("methods")).to_be_in_viewport()


def test_verdicts_stand_side_by_side_and_everything_fits_a_phone(show, four):
    reader = show(list(four.values()), width=380)
    section = reader.section("comparison")
    table = read_tsv(reader.download(section.locator(".table"), "TSV"))
    for test in ("ldm", "cat", "conditional"):
        q = four[test].taxa["q"].reindex(table.index)
        np.testing.assert_array_equal(table[f"{test}_q"], q)
    detections = table.filter(like="detected").eq(True).sum(axis=1)
    detections = detections[table["rank"] != "feature"]  # some have the reads of their genus
    assert detections.is_monotonic_decreasing and section.locator(".verdict.detected").count()
    by_all = (detections == 3).sum()
    section.get_by_label("Verdict").select_option(f"Detected by all ({by_all})")
    expect(section.get_by_role("status")).to_contain_text(f"of {by_all} taxa that match")

    assert reader.page.evaluate("document.documentElement.scrollWidth") == 380
    charts = reader.page.locator(".chart")
    overflow = charts.evaluate_all(
        "all => all.map(e => e.querySelector('svg').getAttribute('width') - e.clientWidth)"
    )
    assert len(overflow) > 15 and max(overflow) < 12
    assert "…" not in "".join(charts.all_text_contents())


def test_taxa_without_plots_of_their_own(show, run):
    result = run("cat", outcome="centre", ranks=["genus", "feature"], draws=50, min_prevalence=17)
    taxa = result.taxa
    twin = taxa.index[(taxa["same_as"] != "") & taxa["p"].notna()][0]
    stored = {name: result.plots[name] for name in ("abundances", "ordinations_without")}
    kept = {
        name: {key: each[key] for key in [taxa["same_as"][twin]]} for name, each in stored.items()
    }
    reader = show(replace(result, plots=result.plots | kept))
    section = reader.section("cat")

    chosen = reader.pick(section, twin)
    expect(chosen).to_contain_text("has the same reads as")
    expect(chosen.locator("svg")).to_have_count(2)
    chosen = reader.pick(section, "ASV01")
    expect(chosen).to_contain_text("has no ordination")
    expect(chosen).to_contain_text("has no abundance plot")
    section.get_by_label("Verdict").select_option("Not tested")
    expect(reader.pick(section, "")).to_contain_text("Not tested: seen in fewer than 17 samples")


def test_extreme_hazard_ratios_stay_on_the_axis(show, survival):
    taxa = survival.taxa.copy()
    first, second = taxa["p"].nsmallest(2).index
    columns = ["hazard_ratio", "hazard_ratio_low", "hazard_ratio_high"]
    taxa.loc[[first, second], columns] = [[1e40, 1e-304, 1e304], [np.nan] * 3]
    reader = show(replace(survival, taxa=taxa))
    section = reader.section("ldm")
    forest = section.get_by_label("Hazard ratio per SD of the top taxa")
    points = {point["taxon"]: point for point in reader.drawn(forest, "symbol")}
    assert (points[first]["low"], points[first]["high"]) == (1 / 20, 20)
    assert second not in points
    expect(forest).to_contain_text("runs off the axis")
    assert reader.column(section, "Hazard ratio per SD")[0] == "1.00\N{MULTIPLICATION SIGN}10⁴⁰"


def test_the_effect_and_its_direction_stay_in_view(show, survival):
    reader = show(survival, plots=False)
    section = reader.section("ldm")
    for width in (390, 834, 1024, 1280):
        reader.resize(width)
        row = section.locator(".rows tbody tr").first.inner_text()
        top = survival.taxa.loc[re.search(r"ASV\d+", row)[0]]
        assert all(number(each) in row for each in top.filter(like="hazard_ratio")), width
        assert re.search("(higher|lower) hazard", row), width
        assert reader.overflow() == 0, width


def test_the_plots_and_the_panel_follow_a_search_that_ignores_punctuation(show, run, study):
    names = {"ASV07": "Escherichia.Shigella", "ASV08": "Ruminococcaceae_UCG.013"}
    result = run("ldm", table=study.table.rename(columns=names), taxonomy=None, outcome="response")
    reader = show(result)
    section = reader.section("ldm")
    for query, name in zip(["escherichia-shigella", "UCG-013"], names.values(), strict=True):
        section.get_by_role("searchbox").fill(query)
        expect(section.locator(".chosen-taxon h3")).to_contain_text(name)
        for plot in ("of the top taxa", "Effect against significance"):
            expect(section.get_by_label(plot).locator("svg")).to_contain_text(
                f"Filtered: “{query}”"
            )
    section.get_by_role("searchbox").fill("nothing of the kind")
    expect(section.locator(".chosen-taxon")).to_have_count(0)


def test_a_rival_has_its_taxonomy_and_can_be_searched_for(show, four, study):
    result = four["conditional"]
    feature = next(iter(result.plots["rivals"]))
    taxon = result.taxa["p"].idxmin()
    taxa = result.taxa.assign(rivals=np.where(result.taxa.index == taxon, feature, ""))
    reader = show(replace(result, taxa=taxa), plots=False)
    section = reader.section("conditional")
    genus = study.taxonomy[feature].rpartition("g__")[2]
    expect(reader.pick(section, feature)).to_contain_text(f"one by one for {genus} · {feature}.")
    expect(section.get_by_role("status")).to_contain_text("of 1 taxa adjusted for it")


def test_the_forest_draws_discoveries_first_and_a_saved_plot_explains_itself(show, run):
    result = run("ldm", outcome="tumor_change", ranks=["all", "feature"], fdr=0.95)
    found = result.taxa.query("detected and same_as == ''")
    assert 40 < len(found) < result.taxa["detected"].sum()
    reader = show(result)
    section = reader.section("ldm")
    forest, volcano = map(section.get_by_label, ("of the top taxa", "against significance"))

    def saved(figure):
        return " ".join(ElementTree.parse(reader.download(figure, "SVG")).getroot().itertext())

    assert f"The top 40 of {len(found)} discoveries" in saved(forest)
    forest.get_by_label("Taxa to draw").select_option(index=1 + (len(found) > 100))
    reader.settle()
    drawn = [point["hypothesis"] for point in reader.drawn(forest, "symbol")]
    assert sorted(drawn) == sorted(found.index)
    for figure in (forest, volcano):
        assert "Detected: lower tumor_change Detected: higher tumor_change" in saved(figure)


def test_side_by_side_lists_each_tests_discoveries_and_keeps_the_untested_apart(show, run):
    common = {"outcome": "tumor_change", "taxonomy": None, "fdr": 0.25, "min_prevalence": 17}
    ldm, cat = run("ldm", **common), run("cat", **common)
    reader = show([ldm, cat], plots=False)
    section = reader.section("comparison")
    by_any, tested = ldm.taxa["detected"] | cat.taxa["detected"], ldm.taxa["p"].notna()
    for choice, expected in {
        "Detected by CAT": cat.taxa["detected"],
        "Detected by any test": by_any,
        "Tested, and detected by none": tested & ~by_any,
        "Not tested": ~tested,
    }.items():
        section.get_by_label("Verdict").select_option(f"{choice} ({expected.sum()})")
        table = read_tsv(reader.download(section.locator(".table"), "TSV"))
        assert set(table.index) == set(expected.index[expected]) != set()
    assert {"label", "direction", "cat_ci_low", "cat_ci_high"} <= set(table)


def test_an_ordination_can_be_coloured_by_a_covariate_or_stratum(show, run, study):
    reader = show(run("community", outcome="response", covariates=["age"], strata="centre"))
    figure, metadata = reader.section("community").get_by_label("Ordination"), study.metadata
    for name, groups in {
        "centre": metadata["centre"].astype("category").cat.codes,
        "age": metadata["age"] > metadata["age"].median(),
    }.items():
        figure.get_by_label("Colour by").select_option(name)
        reader.settle()
        points = reader.drawn(figure, "symbol")[: len(metadata)]
        drawn = {point["tip"].partition("\n")[0]: point["group"] for point in points}
        assert drawn == groups.to_dict()


def test_the_tree_of_a_table_whose_features_have_the_ids_of_their_lineages(show, run, study):
    collapsed = study.table.T.groupby(study.taxonomy).sum().T
    given = {"table": collapsed, "taxonomy": collapsed.columns.to_series(), "ranks": ["feature"]}
    result = run("cat", **given, outcome="response", draws=20)
    assert set(result.taxa.index) <= set(result.lineages.index)
    reader = show(result)
    nodes = reader.drawn(reader.section("cat").get_by_label("across the taxonomy"), "symbol")
    assert {node["taxon"] for node in nodes} == set(result.taxa["p"].dropna().index)
