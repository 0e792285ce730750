"""How long tests should take, from their methods' costs, and what would shorten them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from math import comb
from typing import Any, NamedTuple

import numpy as np

from q2_condassoc.data.cohort import Cohort
from q2_condassoc.errors import InputError, series
from q2_condassoc.methods.base import Method, Size
from q2_condassoc.methods.findings import Prepared
from q2_condassoc.results import Part
from q2_condassoc.runtime import thread_count
from q2_condassoc.runtime.jobs import Job
from q2_condassoc.runtime.meters import roughly
from q2_condassoc.runtime.timeline import Planned
from q2_condassoc.settings import Settings

READING, REPORT = "reading", "report"
SECONDS_PER_ENTRY = {READING: 1e-6, REPORT: 2e-6}
SHARING = 0.85  # n threads are about n to this power times as fast as one
WORTH_SAYING = 0.75  # a shortcut must leave at most this share of the time


class Task(NamedTuple):
    method: Method
    settings: Settings
    part: Part

    @property
    def name(self) -> str:
        number, count = self.part
        return self.method.name + f" {number + 1}/{count}" * (count > 1)

    def but(self, option: str, value: Any) -> "Task":
        if option != "threads" and option not in self.method.parameters:
            return self
        return self._replace(settings=replace(self.settings, **{option: value}))


_pipeline: ContextVar[Sequence[Task]] = ContextVar("pipeline", default=())


@contextmanager
def pipeline_of(tasks: Sequence[Task]) -> Iterator[None]:
    """These tasks and a report make up the job, so the first to read the study foresees all."""
    for task in tasks:
        task.method.analysis()  # imported here, and not by two threads at once
    token = _pipeline.set(tasks)
    try:
        yield
    finally:
        _pipeline.reset(token)


def foresee(job: Job, task: Task, cohort: Cohort) -> None:
    tasks = _pipeline.get()
    job.forecast = job.forecast or Forecast(tasks or [task], cohort, has_report=bool(tasks))


@dataclass(frozen=True)
class Forecast:
    tasks: Sequence[Task]
    cohort: Cohort
    has_report: bool = False

    def plan(self) -> list[Planned]:
        entries, plan = self.cohort.reads.values.nnz, []
        costs: dict[str, list[tuple[str, float]]] = {}  # a method's partitions are alike
        for task in self.tasks:
            if task.method.name not in costs:
                costs[task.method.name] = self._costs(task)
            plan.append(Planned(task.name, READING, SECONDS_PER_ENTRY[READING] * entries))
            plan += [Planned(task.name, *step) for step in costs[task.method.name]]
        if self.has_report:
            plan.append(Planned(REPORT, REPORT, SECONDS_PER_ENTRY[REPORT] * entries))
        return plan

    def advice(self, seconds: float) -> str:
        shortcuts: dict[str, Any] = {"threads": thread_count(0)}
        for task in self.tasks:
            shortcuts |= task.method.shortcuts
        whole, shares = self._seconds(), {}
        for option, value in shortcuts.items():
            with suppress(InputError):  # the study has no such rank, for one
                tasks = [task.but(option, value) for task in self.tasks]
                for task in tasks:
                    self.sizes(task)
                shares[option] = replace(self, tasks=tasks)._seconds() / whole
        lines = [f"This run will take {roughly(seconds)}. What would shorten it:"]
        for option in sorted(shares, key=shares.__getitem__):
            if shares[option] <= WORTH_SAYING:
                value, shorter = shortcuts[option], roughly(seconds * shares[option])
                words = series(value) if isinstance(value, list) else value
                lines.append(f"- `{option}` set to {words}: {shorter}")
        if any(task.method.tests_taxa for task in self.tasks):
            lines.append("- `num_partitions` in `analyze` or `run-partition`, on several machines")
        lines.append("- fewer samples: `where` in QIIME 2, or a part of the metadata")
        return "\n".join(lines)

    def _seconds(self) -> float:
        return sum(step.seconds for step in self.plan())

    def _costs(self, task: Task) -> list[tuple[str, float]]:
        try:
            settings, sizes = self.sizes(task)
        except InputError:  # the task will say so itself, when its turn comes
            return []
        speed = thread_count(settings.threads) ** SHARING
        steps = (step for size in sizes for step in task.method.cost(size, settings).items())
        return [(name, seconds / speed) for name, seconds in steps]

    def sizes(self, task: Task) -> tuple[Settings, list[Size]]:
        """The settings with their defaults, and the size of the study and of each contrast."""
        prepared = task.method.analysis().prepare(self.cohort, task.settings)
        reads, outcome = self.cohort.reads, self.cohort.variables.outcome
        holders = _holders(prepared) if task.method.tests_taxa else np.empty(0)
        holders = holders[task.part.number :: task.part.of]
        groups = 2 if outcome.dtype.kind in "fiu" else outcome.nunique()
        whole = Size(
            samples=len(reads.samples),
            features=int(reads.has_reads.sum()),
            entries=reads.values.nnz,
            taxa=len(holders),
            taxon_entries=int(holders.sum()),
            columns=groups - 1,
        )
        pair = whole._replace(
            samples=whole.samples * 2 // groups,
            entries=whole.entries * 2 // groups,
            taxon_entries=whole.taxon_entries * 2 // groups,
            columns=1,
        )
        contrasts = comb(groups, 2) if prepared.settings.pairwise and groups > 2 else 0
        return prepared.settings, [whole, *[pair] * contrasts]


def _holders(prepared: Prepared) -> np.ndarray:
    """For each distinct taxon that is common enough to test, the samples that hold it."""
    table, taxa = prepared.cohort.table, prepared.taxa
    first = {table.identity_of(row.features): place for place, row in enumerate(taxa.rows)}
    rows = list(first.values())
    holders = np.diff((taxa.members[rows] @ table.values.T).tocsr().indptr)
    return holders[(holders >= prepared.settings.min_prevalence) | taxa.column("named")[rows]]
