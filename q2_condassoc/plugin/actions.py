"""The actions. Each hands QIIME 2's views of its arguments to the Python code."""

from collections.abc import Callable
from typing import Any

from qiime2 import Artifact, Metadata

from q2_condassoc import api
from q2_condassoc.errors import InputError
from q2_condassoc.plugin import notes
from q2_condassoc.plugin.framework import pipeline
from q2_condassoc.plugin.signatures import defaults_of, takes
from q2_condassoc.results import Part, Result
from q2_condassoc.settings import PARAMETERS, Settings

TO_PYTHON: dict[str, Callable[[Any], Any]] = {
    "metadata": lambda metadata: metadata.to_dataframe(),
    "groups": lambda column: column.to_series(),
    "phylogeny": str,
    "threads": lambda threads: 0 if threads == "auto" else threads,
}


@takes(defaults_of(api.cat))
def cat(**arguments: Any) -> Result:
    return _announced(api.cat(**_in_python(arguments)))


@takes(defaults_of(api.ldm))
def ldm(**arguments: Any) -> Result:
    return _announced(api.ldm(**_in_python(arguments)))


@takes(defaults_of(api.community), required=["metadata"])
def community(**arguments: Any) -> Result:
    return _announced(api.community(**_in_python(arguments)))


@takes(defaults_of(api.conditional))
def conditional(**arguments: Any) -> Result:
    return _announced(api.conditional(**_in_python(arguments)))


def report(output_dir: str, results: Result) -> None:
    api.report(results, output_dir)


@pipeline
def analyze(
    ctx: Any,
    table: Artifact,
    metadata: Metadata,
    taxonomy: Artifact | None = None,
    phylogeny: Artifact | None = None,
    outcome: str | None = None,
    time: str | None = None,
    event: str | None = None,
    event_value: str | None = None,
    covariates: list[str] | None = None,
    cluster: str | None = None,
    strata: str | None = None,
    metrics: list[str] | None = None,
    ranks: list[str] | None = None,
    measure: str = Settings.measure,
    draws: int | None = None,
    permutations: int | None = None,
    min_depth: int = Settings.min_depth,
    min_prevalence: int = Settings.min_prevalence,
    fdr: float = Settings.fdr,
    seed: int = Settings.seed,
    threads: int = Settings.threads,
    num_partitions: int = Settings.num_partitions,
) -> tuple[Any, ...]:
    arguments = {name: value for name, value in locals().items() if name != "ctx"}
    run, join, show = (
        ctx.get_action("condassoc", name) for name in ("run_partition", "collate", "report")
    )
    tasks = []
    with notes.held_back():  # the tests share most of them, and may run on other machines
        for test in PARAMETERS:  # start them all before waiting for any
            count = 1 if test == "community" else num_partitions
            shared = arguments | {"test": test, "num_partitions": count}
            tasks.append([part for n in range(count) for part in run(**shared, partition=n + 1)])
        results = [join(partitions=parts)[0] if len(parts) > 1 else parts[0] for parts in tasks]
    (page,) = show(results=results)
    notes.announce([each.view(Result) for each in results])
    return (*results, page)


@takes(defaults_of(analyze) | {"partition": 1}, required=["test"])
def run_partition(test: str, partition: int, num_partitions: int, **arguments: Any) -> Result:
    from q2_condassoc.methods.run import run_or_skip

    if partition > num_partitions:
        raise InputError(f"There is no `partition` {partition} of {num_partitions}.")
    if test == "community" and num_partitions > 1:
        raise InputError("A community test has no taxa to split. Set `num_partitions` to 1.")
    own = defaults_of(getattr(api, test))
    arguments = {name: value for name, value in _in_python(arguments).items() if name in own}
    if test == "ldm":  # so that the report can set its verdicts beside the other tests'
        arguments["ranks"] = arguments.get("ranks") or ["all", "feature"]
    part = Part(partition - 1, num_partitions)
    return _announced(run_or_skip(test, *api.sort_arguments(arguments), part))


def collate(partitions: Result) -> Result:
    from q2_condassoc.methods import run

    return _announced(run.collate(partitions))  # type: ignore[arg-type]  # it is a list


def _in_python(arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        name: TO_PYTHON[name](value) if name in TO_PYTHON and value is not None else value
        for name, value in arguments.items()
    }


def _announced(result: Result) -> Result:
    notes.announce([result])
    return result
