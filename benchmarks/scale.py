"""Large sparse studies, and how the cost grows with each of their dimensions."""

from functools import partial
from math import log

from benchmarks import cases, markdown
from benchmarks.cases import SURVIVAL, Case
from benchmarks.markdown import GIB, duration, memory, verdict
from benchmarks.synthetic import sparse_study

MOST_MEMORY = 8 * GIB
COHORT = {"samples": 5000, "features": 20_000, "taxa": 500, "density": 0.01}
WIDE = {"samples": 200, "features": 200_000, "taxa": 500, "density": 0.05}
BASE = {"samples": 200, "features": 2000, "taxa": 50, "density": 0.05}
FACTORS = (1, 3, 10)
PARAMETERS = {"cat": {"ranks": ["genus"], "draws": 1000}, "ldm": {}}


def run() -> None:
    markdown.table("Scale", ["Work", *cases.COLUMNS, f"Within {MOST_MEMORY // GIB} GiB"])
    for test, shape in (("cat", COHORT), ("ldm", COHORT), ("ldm", WIDE)):
        label = f"`{test}`, {shape['features']:,} features, {shape['density']:.0%} filled"
        markdown.row(label, _once, _case(test, shape))
    markdown.notes(
        [
            "One call each, on survival with one covariate and ten planted features. `cat` has "
            "weighted UniFrac and 1,000 draws, and `ldm` its default stopping."
        ]
    )

    markdown.table("Growth", ["Work", *(f"{factor}x" for factor in FACTORS), "Exponent"])
    for dimension in ("samples", "features", "taxa"):
        markdown.row(f"`cat`, {dimension}", _growth, "cat", dimension, {})
    for dimension in ("samples", "features"):
        markdown.row(f"`ldm`, {dimension}", _growth, "ldm", dimension, {"permutations": 1000})
    markdown.notes(
        [
            "One dimension at a time grows from {samples:,} samples, {features:,} features and "
            "{taxa} taxa, {density:.0%} filled, with 1,000 draws or permutations. The exponent is "
            "the slope of log time between the ends.".format(**BASE)
        ]
    )


def _case(test: str, shape: dict[str, float]) -> Case:
    study = partial(sparse_study, **shape)
    return Case(test, study, **SURVIVAL, covariates=["age"], **PARAMETERS[test])


def _once(case: Case) -> list[str]:
    measured = case.time(repeats=0)
    return [measured.value, *cases.costs(measured), verdict(measured.peak <= MOST_MEMORY)]


def _growth(test: str, dimension: str, parameters: dict[str, int]) -> list[str]:
    shapes = (BASE | {dimension: BASE[dimension] * factor} for factor in FACTORS)
    runs = [_case(test, shape).but(**parameters).time() for shape in shapes]
    exponent = log(runs[-1].seconds / runs[0].seconds, FACTORS[-1] / FACTORS[0])
    return [*(f"{duration(each.seconds)}, {memory(each.peak)}" for each in runs), f"{exponent:.2f}"]
