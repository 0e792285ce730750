"""Roughly how long a community test takes, for the time left of a long run."""

from q2_condassoc.methods.base import Size
from q2_condassoc.settings import Settings

SHORTCUTS = {"permutations": 1000, "pairwise": False}


def cost(size: Size, settings: Settings) -> dict[str, float]:
    pairs = size.pairs * max(len(settings.metrics), 1)
    return {"permutations": 3e-11 * pairs * size.columns * (settings.permutations or 10_000)}
