"""Arguments: folder, outcome, permutations. Answers: F.

The time is the median of warm calls, with the binaries or with numba, whichever is the quicker.
"""

import os
import sys
from functools import partial
from inspect import signature
from statistics import median
from timeit import repeat

import numpy as np
import pandas as pd
import skbio
from skbio import binaries
from skbio.stats.distance import permanova

ENGINES = (None, "numba")  # the default is the binaries


def main(folder: str, outcome: str, permutations: str) -> None:
    os.chdir(folder)
    groups = pd.read_csv("metadata.tsv", sep="\t")[outcome].tolist()
    matrix = skbio.DistanceMatrix(np.load("distances.npy"))
    test = partial(permanova, matrix, groups, permutations=int(permutations), seed=0)
    statistics, seconds = [], []
    for engine in ENGINES:
        statistics.append(test(engine=engine, permutations=9)["test statistic"])
        seconds.append(median(repeat(partial(test, engine=engine), number=1, repeat=3)))
    answers = {"distance1": statistics[np.argmin(seconds)], "seconds": min(seconds)}
    pd.Series(answers).to_csv("answers.tsv", sep="\t", header=False)


if __name__ == "__main__":
    if not binaries.available() or "engine" not in signature(permanova).parameters:
        sys.exit("this needs scikit-bio 0.7.4 or later, with scikit-bio-binaries and numba")
    if sys.argv[1:]:
        main(*sys.argv[1:])
    else:
        print(f"scikit-bio {skbio.__version__} with scikit-bio-binaries and numba")
