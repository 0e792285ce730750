"""What a result keeps about the follow-up and its model, for the report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr

from q2_condassoc.model import cox
from q2_condassoc.model.design import Design
from q2_condassoc.model.outcomes.survival.follow_up import FollowUp
from q2_condassoc.model.terms import Term
from q2_condassoc.runtime import Array

ALARMING_P = 0.05
FEWEST_EVENTS = 10  # among the samples that hold a taxon, for a trend's p-value to be trusted
LARGEST_ERROR = 100  # a larger standard error means that there is no finite estimate


def of_follow_up(follow_up: FollowUp) -> dict[str, Any]:
    """The counts, and each cause's cumulative incidence as a step function."""
    start, stop, failures = follow_up.start, follow_up.stop, follow_up.failures
    curves = cox.aalen_johansen(start, stop, follow_up.cause)
    times = np.unique(np.r_[0, start[start > 0], stop[stop > 0]])
    incidence = np.zeros((len(failures), len(curves.times) + 1))
    incidence[: len(curves.incidence), 1:] = curves.incidence
    incidence = incidence[:, np.searchsorted(curves.times, times, side="right")]
    causes = zip(follow_up.names, failures, incidence, strict=True)
    return {
        "design": follow_up.design,
        "subjects": follow_up.n_subjects,
        "censored": follow_up.n_subjects - sum(failures),
        "times": times.tolist(),
        "at_risk": cox.number_at_risk(start, stop, times).tolist(),
        "causes": [
            {"name": name, "competing": place > 0, "events": events, "incidence": curve.tolist()}
            for place, (name, events, curve) in enumerate(causes)
        ],
    }


def of_covariates(terms: Sequence[Term], design: Design, fit: cox.Fit) -> list[dict[str, Any]]:
    """Unpenalised hazard ratios: per unit of a number, and against a category's first level."""
    rows = []
    for term in terms:
        if not (own := design.terms == term.name).any():
            continue
        values, columns = term.values.to_numpy(), design.covariates * own
        if term.levels:
            first, *others = (columns[np.argmax(values == level)] for level in term.levels)
            contrasts = np.array(others) - first
            names = [f"{level} against {term.levels[0]}" for level in term.levels[1:]]
            units = 1.0
        else:
            contrasts = (columns[[values.argmax()]] - columns[values.argmin()]) / np.ptp(values)
            names, units = ["per unit"], values.std()
        estimates = contrasts @ fit.coefficients
        errors = np.sqrt(np.abs(np.einsum("cx,xy,cy->c", contrasts, fit.variance, contrasts)))
        for name, estimate, error in zip(names, estimates, errors, strict=True):
            if f"{term.name} (curve)" in design.terms:
                why = "adjusted for as a curve"
            elif own.sum() < len(names):
                why = "partly repeats the rest of the model"
            else:
                why = "" if error * units < LARGEST_ERROR else "no finite estimate"
            rows.append(
                {"covariate": term.name, "contrast": name, "why_none": why}
                | _wald(None if why else estimate, error)
            )
    return rows


def _wald(estimate: float | None, error: float) -> dict[str, float | None]:
    keys = ("hazard_ratio", "low", "high", "p")
    if estimate is None:
        return dict.fromkeys(keys)
    ratios = cox.hazard_ratios(np.array([estimate]), np.array([error]))[:, 0].tolist()
    return dict(zip(keys, [*ratios, float(2 * ndtr(-abs(estimate / error)))], strict=True))


def trends(z: Array, events_with_taxon: Array) -> dict[str, Array]:
    """Columns of the taxa: the check of proportional hazards, and its conclusion."""
    p = np.where(events_with_taxon >= FEWEST_EVENTS, 2 * ndtr(-np.abs(z)), np.nan)
    conclusions = {
        "Too few events among the samples that hold it to check whether its hazard ratio changes "
        "with time.": events_with_taxon < FEWEST_EVENTS,
        "Its hazard ratio could not be checked for a change with time.": np.isnan(p),
        "No sign that its hazard ratio changes with time.": p >= ALARMING_P,
        "Its hazard ratio seems to rise with time, so one ratio is only an average.": z > 0,
        "Its hazard ratio seems to fall with time, so one ratio is only an average.": z < 0,
    }
    words = np.array(list(conclusions), dtype=object)[np.argmax(list(conclusions.values()), axis=0)]
    return {"proportional_hazards_p": p, "proportional_hazards": words}
