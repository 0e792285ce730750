"""The sentences that open the page: what was tested, and what was found."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from q2_condassoc.errors import counted
from q2_condassoc.reporting import words
from q2_condassoc.reporting.analyses import Analysis, Entry, used_samples
from q2_condassoc.reporting.words import is_survival, p_value, series
from q2_condassoc.results import Result

MOST_NAMED = 3
CAVEATS = {
    "cat": "A taxon that only tracks a driver can pass this test.",
    "conditional": "This test is this project's own, and is approximate.",
}
# What one taxon does, and what several do, when a test detects them.
FINDINGS = {
    "ldm": ("is associated with {}", "are associated with {}"),
    "cat": ("carries the community's signal", "carry the community's signal"),
    "conditional": ("adds something of its own", "add something of their own"),
}


class Answer(NamedTuple):
    found: bool
    headline: str
    details: list[str]


def shared_design(analysis: Analysis) -> str:
    """What was tested, if that is the same in every result."""
    designs = {design(entry.result) for entry in analysis.ran}
    return designs.pop() if len(designs) == 1 else ""


def design(result: Result) -> str:
    parameters, used = result.parameters, used_samples(result)
    samples = counted(len(used), "sample")
    if len(used) < len(result.samples):
        samples = f"{len(used):,} of {counted(len(result.samples), 'sample')}"
    if result.details["averaged"]:
        samples += (
            f", averaged into {result.details['units']:,} clusters by {parameters['cluster']}"
        )
    clauses = [f"The microbiome was tested against {_outcome(result)} in {samples}"]
    if parameters["cluster"] and not result.details["averaged"]:
        clauses.append(f"within clusters of {parameters['cluster']}")
    if parameters["strata"]:
        clauses.append(f"within strata of {parameters['strata']}")
    clauses.append(adjustment(result))
    return ", ".join(clauses) + "."


def adjustment(result: Result) -> str:
    covariates = result.parameters["covariates"]
    return f"adjusting for {series(covariates)}" if covariates else "with no covariates"


def _outcome(result: Result) -> str:
    used, name = used_samples(result), result.parameters["outcome"]
    if is_survival(result):
        events = int(used["event"].sum())
        return f"survival ({counted(events, 'event')}, {len(used) - events:,} censored)"
    if levels := result.details["levels"]:
        sizes = used["outcome"].value_counts()
        shown = "; ".join(f"{level}: {sizes[level]:,}" for level in levels)
        return f"{name} ({shown if len(levels) <= 6 else counted(len(levels), 'group')})"
    low, high = (words.number(value) for value in used["outcome"].agg(["min", "max"]))
    return f"{name} (from {low} to {high})"


def answer(entry: Entry) -> Answer:
    result = entry.result
    if result.skipped:
        return Answer(False, "This test was skipped.", [result.skipped])
    if result.taxa.empty:
        return _community_answer(result)
    found, headline, details = _taxa_answer(entry)
    if len(result.community):
        details.append(f"The community as a whole: {_community_test(result)[1]}.")
    if found and result.test in CAVEATS:
        details.append(CAVEATS[result.test])
    return Answer(found, headline, details)


def agreement(analysis: Analysis) -> str:
    """How many taxa each set of tests detects, the largest set first."""
    detected_by: dict[str, list[str]] = {}
    for entry in analysis.compared:
        for taxon in entry.taxa.index[entry.taxa["detected"].to_numpy()]:
            detected_by.setdefault(taxon, []).append(entry.title)
    counts = Counter(map(tuple, detected_by.values()))
    parts = [
        f"{series(tests)}{' alone' * (len(tests) == 1)}: {counted(count, 'taxon', 'taxa')}"
        for tests, count in sorted(counts.items(), key=lambda item: (-len(item[0]), -item[1]))
    ]
    if not parts:
        return "No test detects any taxon. These are the top taxa, which are not discoveries."
    return f"Detected by {'. By '.join(parts)}."


def _community_test(result: Result) -> tuple[bool, str]:
    p = result.community["p"][result.community["headline"]].iloc[0]
    return bool(p <= words.SIGNIFICANT), f"{words.community_method(result)}, p = {p_value(p)}"


def _community_answer(result: Result) -> Answer:
    found, test = _community_test(result)
    claim = "The community is" if found else "There is no clear evidence that the community is"
    several, table = len(result.plots["ordinations"]) > 1, result.community
    details = [f"{'Distances, combined' if several else 'Distance'}: {_distances(result)}."]
    if "r2" in table:
        low, high = (f"{words.number(100 * r2, 2)}%" for r2 in table["r2"].agg(["min", "max"]))
        share = low if low == high else f"{low} to {high}"
        units = "clusters" if result.details["averaged"] else "samples"
        adjusted = any(result.parameters[name] for name in ("covariates", "strata"))
        adjusted |= bool(result.parameters["cluster"]) and units == "samples"
        left = " that is left after adjustment" * adjusted
        details.append(f"The outcome explains {share} of the variation between {units}{left}.")
    return Answer(found, f"{claim} associated with {_subject(result)} ({test}).", details)


def _distances(result: Result) -> str:
    omisa = result.parameters["method"] == "omisa"
    return words.metrics_of(result) + (", with four kernels of abundances" if omisa else "")


def _subject(result: Result) -> str:
    return "survival" if is_survival(result) else result.parameters["outcome"]


def _taxa_answer(entry: Entry) -> Answer:
    result = entry.result
    tested = entry.taxa[entry.taxa["p"].notna()]
    if tested.empty:
        return Answer(False, "No taxon could be tested.", [])
    n_found, level = int(tested["detected"].sum()), words.percent(result.parameters["fdr"])
    among = counted(len(tested), "tested taxon", "tested taxa")
    if not n_found:
        top = _named(tested[tested["same_as"] == ""].head(3), result, with_q=True)
        return Answer(
            False,
            f"No taxon was detected among {among}, at a false discovery rate of {level}.",
            [f"The top taxa, which are not discoveries: {top}."],
        )
    finding = FINDINGS[result.test][n_found > 1].format(_subject(result))
    specific = tested[tested["most_specific"]]
    lead = "The most specific" if len(specific) < n_found else "Detected"
    details = [f"{lead}: {_named(specific, result)}."]
    if not tested["most_specific"].iloc[0]:
        details.insert(0, f"The strongest: {_named(tested.head(1), result)}.")
    headline = f"{n_found:,} of {among} {finding}, at a false discovery rate of {level}."
    return Answer(True, headline, details)


def _named(taxa: pd.DataFrame, result: Result, with_q: bool = False) -> str:
    names = []
    for _, taxon in taxa.head(MOST_NAMED).iterrows():
        facts = [
            "" if taxon["rank"] == "feature" else taxon["rank"],
            _effect(taxon, result),
            f"q = {p_value(taxon['q'])}" if with_q else "",
        ]
        aside = ", ".join(filter(None, facts))
        names.append(f"{taxon['label']} ({aside})" if aside else taxon["label"])
    return series([*names, *taxa["label"].iloc[MOST_NAMED:]], MOST_NAMED)


def _effect(taxon: pd.Series, result: Result) -> str:
    if result.test == "cat":
        return f"ΔR² {words.number(taxon['delta_r2'], 2)}"
    return direction(result, taxon["direction"], taxon.get("higher_in", ""))


def direction(result: Result, sign: int, higher_in: str = "") -> str:
    """What goes with more of a taxon."""
    levels = result.details["levels"]
    if higher_in or (sign and levels):
        return f"higher in {higher_in or levels[int(sign > 0)]}"
    if not sign:
        return ""
    noun = "hazard" if is_survival(result) else result.parameters["outcome"]
    return f"{'higher' if sign > 0 else 'lower'} {noun}"
