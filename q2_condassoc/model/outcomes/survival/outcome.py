"""Survival as an outcome: its design, its hazard, and the words for them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from q2_condassoc.data.samples import Variables
from q2_condassoc.errors import InputError, counted, series
from q2_condassoc.model.design import Design
from q2_condassoc.model.outcomes.base import NullModel, Outcome
from q2_condassoc.model.outcomes.survival.follow_up import BASELINE, UPDATED, FollowUp, follow_up_of
from q2_condassoc.model.outcomes.survival.intervals import IntervalModel
from q2_condassoc.model.outcomes.survival.subjects import CoxModel
from q2_condassoc.model.terms import Term
from q2_condassoc.settings import Settings

REDRAWS = (
    "In place of permutations, the failures were drawn again: for each event, one of those at risk "
    "was chosen by the model's hazards."
)
INCIDENCE = "Curves show each cause's cumulative incidence [@aalen1978incidence]."


@dataclass(frozen=True)
class Survival(Outcome):
    """`term` holds the times."""

    kind = "survival"
    variables: Variables
    settings: Settings

    @cached_property
    def follow_up(self) -> FollowUp:
        name = self.settings.event_value or "event"
        return follow_up_of(self.variables, name, self.settings.carry_forward)

    @property
    def hazard(self) -> str:
        if self.settings.subdistribution:
            return "subdistribution hazard"
        return "cause-specific hazard" if self.settings.competing else "hazard"

    @property
    def model(self) -> str:
        if self.settings.subdistribution:
            return "Fine-Gray model"
        return "cause-specific Cox model" if self.settings.competing else "Cox model"

    @property
    def contrast(self) -> tuple[None, str]:
        return None, f"{self.hazard} ratio per standard deviation"

    def fit(self, design: Design) -> NullModel:
        follow_up = self.follow_up
        if follow_up.unseen_events and not follow_up.event.any():
            raise InputError(
                f"There are no events within {self.settings.carry_forward:g} of a sample. Raise "
                "`carry_forward`, which is in the units of `time`."
            )
        if not follow_up.event.any():
            raise InputError(
                f"There are no events: column {self.settings.event!r} marks all "
                f"{len(follow_up.event)} samples in use as censored. If one of its values means "
                "the event, name it with `event_value`."
            )
        return self._model(design, has_intervals=follow_up.design != BASELINE)

    def _model(self, design: Design, has_intervals: bool) -> NullModel:
        return (IntervalModel if has_intervals else CoxModel)(self, design)

    def words(self) -> dict[str, Any]:
        follow_up = self.follow_up
        events, *competing = follow_up.failures
        counts = [counted(events, "event"), *[f"{sum(competing):,} competing"] * bool(competing)]
        counts.append(f"{follow_up.n_subjects - events - sum(competing):,} censored")
        subjects = f"{counted(follow_up.n_subjects, 'subject')}: " * (follow_up.design == UPDATED)
        subject = f"time to {follow_up.names[0]}" if self.settings.competing else "survival"
        return {
            "subject": subject,
            "summary": f"{subject} ({subjects}{', '.join(counts)})",
            "directions": {"1": f"higher {self.hazard}", "-1": f"lower {self.hazard}"},
        }

    @property
    def terms(self) -> dict[str, Term]:
        variables, follow_up = self.variables, self.follow_up
        labels = ["censored", "event", *(f"{each} (competing)" for each in follow_up.names[1:])]
        event = pd.Series([labels[each] for each in follow_up.ending], dtype=object)
        columns = {"sample_time": variables.sample_time, "cluster": variables.subject}
        return {
            "time": self.term,
            "event": Term(event.rename(self.settings.event)),
            **{role: Term(each) for role, each in columns.items() if each is not None},
        }

    def step(self, adjustment: str) -> str:
        settings = self.settings
        event = " = ".join(filter(None, [settings.event, settings.event_value]))
        sentences = [
            f"The outcome was right-censored survival (time: {self.name}; event: {event}).",
            self._competing_step(),
            self._sampling_step(),
            f"The outcome was represented by the residuals of a {self.model} without the "
            f"microbiome, {adjustment}, and with Efron's method for ties.",
            REDRAWS * (self.follow_up.design != BASELINE),
            INCIDENCE * bool(settings.competing),
        ]
        return " ".join(filter(None, sentences))

    def _competing_step(self) -> str:
        if not self.settings.competing:
            return ""
        competing = f"Subjects with a competing event ({series(self.settings.competing)})"
        if self.settings.subdistribution:
            return (
                f"{competing} stayed at risk, weighted by their chance of being uncensored, so the "
                "tests are of the subdistribution hazard [@fine1999subdistribution]."
            )
        return f"{competing} were censored at it, so the tests are of the cause-specific hazard."

    def _sampling_step(self) -> str:
        settings, design = self.settings, self.follow_up.design
        if design == BASELINE:
            return ""
        most = settings.carry_forward
        limit = f", and for at most {most:g} units of time" if most else ""
        if design == UPDATED:
            return (
                f"Each sample described its subject ({settings.cluster}) from when it was taken "
                f"({settings.sample_time}) until the next sample or the end of follow-up{limit} "
                "[@andersen1982counting]."
            )
        return (
            "Each subject gave one sample, and was at risk from when it was taken "
            f"({settings.sample_time}) until the end of follow-up{limit} (delayed entry)."
        )
