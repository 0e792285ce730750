"""CAT: which taxa carry the community's association?"""

from q2_condassoc.methods.base import Analysis, Method
from q2_condassoc.methods.cat.cost import SHORTCUTS, cost
from q2_condassoc.methods.cat.description import describe


def _analysis() -> Analysis:
    from q2_condassoc.methods.cat import analysis

    return analysis


CAT = Method(
    name="cat",
    answers="Which taxa carry the community's association.",
    options=("metrics", "taxa", "together", "ranks", "measure", "resampling", "draws"),
    citations=(
        *("shi2023cat", "shi2025cat", "anderson2001permanova", "hu2020ldm"),
        *("hu2022survival", "zhao2015mirkat", "plantinga2017mirkats"),
    ),
    analysis=_analysis,
    describe=describe,
    cost=cost,
    shortcuts=SHORTCUTS,
)
