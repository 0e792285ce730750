"""The first release as a peer. Where it is slow it does a part of the work, unless told not to."""

from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

from benchmarks.cases import Case, Tables
from validation.release import COMMIT, unpacked

EVERY = 10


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


def _some_taxa(case: Case, ours: Tables) -> tuple[float, Tables]:
    """A taxon's draws depend on no other's, and only on the threshold `fdr` / taxa, which stays."""
    taxa = list(ours.taxa.sort_values(["resamples", "p"]).index[EVERY // 2 :: EVERY])
    share = len(taxa) / len(ours.taxa)
    part = case.but(taxa=taxa, fdr=0.1 * share)
    seconds, _, theirs = part.time(package=folder())
    fixed = part.but(draws=1).time(package=folder()).seconds
    return fixed + (seconds - fixed) / share, theirs


def _phyla(case: Case, ours: Tables) -> tuple[float, Tables]:
    seconds, _, theirs = case.but(ranks=["phylum"]).time(package=folder())
    return seconds * len(ours.taxa) / len(theirs.taxa), theirs


SHORTER = {"cat": _some_taxa, "conditional": _phyla}
SCALING = (
    f"In row 9 the release does every {EVERY}th taxon, in the order of their numbers of draws, "
    "with `fdr` cut so that each stops where it would among all. Its time for those with one draw "
    "is counted once, and the rest is scaled to all taxa. In row 10 it does the phyla, and its "
    "time is scaled by the number of taxa."
)
