"""The Cox model of the covariates, with a row for each sample's interval of follow-up."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from q2_condassoc.errors import NotApplicable, counted
from q2_condassoc.model import cox
from q2_condassoc.model.design import Design
from q2_condassoc.model.effort import cut_by
from q2_condassoc.model.outcomes.survival.depth import excess_depth
from q2_condassoc.model.outcomes.survival.redraws import Redraws
from q2_condassoc.model.outcomes.survival.subjects import CoxModel
from q2_condassoc.model.schemes import Scheme
from q2_condassoc.model.terms import Term
from q2_condassoc.runtime import Array

if TYPE_CHECKING:
    from q2_condassoc.model.outcomes.survival.outcome import Survival


class IntervalModel(CoxModel):
    """Intervals differ in their time at risk, so their residuals are not exchangeable."""

    def __init__(self, outcome: "Survival", design: Design) -> None:
        super().__init__(outcome, replace(design, subjects=outcome.follow_up.subjects))
        if unseen := self.follow_up.unseen_events:
            self.notes.append(
                f"{counted(unseen, 'event')} came more than {outcome.settings.carry_forward:g} "
                "units of time after the subject's last sample, so beyond `carry_forward`, and did "
                "not count."
            )

    @cached_property
    def scores(self) -> cox.Scores:
        return cox.Scores(self.risk_sets, self.design.covariates, self.fit)

    def schemes(self, seed: int, residuals: Sequence[str] = ()) -> list[Scheme]:
        return [Redraws(self.design, self.risk_sets, self.scores, seed)]

    def variance_indicators(self) -> Array:
        return np.empty((self.design.n_units, 0))  # each redraw keeps every interval's own variance

    def responses(self) -> tuple[Array, str]:
        raise NotApplicable(
            "This test fits a linear model to the residuals, which must then be alike in spread. "
            "With `sample_time` they belong to intervals of unequal time at risk, so it has no "
            "valid form. Use `ldm`, `community` or `cat`."
        )

    def depths_to_keep(self, terms: Sequence[Term], depths: Array) -> Array:
        fails = self.follow_up.event > 0
        return cut_by(depths, excess_depth(np.log(depths), fails, self.design, self.scores))

    def details(self) -> dict[str, Any]:
        """A redraw of the very same failures ties with the data, so no p-value can be smaller."""
        floor = cox.Failures(self.risk_sets, self.scores.risk).chance_of_data
        return super().details() | {"smallest_p": float(f"{floor:.9g}")}

    def sample_columns(self) -> dict[str, Array]:
        follow_up, variables = self.follow_up, self.outcome.variables
        subject = variables.outcome.index if variables.subject is None else variables.subject
        return super().sample_columns() | {
            "subject": subject.to_numpy(object),
            "start": follow_up.start,
            "stop": follow_up.stop,
            "ending": follow_up.labels(follow_up.ending),
        }
