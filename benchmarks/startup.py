"""What starting up costs: compiling, and importing the plugin."""

import sys
import tempfile
from statistics import median

from benchmarks import framework, markdown, processes
from benchmarks.cases import MELANOMA
from benchmarks.framework import Workspace
from benchmarks.markdown import duration, verdict
from benchmarks.peers import DRIVERS
from benchmarks.processes import COMMAND_REPEATS

MOST_COMPILING_SECONDS = 15
MOST_IMPORT_SECONDS = 0.2


def run() -> None:
    markdown.table("Starting up", ["Cost", "Time", "Goal", "Met"])
    with framework.workspace(MELANOMA.study) as space:
        markdown.row("compiling, in the first `qiime condassoc analyze`", _compiling, space)
    markdown.row("importing the plugin, in any `qiime` command that loads plugins", _importing)
    markdown.notes(
        ["Compiling is a run on `melanoma` with an empty `NUMBA_CACHE_DIR`, less the next run."]
    )


def _compiling(space: Workspace) -> list[str]:
    space.validate()  # or q2cli's filling its own cache would count
    with tempfile.TemporaryDirectory() as cache:
        case, env = MELANOMA.but("analyze"), {"NUMBA_CACHE_DIR": cache}
        first, second = (space.command(case, env).seconds for _ in range(2))
    return _under(first - second, MOST_COMPILING_SECONDS)


def _importing() -> list[str]:
    command = [sys.executable, DRIVERS / "plugin_import.py"]
    seconds = median(float(processes.run(command).value) for _ in range(COMMAND_REPEATS))
    return _under(seconds, MOST_IMPORT_SECONDS)


def _under(seconds: float, limit: float) -> list[str]:
    return [duration(seconds), f"under {limit} s", verdict(seconds < limit)]
