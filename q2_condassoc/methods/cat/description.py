"""What the report says of `cat`."""

from q2_condassoc.errors import series
from q2_condassoc.methods import wording
from q2_condassoc.methods.community.description import community_methods, method_name, of_community
from q2_condassoc.results import Result
from q2_condassoc.results.description import Description, Effect

HEADING = wording.heading(
    title="CAT",
    question="Which taxa carry the community's signal?",
    order=30,
    about="CAT leaves each taxon out in turn, and ΔR² is how far the community's association with "
    "the outcome then drops.",
    caution="It shows that the association weakens without a taxon. It does not show that the "
    "taxon is a cause, or that it matters given the others: one that only tracks a true driver "
    "can pass, and a rare driver can be missed.",
)
TAXA = wording.of_taxa(
    verdict="Carries the signal",
    finding=("carries the community's signal", "carry the community's signal"),
    effect=Effect(
        name="ΔR²",
        axis="ΔR²: the drop in R² without the taxon",
        column="delta_r2",
        interval=["ci_low", "ci_high"],
        ratio=False,
        signed=False,
    ),
)


def describe(result: Result) -> Description:
    if result.skipped:
        return HEADING
    taxa = TAXA | {
        "caveat": "A taxon that only tracks a driver can pass this test.",
        "by_effect": True,  # a taxon can have a small p-value and carry next to none of the signal
        "tree": True,
    }
    if result.parameters["resampling"] == "bootstrap":
        taxa["null_shape"] = "The bootstrap is conservative: with no signal few p-values are small."
    return HEADING | {
        "methods": _methods(result),
        "distances": wording.distances(result),
        "taxa": taxa,
        "community": of_community(result, result.parameters["measure"]),
    }


def _methods(result: Result) -> list[str]:
    measure, distances = result.parameters["measure"], wording.distances(result).values()
    largest = ", the largest over the metrics" * (len(distances) > 1)
    residual = " for the martingale residual" * wording.is_survival(result)
    paper = "[@shi2023cat]"
    if result.parameters["resampling"] == "permutation":
        paper = "[@shi2025cat]"
        among = "the samples"
        if result.parameters["covariates"]:
            among = "samples for which the covariates predicted much the same outcome"
        p_values = (
            f"P-values came from {wording.resamples(result, 'shuffles')} of each taxon's relative "
            f"abundance among {among}, and 95% intervals from the bootstrap."
        )
    else:
        p_values = (
            f"P-values and 95% percentile intervals came from {wording.resamples(result, 'draws')} "
            "of the bootstrap per taxon, and a draw with no drop counted against the taxon."
        )
    of_the_community = community_methods(result, measure)
    return [
        f"{wording.scope(result)} with the conditional association test, CAT {paper}.",
        f"Each was left out in turn, {series(distances)} distances were computed afresh, and we "
        f"took the drop in the {method_name(result, measure)} R²{residual}{largest}.",
        p_values,
        *["Each draw took whole subjects."] * bool(result.parameters["sample_time"]),
        *(step for step in wording.own_steps(result) if step not in of_the_community),
        wording.multiplicity(result),
        *of_the_community,
    ]
