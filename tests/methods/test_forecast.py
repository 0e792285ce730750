"""Each method's cost names the steps that it really takes, and its shortcuts really are options."""

import io
from contextlib import redirect_stderr

import pytest
from clock import Clock

from q2_condassoc.data.cohort import Inputs, read_cohort
from q2_condassoc.methods import forecast
from q2_condassoc.methods.forecast import Forecast, Task
from q2_condassoc.methods.registry import METHODS
from q2_condassoc.methods.run import WHOLE, run_test
from q2_condassoc.results import Part
from q2_condassoc.runtime import job
from q2_condassoc.settings import Settings
from q2_condassoc.simulate import simulate

STUDY = simulate(samples=45)
METADATA = STUDY.metadata.assign(arm=list("abc") * 15)
INPUTS = Inputs(METADATA, STUDY.table, STUDY.taxonomy)
COHORT = read_cohort(INPUTS, Settings(outcome="response"))


def forecast_of(name, part=WHOLE, **options):
    return Forecast([Task(METHODS[name], Settings(outcome="response", **options), part)], COHORT)


def seconds(forecast):
    return sum(step.seconds for step in forecast.plan())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in METHODS),
        ("cat", {"resampling": "permutation", "draws": 20}),
        ("ldm", {"permutations": 99, "outcome": "arm", "pairwise": True}),
        ("community", {"outcome": "arm", "pairwise": True}),
    ],
)
def test_every_planned_step_is_taken(name, options):
    settings = Settings(**{"outcome": "response", "ranks": ["family"]} | options)
    with job(io.StringIO()) as current:
        run_test(METHODS[name], INPUTS, settings)
    taken = [(step.task, step.name) for step in current.steps]
    planned = [step[:2] for step in current.forecast.plan() if step.seconds]
    assert len(planned) > 1
    assert [step for step in planned if planned.count(step) > taken.count(step)] == []


@pytest.mark.parametrize("name", [name for name in METHODS if METHODS[name].tests_taxa])
def test_the_size_counts_the_taxa_that_are_tested(name):
    plan = forecast_of(name, ranks=["all"], draws=20, permutations=20)
    (task,) = plan.tasks
    taxa = run_test(task.method, INPUTS, task.settings).taxa
    tested = taxa[taxa["p"].notna() & (taxa["same_as"] == "")]
    _, (size,) = plan.sizes(task)
    assert 0 <= size.taxa - len(tested) <= 1  # leaving out the domain would empty the samples
    assert seconds(forecast_of(name, Part(0, 4), ranks=["all"], draws=20, permutations=20)) < (
        seconds(plan)
    )


@pytest.mark.parametrize("name", METHODS)
def test_shortcuts_are_the_methods_own_options(name):
    method = METHODS[name]
    assert set(method.shortcuts) <= set(method.options)
    Settings(outcome="response", **method.shortcuts)


def test_advice_names_what_helps_this_run_and_nothing_else(monkeypatch):
    monkeypatch.setattr(forecast, "thread_count", lambda requested: requested or 8)
    advice = forecast_of("cat", draws=10**6).advice(36_000).splitlines()
    assert advice[0] == "This run will take about 10 hours. What would shorten it:"
    named = [line.split("`")[1] for line in advice[1:]]
    assert named == ["draws", "threads", "ranks", "num_partitions", "where"]
    assert advice[2] == "- `threads` set to 8: about 2 hours"
    assert "`threads`" not in forecast_of("cat", draws=10**6, threads=0).advice(36_000)


def test_a_rank_that_the_study_lacks_is_not_advised():
    bare = read_cohort(Inputs(METADATA, STUDY.table), Settings(outcome="response"))
    assert "`ranks`" not in Forecast(forecast_of("cat").tasks, bare).advice(36_000)


def test_a_test_in_python_shows_its_time_left_while_it_is_still_setting_out(monkeypatch):
    clock = Clock(monkeypatch)

    def slow(cohort, settings):
        clock.sleep(5)
        raise KeyboardInterrupt

    monkeypatch.setattr("q2_condassoc.methods.run.build_study", slow)
    with redirect_stderr(io.StringIO()) as log, pytest.raises(KeyboardInterrupt):
        run_test(METHODS["cat"], INPUTS, Settings(outcome="response", draws=10**7))
    assert " left (cat: reading)" in log.getvalue()
