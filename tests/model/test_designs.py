"""How clusters are compared, what a small design can reach, and covariates that a slope misfits."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from clean_study import METADATA, TABLE, arguments, build, noted, refused

import q2_condassoc
from q2_condassoc import cat, conditional, ldm
from q2_condassoc.model import cox, limits
from q2_condassoc.simulate import simulate

SUBJECT = np.arange(30) // 2
BY_SUBJECT = METADATA.assign(subject=SUBJECT, arm=np.where(SUBJECT % 2, "b", "a"))
MISLABELLED = BY_SUBJECT.assign(arm=["b", *BY_SUBJECT["arm"][1:]])
CLUSTERED = {"outcome": "arm", "cluster": "subject"}


def test_one_mislabelled_sample_is_named(run):
    with refused("varies within only 1 of the 15 clusters of 'subject': '0'", "`compare`"):
        run(metadata=MISLABELLED, **CLUSTERED)


def test_compare_between_takes_each_subjects_average_outcome(run):
    averaged = BY_SUBJECT.assign(arm=(MISLABELLED["arm"] == "b").groupby(SUBJECT).transform("mean"))
    options = CLUSTERED | {"compare": "between", "equalize": False}
    ours, theirs = (run(metadata=each, **options) for each in (MISLABELLED, averaged))
    for name in ("taxa", "community"):
        np.testing.assert_allclose(
            *(getattr(each, name)["p"].astype(float) for each in (ours, theirs))
        )
    assert "compared with each other" in ours.details["compared"]


def test_compare_within_one_subject_says_that_nothing_can_be_found():
    result = ldm(**arguments(metadata=MISLABELLED, **CLUSTERED), compare="within", permutations=99)
    assert (result.taxa["p"].dropna() == 1).all() and "no taxon can be" in result.details["limit"]


def test_compare_needs_clusters_within_which_the_outcome_varies():
    with refused("Name them with `cluster`"):
        build(compare="between")
    with refused("constant within each cluster", "'between'"):
        build(metadata=BY_SUBJECT, **CLUSTERED, compare="within")


@pytest.mark.parametrize("test", ["ldm", "community", "conditional"])
def test_three_cages_against_three_give_no_p_under_a_tenth(test):
    cage = np.arange(30) // 5
    metadata = METADATA.assign(cage=cage, arm=np.where(cage < 3, "a", "b"))
    table = TABLE.assign(ASV01=TABLE.sum(axis=1) * np.where(cage < 3, 1, 9))
    options = {"outcome": "arm", "cluster": "cage", "fdr": 0.05, "equalize": False}
    result = getattr(q2_condassoc, test)(table, metadata, **options)
    p = pd.concat([result.taxa["p"], result.community["p"]]).astype(float)
    assert p.min() == pytest.approx(0.1, abs=0.01) and p.min() >= 0.1
    assert not result.taxa["detected"].any() and noted(result, "any p-value under 0.10")


@pytest.mark.parametrize(
    "y", ["aaabbb", "aabbbb", "aabbcc", "aabccc", (1, 2, 4, 4, 8, 16)], ids=str
)
def test_the_smallest_p_is_the_share_of_permutations_that_must_tie(y):
    y = np.array(list(y))
    result = ldm(TABLE.iloc[:6], METADATA.iloc[:6].assign(y=y), outcome="y", permutations=9)

    def pattern(values):
        return values[:, None] == values if y.dtype.kind == "U" else values

    ties = [np.array_equal(pattern(np.array(each)), pattern(y)) for each in permutations(y)]
    assert result.details["smallest_p"] == pytest.approx(np.mean(ties))


def test_a_study_without_clusters_says_how_its_samples_were_compared():
    compared = ldm(**arguments(strata="centre"), permutations=9).details["compared"]
    assert "a subject of its own" in compared and "within each stratum of 'centre'" in compared


def test_a_large_design_has_no_such_note():
    assert ldm(**arguments(), permutations=9).details["limit"] == ""


@pytest.mark.parametrize("test", [ldm, cat, conditional])
def test_higher_in_names_only_groups_that_were_compared(test):
    """Three subjects never leave group c, in which every taxon is far from its usual level."""
    group = np.where(SUBJECT < 3, "c", np.resize(["a", "b"], 30))
    table = TABLE.mul(np.where(group[:, None] == "c", np.resize([9, 1], 24), 1))
    metadata = BY_SUBJECT.assign(arm=group)
    taxa = test(table, metadata, **CLUSTERED, equalize=False).taxa.dropna(subset="p")
    shares = np.arcsin(table.div(table.sum(axis=1), axis=0) ** 0.5)[taxa.index]
    assert list(taxa["higher_in"]) == list(
        shares[group != "c"].groupby(group[group != "c"]).mean().idxmax()
    )


LARGE = simulate(samples=120, features=20, seed=4)
RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(2, 120))


def large(y, x=X, **options):
    metadata = pd.DataFrame({"y": y, "x": x}, LARGE.table.index)
    return build(
        table=LARGE.table,
        metadata=metadata,
        taxonomy=None,
        outcome="y",
        covariates=["x"],
        **options,
    )


def test_a_curved_covariate_is_adjusted_for_along_its_curve():
    def misfit(study):
        return abs(np.corrcoef(study.design.direction[:, 0], X**2)[0, 1])

    curved = large(X**2 + NOISE)
    assert misfit(curved) < 1e-9 and noted(curved, "follows 'x' along a curve")
    for straight in ({"as_numbers": ["x"]}, {"equalize": False}):
        assert misfit(large(X**2 + NOISE, **straight)) > 0.5
    assert large(X + NOISE).design.covariates.shape[1] == 1


def test_samples_are_exchanged_only_where_the_outcomes_spread_is_alike():
    batch = np.where(X > 0, "wide", "narrow")
    cells = large(NOISE * np.where(X > 0, 4, 1), batch).design.cells
    assert list(cells) == list(pd.factorize(batch)[0])
    by_x = large(NOISE * np.exp(X)).design.cells[np.argsort(X)]
    assert np.count_nonzero(np.diff(by_x)) == by_x.max() == 9
    assert not large(X + NOISE).design.cells.any()


def test_a_cox_model_that_does_not_converge_is_refused(monkeypatch):
    monkeypatch.setattr(cox.maximum, "MOST_STEPS", 1)
    with refused("The Cox model of 'age' did not converge"):
        build(time="time", event="event", covariates=["age"])


def test_the_models_columns_count_towards_the_memory_needed(run_on_distances, monkeypatch):
    monkeypatch.setattr(limits, "WORKING_BYTES", 0)
    monkeypatch.setattr(
        limits, "memory_limit", lambda: 8 * 30 * (20 * 30 + 3 * limits.MODEL_COPIES)
    )
    options = {
        "metadata": BY_SUBJECT,
        "as_categories": ["subject"],
        "equalize": False,
        "taxonomy": None,
        "ranks": None,
    }
    options = {
        name: value
        for name, value in options.items()
        if name != "ranks" or run_on_distances.test != "community"
    }
    assert run_on_distances(**options).samples["used"].all()
    with refused("GiB of memory"):
        run_on_distances(**options, covariates=["subject"])
