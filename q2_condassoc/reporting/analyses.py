"""Sort results into analyses: the results on one outcome of one study."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from q2_condassoc.reporting.labels import labels_of
from q2_condassoc.reporting.words import TESTS, outcome_of, setting
from q2_condassoc.results import Result

OUTCOME = ("outcome", "time", "event", "event_value")


@dataclass
class Entry:
    """A result in its place on the page."""

    result: Result
    anchor: str
    title: str
    variant: str  # the parameters that set it apart from other runs of the same test

    @cached_property
    def taxa(self) -> pd.DataFrame:
        """With a `label` for people to read, and the top taxa first.

        Discoveries lead, by p-value and then by effect. CAT's lead by effect alone, since a taxon
        can have a small p-value there and still carry next to none of the signal.
        """
        taxa = self.result.taxa.assign(label=labels_of(self.result.taxa))
        if taxa.empty:
            return taxa
        is_cat = self.result.test == "cat"
        size = taxa["delta_r2" if is_cat else "effect"].abs()
        p = taxa["p"].mask(taxa["detected"] & is_cat, 0)
        return taxa.iloc[np.lexsort([-taxa["lineage"].str.len(), -size, p, ~taxa["detected"]])]


@dataclass
class Analysis:
    anchor: str
    title: str
    entries: list[Entry]

    @property
    def ran(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.result.skipped]

    @property
    def compared(self) -> list[Entry]:
        """The results whose taxa go side by side: none unless there are several."""
        entries = [entry for entry in self.ran if len(entry.result.taxa)]
        return entries if len(entries) > 1 else []

    @property
    def notes(self) -> dict[str, list[str]]:
        """Each note once, with the titles of the results that it is about, unless it is all."""
        about: dict[str, list[str]] = {}
        for entry in self.ran:
            for note in dict.fromkeys(entry.result.notes):
                about.setdefault(note, []).append(entry.title)
        return {note: [] if len(of) == len(self.ran) else of for note, of in about.items()}


def arrange(results: list[Result]) -> list[Analysis]:
    groups: list[list[Result]] = []
    for result in sorted(results, key=lambda result: bool(result.skipped)):
        home = next((group for group in groups if _same_question(group[0], result)), None)
        if home is None:
            groups.append(home := [])
        home.append(result)
    titles = _numbered([f"The microbiome and {outcome_of(g[0])}" for g in groups], "{}, study {}")
    anchors = [f"analysis-{number + 1}" for number in range(len(groups))]
    return [
        Analysis(anchor, title, _entries(group, anchor))
        for anchor, title, group in zip(anchors, titles, groups, strict=True)
    ]


def _same_question(one: Result, other: Result) -> bool:
    """The same outcome, with the same values, in mostly the same samples."""
    if any(one.parameters[name] != other.parameters[name] for name in OUTCOME):
        return False
    if other.skipped:
        return True
    ours, theirs = (
        used_samples(each).filter(["outcome", "time", "event"]) for each in (one, other)
    )
    shared = ours.index.intersection(theirs.index)
    enough = 2 * len(shared) > min(len(ours), len(theirs))
    return enough and ours.loc[shared].equals(theirs.loc[shared])


def used_samples(result: Result) -> pd.DataFrame:
    return result.samples[result.samples["used"]]


def _entries(results: list[Result], anchor: str) -> list[Entry]:
    results = sorted(results, key=lambda result: list(TESTS).index(result.test))
    titles = _numbered([TESTS[result.test].name for result in results], "{} {}")
    return [
        Entry(result, f"{anchor}-{title.lower().replace(' ', '-')}", title, _apart(result, results))
        for result, title in zip(results, titles, strict=True)
    ]


def _numbered(names: list[str], pattern: str) -> list[str]:
    """Number the names that come more than once."""
    total, seen = Counter(names), Counter[str]()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(pattern.format(name, seen[name]) if total[name] > 1 else name)
    return numbered


def _apart(result: Result, results: list[Result]) -> str:
    others = [each.parameters for each in results if each.test == result.test]
    return "; ".join(
        f"{name}: {setting(value)}"
        for name, value in result.parameters.items()
        if any(other.get(name) != value for other in others)
    )
