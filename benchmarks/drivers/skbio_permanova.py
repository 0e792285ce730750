"""Arguments: folder, outcome, permutations. Answers: F. The time is the median of warm calls."""

import os
import sys
from functools import partial
from statistics import median
from timeit import repeat

import numpy as np
import pandas as pd
import skbio
from skbio import binaries
from skbio.stats.distance import permanova


def main(folder: str, outcome: str, permutations: str) -> None:
    os.chdir(folder)
    groups = pd.read_csv("metadata.tsv", sep="\t")[outcome].tolist()
    matrix = skbio.DistanceMatrix(np.load("distances.npy"))
    test = partial(permanova, matrix, groups, permutations=int(permutations), seed=0)
    answers = {"distance1": test()["test statistic"], "seconds": median(repeat(test, number=1))}
    pd.Series(answers).to_csv("answers.tsv", sep="\t", header=False)


if __name__ == "__main__":
    if not binaries.available():
        sys.exit("scikit-bio-binaries is not installed")
    if sys.argv[1:]:
        main(*sys.argv[1:])
    else:
        print(f"scikit-bio {skbio.__version__} with scikit-bio-binaries")
