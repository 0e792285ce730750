"""Each kind of design, through plain Python, the Artifact API and `qiime`, at two sizes."""

from functools import partial

from benchmarks import framework, markdown
from benchmarks.cases import Case
from benchmarks.framework import Workspace
from benchmarks.made_up import in_every_design
from benchmarks.markdown import duration, memory
from benchmarks.processes import call, timed

STUDIES = {"small": ("mice", None), "large": ("colorectal", 2000)}
FAMILIES = {"ranks": ["family"]}
RANKS = {"cat": FAMILIES, "ldm": {"ranks": ["genus"]}, "community": {}, "conditional": FAMILIES}
RESPONSE = {"outcome": "response"}
RELAPSE = {"time": "time", "event": "ending", "event_value": "relapse", "competing": ["death"]}
UPDATED = RELAPSE | {"sample_time": "day", "cluster": "subject"}
WITHIN = RESPONSE | {"cluster": "subject"}
DESIGNS = (
    ("two groups", "cat", RESPONSE),
    ("two groups", "ldm", RESPONSE),
    ("depth evened out", "ldm", {"outcome": "deep"}),
    ("`cluster`, within subjects", "cat", WITHIN),
    ("`cluster`, within subjects", "ldm", WITHIN),
    ("`cluster`, within subjects", "conditional", WITHIN),
    ("`sample_time`, competing risks", "ldm", UPDATED),
    ("`subdistribution`", "ldm", RELAPSE | {"subdistribution": True}),
    ("`compositional`", "ldm", RESPONSE | {"compositional": True}),
    ("`interaction`", "ldm", RESPONSE | {"interaction": "sex"}),
    ("`pairwise`, four groups", "ldm", {"outcome": "arm", "pairwise": True}),
    ("dispersion and diversity", "community", {"outcome": "arm"}),
    (
        "the same, with the terms of two covariates",
        "community",
        {"outcome": "arm", "covariates": ["age", "sex"]},
    ),
)
GROUPED = ("`groups` of taxa", "cat", RESPONSE)


def run() -> None:
    columns = ["Design", "Test", "Python", "Artifact API", "`qiime`", "Its peak memory"]
    for size in STUDIES:
        markdown.table(f"Designs: a {size} study", columns)
        for grouped, designs in ((False, DESIGNS), (True, [GROUPED])):
            study, small = (partial(in_every_design, *STUDIES[s], grouped) for s in (size, "small"))
            with framework.workspace(study) as space:
                for label, test, parameters in designs:
                    case = Case(test, study, parameters | ({} if grouped else RANKS[test]), small)
                    markdown.row(f"{label} | `{test}`", _ways_in, space, case)
    markdown.notes(
        [
            "The small study is `mice`, of 173 samples. The large one has 2,000, each drawn from a "
            "blend of two of `colorectal`. Their metadata is made up. `ldm` tests the genera, "
            "and the others the families, with default stopping.",
            "Each time is of one warm call. Python's inputs are in memory, the Artifact API starts "
            "from loaded artifacts, and `qiime` is the whole command.",
        ]
    )


def _ways_in(space: Workspace, case: Case) -> list[str]:
    python, api = call(_in_process, space, case).value
    command = space.command(case)
    return [*map(duration, (python, api, command.seconds)), memory(command.peak)]


def _in_process(space: Workspace, case: Case) -> list[float]:
    case.warm_up()()
    return [timed(work)[0] for work in (case.prepare(), space.action(case))]
