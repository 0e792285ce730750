"""The linear decomposition model (Hu and Satten 2020), also for survival (Hu et al. 2022).

Each taxon has an F statistic for each scale and each residual. Its p-value is the smallest among
theirs, calibrated by the same minimum in every permutation.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_condassoc.data.cohort import Cohort
from q2_condassoc.errors import InputError
from q2_condassoc.methods.findings import Findings, Prepared
from q2_condassoc.methods.ldm.community import global_test
from q2_condassoc.methods.ldm.compositional import CompositionalTable
from q2_condassoc.methods.ldm.effects import record_effects, record_leading_scale
from q2_condassoc.methods.ldm.fold_changes import record_fold_changes, record_groups
from q2_condassoc.methods.ldm.scaled import ScaledTable, on_scales
from q2_condassoc.methods.ldm.strata import record_strata
from q2_condassoc.methods.ldm.sums import batches, sums_of_squares
from q2_condassoc.methods.taxon_table import TaxonTable
from q2_condassoc.model.schemes import Scheme
from q2_condassoc.model.study import Study
from q2_condassoc.resampling import engine, sure
from q2_condassoc.resampling.smallest_p import combinations, label
from q2_condassoc.results import Part
from q2_condassoc.runtime import Array, parallel_map
from q2_condassoc.settings import Settings
from q2_condassoc.taxa.hierarchy import FEATURE
from q2_condassoc.taxa.scales import SCALES

MOST_PERMUTATIONS = 1_000_000


def prepare(cohort: Cohort, settings: Settings) -> Prepared:
    scales = [name for name in SCALES if name in (settings.scales or SCALES)]
    if settings.compositional and not (cohort.table.is_counts and settings.equalize):
        if any(SCALES[name].is_presence for name in settings.scales):
            raise InputError(
                "With `compositional`, presence can be tested only once the reference's reads are "
                "evened out, since a bloom hides other taxa. That needs a table of counts, and "
                "`equalize`. Leave 'presence' out of `scales`."
            )
        scales = [name for name in scales if not SCALES[name].is_presence]
    settings = replace(
        settings,
        ranks=settings.ranks or [FEATURE] * (not settings.taxa),
        scales=scales,
        rarefy=settings.rarefy and cohort.table.is_counts,
    )
    return Prepared(cohort, settings)


def test(prepared: Prepared, study: Study, part: Part) -> Findings:
    settings = prepared.settings
    table = CompositionalTable(prepared, study) if settings.compositional else TaxonTable(prepared)
    every, taxa = table.testable, table.partition(part)
    schemes = _schemes(study, settings)
    residuals = schemes[0].residuals
    masks = combinations(settings.scales, residuals)

    # Each partition prepares every taxon, in the same batches, so that all agree to the last digit.
    scaled = _on_scales(table, every, prepared, study)
    record_effects(table, every, study)
    record_groups(table, study)
    estimates = record_fold_changes(table, every, study) | record_strata(table, every, study)
    places = np.searchsorted(every, taxa)
    p_values = sure.run(
        _f_statistics(scaled, schemes, list(masks.values())),
        places,
        len(every),
        study.design.n_units,
        settings.fdr,
        engine.stages(settings.permutations, MOST_PERMUTATIONS),
    )
    names = [f"f_{label(scale, each)}" for scale in settings.scales for each in residuals]
    table.record(taxa, dict(zip(names, p_values.described.T, strict=True)))
    table.record(taxa, {f"p_{name}": p for name, p in zip(masks, p_values.p.T, strict=True)})
    table.record_p_values(taxa, p_values, "permutations")
    record_leading_scale(table, taxa, scaled, places, p_values, study, settings.fdr)

    found = Findings(replace(settings, residuals=list(filter(None, residuals))))
    found.details["rarefaction_depth"] = _rarefaction_depth(prepared)
    found.steps += study.null.narrow_steps
    table.add_to(found)
    found.tables |= estimates
    if part.number == 0:
        found.tables["community"] = community_test(prepared, study, table, scaled)
    return found


def community_test(
    prepared: Prepared, study: Study, table: TaxonTable, scaled: ScaledTable | None = None
) -> pd.DataFrame:
    """On the tested taxa of the finest rank. `scaled` holds all tested taxa, if it is at hand.

    Named taxa are not the community, so then it is tested on all features. It needs no reference
    set: if no taxon changes against the others, no share does.
    """
    if named := prepared.settings.taxa:
        cohort, fewest = prepared.cohort, prepared.settings.min_prevalence
        fewest = min(fewest, int(np.bincount(cohort.table.values.indices).max()))
        whole = replace(prepared.settings, taxa=[], ranks=[FEATURE], min_prevalence=fewest)
        prepared = Prepared(cohort, whole)
    if named or prepared.settings.compositional:
        table, scaled = TaxonTable(prepared), None
    settings, finest = prepared.settings, table.of_finest_rank
    if scaled is None or len(finest) != len(scaled):
        scaled = _on_scales(table, finest, prepared, study)
    schemes = _schemes(study, settings)
    permutations = settings.permutations or engine.COMMUNITY_PERMUTATIONS
    return global_test(scaled, schemes, study.design.residual_df, permutations)


def _schemes(study: Study, settings: Settings) -> list[Scheme]:
    return study.null.narrow_schemes(study.seed, settings.residuals)


def _rarefaction_depth(prepared: Prepared) -> float | None:
    return float(prepared.cohort.table.depths.min()) if prepared.settings.rarefy else None


def _on_scales(table: TaxonTable, rows: Array, prepared: Prepared, study: Study) -> ScaledTable:
    scales, depths = (
        [SCALES[name] for name in prepared.settings.scales],
        prepared.cohort.table.depths,
    )
    if isinstance(table, CompositionalTable):  # whose reads are even already
        return on_scales(table.shares(rows), np.ones(len(depths)), scales, None, study.design)
    return on_scales(table.counts[rows], depths, scales, _rarefaction_depth(prepared), study.design)


def _f_statistics(
    scaled: ScaledTable, schemes: list[Scheme], masks: list[Array]
) -> engine.Statistic:
    def compute(taxa: Array, numbers: slice) -> Array:
        n_resamples = numbers.stop - numbers.start
        shape = (len(schemes), len(scaled.slots), len(schemes[0].residuals))
        f = np.empty((len(taxa), *shape, n_resamples))

        def fill(batch: slice) -> None:
            within = slice(batch.start - numbers.start, batch.stop - numbers.start)
            for number, scheme in enumerate(schemes):
                computed = sums_of_squares(scaled, scheme, batch)(taxa).f
                for place, slot in enumerate(scaled.slots.values()):
                    f[:, number, place, :, within] = computed[:, slot]

        entries = int(np.diff(scaled.ends)[taxa].sum())
        parallel_map(fill, batches(numbers, schemes[0], entries), "permutations")
        return f.reshape(len(taxa), -1, n_resamples)

    return engine.smallest_p(compute, masks, len(schemes))
