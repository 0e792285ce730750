"""Usage examples, on the simulated study. The framework shows them as help, and tests run them."""

from functools import cache
from typing import Any

import qiime2
import skbio
from scipy.spatial.distance import pdist

from q2_condassoc import api
from q2_condassoc.plugin import actions
from q2_condassoc.results import Result
from q2_condassoc.simulate import SimulatedStudy, simulate

SURVIVAL = {"time": "time", "event": "event", "covariates": ["age", "sex"]}
TWO_JOBS: dict[str, Any] = {"test": "ldm", "outcome": "response", "num_partitions": 2}


@cache
def _study() -> SimulatedStudy:
    return simulate(samples=40, features=80)


def _partition(number: int) -> Result:
    study = _study()
    inputs = {"table": study.table, "metadata": qiime2.Metadata(study.metadata)}
    return actions.run_partition(**inputs, **TWO_JOBS, partition=number)


def _artifact(use: Any, name: str) -> Any:
    def make() -> qiime2.Artifact:
        study = _study()
        counts = study.table
        semantic_type, view = {
            "table": lambda: ("FeatureTable[Frequency]", study.biom_table()),
            "taxonomy": lambda: ("FeatureData[Taxonomy]", study.taxonomy),
            "phylogeny": lambda: ("Phylogeny[Rooted]", study.phylogeny),
            "bray_curtis": lambda: (
                "DistanceMatrix",
                skbio.DistanceMatrix(pdist(counts, "braycurtis"), list(counts.index)),
            ),
            "ldm": lambda: (
                "CondAssocResults",
                api.ldm(counts, study.metadata, study.taxonomy, outcome="response"),
            ),
            "part1": lambda: ("CondAssocResults", _partition(1)),
            "part2": lambda: ("CondAssocResults", _partition(2)),
        }[name]()
        return qiime2.Artifact.import_data(semantic_type, view)

    return use.init_artifact(name, make)


def _inputs(use: Any, *names: str) -> dict[str, Any]:
    metadata = use.init_metadata("metadata", lambda: qiime2.Metadata(_study().metadata))
    return {name: _artifact(use, name) for name in names} | {"metadata": metadata}


def _run(use: Any, action: str, output: str, **arguments: Any) -> Any:
    (results,) = use.action(
        use.UsageAction("condassoc", action),
        use.UsageInputs(**arguments),
        use.UsageOutputNames(results=output),
    )
    results.assert_output_type("CondAssocResults")
    return results


def cat_for_a_response(use: Any) -> None:
    inputs = _inputs(use, "table", "taxonomy", "phylogeny")
    _run(use, "cat", "cat", **inputs, outcome="response", covariates=["age"], ranks=["genus"])


def ldm_for_survival(use: Any) -> None:
    _run(use, "ldm", "ldm", **_inputs(use, "table", "taxonomy"), **SURVIVAL, ranks=["genus"])


def permanova_within_centres(use: Any) -> None:
    design = {"outcome": "response", "strata": "centre", "metrics": ["braycurtis", "jaccard"]}
    _run(use, "community", "permanova", **_inputs(use, "table"), **design)


def mirkat_on_a_distance_matrix(use: Any) -> None:
    given = {
        "distance_matrices": [_artifact(use, "bray_curtis")],
        "distance_names": ["bray_curtis"],
    }
    _run(use, "community", "mirkat", **_inputs(use), **given, **SURVIVAL, method="mirkat")


def conditional_for_a_measurement(use: Any) -> None:
    inputs = _inputs(use, "table", "taxonomy", "phylogeny")
    _run(use, "conditional", "conditional", **inputs, outcome="tumor_change", ranks=["genus"])


def report_on_a_result(use: Any) -> None:
    (page,) = use.action(
        use.UsageAction("condassoc", "report"),
        use.UsageInputs(results=[_artifact(use, "ldm")]),
        use.UsageOutputNames(visualization="report"),
    )
    page.assert_output_type("Visualization")


def analyze_survival(use: Any) -> None:
    names = {f"{test}_results": test for test in ("cat", "ldm", "community", "conditional")}
    *_, page = use.action(
        use.UsageAction("condassoc", "analyze"),
        use.UsageInputs(**_inputs(use, "table", "taxonomy", "phylogeny"), **SURVIVAL),
        use.UsageOutputNames(**names, visualization="report"),
    )
    page.assert_output_type("Visualization")


def first_of_two_jobs(use: Any) -> None:
    _run(use, "run_partition", "part1", **_inputs(use, "table"), **TWO_JOBS, partition=1)


def join_two_jobs(use: Any) -> None:
    _run(use, "collate", "ldm", partitions=[_artifact(use, "part1"), _artifact(use, "part2")])


# Each example runs one action, since q2galaxy makes it a test of that action's tool.
EXAMPLES = {
    "cat": [cat_for_a_response],
    "ldm": [ldm_for_survival],
    "community": [permanova_within_centres, mirkat_on_a_distance_matrix],
    "conditional": [conditional_for_a_measurement],
    "report": [report_on_a_result],
    "analyze": [analyze_survival],
    "run_partition": [first_of_two_jobs],
    "collate": [join_two_jobs],
}
