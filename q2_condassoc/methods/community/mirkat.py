"""MiRKAT (Zhao et al. 2015), MiRKAT-S (Plantinga et al. 2017), OMiSA (Koh et al. 2018).

Q = r' K r, where r is the residual of the model without the microbiome. Only r is resampled.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from q2_condassoc.data.table import Table
from q2_condassoc.distances.symmetric import Symmetric, gower
from q2_condassoc.methods.community_table import community_table
from q2_condassoc.model.design import Design
from q2_condassoc.model.study import Study
from q2_condassoc.resampling.schemes import over_resamples
from q2_condassoc.resampling.smallest_p import combinations
from q2_condassoc.runtime import Array, ratio, spans

OMISA_POWERS = {"power_0.25": 1 / 4, "power_0.33": 1 / 3, "power_0.5": 1 / 2, "power_1": 1.0}
OMISA_METRICS = (
    "braycurtis_counts",
    "unweighted_unifrac",
    "weighted_normalized_unifrac",
    "generalized_unifrac",
)


def mirkat(squared: dict[str, Symmetric], study: Study, permutations: int) -> pd.DataFrame:
    return _test(_distance_kernels(squared, study.design), {}, study, permutations)


def omisa(squared: dict[str, Symmetric], study: Study, permutations: int) -> pd.DataFrame:
    kernels = {
        name: _power_kernel(study.cohort.table, power) for name, power in OMISA_POWERS.items()
    }
    parts = {"omisaln": list(kernels), "omirkat": list(squared)}
    kernels |= _distance_kernels(squared, study.design)
    return _test(kernels, parts, study, permutations)


def _test(
    kernels: dict[str, Symmetric],
    parts: Mapping[str, Sequence[str]],
    study: Study,
    permutations: int,
) -> pd.DataFrame:
    residual, schemes = study.null.score_residual(), study.null.schemes(study.seed)

    def q(numbers: slice) -> Array:
        resampled = (scheme.scores(residual, numbers) for scheme in schemes)
        return np.array([[k.forms(r).sum(axis=0) for k in kernels.values()] for r in resampled])

    values = over_resamples(q, permutations, residual.shape)
    masks = combinations(list(kernels), list(study.design.outcomes)[:1], parts)
    of_order_one = ratio(values, values.max(axis=-1, keepdims=True))
    return community_table(of_order_one, masks, statistic=values[0, :, 0])


def _distance_kernels(squared: dict[str, Symmetric], design: Design) -> dict[str, Symmetric]:
    return {name: _kernel(matrix.between_units(design)) for name, matrix in squared.items()}


def _kernel(squared: Symmetric) -> Symmetric:
    """G without its negative eigenvalues. Each step frees or overwrites the last one's matrix."""
    values, vectors = eigh(
        gower(squared.full()).T, overwrite_a=True, check_finite=False, driver="evd"
    )
    vectors *= np.sqrt(np.maximum(values, 0)) * (not squared.is_flat)
    vectors = vectors @ vectors.T
    return Symmetric.of(vectors)


def _power_kernel(table: Table, power: float) -> Symmetric:
    """Y Y', where Y is relative abundance to a power, with each column standardised."""
    by_feature, n = table.values.tocsc(), len(table.samples)
    kernel = np.zeros((n, n))
    for features in spans(0, len(table.features), 2**22 / n):
        y = (by_feature[:, features].toarray() / table.depths[:, None]) ** power
        deviation = y.std(axis=0, ddof=1)
        y = ratio(y - y.mean(axis=0), deviation * (deviation > 1e-12))
        kernel += y @ y.T
    return Symmetric.of(kernel)
