"""Roughly how long CAT takes, for the time left of a long run."""

from q2_condassoc.methods.base import Size
from q2_condassoc.methods.community.cost import of_eigenvectors, of_one_pair, of_test
from q2_condassoc.settings import Settings

SHORTCUTS = {"ranks": ["genus"], "draws": 1000, "resampling": "bootstrap", "measure": "permanova"}
FIRST_IN_DRAWS = 30_000  # about as many later draws take as long as the first stage
USUAL_SHUFFLES = 5000  # for each taxon, after the first stage


def cost(size: Size, settings: Settings) -> dict[str, float]:
    pair, matrices = of_one_pair(size, settings), size.taxa * len(settings.metrics)
    first = pair * size.taxon_entries * size.samples
    first += 3.5e-6 * matrices * size.samples * (1 + size.columns)
    if settings.measure == "mirkat":
        first += 1.5 * matrices * of_eigenvectors(size)
    shuffling = settings.resampling == "permutation"
    steps = of_test(size, settings, settings.measure, None) | {
        "draws": first * (1 + max((settings.draws or 0) - 1000, 0) / FIRST_IN_DRAWS),
        "more draws": 0 if settings.draws or shuffling else first,
        "ordinations": 2.5e-8 * size.pairs * min(size.taxa, 20),
    }
    if shuffling:
        shuffle = size.taxa * size.pairs * pair
        steps["shuffles"] = shuffle * (settings.draws or 1000)
        steps["more shuffles"] = 0 if settings.draws else shuffle * USUAL_SHUFFLES
    return steps
