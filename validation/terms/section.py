"""The tables on terms, pairs, interactions and shuffles."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from validation import figures
from validation.replicates import Runner
from validation.terms import designs, trials

STUDIES = ("mice", "pancreas", "colorectal", "vaginosis", "infants", "transplant")
RUNS, PLANTED_RUNS = 200, 30


class Experiment(NamedTuple):
    trial: Callable[..., trials.Figures]
    designs: Mapping[str, Any]
    fold: float
    at_level: dict[str, str]  # the heading of each figure that is held to 0.05
    at_fdr: dict[str, str]  # and to 0.10


ANY_TAXON = {"taxa": "LDM, any taxon"}
OF_LDM = {"ldm, community": "LDM, community"}
EXPERIMENTS = {
    "community": Experiment(
        trials.community,
        designs.COMMUNITY,
        16,
        {f"term, {name}": f"Term, {name}" for name in trials.METRICS.values()}
        | {"dispersion": "Dispersion", "shannon": "Shannon", "inverse_simpson": "Inverse Simpson"}
        | {"richness": "Richness", "interval": "Shannon's interval"},
        {},
    ),
    "pairs": Experiment(
        trials.pairs,
        designs.PAIRS,
        16,
        {},
        {"community": "PERMANOVA, any pair", "shannon": "Shannon, any pair", **ANY_TAXON},
    ),
    "interactions": Experiment(
        trials.interaction,
        designs.INTERACTIONS,
        256,
        OF_LDM | {"permanova": "PERMANOVA", "shannon": "Shannon", "cat": "CAT, one taxon"},
        ANY_TAXON,
    ),
    "survival": Experiment(
        trials.survival,
        {label: label for label in designs.SURVIVAL},
        2.5,
        OF_LDM | {"prognostic": "The most abundant taxon", "interval": "Its interval"},
        ANY_TAXON,
    ),
    "shuffles": Experiment(trials.shuffles, designs.SHUFFLES, 16, {"cat": "CAT, one taxon"}, {}),
}


def run(name: str, runner: Runner) -> str:
    """Each cell holds the share of sham studies with a false alarm, and the power in brackets."""
    trial, cells, fold, at_level, at_fdr = EXPERIMENTS[name]
    headings, rows, shams = at_level | at_fdr, [], []
    for label, design in cells.items():
        sham = runner.repeat(f"{name}: {label}", partial(trial, design, 1), RUNS)
        planted = runner.repeat(
            f"{name}: {label}, planted", partial(trial, design, fold), PLANTED_RUNS
        )
        shams.append(sham)
        rows.append([label, *(_cell(sham, planted, key) for key in headings)])
    limits = (
        ("A test's rate", at_level, figures.LEVEL),
        ("The chance of any discovery", at_fdr, figures.FDR),
    )
    criteria = [
        figures.rates_held_to(
            subject, [each[key].dropna() for each in shams for key in keys if key in each], limit
        )
        for subject, keys, limit in limits
        if keys
    ]
    table = figures.table(["Design", *headings.values()], rows)
    return figures.paragraphs(table, figures.criteria(*criteria))


def _cell(sham: pd.DataFrame, planted: pd.DataFrame, key: str) -> str:
    return f"{sham[key].mean():.3f} ({planted[key].mean():.2f})" if key in sham else ""
