"""PERMANOVA, MiRKAT and OMiSA: is the community associated with the outcome?"""

from q2_condassoc.methods.base import Analysis, Method
from q2_condassoc.methods.community.cost import SHORTCUTS, cost
from q2_condassoc.methods.community.description import describe


def _analysis() -> Analysis:
    from q2_condassoc.methods.community import analysis

    return analysis


COMMUNITY = Method(
    name="community",
    answers="Whether the community is associated with the outcome.",
    options=("method", "metrics", "distance_names", "permutations", "pairwise"),
    citations=(
        *("anderson2001permanova", "hu2020ldm", "hu2022survival", "zhao2015mirkat"),
        *(
            "plantinga2017mirkats",
            "koh2018omisa",
            "anderson2006dispersion",
            "hurlbert1971diversity",
        ),
    ),
    analysis=_analysis,
    describe=describe,
    cost=cost,
    shortcuts=SHORTCUTS,
    tests_taxa=False,
    meanings={
        "permutations": "The number of permutations. The default is 10,000.",
        "taxonomy": "Accepted so that one set of inputs serves every test. It is not used here.",
        "min_prevalence": "Accepted so that one set of parameters serves every test. Every feature "
        "counts in the distances between samples.",
        "fdr": "Accepted so that one set of parameters serves every test. No taxa are tested here.",
    },
)
