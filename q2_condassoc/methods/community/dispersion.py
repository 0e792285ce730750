"""Do groups differ in their spread? Anderson's (2006) test of distances to the centroid.

A sample's centroid is its fitted value, given its group and the covariates. With H the hat matrix
of that model, its squared distance is on the diagonal of (I - H) G (I - H), so no axes are needed.
Dividing by 1 - h undoes a sample's pull on its own centroid, which makes small groups look tight.

Distances to one centroid are also correlated, which permutations don't see. So F is divided by the
factor by which that widens its spread: about 1 + 1 / (n - 1), for a smallest group of n.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from q2_condassoc.distances.symmetric import FLAT, Symmetric
from q2_condassoc.errors import series
from q2_condassoc.methods.community.responses import Measures, f_of
from q2_condassoc.methods.discoveries import COMMUNITY_LEVEL
from q2_condassoc.methods.wording import METRICS
from q2_condassoc.model.design import REDUNDANT, Design
from q2_condassoc.model.study import Study
from q2_condassoc.resampling.smallest_p import combinations, p_values
from q2_condassoc.results.wording import p_value
from q2_condassoc.runtime import Array, ratio

UNITS_PER_STRATUM = 10  # on average, for strata to have centroids: a pair's lies midway
FEWEST_IN_A_GROUP = 3  # two samples are equally far from their centroid


class Dispersion(Measures):
    def __init__(self, squared: dict[str, Symmetric], study: Study) -> None:
        self._names, self._study, design = list(squared), study, study.design
        model = _centroid_model(design)
        matrices = [matrix.between_units(design) for matrix in squared.values()]
        distances, inflations = zip(
            *(_to_centroids(m, model, design) for m in matrices), strict=True
        )
        self.distances, self._inflation = np.column_stack(distances), np.array(inflations)
        super().__init__(self.distances, design)

    @staticmethod
    def applies(study: Study) -> bool:
        return bool(study.null.outcome.groups)

    def columns(self, r2: Array, floor: float) -> pd.DataFrame:
        """For the rows of the community table, from `resampled_r2`."""
        design, masks = self._study.design, combinations(self._names, [""])
        values, observed = r2[:, :, 0].copy(), r2[0, :, 0, 0]
        values[..., 0] = observed / (observed + self._inflation * (1 - observed))  # F / inflation
        p = np.maximum(p_values(values, list(masks.values())).max(axis=0), floor)
        f = f_of(observed, design.direction.shape[1], design)
        columns = {"dispersion_statistic": pd.Series(f, self._names), "dispersion_p": p}
        has_room = np.count_nonzero(self._members, axis=0).min() >= FEWEST_IN_A_GROUP
        return pd.DataFrame(columns, index=list(masks)) * (1 if has_room else np.nan)

    def means(self) -> dict[str, dict[str, float]]:
        """By matrix and group: the mean distance to the centroid."""
        groups = self._study.null.outcome.groups
        means = self._members.T @ self.distances / self._members.sum(axis=0)[:, None]
        return {
            name: dict(zip(groups, of_groups, strict=True))
            for name, of_groups in zip(self._names, np.round(means, 9).T.tolist(), strict=True)
        }

    def caution(self, table: pd.DataFrame) -> str:
        """A sentence, where a difference in spread could explain the community's p-value."""
        both = (table["p"] <= COMMUNITY_LEVEL) & (table["dispersion_p"] <= COMMUNITY_LEVEL)
        if not (names := [name for name in self._names if both[name]]):
            return ""
        means = self.means()
        facts = [
            f"widest in {max(means[name], key=means[name].__getitem__)}, "
            + f"by {METRICS.get(name, name)}, " * (len(self._names) > 1)
            + f"p = {p_value(table['dispersion_p'][name])}"
            for name in names
        ]
        return (
            f"The groups also differ in their spread ({series(facts)}). That alone can give the "
            "community a small p-value, so it does not show that their typical communities differ."
        )

    @cached_property
    def _members(self) -> Array:
        """Units by groups: the share of each unit's samples that is in each."""
        outcome = self._study.null.outcome
        labels, groups = outcome.term.values.to_numpy(), np.array(outcome.groups, dtype=object)
        return self._study.design.average(1.0 * (labels[:, None] == groups))


def _centroid_model(design: Design) -> Design:
    """Clusters have no centroids of their own, so spread between subjects counts as spread."""
    if design.within_clusters is not None:
        design = replace(design, clusters=None)
    if design.n_units < UNITS_PER_STRATUM * len(design.block_sizes):
        design = replace(design, strata=np.zeros_like(design.strata))
    return design


def _to_centroids(squared: Symmetric, model: Design, design: Design) -> tuple[Array, float]:
    """The distances, and the inflation of their F in the design that tests them."""
    blocks = model.block_sums.T.toarray() / np.sqrt(model.block_sizes)
    basis = np.hstack([blocks, model.basis, model.direction])
    products = squared.times(basis)
    inner, own = basis.T @ products, squared.half.diagonal()
    left = ((products - basis @ inner / 2) * basis).sum(axis=1) - own
    free = 1 - (basis**2).sum(axis=1)
    tells = free > REDUNDANT  # a unit that has a column to itself tells nothing of spread
    # Distances that are not Euclidean can give a negative square, which counts as zero.
    squares = ratio(np.where(left > FLAT, left, 0), free * tells)
    squares[~tells] = squares[tells].mean()

    # Each pair of residuals that shares a centroid adds the variance of their inner product.
    whole = (squared.total_of_squares - 2 * np.vdot(products, products) + np.vdot(inner, inner)) / 4
    df = len(basis) - basis.shape[1]
    of_a_pair = max(whole - left @ squares, 0) / max(df * (df - 1), 1)
    shared = ratio(1 - free, free * tells) @ (design.direction**2).mean(axis=1)
    variance = (design.project(squares[:, None]) ** 2).sum() / design.residual_df
    return np.sqrt(squares), 1 + float(ratio(2 * of_a_pair * shared, variance))
