"""CAT by permutation (Shi et al. 2025): R^2 once a taxon's shares are shuffled among samples."""

from functools import partial

import numpy as np

from q2_condassoc.distances.base import Distances
from q2_condassoc.errors import InputError
from q2_condassoc.methods.cat.measures import MEASURES, forms
from q2_condassoc.methods.cat.regression import Regression
from q2_condassoc.methods.taxon_table import TaxonTable
from q2_condassoc.model.neighbours import with_neighbours
from q2_condassoc.model.study import Study
from q2_condassoc.resampling.engine import Statistic, smallest_p
from q2_condassoc.resampling.schemes import VALUES_PER_PIECE, Permutations
from q2_condassoc.runtime import Array, parallel_map, progress, spans
from q2_condassoc.settings import Settings

MOST_AT_ONCE = 128  # shuffles


def check_can_shuffle(settings: Settings) -> None:
    if settings.sample_time:
        raise InputError(
            "`resampling` by permutation cannot take `sample_time`: a shuffle would break the "
            "taxon's link to when its samples were taken. Use the bootstrap."
        )
    if settings.cluster:
        raise InputError(
            "`resampling` by permutation cannot take `cluster`: a shuffle would break the "
            "dependence among a subject's samples. Use the bootstrap, which draws whole clusters."
        )
    if settings.interaction:
        raise InputError(
            "`resampling` by permutation cannot take `interaction`: a shuffle that keeps a taxon's "
            "main effects keeps its interaction too. Use the bootstrap."
        )
    if "jaccard_rarefied" in settings.metrics:
        raise InputError(
            "`resampling` by permutation cannot take the metric 'jaccard_rarefied': shuffled "
            "shares are not counts, so they cannot be rarefied. Use 'jaccard', or the bootstrap."
        )


def r2_when_shuffled(
    table: TaxonTable, taxa: Array, metrics: list[Distances], study: Study, measure_name: str
) -> Statistic:
    measure, design = MEASURES[measure_name], with_neighbours(study.null)

    def of_taxon(row: int, numbers: slice) -> Array:
        kept = table.kept_without(row)
        rest = design.subset(kept)
        scheme, data = (
            Permutations(rest.cells, study.seed),
            Regression(rest).weighted(np.ones((rest.n_units, 1))),
        )
        shufflers = [distances.shuffled(table.features(row), kept) for distances in metrics]

        def r2(piece: slice) -> Array:
            orders = scheme.orders(piece)
            matrices = (measure.matrices(shuffler(orders), kept[kept]) for shuffler in shufflers)
            each = [measure.r2(forms(of_metric, data), data) for of_metric in matrices]
            return np.nan_to_num(np.fmax.reduce(each)[:, 0], nan=1e300)  # counts against the taxon

        at_once = min(VALUES_PER_PIECE / rest.n_units**2, MOST_AT_ONCE)
        return np.concatenate(
            parallel_map(r2, spans(numbers.start, numbers.stop, at_once), "shuffles")
        )

    def compute(which: Array, numbers: slice) -> Array:
        chosen = progress(taxa[which], len(which), "taxa")
        return np.array(list(map(partial(of_taxon, numbers=numbers), chosen)))[:, None]

    return smallest_p(compute, [np.array([True])])
