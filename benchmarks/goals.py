"""The speed goals that are calls of a Python function: the work, the peer and the ratio to meet."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from benchmarks import peers, studies
from benchmarks.cases import INFANTS, MELANOMA, SURVIVAL, Case, Tables, transplant
from benchmarks.markdown import GIB
from benchmarks.peers import Peer
from benchmarks.release import Release

DRAWS = 1000
PEER_SHUFFLES = 20
PEER_TAXA = 20
TAXA = [
    "p__Firmicutes",
    "c__Clostridia",
    "o__Clostridiales",
    "f__Ruminococcaceae",
    "g__Faecalibacterium",
    "s__prausnitzii",
    "s__bromii",
]
JOINED = "g__Ruminococcus"
COVARIATES = ["sex", "antibiotics"]
AS_THEY_ARE = {"equalize": False}  # as the peers take the samples


def _community(ours: Tables) -> pd.Series:
    return ours.community["statistic"]


@dataclass(frozen=True)
class Goal:
    row: int
    work: str
    case: Case
    peer: Peer
    ratio: float  # the peer's time over ours, at least
    arguments: Callable[[Tables], tuple[object, ...]] = lambda ours: ()  # for the peer
    statistics: Callable[[Tables], pd.Series] = _community  # ours, of those that the peer gives
    most_memory: int | None = None
    peer_share: Callable[[Tables], float] = lambda ours: 1  # of our work, that the peer does


def _against_release(row: int, work: str, case: Case, ratio: int, column: str) -> Goal:
    case = case.but(**AS_THEY_ARE)
    return Goal(
        row, work, case, Release(), ratio, lambda ours: (ours, column), lambda t: t.taxa[column]
    )


def _permanova(row: int, work: str, study: Callable[[], studies.Study], *test: object) -> Goal:
    parameters = dict(zip(("outcome", "permutations"), test, strict=True))
    case = Case("community", study, parameters | AS_THEY_ARE)
    return Goal(row, work, case, peers.SKBIO, 2, lambda ours: test)


def _wide_covariate(work: str, case: Case) -> Goal:
    study = partial(studies.with_sites, case.study)
    case = Case(case.test, study, case.parameters | {"covariates": ["site"]})
    return Goal(14, f"{work}, a covariate of {studies.SITES} levels", case, peers.Strata(), 1 / 3)


AUTHORS_CAT = Case(
    "cat",
    partial(studies.melanoma, JOINED),
    MELANOMA.parameters | {"taxa": TAXA, "draws": DRAWS} | AS_THEY_ARE,
)
THROAT = Case("ldm", studies.throat, SURVIVAL | {"covariates": COVARIATES} | AS_THEY_ARE)
INFANTS_SURVIVAL = Case("ldm", studies.infants_survival, SURVIVAL)
UPDATED = {
    **{"time": "end_day", "event": "infection", "event_value": "Enterococcus"},
    **{"competing": ["Escherichia", "other"], "sample_time": "sample_day", "cluster": "patient"},
}
MATRICES = {
    "741 samples, 9,999 permutations": (studies.infants_distances, 9999),
    "5,000 samples, 999 permutations": (partial(studies.transplant_distances, 5000), 999),
}
GOALS = (
    Goal(
        1,
        "CAT, `melanoma`, 8 taxa, weighted UniFrac, 1,000 draws",
        AUTHORS_CAT,
        peers.CAT_BOOTSTRAP,
        300,
        lambda ours: (DRAWS, *TAXA, JOINED),
        lambda ours: ours.every_taxon.set_index("name")["r2_without"],
    ),
    Goal(
        2,
        "the same, 1,000 shuffles",
        AUTHORS_CAT.but(resampling="permutation"),
        peers.CAT_PERMUTATION,
        2000,
        lambda ours: (PEER_SHUFFLES, *TAXA, JOINED),
        lambda ours: ours.every_taxon.set_index("name")["p"],
        peer_share=lambda ours: PEER_SHUFFLES / DRAWS,
    ),
    Goal(
        3,
        "CAT, `infants`, every taxon, 1,000 draws",
        INFANTS.but(draws=DRAWS, **AS_THEY_ARE),
        peers.UNIFRAC,
        25,
        lambda ours: ("delivery", PEER_TAXA, studies.LEAST_PREVALENCE),
        lambda ours: ours.every_taxon["r2_without"],
        most_memory=2 * GIB,
        peer_share=lambda ours: PEER_TAXA / len(ours.taxa),
    ),
    Goal(
        4,
        "LDM, `throat`, three scales, both residuals, default stopping",
        THROAT,
        peers.LDM,
        200,
        lambda ours: (0, *COVARIATES),
    ),
    Goal(
        5,
        "LDM, `infants`, simulated survival, 1,000 permutations",
        INFANTS_SURVIVAL.but(covariates=["sex"], permutations=1000, **AS_THEY_ARE),
        peers.LDM,
        100,
        lambda ours: (1000, "sex"),
    ),
    Goal(
        6,
        "permanovaFL, `throat`, two metrics, both residuals, 5,000 permutations",
        THROAT.but("community", metrics=["braycurtis", "jaccard"], permutations=5000),
        peers.PERMANOVA_FL,
        100,
        lambda ours: (5000, *COVARIATES),
    ),
    _permanova(
        7,
        "PERMANOVA on a given matrix, `infants`, 9,999 permutations",
        studies.infants_distances,
        *("delivery", 9999),
    ),
    _against_release(
        9, "`cat`, `transplant` 3,000, every taxon", transplant("cat", 3000), 10, "r2_without"
    ),
    _against_release(10, "`conditional`, the same", transplant("conditional", 3000), 30, "effect"),
    _against_release(
        11,
        "`ldm`, all of `transplant`, every rank and feature",
        transplant("ldm").but(ranks=["all", "feature"]),
        5,
        "f_arcsine",
    ),
    *(
        _permanova(12, f"PERMANOVA on a matrix, {size}, {k} groups", study, f"groups{k}", total)
        for size, (study, total) in MATRICES.items()
        for k in (2, 6)
    ),
    Goal(
        13,
        "`ldm`, `transplant`'s genera, updated samples",
        Case("ldm", studies.transplant, UPDATED | {"ranks": ["genus"]}),
        peers.COXPH,
        3,
        statistics=lambda ours: ours.taxa["hazard_ratio"],
    ),
    _wide_covariate("`cat`, `infants`, classes", INFANTS.but(ranks=["class"])),
    _wide_covariate("survival `ldm`, `infants`", INFANTS_SURVIVAL),
)
