"""What a method starts from, and what it hands back."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from q2_condassoc.data.cohort import Cohort
from q2_condassoc.distances.base import Distances
from q2_condassoc.distances.choose import default_metrics, distances_of
from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.errors import NotApplicable, listed
from q2_condassoc.model.design import Design
from q2_condassoc.model.limits import check_distance_size
from q2_condassoc.runtime import begin
from q2_condassoc.settings import Settings
from q2_condassoc.taxa.hierarchy import TaxonSet, select_taxa


class Prepared:
    """The work on a cohort that needs no outcome. Each part is done when it is first used."""

    def __init__(self, cohort: Cohort, settings: Settings) -> None:
        self.cohort, self.settings = cohort, settings
        self.notes: list[str] = []

    @cached_property
    def taxa(self) -> TaxonSet:
        cohort, settings = self.cohort, self.settings
        chosen = settings.ranks, settings.taxa, settings.together, cohort.groups
        return select_taxa(cohort.table.features, cohort.taxonomy, *chosen, self.notes)

    @cached_property
    def distances(self) -> dict[str, Distances]:
        return distances_of(self.cohort, self.settings.metrics)

    @cached_property
    def squared(self) -> dict[str, Symmetric]:
        """The squared distances of the whole community: those given, then those of each metric."""
        begin("distances")
        samples = self.cohort.reads.samples
        given = {each.name: Symmetric(each.squared_half(samples)) for each in self.cohort.matrices}
        return given | {name: each.whole for name, each in self.distances.items()}

    def check_size(self, design: Design, matrices: float) -> None:
        """Refuse, before any distance is computed, a test that could not hold so many matrices."""
        matrices += 2 * len(self.cohort.matrices)  # as given, and cut down to the samples in use
        columns = design.covariates.shape[1] + design.outcome.shape[1]
        check_distance_size(len(design.units), matrices, columns)

    def check_units_differ(self, design: Design) -> None:
        if all(matrix.between_units(design).is_flat for matrix in self.squared.values()):
            raise NotApplicable(
                f"All {'clusters' if design.averaged else 'samples'} are identical by "
                f"{listed(self.squared)}, so there is nothing to test. Choose other `metrics`, or "
                "give a table in which they differ."
            )


def with_metrics(cohort: Cohort, settings: Settings) -> Settings:
    """The settings, with the default metric if there are neither metrics nor given distances."""
    if settings.metrics or cohort.matrices:
        return settings
    return replace(settings, metrics=default_metrics(cohort))


@dataclass
class Findings:
    """A method's own part of a result."""

    settings: Settings  # with every default filled in
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # by their names in a result
    plots: dict[str, Any] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
