"""Distance matrices that the user computed elsewhere."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from q2_condassoc.data.ids import text_ids
from q2_condassoc.errors import InputError, counted
from q2_condassoc.runtime import Array, compiled, parallel_map, spans
from q2_condassoc.settings import Settings

VALUES_PER_PIECE = 2**21


@dataclass(frozen=True)
class GivenMatrix:
    name: str
    ids: pd.Index
    values: Array

    def squared_half(self, samples: pd.Index) -> Array:
        """The squared distances between these samples below the diagonal, and zeros elsewhere."""
        at, half = self.ids.get_indexer(samples).astype(np.uint32), np.zeros((len(samples),) * 2)
        pieces = spans(0, len(at), VALUES_PER_PIECE / len(at))[::-1]
        if any(parallel_map(lambda s: _square(self.values, at, s.start, half[s]), pieces)):
            raise InputError(
                f"The distance matrix {self.name!r} holds negative or non-finite distances. "
                "Compute it again, without empty samples."
            )
        return half


@compiled
def _square(values: Array, at: Array, start: int, rows: Array) -> int:
    """Fill in the rows, and count the values that are no distances."""
    faults, reach = 0, at[: start + len(rows)].max() + 1
    for row in range(len(rows)):
        given, squares = values[at[start + row], :reach], rows[row]
        doubts = 0
        for column in range(len(given)):  # in order, which also fetches the row from memory fast
            doubts += not ((given[column] >= 0) & (given[column] < np.inf))
        for column in range(start + row + 1 if doubts else 0):
            faults += not 0 <= given[at[column]] < np.inf
        for column in range(start + row):
            squares[column] = np.float64(given[at[column]]) ** 2
    return faults


def read_matrices(matrices: Any, settings: Settings) -> list[GivenMatrix]:
    """Check a list of `skbio.DistanceMatrix`, and name each."""
    if matrices is None:
        matrices = []
    elif not isinstance(matrices, list | tuple):
        matrices = [matrices]
    names = settings.distance_names or [f"distance{i + 1}" for i in range(len(matrices))]
    if len(names) != len(matrices):
        raise InputError(
            f"`distance_names` gives {counted(len(names), 'distinct name')} for "
            f"{counted(len(matrices), 'distance matrix', 'distance matrices')}. Give one each."
        )
    for name, matrix in zip(names, matrices, strict=True):
        if name in ("", "omnibus", *settings.metrics):
            raise InputError(f"The name {name!r} is taken. Choose other `distance_names`.")
        if not hasattr(matrix, "condensed_form"):
            raise InputError(
                f"`distance_matrices` must be skbio.DistanceMatrix, not {type(matrix).__name__}."
            )
    return [
        GivenMatrix(name, text_ids(matrix.ids, f"sample IDs in {name!r}"), matrix.redundant_form())
        for name, matrix in zip(names, matrices, strict=True)
    ]
