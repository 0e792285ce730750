"""Names for people to read: no rank prefixes, and features with their taxonomy."""

import re
from hashlib import md5

import pandas as pd

RANK_PREFIX = re.compile(r"^(D_\d+|[a-z]{1,2})__", re.IGNORECASE)
HASH = re.compile(r"[0-9a-f]{32,}")
SEQUENCE = re.compile(r"[ACGTN]{40,}")


def labels_of(taxa: pd.DataFrame) -> list[str]:
    """A label for each row. Those that would repeat within a rank say what lies above them."""
    if taxa.empty:
        return []
    rows = list(zip(taxa.index, taxa["name"], taxa["rank"], taxa["lineage"], strict=True))
    deepest = {lineage: _last(lineage) for lineage in set(taxa["lineage"])}
    short = [_label(key, name, rank, deepest[lineage]) for key, name, rank, lineage in rows]
    repeated = pd.MultiIndex.from_arrays([short, taxa["rank"]]).duplicated(keep=False)
    return [
        _longer(label, name, rank, deepest[lineage]) if again else label
        for label, again, (_, name, rank, lineage) in zip(short, repeated, rows, strict=True)
    ]


def _label(key: str, name: str, rank: str, above: str) -> str:
    if rank == "group":
        return " + ".join(_last(part) or part for part in name.split(" + "))
    if rank != "feature":
        return _last(key) or name
    if ";" in name:  # a collapsed table's features are lineages
        return _last(name) or name
    if SEQUENCE.fullmatch(name):  # their starts are all alike, so use the ID that QIIME 2 would
        name = md5(name.encode(), usedforsecurity=False).hexdigest()
    return _feature(name[:8] if HASH.fullmatch(name) else name, above)


def _longer(label: str, name: str, rank: str, above: str) -> str:
    if rank in ("feature", "group"):
        return _feature(name, above)
    return f"{label} (in {above})" if above else label


def _feature(name: str, above: str) -> str:
    if above:
        return f"{above} · {name}"
    return f"Feature {name}" if name.isdigit() else name  # a bare number reads as a count


def _last(lineage: str) -> str:
    """The last label that names anything. A species' epithet gets its genus."""
    labels = [label.strip() for label in lineage.split(";")]
    named = [(label, name) for label in labels if (name := RANK_PREFIX.sub("", label)).strip("_")]
    if not named:
        return ""
    label, name = named[-1]
    is_epithet = label.startswith("s__") and name.isalpha() and name.islower() and len(named) > 1
    return f"{named[-2][1]} {name}" if is_epithet else name
