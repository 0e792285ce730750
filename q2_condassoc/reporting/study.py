"""The sentences on how the study was read: its samples, columns, design and model."""

from typing import NamedTuple

import pandas as pd

from q2_condassoc.errors import counted, series
from q2_condassoc.reporting.analyses import Analysis
from q2_condassoc.reporting.community import caution
from q2_condassoc.results import Result

MOST_GROUPS = 6


class Column(NamedTuple):
    name: str
    role: str
    read_as: str


def notes(analysis: Analysis) -> dict[str, list[str]]:
    return analysis.once_each(
        # The caution is a part of its test's answer.
        lambda result: [note for note in result.notes if note != caution(result)]
    )


def limits(analysis: Analysis) -> dict[str, list[str]]:
    return analysis.once_each(lambda result: [result.details["limit"]])


def columns(analysis: Analysis) -> dict[Column, list[str]]:
    return analysis.once_each(
        lambda result: [
            Column(*map(each.get, Column._fields)) for each in result.details["columns"]
        ]
    )


def handling(analysis: Analysis, detail: str) -> dict[str, list[str]]:
    return analysis.once_each(lambda result: [result.details[detail]])


def shared_design(analysis: Analysis) -> str:
    """What was tested, if that is the same in every result."""
    designs = {design(entry.result) for entry in analysis.ran}
    return designs.pop() if len(designs) == 1 else ""


def design(result: Result) -> str:
    parameters, used = result.parameters, int(result.samples["used"].sum())
    samples = counted(len(result.samples), "sample")
    if used < len(result.samples):
        samples = f"{used:,} of {samples}"
    covariates, strata = parameters["covariates"], parameters["strata"]
    if result.details.get("survival", {}).get("design") == "updated samples":
        covariates = dict.fromkeys([*covariates, parameters["sample_time"]])
    adjusted = list(covariates)
    if parameters.get("interaction"):
        adjusted.insert(0, "both main effects")
    clauses = [
        f"The microbiome was tested against {result.details['outcome']['summary']} in {samples}",
        f"within strata of {strata}" if strata else "",
        f"adjusting for {series(adjusted)}" if adjusted else "with no covariates",
    ]
    return f"{', '.join(filter(None, clauses))}. {_clusters(result)}".strip()


def _clusters(result: Result) -> str:
    """How many subjects, or other clusters, there are in all and in each group."""
    name, levels = result.parameters["cluster"], result.details["levels"]
    if not name or result.parameters.get("sample_time"):  # the outcome's summary counts them
        return ""
    if name not in result.plots.get("columns", {}):  # format 1 did not store them
        return result.details["compared"]
    clusters = pd.Series(result.plots["columns"][name])
    each = ""
    if 0 < len(levels) <= MOST_GROUPS:
        sizes = clusters.groupby(result.samples.query("used")["outcome"].to_numpy()).nunique()
        each = f" ({'; '.join(f'{level}: {sizes[level]:,}' for level in levels)})"
    return f"The samples come from {counted(clusters.nunique(), 'cluster')} of {name}{each}."
