"""The sentences that open the page: what each test found."""

from typing import NamedTuple

import pandas as pd

from q2_condassoc.errors import counted, series
from q2_condassoc.reporting.analyses import Entry
from q2_condassoc.reporting.community import caution
from q2_condassoc.reporting.directions import Directions
from q2_condassoc.reporting.words import SIGNIFICANT, with_aside
from q2_condassoc.results import Result
from q2_condassoc.results.wording import number, p_value, percent

MOST_NAMED = 3
MOST_CONSIDERED = 50
NEARLY = 0.8  # a lineage with this share of the effect of one that holds it is named in its place


class Answer(NamedTuple):
    found: bool
    headline: str
    details: list[str]


def answer(entry: Entry) -> Answer:
    result = entry.result
    if result.skipped:
        return Answer(False, "This test was skipped.", [result.skipped])
    if result.taxa.empty:
        return _community_answer(result)
    found, headline, details = _taxa_answer(entry)
    if found:
        details.append(entry.of_taxa["caveat"])
    details.append(_too_few_resamples(entry.taxa))
    if len(result.community):
        details.append(f"The community as a whole: {_community_test(result)[1]}.")
    return Answer(found, headline, list(filter(None, details)))


def _community_test(result: Result) -> tuple[bool, str]:
    p = result.community["p"][result.community["headline"]].iloc[0]
    return bool(p <= SIGNIFICANT), f"{result.description['community']['name']}, p = {p_value(p)}"


def _community_answer(result: Result) -> Answer:
    found, test = _community_test(result)
    claim = "The community is" if found else "There is no clear evidence that the community is"
    details, table = [result.description["community"]["basis"]], result.community
    if "r2" in table:
        low, high = (f"{number(100 * r2, 2)}%" for r2 in table["r2"].agg(["min", "max"]))
        share = low if low == high else f"{low} to {high}"
        units = "clusters" if result.details["averaged"] else "samples"
        adjusted = any(result.parameters[name] for name in ("covariates", "strata"))
        adjusted |= bool(result.parameters["cluster"]) and units == "samples"
        left = " that is left after adjustment" * adjusted
        tested = "interaction" if result.parameters.get("interaction") else "outcome"
        details.append(f"The {tested} explains {share} of the variation between {units}{left}.")
    details.append(caution(result))
    subject = result.details["outcome"]["subject"]
    return Answer(
        found, f"{claim} associated with {subject} ({test}).", list(filter(None, details))
    )


def _taxa_answer(entry: Entry) -> Answer:
    taxa, fdr = entry.taxa, percent(entry.result.parameters["fdr"])
    tested = taxa[taxa["p"].notna() & taxa["stands_for_it"]]
    if tested.empty:
        return Answer(False, "No taxon could be tested.", [])
    found, among = tested[tested["detected"]], counted(len(tested), "tested taxon", "tested taxa")
    if found.empty:
        return Answer(
            False,
            f"No taxon was detected among {among}, at a false discovery rate of {fdr}.",
            [f"The top taxa, which are not discoveries: {_named(tested[:MOST_NAMED], entry)}."],
        )
    finding = entry.of_taxa["finding"][len(found) > 1]
    details = []
    if len(found) <= MOST_NAMED:
        given = f", {entry.of_taxa['given']}" if entry.of_taxa["given"] else ""
        details.append(f"Detected{given}: {_named(found, entry)}.")
    else:
        details.append(Directions(entry.result, entry.of_taxa).tally(found["side"].tolist()))
        details.append(f"Among the strongest: {_named(_leading(found, entry), entry)}.")
    details.append(_heterogeneity(found, entry.result))
    if (rows := int(taxa["detected"].sum())) > len(found):
        details.append(f"Taxa with the same reads count once; the result lists {rows:,}.")
    headline = f"{len(found):,} of {among} {finding}, at a false discovery rate of {fdr}."
    return Answer(True, headline, details)


def _too_few_resamples(taxa: pd.DataFrame) -> str:
    """Where it may be the number of resamples, and not the data, that leaves a taxon undetected."""
    if "resamples" not in taxa:
        return ""
    at_floor = taxa["p"] * (taxa["resamples"] + 1) < 1.5
    missed = taxa[at_floor & taxa["stands_for_it"] & ~taxa["detected"]]
    if missed.empty:
        return ""
    has, it = ("has", "it") if len(missed) == 1 else ("have", "them")
    return (
        f"{series(missed['label'], MOST_NAMED)} {has} the smallest p-value that "
        f"{counted(int(missed['resamples'].max()), 'resample')} can give, so a run with more "
        f"might detect {it}."
    )


def _heterogeneity(found: pd.DataFrame, result: Result) -> str:
    """Only where the strata disagree on some discovery."""
    if "heterogeneity_p" not in found or not (n := (found["heterogeneity_p"] <= SIGNIFICANT).sum()):
        return ""
    which = "Its effect" if len(found) == 1 else f"For {n:,} of the {len(found):,}, the effect"
    return f"{which} seems to differ with {result.parameters['strata']} (p ≤ {SIGNIFICANT})."


def _leading(found: pd.DataFrame, entry: Entry) -> pd.DataFrame:
    """A few discoveries to name: lineages before features, none within another, on both sides."""
    found = found.sort_values("rank", key=lambda rank: rank == "feature", kind="stable")
    paths = {key: {key, *entry.labels.above(above)} for key, above in found["lineage"].items()}
    sizes = found["effect_size"].to_dict()
    outdone = {
        above
        for key in found.index[found["rank"] != "feature"]
        for above in paths[key] - {key}
        if above in sizes and sizes[key] >= NEARLY * sizes[above]
    }
    apart: list[str] = []
    for key in found.index[~found.index.isin(outdone)]:
        if len(apart) == MOST_CONSIDERED:
            break
        if all(other not in paths[key] and key not in paths[other] for other in apart):
            apart.append(key)
    found = found.loc[apart]
    first_of_side = ~found["side"].duplicated() & (found["side"] >= 0)
    chosen = first_of_side.sort_values(ascending=False, kind="stable").index[:MOST_NAMED]
    return found[found.index.isin(chosen)]


def _named(taxa: pd.DataFrame, entry: Entry) -> str:
    effect, names = entry.of_taxa["effect"], []
    for taxon in taxa.to_dict("records"):
        size = f"{effect['name']} {number(taxon[effect['column']], 2)}"
        says_rank = taxon["rank"] == "feature" or taxon["label"].endswith(f" {taxon['rank']}")
        facts = [
            "" if says_rank else taxon["rank"],
            taxon["direction_in_words"].removesuffix(f", {entry.of_taxa['given']}"),
            size if entry.of_taxa["by_effect"] else "",
            "" if taxon["detected"] else f"q = {p_value(taxon['q'])}",
        ]
        names.append(with_aside(taxon["label"], ", ".join(filter(None, facts))))
    return series(names)
