"""The real studies. Each function gives the data keywords of a test, read into memory."""

import io
import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import biom
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from skbio import DistanceMatrix, TreeNode

Study = dict[str, Any]

FOLDER_VARIABLE = "Q2_CONDASSOC_SHARED"
LEAST_PREVALENCE = 5


def data_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE, "../shared"), "data")


def read_bytes(study: str, file: str) -> bytes:
    """A study's file, or else the data of the artifact with the same stem."""
    path = data_folder() / study / file
    if path.exists():
        return path.read_bytes()
    with zipfile.ZipFile(path.with_suffix(".qza")) as archive:
        (member,) = (name for name in archive.namelist() if Path(name).parts[1:-1] == ("data",))
        return archive.read(member)


def parse_tree(newick: str) -> TreeNode:
    return TreeNode.read(io.StringIO(newick), format="newick", convert_underscores=False)


def melanoma(joined: str | None = None) -> Study:
    """The lineages named `joined` form one group, as all of a name do in the R package."""
    study = _with_lineages("melanoma", _counts("melanoma"))
    if joined:
        members = study["taxonomy"].str.contains(f"{joined};")
        study["groups"] = pd.Series(joined, index=members.index[members])
    return study


def throat() -> Study:
    """As in the LDM manual: only the features that are common enough to test."""
    return {"table": _common(_counts("throat")), "metadata": _frame("throat", "metadata.tsv")}


def infants() -> Study:
    return _with_lineages("infants", _infant_counts())


def infants_survival(tree: bool = False) -> Study:
    """The common features, and a made-up survival time with a third of it censored."""
    metadata = _frame("infants", "metadata.tsv")
    death, censoring = np.random.default_rng(0).exponential([[1], [2]], (2, len(metadata)))
    metadata = metadata.assign(time=np.minimum(death, censoring), event=1 * (death < censoring))
    study = {"table": _common(_infant_counts()), "metadata": metadata}
    return study | {"phylogeny": _tree("infants")} if tree else study


def infants_distances() -> Study:
    """Bray-Curtis distances, in place of the table."""
    shares = _common(_infant_counts()).norm(inplace=False)
    matrix = DistanceMatrix(pdist(shares.matrix_data.T.toarray(), "braycurtis"), shares.ids())
    return {"distance_matrices": [matrix], "metadata": _frame("infants", "metadata.tsv")}


def _with_lineages(study: str, table: biom.Table) -> Study:
    return {
        "table": table,
        "metadata": _frame(study, "metadata.tsv"),
        "taxonomy": _frame(study, "taxonomy.tsv")["Taxon"],
        "phylogeny": _tree(study),
    }


def _tree(study: str) -> TreeNode:
    return parse_tree(read_bytes(study, "tree.nwk").decode())


def _frame(study: str, file: str) -> pd.DataFrame:
    frame = pd.read_csv(io.BytesIO(read_bytes(study, file)), sep="\t", converters={0: str})
    return frame.set_index(frame.columns[0])


def _counts(study: str) -> biom.Table:
    frame = _frame(study, "table.tsv")
    return biom.Table(frame.to_numpy(), list(frame.index), list(frame.columns))


def _infant_counts() -> biom.Table:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.biom")
        path.write_bytes(read_bytes("infants", path.name))
        return biom.load_table(str(path))


def _common(table: biom.Table) -> biom.Table:
    common = table.nonzero_counts("observation", binary=True) >= LEAST_PREVALENCE
    return table.filter(table.ids("observation")[common], axis="observation", inplace=False)
