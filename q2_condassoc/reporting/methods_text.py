"""Methods paragraphs that can go into a paper: the steps that each run recorded, then its test."""

from typing import NamedTuple

from q2_condassoc.errors import counted
from q2_condassoc.reporting.analyses import Analysis
from q2_condassoc.reporting.references import cited_in, with_citations
from q2_condassoc.results import Result


class Methods(NamedTuple):
    paragraphs: list[tuple[str, str]]  # a heading, and its text
    references: list[str]


def methods_of(analysis: Analysis) -> Methods:
    """The steps that all results have in common come first, and once."""
    steps = [_steps(entry.result, entry.description["methods"]) for entry in analysis.ran]
    common = [sentence for sentence in steps[0] if all(sentence in each for each in steps)]
    paragraphs = [("Data", " ".join(common))] if common else []
    for entry, taken in zip(analysis.ran, steps, strict=True):
        own = [sentence for sentence in taken if sentence not in common]
        paragraphs.append((entry.title, " ".join(own + entry.description["methods"])))
    return Methods(
        [(heading, with_citations(text)) for heading, text in paragraphs],
        cited_in(" ".join(text for _, text in paragraphs)),
    )


def _steps(result: Result, described: list[str]) -> list[str]:
    """Those that the test's own description has not put in their place."""
    seed = result.parameters["seed"]
    return [
        f"Analyses used q2-condassoc {result.software}, with the random seed {seed}.",
        *(step for step in result.steps if step not in described),
        f"We analysed {_size(result)}.",
    ]


def _size(result: Result) -> str:
    samples = counted(int(result.samples["used"].sum()), "sample")
    if survival := result.details.get("survival"):
        subjects, events = counted(survival["subjects"], "subject"), survival["causes"][0]["events"]
        return f"{samples} from {subjects}, of whom {events:,} had the event"
    cluster = result.parameters["cluster"]
    if members := result.plots.get("columns", {}).get(cluster):
        return f"{samples} from {counted(len(set(members)), 'cluster')} of {cluster}"
    return samples
