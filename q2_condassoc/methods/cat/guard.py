"""A second test for small p-values: is the drop in R^2 large among permutations of the outcome?

With no association at all, that test is exact. CAT's own p-values fall short of it in two cases.

- Where the outcome rests on a few units, a bootstrap draw can only repeat them. A taxon that
  happens to be low in all of them is so in every draw, and the bootstrap sees no uncertainty.
- A shuffle also breaks the taxon's ties to the other taxa. By presence, that moves every
  shuffle's R^2 the same way, whatever the outcome.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from q2_condassoc.distances.base import Distances, LeftOut
from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.methods.cat.regression import Draws
from q2_condassoc.model.design import REDUNDANT
from q2_condassoc.model.study import Study
from q2_condassoc.resampling.schemes import VALUES_PER_PIECE, Permutations
from q2_condassoc.runtime import Array, ratio, spans

AVERAGED = 32  # shuffles


class MeanShuffled(Distances):
    """A metric by which a taxon is left out by taking the mean squared distances over shuffles."""

    def __init__(self, distances: Distances, study: Study) -> None:
        self.whole, self.table = distances.whole, distances.table
        self._distances, self._study = distances, study

    def without(self, features: Array) -> LeftOut:
        kept = self.table.values @ ~features > 0
        cells, pairs = self._study.design.subset(kept).cells, np.ix_(kept, kept)
        orders = Permutations(cells, self._study.seed).orders(slice(1, AVERAGED + 1))
        shuffler, change = self._distances.shuffled(features, kept), np.zeros_like(self.whole.half)
        pieces = spans(0, AVERAGED, VALUES_PER_PIECE / len(cells) ** 2)
        total = sum(shuffler(orders[piece]).half.sum(axis=0) for piece in pieces)
        change[pairs] = total / AVERAGED - self.whole.half[pairs]
        return LeftOut(self.whole, Symmetric(change))


class PermutedOutcome:
    """Draws that hold every unit once, with the outcome as its null model resamples it."""

    def __init__(self, study: Study) -> None:
        self.design, self._scheme = study.design, study.null.narrow_schemes(study.seed)[0]

    def draws(self, numbers: slice) -> Draws:
        u = self._scheme.projected(numbers)[:, self._scheme.owners == 1]
        return _draws(np.ones(self.design.n_units), u)

    def of_kept(self, kept: Array) -> Callable[[Draws], Draws]:
        design = self.design
        units = np.bincount(design.units, kept) > 0
        rest, order = design.subset(kept), pd.unique(design.units[kept])

        def on_kept(draws: Draws) -> Draws:
            u = np.zeros(draws.vectors[:, 1:].shape)
            left = rest.project(draws.vectors[order, 1:].reshape(len(order), -1))
            u[order] = left.reshape(len(order), *u.shape[1:])
            return _draws(units, u)

        return on_kept


def _draws(weights: Array, u: Array) -> Draws:
    lengths = np.linalg.norm(u, axis=0)
    every = np.broadcast_to(weights[:, None, None], (len(u), 1, u.shape[2]))
    vectors = np.concatenate([every, u * ratio(lengths > REDUNDANT, lengths)], axis=1)
    return Draws(vectors, (lengths > REDUNDANT).sum(axis=0), every[:, 0].sum(axis=0))
