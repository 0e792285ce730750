"""How long a job has left: a rough plan of its steps, corrected by the time that they have taken.

A job is made of tasks, such as the tests of `analyze`, and a task of named steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

# A plan weighs as much as measuring this share of its step or job, and at least so many seconds.
TRUST = 0.05
LEAST_TRUST_SECONDS = 10.0  # so that compiling, in a first run, does not pass for a slow machine
OVERRUN = 0.25  # a step that is overdue is given this much of its silence again


class Planned(NamedTuple):
    task: str
    name: str
    seconds: float


@dataclass
class Step:
    """A step that has begun. It lasts until the next one begins."""

    task: str
    name: str
    began: float
    done: tuple[float, float] = (0, 0)  # a share of it, and the seconds that this took


def seconds_left(plan: Sequence[Planned], steps: Sequence[Step], now: float) -> float:
    """Steps may come in any order within their task, and need not have been planned."""
    pending, current = list(plan), steps[-1]
    *finished, expected = (_take(pending, step) for step in steps)
    tasks = [each.task for each in plan]
    passed = set(tasks[: tasks.index(current.task)] if current.task in tasks else ())
    to_come = sum(each.seconds for each in pending if each.task not in passed)

    trust = max(TRUST * sum(each.seconds for each in plan), LEAST_TRUST_SECONDS)
    (share, took), before = current.done, current.began - steps[0].began
    pace_before = (before + trust) / (sum(finished) + trust)
    pace = (before + took + trust) / (sum(finished) + share * expected + trust)

    weight = TRUST if expected else 0
    whole = (took + weight * expected * pace_before) / (share + weight or 1)
    silence = now - current.began - took
    return max(whole * (1 - share) - silence, OVERRUN * silence) + pace * to_come


def _take(pending: list[Planned], step: Step) -> float:
    """Strike a step off the plan, and give its planned seconds."""
    for place, each in enumerate(pending):
        if (each.task, each.name) == (step.task, step.name):
            return pending.pop(place).seconds
    return 0
