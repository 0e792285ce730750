"""CAT on a real table with random groups, as it is and with one family raised in one group."""

from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

import q2_condassoc
from validation import figures, studies
from validation.replicates import Runner, seed_from

STUDY, RANK = "melanoma", "family"
SHUFFLES = 99
LEAST_ABUNDANCE, LEAST_PREVALENCE = 0.005, 0.5  # of the families that can be raised
REPLICATES = {1: 200, 3: 60, 10: 60}  # by the factor, of which 1 is no association
BOOTSTRAP, PERMUTATION, MARGINAL = "CAT, bootstrap", "CAT, permutation", "LDM (marginal)"
MEASURES = {
    "target": "Target rejected",
    "others": "Others rejected",
    "found": "Target discovered",
    "FDR": "FDR",
}


@cache
def _study() -> tuple[dict[str, Any], list[str], list[str]]:
    """The inputs, the families that are tested, and those that can be raised."""
    inputs = studies.load(STUDY)
    taxa = q2_condassoc.cat(**inputs, outcome="response", ranks=[RANK], draws=1).taxa
    taxa = taxa.dropna(subset="p")
    common = taxa["prevalence"] >= LEAST_PREVALENCE * len(inputs["table"])
    targets = taxa.index[common & (taxa["mean_abundance"] >= LEAST_ABUNDANCE)]
    return inputs, list(taxa.index), list(targets)


def simulate(factor: int, rng: np.random.Generator) -> dict[tuple[str, str], float]:
    """By test and measure. Shuffles are dear, so they test the target and one other family."""
    inputs, families, targets = _study()
    target = str(rng.choice(targets))
    other = str(rng.choice([family for family in families if family != target]))
    table, lineages = inputs["table"], inputs["taxonomy"].reindex(inputs["table"].columns)
    is_case = rng.permutation(len(table)) % 2 == 1
    in_target = (lineages + ";").str.startswith(f"{target};", na=False).to_numpy()
    study = {
        "table": table * np.where(np.outer(is_case, in_target), factor, 1),
        "metadata": pd.DataFrame({"group": np.where(is_case, "case", "control")}, table.index),
        "taxonomy": inputs["taxonomy"],
        "outcome": "group",
        "seed": seed_from(rng),
    }
    cat = partial(q2_condassoc.cat, **study, phylogeny=inputs["phylogeny"])
    results = {
        BOOTSTRAP: cat(ranks=[RANK]),
        PERMUTATION: cat(taxa=[target, other], resampling="permutation", draws=SHUFFLES),
        MARGINAL: q2_condassoc.ldm(**study, ranks=[RANK]),
    }
    found = {}
    for test, result in results.items():
        taxa = result.taxa.dropna(subset="p")
        rejected, detected = taxa["p"] <= figures.LEVEL, taxa["detected"]
        found[test, "target"] = float(rejected[target])
        found[test, "others"] = rejected.drop(target).mean()
        if test != PERMUTATION:
            false = detected.drop(target) if factor > 1 else detected
            found[test, "found"] = float(detected[target])
            found[test, "FDR"] = false.sum() / max(detected.sum(), 1)
    return found


def run(runner: Runner) -> str:
    found = {
        factor: runner.repeat(f"spike-in, {factor}-fold", partial(simulate, factor), replicates)
        for factor, replicates in REPLICATES.items()
    }
    rows = [
        [factor, len(each), test, *figures.means(each[test], MEASURES)]
        for factor, each in found.items()
        for test in (BOOTSTRAP, PERMUTATION, MARGINAL)
    ]
    _, families, targets = _study()
    rejected = [found[1][BOOTSTRAP, measure] for measure in ("target", "others")]
    false_shares = [each[BOOTSTRAP, "FDR"] for each in found.values()]
    return figures.paragraphs(
        f"{len(families)} families are tested, and {len(targets)} of them can be the target.",
        figures.table(["Factor", "Replicates", "Test", *MEASURES.values()], rows),
        figures.criteria(
            figures.held_to("With no association, the bootstrap's rate", rejected, figures.LEVEL),
            figures.held_to("The bootstrap's FDR", false_shares, figures.FDR),
        ),
    )
