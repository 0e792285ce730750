"""How long a study of a given size takes: each test with its defaults, on parts of one cohort."""

from benchmarks import markdown
from benchmarks.against_peers import whole_cohort
from benchmarks.cases import TESTS, transplant
from benchmarks.markdown import costs, duration, memory

SAMPLES = (100, 300, 1000, 3000)


def run() -> None:
    markdown.table("Time by size", ["Samples", "Taxa", *(f"`{test}`" for test in TESTS)])
    for samples in SAMPLES:
        markdown.row(f"{samples:,}", _row, samples)
    notes = [
        "The first so many samples of `transplant`, with three groups and no tree, by default on "
        "two threads, from Python. Taxa are those that `cat` tests; `ldm` tests every feature."
    ]
    if whole_cohort.cache_info().currsize:  # it is too slow to run for this table alone
        whole = whole_cohort()
        markdown.row("10,433", lambda: ["", *(duration(whole.value[test]) for test in TESTS)])
        notes.append(
            "The last row is from the `analyze` of the speed goals, in which `ldm` tests every "
            f"rank too. That whole command peaked at {memory(whole.peak)}."
        )
    markdown.notes(notes)


def _row(samples: int) -> list[str]:
    runs = [transplant(test, samples).time() for test in TESTS]
    return [f"{len(runs[0].value.taxa):,}", *map(costs, runs)]
