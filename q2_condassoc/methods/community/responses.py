"""Responses that are tested by their sums of squares, all on one set of resamples.

With E = P G P, the outcome's sum of squares is tr(u' E u), and the residual one is
tr E - tr(W' E W). R^2 is the outcome's share of the two. For a number y that is measured on each
sample, G is y y'.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from q2_condassoc.methods.community.groups import Groups, Permuted
from q2_condassoc.model.design import REDUNDANT, Design
from q2_condassoc.model.schemes import Scheme
from q2_condassoc.resampling.schemes import FEWEST_PER_PIECE, over_resamples
from q2_condassoc.resampling.smallest_p import exceedances
from q2_condassoc.runtime import Array, parallel_map, ratio, spans

NOTHING_LEFT = 1e-11  # as a share of the sum of squares within blocks
Resamples = TypeVar("Resamples")


@dataclass(frozen=True)
class Screen(Generic[Resamples]):
    """A quick way to sums of squares, which may be rough."""

    squares: Callable[[Resamples], Array]
    margins: Array  # for each response: how far off its R^2 can be


class Responses(ABC):
    traces: Array  # tr E of each
    floors: Array  # a smaller sum of squares is rounding error

    @abstractmethod
    def squares(self, vectors: Array) -> Array:
        """Responses by columns by resamples: v' G v, for vectors that sum to zero."""

    def screen(self, columns: int) -> Screen[Array]:
        """In place of `squares`, for resamples of so many columns."""
        return Screen(self.squares, np.zeros(len(self.traces)))

    @abstractmethod
    def screen_groups(self, columns: int) -> Screen[Permuted]:
        """The same for the sum of squares between plain groups, in responses by permutations."""

    def r2(self, explained: Array) -> Array:
        """From sums of squares, by the covariates and then by each residual, to the latter's."""
        left = self.traces[:, None, None] - explained[:, :1]
        return ratio(explained[:, 1:], left * (left > self.floors[:, None, None]))


class Measures(Responses):
    """From units by measures. One that the covariates explain has no R^2."""

    def __init__(self, values: Array, design: Design) -> None:
        self._left = np.ascontiguousarray(design.project(values).T)
        self.traces = (self._left**2).sum(axis=1)
        self.floors = REDUNDANT**2 * (values**2).sum(axis=0)

    def squares(self, vectors: Array) -> Array:
        return np.tensordot(self._left, vectors, 1) ** 2

    def screen_groups(self, columns: int) -> Screen[Permuted]:
        def between(groups: Permuted) -> Array:
            return np.array([groups.sums(each) ** 2 @ (1 / groups.sizes) for each in self._left])

        return Screen(between, np.zeros(len(self.traces)))


def resampled_r2(
    responses: Sequence[Responses], schemes: Sequence[Scheme], permutations: int
) -> list[Array]:
    """For each entry: schemes by its responses by residuals by resamples.

    A resample's R^2 may be rough, unless a p-value could turn on its exact value.
    """
    groups, (units, columns) = Groups.of(schemes), schemes[0].columns.shape
    screens: list[Screen[Any]] = [
        each.screen_groups(columns) if groups else each.screen(columns) for each in responses
    ]

    def rough(scheme: Scheme, numbers: slice) -> Array:
        if groups:
            permuted = Permuted(groups, numbers)
            between = (each.squares(permuted)[:, None] for each in screens)
            explained = [np.hstack([np.zeros_like(each), each]) for each in between]
        else:
            vectors = scheme.projected(numbers)
            explained = [scheme.owned @ each.squares(vectors) for each in screens]
        return np.concatenate([each.r2(by) for each, by in zip(responses, explained, strict=True)])

    values = over_resamples(
        lambda numbers: np.array([rough(scheme, numbers) for scheme in schemes]),
        permutations,
        (units, 1 if groups else columns),
    )
    found = np.split(values, np.cumsum([len(each.traces) for each in responses])[:-1], axis=1)
    for each, screen, r2 in zip(responses, screens, found, strict=True):
        if screen.margins.any():
            for scheme, own in zip(schemes, r2, strict=True):
                settle(own, screen.margins, partial(_exact_r2, each, scheme), columns)
    return found


def settle(r2: Array, margins: Array, exact: Callable[[Array], Array], columns: int) -> None:
    """Make R^2 exact wherever a p-value could turn on it, in responses by residuals by resamples.

    That is near the data's R^2. For the smallest p-value among several statistics, it is also near
    each one's value at the best rank that the data reach in any.
    """
    is_exact, margins = np.zeros(r2.shape[-1], dtype=bool), margins[:, None, None]

    def redo(wanted: Array) -> None:
        numbers = np.flatnonzero(wanted & ~is_exact)
        pieces = [numbers[each] for each in spans(0, len(numbers), FEWEST_PER_PIECE / columns)]
        for piece, values in zip(pieces, parallel_map(exact, pieces), strict=True):
            r2[..., piece], is_exact[piece] = values, True

    def near(values: Array, margins: Array) -> Array:
        return (np.abs(r2 - values) < margins).any(axis=(0, 1))

    redo(np.arange(len(is_exact)) == 0)
    redo(near(r2[..., :1], margins))
    best = int(exceedances(r2.reshape(-1, 1, len(is_exact)), [np.ones(1, dtype=bool)]).min()) + 1
    if r2[..., 0].size > 1 and best < len(is_exact):
        redo(near(-np.partition(-r2, best)[..., best, None], 2 * margins))


def _exact_r2(responses: Responses, scheme: Scheme, numbers: Array) -> Array:
    vectors = np.dstack([scheme.projected(slice(k, k + 1)) for k in numbers.tolist()])
    return responses.r2(scheme.owned @ responses.squares(vectors))


def f_of(r2: Array, columns: Array | int, design: Design) -> Array:
    odds = np.where(r2 < 1 - NOTHING_LEFT, ratio(r2, 1 - r2), np.inf)
    return odds * (design.residual_df - columns) / columns
