"""The feature table, as a sparse matrix of samples by features, both sorted by ID."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from q2_condassoc.data.ids import check_indexed, text_ids
from q2_condassoc.errors import InputError, listed
from q2_condassoc.runtime import Array

MOSTLY_WHOLE = 0.9  # of the values above zero
LEAST_LIBRARY = 500  # fractions that add up to less in every sample are not reads
PERCENT, PER_MILLION = 100, 1e6


@dataclass(frozen=True)
class Table:
    values: sparse.csr_array
    samples: pd.Index
    features: pd.Index
    is_counts: bool

    @classmethod
    def without_features(cls, samples: pd.Index) -> "Table":
        return cls(sparse.csr_array((len(samples), 0)), samples, pd.Index([]), is_counts=True)

    @cached_property
    def depths(self) -> Array:
        return self.values @ np.ones(len(self.features))

    @cached_property
    def has_reads(self) -> Array:
        return np.bincount(self.values.indices, minlength=len(self.features)) > 0

    def identity_of(self, features: Array) -> bytes:
        """A key that is the same for sorted lists of features that hold the same reads."""
        return features[self.has_reads[features]].tobytes()

    def of_samples(self, samples: pd.Index) -> "Table":
        if samples.equals(self.samples):
            return self
        return replace(self, values=self.values[self.samples.get_indexer(samples)], samples=samples)

    def of_features(self, kept: Array) -> "Table":
        """The table of the features of a boolean mask."""
        values = self.values[:, np.flatnonzero(kept)]
        values.sort_indices()
        return replace(self, values=values, features=self.features[kept])

    def emptied_of(self, features: Array) -> "Table":
        """The table with the features of a boolean mask set to zero."""
        values = self.values.copy()
        values.data[features[values.indices]] = 0
        values.eliminate_zeros()
        return replace(self, values=values)


def read_table(table: Any, metadata_ids: pd.Index) -> Table:
    """Check a `biom.Table`, or a DataFrame of samples by features."""
    if isinstance(table, pd.DataFrame):
        check_indexed(table, "table")
        samples, features = table.index, table.columns
    elif hasattr(table, "matrix_data"):
        samples, features = table.ids("sample"), table.ids("observation")
    else:
        raise InputError(
            "`table` must be a biom.Table, or a DataFrame of samples by features, "
            f"not a {type(table).__name__}."
        )
    samples = text_ids(samples, "sample IDs in the table")
    features = text_ids(features, "feature IDs in the table")
    if samples.empty or features.empty:
        raise InputError(
            f"The table is empty: it has {len(samples)} samples and {len(features)} features."
        )
    _check_orientation(samples, features, metadata_ids)

    matrix = _numbers(table) if isinstance(table, pd.DataFrame) else table.matrix_data.T
    rows, columns = samples.argsort(), features.argsort()
    values = sparse.csr_array(matrix, dtype=float)[rows][:, columns]
    values.sum_duplicates()  # which also sorts each row
    values.eliminate_zeros()
    checked = Table(values, samples[rows], features[columns], is_counts=True)
    _check_values(checked)
    return replace(checked, is_counts=holds_counts(checked))


def fractions_in(table: Table) -> int:
    return int(np.count_nonzero(table.values.data != np.rint(table.values.data)))


def holds_counts(table: Table) -> bool:
    """Whether the values are reads, counted or estimated, and not shares of a fixed total."""
    totals = table.depths[table.depths > 0]
    if not len(totals):
        return True
    has_one_total = np.ptp(totals) <= 1e-3 * totals.max()
    if fractions_in(table) <= (1 - MOSTLY_WHOLE) * table.values.nnz:
        # Rarefied counts have one total too, but exactly, and hardly ever 100.
        is_rounded_cpm = has_one_total and totals.min() < PER_MILLION < totals.max()
        return not (is_rounded_cpm or np.allclose(totals, PERCENT, rtol=0.05))
    # Shares fall short of their total where rare or unclassified features were removed.
    is_filtered_cpm = 0.9 < np.median(totals) / PER_MILLION <= totals.max() / PER_MILLION < 1.001
    return not (has_one_total or is_filtered_cpm or totals.max() < LEAST_LIBRARY)


def _check_orientation(samples: pd.Index, features: pd.Index, metadata_ids: pd.Index) -> None:
    # Numbered features can share IDs with numbered samples, so the rows get the benefit of doubt.
    as_given, transposed = samples.isin(metadata_ids), features.isin(metadata_ids)
    more = transposed.sum() > as_given.sum() and transposed.mean() > as_given.mean()
    as_many = transposed.sum() == as_given.sum() and as_given.mean() < 0.5 < transposed.mean()
    if more or as_many:
        raise InputError(
            "The table seems to be features by samples: the metadata's sample IDs, such as "
            f"{listed(features[transposed][:3])}, stand where its feature IDs should. Transpose "
            "it: a DataFrame needs a row for each sample."
        )


def _numbers(table: pd.DataFrame) -> Array | sparse.spmatrix:
    if all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in table.dtypes):
        return table.sparse.to_coo()
    try:
        return table.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        text = [name for name, column in table.items() if not pd.api.types.is_numeric_dtype(column)]
        raise InputError(
            f"The table holds text in {listed(text)}. Keep only the counts, and put the sample "
            "IDs in the index."
        ) from None


def _check_values(table: Table) -> None:
    values = table.values
    bad = np.flatnonzero(~np.isfinite(values.data) | (values.data < 0))
    if bad.size:
        sample = table.samples[np.searchsorted(values.indptr, bad[0], side="right") - 1]
        feature = table.features[values.indices[bad[0]]]
        raise InputError(
            f"The table holds negative or non-finite values, such as {values.data[bad[0]]:g} for "
            f"feature {feature!r} in sample {sample!r}. Give counts or proportions, with 0 for "
            "absence, and not log-transformed values."
        )
