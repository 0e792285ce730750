"""Sparse studies of any size, made without ever holding a dense table."""

import biom
import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.studies import Study, parse_tree

DRIVERS = 10  # features whose presence raises the hazard
LOG_HAZARD_RATIO = 0.5


def sparse_study(samples: int, features: int, taxa: int, density: float) -> Study:
    """Prevalences and counts are lognormal. The taxa are genera, each a run of the tips."""
    rng = np.random.default_rng(0)
    prevalence = rng.lognormal(size=features)
    prevalence *= density / prevalence.mean()
    present = [np.flatnonzero(rng.random(features) < prevalence) for _ in range(samples)]
    ends = np.cumsum([0, *map(len, present)])
    reads = np.ceil(rng.lognormal(3, 1.5, size=ends[-1]))
    counts = sparse.csr_matrix((reads, np.concatenate(present), ends), shape=(samples, features))

    risk = (counts[:, np.argsort(prevalence)[-DRIVERS:]] > 0).toarray().sum(axis=1)
    death = rng.exponential(np.exp(-LOG_HAZARD_RATIO * (risk - risk.mean())))
    censoring = rng.exponential(2, size=samples)
    columns = {
        "time": np.minimum(death, censoring),
        "event": 1 * (death < censoring),
        "age": rng.normal(60, 10, size=samples),
    }
    sample_ids, feature_ids = [f"S{i}" for i in range(samples)], [f"F{i}" for i in range(features)]
    lineages = [f"k__Bacteria; g__G{i * taxa // features}" for i in range(features)]
    return {
        "table": biom.Table(counts.T, feature_ids, sample_ids),
        "metadata": pd.DataFrame(columns, index=sample_ids),
        "taxonomy": pd.Series(lineages, index=feature_ids),
        "phylogeny": parse_tree(f"{_clade(feature_ids, rng)};"),
    }


def _clade(tips: list[str], rng: np.random.Generator) -> str:
    if len(tips) == 1:
        return tips[0]
    cut = rng.integers(1, len(tips))
    sides = (
        f"{_clade(side, rng)}:{rng.exponential(0.05):.5f}" for side in (tips[:cut], tips[cut:])
    )
    return f"({','.join(sides)})"
