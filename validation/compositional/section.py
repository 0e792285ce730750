"""The tables on the compositional test, fold changes and heterogeneity."""

from functools import partial

import pandas as pd
from numpy.random import Generator

import q2_condassoc
from q2_condassoc.errors import NotApplicable
from validation import figures, studies
from validation.compositional import peers
from validation.compositional import strata as in_strata
from validation.compositional.planted import (
    BLOOM,
    CHANGES,
    NONE,
    SAMPLES,
    log2_changes,
    most_prevalent,
    ours,
    plant,
    scores,
    two_groups,
)
from validation.replicates import Runner, generator
from validation.shams.designs import DESIGNS

PLANTED_RUNS, SHARE_RUNS, R_LDM_RUNS, SHAM_RUNS, POWER_RUNS = 30, 5, 2, 200, 20
PERMUTATIONS = 3000
MOST_FDR_IN_A_CELL, LEAST_COVERAGE = 0.15, 0.9
SHAMS = (
    "two equal groups",
    "cases 10 times shallower",
    "cohorts as `strata`; shallow cases in one",
    "a number, with age and sex",
    "survival; events 5 times shallower",
    "AB/BA crossover",
    "between subjects; 1 to 12 visits",
)
STUDIES = ("mice", "transplant", "colorectal", "colon", "infants")
METHODS = {
    "compositional": "`compositional`",
    "shares": "`ldm` on shares",
    peers.LINDA: "LinDA",
    peers.R_LDM: "R LDM, `comp.anal`",
}


def planted_trial(study: str, change: str, compositional: bool, rng: Generator) -> dict[str, float]:
    return ours(two_groups(study, change, rng), compositional, rng, permutations=PERMUTATIONS)


def sham_trial(label: str, change: str, rng: Generator) -> dict[str, float]:
    sham = most_prevalent(DESIGNS[label][1](rng))
    return ours(plant(sham, log2_changes(sham, change, rng), rng), True, rng)


def planted(runner: Runner) -> str:
    versions = {package: peers.version(package) for package in (peers.LINDA, peers.R_LDM)}
    installed = [package for package, version in versions.items() if version]
    cells = {
        (study, change): _ours(runner, study, change) for study in SAMPLES for change in CHANGES
    }
    for package in installed:
        _add_peer(package, cells)
    shown = [each for each in METHODS if each in installed or each not in versions]
    rows = [
        [f"`{study}`", change, *(_figures(cell[each]) if each in cell else "" for each in shown)]
        for (study, change), cell in cells.items()
    ]
    pooled = {
        each: pd.concat(cell[each] for cell in cells.values())
        for each in shown
        if each != peers.R_LDM
    }
    rows.append(["all", "", *(_figures(pooled[each]) if each in pooled else "" for each in shown)])
    own = {key: cell["compositional"] for key, cell in cells.items()}
    fdr, power = pooled["compositional"][["fdr", "power"]].mean()
    worst = max((runs["fdr"] for runs in own.values()), key=pd.Series.mean)
    coverage = min(runs["coverage"].mean() for key, runs in own.items() if key[1] != BLOOM)
    criteria = [
        figures.Criterion("The mean FDR is at most 0.10", f"{fdr:.3f}", fdr <= figures.FDR),
        figures.Criterion(
            f"No cell's FDR is over {MOST_FDR_IN_A_CELL}",
            f"at most {figures.with_error(worst)}",
            worst.mean() <= MOST_FDR_IN_A_CELL,
        ),
        figures.Criterion(
            f"Intervals cover at least {LEAST_COVERAGE:.2f} in each cell but the blooms",
            f"at least {coverage:.3f}",
            coverage >= LEAST_COVERAGE,
        ),
    ]
    if peers.LINDA in installed:
        theirs = pooled[peers.LINDA]["power"].mean()
        measured = f"{power:.3f} against {theirs:.3f}"
        criteria.append(figures.Criterion("It finds as many as LinDA", measured, power >= theirs))
    key = next(iter(SAMPLES)), BLOOM
    runs = ", ".join(f"{len(cells[key][each])} for {METHODS[each]}" for each in shown)
    found = "; ".join(version or f"{each} is not installed" for each, version in versions.items())
    return figures.paragraphs(
        f"Runs a row: {runs}. {found}. `compositional` found no stable reference in "
        f"{pooled['compositional']['refused'].sum():.0f} runs, which count as finding nothing.",
        figures.table(["Table", "Changed", *(METHODS[each] for each in shown)], rows),
        figures.criteria(*criteria),
    )


def _ours(runner: Runner, study: str, change: str) -> dict[str, pd.DataFrame]:
    name, trial = f"planted, {study}, {change}", partial(planted_trial, study, change)
    return {
        "compositional": runner.repeat(name, partial(trial, True), PLANTED_RUNS),
        "shares": runner.repeat(name, partial(trial, False), SHARE_RUNS).drop(columns="coverage"),
    }


def _add_peer(package: str, cells: dict[tuple[str, str], dict[str, pd.DataFrame]]) -> None:
    """LinDA is given the same tables as we were, and the slow R LDM the first of the blooms."""
    is_slow = package == peers.R_LDM
    runs = [
        (study, change, number)
        for (study, change), cell in cells.items()
        for number in range(
            R_LDM_RUNS * (change == BLOOM) if is_slow else len(cell["compositional"])
        )
    ]
    tables = [
        two_groups(*run[:2], generator("planted, {}, {}".format(*run), run[2])) for run in runs
    ]
    found = map(scores, tables, peers.answers(package, tables))
    for key, own in pd.DataFrame(found, pd.MultiIndex.from_tuples(runs)).groupby(level=[0, 1]):
        cells[key][package] = own.dropna(axis=1, how="all")


def _figures(runs: pd.DataFrame) -> str:
    names = [name for name in ("fdr", "power", "coverage") if name in runs or name == "power"]
    return " / ".join(
        f"{runs[name].mean():.2f}" if name in runs else "\N{EN DASH}" for name in names
    )


def shams(runner: Runner) -> str:
    rows, nulls = [], []
    for label in SHAMS:
        null, bloom = (
            runner.repeat(
                f"compositional, {label}, {change}", partial(sham_trial, label, change), n
            )
            for change, n in ((NONE, SHAM_RUNS), (BLOOM, POWER_RUNS))
        )
        nulls.append(null["fdr"][null["refused"] == 0])
        coverage = null["coverage"].mean() if "coverage" in null else 0
        rates = f"{nulls[-1].mean():.3f}", f"{null['refused'].mean():.3f}"
        covered = f"{coverage:.2f}" if coverage else ""
        title = f"`{DESIGNS[label][0]}`: {label}"
        rows.append([title, *rates, covered, _figures(bloom[["fdr", "power"]])])
    return figures.paragraphs(
        f"{len(null)} runs a row, and {len(bloom)} for the last column.",
        figures.table(
            ["Sham study", "Any discovery", "Refused", "Coverage", "In a bloom: FDR / power"], rows
        ),
        figures.criteria(figures.rates_held_to("The chance of any discovery", nulls, figures.FDR)),
    )


def strata(runner: Runner) -> str:
    rows, nulls = [], []
    for label, (study, _) in in_strata.DESIGNS.items():
        null, opposite = (
            runner.repeat(
                f"strata, {label}, {differs}", partial(in_strata.trial, label, differs), n
            )
            for differs, n in ((False, SHAM_RUNS), (True, POWER_RUNS))
        )
        nulls.append(null)
        rates = (f"{rate:.3f}" for rate in null.mean())
        rows.append([f"`{study}`: {label}", *rates, f"{opposite['planted'].mean():.2f}"])
    columns = ["Taxa without an effect", "Any of them, at an FDR of 0.10", "The same effect in all"]
    unchanged, any_of_them, same = ([runs[each].dropna() for runs in nulls] for each in null)
    return figures.paragraphs(
        f"{len(null)} runs a row, and {len(opposite)} for the last column.",
        figures.table(["Sham study", *columns, "Opposite effects"], rows),
        figures.criteria(
            figures.held_to("The rate without an effect", unchanged, figures.LEVEL),
            figures.rates_held_to("The chance of any", any_of_them, figures.FDR),
            figures.rates_held_to("The rate with the same effect", same, figures.LEVEL),
        ),
    )


def real_studies() -> str:
    known = pd.read_csv(studies.SHARED / "data/vaginosis/known.tsv", sep="\t", index_col=0)["known"]
    known = known.dropna()
    options = {"outcome": "condition", "reference": "healthy", "compositional": True}
    try:
        taxa = q2_condassoc.ldm(**studies.load("vaginosis"), **options).taxa.loc[known.index]
        right = ((taxa["direction"] < 0) == (known == "hv-associated"))[taxa["detected"]]
        said = f"{len(right)} detected, {right.sum()} in the known direction"
        met = len(right) >= 20 and right.mean() >= 0.9
    except NotApplicable as refusal:
        said, met = str(refusal).partition(". ")[0], "no stable reference" in str(refusal)
    options = {"outcome": "diagnosis", "reference": "CTR", "strata": "cohort"}
    result = q2_condassoc.ldm(**studies.load("colorectal"), **options, taxa=["Parvimonas"])
    cohorts, taxon = result.by_stratum.set_index("stratum"), result.taxa.iloc[0]
    rows = [[name, *row[["estimate", "low", "high"]]] for name, row in cohorts.iterrows()]
    rows.append(["all", *taxon.filter(like="log2_fold_change")])
    return figures.paragraphs(
        figures.table(
            ["Cohort", "Log2 fold change of *Parvimonas* in cancer", "95% interval"],
            ([name, f"{size:.1f}", f"{low:.1f} to {high:.1f}"] for name, size, low, high in rows),
        ),
        f"Heterogeneity: p = {taxon['heterogeneity_p']:.2f}, I² = {taxon['i_squared']:.2f}.",
        figures.criteria(
            figures.Criterion(
                "On `colorectal`, *Parvimonas* is higher in cancer in each of the five cohorts",
                f"in {(cohorts['estimate'] > 0).sum()}",
                (cohorts["estimate"] > 0).sum() == 5,
            ),
            figures.Criterion(
                f"On `vaginosis`, `compositional` detects 20 of the {len(known)} known taxa, nine "
                "tenths of them in the known direction, or says that it has no stable reference",
                said,
                met,
            ),
        ),
    )
