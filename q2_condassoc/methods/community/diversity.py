"""Alpha diversity against the outcome, under the design of the community's test."""

from typing import Any

import numpy as np
import pandas as pd

from q2_condassoc.data.table import Table
from q2_condassoc.distances.rarefied import missed_by_entry
from q2_condassoc.methods.community.responses import Measures
from q2_condassoc.model.study import Study
from q2_condassoc.resampling.smallest_p import p_values
from q2_condassoc.runtime import Array

INDICES = ("shannon", "inverse_simpson", "richness")


def indices(reads: Table) -> dict[str, Array]:
    """For each sample. Richness is the mean over all rarefactions to the smallest library.

    Proportions cannot be rarefied, so they have no richness.
    """
    counts, starts = reads.values, reads.values.indptr[:-1]
    shares = counts.data / np.repeat(reads.depths, np.diff(counts.indptr))
    found = {
        "shannon": np.add.reduceat(-shares * np.log(shares), starts),
        "inverse_simpson": 1 / np.add.reduceat(shares**2, starts),
    }
    if reads.is_counts:
        missed = missed_by_entry(counts, reads.depths, reads.depths.min())
        found["richness"] = np.add.reduceat(1 - missed, starts)
    return found


class Diversity(Measures):
    def __init__(self, study: Study) -> None:
        self._study, self.by_sample = study, indices(study.cohort.reads)
        self._values = study.design.average(np.column_stack(list(self.by_sample.values())))
        super().__init__(self._values, study.design)

    @staticmethod
    def applies(study: Study) -> bool:
        return len(study.cohort.reads.features) > 0

    def details(self) -> dict[str, Any]:
        """What the estimate is, and the depth of the richness, if there is one."""
        reads = self._study.cohort.reads
        depth = float(reads.depths.min()) if reads.is_counts else None
        return {"estimate": self._study.null.outcome.contrast[1], "depth": depth}

    def table(self, r2: Array, floor: float) -> pd.DataFrame:
        """From `resampled_r2`. Several residuals are combined by their smallest p-value."""
        each = p_values(r2.reshape(-1, *r2.shape[2:]), [np.ones(r2.shape[2], dtype=bool)])
        p = np.maximum(each.reshape(r2.shape[:2]).max(axis=0), floor)
        numbers = np.column_stack([*self._study.null.effect_on(self._values), p])
        every = np.full((len(INDICES), 4), np.nan)
        every[: len(numbers)] = numbers  # only the last index can be lacking
        return pd.DataFrame(every, list(INDICES), ["estimate", "low", "high", "p"])
