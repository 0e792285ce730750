"""Real tables with made-up metadata, which has a column for every kind of design."""

import biom
import numpy as np
import pandas as pd

from benchmarks.studies import Study, counts_of
from validation.studies import load

VISITS = 4
GROUPS = 20


def in_every_design(name: str, samples: int | None, grouped: bool) -> Study:
    """The study's own samples, or so many that are each drawn from a blend of two of them."""
    rng, table = np.random.default_rng(0), counts_of(name)
    counts, ids = table.matrix_data.T.toarray(), table.ids()
    if samples:
        pairs = counts[rng.integers(len(counts), size=(2, samples))]
        shares = np.average(pairs / pairs.sum(axis=2, keepdims=True), axis=0, weights=[9, 1])
        counts = rng.multinomial(rng.lognormal(9, 0.5, samples).astype(int), shares)
        ids = [f"S{number}" for number in range(samples)]
    features = table.ids("observation")
    groups = pd.Series([f"set{number % GROUPS}" for number in range(len(features))], features)
    return {
        **({"groups": groups} if grouped else {}),
        "table": biom.Table(counts.T, features, ids),
        "taxonomy": load(name)["taxonomy"],
        "metadata": pd.DataFrame(_columns(counts, rng), index=ids),
    }


def _columns(counts: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """The outcomes follow the most abundant feature, so that some taxa need many resamples."""
    n, depths = len(counts), counts.sum(axis=1)
    driver = np.sqrt(counts[:, counts.sum(axis=0).argmax()] / depths)
    driver = (driver - driver.mean()) / driver.std()
    score, subject, visit = driver + rng.normal(0, 2, n), *np.divmod(np.arange(n), VISITS)
    first = subject * VISITS
    return {
        "response": np.where(score > 0, "yes", "no"),
        "arm": pd.qcut(score, 4, labels=list("abcd")).astype(str),
        "deep": np.where(pd.Series(depths).rank(pct=True) + rng.normal(0, 0.3, n) > 0.5, "y", "n"),
        "age": rng.normal(60, 10, n),
        "sex": rng.choice(["female", "male"], n),
        "subject": [f"P{each}" for each in subject],
        "day": 10 * visit,
        "time": (10 * VISITS * rng.exponential(np.exp(-driver / 2)) + 1)[first],
        "ending": rng.choice(["relapse", "death", "alive"], n, p=[0.6, 0.2, 0.2])[first],
    }
