"""Inverses of information matrices, which may be singular. Models are on the first axis."""

from typing import NamedTuple

import numpy as np

from q2_condassoc.runtime import Array, compiled, ratio

SINGULAR = 1e-11  # information below this share of the largest is zero
NO_INFORMATION = 1e-9


def times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


def pseudo_inverse(matrices: Array) -> Array:
    if not matrices.size:
        return matrices
    values, vectors = np.linalg.eigh(matrices)
    kept = values > SINGULAR * values[..., -1:]
    return (vectors * ratio(kept, values)[..., None, :]) @ vectors.swapaxes(-1, -2)


class Swept(NamedTuple):
    inverse: Array  # of the columns whose pivots are not zero
    pivots: Array  # each column's information, given those before it


def sweep(matrices: Array) -> Swept:
    """By Gauss and Jordan's elimination, which passes over a column that adds nothing."""
    swept = Swept(matrices.copy(), np.zeros(matrices.shape[:2]))
    largest = matrices.diagonal(axis1=1, axis2=2).max(axis=1, initial=0)
    _sweep(*swept, SINGULAR * largest)
    return swept


@compiled
def _sweep(matrices: Array, pivots: Array, least: Array) -> None:
    """In place, on the lower triangle, which ends as that of minus the inverse."""
    size = matrices.shape[1]
    line = np.empty(size)
    for model, matrix in enumerate(matrices):
        for step in range(size):
            pivot, reciprocal = matrix[step, step], 0.0
            if pivot > least[model]:
                pivots[model, step], reciprocal = pivot, 1 / pivot
            for other in range(size):
                line[other] = matrix[max(step, other), min(step, other)]
            for row in range(size):
                factor = line[row] * reciprocal
                for column in range(row + 1):
                    matrix[row, column] -= factor * line[column]
            for other in range(size):
                matrix[max(step, other), min(step, other)] = line[other] * reciprocal
            matrix[step, step] = -reciprocal
        for row in range(size):
            for column in range(row + 1):
                matrix[row, column] = matrix[column, row] = -matrix[row, column]
