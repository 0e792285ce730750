"""Roughly how long CAT takes, for the time left of a long run."""

from q2_condassoc.methods.base import Size
from q2_condassoc.settings import Settings

SHORTCUTS = {"ranks": ["genus"], "draws": 1000, "resampling": "bootstrap", "measure": "permanova"}


def cost(size: Size, settings: Settings) -> dict[str, float]:
    pairs = size.pairs * len(settings.metrics) * size.taxa
    first = pairs * (2e-8 + 2e-11 * (1 + size.columns) * (settings.draws or 1000))
    return {"draws": first, "more draws": 0 if settings.draws else first}
