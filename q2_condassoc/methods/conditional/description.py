"""What the report says of `conditional`."""

from q2_condassoc.errors import series
from q2_condassoc.methods import wording
from q2_condassoc.results import Result
from q2_condassoc.results.description import Description

HEADING = wording.heading(
    title="Conditional",
    question="Which taxa add something of their own?",
    order=40,
    about="This test takes what the rest of the community predicts out of both the taxon and the "
    "outcome, and tests what is left.",
    caution="It is this project's own method, not a published one, and it is approximate: its "
    "false discovery rate can exceed the nominal one, and it does not show cause.",
)


def describe(result: Result) -> Description:
    if result.skipped:
        return HEADING
    distances = wording.distances(result)
    taxa = wording.of_taxa(
        verdict="Adds its own",
        finding=("adds something of its own", "add something of their own"),
        effect=wording.correlation(result),
    )
    taxa["caveat"] = "This test is this project's own, and is approximate."
    taxa["given"] = "given the other taxa"
    methods = [
        f"{wording.scope(result)} with the conditional test of q2-condassoc, an approximate "
        "method of that software's own.",
        "For each taxon, the outcome was fitted in a linear mixed model on the rest of the "
        f"community: a random effect from its {series(distances.values())} distances and its "
        "abundances, and fixed effects for single taxa that were chosen stepwise.",
        "The taxon's partial correlation with the outcome was tested on the arcsine-root, log and "
        "presence scales, and these tests were combined by Simes's rule.",
        *wording.own_steps(result),
        wording.multiplicity(result),
    ]
    return HEADING | {"methods": methods, "distances": distances, "taxa": taxa}
