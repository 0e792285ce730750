"""The taxa on the LDM's scales, each a sparse row.

The compiled loop takes three scales at a time, since they then share each load of the permuted
outcome. So scales lie in *packs* of three slots. A fourth value goes with the third slot: for
presence it is v = phi (1 - phi), the variance over rarefactions, and else it is zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from q2_condassoc.distances.rarefied import missed_by_entry
from q2_condassoc.model.design import REDUNDANT, Design
from q2_condassoc.runtime import Array, parallel_map, spans
from q2_condassoc.taxa.scales import Scale

SLOTS = 3
TILE = 512  # units, whose permuted values stay in the processor's cache while all taxa use them
LEAST_PER_TILE = 8  # entries


@dataclass(frozen=True)
class ScaledTable:
    """CSR matrices of taxa by units, with one pattern of entries."""

    slots: dict[str, int]  # by scale, counting through the packs
    ends: Array
    units: Array
    values: Array  # packs by entries by four
    totals: Array  # taxa by slots: |P y|^2 + diag(P) . v, or 0 where no variation is left

    def __len__(self) -> int:
        return len(self.totals)

    @cached_property
    def tiles(self) -> Array:
        """Taxa by bounds: their entries, cut near each multiple of `TILE` units, into fours.

        A rare taxon has too few to gain by that, so they all fall to the last tile.
        """
        cuts = np.arange(0, self.units.max(initial=0) + TILE + 1, TILE)
        offsets, starts = np.arange(len(self))[:, None] * cuts[-1], self.ends[:-1, None]
        bounds = np.searchsorted(
            np.repeat(offsets, np.diff(self.ends)) + self.units, offsets + cuts
        )
        is_rare = np.diff(self.ends) < LEAST_PER_TILE * len(cuts)
        bounds[is_rare, :-1] = starts[is_rare]
        return np.minimum(bounds + (starts - bounds) % 4, self.ends[1:, None])

    def dense(self, taxa: Array, scale: str, n_units: int) -> Array:
        """Units by taxa. A taxon that every unit holds has lost its mean."""
        pack, slot = divmod(self.slots[scale], SLOTS)
        columns = np.zeros((n_units, len(taxa)))
        for place, taxon in enumerate(taxa):
            entries = slice(self.ends[taxon], self.ends[taxon + 1])
            columns[self.units[entries], place] = self.values[pack, entries, slot]
        return columns


def on_scales(
    counts: sparse.csr_array,
    depths: Array,
    scales: Sequence[Scale],
    rarefied_to: float | None,
    design: Design,
) -> ScaledTable:
    """From counts of taxa by samples. Without a depth to rarefy to, presence is as observed."""
    by_sample, slots = sparse.csr_array(counts.T), _slots(scales)
    shares = np.minimum(by_sample.data / np.repeat(depths, np.diff(by_sample.indptr)), 1)
    units = np.repeat(design.units, np.diff(by_sample.indptr))
    cells, cell = np.unique(
        by_sample.indices * np.int64(design.n_units) + units, return_inverse=True
    )
    visits, n_packs = np.bincount(design.units)[units], max(slots.values()) // SLOTS + 1
    values = np.zeros((n_packs, len(cells), SLOTS + 1))
    for scale in scales:
        (pack, slot), column = divmod(slots[scale.name], SLOTS), scale.transform(shares)
        if scale.is_presence and rarefied_to is not None:
            missed = missed_by_entry(by_sample, depths, rarefied_to)
            column = 1 - missed
            # A unit's value is the mean of its samples', so its variance has the divisor squared.
            values[pack, :, SLOTS] = np.bincount(cell, missed * column / visits**2, len(cells))
        values[pack, :, slot] = np.bincount(cell, column / visits, len(cells))

    ends = np.searchsorted(cells // design.n_units, np.arange(counts.shape[0] + 1))
    totals = np.zeros((counts.shape[0], n_packs * SLOTS))
    scaled = ScaledTable(slots, ends, cells % design.n_units, values, totals)
    batches = spans(0, len(scaled), 2**18 / design.n_units)
    parallel_map(lambda taxa: _fill_totals(scaled, design, taxa), batches)
    return scaled


def _slots(scales: Sequence[Scale]) -> dict[str, int]:
    """Each scale takes the first free slot that suits it."""
    slots: dict[str, int] = {}
    for scale in scales:
        first, step = (SLOTS - 1, SLOTS) if scale.is_presence else (0, 1)
        slots[scale.name] = min(set(range(first, SLOTS * len(scales), step)) - {*slots.values()})
    return slots


def _fill_totals(scaled: ScaledTable, design: Design, taxa: slice) -> None:
    sizes = np.diff(scaled.ends[taxa.start : taxa.stop + 1])
    entries = slice(scaled.ends[taxa.start], scaled.ends[taxa.stop])
    units, taxon = scaled.units[entries], np.repeat(np.arange(len(sizes)), sizes)
    dense = np.zeros((design.n_units, len(sizes)))
    for number in scaled.slots.values():
        values, slot = scaled.values[number // SLOTS, entries], number % SLOTS
        dense[units, taxon] = values[:, slot]
        if design.modifier:
            factors = design.modifier(dense)[units, taxon]
            dense[units, taxon] = values[:, slot] = values[:, slot] * factors
            values[:, SLOTS] *= factors**2 if slot == SLOTS - 1 else 1
        residuals = design.project(dense)
        total = np.einsum("ut,ut->t", residuals, residuals)
        if slot == SLOTS - 1:
            noise = values[:, SLOTS] * design.projection_diagonal[units]
            total += np.bincount(taxon, noise, len(sizes))
        floor = REDUNDANT**2 * np.bincount(taxon, values[:, slot] ** 2, len(sizes))
        scaled.totals[taxa, number] = np.where(total > floor, total, 0)
        # P ignores a shift, and without its mean a nearly constant taxon loses no digits.
        values[:, slot] -= np.where(sizes == design.n_units, dense.mean(axis=0), 0)[taxon]
