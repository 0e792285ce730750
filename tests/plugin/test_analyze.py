"""The pipeline: whole, in partitions and on Parsl's workers."""

import io
import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import qiime2
import visits
from same import assert_same

import q2_condassoc
from q2_condassoc import InputError, Result
from q2_condassoc.runtime import job

PARSL_CONFIG = Path(__file__).parents[2] / "scripts" / "parsl.toml"
DESIGN = {"time": "time", "event": "event", "covariates": ["age"], "ranks": ["family"]}
COUNTS = {"draws": 200, "permutations": 200}


def results_of(outputs):
    return [each.view(Result) for each in outputs[:4]]


@pytest.fixture(scope="module")
def whole(actions, artifacts):
    return results_of(actions["analyze"](**artifacts, **DESIGN, **COUNTS))


def assert_like_whole(outputs, whole, told):
    for ours, theirs in zip(results_of(outputs), whole, strict=True):
        assert_same(ours, theirs)
    said = told()
    assert said.count("Left out 1 sample: missing value in column 'age' ('P01').") == 1
    assert len(said) == len({note for result in whole for note in result.notes})


def test_same_as_each_test_alone(study, whole):
    inputs = (study.table, study.metadata, study.taxonomy)
    unranked = {name: value for name, value in DESIGN.items() if name != "ranks"}
    alone = [
        q2_condassoc.cat(*inputs, study.phylogeny, **DESIGN, draws=200),
        q2_condassoc.ldm(*inputs, **DESIGN, permutations=200),
        q2_condassoc.community(*inputs, study.phylogeny, **unranked, permutations=200),
        q2_condassoc.conditional(*inputs, study.phylogeny, **DESIGN),
    ]
    for ours, theirs in zip(whole, alone, strict=True):
        assert_same(ours, theirs)


def test_partitions_change_nothing(actions, artifacts, whole, told):
    outputs = actions["analyze"](**artifacts, **DESIGN, **COUNTS, num_partitions=3)
    assert_like_whole(outputs, whole, told)


def test_parsl_changes_nothing(actions, artifacts, whole, told, tmp_path, monkeypatch):
    parsl = pytest.importorskip("qiime2.sdk.parallel_config")
    monkeypatch.chdir(tmp_path)  # for Parsl's logs
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    with parsl.ParallelConfig(*parsl.load_config_from_file(PARSL_CONFIG)):
        future = actions["analyze"].parallel(**artifacts, **DESIGN, **COUNTS, num_partitions=3)
        outputs = future._result()
    assert_like_whole(outputs, whole, told)


def test_a_test_that_does_not_apply_is_skipped(actions, artifacts, study, told, tmp_path):
    metadata = study.metadata.assign(subject=[f"s{n // 4}" for n in range(36)])
    outputs = actions["analyze"](
        artifacts["table"],
        qiime2.Metadata(metadata),
        outcome="tumor_change",
        cluster="subject",
        num_partitions=2,
        **COUNTS,
    )
    cat, ldm, community, _ = results_of(outputs)
    assert "needs at least 10, but there are 9" in cat.skipped
    assert (ldm.skipped, community.skipped) == (None, None)
    assert told().count(f"Skipped `cat`. {cat.skipped}") == 1
    outputs.visualization.export_data(tmp_path)
    assert "needs at least 10, but there are 9" in (tmp_path / "index.html").read_text("utf-8")


@pytest.fixture(scope="module")
def partition(actions, artifacts):
    def run(number, **changes):
        shared = {"test": "ldm", "outcome": "response", "num_partitions": 2, "permutations": 99}
        return actions["run_partition"](**artifacts, **shared | changes, partition=number).results

    return run


def test_partitions_must_be_whole_and_of_one_run(actions, partition):
    first = partition(1)
    for others, message in [
        ([], "not all of the partitions"),
        ([first], "not all of the partitions"),
        ([partition(2, seed=1)], "different runs"),
        ([partition(2, test="conditional")], "different runs"),
    ]:
        with pytest.raises(InputError, match=message):
            actions["collate"]([first, *others])
    with pytest.raises(InputError, match="only partition 1 of 2"):
        actions["report"]([first])


def test_impossible_partitions_are_refused(partition):
    with pytest.raises(InputError, match="no `partition` 3 of 2"):
        partition(3)
    with pytest.raises(InputError, match="no taxa to split"):
        partition(1, test="community")


def test_updated_samples_in_partitions_skip_only_the_conditional_test(actions):
    table = qiime2.Artifact.import_data("FeatureTable[Frequency]", visits.TABLE)
    design = visits.RELAPSE | visits.CASES["gaps"][1] | {"covariates": ["age", "graft"]}
    inputs = {"table": table, "metadata": qiime2.Metadata(visits.VISITS)}
    outputs = actions["analyze"](**inputs, **design, draws=199, permutations=199, num_partitions=2)
    *ran, conditional = results_of(outputs)
    for ours, test in zip(ran, ("cat", "ldm", "community"), strict=True):
        theirs = visits.run("gaps", getattr(q2_condassoc, test))
        assert_same(replace(ours, parameters=theirs.parameters), theirs)  # `ranks` differs
    assert "no valid form" in conditional.skipped


def test_the_tests_and_the_report_are_one_job(actions, artifacts):
    with job(io.StringIO()) as current:
        actions["analyze"](**artifacts, **DESIGN, **COUNTS, num_partitions=2)
    planned, taken = (
        list(dict.fromkeys(step.task for step in steps))
        for steps in (current.forecast.plan(), current.steps[1:])
    )
    assert planned == taken
    assert (taken[:2], taken[-1], len(taken)) == (["cat 1/2", "cat 2/2"], "report", 8)
