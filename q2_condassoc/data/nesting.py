"""Shotgun tables that hold the same reads in several rows, made flat."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from q2_condassoc.data.lineages import are_lineages, bare, split_lineage
from q2_condassoc.data.table import Table, holds_counts
from q2_condassoc.data.taxonomy import feature_column
from q2_condassoc.errors import InputError, counted, listed
from q2_condassoc.runtime import Array

SPECIES_PART = re.compile(r"g__.*\.s__|s__")  # what follows the bar in HUMAnN's rows
UNPLACED = ("UNMAPPED", "READS_UNMAPPED", "UNINTEGRATED", "UNGROUPED")  # HUMAnN's, too
SMALL_SHORTFALL = 0.05  # of the children's reads; the parents of a flat table lack far more
MOST_BY_CHANCE = 2  # parent rows of a flat table that exceed their children in every sample
MOST_DECIMALS = 8
LARGEST = 3  # rows, since those of unclassified reads may be larger than any clade's


def flattened(table: Table, taxonomy: Any, notes: list[str], steps: list[str]) -> tuple[Table, Any]:
    """The table with each read in one row, and the taxonomy, which may be its feature IDs."""
    flat = _without_species_parts(table, notes, steps)
    ids = flat.features.tolist()
    if are_lineages(ids):
        flat = _without_parents(flat, ids, notes, steps)
        if taxonomy is None:
            taxonomy = flat.features.to_series()
            notes.append("The feature IDs are lineages, so they served as the taxonomy.")
            steps.append("The feature IDs served as the taxonomy.")
    elif isinstance(taxonomy, pd.Series) and taxonomy.astype(str).is_unique:
        lineages = [text or "" for text in feature_column(taxonomy, flat.features, "taxonomy", [])]
        if _may_be_nested(flat, lineages):
            flat = _without_parents(flat, lineages, notes, steps)
    if flat is not table:
        flat = replace(flat, is_counts=holds_counts(flat))
    placed = _without_unplaced(flat, notes, steps)
    if placed is not flat:  # shares add up to one total with those rows, or else without them
        placed = replace(placed, is_counts=flat.is_counts and holds_counts(placed))
    return placed, taxonomy


def _without_species_parts(table: Table, notes: list[str], steps: list[str]) -> Table:
    """Keep HUMAnN's totals. A pathway's parts need not add up to it, so only the IDs can tell."""
    parts = {name: name.rpartition("|") for name in table.features.tolist() if "|" in name}
    if not parts:
        return table
    functions = set(table.features)
    parts = {name: each for name, each in parts.items() if each[0] in functions}
    if any(total != bare(total) or total in parts for total, _, _ in parts.values()):
        return table  # clades
    # A species is a part of many functions, but a taxon has one parent.
    species = Counter(part for _, _, part in parts.values() if part != "unclassified")
    if not parts or (
        len(species) == species.total() > 0 and not any(map(SPECIES_PART.match, species))
    ):
        return table
    rows = counted(len(parts), "row")
    notes.append(
        f"The table has totals beside their parts by species, as HUMAnN writes them. Kept the "
        f"totals, and left out {rows} of parts ({listed(parts, 1)})."
    )
    steps.append(f"Each function's total was used, and {rows} of parts by species were left out.")
    return table.of_features(~table.features.isin(parts))


def _without_unplaced(table: Table, notes: list[str], steps: list[str]) -> Table:
    """Drop HUMAnN's rows for what belongs to no function."""
    names = table.features.tolist()
    is_unplaced = np.array(
        [name.startswith(UNPLACED) and name.partition("|")[0] in UNPLACED for name in names]
    )
    if not is_unplaced.any():
        return table
    found = listed(sorted({name.partition("|")[0] for name in table.features[is_unplaced]}))
    notes.append(f"Left out {found}, which HUMAnN could not place. Shares are of the rest.")
    steps.append(f"The rows {found} were left out, and shares were taken of the rest.")
    return table.of_features(~is_unplaced)


def _may_be_nested(table: Table, lineages: Sequence[str]) -> bool:
    """A quick look at whether one of the largest rows has children."""
    largest = np.argsort(table.values.T @ np.ones(len(table.samples)))[-LARGEST:]
    for path in filter(None, (split_lineage(lineages[row]) for row in largest)):
        name = bare(path[-1])
        alike = (split_lineage(lineage) for lineage in lineages if name in lineage)
        if any(labels[: len(path)] == path and labels != path for labels in alike):
            return True
    return False


def _without_parents(
    table: Table, lineages: Sequence[str], notes: list[str], steps: list[str]
) -> Table:
    """Where each clade's row includes its children's, keep only what it holds beyond them."""
    paths = [tuple(split_lineage(lineage)) for lineage in lineages]
    parents = _parents(paths, list(map(len, lineages)))
    children = np.flatnonzero(parents >= 0)
    clades, clade_of = np.unique(parents[children], return_inverse=True)
    if not len(clades):
        return table
    shape = (len(parents), len(clades))
    below = table.values @ sparse.csr_array((np.ones(len(children)), (children, clade_of)), shape)
    beyond = sparse.coo_array(table.values[:, clades] - below)
    rounding = _rounding(table, beyond, clades, np.bincount(clade_of))
    is_short, is_rest = beyond.data < -rounding, beyond.data > rounding

    is_leaf = ~np.isin(np.arange(len(parents)), clades)
    has_rest = np.isin(np.arange(len(clades)), beyond.col[is_rest])
    has_children = below.T @ np.ones(below.shape[0]) > 0
    # A few parent rows of a flat table can exceed their children by chance, but not equal them.
    are_sums = 2 * (~has_rest & has_children).sum() > len(clades)
    depths = np.array(list(map(len, paths)))
    is_complete = ((parents >= 0) & (depths - depths[parents] <= 1))[is_leaf].mean() > 0.5
    if is_short.any():
        if is_complete and -beyond.data[is_short].sum() < SMALL_SHORTFALL * below.sum():
            at = np.argmin(beyond.data + rounding)
            raise InputError(
                "The table seems to have a row for every clade, with the ranks nested, but "
                f"{table.features[clades[beyond.col[at]]]!r} holds less than the rows under it in "
                f"sample {table.samples[beyond.row[at]]!r}. Keep the rows of one rank."
            )
        return table
    if not below.nnz:
        return table
    if not (is_complete or are_sums or has_children.sum() > MOST_BY_CHANCE):
        notes.append(
            "Each row of the table was taken to hold reads of its own, even "
            f"{listed(table.features[clades[has_children]])}, which is never less than the rows "
            "under it. If it is their total, remove it."
        )
        return table

    places = (beyond.row[is_rest], clades[beyond.col[is_rest]])
    rest = sparse.csr_array((beyond.data[is_rest], places), table.values.shape)
    is_kept = is_leaf.copy()
    is_kept[clades[has_rest]] = True
    used = f"its {counted(int(is_leaf.sum()), 'leaf', 'leaves')}"
    if has_rest.any():
        used += f", and what {counted(int(has_rest.sum()), 'clade')} held beyond the rows below"
    notes.append(
        f"The table has nested rows, one for every clade. To count each read once, used {used}."
    )
    steps.append(f"The table had a row for every clade, and was reduced to {used}.")
    return replace(table, values=table.emptied_of(~is_leaf).values + rest).of_features(is_kept)


def _parents(paths: list[tuple[str, ...]], lengths: list[int]) -> Array:
    """For each row, that of the nearest clade above, or -1."""
    rows: dict[tuple[str, ...], int] = {}
    for row in sorted(range(len(paths)), key=lengths.__getitem__):
        rows.setdefault(paths[row], row)  # so 'f__X' is the parent of 'f__X|g__'
    parents = np.full(len(paths), -1)
    for row, path in enumerate(paths):
        while path and rows.get(path, row) == row:
            path = path[:-1]
        if path:
            parents[row] = rows[path]
    return parents


def _rounding(table: Table, beyond: sparse.coo_array, clades: Array, n_children: Array) -> Array:
    """For each difference between a clade and its children, how much rounding can explain."""
    values = table.values
    decimals = next((d for d in range(MOST_DECIMALS + 1) if _are_whole(values.data * 10**d)), None)
    if not beyond.nnz or (decimals == 0 and beyond.data.min() >= 0):
        return np.zeros(beyond.nnz)
    if decimals is None:  # perhaps rescaled, from MetaPhlAn's five decimals of a percentage
        unit = 2e-7 * values.max(axis=1).toarray().ravel()[beyond.row]
    else:
        unit = 10.0**-decimals
    held = np.ravel(values[beyond.row, clades[beyond.col]])
    return unit / 2 * (n_children[beyond.col] + 1) + 1e-5 * held  # six significant digits


def _are_whole(values: Array) -> bool:
    return bool(np.allclose(values, np.rint(values), rtol=1e-13, atol=0))
