"""One small simulated study, with columns for every design, and each design's literal model."""

from functools import cache
from typing import NamedTuple

import literal
import numpy as np
import pandas as pd

from q2_condassoc.api import sort_arguments
from q2_condassoc.data.cohort import read_cohort
from q2_condassoc.model.study import build_study
from q2_condassoc.resampling.schemes import Permutations, Signs
from q2_condassoc.simulate import simulate

DESIGNS = {
    "two groups": {"outcome": "response"},
    "covariates": {"outcome": "tumor_change", "covariates": ["age", "sex"]},
    "unequal spread": {"outcome": "scattered", "covariates": ["sex"]},
    "three groups": {"outcome": "centre", "covariates": ["age"]},
    "survival": {"time": "time", "event": "event", "covariates": ["age", "sex"]},
    "strata": {"outcome": "response", "covariates": ["age"], "strata": "centre"},
    "survival in strata": {"time": "time", "event": "event", "strata": "centre"},
    "matched pairs": {"outcome": "tumor_change", "strata": "pair"},
    "within clusters": {"outcome": "tumor_change", "covariates": ["age"], "cluster": "subject"},
    "three groups within clusters": {
        "outcome": "centre",
        "covariates": ["age"],
        "cluster": "subject",
    },
    "between clusters": {"outcome": "dose", "covariates": ["age"], "cluster": "subject"},
}


@cache
def inputs(samples=32, features=40, seed=1):
    study = simulate(samples, features, seed)
    rng = np.random.default_rng(seed)
    subject = rng.permutation(np.r_[np.arange(12), rng.integers(12, size=samples - 12)])
    metadata = study.metadata.assign(
        subject=[f"s{each}" for each in subject],
        dose=rng.normal(size=12)[subject],
        scattered=np.where(study.metadata["sex"] == "male", 1, 6)
        * np.resize([1, -2, 3, -1, 2, -3], samples)
        + np.arange(samples) / 20,
        pair=[f"p{each // 2}" for each in rng.permutation(samples)],
    )
    return {
        "table": study.table // 12,  # so that many features are absent
        "metadata": metadata,
        "taxonomy": study.taxonomy,
        "phylogeny": study.phylogeny,
        "min_depth": 0,
    }


def without_tree(given):
    return {name: value for name, value in given.items() if name != "phylogeny"}


def built(**arguments):
    given, settings = sort_arguments(arguments)
    return build_study(read_cohort(given, settings), settings)


def schemes(arguments, model, n):
    """For each scheme, a function from the columns u and a basis of X to n resamples of both."""
    design, p = built(**arguments).design, np.eye(len(model.x)) - literal.hat(model.x)
    orders = Permutations(design.cells, 0).orders(slice(0, n))
    signs = Signs(design.blocks, 0).signs(slice(0, n)).T

    def shuffled(u, x):
        return [(u[order], x[order]) for order in orders]

    def flipped(u, x):
        length = np.linalg.norm(u[:, 0])
        return [(length * literal.basis(p @ (sign[:, None] * u)), x) for sign in signs]

    return [shuffled] if design.within_clusters is None else [shuffled, flipped]


class Model(NamedTuple):
    """Rows are units. `means` is units by samples, and averages each unit's samples."""

    x: np.ndarray
    outcomes: dict
    means: np.ndarray


def model_of(name, metadata=None, kept=slice(None)):
    """X with every indicator spelled out, for the kept samples. Cox residuals are the product's."""
    design = DESIGNS[name]
    metadata = (inputs()["metadata"] if metadata is None else metadata)[kept]
    adjusted = [*design.get("covariates", []), *filter(None, [design.get("strata")])]
    means = np.eye(len(metadata))
    if name.endswith("within clusters"):
        adjusted.append("subject")
    if name == "between clusters":
        subject = metadata["subject"].to_numpy()
        means = (pd.unique(subject)[:, None] == subject) * 1.0
        means /= means.sum(axis=1, keepdims=True)
    if "time" in design:
        samples = built(**inputs(), **design).samples[kept]
        outcomes = {f"_{each}": samples[[each]].to_numpy() for each in ("martingale", "deviance")}
    else:
        outcomes = {"": means @ literal.columns_of(metadata, [design["outcome"]])[:, 1:]}
    return Model(means @ literal.columns_of(metadata, adjusted), outcomes, means)
