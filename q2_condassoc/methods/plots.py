"""What the report draws beside the tables. Positions count the samples in use, in order."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from q2_condassoc.distances.base import Distances
from q2_condassoc.distances.ordination import principal_coordinates
from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.runtime import Array, parallel_map

if TYPE_CHECKING:
    from q2_condassoc.methods.taxon_table import TaxonTable

# Only the taxa with the smallest p-values get plots: at least so many taxa, else so many points.
ROOM = {"abundances": (50, 400_000), "ordinations_without": (20, 15_000)}


def leading(taxa: pd.DataFrame, plot: str, n_samples: int) -> Array:
    """The rows that get a plot of this kind. A row with a `same_as` uses that taxon's."""
    fewest, points = ROOM[plot]
    rows = np.flatnonzero(taxa["p"].notna() & (taxa["same_as"] == ""))
    by_p = rows[np.argsort(taxa["p"].to_numpy()[rows], kind="stable")]
    return by_p[: max(fewest, points // n_samples)]


def abundances(ids: Array, shares: sparse.csr_array) -> dict[str, Any]:
    """By taxon: the samples that hold it, and its relative abundance in each."""
    samples, values = shares.indices.tolist(), shares.data.round(9).tolist()
    return {
        taxon: {"samples": samples[start:stop], "values": values[start:stop]}
        for taxon, start, stop in zip(ids, shares.indptr, shares.indptr[1:], strict=False)
    }


def ordinations(squared: dict[str, Symmetric]) -> dict[str, Any]:
    """By metric: the first two principal coordinates, and the share of the variance on each."""
    return {
        name: _ordination([matrix], np.ones(len(matrix.half), dtype=bool))
        for name, matrix in squared.items()
    }


def ordinations_without(
    table: "TaxonTable", taxa: pd.DataFrame, metric: str, distances: Distances
) -> dict[str, Any]:
    """By taxon: the same once it is left out, with None for the samples that this empties."""

    def ordinate(row: int) -> dict[str, Any]:
        kept, left_out = table.kept_without(row), distances.without(table.features(row))
        plot = _ordination([left_out.before, left_out.change], kept)
        axes = np.full((2, len(kept)), None)
        axes[:, kept] = plot["axes"]
        return plot | {"axes": axes.tolist(), "metric": metric}

    chosen = leading(taxa, "ordinations_without", table.counts.shape[1])
    return dict(
        zip(table.ids[chosen], parallel_map(ordinate, list(chosen), "ordinations"), strict=True)
    )


def _ordination(parts: list[Symmetric], kept: Array) -> dict[str, Any]:
    axes, explained = principal_coordinates(parts, kept)
    decimals = 4 - int(np.floor(np.log10(np.abs(axes).max() or 1)))
    return {"axes": axes.round(decimals).tolist(), "explained": explained.round(5).tolist()}
