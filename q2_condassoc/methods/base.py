"""What a method is to the rest of the package.

The plugin reads every `Method` whenever `qiime` starts, so an entry holds only words, and loads
its `Analysis` when it is first run.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from q2_condassoc.settings import SHARED, Settings

if TYPE_CHECKING:
    from q2_condassoc.data.cohort import Cohort
    from q2_condassoc.methods.findings import Findings, Prepared
    from q2_condassoc.model.study import Study
    from q2_condassoc.results import Part, Result
    from q2_condassoc.results.description import Description


# What the steps of any study may cite.
SHARED_CITATIONS = (
    *("benjamini1995fdr", "winkler2014permutation", "hemerik2020flipping"),
    *("andersen1982counting", "fine1999subdistribution", "aalen1978incidence"),
)


class Analysis(Protocol):
    """The module that computes a method."""

    def prepare(self, cohort: Cohort, settings: Settings) -> Prepared:
        """All that needs no outcome, such as the taxa and the distances."""

    def test(self, prepared: Any, study: Study, part: Part) -> Findings:
        """Test one outcome. Any number of studies of the same reads can share `prepared`."""


class Size(NamedTuple):
    """What a test's time depends on, beside its settings."""

    samples: int
    features: int
    entries: int  # values above zero in the table
    taxa: int  # to be tested
    taxon_entries: int  # the samples that hold a taxon, summed over those taxa
    columns: int  # of the outcome

    @property
    def pairs(self) -> float:
        return self.samples**2 / 2


@dataclass(frozen=True)
class Method:
    name: str
    answers: str  # what its result tells, as a sentence
    options: tuple[str, ...]  # its parameters, beyond those that every method takes
    citations: tuple[str, ...]  # keys of citations.bib, beyond the shared ones
    analysis: Callable[[], Analysis]
    describe: Callable[[Result], Description]  # its effect and its methods text, for the report
    # Rough seconds on one core for each of its steps, by the names that `begin` and loops give.
    cost: Callable[[Size, Settings], dict[str, float]]
    shortcuts: Mapping[str, Any] = field(default_factory=dict)  # values that may shorten a long run
    tests_taxa: bool = True
    meanings: Mapping[str, str] = field(default_factory=dict)  # where they are not the usual ones
    in_analyze: Mapping[str, Any] = field(default_factory=dict)  # defaults that differ there

    @property
    def parameters(self) -> tuple[str, ...]:
        """All that decide its result."""
        return (*SHARED, *self.options)
