"""Mean frequencies, and Dirichlet-multinomial tables of counts around them."""

from dataclasses import dataclass
from pathlib import Path

import biom
import numpy as np
import pandas as pd

from q2_condassoc.runtime import Array
from validation import studies
from validation.replicates import generator

FEWEST_FEATURES = 100  # the paper's signals and confounding use so many


@dataclass(frozen=True)
class Frequencies:
    source: str
    means: Array  # from the most abundant feature down

    @classmethod
    def built_in(cls, features: int = 800) -> "Frequencies":
        """Zipf and Mandelbrot's law: a few dominant features, and a long tail."""
        weights = (np.arange(features) + 8.0) ** -2
        return cls("the built-in formula", weights / weights.sum())

    @classmethod
    def read(cls, source: str) -> "Frequencies":
        """From the name of a real study, or a BIOM or TSV file of features by samples."""
        if Path(source).is_file():
            table = biom.load_table(source)
        elif studies.is_present(source):
            table = studies.load(source)["table"]
        else:
            raise ValueError(f"{source!r} is neither a file nor a study in {studies.SHARED}")
        counts = table.matrix_data.T.toarray() if isinstance(table, biom.Table) else table.values
        counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
        if counts.shape[1] < FEWEST_FEATURES:
            raise ValueError(f"{source!r} has under {FEWEST_FEATURES} features with reads")
        means = (counts / counts.sum(axis=1, keepdims=True)).mean(axis=0)
        return cls(f"`{Path(source).name}`", np.sort(means)[::-1])

    def shuffled(self) -> Array:
        """The means, with those of 100 features exchanged. They are the same 100 every time."""
        rng, means = generator("confounded features"), self.means.copy()
        chosen = rng.choice(len(means), FEWEST_FEATURES, replace=False)
        means[chosen] = means[rng.permutation(chosen)]
        return means


def dirichlet(rng: np.random.Generator, means: Array, overdispersion: float) -> Array:
    """A composition around each row of means."""
    weights = rng.gamma(means * (1 - overdispersion) / overdispersion)
    return weights / weights.sum(axis=1, keepdims=True)


def draw_table(
    rng: np.random.Generator, means: Array, overdispersion: float = 0.02, depth: float = 10_000
) -> pd.DataFrame:
    """A sample for each row of means. Library sizes are normal, cut off at a tenth of `depth`."""
    sizes = np.maximum(rng.normal(depth, depth / 3, len(means)), depth / 10).astype(int)
    counts = rng.multinomial(sizes, dirichlet(rng, means, overdispersion))
    samples = [f"S{number:04}" for number in range(counts.shape[0])]
    return pd.DataFrame(counts, samples, [f"F{number:06}" for number in range(counts.shape[1])])
