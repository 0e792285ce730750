"""Which samples a test uses, why the others are left out, and the variables of those in use."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_condassoc.data import follow_up
from q2_condassoc.data.columns import Metadata
from q2_condassoc.data.ids import rows_of
from q2_condassoc.errors import InputError, counted, listed
from q2_condassoc.runtime import Array
from q2_condassoc.settings import Settings

FEWEST_SAMPLES = 3
NOT_SELECTED = "not selected by `where`"


@dataclass(frozen=True)
class Variables:
    """The metadata columns in use. `outcome` holds the times, where there is an `event`."""

    outcome: pd.Series
    event: pd.Series | None
    covariates: list[pd.Series]
    strata: pd.Series | None
    cluster: pd.Series | None
    competing: pd.Series | None = None  # the name of a competing event, or ""
    sample_time: pd.Series | None = None
    subject: pd.Series | None = None  # stands for `cluster`, where there is a `sample_time`
    interaction: pd.Series | None = None

    @property
    def columns(self) -> list[pd.Series]:
        every = (self.outcome, self.event, *self.covariates, self.strata, self.cluster)
        in_time = (self.competing, self.sample_time, self.subject)
        return [column for column in (*every, *in_time, self.interaction) if column is not None]

    def of_samples(self, samples: pd.Index) -> "Variables":
        if all(column.index.equals(samples) for column in self.columns):
            return self
        cut = {
            name: rows_of(v, samples) for name, v in vars(self).items() if isinstance(v, pd.Series)
        }
        return replace(self, **cut, covariates=[rows_of(each, samples) for each in self.covariates])


class Roster:
    """Every sample, with the first reason found to leave it out."""

    def __init__(self, ids: pd.Index) -> None:
        self.ids = ids
        self.reasons = np.full(len(ids), "", dtype=object)
        self._remedies: dict[str, str | None] = {}

    @property
    def used(self) -> pd.Index:
        return self.ids[self.reasons == ""]

    def leave_out(self, which: Array, reason: str, remedy: str | None) -> None:
        """A reason without a remedy is a user's way to choose samples, so it may apply to most."""
        self.reasons[which & (self.reasons == "")] = reason
        self._remedies[reason] = remedy

    def leave_out_missing(self, column: pd.Series, remedy: str | None) -> None:
        lacks = pd.isna(column.to_numpy())
        missing = (
            self.ids.isin(column.index[lacks]) if lacks.any() else np.zeros(len(self.ids), bool)
        )
        self.leave_out(missing, f"missing value in column {column.name!r}", remedy)

    def notes(self) -> list[str]:
        return [
            f"Left out {counted(len(ids), 'sample')}: {reason} ({listed(ids, 3)})."
            for reason, ids in self._left_out()
        ]

    def steps(self) -> list[str]:
        """The query has a sentence of its own."""
        return [
            f"{counted(len(ids), 'sample was', 'samples were')} left out ({reason})."
            for reason, ids in self._left_out()
            if reason != NOT_SELECTED
        ]

    def check(self) -> None:
        """Refuse to go on with too few of the samples that were selected."""
        used, total = len(self.used), int((self.reasons != NOT_SELECTED).sum())
        if 2 * used < total:
            reason, ids = next(each for each in self._left_out() if each[0] != NOT_SELECTED)
            if remedy := self._remedies[reason]:
                raise InputError(
                    f"Over half of the samples would be left out: {total - used:,} of {total:,}. "
                    f"The leading cause, for {len(ids):,} of them, is: {reason}. {remedy}"
                )
        if used < FEWEST_SAMPLES:
            summary = (
                f"Too few samples: {used} of {total:,} can be used, and a test needs at least "
                f"{FEWEST_SAMPLES}."
            )
            raise InputError(" ".join([summary, *self.notes()]))

    def _left_out(self) -> list[tuple[str, pd.Index]]:
        """The samples for each reason that applies, the commonest first."""
        groups = [(reason, self.ids[self.reasons == reason]) for reason in self._remedies]
        return sorted((group for group in groups if len(group[1])), key=lambda g: -len(g[1]))


def read_variables(
    metadata: Metadata, settings: Settings, roster: Roster, notes: list[str]
) -> Variables:
    """Read the columns in use, and leave out the samples that lack a value in any."""
    samples = roster.used
    if settings.time and settings.event:
        outcome = metadata.times(settings.time, samples)
        event = metadata.events(settings.event, settings.event_value, samples, settings.competing)
        roster.leave_out_missing(event, None)
    else:
        outcome, event = metadata.variable(str(settings.outcome), samples), None
    roster.leave_out_missing(outcome, None)
    in_time = follow_up.read(metadata, settings, roster, outcome, event, notes)

    samples = roster.used
    names = [name for name in settings.covariates if name != settings.sample_time]
    covariates = [metadata.variable(name, samples) for name in names]
    strata = metadata.labels(settings.strata, samples) if settings.strata else None
    has_clusters = settings.cluster and not settings.sample_time
    cluster = metadata.labels(str(settings.cluster), samples) if has_clusters else None
    modifier = metadata.variable(settings.interaction, samples) if settings.interaction else None
    for column in (*covariates, strata, cluster, modifier):
        if column is not None:
            roster.leave_out_missing(column, "Fill in the values, or do without that column.")
    used = roster.used
    if event is None:
        outcome = metadata.settled(rows_of(outcome, used), is_covariate=False)
    covariates = [metadata.settled(rows_of(each, used), is_covariate=True) for each in covariates]
    variables = Variables(outcome, event, covariates, strata, cluster, *in_time)
    if modifier is not None:
        modifier = metadata.settled(rows_of(modifier, used), is_covariate=False)
        variables = replace(variables, interaction=modifier)
    return follow_up.checked(variables.of_samples(used), settings, notes)
