"""The smallest p-value that a design can give, however strong the association."""

from collections import Counter

import numpy as np
from scipy.special import gammaln

from q2_condassoc.model.design import Design


def smallest_attainable_p(design: Design) -> float:
    """The share of the permutations, or of the sign flips, that must tie with the data."""
    groups, cells = design.outcome_groups, design.cells
    pairs, ties = np.unique(cells * len(groups) + groups, return_counts=True)
    arrangements = gammaln(np.bincount(cells) + 1).sum() - gammaln(ties + 1).sum()
    if design.has_groups:  # groups of the same sizes can trade labels, and the statistic stays
        sizes = np.zeros((cells.max() + 1, groups.max() + 1), dtype=np.int32)
        sizes[np.divmod(pairs, len(groups))] = ties
        mixed = sizes[np.count_nonzero(sizes, axis=1) > 1]
        alike = Counter(column.tobytes() for column in mixed.T if column.any())
        arrangements -= sum(gammaln(count + 1) for count in alike.values())
    smallest = float(np.exp(-max(arrangements, 0)))
    if design.within_clusters is not None:
        smallest = max(smallest, 0.5 ** (design.informative_blocks - 1))
    return float(f"{smallest:.12g}")
