"""The reference set of the compositional test: features that do not change with the outcome.

It rests on one assumption, that most common features do not change. Their median change is then
the change in share that any unchanged feature shows.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from q2_condassoc.data.table import Table
from q2_condassoc.errors import NotApplicable, counted
from q2_condassoc.model.estimates import NO_ERROR
from q2_condassoc.model.fold_changes import Comparison
from q2_condassoc.model.outcomes.base import NullModel
from q2_condassoc.runtime import Array, ratio

CANDIDATE, COMMON = 0.1, 0.5  # the least share of the samples in which such a feature is seen
MOST_CANDIDATES, FEWEST_COMMON, FEWEST_MEMBERS = 1000, 30, 5
ROUNDS = 5
LEVEL = 0.05  # below this p-value, a feature departs from the median change
LARGEST_MEMBER = 0.02  # of the reference, on average, so that no mistaken member can sway it
DAMPING = 0.25  # of the reference's median: samples with less than that count for less
CLEAR_CHANGE = 1.0  # in log2. If most common features depart by so much, there is no reference
MOST_WITHOUT = 0.1  # the share of samples that may have no reads of the reference


class _Departures(NamedTuple):
    """How far each feature's change lies from the median change."""

    p: Array
    size: Array  # in log2

    def are_small(self, common: Array) -> Array:
        """In a large study nearly all depart, so the closer half of the common ones always pass."""
        return self.p >= min(LEVEL, np.median(self.p[common]), np.sort(self.p)[-FEWEST_MEMBERS])


def damped(totals: Array) -> Array:
    """What to divide a sample's reads by, given the reference's."""
    return totals + DAMPING * np.median(totals[totals > 0])


def choose_reference(table: Table, null: NullModel) -> Array:
    """Each feature's weight in the reference, which is 0 for those outside it."""
    n_samples = len(table.samples)
    prevalence = np.bincount(table.values.indices, minlength=len(table.features))
    candidates = np.flatnonzero(prevalence >= _bound(prevalence, CANDIDATE * n_samples))
    if len(candidates) < FEWEST_MEMBERS:
        raise _unstable(f"the table has only {counted(len(candidates), 'feature')} with reads")
    common = prevalence[candidates] >= _bound(prevalence, COMMON * n_samples)
    reads = sparse.csr_array(table.values[:, candidates].T)
    sizes = reads @ (1 / table.depths)
    members = np.ones(len(candidates), dtype=bool)
    comparisons = [_comparison(u, null) for u in null.score_residual().T]
    for _ in range(ROUNDS):
        roots = reads.copy()  # on which a few large counts hide less of a change
        roots.data = np.sqrt(roots.data / damped(_capped(sizes * members) @ reads)[roots.indices])
        # Where a feature is often absent, its mean among its carriers shows a change better.
        of_means, in_carriers = (
            _departures(roots, baselines, common & members, comparisons)
            for baselines in (None, roots.sign())
        )
        members = of_means.are_small(common) & in_carriers.are_small(common)
        if members.sum() < FEWEST_MEMBERS or not (common & members).any():
            members = of_means.are_small(common)

    clear = (of_means.p < LEVEL) & (of_means.size > CLEAR_CHANGE)
    if clear[common].mean() > 0.5:
        raise _unstable(
            f"{clear[common].sum():,} of the {common.sum():,} most common features change "
            "twofold or more against the middle one"
        )
    weights = np.zeros(len(table.features))
    weights[candidates] = _capped(sizes * members)
    if (without := int((table.values @ weights == 0).sum())) > MOST_WITHOUT * n_samples:
        raise _unstable(
            f"{without:,} of {n_samples:,} samples have no reads of the "
            f"{members.sum():,} features that change least"
        )
    return weights


def _bound(prevalence: Array, usual: float) -> float:
    """The least prevalence, moved so that neither too few nor too many features reach it."""
    ordered = np.sort(prevalence[prevalence > 0])[::-1]
    return float(np.clip(usual, ordered[:MOST_CANDIDATES][-1], ordered[:FEWEST_COMMON][-1]))


def _capped(sizes: Array) -> Array:
    """Weights of at most 1 that leave no member too large a part. A size of 0 gets 0."""
    ordered = np.sort(sizes[sizes > 0])
    totals = np.cumsum(ordered) + ordered * np.arange(len(ordered))[::-1]  # if cut at each size
    allowed = max(LARGEST_MEMBER, 2 / len(ordered))
    return ratio(np.minimum(sizes, ordered[ordered <= allowed * totals][-1]), sizes)


def _comparison(u: Array, null: NullModel) -> Comparison:
    """From the lower side of a residual of the outcome to its upper side."""
    everyone = np.ones(len(null.design.units), dtype=bool)
    return Comparison("", everyone, null.design, u * u[u > 0].sum() / (u @ u))


def _departures(
    roots: sparse.csr_array,
    baselines: sparse.csr_array | None,
    central: Array,
    comparisons: list[Comparison],
) -> _Departures:
    estimate, error = np.swapaxes([each.estimates(roots, baselines) for each in comparisons], 0, 1)
    estimate, error = np.nan_to_num(estimate), np.maximum(np.nan_to_num(error, nan=0.5), NO_ERROR)
    apart = estimate - np.median(estimate[:, central], axis=1, keepdims=True)
    squares = ((apart / error) ** 2).sum(axis=0).round(6)
    return _Departures(chdtrc(len(apart), squares), 2 * np.abs(apart).max(axis=0))


def _unstable(reason: str) -> NotApplicable:
    return NotApplicable(
        f"There is no stable reference for `compositional`: {reason}. That test needs many taxa "
        "that do not change with the outcome, in nearly every sample. Turn it off to test changes "
        "of share."
    )
