"""The linear decomposition model: which taxa are associated with the outcome?"""

from q2_condassoc.methods.base import Analysis, Method
from q2_condassoc.methods.ldm.cost import SHORTCUTS, cost
from q2_condassoc.methods.ldm.description import describe
from q2_condassoc.settings import RANKS, TOO_RARE


def _analysis() -> Analysis:
    from q2_condassoc.methods.ldm import analysis

    return analysis


LDM = Method(
    name="ldm",
    answers="Which taxa are associated with the outcome.",
    options=(
        "taxa",
        "ranks",
        "scales",
        "residuals",
        "rarefy",
        "permutations",
        "pairwise",
        "compositional",
    ),
    citations=(
        *("hu2022survival", "hu2020ldm", "hu2021presence", "zhu2022omnibus"),
        *("heinze2001firth", "grambsch1994hazards", "brill2022dacomp", "higgins2002heterogeneity"),
    ),
    analysis=_analysis,
    describe=describe,
    cost=cost,
    shortcuts=SHORTCUTS,
    meanings={
        "ranks": RANKS + "The default is 'feature', or any rank where `taxa` are named.",
        "min_prevalence": TOO_RARE + ", unless named in `taxa`.",
    },
    in_analyze={"ranks": ["all", "feature"]},  # so that its verdicts stand beside the others'
)
