"""The real studies and R's answers for them, where they are to be had."""

import os
import tempfile
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import biom
import pandas as pd

SHARED = Path(os.environ.get("Q2_CONDASSOC_SHARED", Path(__file__).parents[2] / "shared"))
_unpacked = tempfile.TemporaryDirectory()


def _read(path: Path, **options: Any) -> pd.DataFrame:
    first = path.read_text().partition("\t")[0]
    return pd.read_csv(path, sep="\t", dtype={first: str}, **options).set_index(first)


def _file(study: str, name: str, artifact: str, inside: str) -> Path:
    folder = SHARED / "data" / study
    if not (folder / artifact).exists():
        return folder / name
    with zipfile.ZipFile(folder / artifact) as archive:
        (member,) = [each for each in archive.namelist() if each.endswith(f"/data/{inside}")]
        return Path(archive.extract(member, _unpacked.name))


@cache
def _load(study: str) -> dict[str, Any]:
    table = _file(study, "table.tsv", "table.qza", "feature-table.biom")
    metadata = SHARED / "data" / study / "metadata.tsv"
    typed = "#q2:types" in metadata.read_text()
    inputs = {
        "table": _read(table).T if table.suffix == ".tsv" else biom.load_table(table),
        "metadata": _read(metadata, skiprows=[1] if typed else None),
    }
    if (taxonomy := _file(study, "taxonomy.tsv", "taxonomy.qza", "taxonomy.tsv")).exists():
        inputs["taxonomy"] = _read(taxonomy)["Taxon"]
    if (tree := _file(study, "tree.nwk", "tree.qza", "tree.nwk")).exists():
        inputs["phylogeny"] = tree
    return inputs


def is_present(study: str) -> bool:
    return (SHARED / "data" / study / "metadata.tsv").is_file()


def load(study: str, *without: str) -> dict[str, Any]:
    """A study's inputs, as keyword arguments."""
    return {name: value for name, value in _load(study).items() if name not in without}


def cut(study: str, *without: str) -> dict[str, Any]:
    """The same, with only the deep samples and the features that five of them hold."""
    inputs = load(study, *without)
    table = inputs["table"][inputs["table"].sum(axis=1) >= 500]
    return inputs | {"table": table.loc[:, (table > 0).sum() >= 5]}


def reference(name: str) -> pd.DataFrame:
    return pd.read_csv(SHARED / "reference" / f"{name}.tsv", sep="\t", dtype={"id": str})
