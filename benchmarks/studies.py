"""The real studies. Each function gives the data keywords of a test, read into memory."""

import io
from typing import Any

import biom
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from skbio import DistanceMatrix, TreeNode

from validation.studies import load

Study = dict[str, Any]

LEAST_PREVALENCE = 5


def newick(study: str) -> str:
    return load(study)["phylogeny"].read_text()


def parse_tree(text: str) -> TreeNode:
    return TreeNode.read(io.StringIO(text), format="newick", convert_underscores=False)


def melanoma(joined: str | None = None) -> Study:
    """The lineages named `joined` form one group, as all of a name do in the R package."""
    study = _with_lineages("melanoma", _counts("melanoma"))
    if joined:
        members = study["taxonomy"].str.contains(f"{joined};")
        study["groups"] = pd.Series(joined, index=members.index[members])
    return study


def throat() -> Study:
    """As in the LDM manual: only the features that are common enough to test."""
    return {"table": _common(_counts("throat")), "metadata": load("throat")["metadata"]}


def infants() -> Study:
    return _with_lineages("infants", _counts("infants"))


def infants_survival(tree: bool = False) -> Study:
    """The common features, and a made-up survival time with a third of it censored."""
    metadata = load("infants")["metadata"]
    death, censoring = np.random.default_rng(0).exponential([[1], [2]], (2, len(metadata)))
    metadata = metadata.assign(time=np.minimum(death, censoring), event=1 * (death < censoring))
    study = {"table": _common(_counts("infants")), "metadata": metadata}
    return study | {"phylogeny": _tree("infants")} if tree else study


def infants_distances() -> Study:
    """Bray-Curtis distances, in place of the table."""
    shares = _common(_counts("infants")).norm(inplace=False)
    matrix = DistanceMatrix(pdist(shares.matrix_data.T.toarray(), "braycurtis"), shares.ids())
    return {"distance_matrices": [matrix], "metadata": load("infants")["metadata"]}


def _with_lineages(study: str, table: biom.Table) -> Study:
    return {
        "table": table,
        "metadata": load(study)["metadata"],
        "taxonomy": load(study)["taxonomy"],
        "phylogeny": _tree(study),
    }


def _tree(study: str) -> TreeNode:
    return parse_tree(newick(study))


def _counts(study: str) -> biom.Table:
    table = load(study)["table"]
    if isinstance(table, pd.DataFrame):
        return biom.Table(table.to_numpy().T, list(table.columns), list(table.index))
    return table


def _common(table: biom.Table) -> biom.Table:
    common = table.nonzero_counts("observation", binary=True) >= LEAST_PREVALENCE
    return table.filter(table.ids("observation")[common], axis="observation", inplace=False)
