"""From what a method found to its result."""

from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from q2_condassoc.inference.smallest_p import p_values
from q2_condassoc.results import Result
from q2_condassoc.runtime import Array
from q2_condassoc.settings import PARAMETERS, Settings
from q2_condassoc.study.build import Study

SOFTWARE = version("q2-condassoc")


def result_of(test: str, study: Study, settings: Settings, **found: Any) -> Result:
    """`found` holds further fields of the result. Its `details` join those of the study."""
    kind = "survival" if study.survival else "categorical" if study.levels else "continuous"
    details = {
        "outcome_kind": kind,
        "levels": study.levels,
        "units": study.design.n_units,
        "averaged": study.design.averaged,
        "features": int(study.in_community.sum()),
        "proportional_hazards": study.survival.proportional_hazards if study.survival else [],
    }
    return Result(
        test,
        samples=study.samples,
        notes=list(study.notes),
        parameters=parameters_of(test, settings),
        details=details | found.pop("details", {}),
        software=SOFTWARE,
        **{name: value for name, value in found.items() if value is not None},
    )


def parameters_of(test: str, settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in PARAMETERS[test]}


def community_table(values: Array, masks: dict[str, Array], **observed: Array) -> pd.DataFrame:
    """A row per mask, from statistics by permutations and what to show of each statistic.

    The statistic of a combination is its members' smallest p-value.
    """
    p = p_values(values[None], list(masks.values()))[0]
    table = np.array(list(masks.values()))
    single, member = table.sum(axis=1) == 1, table.argmax(axis=1)
    own_p = np.empty(len(values))
    own_p[member[single]] = p[single]
    columns = {name: np.where(single, each[member], np.nan) for name, each in observed.items()}
    columns["statistic"][~single] = np.where(table, own_p, 1).min(axis=1)[~single]
    columns |= {
        "p": p,
        "permutations": np.full(len(p), values.shape[1] - 1),
        "headline": np.arange(len(p)) == len(p) - 1,
    }
    return pd.DataFrame(columns, index=pd.Index(masks, name="test"))
