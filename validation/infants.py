"""The community tests on real repeated samples, with an outcome drawn at random per subject."""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from skbio import DistanceMatrix

import q2_condassoc
from validation import figures, studies
from validation.null_studies import COMMUNITY, headline
from validation.replicates import Runner, seed_from

STUDY, SUBJECT = "infants", "host_subject_id"
PERMUTATIONS = 999
# Replicates with `cluster`, and without it. The LDM tests every feature too, so it gets fewer.
REPLICATES = {"permanovaFL": (1000, 50), "MiRKAT": (1000, 50), "LDM": (300, 20)}


@cache
def _bray_curtis() -> DistanceMatrix:
    table = studies.load(STUDY)["table"]
    shares = table.norm(inplace=False).matrix_data.T.toarray()
    return DistanceMatrix(pdist(shares, "braycurtis"), table.ids())


def simulate(test: str, cluster: str | None, rng: np.random.Generator) -> dict[str, float]:
    inputs = studies.load(STUDY)
    subjects = inputs["metadata"][[SUBJECT]]
    codes = pd.factorize(subjects[SUBJECT])[0]
    study = {
        "metadata": subjects.assign(y=rng.normal(size=codes.max() + 1)[codes]),
        "outcome": "y",
        "cluster": cluster,
        "permutations": PERMUTATIONS,
        "seed": seed_from(rng),
    }
    if test == "LDM":
        result = q2_condassoc.ldm(inputs["table"], **study)
    else:
        matrices = [_bray_curtis()]
        result = q2_condassoc.community(distance_matrices=matrices, method=COMMUNITY[test], **study)
    return {"rejected": float(headline(result) <= figures.LEVEL)}


def run(runner: Runner) -> str:
    rows, criteria = [], []
    for test, counts in REPLICATES.items():
        clustered, ignored = (
            runner.repeat(f"{STUDY}, {test}, {by}", partial(simulate, test, by), count)["rejected"]
            for by, count in zip((SUBJECT, None), counts, strict=True)
        )
        rates = [f"{figures.with_error(each)} ({len(each):,})" for each in (clustered, ignored)]
        rows.append([test, *rates])
        low, high = figures.band(len(clustered), len(REPLICATES))
        criteria.append(
            figures.Criterion(
                f"{test} with `cluster` lies in the 95% simultaneous band, {low:.3f} to {high:.3f}",
                f"{clustered.mean():.3f}",
                low <= clustered.mean() <= high,
            )
        )
    return figures.paragraphs(
        f"{PERMUTATIONS} permutations. Replicates are in brackets.",
        figures.table(["Test", "With `cluster`", "Without"], rows),
        figures.criteria(*criteria),
    )
