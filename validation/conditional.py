"""The conditional test's FDR and power on real tables with simulated outcomes, beside CAT's.

The work on each taxon that needs no outcome is done once, for all of a study's outcomes.
tests/methods/test_conditional.py shows that this gives the public function's p-values.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import q2_condassoc
from q2_condassoc.methods.conditional.analysis import prepare, simes
from q2_condassoc.methods.conditional.model import examine
from q2_condassoc.methods.conditional.rest import Rest
from q2_condassoc.methods.taxon_table import TaxonTable
from q2_condassoc.resampling.fdr import benjamini_hochberg
from q2_condassoc.runtime import Array, threads
from validation import figures, studies
from validation.replicates import generator, seed_from
from validation.scenarios import ANY_PAIR, COMMON_PAIR, HARD, IN_A_LARGE_COHORT, Kind, Pool
from validation.shortcut import study_of

SEEDS = "held out"  # the method was tuned on other seeds
PAIRS = {"Any two taxa": ANY_PAIR, "Two common taxa": COMMON_PAIR}
MOST_MEAN_FDR, MOST_FDR, LEAST_SHARE_UNDER, LEAST_GAIN = 0.12, 0.20, 0.9, 2
SCENARIO = ["study", "kind", "number"]
FDR, REJECTED = "conditional FDR", f"Nulls with p ≤ {figures.LEVEL}"
Columns = Mapping[str, Array]


class Plan(NamedTuple):
    study: str
    samples: int | None = None  # a random subset of so many
    pairs: int = 12  # scenarios of each of PAIRS
    hard: int = 3  # scenarios of each of HARD
    replicates: int = 20  # of a scenario of PAIRS; one of HARD has half as many
    draws: int | None = None  # of CAT, which gets each scenario's first replicate
    kinds: Mapping[str, Kind] = PAIRS | HARD
    ranks: tuple[str, ...] | None = None

    @property
    def label(self) -> str:
        return f"`{self.study}`" + (f", {self.samples} samples" if self.samples else "")


PLANS = (
    Plan("melanoma"),
    Plan("pancreas"),
    Plan("mice"),
    Plan("moving-pictures"),
    Plan("infants", samples=120),
    Plan("infants", pairs=2, hard=0, replicates=10, draws=1999),
)
QUICK_PLANS = (Plan("mice", pairs=2, hard=1, replicates=4, draws=1999),)
LARGE = Plan("transplant", hard=8, replicates=2, kinds=IN_A_LARGE_COHORT, ranks=("family",))


class Bench:
    """One table with its taxonomy and tree, to be tested against many outcomes."""

    def __init__(self, inputs: Mapping[str, Any], samples: pd.Index) -> None:
        # All outcomes share one table, so none of them can have it thinned.
        self._inputs, self.samples = {**inputs, "equalize": False}, samples
        study, settings = study_of(self.arguments({"outcome": np.arange(len(samples))}))
        self._prepared, self._design = prepare(study.cohort, settings), study.design
        self._table, reads = TaxonTable(self._prepared, leaves_out=True), study.cohort.table
        self.samples, self.ids = reads.samples, self._table.ids[self._table.testable]
        members = self._table.taxa.members[self._table.testable].toarray() > 0
        self.pool = Pool(members, reads.values.toarray().T)

    def arguments(self, columns: Columns) -> dict[str, Any]:
        """For a public function. Each column is named after its parameter."""
        metadata = pd.DataFrame(columns, self.samples)
        return {**self._inputs, "metadata": metadata, **{name: name for name in columns}}

    def p_values(self, outcomes: Sequence[Columns]) -> Array:
        """Outcomes by taxa."""
        no_table = {"table": pd.DataFrame({"reads": 1000}, self.samples)}
        no_table |= {"taxonomy": None, "phylogeny": None}
        nulls = (study_of(self.arguments(columns) | no_table)[0].null for columns in outcomes)
        rows = [null.responses()[0] for null in nulls]
        stacked, sizes = np.concatenate(rows), np.array([len(each) for each in rows])
        has_row = np.arange(sizes.max()) < sizes[:, None]

        def test(rest: Rest) -> Array:
            found = examine(rest, rest.place(stacked)).p
            p = np.full((*has_row.shape, found.shape[1]), np.nan)
            p[has_row] = found
            return simes(p.reshape(len(p), -1))

        return np.column_stack(
            self._prepared.each_rest(self._table, self._table.testable, self._design, test)
        )


def measure(plan: Plan, seeds: str = SEEDS) -> pd.DataFrame:
    """A row for each replicate of each scenario."""
    inputs = studies.load(plan.study) | {"ranks": plan.ranks}
    samples = inputs["metadata"].index
    if plan.samples:
        samples = pd.Index(generator(f"{seeds}, samples").choice(samples, plan.samples, False))
    bench, cases = Bench(inputs, samples), []
    for name, kind, number, replicates in _scenarios(plan):
        rng = generator(f"{seeds}, {plan.label}, {name}", number)
        truth = kind.truth(bench.pool, rng)
        for replicate in range(replicates):
            outcome = kind.outcome(truth.signal, rng)
            cases.append((name, number, replicate, truth, outcome, seed_from(rng)))
    p_values, rows = bench.p_values([case[4] for case in cases]), []
    for (name, number, replicate, truth, outcome, seed), p in zip(cases, p_values, strict=True):
        is_null = ~bench.pool.members[:, truth.features].any(axis=1)
        row = {"study": plan.label, "kind": name, "number": number}
        detected = {"conditional": benjamini_hochberg(p) <= figures.FDR}
        if name in PAIRS and replicate == 0:
            taxa = q2_condassoc.cat(**bench.arguments(outcome), draws=plan.draws, seed=seed).taxa
            detected["cat"] = taxa["detected"][bench.ids].to_numpy()
        for test, found in detected.items():
            row[f"{test} FDR"] = found[is_null].sum() / max(found.sum(), 1)
            row[f"{test} found"] = found[truth.drivers].mean() if len(truth.drivers) else np.nan
        rows.append(row | {"rejected": (p[is_null] <= figures.LEVEL).mean()})
    return pd.DataFrame(rows)


def _scenarios(plan: Plan) -> Iterator[tuple[str, Kind, int, int]]:
    for name, kind in plan.kinds.items():
        for number in range(plan.pairs if name in PAIRS else plan.hard):
            yield name, kind, number, plan.replicates // (1 if name in PAIRS else 2)


def run(quick: bool = False) -> str:
    with threads(1):
        return tables(pd.concat(map(measure, QUICK_PLANS if quick else PLANS)))


def run_large(quick: bool = False) -> str:
    with threads(1):
        scenarios = measure(LARGE._replace(samples=400, hard=2) if quick else LARGE)
    groups = [*scenarios.groupby("kind", sort=False), ("**All**", scenarios)]
    rows = [
        [name, str(len(each)), figures.with_error(each[FDR]), _found(each), _rejected(each)]
        for name, each in groups
    ]
    return figures.paragraphs(
        figures.table(["Outcome", "Scenarios", "FDR", "Drivers found", REJECTED], rows),
        figures.criteria(_mean_fdr_holds(scenarios[FDR])),
    )


def tables(replicates: pd.DataFrame) -> str:
    scenarios = replicates.groupby(SCENARIO, sort=False).mean().reset_index()
    is_pair = scenarios["kind"].isin(PAIRS)
    pairs, hard = scenarios[is_pair], scenarios[~is_pair]
    shared = ["Scenarios", "FDR", f"FDR ≤ {MOST_FDR:.2f}", "Worst FDR", "Drivers found"]
    groups = [*pairs.groupby("study", sort=False), *pairs.groupby("kind", sort=False)]
    pair_rows = [
        [name, *_summary(each), f"{each['cat FDR'].mean():.2f}", f"{each['cat found'].mean():.2f}"]
        for name, each in [*groups, ("**All**", pairs)]
    ]
    hard_rows = [
        [name, *_summary(each), _rejected(each)] for name, each in hard.groupby("kind", sort=False)
    ]
    return figures.paragraphs(
        figures.table(["Study, or drivers", *shared, "CAT: FDR", "CAT: found"], pair_rows),
        figures.criteria(*_criteria(pairs)),
        figures.table(["Harder case", *shared, REJECTED], hard_rows),
    )


def _summary(scenarios: pd.DataFrame) -> list[str]:
    fdr = scenarios[FDR]
    return [
        str(len(scenarios)),
        figures.with_error(fdr),
        str(_under(fdr).sum()),
        f"{fdr.max():.2f}",
        _found(scenarios),
    ]


def _found(scenarios: pd.DataFrame) -> str:
    found = scenarios["conditional found"]
    return f"{found.mean():.2f}" if found.notna().any() else ""


def _rejected(scenarios: pd.DataFrame) -> str:
    return f"{scenarios['rejected'].mean():.3f}"


def _under(fdr: pd.Series) -> pd.Series:
    return fdr.round(12) <= MOST_FDR


def _mean_fdr_holds(fdr: pd.Series) -> figures.Criterion:
    return figures.Criterion(
        f"The mean FDR is at most {MOST_MEAN_FDR}",
        figures.with_error(fdr),
        fdr.mean() <= MOST_MEAN_FDR,
    )


def _criteria(pairs: pd.DataFrame) -> list[figures.Criterion]:
    fdr = pairs[FDR]
    found, by_cat = pairs["conditional found"].mean(), pairs["cat found"].mean()
    return [
        _mean_fdr_holds(fdr),
        figures.Criterion(
            f"The FDR is at most {MOST_FDR:.2f} in {LEAST_SHARE_UNDER:.0%} of the scenarios",
            f"{_under(fdr).sum()} of {len(fdr)}",
            _under(fdr).mean() >= LEAST_SHARE_UNDER,
        ),
        figures.Criterion(
            f"At least {LEAST_GAIN} times as many drivers are found as by CAT",
            f"{found:.3f} against {by_cat:.3f}",
            found > 0 and found >= LEAST_GAIN * by_cat,
        ),
    ]
