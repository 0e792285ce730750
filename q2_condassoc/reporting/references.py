"""The works that a methods paragraph can cite."""

from typing import NamedTuple


class Reference(NamedTuple):
    short: str
    full: str


REFERENCES = {
    "permanova": Reference(
        "Anderson 2001",
        "Anderson MJ (2001). A new method for non-parametric multivariate analysis of variance. "
        "Austral Ecology 26:32-46.",
    ),
    "fdr": Reference(
        "Benjamini and Hochberg 1995",
        "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
        "powerful approach to multiple testing. Journal of the Royal Statistical Society B "
        "57:289-300.",
    ),
    "firth": Reference(
        "Heinze and Schemper 2001",
        "Heinze G, Schemper M (2001). A solution to the problem of monotone likelihood in Cox "
        "regression. Biometrics 57:114-119.",
    ),
    "ldm": Reference(
        "Hu and Satten 2020",
        "Hu Y-J, Satten GA (2020). Testing hypotheses about the microbiome using the linear "
        "decomposition model (LDM). Bioinformatics 36:4106-4115.",
    ),
    "survival": Reference(
        "Hu et al. 2022",
        "Hu Y, Li Y, Satten GA, Hu Y-J (2022). Testing microbiome associations with survival "
        "times at both the community and individual taxon levels. PLOS Computational Biology "
        "18(9):e1010509.",
    ),
    "omisa": Reference(
        "Koh et al. 2018",
        "Koh H, Livanos AE, Blaser MJ, Li H (2018). A highly adaptive microbiome-based "
        "association test for survival traits. BMC Genomics 19:210.",
    ),
    "mirkat-s": Reference(
        "Plantinga et al. 2017",
        "Plantinga A, Zhan X, Zhao N, Chen J, Jenq RR, Wu MC (2017). MiRKAT-S: a community-level "
        "test of association between the microbiota and survival times. Microbiome 5:17.",
    ),
    "sandve": Reference(
        "Sandve et al. 2011",
        "Sandve GK, Ferkingstad E, Nygård S (2011). Sequential Monte Carlo multiple testing. "
        "Bioinformatics 27:3235-3241.",
    ),
    "cat": Reference(
        "Shi et al. 2023",
        "Shi Y, Zhang L, Do K-A, Jenq RR, Peterson CB (2023). CAT: a conditional association test "
        "for microbiome data using a leave-out approach. arXiv:2309.08109.",
    ),
    "mirkat": Reference(
        "Zhao et al. 2015",
        "Zhao N, Chen J, Carroll IM, et al. (2015). Testing in microbiome-profiling studies with "
        "MiRKAT, the microbiome regression-based kernel association test. American Journal of "
        "Human Genetics 96:797-807.",
    ),
}


def cite(*keys: str) -> str:
    return f"({'; '.join(REFERENCES[key].short for key in keys)})"


def cited_in(text: str) -> list[str]:
    return [reference.full for reference in REFERENCES.values() if reference.short in text]
