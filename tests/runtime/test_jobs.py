"""Progress on a terminal, in a notebook and in a log, by a clock that the test moves."""

import io
import threading
from types import SimpleNamespace

import pytest
from clock import Clock, Notebook, Terminal

from q2_condassoc.runtime import begin, job, jobs, parallel_map, progress, threads
from q2_condassoc.runtime.meters import roughly
from q2_condassoc.runtime.timeline import Planned, seconds_left

PLAN = [Planned("a", "distances", 100), Planned("a", "taxa", 500), Planned("b", "taxa", 400)]


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


def work(clock, stream, slowness=1.0, plan=PLAN, watch=lambda current: None):
    """Do PLAN's work, so many times as slowly. The distances give no sign of progress."""
    with job(stream) as current:
        current.forecast = SimpleNamespace(plan=lambda: plan, advice=lambda s: f"advice {s:.0f}")
        for task, name, seconds in PLAN:
            begin("reading", task)
            turns = 1 if name == "distances" else 100
            for _ in progress(range(turns), turns, name):
                clock.sleep(slowness * seconds / turns)
                watch(current)
    return stream.getvalue()


@pytest.mark.parametrize("stream", [Terminal, Notebook])
def test_someone_watching_gets_one_bar_that_leaves_nothing(clock, stream):
    *frames, wiped, nothing = work(clock, stream()).split("\r")
    assert "\n" not in "".join(frames)
    assert (wiped.strip(), nothing) == ("", "")
    assert " 50% |##########          | about 8 minutes left (a: taxa)" in map(str.rstrip, frames)


def test_a_log_gets_plain_lines_that_grow_rarer_and_count_down_in_a_silent_step(clock):
    text = work(clock, io.StringIO())
    assert text.splitlines()[:3] == [
        "0% done, about 17 minutes left (a: distances)",
        "3% done, about 16 minutes left (a: distances)",
        "6% done, about 16 minutes left (a: distances)",
    ]
    assert "\r" not in text
    assert text.count("\n") < 1000 / 30 - 5


@pytest.mark.parametrize("slowness", [0.3, 1, 3])
def test_the_time_left_follows_the_measured_pace(clock, slowness):
    errors = []

    def watch(current):
        left = seconds_left(PLAN, current.steps, clock.now)
        if 250 < clock.now / slowness < 900:
            errors.append(left / (1000 * slowness - clock.now) - 1)

    work(clock, io.StringIO(), slowness, watch=watch)
    assert max(map(abs, errors)) < 0.3


def test_the_bar_never_goes_back_or_fills_while_an_overdue_step_runs(clock):
    frames = work(clock, Terminal(), slowness=3, plan=[Planned("a", "distances", 20)]).split("\r")
    shares = [int(frame[:3]) for frame in frames if frame.strip()]
    assert shares == sorted(shares)
    assert shares[290] < 90


def test_steps_of_tasks_that_were_passed_over_no_longer_count(clock):
    with job(io.StringIO()) as current:
        begin("taxa", "b")
        assert seconds_left(PLAN, current.steps, clock.now) == pytest.approx(400)


def test_inner_loops_fill_in_a_turn_and_a_span_continues_its_step(clock):
    seen = []
    with job(io.StringIO()) as current:
        for span in [(0, 0.2), (0.2, 1)]:
            for _ in progress(range(2), 2, "draws", span):
                parallel_map(lambda _: seen.append(current.steps[-1].done[0]), range(2), "taxa")
    assert seen == pytest.approx([0, 0.05, 0.1, 0.15, 0.2, 0.4, 0.6, 0.8])
    assert [step.name for step in current.steps[1:]] == ["draws"]


def test_turns_count_by_their_weights(clock):
    with job(io.StringIO()) as current:
        seen = [current.steps[-1].done[0] for _ in progress("abc", [5, 1, 4], "draws")]
    assert seen == pytest.approx([0, 0.5, 0.6])


def test_loops_on_other_threads_and_inner_jobs_make_no_second_meter(clock):
    with job(io.StringIO()) as outer, threads(2), job() as inner:
        parallel_map(lambda _: parallel_map(abs, range(3), "shuffles"), range(4), "taxa")
    assert inner is outer
    assert [step.name for step in outer.steps[1:]] == ["taxa"]


@pytest.mark.parametrize("stream", [Terminal, io.StringIO])
def test_a_short_run_shows_nothing(clock, stream):
    plan = [each._replace(seconds=each.seconds / 200) for each in PLAN]
    assert work(clock, stream(), slowness=1 / 200, plan=plan) == ""


def test_a_long_run_speaks_within_ten_seconds_even_without_a_plan(clock):
    with job(log := io.StringIO()):
        begin("reading", "cat")
        clock.sleep(9)
    assert log.getvalue() == "0% done, cat: reading\n"


def test_a_run_of_hours_gives_its_advice_first_and_once(clock):
    plan = [each._replace(seconds=10 * each.seconds) for each in PLAN]
    text = work(clock, io.StringIO(), slowness=10, plan=plan)
    assert text.startswith("advice 10000\n")
    assert text.count("advice") == 1
    assert "advice" not in work(clock, io.StringIO())


def test_the_jobs_own_thread_ticks_and_ends_with_it(monkeypatch):
    ticked, before = threading.Event(), set(threading.enumerate())
    monkeypatch.setattr(jobs, "TICK_SECONDS", 0)
    monkeypatch.setattr(jobs.Job, "tick", lambda self: ticked.set())
    with pytest.raises(KeyboardInterrupt), job():
        assert ticked.wait(60)
        raise KeyboardInterrupt
    assert set(threading.enumerate()) <= before


def test_durations_are_rounded_to_what_a_forecast_can_bear():
    assert [roughly(each).removeprefix("about ") for each in (0, 42, 95, 5000, 5500, 2e5)] == [
        *("5 seconds", "40 seconds", "2 minutes", "83 minutes", "2 hours", "2 days")
    ]
