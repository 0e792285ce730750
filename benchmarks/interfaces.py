"""What each way in costs: plain Python, the Artifact API, `qiime`, and starting up."""

import sys
import tempfile
from functools import partial
from statistics import median

from benchmarks import framework, markdown, processes
from benchmarks.cases import MELANOMA, STUDIES
from benchmarks.framework import Workspace
from benchmarks.markdown import duration, memory, verdict
from benchmarks.peers import DRIVERS
from benchmarks.processes import REPEATS, time_calls, time_command

FIXED_WORK = {"cat": {"draws": 1000}, "ldm": {"permutations": 1000}}
MOST_COMPILING_SECONDS = 15
MOST_IMPORT_SECONDS = 0.2


def run() -> None:
    columns = ["Work", "Python, first call", "Python", "Artifact API", "`qiime`", "Its peak memory"]
    markdown.table("Interfaces", columns)
    for name, case in STUDIES.items():
        with framework.workspace(case) as space:
            for test, parameters in FIXED_WORK.items():
                fixed = Workspace(case.but(test, **parameters), space.folder)
                markdown.row(f"`{test}`, `{name}`", _ways_in, fixed)
    markdown.notes(
        [
            "Each has 1,000 draws or permutations. Python's inputs are in memory, and its first "
            "call also imports libraries and loads the cached kernels. The Artifact API starts "
            "from loaded artifacts, and `qiime` is the whole command."
        ]
    )

    markdown.table("Starting up", ["Cost", "Time", "Goal", "Met"])
    with framework.workspace(MELANOMA) as space:
        for action in ("cat", "ldm", "analyze"):
            label = f"compiling, in the first `qiime condassoc {action}`"
            markdown.row(label, _compiling, space, action)
    markdown.row("importing the plugin, in any `qiime` command that loads plugins", _importing)
    markdown.notes(
        ["Compiling is a run on `melanoma` with an empty `NUMBA_CACHE_DIR`, less the next run."]
    )


def _ways_in(space: Workspace) -> list[str]:
    command = time_command(space.command(space.case.test), repeats=1)
    python = space.case.time()
    api = time_calls(partial(space.prepare, space.case.test), repeats=3)
    seconds = (python.first_seconds, python.seconds, api.seconds, command.seconds)
    return [*map(duration, seconds), memory(command.peak)]


def _compiling(space: Workspace, action: str) -> list[str]:
    processes.run(space.validation())  # or q2cli's filling its own cache would count
    with tempfile.TemporaryDirectory() as cache:
        command, env = space.command(action), {"NUMBA_CACHE_DIR": cache}
        first, second = (processes.run(command, env).seconds for _ in range(2))
    return _under(first - second, MOST_COMPILING_SECONDS)


def _importing() -> list[str]:
    command = [sys.executable, DRIVERS / "plugin_import.py"]
    seconds = median(float(processes.run(command).value) for _ in range(REPEATS))
    return _under(seconds, MOST_IMPORT_SECONDS)


def _under(seconds: float, limit: float) -> list[str]:
    return [duration(seconds), f"under {limit} s", verdict(seconds < limit)]
