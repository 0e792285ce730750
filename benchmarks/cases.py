"""A case is one test, on one study, with its parameters."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

import q2_condassoc
from benchmarks import markdown, studies
from benchmarks.processes import THREADS, Measured, time_calls
from benchmarks.studies import Study
from q2_condassoc.results import Result

# The inputs of a study that each test has no use for.
UNUSED = {"ldm": ("phylogeny",), "community": ("taxonomy",)}
SURVIVAL = {"time": "time", "event": "event"}
COLUMNS = ("Size", "Time", "Peak memory")


class Case:
    def __init__(self, test: str, study: Callable[[], Study], **parameters: object) -> None:
        self.test, self.study = test, study
        self.parameters: dict[str, Any] = {"threads": THREADS, **parameters}

    def but(self, test: str | None = None, **parameters: object) -> "Case":
        return Case(test or self.test, self.study, **self.parameters | parameters)

    def taken(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Those of a study's inputs that the test takes."""
        return {
            name: data for name, data in inputs.items() if name not in UNUSED.get(self.test, ())
        }

    def prepare(self) -> Callable[[], Result]:
        """Read the study, and give the call of the Python function."""
        function = getattr(q2_condassoc, self.test)
        return partial(function, **self.taken(self.study()), **self.parameters)

    def time(self, repeats: int = 3) -> Measured:
        return time_calls(self.prepare, _size, repeats)


MELANOMA = Case("cat", studies.melanoma, outcome="response")
INFANTS = Case("cat", studies.infants, outcome="delivery")
STUDIES = {"melanoma": MELANOMA, "infants": INFANTS}  # a small one and a large one


def measure(case: Case, repeats: int = 3) -> list[str]:
    """The cells under `COLUMNS`."""
    measured = case.time(repeats)
    return [measured.value, *costs(measured)]


def costs(measured: Measured) -> list[str]:
    return [markdown.duration(measured.seconds), markdown.memory(measured.peak)]


def tested(result: Result) -> pd.DataFrame:
    """A row for each taxon tested. Lineages with the same features are one taxon."""
    return result.taxa[result.taxa["p"].notna() & (result.taxa["same_as"] == "")]


def _size(result: Result) -> str:
    samples = f"{result.samples['used'].sum():,} samples"
    return f"{samples}, {len(tested(result)):,} taxa" if len(result.taxa) else samples
