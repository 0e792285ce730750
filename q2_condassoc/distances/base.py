"""What every metric offers: its squared distances, and how leaving out a taxon changes them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from q2_condassoc.data.table import Table
from q2_condassoc.distances.overlap import TILE
from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.runtime import Array, compiled, parallel_map

MOST_CARRIERS = 0.6  # past this share of the samples, a triangle of all pairs is the cheaper


class LeftOut(NamedTuple):
    """Entries for a sample that the removal empties are finite, and mean nothing."""

    before: Symmetric
    change: Symmetric

    def after(self) -> Array:
        return self.before.full() + self.change.full()


class Distances(ABC):
    """One metric on one table. `features` is always a boolean mask of the taxon's features."""

    table: Table

    @cached_property
    def whole(self) -> Symmetric:
        return self.of_rest(np.zeros(len(self.table.features), dtype=bool), None)

    def of_rest(self, features: Array, rows: Array | None) -> Symmetric:
        """Without the taxon, for the pairs that involve the sorted `rows` (None for all)."""
        raise NotImplementedError

    @abstractmethod
    def without(self, features: Array) -> LeftOut: ...

    def shuffled(self, features: Array, kept: Array) -> Callable[[Array], Symmetric]:
        """A function from orders of the kept samples, to distances with the taxon so reordered."""
        raise NotImplementedError

    def _carriers(self, features: Array) -> Array | None:
        """The samples that hold the taxon, or None for all. Other pairs keep their distance."""
        carriers = np.flatnonzero(self.table.values @ features)
        return carriers if len(carriers) <= MOST_CARRIERS * len(self.table.samples) else None


def by_tiles(
    compute: Callable[[Array, Array, int], Array],
    n: int,
    rows: Array | None,
    minus: Symmetric | None = None,
    batch: tuple[int, ...] = (),
) -> Symmetric:
    """Assemble the pairs that involve `rows` (None for all), each pair once, less `minus`.

    `compute(rows, columns, reach)` gives rows by the first `reach` samples, and need fill in
    only the columns named.
    """
    listed = np.arange(n) if rows is None else rows
    place = np.full(n, -1)
    place[listed] = np.arange(len(listed))
    half = np.zeros((*batch, len(listed), n))
    taken = np.empty((0, 0)) if minus is None else minus.half

    def fill(start: int) -> None:
        tile = listed[start : start + TILE]
        columns = np.flatnonzero(place < start + len(tile))
        reach = int(columns[-1]) + 1
        values = compute(tile, columns, reach).reshape(-1, len(tile), reach)
        _store(values, taken, tile, place, half.reshape(-1, len(listed), n))

    parallel_map(fill, range(0, len(listed), TILE))
    return Symmetric(half, rows)


@compiled
def _store(values: Array, minus: Array, tile: Array, place: Array, half: Array) -> None:
    """A pair's value goes to the row that is listed later. `minus` is a triangle, or empty."""
    reach = values.shape[2]
    for column in range(tile[0], reach if len(minus) else 0):  # by columns, as `minus` is laid out
        for lane in range(len(tile) if place[column] < 0 else 0):
            values[0, lane, column] -= minus[column, tile[lane]] if tile[lane] < column else 0.0
    for table in range(len(values)):
        for lane, row in enumerate(tile):
            given, out = values[table, lane], half[table, place[row]]
            for column in range(row if len(minus) else 0):
                given[column] -= minus[row, column]
            for column in range(reach):
                out[column] = given[column] if place[column] < place[row] else 0.0
