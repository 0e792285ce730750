"""A quick, seeded version of the sham studies in validation/terms, and two that need no table."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import binom
from skbio import DistanceMatrix
from studies import needs_shared

from q2_condassoc import community
from validation.figures import FDR, LEVEL
from validation.replicates import Runner, seed_from
from validation.terms.section import EXPERIMENTS

CONFIDENCE = 0.9999  # so that a correct test almost never fails on another stream of numbers


def most(runs, rate):
    return binom.ppf(CONFIDENCE, runs, rate)


def of_points(points, columns, rng, **options):
    ids = [f"s{number}" for number in range(len(points))]
    given = {"distance_matrices": [DistanceMatrix(pdist(points), ids)], "seed": seed_from(rng)}
    result = community(metadata=pd.DataFrame(columns, ids), permutations=99, **given, **options)
    return dict(result.community.iloc[0].filter(regex="p$") <= LEVEL)


def shifted_groups(spread, rng):
    """Six samples lie far from thirty others. Without the adjustment for bias they look tight."""
    small = np.arange(36) < 6
    points = rng.normal(size=(36, 200)) * np.where(small, spread, 1)[:, None] + small[:, None]
    return of_points(points, {"y": np.where(small, "a", "b")}, rng, outcome="y")


def test_a_shift_of_the_centroid_is_not_taken_for_dispersion():
    alike, wider = (Runner().repeat("shift", partial(shifted_groups, s), 40) for s in (1, 1.2))
    assert alike["p"].all() and alike["dispersion_p"].sum() <= most(40, LEVEL)
    assert wider["dispersion_p"].mean() > 0.9


def drifting_subjects(slope, rng):
    """Each subject wanders off on its own, which shuffles alone would take for an interaction."""
    subject, day = np.divmod(np.arange(160), 10)
    points = rng.normal(size=(16, 10, 20)).cumsum(axis=1).reshape(160, 20)
    points += (slope * day * (subject < 8))[:, None]
    columns = {"arm": np.where(subject < 8, "a", "b"), "day": day, "subject": subject}
    return of_points(points, columns, rng, outcome="arm", interaction="day", cluster="subject")


def test_drift_within_subjects_is_not_taken_for_an_interaction():
    sham, real = (Runner().repeat("drift", partial(drifting_subjects, s), 30) for s in (0, 0.4))
    assert sham["p"].sum() <= most(30, LEVEL) and real["p"].mean() > 0.9


@needs_shared
@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("community", "matched pairs; cases 5 times shallower"),
        ("pairs", "groups of 8, 60 and 25; the last 5 times shallower"),
        ("interactions", "groups by antibiotics; two small cells"),
        ("survival", "a random arm; a prognostic taxon"),
        ("shuffles", "groups confounded by antibiotics"),
    ],
)
def test_sham_studies_on_real_tables(name, label):
    trial, designs, fold, at_level, at_fdr = EXPERIMENTS[name]
    sham, planted = (
        Runner().repeat(label, partial(trial, designs[label], each), 10) for each in (1, fold)
    )
    assert (sham[list(at_level)].sum() <= most(10, LEVEL)).all()
    assert (sham[list(at_fdr)].sum() <= most(10, FDR)).all()
    assert planted.to_numpy().sum() > sham.to_numpy().sum()
