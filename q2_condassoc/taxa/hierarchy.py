"""The taxa that a run asks about: lineages, single features, custom groups, or several as one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from q2_condassoc.data.columns import MISSING
from q2_condassoc.data.ids import clean, fold, spellings
from q2_condassoc.data.taxonomy import Taxonomy, bare, feature_column, split_lineage
from q2_condassoc.errors import InputError, listed, suggestions
from q2_condassoc.runtime import Array

FEATURE = "feature"
GROUP = "group"
FEATURE_DEPTH = 1000  # below every rank
SYNONYMS = {"kingdom": "domain", "domain": "kingdom"}


class Taxon(NamedTuple):
    id: str
    name: str
    rank: str
    lineage: str  # the ID of the lineage just above, or ""
    depth: int
    named: bool  # asked for by name, so tested however rare
    features: Array


@dataclass(frozen=True)
class TaxonSet:
    """Taxa with their members and their parents."""

    rows: list[Taxon]
    n_features: int
    taxonomy: Taxonomy | None = None

    def column(self, field: str) -> Array:
        dtype = {"depth": int, "named": bool}.get(field, object)
        return np.array([getattr(row, field) for row in self.rows], dtype=dtype)

    @cached_property
    def members(self) -> sparse.csr_array:
        """Taxa by features, with 1 where the taxon holds the feature."""
        ends = np.cumsum([0, *(len(row.features) for row in self.rows)])
        features = np.concatenate([row.features for row in self.rows])
        shape = (len(self.rows), self.n_features)
        return sparse.csr_array((np.ones(len(features)), features, ends), shape=shape)

    def parents(self) -> Array:
        """For each taxon, the ID of the nearest one above it in this set, or ""."""
        present = {row.id for row in self.rows if row.rank not in (FEATURE, GROUP)}
        nearest = {
            lineage: next((key for key in _upwards(lineage, self.taxonomy) if key in present), "")
            for lineage in {row.lineage for row in self.rows}
        }
        return np.array([nearest[row.lineage] for row in self.rows], dtype=object)

    def lineages(self, more: Iterable[str] = ()) -> pd.DataFrame:
        """Every lineage at or above these taxa, and above `more` lineages."""
        lowest = {row.lineage if row.rank in (FEATURE, GROUP) else row.id for row in self.rows}
        wanted = {key for each in lowest.union(more) for key in _upwards(each, self.taxonomy)}
        ranks = self.taxonomy.ranks if self.taxonomy else []
        rows = [
            (key, lineage.name, ranks[lineage.depth - 1], lineage.parent)
            for key, lineage in (self.taxonomy.lineages.items() if self.taxonomy else ())
            if key in wanted
        ]
        columns = ["id", "name", "rank", "parent"]
        return pd.DataFrame(rows, columns=columns, dtype=str).set_index("id")


def _upwards(lineage: str, taxonomy: Taxonomy | None) -> Iterator[str]:
    """The IDs of a lineage and of all above it."""
    while taxonomy and lineage:
        yield lineage
        lineage = taxonomy.lineages[lineage].parent


def select_taxa(
    features: pd.Index,
    taxonomy: Taxonomy | None,
    ranks: Sequence[str] = (),
    names: Sequence[str] = (),
    together: bool = False,
    groups: Any = None,
    notes: list[str] | None = None,
) -> TaxonSet:
    """The named taxa (sought within `ranks`, if given) or else all of `ranks`, and any groups."""
    ranks = resolve_ranks(ranks, taxonomy)
    every_rank = taxonomy.ranks if taxonomy else []
    rows = [] if groups is None else _groups(groups, features, [] if notes is None else notes)
    if names:
        known = _of_ranks(ranks or [*every_rank, FEATURE], features, taxonomy)
        where = f" at the ranks {listed(ranks, 20)}" if ranks and taxonomy else ""
        found = _find(names, known + rows, where, taxonomy)
        rows = [_union(found), *rows] if together else _once_each(found + rows)
    elif ranks or groups is None:
        rows = _of_ranks(ranks or every_rank or [FEATURE], features, taxonomy) + rows
    if not rows:
        raise InputError(f"The taxonomy names no taxon at {listed(ranks)}. Choose other `ranks`.")
    return TaxonSet(_distinct_ids(rows), len(features), taxonomy)


def resolve_ranks(ranks: Sequence[str], taxonomy: Taxonomy | None) -> list[str]:
    """Rank names, from names in any letter case, depths and "all", shallowest first."""
    known = [*(taxonomy.ranks if taxonomy else []), FEATURE]
    meaning = {SYNONYMS[rank]: rank for rank in known if rank in SYNONYMS}
    meaning |= {str(depth): rank for depth, rank in enumerate(known[:-1], start=1)}
    meaning |= {rank: rank for rank in known}
    ranks = [each for rank in ranks for each in (known[:-1] if rank.lower() == "all" else [rank])]
    for rank in ranks:
        if rank.casefold() in meaning:
            continue
        if taxonomy is None:
            raise InputError(f"The rank {rank!r} needs a `taxonomy`. Give one, or use 'feature'.")
        raise InputError(
            f"The taxonomy has no rank {rank!r}. It has {listed(known, 20)}, or the depths 1 to "
            f"{len(known) - 1}."
        )
    return sorted({meaning[rank.casefold()] for rank in ranks}, key=known.index)


def _of_ranks(ranks: Sequence[str], features: pd.Index, taxonomy: Taxonomy | None) -> list[Taxon]:
    rows = [
        Taxon(key, taxon.name, rank, taxon.parent, taxon.depth, False, taxon.features)
        for key, taxon in (taxonomy.lineages.items() if taxonomy else ())
        if taxonomy and (rank := taxonomy.ranks[taxon.depth - 1]) in ranks
    ]
    if FEATURE in ranks:
        above = taxonomy.deepest if taxonomy else [""] * len(features)
        alone = np.arange(len(features))[:, None]
        rows += [
            Taxon(name, name, FEATURE, lineage, FEATURE_DEPTH, False, index)
            for name, lineage, index in zip(features, above, alone, strict=True)
        ]
    return rows


def _groups(groups: Any, features: pd.Index, notes: list[str]) -> list[Taxon]:
    labels = feature_column(groups, features, "groups", notes)
    given = {at: text for at, text in enumerate(labels) if not MISSING.fullmatch(clean(text or ""))}
    if not given:
        raise InputError("`groups` puts none of the table's features in a group.")
    spelling, members = spellings(given.values(), "`groups`", notes), defaultdict(list)
    for feature, label in given.items():
        members[spelling[label]].append(feature)
    return [
        Taxon(name, name, GROUP, "", 0, False, np.array(members[name])) for name in sorted(members)
    ]


def _find(
    names: Sequence[str], rows: list[Taxon], where: str, taxonomy: Taxonomy | None
) -> list[Taxon]:
    """Look each name up as an ID, then as a label or a whole lineage, loosely spelled."""
    by_label = defaultdict(list)
    for row in rows:
        by_label[bare(fold(row.name))].append(row)
    found: list[Taxon] = []
    for name in map(clean, names):
        labels = split_lineage(fold(name))
        alike = by_label.get(bare(fold(name)), [])
        matches = [row for row in alike if row.id == name and row.rank in (FEATURE, GROUP)]
        # Kraken's ID of a clade means the clade, and not what its own row holds beyond the others.
        if labels and ("|" in name or (";" in name and not matches)):
            path = [bare(label) for label in labels if split_lineage(label)]
            clades = [row for row in by_label.get(path[-1], []) if _path(row, taxonomy) == path]
            matches = [row for row in clades if len(row.features) > 1] or matches or clades
        alike = [row for row in alike if _prefixes_agree(name, row.name)]
        matches = matches or _shallowest(alike, taxonomy)
        if not matches:
            known = (bare(row.name) if name == bare(name) else row.name for row in rows)
            hint = "" if taxonomy else " Without a `taxonomy`, `taxa` are feature IDs."
            raise InputError(
                f"No taxon in the table is called {name!r}{where}. "
                f"{suggestions(name.rpartition(';')[2].strip(), known)}{hint}"
            )
        found += [row._replace(named=True) for row in matches]
    return _once_each(found)


def _path(row: Taxon, taxonomy: Taxonomy | None) -> list[str]:
    above = [taxonomy.lineages[key].name for key in _upwards(row.lineage, taxonomy) if taxonomy]
    return [bare(fold(name)) for name in (*reversed(above), row.name)]


def _prefixes_agree(name: str, label: str) -> bool:
    """A prefix picks a rank, unless only one of the two has any."""
    return name == bare(name) or label == bare(label) or fold(name) == fold(label)


def _shallowest(matches: list[Taxon], taxonomy: Taxonomy | None) -> list[Taxon]:
    """Drop the matches that only repeat a name from higher up their own lineage."""
    ids = {row.id for row in matches}
    return [row for row in matches if ids.isdisjoint(_upwards(row.lineage, taxonomy))]


def _once_each(rows: list[Taxon]) -> list[Taxon]:
    firsts: dict[tuple[str, str], Taxon] = {}
    for row in rows:
        firsts.setdefault((row.id, row.rank), row)
    return list(firsts.values())


def _union(rows: list[Taxon]) -> Taxon:
    name = " + ".join(dict.fromkeys(row.name for row in rows))
    features = np.unique(np.concatenate([row.features for row in rows]))
    return Taxon(name, name, GROUP, "", 0, True, features)


def _distinct_ids(rows: list[Taxon]) -> list[Taxon]:
    """A collapsed table's feature, or a group, can have the ID of a lineage. Add its rank."""
    repeated = pd.Index([row.id for row in rows]).duplicated()
    return [
        row._replace(id=f"{row.id} ({row.rank})") if again else row
        for row, again in zip(rows, repeated, strict=True)
    ]
