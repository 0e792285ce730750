"""Lineage strings to a hierarchy of taxa."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from q2_condassoc.errors import InputError, counted, listed
from q2_condassoc.runtime import Array
from q2_condassoc.study.ids import clean, require_overlap, spellings, text_ids

PREFIX = re.compile(r"^(D_\d+|[a-z]{1,2})__", re.IGNORECASE)
RANKS = ("kingdom", "phylum", "class", "order", "family", "genus", "species")
RANK_OF_PREFIX = {rank[0]: rank for rank in (*RANKS, "domain")} | {"t": "strain", "sk": "domain"}
UNASSIGNED = "Unassigned"


@dataclass(frozen=True)
class Lineage:
    name: str
    depth: int  # 1 for the top rank
    parent: str  # the ID of the nearest lineage above, or ""
    features: Array


@dataclass(frozen=True)
class Taxonomy:
    lineages: dict[str, Lineage]  # by ID: the labels joined by "; "
    ranks: list[str]  # by depth
    deepest: Array  # for each feature, the ID of its deepest lineage


def bare(label: str) -> str:
    """A label without its rank prefix."""
    return PREFIX.sub("", label).strip()


def split_lineage(lineage: str) -> list[str]:
    """The labels of a lineage, without the empty ones at its end."""
    labels = [clean(label) for label in lineage.split(";")]
    while labels and _is_empty(labels[-1]):
        labels.pop()
    return labels


def _is_empty(label: str) -> bool:
    return bare(label).strip("_") in ("", "NA")


def feature_column(column: Any, features: pd.Index, what: str) -> pd.Series:
    """A Series of text by feature ID, for the table's features, with NaN where it has none."""
    if not isinstance(column, pd.Series):
        raise InputError(
            f"`{what}` must be a Series indexed by feature ID, not a {type(column).__name__}."
        )
    column = column[column.index.notna()].dropna()
    ids = text_ids(column.index, f"feature IDs in the {what}")
    require_overlap(features, ids, "feature", ("table", what))
    return column.astype(str).astype(object).set_axis(ids).reindex(features)


def read_taxonomy(taxonomy: Any, features: pd.Index, notes: list[str]) -> Taxonomy:
    strings = feature_column(taxonomy, features, "taxonomy")
    if strings.isna().any():
        absent = features[strings.isna()]
        notes.append(
            f"{counted(len(absent), 'feature')} not in the taxonomy stayed in the community, "
            f"under {UNASSIGNED!r} ({listed(absent, 3)})."
        )
    which, distinct = pd.factorize(strings.fillna(UNASSIGNED))
    paths = [split_lineage(string) or [UNASSIGNED] for string in distinct]
    paths = _one_spelling(paths, np.bincount(which), notes)

    members = pd.Series(which).groupby(which).indices
    found: dict[str, tuple[str, int, str, list[Array]]] = {}
    deepest = []
    for index, path in enumerate(paths):
        parent = ""
        for depth, label in enumerate(path, start=1):
            if not _is_empty(label):
                key = "; ".join(path[:depth])
                found.setdefault(key, (label, depth, parent, []))[3].append(members[index])
                parent = key
        deepest.append(parent)
    lineages = {
        key: Lineage(name, depth, parent, np.sort(np.concatenate(parts)))
        for key, (name, depth, parent, parts) in sorted(found.items())
    }
    return Taxonomy(lineages, _rank_names(paths), np.array(deepest, dtype=object)[which])


def _one_spelling(paths: list[list[str]], sizes: Array, notes: list[str]) -> list[list[str]]:
    """Merge the labels that differ only by letter case under one parent."""
    paths = [list(path) for path in paths]
    merged = set()
    for depth in range(max(map(len, paths))):
        reach = [index for index, path in enumerate(paths) if len(path) > depth]
        keys = pd.Series([";".join(paths[index][: depth + 1]) for index in reach])
        spelling = spellings(keys.repeat(sizes[reach]))
        for index, key in zip(reach, keys, strict=True):
            if spelling[key] != key:
                merged.add(paths[index][depth])
                paths[index][depth] = spelling[key].rpartition(";")[2]
    if merged:
        notes.append(
            "Taxonomy labels that differ from another only by letter case were merged with it: "
            f"{listed(sorted(merged))}."
        )
    return paths


def _rank_names(paths: list[list[str]]) -> list[str]:
    """Name each depth by its commonest prefix that no rank above has taken, else by position."""
    names: list[str] = []
    for depth in range(max(map(len, paths))):
        matches = (PREFIX.match(path[depth]) for path in paths if len(path) > depth)
        prefixes = Counter(sorted(match[1].lower() for match in matches if match))
        options = [RANK_OF_PREFIX.get(prefix) for prefix, _ in prefixes.most_common()]
        options += [*RANKS[depth : depth + 1], f"level {depth + 1}"]
        names.append(next(name for name in options if name and name not in names))
    return names
