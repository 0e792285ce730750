"""Type I error of the community tests in the LDM paper's simulation."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from validation import figures
from validation.counts import Frequencies
from validation.paper import ACCELERATED, ADJUSTED, MODELS, PROPORTIONAL, UNADJUSTED, Cell
from validation.replicates import Runner, seed_from
from validation.shortcut import community_p_values

REPLICATES, PERMUTATIONS = 2000, 999
TESTS = ("LDM-c", "permanovaFL-c", "MiRKAT-S", "OMiSALN")
HELD_TO_BAND = list(TESTS[:2])
POOLED_LIMITS = (0.045, 0.055)
LEFT_OUT = "0.8, X left out"
# By hazards and b: the cell, and its analysis.
ANALYSES = {
    (PROPORTIONAL, "0"): (Cell(confounding=0), ADJUSTED),
    (PROPORTIONAL, "0.8"): (Cell(), ADJUSTED),
    (PROPORTIONAL, LEFT_OUT): (Cell(), UNADJUSTED),
    (ACCELERATED, "0"): (Cell(confounding=0, hazards=ACCELERATED), ADJUSTED),
    (ACCELERATED, "0.8"): (Cell(hazards=ACCELERATED), ADJUSTED),
}
# Hu et al. 2022, from 10,000 replicates, in the order of TESTS.
PUBLISHED = {
    (PROPORTIONAL, "M1", "0"): (0.051, 0.051, 0.052, 0.050),
    (PROPORTIONAL, "M1", "0.8"): (0.050, 0.052, 0.032, 0.034),
    (PROPORTIONAL, "M1", LEFT_OUT): (0.626, 0.450, 0.471, 0.518),
    (PROPORTIONAL, "M2", "0"): (0.044, 0.046, 0.048, 0.050),
    (PROPORTIONAL, "M2", "0.8"): (0.048, 0.049, 0.007, 0.034),
    (PROPORTIONAL, "M2", LEFT_OUT): (0.805, 0.814, 0.818, 0.518),
}


def simulate(
    frequencies: Frequencies,
    cell: Cell,
    analysis: dict[str, object],
    permutations: int,
    rng: np.random.Generator,
) -> dict[tuple[str, str], float]:
    """P-values by model and test. With no effect, one study serves both models."""
    table = cell.table(rng, frequencies)
    return community_p_values(
        [cell.model] if cell.effect else list(MODELS),
        table=table,
        metadata=cell.metadata(rng, table),
        **analysis,
        permutations=permutations,
        seed=seed_from(rng),
    )


def run(runner: Runner, frequencies: Frequencies) -> str:
    rates = {}
    for (hazards, b), (cell, analysis) in ANALYSES.items():
        simulation = partial(simulate, frequencies, cell, analysis, PERMUTATIONS)
        p = runner.repeat(f"type I, {hazards}, b = {b}", simulation, REPLICATES)
        for model in MODELS:
            rates[hazards, model, b] = [(p[model, test] <= figures.LEVEL).mean() for test in TESTS]
    order = [
        key
        for key in product((PROPORTIONAL, ACCELERATED), MODELS, ("0", "0.8", LEFT_OUT))
        if key in rates
    ]
    adjusted = pd.DataFrame([rates[key] for key in order if LEFT_OUT not in key], columns=TESTS)
    return figures.paragraphs(
        f"{len(p):,} replicates a cell, {PERMUTATIONS} permutations, mean frequencies from "
        f"{frequencies.source}. Published rates are in brackets.",
        figures.table(
            ["Hazards", "Model", "b", *TESTS],
            ([*key, *_beside(rates[key], PUBLISHED.get(key))] for key in order),
        ),
        criteria(adjusted[HELD_TO_BAND].to_numpy(), len(p)),
    )


def criteria(rates: np.ndarray, replicates: int) -> str:
    (low, high), (least, most) = figures.band(replicates, rates.size), POOLED_LIMITS
    return figures.criteria(
        figures.Criterion(
            f"All {rates.size} adjusted rates of {' and '.join(HELD_TO_BAND)} lie in the 95% "
            f"simultaneous binomial band, {low:.4f} to {high:.4f}",
            f"{rates.min():.4f} to {rates.max():.4f}",
            low <= rates.min() and rates.max() <= high,
        ),
        figures.Criterion(
            f"Their pooled rate lies between {least} and {most}",
            f"{rates.mean():.4f}",
            least <= rates.mean() <= most,
        ),
    )


def _beside(rates: list[float], published: tuple[float, ...] | None) -> list[str]:
    if published is None:
        return [f"{rate:.3f}" for rate in rates]
    return [f"{ours:.3f} ({theirs:.3f})" for ours, theirs in zip(rates, published, strict=True)]
