"""Power of the community tests in the LDM paper's simulation."""

from functools import partial

from validation import figures
from validation.counts import Frequencies
from validation.paper import ACCELERATED, ADJUSTED, MODELS, Cell
from validation.replicates import Runner
from validation.type_one import simulate

REPLICATES, PERMUTATIONS = 2000, 499
TESTS = (*(f"{test}-{r}" for test in ("LDM", "permanovaFL") for r in "mdc"), "MiRKAT-S", "OMiSALN")
CELLS = [Cell(model, effect) for model in MODELS for effect in (0.5, 1)]
CELLS += [Cell(model, 1, hazards=ACCELERATED) for model in MODELS]


def run(runner: Runner, frequencies: Frequencies) -> str:
    rows = []
    for cell in CELLS:
        labels = [cell.hazards, cell.model, f"{cell.effect:g}"]
        simulation = partial(simulate, frequencies, cell, ADJUSTED, PERMUTATIONS)
        p = runner.repeat(f"power, {', '.join(labels)}", simulation, REPLICATES)[cell.model]
        rows.append([*labels, *(f"{(p[test] <= figures.LEVEL).mean():.3f}" for test in TESTS)])
    return figures.paragraphs(
        f"{len(p):,} replicates a cell, {PERMUTATIONS} permutations, mean frequencies from "
        f"{frequencies.source}. Standard errors are at most {0.5 / len(p) ** 0.5:.3f}.",
        figures.table(["Hazards", "Model", "β", *TESTS], rows),
    )
