"""CAT (Shi et al. 2023): does the community's association weaken without this taxon?

Leave the taxon out, compute the distances afresh, and take the drop in R^2. Its p-value is the
share of bootstrap draws with no drop. Unlike the paper's, that includes draws with a drop of
exactly zero, which would otherwise count as evidence for every rare taxon.
"""

import numpy as np

from q2_condassoc.data.cohort import Cohort
from q2_condassoc.errors import NotApplicable
from q2_condassoc.methods import plots
from q2_condassoc.methods.cat.bootstrap import COLUMNS, DropInR2
from q2_condassoc.methods.cat.draws import Resampler, why_not_to_draw
from q2_condassoc.methods.cat.guard import MeanShuffled, PermutedOutcome
from q2_condassoc.methods.cat.screen import can_screen
from q2_condassoc.methods.cat.shuffles import check_can_shuffle, r2_when_shuffled
from q2_condassoc.methods.community.analysis import community_test
from q2_condassoc.methods.findings import Findings, Prepared, with_metrics
from q2_condassoc.methods.taxon_table import TaxonTable
from q2_condassoc.model.study import Study
from q2_condassoc.resampling import engine
from q2_condassoc.results import Part
from q2_condassoc.runtime import Array, thread_count
from q2_condassoc.settings import Settings

MOST_DRAWS = 100_000
SMALL_P = 0.1  # a larger p-value needs no guard
# Of samples by samples, by measure: those held for each metric, and those that a thread works in.
MATRICES = {"permanova": (1.0, 1.0), "mirkat": (3.0, 5.0)}
DRAW_COPIES = 2.5  # of the first stage: in pieces, joined, and in single precision
FIRST_DRAWS = f"Intervals were taken from the first {engine.FIRST_STAGE:,} draws."
GUARDED = (
    "Each taxon with a small p-value was also tested by permuting the outcome, and the larger "
    "p-value was kept."
)


def prepare(cohort: Cohort, settings: Settings) -> Prepared:
    if settings.resampling == "permutation":
        check_can_shuffle(settings)
    return Prepared(cohort, with_metrics(cohort, settings))


def test(prepared: Prepared, study: Study, part: Part) -> Findings:
    settings, found = prepared.settings, Findings(prepared.settings)
    objection = _check_design(prepared, study)
    table = TaxonTable(prepared, leaves_out=True)
    prepared.check_units_differ(study.design)
    certain_below = settings.fdr / max(len(table.testable), 1)
    taxa, metrics = table.partition(part), list(prepared.distances.values())

    def resample(
        statistic: engine.Statistic, n_taxa: int, exact: int | None, noun: str
    ) -> engine.PValues:
        stages = engine.stages(exact, MOST_DRAWS)
        return engine.run(statistic, np.full(n_taxa, certain_below), stages, noun)

    # Shuffles give no interval, so with them that comes from a fixed number of draws.
    shuffling = settings.resampling == "permutation"
    n_draws = settings.draws or engine.FIRST_STAGE if shuffling else settings.draws
    resampler = Resampler(study.design, study.seed)
    drop = DropInR2(table, metrics, resampler, settings.measure)
    bootstrap = resample(drop.statistic(taxa), len(taxa), n_draws, "draws")
    taxa, p_values = _record_drops(table, taxa, bootstrap)
    if shuffling:
        shuffled = r2_when_shuffled(table, taxa, metrics, study, settings.measure)
        p_values = resample(shuffled, len(taxa), settings.draws, "shuffles")
    if shuffling or study.null.rests_on_few:
        compared = [MeanShuffled(each, study) for each in metrics] if shuffling else metrics
        permuted = DropInR2(table, compared, PermutedOutcome(study), settings.measure)
        small = np.flatnonzero(p_values.p[:, 0] <= max(settings.fdr, SMALL_P))
        guard = permuted.against_permutations(taxa[small])
        p_values.raise_to(small, resample(guard, len(small), settings.draws, "permutations"))
        found.steps.append(GUARDED)
    table.record_p_values(taxa, p_values, "shuffles" if shuffling else "draws")
    table.record_association(taxa, study, ("direction", "higher_in"))

    if can_screen(study.design) and (n_draws or MOST_DRAWS) > engine.FIRST_STAGE:
        found.steps.append(FIRST_DRAWS)
    if settings.measure == "permanova":
        found.steps += study.null.narrow_steps
    if not resampler.replaces:
        found.notes.append(
            "The outcome rests on so few samples that many bootstrap draws have none of its "
            "variation. Those draws counted as no drop in R², for every taxon."
        )
    if objection:
        table.record(taxa, {"ci_low": np.array(-1.0), "ci_high": np.array(1.0)})
        found.notes.append(f"The intervals span all that is possible, from -1 to 1. {objection}")
    table.add_to(found)
    found.plots["ordinations_without"] = plots.ordinations_without(
        table, found.tables["taxa"], *next(iter(prepared.distances.items()))
    )
    if part.number == 0:
        found.tables["community"] = community_test(settings.measure, prepared.squared, study, None)
        found.plots["ordinations"] = plots.ordinations(prepared.squared)
    return found


def _check_design(prepared: Prepared, study: Study) -> str | None:
    """Refuse what cannot be run. Returns any objection to the bootstrap that shuffles get round."""
    settings = prepared.settings
    study.null.check_takes_distances()
    n_metrics, (each, spare) = len(settings.metrics), MATRICES[settings.measure]
    matrices = 1 + each * n_metrics + (spare + each * n_metrics) * thread_count(settings.threads)
    if can_screen(design := study.design):
        matrices += (
            DRAW_COPIES * engine.FIRST_STAGE * (1 + design.outcome.shape[1]) / design.n_units
        )
    prepared.check_size(design, matrices)
    objection = why_not_to_draw(study.design)
    if objection and settings.resampling != "permutation":
        shuffle = (
            ""
            if settings.cluster or settings.sample_time or settings.interaction
            else ", or set `resampling` to 'permutation'"
        )
        raise NotApplicable(f"{objection} Use `ldm` or `community`{shuffle}.")
    return objection


def _record_drops(
    table: TaxonTable, taxa: Array, bootstrap: engine.PValues
) -> tuple[Array, engine.PValues]:
    """Returns the taxa whose drop is defined, and their p-values."""
    defined = ~np.isnan(bootstrap.described).any(axis=1)
    table.refuse(taxa[~defined], "without it the samples, or their outcomes, do not differ")
    taxa, bootstrap = taxa[defined], engine.PValues(*(each[defined] for each in bootstrap))
    table.record(taxa, {"n": np.array([table.kept_without(row).sum() for row in taxa], dtype=int)})
    table.record(taxa, dict(zip(COLUMNS, bootstrap.described.T, strict=True)))
    return taxa, bootstrap
