"""Each metric, as a sum over the branches that two samples share and each one's own total.

Without a tree a feature is a branch of length 1. So Bray-Curtis is weighted normalised UniFrac,
and Jaccard is unweighted UniFrac, on a star.
"""

from dataclasses import dataclass

from q2_condassoc.distances.overlap import GENERALIZED, MINIMUM, PRODUCT
from q2_condassoc.distances.profiles import ABUNDANCE, LOGARITHM, PRESENCE, ROOT
from q2_condassoc.runtime import Array, compiled

MANHATTAN, EUCLIDEAN, OVER_TOTAL, OVER_UNION, GENERAL = range(5)


@dataclass(frozen=True)
class Metric:
    mass: float  # what to make of a branch's abundance, before weighing it by its length
    overlap: int  # what to sum over the branches of two samples
    form: int  # how the distance follows from the overlaps and both samples' own totals
    relative: bool = True  # whether abundances are shares of their sample, or counts
    centred: bool = False  # whether each sample's mean over the features is subtracted

    @property
    def n_sums(self) -> int:
        return 2 if self.overlap == GENERALIZED else 1


@compiled
def to_squared(form: int, shared: Array, own: Array, rows: Array) -> None:
    """Turn the first of the overlaps (sums by tables by rows by samples) into d^2, in place."""
    for table in range(shared.shape[1]):
        totals = own[table]
        for lane in range(len(rows)):
            first, last, total = shared[0, table, lane], shared[-1, table, lane], totals[rows[lane]]
            if form == GENERAL:
                for at in range(len(first)):
                    both = total + totals[at]
                    first[at] = _share(both - first[at], both - last[at]) ** 2
                continue
            for at in range(len(first)):
                both = total + totals[at]
                apart = both - 2 * first[at]
                share = _share(apart, both - first[at] if form == OVER_UNION else both)
                distance = apart if form == MANHATTAN else share
                first[at] = apart if form == EUCLIDEAN else distance**2


@compiled
def _share(part: float, whole: float) -> float:
    return part / whole if whole > 0 else 0.0


METRICS = {
    "braycurtis": Metric(ABUNDANCE, MINIMUM, OVER_TOTAL),
    "braycurtis_counts": Metric(ABUNDANCE, MINIMUM, OVER_TOTAL, relative=False),
    "weighted_jaccard_counts": Metric(ABUNDANCE, MINIMUM, OVER_UNION, relative=False),
    "jaccard": Metric(PRESENCE, MINIMUM, OVER_UNION, relative=False),
    "hellinger": Metric(ROOT, PRODUCT, EUCLIDEAN),
    "aitchison": Metric(LOGARITHM, PRODUCT, EUCLIDEAN, relative=False, centred=True),
    "unweighted_unifrac": Metric(PRESENCE, MINIMUM, OVER_UNION, relative=False),
    "weighted_unifrac": Metric(ABUNDANCE, MINIMUM, MANHATTAN),
    "weighted_normalized_unifrac": Metric(ABUNDANCE, MINIMUM, OVER_TOTAL),
    "generalized_unifrac": Metric(ROOT, GENERALIZED, GENERAL),
}
