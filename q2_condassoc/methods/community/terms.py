"""The PERMANOVA table: each term given all the others, as vegan's `adonis2(by = "margin")`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from q2_condassoc.errors import InputError
from q2_condassoc.methods.community.permanova import FEWEST_TO_SCREEN, Permanova
from q2_condassoc.methods.community.responses import f_of, resampled_r2
from q2_condassoc.methods.findings import Prepared
from q2_condassoc.model import related
from q2_condassoc.model.resolution import smallest_attainable_p
from q2_condassoc.model.schemes import is_wide
from q2_condassoc.model.study import Study
from q2_condassoc.model.terms import Term
from q2_condassoc.resampling.schemes import Permutations, over_resamples
from q2_condassoc.resampling.smallest_p import p_values
from q2_condassoc.runtime import Array

Row = dict[str, Any]
UNTESTED = {"df": 0, "r2": np.nan, "statistic": np.nan, "p": np.nan, "compared": ""}
MOST_SCREENED_APART = 4  # terms; together they take twice the columns, in double precision


def terms_table(
    prepared: Prepared, study: Study, test: Permanova, r2: Array, notes: list[str]
) -> pd.DataFrame:
    """The outcome's `test` has been run, and `r2` is its R^2 in each resample."""
    rows = {study.null.outcome.words()["subject"]: _rows(test, r2[:, :, 0])}
    total, shared = r2.shape[-1] - 1, dict[tuple[Any, ...], dict[str, Study]]()
    for term in study.hypothesis.covariates:
        rows[term.name] = [{"metric": name} | UNTESTED for name in test.names]
        try:
            own = related.of_covariate(study, term, prepared.settings)
        except InputError:
            notes.append(
                f"The table of terms has no test of {term.name!r}: the other terms explain it, or "
                "leave too few samples or clusters to test it."
            )
            continue
        if own.is_thinned:
            rows[term.name] = _when_thinned(prepared, study, term, own, total)
            visits = " or the number of visits" * bool(prepared.settings.cluster)
            notes.append(
                f"Sequencing depth{visits} differed with {term.name!r}, so its p-value in the "
                "table of terms is from data that were thinned to even that out."
            )
        else:
            shared.setdefault(_resampled_as(own), {})[term.name] = own
    for group in shared.values():
        rows |= dict(zip(group, _tested(prepared, [*group.values()], total), strict=True))
    table = [{"term": term} | row for term, its in rows.items() for row in its]
    return pd.DataFrame({name: [row[name] for row in table] for name in table[0]})


def _rows(test: Permanova, r2: Array) -> list[Row]:
    """From schemes by matrices by resamples."""
    design, observed, df = test.design, r2[0, :, 0], test.design.direction.shape[1]
    p = p_values(r2, list(np.eye(len(observed), dtype=bool))).max(axis=0)
    p = np.maximum(p, smallest_attainable_p(design))
    compared = "" if design.clusters is None else "between" if design.averaged else "within"
    numbers = zip(test.names, test.of_total(observed), f_of(observed, df, design), p, strict=True)
    return [
        {"metric": name, "df": df, "r2": share, "statistic": f, "p": p, "compared": compared}
        for name, share, f, p in numbers
    ]


def _when_thinned(
    prepared: Prepared, study: Study, term: Term, own: Study, total: int
) -> list[Row]:
    """R^2 and F come from the same distances for all terms, so that they can be compared."""
    plain = related.of_covariate(study, term, replace(prepared.settings, equalize=False))
    (sizes,) = _tested(prepared, [plain], 1)
    (tests,) = _tested(Prepared(own.cohort, prepared.settings), [own], total)
    return [row | {"p": test["p"]} for row, test in zip(sizes, tests, strict=True)]


def _resampled_as(own: Study) -> tuple[Any, ...]:
    """A key that is the same for terms that have the same whole model and permutations."""
    design, names = own.design, {term.name for term in own.hypothesis.adjusted}
    curves = frozenset(name for name, _ in design.adjusted) - names
    return design.averaged, design.blocks.tobytes(), design.cells.tobytes(), curves


def _tested(prepared: Prepared, studies: Sequence[Study], total: int) -> list[list[Row]]:
    """The rows of terms that are resampled alike. The first scheme is Freedman and Lane's."""
    tests = [Permanova(prepared.squared, study.design) for study in studies]
    is_screened = studies[0].design.n_units >= FEWEST_TO_SCREEN
    together = len(tests) > (MOST_SCREENED_APART if is_screened else 1)
    together &= not any(is_wide(study.design) for study in studies)
    permuted = _permuted_together(tests, studies[0].seed, total) if together else None
    found = []
    for place, (test, study) in enumerate(zip(tests, studies, strict=True)):
        r2 = [] if permuted is None else [permuted[place]]
        if schemes := study.null.narrow_schemes(study.seed)[len(r2) :]:
            r2.extend(resampled_r2([test], schemes, total)[0][:, :, 0])
        found.append(_rows(test, np.array(r2)))
    return found


def _permuted_together(tests: Sequence[Permanova], seed: int, total: int) -> Array:
    """Freedman and Lane's R^2, in terms by matrices by resamples.

    Every term's W spans the whole model, which has the basis B. Its P takes out B H, where H
    leaves out the term's own directions. So for any permuted column v, with c = H B' v,

        (P v)' G (P v) = v' G v - (2 B' G v - B' G B c)' c.

    The products with G then serve all terms, and each adds only sums as wide as the model.
    """
    design, matrices = tests[0].design, tests[0].matrices
    whole = np.hstack([design.basis, design.direction])
    width, own = whole.shape[1], [test.design.direction for test in tests]
    columns = np.hstack([design.basis, *own])  # the first term's directions complete the whole
    ends = np.cumsum([each.shape[1] for each in (design.basis, *own)])
    g_whole = np.array([matrix.times(whole).T / -2 for matrix in matrices])
    left, inner = np.vstack([whole.T, *(2 * g_whole)]), g_whole @ whole
    others = np.array([np.eye(width) - (whole.T @ u) @ (u.T @ whole) for u in own])
    places = np.arange(columns.shape[1])
    of_term = 1.0 * ((ends[:-1, None] <= places) & (places < ends[1:, None]))
    # Terms by 1 by [the other terms, the term itself] by columns: what sums to their squares.
    owned = np.stack([(places < width) - of_term, of_term], axis=1)[:, None]
    permutations = Permutations(design.cells, seed)

    def r2(numbers: slice) -> Array:
        vectors = permutations.of(columns, numbers)
        squares, flat = tests[0].squares(vectors), vectors.reshape(len(vectors), -1)
        products = (left @ flat).reshape(-1, width, flat.shape[1])
        c = others @ products[0]
        taken = np.einsum("tmbv,tbv->tmv", products[1:] - inner @ c[:, None], c)
        explained = owned @ (squares - taken.reshape(-1, *squares.shape))
        return np.array([test.r2(each)[:, 0] for test, each in zip(tests, explained, strict=True)])

    return over_resamples(r2, total, columns.shape)
