"""A case is one test, on one study, with its parameters."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import q2_condassoc
from benchmarks import studies
from benchmarks.processes import REPEATS, THREADS, Measured, time_calls
from benchmarks.studies import Study
from q2_condassoc.results import Result
from validation.release import CHECKOUT

TESTS = ("cat", "ldm", "community", "conditional")
# The inputs of a study that each test has no use for.
UNUSED = {"ldm": ("phylogeny",), "community": ("taxonomy",)}
SURVIVAL = {"time": "time", "event": "event"}


@dataclass(frozen=True)
class Case:
    test: str
    study: Callable[[], Study]
    parameters: dict[str, Any] = field(default_factory=dict)
    # A slow case is called once, after a call on this small study has warmed the process.
    small_study: Callable[[], Study] | None = None
    briefly: dict[str, Any] = field(default_factory=dict)  # what else differs in that call

    def but(self, test: str | None = None, **parameters: object) -> "Case":
        return replace(self, test=test or self.test, parameters=self.parameters | parameters)

    def taken(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Those of a study's inputs that the test takes."""
        return {
            name: data for name, data in inputs.items() if name not in UNUSED.get(self.test, ())
        }

    def prepare(self) -> Callable[[], Result]:
        """Read the study, and give the call of the Python function."""
        function = getattr(q2_condassoc, self.test)
        return partial(function, **self.taken(self.study()), **self.parameters, threads=THREADS)

    def warm_up(self) -> Callable[[], Result]:
        return replace(self.but(**self.briefly), study=self.small_study or self.study).prepare()

    def time(self, repeats: int = REPEATS, package: Path = CHECKOUT) -> Measured:
        """The value is the result's `Tables`."""
        if not self.small_study:
            return time_calls(self.prepare, Tables.of, repeats, package=package)
        return time_calls(self.prepare, Tables.of, 1, self.warm_up, package)


@dataclass(frozen=True)
class Tables:
    """As much of a result as any release can hand to this process."""

    every_taxon: pd.DataFrame
    community: pd.DataFrame
    samples: int

    @classmethod
    def of(cls, result: Result) -> "Tables":
        return cls(result.taxa, result.community, int(result.samples["used"].sum()))

    @property
    def taxa(self) -> pd.DataFrame:
        """Those that were tested. Lineages with the same features are one taxon."""
        every = self.every_taxon
        return every[every["p"].notna() & (every["same_as"] == "")]


MELANOMA = Case("cat", studies.melanoma, {"outcome": "response"})
INFANTS = Case("cat", studies.infants, {"outcome": "delivery"})


def transplant(test: str, samples: int | None = None) -> Case:
    study, small = partial(studies.transplant, samples), partial(studies.transplant, 300)
    briefly = {} if test == "community" else {"ranks": ["phylum"]}
    if test in ("cat", "conditional"):
        briefly["taxa"] = None
    return Case(test, study, {"outcome": "consistency"}, small, briefly)
