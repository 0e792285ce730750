"""The real studies. Each function gives the data keywords of a test, read into memory."""

import io
from collections.abc import Callable
from typing import Any

import biom
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from skbio import DistanceMatrix, TreeNode

from validation.studies import load

Study = dict[str, Any]

LEAST_PREVALENCE = 5
SITES = 100


def parse_tree(text: str) -> TreeNode:
    return TreeNode.read(io.StringIO(text), format="newick", convert_underscores=False)


def melanoma(joined: str | None = None) -> Study:
    """The lineages named `joined` form one group, as all of a name do in the R package."""
    study = _with_lineages("melanoma", counts_of("melanoma"))
    if joined:
        members = study["taxonomy"].str.contains(f"{joined};")
        study["groups"] = pd.Series(joined, index=members.index[members])
    return study


def throat() -> Study:
    """As in the LDM manual: only the features that are common enough to test."""
    return {"table": _common(counts_of("throat")), "metadata": load("throat")["metadata"]}


def infants() -> Study:
    return _with_lineages("infants", counts_of("infants"))


def infants_survival(tree: bool = False) -> Study:
    """The common features, and a made-up survival time with a third of it censored."""
    metadata = load("infants")["metadata"]
    death, censoring = np.random.default_rng(0).exponential([[1], [2]], (2, len(metadata)))
    metadata = metadata.assign(time=np.minimum(death, censoring), event=1 * (death < censoring))
    study = {"table": _common(counts_of("infants")), "metadata": metadata}
    return study | {"phylogeny": _tree("infants")} if tree else study


def with_sites(read: Callable[[], Study]) -> Study:
    """The study, with a made-up column `site` of 100 levels."""
    study = read()
    sites = np.random.default_rng(1).integers(SITES, size=len(study["metadata"]))
    return study | {"metadata": study["metadata"].assign(site=[f"s{each}" for each in sites])}


def transplant(samples: int | None = None) -> Study:
    """All of it, or its first so many samples by ID."""
    study = load("transplant")
    if samples:
        first = sorted(study["table"].ids())[:samples]
        study["table"] = study["table"].filter(first, inplace=False)
        study["metadata"] = study["metadata"].loc[first]
    return study


def infants_distances() -> Study:
    """Bray-Curtis distances, in place of the table."""
    shares = _common(counts_of("infants")).norm(inplace=False)
    matrix = DistanceMatrix(pdist(shares.matrix_data.T.toarray(), "braycurtis"), shares.ids())
    metadata = _with_groups(load("infants")["metadata"])
    return {"distance_matrices": [matrix], "metadata": metadata}


def transplant_distances(samples: int) -> Study:
    """The same, on the most widespread features, since only the matrix's size matters."""
    study = transplant(samples)
    counts, ids = study["table"].matrix_data.tocsr(), study["table"].ids()
    shares = counts[np.argsort(counts.getnnz(axis=1))[-50:]].toarray().T + 1
    matrix = DistanceMatrix(pdist(shares / shares.sum(axis=1, keepdims=True), "braycurtis"), ids)
    return {"distance_matrices": [matrix], "metadata": _with_groups(study["metadata"])}


def _with_groups(metadata: pd.DataFrame) -> pd.DataFrame:
    """Made-up columns of two groups and of six."""
    rng = np.random.default_rng(0)
    groups = {f"groups{k}": rng.choice(list("abcdef")[:k], len(metadata)) for k in (2, 6)}
    return metadata.assign(**groups)


def _with_lineages(study: str, table: biom.Table) -> Study:
    return {
        "table": table,
        "metadata": load(study)["metadata"],
        "taxonomy": load(study)["taxonomy"],
        "phylogeny": _tree(study),
    }


def _tree(study: str) -> TreeNode:
    return parse_tree(load(study)["phylogeny"].read_text())


def counts_of(study: str) -> biom.Table:
    table = load(study)["table"]
    if isinstance(table, pd.DataFrame):
        return biom.Table(table.to_numpy().T, list(table.columns), list(table.index))
    return table


def _common(table: biom.Table) -> biom.Table:
    common = table.nonzero_counts("observation", binary=True) >= LEAST_PREVALENCE
    return table.filter(table.ids("observation")[common], axis="observation", inplace=False)
