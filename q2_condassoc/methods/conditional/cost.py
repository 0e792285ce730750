"""Roughly how long the conditional test takes, for the time left of a long run."""

from q2_condassoc.methods.base import Size
from q2_condassoc.settings import Settings

SHORTCUTS = {"ranks": ["genus"]}


def cost(size: Size, settings: Settings) -> dict[str, float]:
    return {"taxa": 5.5e-5 * size.samples * size.taxa}
