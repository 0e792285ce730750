"""A study: a cohort, evened out where it must be, with the null model of its outcome."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from q2_condassoc.data.cohort import Cohort
from q2_condassoc.errors import InputError
from q2_condassoc.model.design import Design
from q2_condassoc.model.layout import how_compared, lay_out, without_clusters
from q2_condassoc.model.null import fit_null
from q2_condassoc.model.outcomes import outcome_of
from q2_condassoc.model.outcomes.base import NullModel
from q2_condassoc.model.resolution import smallest_attainable_p
from q2_condassoc.model.terms import Hypothesis, Term
from q2_condassoc.model.thinning import even_out_filter, thin_reads, thin_visits
from q2_condassoc.settings import Settings


@dataclass(frozen=True)
class Study:
    cohort: Cohort
    hypothesis: Hypothesis
    null: NullModel
    seed: int
    thinned: str  # what was thinned, or that nothing was
    notes: list[str]  # for the user
    steps: list[str]  # for a methods section
    is_thinned: bool

    @property
    def design(self) -> Design:
        return self.null.design

    @property
    def samples(self) -> pd.DataFrame:
        """The result's table of every sample."""
        columns = {name: column.to_numpy() for name, column in self.cohort.samples.items()}
        reads, used = self.cohort.reads, columns["used"]
        depths = reads.depths if len(reads.features) else np.full(used.sum(), np.nan)
        for name, values in ({"depth_used": depths} | self.null.sample_columns()).items():
            columns[name] = np.full(
                len(used), "" if values.dtype == object else np.nan, values.dtype
            )
            columns[name][used] = values
        return pd.DataFrame(columns, index=self.cohort.samples.index)

    @property
    def conditions(self) -> list[tuple[str, Term]]:
        """The columns in use other than the outcome's, each with its role."""
        variables = self.cohort.variables
        sets = {"strata": variables.strata, "cluster": variables.cluster}
        covariates = [("covariate", term) for term in self.hypothesis.covariates]
        if variables.interaction is not None:
            covariates.append(("interaction", Term(variables.interaction)))
        return covariates + [(role, Term(each)) for role, each in sets.items() if each is not None]

    def details(self) -> dict[str, Any]:
        """The facts about the study and its model that a result keeps."""
        variables = self.cohort.variables
        outcome, design, tree = self.null.outcome, self.design, self.cohort.tree
        return {
            "outcome_kind": outcome.kind,
            "outcome": outcome.words(),
            "columns": [
                {"name": term.name, "role": role, "read_as": term.read_as}
                for role, term in [*outcome.terms.items(), *self.conditions]
            ],
            "compared": how_compared(design, outcome, variables.cluster)
            or without_clusters(variables),
            "where": self.cohort.where,
            "thinned": self.thinned,
            "features": int(tree.has_feature.sum() if tree else len(self.cohort.reads.features)),
            "units": design.n_units,
            "averaged": design.averaged,
            "smallest_p": smallest_attainable_p(design),
            **self.null.details(),
        }


def build_study(cohort: Cohort, settings: Settings) -> Study:
    """Fit the null model, and thin visits and reads where they differ with the outcome."""

    def null_and_terms(cohort: Cohort) -> tuple[NullModel, list[Term]]:
        fit = _fitted(cohort, settings)
        return fit.null, fit.hypothesis.adjusted

    filtered = visits = reads = ""
    given = cohort.reads
    if settings.equalize:
        cohort, filtered = even_out_filter(cohort, settings.min_depth, null_and_terms)
    if settings.equalize and _averages_clusters(cohort, settings):
        cohort, visits = thin_visits(cohort, settings.seed, null_and_terms)
    hypothesis, null, notes, steps = _fitted(cohort, settings, f"{filtered} {visits}".strip())
    if settings.equalize:
        tests_reads = bool(settings.metrics or not cohort.matrices)
        cohort, reads = thin_reads(cohort, null, hypothesis.adjusted, settings.seed, tests_reads)
    changes = [each for each in (filtered, visits, reads) if each]
    thinned = " ".join(changes) or _nothing_thinned(cohort, null.design, settings)
    steps = [*cohort.steps, *steps, thinned]
    notes, is_thinned = [*notes, *changes], cohort.reads is not given
    return Study(cohort, hypothesis, null, settings.seed, thinned, notes, steps, is_thinned)


def _averages_clusters(cohort: Cohort, settings: Settings) -> bool:
    variables = cohort.variables
    if variables.cluster is not None:
        with suppress(InputError):  # fitting the model raises it again, with the notes
            return lay_out(
                outcome_of(variables, settings), variables, settings.compare, []
            ).averaged
    return False


class _Fit(NamedTuple):
    hypothesis: Hypothesis
    null: NullModel
    notes: list[str]
    steps: list[str]


def _fitted(cohort: Cohort, settings: Settings, thinned: str = "") -> _Fit:
    variables, notes = cohort.variables, list(cohort.notes)
    try:
        hypothesis = Hypothesis.of(outcome_of(variables, settings), variables.covariates)
        null, steps = fit_null(hypothesis, variables, settings, notes)
    except InputError as error:  # what was left out or merged is often the cause
        raise type(error)(" ".join([str(error), *notes, thinned]).rstrip()) from None
    return _Fit(hypothesis, null, notes, steps)


def _nothing_thinned(cohort: Cohort, design: Design, settings: Settings) -> str:
    if not settings.equalize:
        return "Nothing was thinned, since `equalize` was turned off."
    has_depths = cohort.reads.is_counts and len(cohort.reads.features) > 0
    depth = "depth did not clearly differ with the outcome" if has_depths else "depth is not known"
    visits = ", and the numbers of visits did not clearly differ" * design.averaged
    return f"Nothing was thinned: sequencing {depth}{visits}."
