"""Arguments: folder, outcome, taxa to sample, least prevalence. Answers: R² without each.

The peer is at its fastest: inputs in memory, and the tree cut down to the table beforehand.
Only its own calls are timed, and they give distances alone.
"""

import os
import sys
from importlib.metadata import version
from pathlib import Path
from time import perf_counter

import biom
import bp
import numpy as np
import pandas as pd
import unifrac


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(f"{name}.tsv", sep="\t", index_col=0)


def lineages(labels: pd.DataFrame) -> dict[str, list[str]]:
    features: dict[str, list[str]] = {}
    for feature, *path in labels.fillna("__").itertuples():
        for depth, label in enumerate(path, start=1):
            if not label.endswith("__"):
                features.setdefault("; ".join(path[:depth]), []).append(feature)
    return features


def r2(distances: np.ndarray, groups: pd.Series) -> float:
    def spread(members: np.ndarray) -> float:
        return (distances[np.ix_(members, members)] ** 2).sum() / len(members)

    within = sum(map(spread, groups.groupby(groups).indices.values()))
    return 1 - within / spread(np.arange(len(groups)))


def main(folder: str, outcome: str, sampled: str, prevalence: str) -> None:
    os.chdir(folder)
    counts, groups, taxa = read("table"), read("metadata")[outcome], lineages(read("taxonomy"))
    tree = bp.parse_newick(Path("tree.nwk").read_text()).shear(set(counts.columns)).collapse()
    # The peer cannot take a sample that the removal empties.
    names = [
        name
        for name, features in sorted(taxa.items())
        if counts[features].any(axis=1).sum() >= int(prevalence)
        and counts.drop(columns=features).any(axis=1).all()
    ]
    answers = {"seconds": 0.0}
    for name in np.random.default_rng(0).choice(names, int(sampled), replace=False):
        rest = counts.drop(columns=taxa[name])
        table = biom.Table(rest.T.to_numpy(), list(rest.columns), list(rest.index))
        start = perf_counter()
        matrix = unifrac.ssu_inmem(table, tree, "weighted_normalized_fp64", False, 1.0, False, 1)
        answers["seconds"] += perf_counter() - start
        answers[name] = r2(matrix.data, groups)
    pd.Series(answers).to_csv("answers.tsv", sep="\t", header=False)


if __name__ == "__main__":
    if sys.argv[1:]:
        main(*sys.argv[1:])
    else:
        print(f"unifrac {version('unifrac')}")
