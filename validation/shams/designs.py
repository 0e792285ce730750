"""The designs. In each, the true community is independent of the outcome, given the covariates."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit
from scipy.stats import rankdata, zscore

from validation.shams.tables import FEWEST_READS, Real, real, some_samples, some_subjects

Array = np.ndarray


class Sham(NamedTuple):
    real: Real
    columns: dict[str, Array]  # the metadata. `y` is the outcome, unless there is a `time`.
    options: dict[str, Any]
    exposure: Array  # from 0 to 1: what a planted taxon follows, to measure power
    reads_kept: Array | float = 1.0


def groups(real: Real, case: Array, kept: Array | float = 1.0, **roles: Array) -> Sham:
    """Each further column is a covariate, unless it is named `cluster` or `strata`."""
    return _sham(real, {"y": np.where(case, "case", "control")}, 1.0 * case, kept, roles)


def number(real: Real, y: Array, kept: Array | float = 1.0, **roles: Array) -> Sham:
    return _sham(real, {"y": y}, _quantiles(y), kept, roles)


def survival(real: Real, time: Array, end: Array, kept: Array | float, **roles: Array) -> Sham:
    outcome = {"time": np.minimum(time, end), "event": 1 * (time <= end)}
    return _sham(real, outcome, 1 - _quantiles(time), kept, roles)


def _sham(
    real: Real, outcome: dict[str, Array], exposure: Array, kept: Any, roles: dict[str, Array]
) -> Sham:
    options: dict[str, Any] = {"outcome" if name == "y" else name: name for name in outcome}
    options |= {name: name for name in roles if name in ("cluster", "strata")}
    options["covariates"] = [name for name in roles if name not in options]
    return Sham(real, outcome | roles, options, exposure, kept)


def _quantiles(values: Array) -> Array:
    return (rankdata(values) - 1) / (len(values) - 1)


def _some(n: int, cases: int, rng: Generator) -> Array:
    return rng.permutation(n) < cases


def _visits(data: Real) -> tuple[Array, Array, Array]:
    """For each sample: its subject's number, its time, and its place among the visits, 0 to 1."""
    by_subject = data.metadata.groupby("subject")["t"]
    place = (by_subject.cumcount() + 0.5) / by_subject.transform("size")
    return by_subject.ngroup().to_numpy(), data.metadata["t"].to_numpy(float), place.to_numpy()


def _by_subject(subject: Array, share: float, rng: Generator) -> Array:
    n = subject.max() + 1
    return _some(n, round(share * n), rng)[subject]


# Independent samples


def balanced(study: str, n: int, rng: Generator) -> Sham:
    data = some_samples(study, n, rng)
    return groups(data, _some(len(data.table), len(data.table) // 2, rng))


def balanced_with_covariates(rng: Generator) -> Sham:
    data = some_samples("colon", 100, rng)
    covariates = {name: data.metadata[name].to_numpy() for name in ("age", "sex")}
    return number(data, rng.normal(size=100), **covariates)


def few_cases(study: str, n: int, cases: int, rng: Generator) -> Sham:
    data = some_samples(study, n, rng)
    return groups(data, _some(len(data.table), cases, rng))


def shallower_group(study: str, n: int, fold: float, share: float, rng: Generator) -> Sham:
    data = some_samples(study, n, rng)
    case = _some(len(data.table), round(share * len(data.table)), rng)
    return groups(data, case, np.where(case, 1 / fold, 1))


def lost_to_the_filter(rng: Generator) -> Sham:
    """The cases are so shallow that two in five of them fall under `min_depth`."""
    sham = balanced("colon", 160, rng)
    kept = FEWEST_READS / sham.real.table.sum(axis=1).quantile(0.4)
    return sham._replace(reads_kept=np.where(sham.exposure, kept, 1))


def uneven_depth(rng: Generator) -> Sham:
    """The groups have one median depth, but the cases come from a deep run and a shallow one."""
    sham = balanced("colorectal", 160, rng)
    return sham._replace(reads_kept=np.where(sham.exposure, rng.choice([1 / 16, 1], 160), 1 / 4))


def depth_follows_number(rng: Generator) -> Sham:
    data = some_samples("mice", 100, rng)
    y = rng.normal(size=100)
    return number(data, y, 10.0 ** (_quantiles(y) - 1))


def depth_follows_survival(rng: Generator) -> Sham:
    data, time = some_samples("mice", 100, rng), rng.exponential(size=100)
    return survival(data, time, np.ones(100), np.where(time <= 1, 0.2, 1))


def shallower_member_of_pairs(rng: Generator) -> Sham:
    data = real("mice")
    data = data.of(some_samples("mice", 60, rng).metadata.sort_values("antibiotics").index)
    pair = np.arange(60) // 2
    case = np.arange(60) % 2 == rng.integers(2, size=30)[pair]
    return groups(data, case, np.where(case, 0.2, 1), strata=pair)


def batches(role: str, rng: Generator) -> Sham:
    """Cohorts differ in their share of cases, and in one of them the cases have few reads."""
    data = some_samples("colorectal", 160, rng)
    cohort = pd.factorize(data.metadata["cohort"], sort=True)[0]
    case = rng.random(160) < rng.permutation([0.1, 0.3, 0.5, 0.7, 0.9])[cohort]
    kept = np.where(case & (cohort == rng.integers(5)), 0.2, 1)
    return groups(data, case, kept, **{role: data.metadata["cohort"].to_numpy()})


def numbered_sites(rng: Generator) -> Sham:
    data = real("moving-pictures")
    site = pd.factorize(data.metadata["body-site"], sort=True)[0]
    return number(data, 2 * rng.normal(size=4)[site] + rng.normal(size=len(site)), site=site + 1)


def spread_follows_category(rng: Generator) -> Sham:
    data = some_samples("mice", 100, rng)
    treated = data.metadata["antibiotics"].to_numpy()
    y = rng.normal(size=100) * np.where(treated == rng.choice(treated), 4, 1)
    return number(data, y, antibiotics=treated)


def _by_acidity(rng: Generator) -> tuple[Real, Array]:
    """Vaginal pH, with some noise, shapes that community strongly."""
    data = some_samples("vaginosis", 130, rng)
    data = data.of(data.metadata["ph"].dropna().index[:120])
    return data, zscore(data.metadata["ph"].to_numpy() + rng.normal(0, 0.05, len(data.table)))


def spread_follows_number(rng: Generator) -> Sham:
    data, x = _by_acidity(rng)
    return number(data, x + rng.normal(size=len(x)) * np.exp(0.6 * x), ph=x)


def curved_confounder(rng: Generator) -> Sham:
    data, x = _by_acidity(rng)
    return number(data, 2 * np.tanh(2 * x) + rng.normal(size=len(x)), ph=x)


def rare_confounded_exposure(rng: Generator) -> Sham:
    data, x = _by_acidity(rng)
    return groups(data, rankdata(1.5 * x + rng.logistic(size=len(x))) > 0.88 * len(x), ph=x)


def confounded_survival(rng: Generator) -> Sham:
    data, x = _by_acidity(rng)
    return survival(data, rng.exponential(np.exp(-x)), rng.uniform(0, 1, len(x)), 1.0, ph=x)


def confounded_groups(rng: Generator) -> Sham:
    data = some_samples("mice", 100, rng)
    treated, sex = (data.metadata[name].to_numpy() for name in ("antibiotics", "sex"))
    chance = expit(3 * (treated == "Control") - 2 + (sex == "M") / 2)
    return groups(data, rng.random(100) < chance, antibiotics=treated, sex=sex)


def many_wards(rng: Generator) -> Sham:
    """Patients of a ward have like communities, and each ward has its own share of cases."""
    data = some_samples("transplant", 300, rng)
    shares = data.table.div(data.table.sum(axis=1), axis=0)
    by_taxon = _quantiles(shares[shares.mean().idxmax()] + rng.normal(0, 0.02, len(shares)))
    ward = np.minimum(30 * by_taxon**2, 29).astype(int)
    chance = expit(rng.normal(-1.5, 1.5, 30))[ward]
    return groups(data, rng.random(len(ward)) < chance, ward=np.char.add("w", ward.astype(str)))


def large_cohort(rng: Generator) -> Sham:
    """Large enough for every shortcut that a test takes in large studies."""
    data = some_samples("transplant", 700, rng)
    day = data.metadata["t"].clip(-10, 30).to_numpy(float)
    return groups(data, rng.random(len(day)) < expit(zscore(day) - 2), day=day)


# Clusters, compared within


def crossover(study: str, subjects: int, visits: range, rng: Generator) -> Sham:
    data = some_subjects(study, subjects, visits, rng)
    subject, _, place = _visits(data)
    late = place > 0.5
    period = np.where(late, "second", "first")
    return groups(data, late == _by_subject(subject, 0.5, rng), cluster=subject, period=period)


def arm_by_time(study: str, visits: range, treated: float, rng: Generator) -> Sham:
    data = some_subjects(study, 25, visits, rng)
    subject, t, _ = _visits(data)
    y = _by_subject(subject, treated, rng) * (t - t.min())
    return number(data, y, cluster=subject, day=t)._replace(exposure=y / y.max())


def one_course(rng: Generator) -> Sham:
    data = some_subjects("infants", 20, range(8, 11), rng)
    subject, t, place = _visits(data)
    start = rng.uniform(0, 0.85, subject.max() + 1)[subject]
    return groups(data, (start < place) & (place < start + 0.15), cluster=subject, day=t)


def scattered_label(rng: Generator) -> Sham:
    data = some_subjects("infants", 20, range(6, 9), rng)
    subject = _visits(data)[0]
    return groups(data, _some(len(subject), len(subject) // 10, rng), cluster=subject)


def shallower_treatment(rng: Generator) -> Sham:
    sham = crossover("infants", 24, range(4, 7), rng)
    return sham._replace(reads_kept=np.where(sham.exposure, 0.2, 1))


# Clusters, compared between


def whole_subjects(study: str, n: int, visits: range, rng: Generator) -> Sham:
    data = some_subjects(study, n, visits, rng)
    subject = _visits(data)[0]
    return groups(data, _by_subject(subject, 0.5, rng), cluster=subject)


def _keeping(sham: Sham, kept: Array) -> Sham:
    data = sham.real.of(sham.real.table.index[kept])
    columns = {name: values[kept] for name, values in sham.columns.items()}
    return Sham(data, columns, sham.options, sham.exposure[kept])


def more_visits(rng: Generator) -> Sham:
    """Cases keep five visits, and controls one."""
    sham = whole_subjects("infants", 42, range(5, 6), rng)
    order = pd.Series(rng.random(len(sham.exposure))).groupby(sham.columns["cluster"]).rank()
    return _keeping(sham, (sham.exposure > 0) | (order.to_numpy() == 1))


def visits_follow_number(rng: Generator) -> Sham:
    data = some_subjects("transplant", 60, range(7, 8), rng)
    subject = _visits(data)[0]
    y = rng.normal(size=60)
    order = pd.Series(rng.random(len(subject))).groupby(subject).rank().to_numpy()
    sham = number(data, y[subject], cluster=subject)
    return _keeping(sham, order <= 1 + 6 * _quantiles(y)[subject])


def dropout(rng: Generator) -> Sham:
    """Cases leave the study early, while the community matures."""
    data = some_subjects("infants", 42, range(6, 11), rng)
    subject, t, place = _visits(data)
    case = _by_subject(subject, 0.5, rng)
    leaves = np.where(case, rng.uniform(0.1, 0.7, subject.max() + 1)[subject], 1)
    return _keeping(groups(data, case, cluster=subject, day=t), place <= leaves)


Design = Callable[[Generator], Sham]
# By label: the real study, and the design.
BALANCED: dict[str, tuple[str, Design]] = {
    "two equal groups": ("mice", partial(balanced, "mice", 100)),
    "two equal groups, every rank": ("melanoma", partial(balanced, "melanoma", 43)),
    "a number, with age and sex": ("colon", balanced_with_covariates),
}
DESIGNS: dict[str, tuple[str, Design]] = {
    **BALANCED,
    "5 cases, every rank": ("pancreas", partial(few_cases, "pancreas", 42, 5)),
    "8 cases in 120": ("transplant", partial(few_cases, "transplant", 120, 8)),
    "cases 5 times shallower": ("mice", partial(shallower_group, "mice", 120, 5, 0.5)),
    "cases 10 times shallower": ("mice", partial(shallower_group, "mice", 120, 10, 0.5)),
    "10 cases in 60, 3 times shallower": ("colon", partial(shallower_group, "colon", 60, 3, 1 / 6)),
    "many cases fall under `min_depth`": ("colon", lost_to_the_filter),
    "cases from a deep and a shallow run": ("colorectal", uneven_depth),
    "depth rises with a number": ("mice", depth_follows_number),
    "survival; events 5 times shallower": ("mice", depth_follows_survival),
    "matched pairs; cases 5 times shallower": ("mice", shallower_member_of_pairs),
    "cohorts as `strata`; shallow cases in one": ("colorectal", partial(batches, "strata")),
    "cohorts as a covariate; shallow cases in one": ("colorectal", partial(batches, "cohort")),
    "sites coded 1 to 4 as a covariate": ("moving-pictures", numbered_sites),
    "groups confounded by antibiotics": ("mice", confounded_groups),
    "spread follows antibiotics": ("mice", spread_follows_category),
    "mean and spread follow pH": ("vaginosis", spread_follows_number),
    "mean follows pH along a curve": ("vaginosis", curved_confounder),
    "rare exposure, confounded by pH": ("vaginosis", rare_confounded_exposure),
    "survival, confounded by pH": ("vaginosis", confounded_survival),
    "30 wards of unequal size as a covariate": ("transplant", many_wards),
    "700 patients; exposure confounded by day": ("transplant", large_cohort),
    "AB/BA crossover": ("infants", partial(crossover, "infants", 30, range(4, 7))),
    "the same; treatment 5 times shallower": ("infants", shallower_treatment),
    "crossover; 14 to 20 visits": ("infants", partial(crossover, "infants", 14, range(14, 21))),
    "crossover of 6 subjects": ("infants", partial(crossover, "infants", 6, range(12, 21))),
    "arm by day": ("infants", partial(arm_by_time, "infants", range(4, 8), 0.5)),
    "arm by day; a fifth treated; 2 to 25 visits": (
        "transplant",
        partial(arm_by_time, "transplant", range(2, 26), 0.2),
    ),
    "one short course of treatment": ("infants", one_course),
    "a label on a tenth of the visits": ("infants", scattered_label),
    "between subjects; 1 to 12 visits": (
        "transplant",
        partial(whole_subjects, "transplant", 30, range(1, 13)),
    ),
    "cases keep 5 visits, controls 1": ("infants", more_visits),
    "visits rise with a number": ("transplant", visits_follow_number),
    "cases drop out early; day adjusted": ("infants", dropout),
    "3 subjects against 3": ("infants", partial(whole_subjects, "infants", 6, range(5, 6))),
    "6 subjects against 6": ("infants", partial(whole_subjects, "infants", 12, range(5, 6))),
}
