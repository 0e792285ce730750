"""The conditional test: does this taxon tell us something that the rest of the community does not?

Leave the taxon out, and fit the outcome on the rest of the community with a linear mixed model.
Test the partial correlation of the taxon with the outcome in that model, on three scales, and
combine them. The method is this project's own; docs/conditional.md has its formulas and limits.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from q2_condassoc.data.cohort import Cohort
from q2_condassoc.methods.conditional import kernel
from q2_condassoc.methods.conditional.candidates import SCALES
from q2_condassoc.methods.conditional.fit import NO_RIVAL
from q2_condassoc.methods.conditional.model import Correlations, examine
from q2_condassoc.methods.conditional.rest import Community, Rest
from q2_condassoc.methods.findings import Findings, Prepared, with_metrics
from q2_condassoc.methods.taxon_table import TaxonTable
from q2_condassoc.model.design import Design
from q2_condassoc.model.study import Study
from q2_condassoc.results import Part
from q2_condassoc.runtime import Array, parallel_map, thread_count, threads
from q2_condassoc.settings import Settings

Value = TypeVar("Value")

WORTH_THREADS = 200_000  # samples times candidates; below this, threads wait on the interpreter
LANDMARK_COPIES, CANDIDATE_COPIES = 10, 3  # arrays of those sizes that a thread holds at once
COLUMNS = {
    "p": float,
    "effect": float,
    "direction": np.int64,
    "scale": object,
    "rivals": object,
    "n": np.int64,
}
BOTH_SHARES = (
    "The taxa with fixed effects were entered once as shares of the rest of the community and once "
    "as shares of the whole sample, and the larger p-value was kept."
)
LANDMARKS = (
    "The rest of the community was described by each sample's similarity to "
    f"{kernel.MOST_LANDMARKS} of the samples (Nyström's method)."
)
INFLATION = (
    "Where the other taxa were still more correlated with the outcome than by chance, the "
    "test's variance was inflated by the same factor."
)


class PreparedCommunity(Prepared):
    @cached_property
    def community(self) -> Community:
        return Community(self.cohort, list(self.distances.values()))

    def check_units_differ(self, design: Design) -> None:
        """The landmarks nearly always show that they do, without the distances of all pairs."""
        table = self.cohort.table
        nothing, all_kept = np.zeros(len(table.features), bool), np.ones(len(table.samples), bool)
        landmarks = kernel.landmarks_among(kernel.by_evenness(table))
        if not any(
            kernel.distance_similarity(each, nothing, landmarks, design, all_kept).any()
            for each in self.distances.values()
        ):
            super().check_units_differ(design)

    def each_rest(
        self, table: TaxonTable, taxa: Array, design: Design, use: Callable[[Rest], Value]
    ) -> list[Value | None]:
        """Leave out each taxon in turn. None stands for one that leaves too few samples."""
        community = self.community

        def of_taxon(row: int) -> Value | None:
            rest = community.without(table.features(row), design)
            return None if rest is None else use(rest)

        is_small = len(design.units) * len(community.names) < WORTH_THREADS
        with threads(1 if is_small else self.settings.threads):
            return parallel_map(of_taxon, list(taxa), "taxa")


def prepare(cohort: Cohort, settings: Settings) -> PreparedCommunity:
    return PreparedCommunity(cohort, with_metrics(cohort, settings))


def test(prepared: PreparedCommunity, study: Study, part: Part) -> Findings:
    settings, design = prepared.settings, study.design
    responses, transformed = study.null.responses()
    prepared.check_size(design, _matrices_needed(prepared.community, settings))
    table = TaxonTable(prepared, leaves_out=True)
    prepared.check_units_differ(design)
    taxa, names = table.partition(part), prepared.community.names

    def partial_correlation(rest: Rest) -> dict[str, Any] | None:
        if not (y := rest.place(responses)).any():
            return None
        return _summary(examine(rest, y), names) | {"n": rest.kept.sum()}

    rows = prepared.each_rest(table, taxa, design, partial_correlation)
    defined = np.array([row is not None for row in rows], dtype=bool)
    table.refuse(taxa[~defined], "without it too few samples are left, or outcomes do not differ")
    for name, kind in COLUMNS.items():
        table.record(
            taxa[defined], {name: np.array([row[name] for row in rows if row], dtype=kind)}
        )
    table.record_association(taxa[defined], study, ["higher_in"])

    said, rivals = [transformed] if transformed else [], prepared.community.lineage_of
    found = Findings(settings, plots={"rivals": rivals}, notes=said, steps=[*said, BOTH_SHARES])
    if len(design.units) > kernel.MOST_LANDMARKS:
        found.steps.append(LANDMARKS)
    if kernel.is_truncated(design):
        found.steps.append(INFLATION)
    table.add_to(found, rivals.values())
    return found


def simes(p: Array) -> Array:
    """One p-value for each row's. NaN is no test, and a row with no test gives 1."""
    tests = np.isfinite(p).sum(axis=1, keepdims=True)
    return np.fmin.reduce(np.sort(p) * tests / np.arange(1, p.shape[1] + 1), axis=1, initial=1)


def _summary(found: Correlations, names: list[str]) -> dict[str, Any]:
    """The p-value over all responses and scales, and the rest from the most significant of them."""
    response, scale = np.unravel_index(np.fmin(found.p, 2).argmin(), found.p.shape)
    r, rivals = found.r[response, scale], found.rivals[response]
    sign, has_sign = np.sign(r.round(12)), len(found.r) == 1
    return {
        "p": simes(found.p.reshape(1, -1))[0],
        "effect": r if has_sign else abs(r),
        "direction": sign * has_sign,
        "scale": SCALES[scale] if sign else "",
        "rivals": ", ".join(dict.fromkeys(names[each] for each in rivals[rivals != NO_RIVAL])),
    }


def _matrices_needed(community: Community, settings: Settings) -> float:
    """The memory, as a number of matrices of samples by samples. For many samples it is under 1."""
    n, values = community.candidates.width, community.candidates.values.size
    per_thread = LANDMARK_COPIES * n * min(n, kernel.MOST_LANDMARKS) + CANDIDATE_COPIES * values
    return (2 * values + per_thread * thread_count(settings.threads)) / n**2
