"""Run a method on all taxa or on a partition of them, and join the partitions."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import pandas as pd

from q2_condassoc.data.cohort import Inputs, read_cohort
from q2_condassoc.errors import InputError, NotApplicable
from q2_condassoc.methods import plots
from q2_condassoc.methods.base import Method
from q2_condassoc.methods.contrasts import add_contrasts
from q2_condassoc.methods.discoveries import add_discoveries
from q2_condassoc.methods.forecast import READING, Task, foresee
from q2_condassoc.methods.registry import METHODS
from q2_condassoc.methods.taxon_table import ELSEWHERE
from q2_condassoc.model.related import pairs_of
from q2_condassoc.model.study import build_study
from q2_condassoc.results import Part, Result
from q2_condassoc.runtime import begin, job, threads
from q2_condassoc.settings import Settings

SOFTWARE = version("q2-condassoc")
WHOLE = Part()


def run_test(method: Method, inputs: Inputs, settings: Settings, part: Part = WHOLE) -> Result:
    """A partition has no q-values until `collate` has joined it to the others."""
    task = Task(method, settings, part)
    with job() as current, threads(settings.threads):
        begin(READING, task.name)
        analysis, cohort = method.analysis(), read_cohort(inputs, settings)
        foresee(current, task, cohort)
        study = build_study(cohort, settings)
        prepared = analysis.prepare(study.cohort, settings)
        pairs = pairs_of(study) if settings.pairwise else []
        found = analysis.test(prepared, study, part)
        add_contrasts(found, pairs, analysis, study, settings, part)
    columns = {term.name: term.values.tolist() for _, term in study.conditions}
    result = Result(
        method.name,
        samples=study.samples,
        notes=[*study.notes, *prepared.notes, *found.notes],
        steps=[*study.steps, *found.steps],
        parameters=_parameters(method, found.settings),
        details=study.details() | found.details | {"test_steps": found.steps},
        plots={"columns": columns, **found.plots},
        part=part,
        digest=cohort.digest,
        software=SOFTWARE,
        **found.tables,  # type: ignore[arg-type]
    )
    return _finished(result) if part == WHOLE else result


def run_or_skip(method: Method, inputs: Inputs, settings: Settings, part: Part = WHOLE) -> Result:
    """The same, but a method that does not apply to the study gives a result that says why."""
    try:
        return run_test(method, inputs, settings, part)
    except NotApplicable as reason:
        skipped = Result(
            method.name,
            notes=[f"Skipped `{method.name}`. {reason}"],
            parameters=_parameters(method, settings),
            skipped=str(reason),
            software=SOFTWARE,
        )
        return _described(skipped)


def collate(parts: Sequence[Result]) -> Result:
    """Join the partitions of one run into the result that a single run gives."""
    for part in parts:
        if part.skipped:
            return part
    first, *others = parts = sorted(parts, key=lambda result: result.part)
    if [result.part for result in parts] != [(number, len(parts)) for number in range(len(parts))]:
        raise InputError("These results are not all of the partitions of one run.")
    if not others:
        return first
    if not first.digest:
        raise InputError(
            "These partitions are from an earlier release, which kept no record of their inputs. "
            "Run them again, or join them with that release."
        )
    if any(_run_of(other) != _run_of(first) for other in others):
        raise InputError(
            "These partitions come from different runs. Give each of them the same test, inputs "
            "and parameters."
        )
    rows = [first.taxa, *(each.taxa[each.taxa["status"] != ELSEWHERE] for each in others)]
    taxa = pd.concat(rows)
    taxa = taxa[~taxa.index.duplicated(keep="last")].loc[first.taxa.index]
    contrasts = [each.contrasts for each in parts if len(each.contrasts)]
    if contrasts and first.parameters.get("pairwise"):
        first = replace(first, contrasts=pd.concat(contrasts))
    joined = dict(first.plots)
    for plot in set(plots.ROOM) & set(joined):
        drawn = {taxon: data for each in parts for taxon, data in each.plots[plot].items()}
        leading = plots.leading(taxa, plot, int(first.samples["used"].sum()))
        joined[plot] = {taxon: drawn[taxon] for taxon in taxa.index[leading]}
    return _finished(replace(deepcopy(first), taxa=taxa, plots=joined, part=WHOLE))


def _run_of(result: Result) -> tuple[Any, ...]:
    return result.test, result.parameters, result.software, result.digest, list(result.taxa.index)


def _parameters(method: Method, settings: Settings) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in method.parameters}


def _finished(result: Result) -> Result:
    add_discoveries(result)
    return _described(result)


def _described(result: Result) -> Result:
    result.description = dict(METHODS[result.test].describe(result))
    return result
