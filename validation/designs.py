"""Clusters, matched pairs and centres: groups that differ in both microbiome and outcome."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from validation import figures, null_studies
from validation.counts import Frequencies, dirichlet, draw_table
from validation.null_studies import Scenario
from validation.replicates import Runner

FEATURES = 100
BETWEEN_GROUPS = 0.02  # the overdispersion of the groups' mean frequencies
CENTRE_REPLICATES, CONTROL_REPLICATES = 500, 20
UNEQUAL = (1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8, 10, 14)
PAIRS, CENTRES = (2,) * 40, (10, 15, 25, 30)


@dataclass(frozen=True)
class Grouped:
    """Groups have a microbiome and a level of the outcome of their own, drawn independently."""

    sizes: tuple[int, ...]
    outcome: str  # a column of the metadata, or "survival"
    given_as: str | None  # "cluster" or "strata", or None to ignore the groups
    differ: bool = True

    def __call__(self, rng: np.random.Generator) -> dict[str, Any]:
        group = np.repeat(np.arange(len(self.sizes)), self.sizes)
        means = np.tile(Frequencies.built_in(FEATURES).means, (len(self.sizes), 1))
        if self.differ:
            means = dirichlet(rng, means, BETWEEN_GROUPS)
        table = draw_table(rng, means[group])
        level = self.differ * rng.normal(size=len(self.sizes))[group]
        death, last_visit = rng.exponential(np.exp(-level)), rng.exponential(2, len(group))
        columns = {
            "group": [f"G{number}" for number in group],
            "constant": level,
            "varying": level + rng.normal(size=len(group)),
            "arm": np.resize(["case", "control"], len(group)),
            "time": np.minimum(death, last_visit),
            "event": (death <= last_visit).astype(int),
        }
        study = {"table": table, "metadata": pd.DataFrame(columns, table.index)}
        if self.given_as:
            study[self.given_as] = "group"
        if self.outcome == "survival":
            return study | {"time": "time", "event": "event"}
        return study | {"outcome": self.outcome}


def _ignoring(study: Grouped) -> Scenario:
    return Scenario(replace(study, given_as=None), CONTROL_REPLICATES, control=True)


CONSTANT, VARYING = Grouped(UNEQUAL, "constant", "cluster"), Grouped(UNEQUAL, "varying", "cluster")
CLUSTERS = {
    "20 clusters of 1 to 14, outcome constant within": Scenario(CONSTANT),
    "the same without `cluster`": _ignoring(CONSTANT),
    "10 clusters of 8, outcome constant within": Scenario(replace(CONSTANT, sizes=(8,) * 10)),
    "20 clusters of 1 to 14, outcome varying within": Scenario(VARYING),
    "40 matched pairs, case and control": Scenario(Grouped(PAIRS, "arm", "strata"), shuffled=True),
    "40 matched pairs, survival": Scenario(Grouped(PAIRS, "survival", "strata")),
}
OUTCOMES = {"continuous": "varying", "survival": "survival"}
NO_EFFECT, EFFECT, IGNORED = "no centre effect", "centre effect", "centre effect, no `strata`"


def clusters(runner: Runner) -> str:
    found = null_studies.measure(runner, CLUSTERS)
    return figures.paragraphs(
        null_studies.table(found), figures.criteria(*null_studies.criteria(CLUSTERS, found))
    )


def centres(runner: Runner) -> str:
    scenarios = {}
    for kind, outcome in OUTCOMES.items():
        study = Grouped(CENTRES, outcome, "strata")
        scenarios[f"{kind}, {NO_EFFECT}"] = Scenario(
            replace(study, differ=False), CENTRE_REPLICATES
        )
        scenarios[f"{kind}, {EFFECT}"] = Scenario(study, CENTRE_REPLICATES)
        scenarios[f"{kind}, {IGNORED}"] = _ignoring(study)
    found = null_studies.measure(runner, scenarios)

    compared, criteria = list(product(OUTCOMES, ("LDM", "CAT"))), []
    allowed = figures.error_allowed(len(compared))
    for kind, test in compared:
        none, some, ignored = (
            found[f"{kind}, {analysis}"]["discoveries", test]
            for analysis in (NO_EFFECT, EFFECT, IGNORED)
        )
        criteria.append(
            figures.Criterion(
                f"{test}, {kind}: no more discoveries a study with a centre effect than with none, "
                f"within {allowed:.1f} standard errors",
                f"{figures.with_error(some)} against {figures.with_error(none)} "
                f"({ignored.mean():.1f} with no `strata`)",
                some.mean() - none.mean() <= allowed * np.hypot(some.sem(), none.sem()),
            )
        )
    return figures.paragraphs(
        null_studies.table(found),
        figures.criteria(*criteria, *null_studies.criteria(scenarios, found)),
    )
