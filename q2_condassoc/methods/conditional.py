"""The conditional test: does this taxon tell us something that the rest of the community does not?

Leave the taxon out, and let the rest of the community explain both the taxon and the outcome,
each in a linear mixed model. The test is of the correlation between what is left of the two.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

from q2_condassoc.distances.choose import default_metrics, distances_of
from q2_condassoc.distances.symmetric import gower
from q2_condassoc.methods import plots
from q2_condassoc.methods.assemble import result_of
from q2_condassoc.methods.community import check_samples_differ
from q2_condassoc.methods.ldm_scales import arcsine_root
from q2_condassoc.methods.rows import Rows
from q2_condassoc.results import Part, Result
from q2_condassoc.runtime import Array, ratio, spread, thread_count
from q2_condassoc.settings import Settings
from q2_condassoc.study.build import Inputs, build_study
from q2_condassoc.study.design import REDUNDANT
from q2_condassoc.study.taxa import select_taxa

RATIOS = np.append(0, np.logspace(-2, 4, 61))


def conditional(inputs: Inputs, settings: Settings, part: Part) -> Result:
    matrices = max(len(settings.metrics), 1) + 8 * thread_count(settings.threads)
    study = build_study(inputs, settings, matrices)
    settings = replace(settings, metrics=settings.metrics or default_metrics(study))
    taxa = select_taxa(study.table.features, study.taxonomy, settings.ranks, settings.taxa)
    distances = distances_of(study, settings.metrics)
    check_samples_differ({name: each.whole for name, each in distances.items()}, study)
    rows = Rows(study, taxa, settings)
    rows.prepare_to_leave_out()
    tests = rows.share_of(part)
    lineages = select_taxa(study.table.features, study.taxonomy).members

    def test(row: int) -> tuple[float, float, float, int]:
        kept, features = rows.kept_without(row), rows.features(row)
        design = study.design.subset(kept)
        u, df = design.direction, design.residual_df
        x = design.average(arcsine_root(rows.shares(np.array([row])).toarray()).T[kept])
        if not u.shape[1] or df <= u.shape[1]:
            return np.nan, np.nan, 0, 0
        if np.linalg.norm(design.project(x)) <= REDUNDANT * np.linalg.norm(x):
            return 1, 0, 0, kept.sum()
        rest = sparse.csr_array(study.table.values[np.flatnonzero(kept)] * ~features)
        shares = (rest @ lineages.T).toarray() / (rest @ np.ones(len(features)))[:, None]
        f = arcsine_root(np.minimum(shares, 1))
        f = ratio(f - f.mean(axis=0), f.std(axis=0) * (f.std(axis=0) > REDUNDANT))
        kernel = ratio(f @ f.T, (f**2).sum())
        for each in distances.values():
            g = gower(each.without(features).after()[np.ix_(kept, kept)])
            kernel += ratio(g, np.trace(g)) / len(distances)
        kernel = design.project(design.project(design.average(design.average(kernel).T)).T)
        values, vectors = np.linalg.eigh(kernel + 10 * design.project(np.eye(len(kernel))))
        values, vectors = np.maximum(values[-df:] - 10, 0) * df, vectors[:, -df:]
        x, y = vectors.T @ x, vectors.T @ u
        a, weights = x / _variances(x, values), 1 / _variances(y, values)
        along = (y * weights).T @ a
        top = (along.T @ np.linalg.solve((y * weights).T @ y, along)).item()
        r2, k = min(top / (a**2 * weights).sum(), 1 - 1e-16), u.shape[1]
        p = max(fdtrc(k, df - k, r2 / k / (1 - r2) * (df - k)), 1e-300)
        column = study.outcome if len(study.levels) != 2 else study.outcome == study.levels[1]
        if len(study.levels) > 2:
            return p, np.sqrt(r2), 0, kept.sum()
        sign = np.sign(along.item() * (u[:, 0] @ design.average(column[kept].astype(float))))
        return p, sign * np.sqrt(r2), sign, kept.sum()

    p, effect, direction, n = np.array(spread(test, list(tests), "taxa")).reshape(-1, 4).T
    rows.refuse(tests[np.isnan(p)], "without it too few samples, or outcomes, differ")
    found = {"p": p, "effect": effect, "direction": direction.astype(int), "n": n.astype(int)}
    rows.record(tests, found)
    table = rows.table()
    drawn = {"abundances": plots.abundances(rows, table)}
    return result_of("conditional", study, settings, taxa=table, plots=drawn)


def _variances(columns: Array, values: Array) -> Array:
    """The diagonal of V = I + lambda K that makes the columns most likely."""
    options = 1 + values[:, None] * RATIOS
    deviance = len(values) * np.log((columns**2).sum(axis=1) @ (1 / options))
    return options[:, [np.argmin(deviance + np.log(options).sum(axis=0))]]
