"""The actions. Each hands QIIME 2's views of its arguments to the Python code.

A test's action takes its names and defaults from its Python function, so they cannot drift apart.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from qiime2 import Artifact, Metadata

from q2_condassoc import api
from q2_condassoc.data.qiime_metadata import described
from q2_condassoc.errors import InputError
from q2_condassoc.methods.base import Method
from q2_condassoc.methods.registry import METHODS
from q2_condassoc.plugin import notes
from q2_condassoc.plugin.command_line import one_job, spare_the_collector
from q2_condassoc.plugin.formats import run_of
from q2_condassoc.plugin.framework import pipeline
from q2_condassoc.plugin.galaxy import names_that_pair
from q2_condassoc.plugin.signatures import defaults_of, takes
from q2_condassoc.results import Part, Result
from q2_condassoc.settings import Settings

if TYPE_CHECKING:
    from q2_condassoc.data.cohort import Inputs

TO_PYTHON: dict[str, Callable[[Any], Any]] = {
    "groups": lambda column: column.to_series(),
    "phylogeny": str,
    "distance_names": names_that_pair,
    "threads": lambda threads: 0 if threads == "auto" else threads,
}


def _arguments_of(method: Method) -> dict[str, Any]:
    return defaults_of(getattr(api, method.name)) | {"where": None}


def action_of(method: Method) -> Callable[..., Result]:
    @takes(_arguments_of(method), required=["metadata"])
    def action(**arguments: Any) -> Result:
        with one_job():
            result = getattr(api, method.name)(**_in_python(arguments))
        return _announced(result)

    action.__name__ = action.__qualname__ = method.name
    return action


def report(output_dir: str, results: Result) -> None:
    spare_the_collector()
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
    compare: str | None = None,
    equalize: bool = Settings.equalize,
    as_numbers: list[str] | None = None,
    as_categories: list[str] | None = None,
    missing_values: list[str] | None = None,
    where: str | None = None,
    sample_time: str | None = None,
    carry_forward: float | None = None,
    competing: list[str] | None = None,
    subdistribution: bool = Settings.subdistribution,
    reference: str | None = None,
    pairwise: bool = Settings.pairwise,
    interaction: str | None = None,
    compositional: bool = Settings.compositional,
) -> tuple[Any, ...]:
    arguments = {name: value for name, value in locals().items() if name != "ctx"}
    return _analyze(ctx, arguments)


def _analyze(ctx: Any, arguments: dict[str, Any]) -> tuple[Any, ...]:
    from q2_condassoc.methods.forecast import REPORT, Task, pipeline_of
    from q2_condassoc.runtime import begin, progress

    run, join, show = (
        ctx.get_action("condassoc", name) for name in ("run_partition", "collate", "report")
    )
    tasks = []
    for method in METHODS.values():
        count = arguments["num_partitions"] if method.tests_taxa else 1
        _, settings = _of_task(method, arguments | {"where": None})
        tasks += [Task(method, settings, Part(number, count)) for number in range(count)]

    # The tests share most of their notes, and may run on other machines.
    with one_job(), pipeline_of(tasks), notes.held_back():
        parts: dict[str, list[Any]] = {name: [] for name in METHODS}
        for method, _, (number, count) in tasks:  # start them all before waiting for any
            own = {"test": method.name, "partition": number + 1, "num_partitions": count}
            parts[method.name] += run(**arguments | own)
        results = [join(partitions=its)[0] if its[1:] else its[0] for its in parts.values()]
        runs = [run_of(each) for each in progress(results, len(results), "results")]
        begin(REPORT, task=REPORT)
        (page,) = show(results=results)
    notes.announce(runs)
    return (*results, page)


@takes(defaults_of(analyze) | {"partition": 1}, required=["test"])
def run_partition(test: str, partition: int, num_partitions: int, **arguments: Any) -> Result:
    from q2_condassoc.methods.run import run_or_skip

    method = METHODS[test]
    if partition > num_partitions:
        raise InputError(f"There is no `partition` {partition} of {num_partitions}.")
    if num_partitions > 1 and not method.tests_taxa:
        raise InputError(f"`{test}` has no taxa to split. Set `num_partitions` to 1.")
    part = Part(partition - 1, num_partitions)
    with one_job():
        result = run_or_skip(method, *_of_task(method, arguments), part)
    return _announced(result)


def _of_task(method: Method, arguments: dict[str, Any]) -> tuple["Inputs", Settings]:
    """Those of `analyze`'s arguments that a method takes."""
    own = _arguments_of(method)
    arguments = {name: value for name, value in _in_python(arguments).items() if name in own}
    arguments |= {name: arguments.get(name) or usual for name, usual in method.in_analyze.items()}
    return api.sort_arguments(arguments)


def collate(partitions: Result) -> Result:
    from q2_condassoc.methods import run

    return _announced(run.collate(partitions))  # type: ignore[arg-type]  # it is a list


def _in_python(arguments: dict[str, Any]) -> dict[str, Any]:
    converted = {
        name: TO_PYTHON[name](value) if name in TO_PYTHON and value is not None else value
        for name, value in arguments.items()
    }
    converted["metadata"] = described(arguments["metadata"], converted.pop("where", None))
    return converted


def _announced(result: Result) -> Result:
    notes.announce([vars(result)])
    return result
