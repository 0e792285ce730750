"""The result artifact: its semantic type, its files and its views."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import qiime2
from qiime2.plugin import SemanticType, ValidationError, model

from q2_condassoc.errors import InputError
from q2_condassoc.results import Result, read_run

CondAssocResults = SemanticType("CondAssocResults")


def _check(read: Callable[[Path], object], path: Path) -> None:
    try:
        read(path)
    except InputError as error:
        raise ValidationError(str(error)) from error


class CondAssocRunFormat(model.TextFileFormat):
    """run.json: the format version, the parameters and the notes."""

    def _validate_(self, level: str) -> None:
        _check(read_run, Path(str(self)))


class CondAssocDataFormat(model.TextFileFormat):
    """A file that can only be checked against run.json, so the folder does that."""

    def _validate_(self, level: str) -> None:
        pass


class CondAssocResultsDirFmt(model.DirectoryFormat):
    # run.json comes first, so that a newer format is named as such, whatever its other files.
    run = model.File("run.json", format=CondAssocRunFormat)
    taxa = model.File("taxa.tsv", format=CondAssocDataFormat)
    community = model.File("community.tsv", format=CondAssocDataFormat)
    samples = model.File("samples.tsv", format=CondAssocDataFormat)
    plots = model.File("plots.json", format=CondAssocDataFormat)
    # Format 1 has none of these. For later formats, run.json says that they must be there.
    lineages = model.File("lineages.tsv", format=CondAssocDataFormat, optional=True)
    contrasts = model.File("contrasts.tsv", format=CondAssocDataFormat, optional=True)
    by_stratum = model.File("by_stratum.tsv", format=CondAssocDataFormat, optional=True)
    terms = model.File("terms.tsv", format=CondAssocDataFormat, optional=True)
    diversity = model.File("diversity.tsv", format=CondAssocDataFormat, optional=True)

    def _validate_(self, level: str) -> None:
        if level == "max":
            _check(Result.load, Path(str(self)))


def to_folder(result: Result) -> CondAssocResultsDirFmt:
    folder = CondAssocResultsDirFmt()
    result.save(str(folder))
    return folder


def to_result(folder: CondAssocResultsDirFmt) -> Result:
    return Result.load(str(folder))


def run_of(artifact: qiime2.Artifact) -> dict[str, Any]:
    """A stored result's notes and parameters, without reading its tables."""
    return read_run(Path(str(artifact.view(CondAssocResultsDirFmt)), "run.json"))


def to_dataframe(folder: CondAssocResultsDirFmt) -> pd.DataFrame:
    """The taxa, or else the community tests, or else why the test was skipped."""
    result = to_result(folder)
    if result.skipped:
        return pd.DataFrame(
            {"status": f"skipped: {result.skipped}"}, pd.Index([result.test], name="test")
        )
    return result.community if result.taxa.empty else result.taxa


def to_metadata(folder: CondAssocResultsDirFmt) -> qiime2.Metadata:
    """The same table. Metadata allows no booleans, infinities or empty strings."""
    table = to_dataframe(folder).rename_axis("id")
    for name, column in table.items():
        if column.dtype == bool:
            table[name] = column.astype(str)
        elif column.dtype.kind == "O":
            table[name] = column.mask(column.str.strip() == "")
        else:
            table[name] = column.mask(np.isinf(column))
    return qiime2.Metadata(table)


FORMATS = (CondAssocRunFormat, CondAssocDataFormat, CondAssocResultsDirFmt)
TRANSFORMERS = (to_folder, to_result, to_dataframe, to_metadata)
