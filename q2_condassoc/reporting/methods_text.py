"""Methods paragraphs that can go into a paper: what was run, with which parameters."""

from typing import NamedTuple

from q2_condassoc.errors import counted
from q2_condassoc.reporting import words
from q2_condassoc.reporting.analyses import Analysis, used_samples
from q2_condassoc.reporting.answers import adjustment
from q2_condassoc.reporting.references import cite, cited_in
from q2_condassoc.reporting.words import is_survival, series
from q2_condassoc.results import Result


class Methods(NamedTuple):
    paragraphs: list[tuple[str, str]]  # a heading, and its text
    references: list[str]


def methods_of(analysis: Analysis) -> Methods:
    """What all results have in common comes first, and once."""
    studies = [_study(entry.result) for entry in analysis.ran]
    common = [sentence for sentence in studies[0] if all(sentence in each for each in studies)]
    paragraphs = [("Data", " ".join(common))] if common else []
    describe = {"community": _community, "ldm": _ldm, "cat": _cat, "conditional": _conditional}
    for entry, study in zip(analysis.ran, studies, strict=True):
        own = [sentence for sentence in study if sentence not in common]
        paragraphs.append((entry.title, " ".join(describe[entry.result.test](entry.result) + own)))
    return Methods(paragraphs, cited_in(" ".join(text for _, text in paragraphs)))


def _study(result: Result) -> list[str]:
    parameters, details = result.parameters, result.details
    reasons = result.samples["reason"][~result.samples["used"]].value_counts()
    left_out = series(f"{count:,} ({reason})" for reason, count in reasons.items())
    sentences = [
        f"Analyses used q2-condassoc {result.software}, with the random seed {parameters['seed']}.",
        f"We analysed {counted(len(used_samples(result)), 'sample')}"
        + (f", after leaving out {left_out}." if left_out else "."),
    ]
    if is_survival(result):
        value = parameters["event_value"]
        event = f"{parameters['event']} = {value}" if value else parameters["event"]
        sentences.append(
            f"The outcome was right-censored survival (time: {parameters['time']}; event: "
            f"{event}). It was represented by the residuals of a Cox model without the "
            f"microbiome, {adjustment(result)}, and with Efron's method for ties."
        )
    else:
        kind, name = details["outcome_kind"], parameters["outcome"]
        sentences.append(f"We tested the {kind} outcome {name}, {adjustment(result)}.")
    if parameters["strata"]:
        sentences.append(f"The analysis was stratified by {parameters['strata']}.")
    if details["averaged"]:
        sentences.append(
            f"Samples were averaged within the {details['units']:,} clusters of "
            f"{parameters['cluster']}, and the clusters were the units of analysis."
        )
    elif parameters["cluster"]:
        sentences.append(f"Samples were compared only within clusters of {parameters['cluster']}.")
    return sentences


def _community(result: Result) -> list[str]:
    method, survival = words.community_method(result), is_survival(result)
    on = f"on {words.metrics_of(result)} distances"
    if survival:
        permuted = f"permutations of martingale and deviance residuals {cite('hu2022survival')}"
    else:
        permuted = f"permutations {cite('hu2020ldm')}"
    test = {
        "PERMANOVA": f"{cite('anderson2001permanova')} {on}, with Freedman-Lane {permuted}",
        "MiRKAT": f"{cite('zhao2015mirkat')} {on}",
        "MiRKAT-S": f"{cite('plantinga2017mirkats')} {on}",
        "OMiSA": f"{cite('koh2018omisa')} {on} and on four powers of the relative abundances",
    }[method]
    combined = " and combined the tests by their smallest p-value" * (len(result.community) > 1)
    return [
        f"The community was tested by {method} {test}.",
        f"We used {_community_permutations(result)}{combined}.",
    ]


def _ldm(result: Result) -> list[str]:
    parameters, survival = result.parameters, is_survival(result)
    scales = [words.SCALES[scale] for scale in parameters["scales"]]
    residuals = f", against {series(parameters['residuals'])} residuals" if survival else ""
    papers = cite("hu2020ldm", "hu2022survival") if survival else cite("hu2020ldm")
    sentences = [
        f"{_scope(result)} with the linear decomposition model {papers}, on the {series(scales)} "
        f"scale{'s' * (len(scales) > 1)}{residuals}."
    ]
    if "presence" in parameters["scales"] and (depth := result.details["rarefaction_depth"]):
        sentences.append(f"Presence was averaged over all rarefactions to {depth:,.0f} reads.")
    if len(scales) > 1 or len(parameters["residuals"]) > 1:
        sentences.append("These tests were combined by their smallest p-value.")
    sentences += [
        f"P-values came from {_resamples(result, 'permutations')} per taxon, and from "
        f"{_community_permutations(result)} for the community.",
        _multiplicity(result, f"within each rank {cite('benjamini1995fdr', 'sandve2011fdr')}"),
    ]
    if survival:
        sentences.append(
            "Hazard ratios, per standard deviation of arcsine-root relative abundance, came from "
            f"Firth-penalised Cox models {cite('heinze2001firth')}, with 95% Wald intervals. "
            "They were not used to select taxa."
        )
    return sentences


def _cat(result: Result) -> list[str]:
    parameters = result.parameters
    largest = ", the largest over the metrics" * (len(parameters["metrics"]) > 1)
    if parameters["resampling"] == "permutation":
        p_values = f"P-values came from {_resamples(result, 'shuffles')} of each taxon's "
        p_values += "relative abundance among the samples, and 95% intervals from the bootstrap."
    else:
        p_values = f"P-values and 95% percentile intervals came from {_resamples(result, 'draws')} "
        p_values += "of the bootstrap per taxon, and a draw with no drop counted against the taxon."
    residual = " for the martingale residual" if is_survival(result) else ""
    return [
        f"{_scope(result)} with the conditional association test, CAT {cite('shi2023cat')}.",
        f"Each was left out in turn, {words.metrics_of(result)} distances were computed afresh, "
        f"and we took the drop in the {words.community_method(result)} R²{residual}{largest}.",
        p_values,
        _multiplicity(result, f"over the distinct taxa {cite('benjamini1995fdr')}"),
        *_community(result),
    ]


def _conditional(result: Result) -> list[str]:
    return [
        f"{_scope(result)} with the conditional test of q2-condassoc, an approximate method of "
        "that software's own.",
        "For each taxon, the outcome was fitted in a linear mixed model on the rest of the "
        f"community: a random effect from its {words.metrics_of(result)} distances and its "
        "abundances, and fixed effects for single taxa that were chosen stepwise.",
        "The taxon's partial correlation with the outcome was tested on the arcsine-root, log and "
        "presence scales, and these tests were combined by Simes's rule.",
        _multiplicity(result, f"over the distinct taxa {cite('benjamini1995fdr')}"),
    ]


def _scope(result: Result) -> str:
    parameters, tested = result.parameters, result.taxa[result.taxa["p"].notna()]
    taxa = counted(len(tested), "taxon", "taxa")
    if named := parameters.get("taxa"):
        together = " as one unit" if parameters.get("together") else ""
        return f"We tested {series(named, 20)}{together}"
    ranks = list(dict.fromkeys(result.taxa["rank"]))
    seen = f"seen in at least {counted(parameters['min_prevalence'], 'sample')}"
    return f"We tested {taxa} {seen}, at the {series(ranks)} level{'s' * (len(ranks) > 1)},"


def _resamples(result: Result, noun: str) -> str:
    counts = result.taxa["resamples"][result.taxa["p"].notna()].tolist() or [0]
    least, most = min(counts), max(counts)
    return f"{least:,} {noun}" if least == most else f"{least:,} to {most:,} {noun}"


def _community_permutations(result: Result) -> str:
    return counted(int(result.community["permutations"].max()), "permutation")


def _multiplicity(result: Result, family: str) -> str:
    level = words.percent(result.parameters["fdr"])
    return f"Taxa were detected at a false discovery rate of {level}, with q-values taken {family}."
