"""What the page says of follow-up: how it ended, and the hazards of covariates and of taxa."""

import math
from typing import Any, NamedTuple

from q2_condassoc.reporting.analyses import Analysis, Entry
from q2_condassoc.reporting.sheet import Sheet, interval
from q2_condassoc.reporting.words import SIGNIFICANT, with_aside
from q2_condassoc.results import Result
from q2_condassoc.results.wording import p_value


class Hazards(NamedTuple):
    """The covariates' check of proportional hazards."""

    conclusion: str
    checks: tuple[tuple[Any, ...], ...]  # covariate, χ², degrees of freedom, p; then all together


class FollowUp(NamedTuple):
    anchor: str  # of the first result that it is about
    titles: list[str]  # of those results, unless it is about all
    sheets: tuple[Sheet, ...]


def follow_ups(analysis: Analysis) -> list[FollowUp]:
    """One, unless the results differ in their samples or covariates."""
    first = {_sheets(entry.result): entry.anchor for entry in reversed(analysis.ran)}
    about = analysis.once_each(lambda result: [_sheets(result)])
    return [FollowUp(first[sheets], titles, sheets) for sheets, titles in about.items()]


def _sheets(result: Result) -> tuple[Sheet, ...]:
    survival = result.details.get("survival")
    if not survival:
        return ()
    covariates = [_covariates(survival)] if survival["covariates"] else []
    return (_endings(survival, result.parameters.get("carry_forward")), *covariates)


def _endings(survival: dict[str, Any], carry_forward: float | None) -> Sheet:
    causes, subjects = survival["causes"], survival["subjects"]
    counts = [
        (f"{cause['name']} ({'competing' if cause['competing'] else 'tested'})", cause["events"])
        for cause in causes
    ]
    if len(causes) == 1:
        counts = [("The event", causes[0]["events"])]
    counts += [("Censored", survival["censored"]), ("All", subjects)]
    limit = (
        "An event counts as censored if its subject's last sample was older than `carry_forward`."
    )
    return Sheet(
        "How follow-up ended",
        ("Ending", "Subjects", "Share"),
        tuple((name, f"{count:,}", f"{count / subjects:.1%}") for name, count in counts),
        limit if carry_forward else "",
    )


def _covariates(survival: dict[str, Any]) -> Sheet:
    def cells(row: dict[str, Any]) -> tuple[str, ...]:
        if row["why_none"]:
            return (row["why_none"],)
        return (*interval(row["hazard_ratio"], row["low"], row["high"]), p_value(row["p"]))

    return Sheet(
        f"The covariates' {survival['hazard']} ratios",
        ("Covariate", "Ratio", "95% interval", "p"),
        tuple(
            (f"{row['covariate']}: {row['contrast']}", *cells(row))
            for row in survival["covariates"]
        ),
        f"From the {survival['model']} without the microbiome, each adjusted for the others.",
        download="covariates",
    )


def hazards(analysis: Analysis) -> dict[Hazards, list[str]]:
    return analysis.once_each(
        lambda result: [_hazards(result)] if result.details["outcome_kind"] == "survival" else []
    )


def _hazards(result: Result) -> Hazards:
    checks = result.details["proportional_hazards"]
    if not checks:
        conclusion = "The model has no covariates, so there are no hazards of theirs to check."
    elif (p := checks[-1]["p"]) > SIGNIFICANT:
        conclusion = (
            "There is no clear evidence that the covariates' effects change over time "
            f"(p = {p_value(p)})."
        )
    else:
        worst = min(checks[:-1], key=lambda check: check["p"])["covariate"]
        conclusion = (
            f"The covariates' effects seem to change over time (p = {p_value(p)}), most of all "
            f"for {worst}, so the adjustment may be incomplete. If that is a category, give it as "
            "`strata`."
        )
    fields = ("covariate", "chi2", "df", "p")
    return Hazards(conclusion, tuple(tuple(map(check.get, fields)) for check in checks))


def hazards_of_discoveries(entry: Entry) -> dict[str, list[str]]:
    """By the conclusion of their check of proportional hazards, the discoveries with its p."""
    if "proportional_hazards" not in entry.result.taxa:
        return {}
    found = entry.taxa.query("detected and stands_for_it and proportional_hazards != ''")
    names: dict[str, list[str]] = {}
    for taxon in found.sort_values("proportional_hazards_p", kind="stable").to_dict("records"):
        p = taxon["proportional_hazards_p"]
        name = with_aside(taxon["label"], "" if math.isnan(p) else f"p = {p_value(p)}")
        names.setdefault(taxon["proportional_hazards"], []).append(name)
    return names
