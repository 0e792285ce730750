"""The columns of a batch of models, and their products.

Arrays have the models on their last axis, so that each step of a loop serves them all.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from q2_condassoc.runtime import Array, compiled


class Columns(NamedTuple):
    """Those that the models share, as a CSC matrix, and then each model's own.

    So a covariate of a hundred levels has no more entries than a number has.
    """

    ends: Array
    rows: Array
    values: Array
    own: Array  # columns by rows by models

    @classmethod
    def of(cls, covariates: Array) -> "Columns":
        """One model. No result depends on a column's origin, so its median becomes zero."""
        shared = sparse.csc_array(covariates - np.median(covariates, axis=0))
        ends, rows = shared.indptr.astype(np.uint64), shared.indices.astype(np.uint64)
        return cls(ends, rows, shared.data.astype(float), np.empty((0, len(covariates), 1)))

    @property
    def width(self) -> int:
        return len(self.ends) - 1 + len(self.own)

    @property
    def n_models(self) -> int:
        return int(self.own.shape[2])

    def select(self, models: Array) -> "Columns":
        """Some models, in order. All of them need no copy."""
        if len(models) == self.n_models:
            return self
        return self._replace(own=self.own.take(models, axis=2))

    def times(self, beta: Array) -> Array:
        """X b, from models by columns to rows by models."""
        out = np.empty(self.own.shape[1:])
        combine(self, np.ascontiguousarray(beta.T), out)
        return out

    def across(self, by_row: Array) -> Array:
        """X' y, from rows by models to models by columns."""
        out = np.zeros((self.width, self.n_models))
        add_across(self, by_row, out)
        return out.T


@compiled
def combine(x: Columns, beta: Array, out: Array) -> None:
    ends, rows, values, own = x
    shared, models = len(ends) - 1, range(out.shape[1])
    out.fill(0)
    for column in range(shared):
        for entry in range(ends[column], ends[column + 1]):
            row, value = rows[entry], values[entry]
            for model in models:
                out[row, model] += value * beta[column, model]
    for column in range(len(own)):
        for at in range(len(out)):
            for model in models:
                out[at, model] += own[column, at, model] * beta[shared + column, model]


@compiled
def add_across(x: Columns, by_row: Array, out: Array) -> None:
    ends, rows, values, own = x
    shared, models = len(ends) - 1, range(out.shape[1])
    for column in range(shared):
        for entry in range(ends[column], ends[column + 1]):
            row, value = rows[entry], values[entry]
            for model in models:
                out[column, model] += value * by_row[row, model]
    for column in range(len(own)):
        for at in range(len(by_row)):
            for model in models:
                out[shared + column, model] += own[column, at, model] * by_row[at, model]


@compiled
def add_column(x: Columns, column: int, by_row: Array, out: Array) -> None:
    """Add one column, times a factor for each row."""
    ends, rows, values, own = x
    if column >= len(ends) - 1:
        add_product(own[column - len(ends) + 1], by_row, out)
        return
    for entry in range(ends[column], ends[column + 1]):
        row, value = rows[entry], values[entry]
        for model in range(out.shape[1]):
            out[row, model] += value * by_row[row, model]


@compiled
def add_product(one: Array, other: Array, out: Array) -> None:
    for place in range(out.size):
        out.flat[place] += one.flat[place] * other.flat[place]


@compiled
def scale(out: Array, factors: Array) -> None:
    for place in range(out.size):
        out.flat[place] *= factors.flat[place]
