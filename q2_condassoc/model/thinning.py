"""Thin a cohort's visits and reads where they differ with the outcome, and say what was lost."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from q2_condassoc.data.cohort import Cohort
from q2_condassoc.data.table import Table
from q2_condassoc.errors import InputError, counted
from q2_condassoc.model.effort import follows_outcome, visits_to_leave_out
from q2_condassoc.model.outcomes.base import NullModel
from q2_condassoc.model.terms import Term
from q2_condassoc.runtime import Array

Fit = Callable[[Cohort], tuple[NullModel, Sequence[Term]]]  # the model, and its covariates

MOST_TO_DRAW_EXACTLY = 10**9  # numpy's limit for draws without replacement
VISITS, READS = 1000, 1001  # the random streams, beside those of the resamples


def even_out_filter(cohort: Cohort, min_depth: int, fit: Fit) -> tuple[Cohort, str]:
    """Leave out the samples that the depth filter would have taken, had depth been even.

    Depth follows biology too. So a filter that takes the shallow samples of one group alone leaves
    that group with other communities, which no thinning of reads can mend.
    """
    if cohort.unfiltered is None:
        return cohort, ""
    try:
        every, levels = cohort.unfiltered(), Term(cohort.variables.outcome).levels
        if levels:  # blanks and other controls are no group of the study
            every = every.leaving_out(~every.variables.outcome.isin(levels).to_numpy(), "control")
        null, terms = fit(every)
    except InputError:  # the metadata of the samples that are not in use need not be sound
        return cohort, ""
    if not follows_outcome(null.design, every.reads.depths < min_depth):
        return cohort, ""
    shallow = every.reads.samples[null.depths_to_keep(terms, every.reads.depths) < min_depth]
    if not (left_out := cohort.reads.samples.isin(shallow)).any():
        return cohort, ""
    return cohort.leaving_out(left_out, "too few reads, once depth is evened out"), (
        f"Whether a sample had {min_depth:,} reads differed with the outcome. So that this filter "
        f"treats all alike, it also left out {counted(left_out.sum(), 'sample')} that would have "
        "had fewer at an even depth. A lower `min_depth` keeps more of them."
    )


def thin_visits(cohort: Cohort, seed: int, fit: Fit) -> tuple[Cohort, str]:
    """The cohort, and a sentence if it has changed, where clusters are averaged.

    Visits are judged without the covariates that change within clusters: a cluster's mean time
    follows its dropout, and must not explain the number of visits away.
    """
    variables = cohort.variables
    if variables.cluster is None:
        return cohort, ""
    steady, changing = list[pd.Series](), list[pd.Series]()
    for column in variables.covariates:
        (changing if column.groupby(variables.cluster).nunique().max() > 1 else steady).append(
            column
        )
    null, terms = fit(replace(cohort, variables=replace(variables, covariates=steady)))
    times = np.hstack([np.empty((len(variables.cluster), 0)), *(Term(c).columns for c in changing)])
    left_out = visits_to_leave_out(null.design, terms, times, np.random.default_rng([VISITS, seed]))
    if not left_out.any():
        return cohort, ""
    return cohort.leaving_out(left_out, "thinned, to even out the number of visits"), (
        f"The number of samples in a cluster differed with the outcome, so {left_out.sum():,} of "
        f"{counted(len(left_out), 'sample')} ({_percent(left_out.mean())}) were left out to even "
        "out those visits. Every cluster was kept."
    )


def thin_reads(
    cohort: Cohort, null: NullModel, terms: Sequence[Term], seed: int, tests_reads: bool
) -> tuple[Cohort, str]:
    """The same. Without `tests_reads`, the test uses only distances that were given."""
    reads = cohort.reads
    if not (reads.is_counts and len(reads.features)):
        return cohort, ""
    depths = null.depths_to_keep(terms, reads.depths)
    if not (cut := depths < reads.depths).any():
        return cohort, ""
    given = (
        "The given distances cannot be thinned, so depth may pass for an association in them: "
        "compute them from a rarefied table."
    )
    if not tests_reads:
        return cohort, f"Sequencing depth differs with the outcome. {given}"

    in_tree = cohort.tree.has_feature if cohort.tree else np.ones(len(reads.features), dtype=bool)
    thinned = thinned_to(reads, depths, in_tree, np.random.default_rng([READS, seed]))
    return replace(cohort, reads=thinned), (
        f"Sequencing depth differed with the outcome, so the reads of {cut.sum():,} of "
        f"{counted(len(cut), 'sample')} were thinned at random to even it out. That left out "
        f"{_percent(1 - thinned.depths.sum() / reads.depths.sum())} of all reads, and took the "
        f"median depth from {np.median(reads.depths):,.0f} to {np.median(thinned.depths):,.0f}."
        + f" {given}"
        * bool(cohort.matrices)
    )


def thinned_to(reads: Table, depths: Array, tested: Array, rng: np.random.Generator) -> Table:
    """A sample that would keep no read of the `tested` features is left as it is."""
    values, cut = reads.values.copy(), depths < reads.depths
    for sample, depth in enumerate(depths):
        entries = slice(values.indptr[sample], values.indptr[sample + 1])
        drawn = _drawn(values.data[entries], int(depth) if cut[sample] else None, rng)
        if drawn[tested[values.indices[entries]]].any():
            values.data[entries] = drawn
    values.eliminate_zeros()
    return replace(reads, values=values)


def _drawn(counts: Array, depth: int | None, rng: np.random.Generator) -> Array:
    """So many reads without replacement, or all of them.

    Estimated counts are first rounded at random. That holds for the samples that are not cut too,
    or a fraction of a read would show a taxon in those alone.
    """
    whole = np.floor(counts + rng.random(len(counts))).astype(np.int64)
    if depth is None or depth >= whole.sum():
        return whole
    if whole.sum() >= MOST_TO_DRAW_EXACTLY:
        return rng.binomial(whole, depth / whole.sum())
    return rng.multivariate_hypergeometric(whole, depth)


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
