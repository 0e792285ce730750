"""Is the community associated with the outcome?"""

from dataclasses import replace

import pandas as pd

from q2_condassoc.data.cohort import Cohort
from q2_condassoc.distances.symmetric import Symmetric
from q2_condassoc.errors import InputError
from q2_condassoc.methods import plots
from q2_condassoc.methods.community.dispersion import Dispersion
from q2_condassoc.methods.community.diversity import Diversity
from q2_condassoc.methods.community.mirkat import OMISA_METRICS, OMISA_POWERS, mirkat, omisa
from q2_condassoc.methods.community.permanova import Permanova, permanova
from q2_condassoc.methods.community.responses import resampled_r2
from q2_condassoc.methods.community.terms import terms_table
from q2_condassoc.methods.findings import Findings, Prepared, with_metrics
from q2_condassoc.model.resolution import smallest_attainable_p
from q2_condassoc.model.study import Study
from q2_condassoc.resampling.engine import COMMUNITY_PERMUTATIONS
from q2_condassoc.results import Part
from q2_condassoc.settings import Settings

TESTS = {"permanova": permanova, "mirkat": mirkat, "omisa": omisa}


def prepare(cohort: Cohort, settings: Settings) -> Prepared:
    if settings.method == "omisa":
        _check_omisa(cohort, settings)
        settings = replace(settings, metrics=OMISA_METRICS)
    settings = replace(settings, distance_names=[matrix.name for matrix in cohort.matrices])
    return Prepared(cohort, with_metrics(cohort, settings))


def test(prepared: Prepared, study: Study, part: Part) -> Findings:
    settings = prepared.settings
    study.null.check_takes_distances()
    prepared.check_size(study.design, _matrices_held(study, settings))
    prepared.check_units_differ(study.design)
    found = Findings(settings, plots={"ordinations": plots.ordinations(prepared.squared)})
    _add_tests(found, prepared, study)
    return found


def _matrices_held(study: Study, settings: Settings) -> float:
    """At the peak, in matrices of samples by samples, beside those that were given."""
    design, terms = study.design, len(study.hypothesis.covariates)
    given, metrics = len(study.cohort.matrices), len(settings.metrics)
    clusters = design.subjects if design.clusters is None else design.clusters
    share = 0 if clusters is None else int(clusters.max() + 1) / len(clusters)
    averaging = 2 * share + 2 * share**2  # on the way to distances between clusters
    if settings.method == "permanova":
        # A copy in single precision. A term may have thinned data or clusters of its own.
        each = 0.5 + (terms > 0) + (1 + terms) * share**2
        spare = max(averaging, float(design.strata.any()))  # each stratum has a centroid
    else:
        each, spare = 1, max(averaging, 2 + share**2)  # a kernel, and its eigendecomposition
        spare += len(OMISA_POWERS) * (settings.method == "omisa")
    each += settings.pairwise + ("jaccard_rarefied" in settings.metrics)
    return metrics + (given + metrics) * each + spare


def _add_tests(found: Findings, prepared: Prepared, study: Study) -> None:
    """PERMANOVA, dispersion and diversity share their resamples."""
    settings, tables, squared = found.settings, found.tables, prepared.squared
    total = settings.permutations or COMMUNITY_PERMUTATIONS
    distances = Permanova(squared, study.design) if settings.method == "permanova" else None
    dispersion = Dispersion(squared, study) if Dispersion.applies(study) else None
    diversity = Diversity(study) if Diversity.applies(study) else None
    tests = [each for each in (distances, dispersion, diversity) if each]
    resampled = resampled_r2(tests, study.null.narrow_schemes(study.seed), total) if tests else []
    r2, floor = dict(zip(tests, resampled, strict=True)), smallest_attainable_p(study.design)

    if distances:
        tables["community"] = distances.table(r2[distances])
        found.steps += study.null.narrow_steps
        tables["terms"] = terms_table(prepared, study, distances, r2[distances], found.notes)
    else:
        tables["community"] = community_test(settings.method, squared, study, total)
    if dispersion:
        tables["community"] = tables["community"].join(dispersion.columns(r2[dispersion], floor))
        caution = dispersion.caution(tables["community"])
        found.details["dispersion"] = {"means": dispersion.means(), "caution": caution}
        found.notes += filter(None, [caution])
    if diversity:
        tables["diversity"] = diversity.table(r2[diversity], floor)
        found.details["diversity"] = diversity.details()
        found.plots["diversity"] = {k: v.round(9).tolist() for k, v in diversity.by_sample.items()}


def community_test(
    method: str, squared: dict[str, Symmetric], study: Study, permutations: int | None
) -> pd.DataFrame:
    """A row for each matrix of squared distances and each residual, and for their combinations."""
    return TESTS[method](squared, study, permutations or COMMUNITY_PERMUTATIONS)


def _check_omisa(cohort: Cohort, settings: Settings) -> None:
    if not settings.time:
        raise InputError("OMiSA tests survival. Give `time` and `event`, or use another `method`.")
    if settings.metrics or cohort.matrices:
        raise InputError(
            "OMiSA has eight kernels of its own. Drop `metrics` and `distance_matrices`, or use "
            "the `method` 'mirkat'."
        )
    if cohort.tree is None:
        raise InputError("OMiSA uses UniFrac, so it needs a `phylogeny`. Give one.")
