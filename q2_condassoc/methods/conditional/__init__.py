"""The conditional test: which taxa tell us something that the rest do not?"""

from q2_condassoc.methods.base import Analysis, Method
from q2_condassoc.methods.conditional.cost import SHORTCUTS, cost
from q2_condassoc.methods.conditional.description import describe


def _analysis() -> Analysis:
    from q2_condassoc.methods.conditional import analysis

    return analysis


CONDITIONAL = Method(
    name="conditional",
    answers="Which taxa tell us something that the rest do not.",
    options=("metrics", "taxa", "ranks"),
    citations=(),
    analysis=_analysis,
    describe=describe,
    cost=cost,
    shortcuts=SHORTCUTS,
)
