"""One sham study through every test. Only the public functions are used, so any release will do."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import q2_condassoc
from q2_condassoc.errors import NotApplicable
from validation import figures
from validation.replicates import seed_from
from validation.shams.designs import DESIGNS, Sham

TESTS = ("ldm", "cat", "shuffles", "conditional", "permanova", "mirkat")
EVERY_RANK = "every rank"  # in a design's label
ABUNDANT, AT_RANDOM = 6, 14  # the taxa that the slower tests take
SHUFFLED, SHUFFLES = 2, 59  # the taxa and shuffles of CAT by permutation
PERMUTATIONS = 999  # of `community`
COMMON = (0.5, 0.005)  # the least prevalence and mean share of a taxon that can be planted


def trial(
    label: str, fold: float, tests: Sequence[str], rng: np.random.Generator
) -> dict[str, float]:
    """With a `fold` of 1: whether each test found anything. Else: whether it found that taxon.

    A test that refuses the design is left out.
    """
    sham = DESIGNS[label][1](rng)
    table, target = _sequenced(sham, fold, rng)
    shared = {"table": table, "metadata": pd.DataFrame(sham.columns, table.index)}
    shared |= sham.options | {"seed": seed_from(rng)}
    taxonomy, tree = (sham.real.inputs.get(name) for name in ("taxonomy", "phylogeny"))
    metrics = {"abundance": "braycurtis", "presence": "unweighted_unifrac" if tree else "jaccard"}
    taxa, metric = _some_taxa(table, target, rng), rng.choice(list(metrics.values()))
    by_rank = {"taxonomy": taxonomy} if EVERY_RANK in label else {}
    of_cat = {"phylogeny": tree, "metrics": [metric if fold == 1 else metrics["abundance"]]}
    runs: dict[str, Callable[..., q2_condassoc.Result]] = {
        "ldm": partial(q2_condassoc.ldm, **by_rank, ranks=["all", "feature"]),
        "cat": partial(q2_condassoc.cat, **of_cat, taxa=taxa),
        "conditional": partial(
            q2_condassoc.conditional, **by_rank if fold == 1 and by_rank else {"taxa": taxa}
        ),
    }
    if not (shared["covariates"] or "cluster" in shared):
        by_shuffles = {"resampling": "permutation", "draws": SHUFFLES, "taxa": taxa[:SHUFFLED]}
        runs["shuffles"] = partial(q2_condassoc.cat, **of_cat, **by_shuffles)

    found = {}
    for test in (each for each in runs if each in tests):
        with suppress(NotApplicable):
            found |= _findings(test, runs[test](**shared), None if fold == 1 else target)
    shared |= {"phylogeny": tree, "metrics": list(metrics.values()), "permutations": PERMUTATIONS}
    if "permanova" in tests:
        p = q2_condassoc.community(**shared).community["p"]
        found |= {name: _rejects(p.filter(like=each)) for name, each in metrics.items()}
    if "mirkat" in tests:
        found["mirkat"] = _rejects(q2_condassoc.community(**shared, method="mirkat").community["p"])
    return {name: float(value) for name, value in found.items()}


def _findings(test: str, result: q2_condassoc.Result, target: str | None) -> dict[str, Any]:
    taxa, samples = result.taxa, result.samples
    distinct = taxa["p"][taxa["p"].notna() & (taxa["same_as"] == "")].to_numpy()
    in_one_family = np.sort(distinct) <= figures.FDR * np.arange(1, len(distinct) + 1) / len(
        distinct
    )
    found = {
        test: taxa["detected"].any() if target is None else taxa["detected"].get(target, False),
        f"{test} discoveries": np.flatnonzero(np.r_[True, in_one_family])[-1],
    }
    if test == "ldm":
        found["ldm, community"] = _rejects(result.community["p"])
    if "depth_used" in samples:
        unfiltered = ~samples["reason"].str.startswith("fewer than")
        found["reads kept"] = samples["depth_used"].sum() / samples["depth"][unfiltered].sum()
    return found


def _rejects(p: pd.Series) -> bool:
    """The last p-value combines those before it."""
    return p.iloc[-1] <= figures.LEVEL


def _sequenced(sham: Sham, fold: float, rng: np.random.Generator) -> tuple[pd.DataFrame, str]:
    """The table in which one common taxon rises with the exposure, at the design's depths."""
    table = sham.real.table
    counts, depths = table.to_numpy(float, copy=True), table.to_numpy().sum(axis=1)
    prevalence, share = (counts > 0).mean(axis=0), (counts / depths[:, None]).mean(axis=0)
    common = (prevalence >= min(COMMON[0], prevalence[share.argmax()])) & (share >= COMMON[1])
    target = rng.choice(np.flatnonzero(common))
    counts[:, target] = np.rint(counts[:, target] * fold**sham.exposure)
    kept = sham.reads_kept * depths / counts.sum(axis=1)
    drawn = rng.binomial(counts.astype(np.int64), kept[:, None])
    return pd.DataFrame(drawn, *table.axes), table.columns[target]


def _some_taxa(table: pd.DataFrame, target: str, rng: np.random.Generator) -> list[str]:
    abundant = table.div(table.sum(axis=1), axis=0).sum().nlargest(ABUNDANT).index
    others = rng.permutation(table.columns[(table > 0).sum() >= 5].difference(abundant))
    return list(dict.fromkeys([target, *abundant, *others[:AT_RANDOM]]))
