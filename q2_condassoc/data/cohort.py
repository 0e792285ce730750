"""The one way in: users' inputs to a Cohort."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from q2_condassoc.data.columns import Metadata
from q2_condassoc.data.ids import check_indexed, clean, compare_ids, has_number_ids
from q2_condassoc.data.matrices import GivenMatrix, read_matrices
from q2_condassoc.data.nesting import flattened
from q2_condassoc.data.phylogeny import Tree, read_phylogeny
from q2_condassoc.data.qiime_metadata import QUERY_SYNTAX, QiimeMetadata, described
from q2_condassoc.data.samples import NOT_SELECTED, Roster, Variables, read_variables
from q2_condassoc.data.table import Table, fractions_in, read_table
from q2_condassoc.data.taxonomy import Taxonomy, feature_column, read_taxonomy
from q2_condassoc.errors import InputError, counted
from q2_condassoc.runtime import Array
from q2_condassoc.settings import Settings

FEW_SHALLOW = (5, 0.03)  # a number and a share of the samples


@dataclass(frozen=True)
class Inputs:
    """The data as the user gave them."""

    metadata: Any
    table: Any = None
    taxonomy: Any = None
    phylogeny: Any = None
    groups: Any = None
    distance_matrices: Any = None


@dataclass(frozen=True)
class Cohort:
    """Checked and aligned data. All but `samples` covers only the samples in use, sorted by ID."""

    reads: Table  # without features, where only distance matrices were given
    variables: Variables
    taxonomy: Taxonomy | None
    tree: Tree | None
    groups: Any  # as the user gave them
    matrices: list[GivenMatrix]
    samples: pd.DataFrame  # every sample: `used`, the `reason` if not, and `depth`
    notes: list[str]  # what was left out or decided, for the user
    steps: list[str]  # what was done to the data, as sentences of a methods section
    where: str  # the metadata query that selected the samples, if any
    # Reads it again without the depth filter, if that left out more than a few samples.
    unfiltered: "Callable[[], Cohort] | None"

    @cached_property
    def table(self) -> Table:
        """The reads that are tested: with a tree, only those of its features."""
        return self.reads.emptied_of(~self.tree.has_feature) if self.tree else self.reads

    @property
    def in_community(self) -> Array:
        """Per feature: false for one that the tree lacks, or that no sample in use holds."""
        return self.table.has_reads

    def leaving_out(self, which: Array, reason: str) -> "Cohort":
        """The cohort without the samples of a mask over those in use."""
        samples, kept = self.samples.copy(), self.reads.samples[~which]
        samples.loc[self.reads.samples[which], ["used", "reason"]] = False, reason
        reads, variables = self.reads.of_samples(kept), self.variables.of_samples(kept)
        return replace(self, reads=reads, variables=variables, samples=samples)

    @cached_property
    def digest(self) -> str:
        """The same for two cohorts only if every test of taxa must say the same of them."""
        values, variables, digest = self.reads.values, self.variables, hashlib.sha256()
        numbers = [values.indptr, values.indices, values.data]
        numbers += [self.tree.parents, self.tree.lengths] if self.tree else []
        texts: list[Any] = [self.reads.samples.tolist(), self.reads.features.tolist()]
        texts.append(self.reads.is_counts)
        if self.groups is not None:
            texts.append(feature_column(self.groups, self.reads.features, "groups", []))
        if taxonomy := self.taxonomy:
            texts += [taxonomy.deepest.tolist(), taxonomy.ranks]
            numbers.append([lineage.depth for lineage in taxonomy.lineages.values()])
        texts += [(column.name, column.tolist()) for column in variables.columns]
        for each in numbers:
            digest.update(np.ascontiguousarray(each, dtype=float).data)
        digest.update(repr(texts).encode())
        return digest.hexdigest()


def read_cohort(inputs: Inputs, settings: Settings, checked: Table | None = None) -> Cohort:
    """Check the inputs, align them by ID, and choose the samples to use.

    Given the table as it was `checked` before, the cohort has no taxonomy.
    """
    steps: list[str] = []
    notes: list[str] = []
    declared = described(inputs.metadata)
    metadata = Metadata(declared, settings, notes, steps)
    given = read_matrices(inputs.distance_matrices, settings)
    lineages = None
    if checked is not None:
        table = checked
    elif inputs.table is not None:
        table = read_table(inputs.table, metadata.ids)
        table, lineages = flattened(table, inputs.taxonomy, notes, steps)
    elif given:
        table = Table.without_features(pd.Index(sorted({i for each in given for i in each.ids})))
    else:
        raise InputError("Give a `table`. Only `community` can do without, on `distance_matrices`.")
    source = "distance matrix" if inputs.table is None else "table"
    check_indexed(declared.frame, "metadata", table.samples)
    were_numbers = has_number_ids(inputs.table) or has_number_ids(declared.frame)
    notes += compare_ids(table.samples, metadata.ids, "sample", (source, "metadata"), were_numbers)

    roster = Roster(table.samples)
    roster.leave_out(~table.samples.isin(metadata.ids), "not in the metadata", None)
    _leave_out_unselected(roster, declared, source, steps)
    _leave_out_unmeasured(roster, given, source, notes)
    depths, before = np.full(len(table.samples), np.nan), len(roster.used)
    if inputs.table is not None:
        depths = table.depths
        _leave_out_shallow(roster, table, settings.min_depth, notes, steps)
    many_shallow = settings.min_depth > 1 and before - len(roster.used) >= max(
        FEW_SHALLOW[0], FEW_SHALLOW[1] * before
    )
    unfiltered = partial(read_cohort, inputs, replace(settings, min_depth=1), table)
    variables = read_variables(metadata, settings, roster, notes)
    roster.check()

    tree = None
    if inputs.phylogeny is not None and inputs.table is not None:
        tree = read_phylogeny(inputs.phylogeny, table.of_samples(roster.used), notes, steps)
        remedy = "Give the tree that was built for this table."
        roster.leave_out(table.values @ tree.has_feature == 0, "no reads in the phylogeny", remedy)
        roster.check()
    taxonomy = None if lineages is None else read_taxonomy(lineages, table.features, notes, steps)

    samples = {"used": roster.reasons == "", "reason": roster.reasons, "depth": depths}
    return Cohort(
        reads=table.of_samples(roster.used),
        variables=variables.of_samples(roster.used),
        taxonomy=taxonomy,
        tree=tree,
        groups=inputs.groups,
        matrices=given,
        samples=pd.DataFrame(samples, index=roster.ids.rename("id")),
        notes=[*roster.notes(), *notes],
        steps=[*steps, *roster.steps()],
        where=declared.where or "",
        unfiltered=unfiltered if many_shallow else None,
    )


def _leave_out_unselected(
    roster: Roster, metadata: QiimeMetadata, source: str, steps: list[str]
) -> None:
    if metadata.where is None:
        return
    before = len(roster.used)
    roster.leave_out(~roster.ids.isin(map(clean, metadata.selected)), NOT_SELECTED, None)
    if roster.used.empty:
        raise InputError(
            f"`where` selects none of the samples in the {source}: {metadata.where}. "
            f"{QUERY_SYNTAX}, in its exact letter case."
        )
    steps.append(
        f"The metadata query {metadata.where} selected {len(roster.used):,} of "
        f"{counted(before, 'sample')}."
    )


def _leave_out_unmeasured(
    roster: Roster, given: list[GivenMatrix], source: str, notes: list[str]
) -> None:
    for matrix in given:
        notes += compare_ids(roster.ids, matrix.ids, "sample", (source, f"matrix {matrix.name!r}"))
        roster.leave_out(
            ~roster.ids.isin(matrix.ids),
            f"not in the distance matrix {matrix.name!r}",
            "Give matrices of the same samples.",
        )


def _leave_out_shallow(
    roster: Roster, table: Table, min_depth: int, notes: list[str], steps: list[str]
) -> None:
    depths = table.depths
    median = np.median(depths[roster.reasons == ""]) if len(roster.used) else 0
    roster.leave_out(depths == 0, "no reads", "Remove the empty samples from the table.")
    if not table.is_counts:
        notes.append(
            "The table holds proportions or other values that are not counts, so there was no "
            "depth filter and no rarefaction."
        )
        steps.append("The table was read as proportions, with no depth filter and no rarefaction.")
        return
    if fractions := fractions_in(table):
        notes.append(
            f"The table holds {counted(fractions, 'fraction')}, and was read as estimated counts: "
            "the depth filter and rarefaction apply. If its totals do not follow sequencing depth, "
            "divide each sample by its total first."
        )
        steps.append("The table held fractions, and was read as estimated counts.")
    if min_depth:
        steps.append(f"Samples needed at least {counted(min_depth, 'read')}.")
    remedy = f"Lower `min_depth`: the median sample has {median:,.0f} reads."
    roster.leave_out(depths < min_depth, f"fewer than {min_depth:,} reads", remedy)
