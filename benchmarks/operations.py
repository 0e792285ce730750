"""The useful floating-point operations of each formula, counted from a result."""

from math import comb

import numpy as np

from benchmarks.cases import tested
from q2_condassoc.results import Result

METHOD = (
    "Useful operations, with a multiply-add as two. Bootstrap: two sums over the pairs of samples, "
    "for each draw, for each taxon and the whole community. Shuffles: a difference and a "
    "multiply-add for each pair and branch, at two branches a feature. LDM: a product of length n "
    "for each feature, residual and permutation, for each column of the model but the intercept, "
    "on three scales, and two more for rarefaction. PERMANOVA: a sum over the pairs for each such "
    "column, metric, residual and permutation. Nothing else counts, and zeros count like any other "
    "number, so that skipping them can pass 100%."
)


def bootstrap(result: Result) -> float:
    return 2 * 2 * _pairs(result) * (len(tested(result)) + 1) * result.parameters["draws"]


def shuffles(result: Result) -> float:
    branches = 2 * result.details["features"]
    return 3 * _pairs(result) * branches * len(tested(result)) * result.parameters["draws"]


def ldm(result: Result) -> float:
    """Every feature takes part in the community test, and some go on after it."""
    community = result.community["permutations"].max()
    permutations = np.maximum(tested(result)["resamples"], community).sum()
    products = 3 * _columns(result) + 2
    return 2 * _samples(result) * products * _residuals(result) * float(permutations)


def permanova(result: Result) -> float:
    metrics = len(result.parameters["metrics"]) or 1
    sums = _columns(result) * metrics * _residuals(result) * result.parameters["permutations"]
    return 2 * _pairs(result) * sums


def _samples(result: Result) -> int:
    return int(result.samples["used"].sum())


def _pairs(result: Result) -> int:
    return comb(_samples(result), 2)


def _columns(result: Result) -> int:
    """In these rows, each covariate and the outcome is one column."""
    return len(result.parameters["covariates"]) + 1


def _residuals(result: Result) -> int:
    return 2 if result.parameters["time"] else 1
