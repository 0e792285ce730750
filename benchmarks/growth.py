"""How the cost grows with each dimension of a study."""

from functools import cache, partial
from math import log

from benchmarks import markdown
from benchmarks.cases import SURVIVAL, Case
from benchmarks.markdown import costs
from benchmarks.processes import Measured
from benchmarks.synthetic import sparse_study

BASE = {"samples": 300, "features": 2000, "taxa": 50, "density": 0.05}
FACTOR = 10
GENERA = {"ranks": ["genus"]}
# Each test's parameters, and the dimensions that it can feel.
WORK = {
    "cat": (GENERA | {"draws": 1000}, ("samples", "features", "taxa")),
    "ldm": ({"permutations": 1000}, ("samples", "features")),
    "community": ({"permutations": 1000}, ("samples", "features")),
    "conditional": (GENERA, ("samples", "features", "taxa")),
}


def run() -> None:
    markdown.table("Growth", ["Work", "Usual size", f"{FACTOR} times that", "Exponent"])
    for test, (_, dimensions) in WORK.items():
        for dimension in dimensions:
            markdown.row(f"`{test}`, {dimension}", _growth, test, dimension)
    markdown.notes(
        [
            "One dimension at a time grows from {samples:,} samples, {features:,} features and "
            "{taxa} taxa, {density:.0%} filled, with a tree, survival, one covariate, and 1,000 "
            "draws or permutations. The taxa of `ldm` are the features. The exponent is the slope "
            "of log time.".format(**BASE)
        ]
    )


@cache
def _time(test: str, **shape: float) -> Measured:
    parameters = SURVIVAL | {"covariates": ["age"]} | WORK[test][0]
    study, usual = partial(sparse_study, **shape), partial(sparse_study, **BASE)
    return Case(test, study, parameters, usual).time()


def _growth(test: str, dimension: str) -> list[str]:
    usual = _time(test, **BASE)
    grown = _time(test, **BASE | {dimension: BASE[dimension] * FACTOR})
    return [costs(usual), costs(grown), f"{log(grown.seconds / usual.seconds, FACTOR):.2f}"]
