"""Roughly how long a community test takes, for the time left of a long run."""

from q2_condassoc.methods.base import Size
from q2_condassoc.settings import TREE_METRICS, Settings

SHORTCUTS = {"permutations": 1000, "pairwise": False, "method": "permanova"}
SLOWER_METRICS = dict.fromkeys(TREE_METRICS, 3) | {"jaccard_rarefied": 10}


def cost(size: Size, settings: Settings) -> dict[str, float]:
    steps = of_test(size, settings, settings.method, settings.permutations)
    steps["permutations"] *= 1 + len(settings.covariates)  # each is also tested, as a term
    return steps


def of_test(size: Size, settings: Settings, method: str, total: int | None) -> dict[str, float]:
    matrices = max(len(settings.metrics) + len(settings.distance_names), 1)
    forms = 1e-11 * size.pairs * (size.columns + len(settings.covariates) + 1) * (total or 10_000)
    kernel = of_eigenvectors(size) * (method != "permanova")
    return {
        "distances": size.pairs * of_one_pair(size, settings),
        "permutations": matrices * (forms + kernel),
    }


def of_one_pair(size: Size, settings: Settings) -> float:
    """The distance between two samples, by every metric."""
    passes = sum(SLOWER_METRICS.get(metric, 1) for metric in settings.metrics)
    return 3e-10 * passes * size.entries / size.samples


def of_eigenvectors(size: Size) -> float:
    return 2e-10 * size.samples**3
