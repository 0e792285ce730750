"""Today's code beside the first release, on the goals that the release was timed on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from benchmarks import framework, markdown, release
from benchmarks.against_peers import COMMAND_ROW
from benchmarks.cases import MELANOMA, Case
from benchmarks.goals import GOALS
from benchmarks.markdown import duration
from benchmarks.processes import Measured, in_turns, time_commands

ROUNDS = 2


def run() -> None:
    markdown.table("Against the release", ["#", "Work", "Ours", "The release", "Ours over its"])
    for goal in (each for each in GOALS if each.row < COMMAND_ROW):
        markdown.row(f"{goal.row} | {goal.work}", _function_row, goal.case)
    with framework.workspace(MELANOMA.study) as space:
        for action in framework.ACTIONS:
            markdown.row(f"{COMMAND_ROW} | `qiime condassoc {action}`", _command_row, space, action)
    markdown.notes(["The work is that of the speed goals. The two take turns, in fresh processes."])


def _function_row(case: Case) -> list[str]:
    theirs = partial(release.as_released(case).time, 1, release.folder())
    return _cells(in_turns([partial(case.time, 1), theirs], ROUNDS))


def _command_row(space: framework.Workspace, action: str) -> list[str]:
    spaces = (space, replace(space, package=release.folder()))
    return _cells(time_commands(*(partial(each.command, MELANOMA.but(action)) for each in spaces)))


def _cells(both: Sequence[Measured]) -> list[str]:
    ours, theirs = (each.seconds for each in both)
    return [duration(ours), duration(theirs), f"{ours / theirs:.2f}"]
