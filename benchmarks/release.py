"""The first release as a peer. Where it is slow it does a part of the work, unless told not to."""

from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

from benchmarks.cases import Case, Tables
from validation.release import COMMIT, unpacked


def folder() -> Path:
    return Path(unpacked().name)


def as_released(case: Case) -> Case:
    """The release took the samples as they were, and had no option for it."""
    return replace(case, parameters={k: v for k, v in case.parameters.items() if k != "equalize"})


@dataclass(frozen=True)
class Release:
    whole: bool = False
    name = "the release"

    def version(self) -> str | None:
        try:
            folder()
        except (CalledProcessError, OSError):  # this is no clone, or a shallow one
            return None
        return f"the release at {COMMIT}"

    def answers(self, case: Case, *arguments: Any) -> dict[str, float]:
        """Arguments: our own `Tables`, and the column to compare."""
        ours, column = arguments
        case, shorter = as_released(case), None if self.whole else SHORTER.get(case.test)
        if shorter:
            seconds, theirs = shorter(case, ours)
        else:
            seconds, _, theirs = case.time(package=folder())
        shared = theirs.taxa.index.intersection(ours.taxa.index)
        return {"seconds": seconds, **theirs.taxa.loc[shared, column]}


def _phyla(case: Case, ours: Tables) -> tuple[float, Tables]:
    seconds, _, theirs = case.but(ranks=["phylum"]).time(package=folder())
    return seconds * len(ours.taxa) / len(theirs.taxa), theirs


SHORTER = {"conditional": _phyla}
SCALING = "In row 10 the release does the phyla, and its time is scaled by the number of taxa."
