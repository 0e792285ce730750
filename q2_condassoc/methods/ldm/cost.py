"""Roughly how long the LDM takes, for the time left of a long run."""

from q2_condassoc.methods.base import Size
from q2_condassoc.settings import Settings

SHORTCUTS = {"ranks": ["genus"], "permutations": 1000, "pairwise": False}


def cost(size: Size, settings: Settings) -> dict[str, float]:
    each = 1e-9 * size.taxon_entries * size.columns
    return {
        "permutations": each * (settings.permutations or 1000),
        "more permutations": 0 if settings.permutations else each * 100_000,
        "community": each * (settings.permutations or 10_000),
    }
