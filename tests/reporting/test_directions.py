"""A taxon has one direction, and only where there is evidence for it."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from q2_condassoc.reporting.analyses import arrange

RATIOS = ["hazard_ratio", "hazard_ratio_low", "hazard_ratio_high"]
ON_ITS_SCALE = ["scale_effect", "scale_effect_low", "scale_effect_high"]


def words_of(result):
    return arrange([result])[0].entries[0].taxa["direction_in_words"]


def with_taxon(result, taxon, **values):
    taxa = result.taxa.copy()
    taxa.loc[taxon, list(values)] = list(values.values())
    return replace(result, taxa=taxa)


def test_only_discoveries_have_a_direction(four, survival):
    for result in (four["ldm"], four["cat"], four["conditional"], survival):
        words, detected = words_of(result), result.taxa["detected"]
        assert set(words[~detected]) == {""} and words[detected].any()
    assert all(
        each.endswith(", given the other taxa")
        for each in set(words_of(four["conditional"])) - {""}
    )


@pytest.mark.parametrize(
    ("ratios", "words"),
    [((2, 1.1, 3), "higher hazard"), ((0.5, 0.2, 0.9), "lower hazard"), ((1.01, 0.9, 1.1), "")],
)
def test_an_interval_that_holds_no_effect_gives_none(survival, ratios, words):
    values = dict(zip(RATIOS, ratios, strict=True))
    result = with_taxon(survival, "ASV01", detected=True, scale="arcsine", **values)
    assert words_of(result)["ASV01"] == words


def test_an_adjusted_sign_against_the_highest_group_is_spelled_out(run):
    result = run("ldm", outcome="response")
    values = {"detected": True, "scale": "arcsine", "effect": -0.4, "higher_in": "responder"}
    values |= {"log2_fold_change_low": -1, "log2_fold_change_high": 1}
    words = words_of(with_taxon(result, "ASV01", **values))["ASV01"]
    assert words == "higher in responder, but goes with non-responder here"


def test_a_fold_change_that_is_clearly_against_its_scale_leaves_no_direction(four):
    values = {
        "detected": True,
        "scale": "presence",
        "scale_effect": 0.4,
        "log2_fold_change_low": -3,
    }
    for high, words in [(0.1, "higher tumor_change"), (-0.1, "")]:
        result = with_taxon(four["ldm"], "ASV01", **values, log2_fold_change_high=high)
        assert words_of(result)["ASV01"].removeprefix("goes with ") == words


def test_a_taxon_found_by_presence_shows_that_effect_and_those_curves(show, survival):
    taxon = survival.taxa["prevalence"].between(35, 50).idxmax()
    values = dict(zip(RATIOS + ON_ITS_SCALE, (1.05, 0.8, 1.3, 0.3, 0.2, 0.6), strict=True))
    reader = show(with_taxon(survival, taxon, detected=True, scale="presence", **values))
    section = reader.section("ldm")
    chosen = reader.pick(section, taxon)
    expect(chosen).to_contain_text(
        "Found on the presence scale. "
        "Hazard ratio, present against absent: 0.300 (95% interval 0.200 to 0.600)."
    )
    expect(chosen.locator("h3")).to_contain_text("lower hazard")
    expect(chosen.get_by_label("Kaplan-Meier curves")).to_contain_text("Absent: no reads")
    expect(section.get_by_label("of the top taxa")).to_contain_text(f"{taxon} †")


def test_side_by_side_does_not_pass_off_presence_as_per_sd(show, survival):
    taxon = survival.taxa["p"].idxmin()
    found = with_taxon(survival, taxon, detected=True, scale="presence", scale_effect=0.3)
    section = show([found, survival], plots=False).section("comparison")
    section.get_by_role("searchbox").fill(taxon)
    expect(section.locator(".rows tbody")).to_contain_text("(0.300, present against absent)")


def test_side_by_side_names_the_highest_group_once(show, run):
    common = {"outcome": "centre", "ranks": ["genus"], "fdr": 0.99}
    ldm, conditional = run("ldm", **common), run("conditional", **common)
    reader = show(
        [ldm, replace(conditional, taxa=conditional.taxa.assign(detected=ldm.taxa["detected"]))],
        plots=False,
    )
    section = reader.section("comparison")
    highest = ldm.taxa.set_index(ldm.taxa["name"].str[3:]).query("detected")["higher_in"]
    names = reader.column(section, "Taxon")[: len(highest)]
    assert names and reader.column(section, "Direction")[: len(names)] == [
        f"higher in {highest[name]}" for name in names
    ]
    assert section.locator("tbody tr").first.inner_text().count("higher in") == 1
    assert section.locator(".chosen-taxon").inner_text().count("higher in") == 1
