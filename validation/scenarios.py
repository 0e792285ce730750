"""Outcomes with known drivers, on a real table. A taxon is null if it holds no driver's feature."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from q2_condassoc.runtime import Array

COMMON = 0.005  # the least mean relative abundance of a common taxon
Generator = np.random.Generator


class Pool(NamedTuple):
    """The taxa that are tested."""

    members: Array  # a mask of taxa by features
    reads: Array  # features by samples

    @property
    def counts(self) -> Array:
        return self.members @ self.reads


class Truth(NamedTuple):
    signal: Array  # by sample, with a variance of 1 unless nothing drives it
    features: Array  # a mask of those that the signal depends on
    drivers: Array  # the taxa to be found, if they are few and tested


class Kind(NamedTuple):
    truth: Callable[[Pool, Generator], Truth]
    outcome: Callable[[Array, Generator], dict[str, Array]]  # metadata columns, by parameter


def _standardised(values: Array) -> Array:
    return (values - values.mean(axis=-1, keepdims=True)) / values.std(axis=-1, keepdims=True)


def _log(counts: Array, depths: Array) -> Array:
    return np.log(counts + 0.5)


def _share(counts: Array, depths: Array) -> Array:
    return _standardised(counts / depths)


def _is_common(prevalence: Array, abundance: Array) -> Array:
    return abundance >= COMMON


def _contrast(
    eligible: Callable[[Array, Array], Array | bool] = lambda prevalence, abundance: True,
    scale: Callable[[Array, Array], Array] = _log,
    size: int = 2,
    dominant: bool = False,
) -> Callable[[Pool, Generator], Truth]:
    """Half of some random taxa, which share no feature, less the other half."""

    def truth(pool: Pool, rng: Generator) -> Truth:
        counts, depths = pool.counts, pool.reads.sum(axis=0)
        prevalence, abundance = (counts > 0).mean(axis=1), (counts / depths).mean(axis=1)
        choices = np.flatnonzero(np.ones(len(counts), dtype=bool) & eligible(prevalence, abundance))
        while True:
            drivers = rng.choice(choices, size, replace=False)
            if dominant:
                drivers[0] = rng.choice(np.argsort(-abundance)[:8])
            values = scale(counts[drivers], depths)
            signal = values[::2].sum(axis=0) - values[1::2].sum(axis=0)
            if pool.members[drivers].sum(axis=0).max() == 1 and signal.std() > 0:
                return Truth(_standardised(signal), pool.members[drivers].any(axis=0), drivers)

    return truth


def _two_features(pool: Pool, rng: Generator) -> Truth:
    carriers = (pool.reads > 0).sum(axis=1)
    choices = np.flatnonzero(carriers >= max(5, pool.reads.shape[1] / 5))
    pair = rng.choice(choices, 2, replace=False)
    first, second = np.log(pool.reads[pair] + 0.5)
    features = np.isin(np.arange(len(carriers)), pair)
    return Truth(_standardised(first - second), features, pair[:0])


def _gradient(pool: Pool, rng: Generator) -> Truth:
    """The first principal component of the log-ratios within a random fifth of the small taxa."""
    small = np.flatnonzero(pool.members.mean(axis=1) < 0.1)
    features = pool.members[rng.choice(small, len(small) // 5, replace=False)].any(axis=0)
    logs = np.log(pool.reads[features] + 0.5)
    logs -= logs.mean(axis=0)
    component = np.linalg.svd(logs - logs.mean(axis=1, keepdims=True), full_matrices=False)[2][0]
    return Truth(_standardised(component * np.sign(component[0])), features, small[:0])


def _nothing(pool: Pool, rng: Generator) -> Truth:
    n_features, n_samples = pool.reads.shape
    return Truth(np.zeros(n_samples), np.zeros(n_features, dtype=bool), np.arange(0))


def _noisy(
    noise: float = 1, observed: Callable[[Array], Array] = lambda y: y
) -> Callable[[Array, Generator], dict[str, Array]]:
    return lambda signal, rng: {"outcome": observed(signal + noise * rng.normal(size=len(signal)))}


def _groups(*quantiles: float) -> Callable[[Array], Array]:
    return lambda y: np.array(list("abc"))[np.searchsorted(np.quantile(y, quantiles), y)]


def _survival(signal: Array, rng: Generator) -> dict[str, Array]:
    event, censoring = rng.exponential(np.exp(-signal)), rng.exponential(2, len(signal))
    return {"time": np.minimum(event, censoring), "event": (event < censoring).astype(int)}


ANY_PAIR = Kind(_contrast(), _noisy())
COMMON_PAIR = Kind(_contrast(_is_common), _noisy())
HARD = {
    "Presence of two taxa": Kind(
        _contrast(lambda prevalence, _: prevalence < 0.8, lambda counts, _: 1.0 * (counts > 0)),
        _noisy(),
    ),
    "Standardised shares of two taxa": Kind(_contrast(scale=_share), _noisy()),
    "Two rare taxa": Kind(
        _contrast(lambda prevalence, _: prevalence <= np.quantile(prevalence, 0.3)), _noisy()
    ),
    "One of the two is dominant": Kind(_contrast(dominant=True), _noisy()),
    "Two single features": Kind(_two_features, _noisy()),
    "Eight taxa": Kind(_contrast(size=8), _noisy()),
    "A gradient over many taxa": Kind(_gradient, _noisy()),
    "Little noise (s.d. 0.3)": Kind(_contrast(), _noisy(0.3)),
    "Lognormal outcome": Kind(_contrast(), _noisy(observed=np.exp)),
    "Two groups": Kind(_contrast(), _noisy(observed=_groups(0.5))),
    "Two groups, little noise": Kind(_contrast(), _noisy(0.3, _groups(0.5))),
    "Three groups": Kind(_contrast(), _noisy(observed=_groups(1 / 3, 2 / 3))),
    "Survival": Kind(_contrast(), _survival),
    "No association": Kind(_nothing, _noisy()),
    "No association, lognormal": Kind(_nothing, _noisy(observed=np.exp)),
    "No association, 10% cases": Kind(_nothing, _noisy(observed=_groups(0.9))),
    "No association, survival": Kind(_nothing, _survival),
}
IN_A_LARGE_COHORT = {  # common drivers, which every dominant taxon crowds out
    "Log-ratio of two common taxa": COMMON_PAIR,
    "Their standardised shares": Kind(_contrast(_is_common, _share), _noisy()),
    "Two groups that follow the log-ratio": Kind(COMMON_PAIR.truth, _noisy(observed=_groups(0.5))),
    "Survival that follows it": Kind(COMMON_PAIR.truth, _survival),
    **{
        name: HARD[name]
        for name in (
            "One of the two is dominant",
            "Eight taxa",
            "A gradient over many taxa",
            "No association",
        )
    },
}
