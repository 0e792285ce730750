"""The terms of a model: metadata columns as columns of numbers, and the hypothesis they make up."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from q2_condassoc.data.ids import fold
from q2_condassoc.errors import InputError, counted, listed
from q2_condassoc.model.design import codes
from q2_condassoc.model.limits import check_levels
from q2_condassoc.runtime import Array

if TYPE_CHECKING:
    from q2_condassoc.model.outcomes.base import Outcome

MOST_LEVELS_PER_SAMPLE = 2 / 3  # pairs, at one level per two samples, must pass
MOST_LEVELS_NAMED = 8


@dataclass(frozen=True)
class Term:
    """A variable, with a value for each sample in use: floats, or the labels of categories."""

    values: pd.Series
    reference: str | None = None  # the category that comes first

    @property
    def name(self) -> str:
        return str(self.values.name)

    @cached_property
    def levels(self) -> list[str]:
        """The categories in alphabetical order, but the reference first. Numbers have none."""
        labels = set(self.values.tolist()) if self.values.dtype == object else set()
        return sorted(labels, key=lambda label: (label != self.reference, fold(label), label))

    @cached_property
    def columns(self) -> Array:
        """Standardised numbers, or indicators of all levels but the first to appear."""
        if self.levels:
            return indicator_columns(level_codes(self.values, MOST_LEVELS_PER_SAMPLE), self.name)
        values = self.values.to_numpy()[:, None]
        varies = np.ptp(values) > 1e-12 * np.abs(values).max()
        values = values / np.abs(values).max() if varies else values
        return (values - values.mean()) / values.std() if varies else np.zeros_like(values)

    @property
    def contrast(self) -> Array | None:
        """One column, whose slope is the term's effect. Three or more categories have none."""
        if len(self.levels) > 2:
            return None
        if self.levels:
            return 1.0 * (self.values.to_numpy()[:, None] == self.levels[-1])
        return self.columns * np.sqrt(1 - 1 / len(self.values))

    @property
    def contrast_in_words(self) -> str:
        if self.levels:
            return f"{self.levels[-1]} minus {self.levels[0]}"
        return f"change per standard deviation of {self.name}"

    @property
    def read_as(self) -> str:
        if not self.levels:
            return f"numbers, from {self.range}"
        named = f": {', '.join(self.levels)}" if len(self.levels) <= MOST_LEVELS_NAMED else ""
        return counted(len(self.levels), "category", "categories") + named

    @property
    def range(self) -> str:
        return " to ".join(
            np.format_float_positional(end, 4, fractional=False, trim="-")
            if 1e-4 <= abs(end) < 1e4
            else f"{end:,.12g}"
            for end in (self.values.to_numpy().min(), self.values.to_numpy().max())
        )

    def varies_within(self, sets: pd.Series) -> list[str]:
        """The clusters or strata that hold several of its values."""
        distinct = self.values.groupby(sets).nunique()
        return list(distinct.index[distinct > 1])

    def note_lone_categories(self, notes: list[str]) -> None:
        """A category of one sample is most often a slip of the keyboard."""
        sizes = Counter(self.values.tolist() if self.levels else [])
        if alone := [level for level, size in sizes.items() if size == 1]:
            notes.append(
                f"Column {self.name!r} has {counted(len(alone), 'category', 'categories')} of a "
                f"single sample: {listed(alone)}. Check the spelling."
            )


@dataclass(frozen=True)
class Hypothesis:
    """That the microbiome is independent of what is `tested`, given the `adjusted` terms."""

    tested: "Outcome"
    adjusted: list[Term]

    @classmethod
    def of(cls, tested: "Outcome", covariates: list[pd.Series]) -> "Hypothesis":
        """An interaction is adjusted for its main effects, as covariates if they are given so."""
        given = {str(each.name): Term(each) for each in covariates}
        return cls(tested, [*(given | tested.main_effects | given).values()])

    @property
    def covariates(self) -> list[Term]:
        """The adjusted terms that are no part of what is tested."""
        return [term for term in self.adjusted if term.name not in self.tested.main_effects]


def level_codes(column: pd.Series, most_per_sample: float) -> Array:
    level = codes(column.to_numpy())
    n_levels = level.max() + 1
    if n_levels > max(2, most_per_sample * len(column)):
        raise InputError(
            f"Column {column.name!r} has nearly one category per sample: {n_levels:,} among "
            f"{len(column):,} samples, such as {listed(column.unique()[:3])}. If these are "
            "numbers, store them as numbers; if they name subjects, give the column as `cluster`."
        )
    return level


def indicator_columns(level: Array, name: str) -> Array:
    check_levels(name, int(level.max()) + 1)
    return (level[:, None] == np.arange(1, level.max() + 1)).astype(float)
