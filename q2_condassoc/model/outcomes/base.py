"""What every kind of outcome offers the tests."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from q2_condassoc.errors import InputError
from q2_condassoc.model.design import REDUNDANT, Design
from q2_condassoc.model.effort import depths_to_keep
from q2_condassoc.model.estimates import Estimates, Estimator
from q2_condassoc.model.fold_changes import Comparison
from q2_condassoc.model.schemes import FreedmanLane, Scheme, SignFlips, Smith, is_wide, narrowed
from q2_condassoc.model.slopes import slopes
from q2_condassoc.model.terms import Term
from q2_condassoc.runtime import Array, ratio

SMITH = (
    "The covariates had many columns, so only the outcome's residuals were permuted, by Smith's "
    "method [@winkler2014permutation]."
)
FEW = 25  # units
MOST_SKEWNESS = 1.0  # of the residual; past this, a few units would decide a linear model
HAZARD_RATIOS = ("hazard_ratio", "hazard_ratio_low", "hazard_ratio_high")


@dataclass(frozen=True)
class Outcome(ABC):
    """What was measured on each sample in use, and the words for it."""

    kind: ClassVar[str]
    term: Term

    @abstractmethod
    def fit(self, design: Design) -> "NullModel":
        """The model of the outcome given the covariates, and not the microbiome."""

    @abstractmethod
    def words(self) -> dict[str, Any]:
        """Its `subject` and `summary`, and the `directions` "1" and "-1" of a taxon's effect."""

    @property
    def name(self) -> str:
        return self.term.name

    @property
    def terms(self) -> dict[str, Term]:
        """The metadata columns that it was read from, by their role."""
        return {"outcome": self.term}

    @property
    def groups(self) -> list[str]:
        """The groups that it compares, if it does."""
        return self.term.levels

    @property
    def main_effects(self) -> dict[str, Term]:
        """By name: the terms that it must be adjusted for, if it is an interaction."""
        return {}

    @property
    def contrast(self) -> tuple[Array | None, str]:
        """The one column, if any, on which a slope is the outcome's effect; and words for that."""
        column = self.term.contrast
        return column, "" if column is None else self.term.contrast_in_words

    def step(self, adjustment: str) -> str:
        """Its sentence in a methods section."""
        return f"We tested the {self.kind} outcome {self.name}, {adjustment}."

    def varies_within(self, sets: pd.Series) -> list[str]:
        """The clusters or strata that hold several of its values."""
        return self.term.varies_within(sets)

    def check_varies(self) -> None:
        values = self.term.values
        if (values.to_numpy() == values.iloc[0]).all():
            raise InputError(
                f"The outcome {self.name!r} is constant: all {len(values)} samples in use have "
                f"the value {str(values.iloc[0])!r}. Choose a column that varies."
            )


class NullModel(ABC):
    """An outcome, fitted without the microbiome. `design` holds its residuals by name."""

    def __init__(self, outcome: Outcome, design: Design) -> None:
        self.outcome, self.design = outcome, design
        self.notes: list[str] = []

    @abstractmethod
    def score_residual(self) -> Array:
        """Units by columns: the residual of a score test, such as MiRKAT."""

    @abstractmethod
    def variance_indicators(self) -> Array:
        """Units by columns: what follows a covariate if the residuals' distribution does."""

    def responses(self) -> tuple[Array, str]:
        """Rows by samples, each for a linear model to explain; and how they were changed, if so."""
        return self.design.outcome.T, ""

    @property
    def rests_on_few(self) -> bool:
        """Whether a group is small and under half of the average, or a few units are extreme."""
        if self.design.has_groups:
            sizes = np.bincount(self.design.outcome_groups)
            return bool(sizes.min() < min(FEW, sizes.mean() / 2))
        return self.is_skewed and bool((self.design.direction[:, 0] ** 4).sum() > 1 / FEW)

    @property
    def is_skewed(self) -> bool:
        u = self.design.direction[:, 0]
        return bool(abs((u**3).sum()) * np.sqrt(len(u)) > MOST_SKEWNESS)

    def schemes(self, seed: int, residuals: Sequence[str] = ()) -> list[Scheme]:
        """The ways to resample it. A test's p-value is the largest over them.

        Shuffles assume that a cluster's samples are exchangeable, and real ones drift. Sign flips
        allow any dependence within clusters, but assume a symmetry that rare taxa lack.
        """
        within = self.design.within_clusters is not None
        kinds = (FreedmanLane, SignFlips) if within else (FreedmanLane,)
        return [kind(self.design, residuals, seed) for kind in kinds]

    def narrow_schemes(self, seed: int, residuals: Sequence[str] = ()) -> list[Scheme]:
        """The same, for a statistic whose cost grows with the columns that are resampled."""
        return [narrowed(each) for each in self.schemes(seed, residuals)]

    @property
    def narrow_steps(self) -> list[str]:
        """The sentence for a methods section, where `narrow_schemes` differ from `schemes`."""
        schemes = self.narrow_schemes(0) if is_wide(self.design) else []
        return [SMITH] * any(isinstance(each, Smith) for each in schemes)

    @property
    def steps(self) -> list[str]:
        """Any sentences of its own for a methods section."""
        return []

    def check_takes_distances(self) -> None:  # noqa: B027
        """Refuse, if distances between samples cannot test it."""

    def fitted(self) -> Array:
        """Units by columns: the outcome as the covariates predict it, within blocks."""
        design = self.design
        outcome = design.new_directions(design.unit_outcome, design.basis[:, :0])[0]
        return design.basis @ (design.basis.T @ outcome)

    def depths_to_keep(self, terms: Sequence[Term], depths: Array) -> Array:
        """For each sample: its depth, or less where depth would tell the outcome."""
        return depths_to_keep(self.design, terms, depths)

    def association(self, abundances: Array) -> dict[str, Array]:
        """From units by taxa: each one's partial correlation with the outcome, and its sign."""
        correlation = self._correlations(abundances)[0]
        return {"direction": sign_of(correlation), "effect": correlation}

    def effects(self, abundances: Array) -> dict[str, Array]:
        """The same, with the effect sizes that take a model of their own."""
        blank = np.full(abundances.shape[1], np.nan)
        return self.association(abundances) | dict.fromkeys(HAZARD_RATIOS, blank)

    def checks(self, abundances: Array) -> dict[str, Array]:
        """Whether each taxon's effect is as the model assumes. `effects` holds these too."""
        return {}

    def effect_size(self, abundances: Array, per_deviation: bool = True) -> Array:
        """The estimate to report and its 95% interval, if it has one, by taxa."""
        blank = np.full(abundances.shape[1], np.nan)
        return np.array([self.association(abundances)["effect"], blank, blank])

    def comparisons(self, among: Array | None = None) -> list[Comparison]:
        """Those that have a fold change, in all samples or `among` those of a mask."""
        return []

    def effect_on(self, measures: Array) -> Array:
        """From units by measures: the estimates that `outcome.contrast` names, and intervals."""
        if (column := self.outcome.contrast[0]) is None:
            return np.full((3, measures.shape[1]), np.nan)
        return slopes(self.design, column, measures)

    def as_terms(self) -> list[Term]:
        """What stands for the outcome where another term is tested given it."""
        return [self.outcome.term]

    def estimators(self, among: Array) -> Sequence[Estimator]:
        """Of the effects that are reported, in the samples of a mask alone."""
        return self.comparisons(among)

    def reported(self, estimates: Estimates) -> Array:
        """Theirs as they are reported, with the ends of their 95% intervals."""
        return estimates.with_interval

    def sample_columns(self) -> dict[str, Array]:
        """For the result's table of samples."""
        return {"outcome": self.outcome.term.values.to_numpy()}

    def details(self) -> dict[str, Any]:
        """For the report."""
        return {"levels": self.outcome.term.levels, "proportional_hazards": []}

    def _correlations(self, abundances: Array) -> Array:
        """The outcome's columns by taxa. A taxon with no variation left has zeros."""
        residuals = self.design.project(abundances)
        length = np.linalg.norm(residuals, axis=0)
        varies = length > REDUNDANT * np.linalg.norm(abundances, axis=0)
        return ratio(self.design.direction.T @ residuals, length * varies)


def sign_of(estimates: Array) -> Array:
    """1, -1, or 0 for an estimate that is missing or is rounding error."""
    return np.sign(np.nan_to_num(estimates).round(12)).astype(np.int64)
