"""The table of speed goals: each row beside its peer, in the same run on the same cores."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache, partial

import pandas as pd

from benchmarks import framework, markdown, release
from benchmarks.cases import MELANOMA, TESTS, transplant
from benchmarks.goals import GOALS, PEER_SHUFFLES, PEER_TAXA, Goal
from benchmarks.markdown import GIB, duration, figure, memory, verdict
from benchmarks.processes import REPEATS, Measured, time_commands
from benchmarks.release import Release

COLUMNS = ("Ours", "Peak memory", "Peer", "Its time", "Ratio", "Goal", "Met", "Largest difference")
NONE = "-"
COMMAND_ROW, COHORT_ROW = 8, 15
ROWS = sorted({goal.row for goal in GOALS} | {COMMAND_ROW, COHORT_ROW})
MOST_COMMAND_RATIO = 2.5
MOST_COHORT_MINUTES, MOST_COHORT_GIB = 30, 8  # well within an hour
NOTES = (
    f"Ours is the median of at least {REPEATS} warm calls of the Python function, or in rows 9 to "
    "11 one warm call, in a fresh process, with the inputs in memory. Peak memory is that whole "
    "process's. Up to row 12 we run with `equalize=False`, since the peers take the samples as "
    f"they are. Rows {COMMAND_ROW} (on `melanoma`) and {COHORT_ROW} time whole commands.",
    "A peer's time is that of its own call. The quicker counts of LDM with one worker and with "
    "two, and of scikit-bio with its binaries and with numba. Row 12 has made-up groups, and row "
    "14 a made-up column. In row 13 `coxph` gets our (start, stop] rows and model, on one scale.",
    f"In row 2 the peer does {PEER_SHUFFLES} shuffles, and in row 3 {PEER_TAXA} random taxa, "
    "distances only, on a tree that was cut down beforehand. Their times are scaled to our work.",
    "The largest difference is between our statistics and the peer's: R² in rows 1, 3 and 9, F in "
    "rows 4 to 7, 11 and 12, and partial correlations in row 10. In row 2 it is between p-values, "
    "where the peer moves counts and we move shares. In row 13 it is between hazard ratios of the "
    "genera that half of the rows hold, where ours have Firth's penalty.",
)


def run(rows: Collection[int] = ROWS, with_peers: bool = True, whole: bool = False) -> None:
    goals = [
        replace(goal, peer=Release(whole)) if isinstance(goal.peer, Release) else goal
        for goal in GOALS
        if goal.row in rows
    ]
    versions = {peer: with_peers and peer.version() for peer in {goal.peer: 0 for goal in goals}}

    markdown.table("Speed goals", ["#", "Work", *COLUMNS])
    for row in sorted(rows):
        for goal in (each for each in goals if each.row == row):
            absence = "" if versions[goal.peer] else "not installed" if with_peers else "skipped"
            markdown.row(f"{row} | {goal.work}", _function_row, goal, absence)
        if row == COMMAND_ROW:
            with framework.workspace(MELANOMA.study) as space:
                for action in framework.ACTIONS:
                    markdown.row(f"{row} | `qiime condassoc {action}`", _command_row, space, action)
        if row == COHORT_ROW:
            markdown.row(f"{row} | `qiime condassoc analyze`, all of `transplant`", _cohort_row)
    found = dict.fromkeys(filter(None, versions.values()))
    scaling = [] if whole else [release.SCALING]
    markdown.notes([*NOTES[:3], *scaling, *NOTES[3:], f"Peers: {'; '.join(found) or 'none'}."])


@cache
def whole_cohort() -> Measured:
    """`analyze` on all of `transplant`. The value is the seconds that each test took in it."""
    case = transplant("analyze")
    with framework.workspace(case.study) as space:
        space.validate()  # or q2cli's filling its own cache would count
        measured = space.command(case)
        return measured._replace(value={test: space.seconds_in_analyze(test) for test in TESTS})


def _ratio(ratio: float, goal: float) -> list[str]:
    """The cells Ratio and Goal, for the peer's time over ours."""
    if goal < 1:
        return [f"{1 / ratio:.2f}x as long", f"at most {1 / goal:g}x"]
    return [f"{figure(ratio)}x", f"{goal:,}x"]


def _function_row(goal: Goal, absence: str) -> list[str]:
    seconds, peak, tables = goal.case.time()
    ours = [duration(seconds), memory(peak), goal.peer.name]
    room = f", in {goal.most_memory // GIB} GiB" if goal.most_memory else ""
    if absence:
        return [*ours, absence, NONE, _ratio(1, goal.ratio)[1] + room, NONE, NONE]

    theirs = pd.Series(goal.peer.answers(goal.case, *goal.arguments(tables)))
    peer_seconds = theirs.pop("seconds") / goal.peer_share(tables)
    ratio, aim = _ratio(peer_seconds / seconds, goal.ratio)
    met = peer_seconds / seconds >= goal.ratio and peak <= (goal.most_memory or peak)
    difference = NONE
    if len(theirs):
        difference = (
            f"{(goal.statistics(tables)[theirs.index] - theirs).abs().max(skipna=False):.0e}"
        )
    return [*ours, duration(peer_seconds), ratio, aim + room, verdict(met), difference]


def _command_row(space: framework.Workspace, action: str) -> list[str]:
    ours, theirs = time_commands(partial(space.command, MELANOMA.but(action)), space.validate)
    ratio, goal = theirs.seconds / ours.seconds, 1 / MOST_COMMAND_RATIO
    times = [duration(ours.seconds), memory(ours.peak), "`qiime tools validate`"]
    return [*times, duration(theirs.seconds), *_ratio(ratio, goal), verdict(ratio >= goal), NONE]


def _cohort_row() -> list[str]:
    seconds, peak, _ = whole_cohort()
    goal = f"{MOST_COHORT_MINUTES} min, in {MOST_COHORT_GIB} GiB"
    met = seconds <= 60 * MOST_COHORT_MINUTES and peak <= MOST_COHORT_GIB * GIB
    return [duration(seconds), memory(peak), "none", NONE, NONE, goal, verdict(met), NONE]
