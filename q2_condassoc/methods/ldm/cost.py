"""Roughly how long the LDM takes, for the time left of a long run."""

from q2_condassoc.methods.base import Size
from q2_condassoc.settings import Settings

SHORTCUTS = {"ranks": ["genus"], "permutations": 1000, "pairwise": False}


def cost(size: Size, settings: Settings) -> dict[str, float]:
    columns = (size.columns + len(settings.covariates)) * (2 if settings.time else 1)
    each = 2.5e-10 * columns * size.taxon_entries  # permutation
    usual = min(150_000, 20_000 + 4e8 / size.samples)  # a large study stops sooner
    return {
        "permutations": each * (settings.permutations or 1000),
        "more permutations": 0 if settings.permutations else each * usual,
        "community": each * (settings.permutations or 10_000),
        "community, sparse signals": each * (settings.permutations or 10_000),
    }
