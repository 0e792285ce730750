"""Each taxon's direction and effect size. They describe, and do not select."""

import numpy as np

from q2_condassoc.methods.ldm.scaled import ScaledTable
from q2_condassoc.methods.taxon_table import TaxonTable
from q2_condassoc.model.study import Study
from q2_condassoc.resampling.engine import PValues
from q2_condassoc.runtime import Array, parallel_map
from q2_condassoc.taxa.scales import ARCSINE, SCALES

ON_ITS_SCALE = ("scale_effect", "scale_effect_low", "scale_effect_high")
LANES = 32


def record_effects(table: TaxonTable, taxa: Array, study: Study) -> None:
    """On the arcsine scale, whichever scales are tested."""

    def effects(batch: slice) -> dict[str, Array]:
        return study.null.effects(table.abundances(taxa[batch], ARCSINE, study.design))

    batches = _batches(len(taxa), study)
    for batch, columns in zip(batches, parallel_map(effects, batches, "effect sizes"), strict=True):
        table.record(taxa[batch], columns)


def record_leading_scale(
    table: TaxonTable,
    taxa: Array,
    scaled: ScaledTable,
    places: Array,
    p_values: PValues,
    study: Study,
    fdr: float,
) -> None:
    """The scale with the smallest p-value, and for a taxon that may be detected, the effect there.

    Where resampling stopped before it could tell the scales apart, the largest F decides.
    """
    names, f = np.array(list(scaled.slots), dtype=object), p_values.described
    n_residuals = f.shape[1] // len(names)
    columns = n_residuals + (n_residuals > 1)  # of p, for each scale: the last one combines them
    p = p_values.p[:, columns - 1 :: columns][:, : len(names)]
    largest = f.reshape(len(f), len(names), n_residuals).max(axis=2)
    leading = names[np.lexsort((-largest.round(9), p))[:, 0]]
    table.record(taxa, {"scale": leading, **dict.fromkeys(ON_ITS_SCALE, np.array(np.nan))})
    chosen = {
        name: np.flatnonzero((leading == name) & (p_values.p[:, -1] <= fdr)) for name in names
    }
    jobs = [(name, of[batch]) for name, of in chosen.items() for batch in _batches(len(of), study)]

    def effect_size(job: tuple[str, Array]) -> Array:
        name, these = job
        values = scaled.dense(places[these], name, study.design.n_units)
        return study.null.effect_size(values, per_deviation=not SCALES[name].is_presence)

    for (_, these), sizes in zip(jobs, parallel_map(effect_size, jobs), strict=True):
        # A batch depends on the partition, and so can the last digit.
        table.record(taxa[these], dict(zip(ON_ITS_SCALE, sizes.round(8), strict=True)))


def _batches(n_taxa: int, study: Study) -> list[slice]:
    """Whole multiples of `LANES`, which compiled loops over the taxa take fastest."""
    size = LANES * max(2**16 // (LANES * len(study.design.units)), 1)
    size = size if study.design.covariates.shape[1] < LANES else LANES
    return [slice(start, start + size) for start in range(0, n_taxa, size)]
