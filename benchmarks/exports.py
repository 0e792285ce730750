"""Write a case's data as the files that the drivers read."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import Case
from q2_condassoc.api import sort_arguments
from q2_condassoc.data.cohort import read_cohort
from q2_condassoc.methods.findings import Prepared
from q2_condassoc.methods.taxon_table import TaxonTable
from q2_condassoc.model.study import build_study
from q2_condassoc.taxa.scales import ARCSINE


def export_study(case: Case, folder: Path) -> None:
    """A study's files, with the samples in one order throughout."""
    study = case.study()
    if "table" in study:
        counts = study["table"].to_dataframe(dense=True).T
        counts.to_csv(folder / "table.tsv", sep="\t")
        samples = counts.index
    else:
        (matrix,) = study["distance_matrices"]
        np.save(folder / "distances.npy", matrix.data)
        samples = list(matrix.ids)
    study["metadata"].loc[samples].to_csv(folder / "metadata.tsv", sep="\t")
    if "taxonomy" in study:
        labels = study["taxonomy"].loc[counts.columns].str.split("; ", expand=True)
        labels.to_csv(folder / "taxonomy.tsv", sep="\t")
        study["phylogeny"].write(str(folder / "tree.nwk"))


def export_intervals(case: Case, folder: Path) -> None:
    """The (start, stop] rows that the case tests, and each taxon's abundance in them."""
    inputs, settings = sort_arguments(case.study() | case.parameters)
    study = build_study(read_cohort(inputs, settings), settings)
    rows, taxa = study.samples.query("used"), TaxonTable(Prepared(study.cohort, settings))
    rows[["start", "stop", "event"]].astype(float).to_csv(folder / "metadata.tsv", sep="\t")
    abundances = taxa.abundances(taxa.testable, ARCSINE, study.design)
    table = pd.DataFrame(abundances, rows.index, taxa.ids[taxa.testable])
    table.to_csv(folder / "table.tsv", sep="\t")
