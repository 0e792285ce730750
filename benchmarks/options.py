"""Each option beside the default that it replaces. None should be ten times slower without need."""

from functools import partial

from benchmarks import markdown, studies
from benchmarks.cases import INFANTS, MELANOMA, SURVIVAL, Case
from q2_condassoc.settings import CHOICES

SMALL_CAT = MELANOMA.but(ranks=["family"], draws=1000)
LARGE_CAT = INFANTS.but(ranks=["class"], draws=1000)
COMMUNITY = Case("community", partial(studies.infants_survival, tree=True), SURVIVAL)
# In each family, the first is the one that the rest are compared with.
FAMILIES = {
    "`cat`, `infants`, classes, 1,000 draws": {
        "default": LARGE_CAT,
        **{f"`{metric}`": LARGE_CAT.but(metrics=[metric]) for metric in CHOICES["metrics"]},
        "MiRKAT R²": LARGE_CAT.but(measure="mirkat"),
    },
    "`cat`, `melanoma`, families, 1,000 draws": {
        "default": SMALL_CAT,
        "permutation": SMALL_CAT.but(resampling="permutation"),
    },
    "`community`, `infants`, simulated survival": {
        f"`{method}`": COMMUNITY.but(method=method) for method in CHOICES["method"]
    },
}


def run() -> None:
    for title, family in FAMILIES.items():
        markdown.table(f"Options: {title}", ["Option", "Time and memory", "Against the first"])
        seconds: list[float] = []
        for label, case in family.items():
            markdown.row(label, _against_first, case, seconds)


def _against_first(case: Case, seconds: list[float]) -> list[str]:
    measured = case.time(repeats=1)
    seconds.append(measured.seconds)
    return [markdown.costs(measured), f"{seconds[-1] / seconds[0]:.1f}x"]
