"""What the report says of `community`."""

from q2_condassoc.errors import series
from q2_condassoc.methods import wording
from q2_condassoc.results import Result
from q2_condassoc.results.description import CommunityDescription, Description
from q2_condassoc.settings import CHOICES

HEADING = wording.heading(
    title="Community",
    question="Is the community as a whole associated?",
    order=10,
    about="This test asks whether samples with similar outcomes have similar communities.",
    caution="It does not say which taxa are responsible.",
)
COMBINATIONS = {
    "omnibus": "omnibus",
    "omisaln": "OMiSALN: the four powers",
    "omirkat": "OMiRKAT-S: the four distances",
}


def describe(result: Result) -> Description:
    if result.skipped:
        return HEADING
    method = result.parameters["method"]
    return HEADING | {
        "methods": [*community_methods(result, method), *_further_methods(result)],
        "distances": wording.distances(result),
        "community": of_community(result, method),
    }


def _further_methods(result: Result) -> list[str]:
    sentences = []
    if result.terms["term"].nunique() > 1:
        sentences.append(
            "Each term was also tested given all the others, and its R² is its share of the total "
            "sum of squares."
        )
        if wording.is_survival(result):
            sentences.append("Survival entered that table as its martingale residual.")
        if result.terms["compared"].any():
            sentences.append(
                "A term was compared within clusters if it varied within them, and else between "
                "them."
            )
    if "dispersion_p" in result.community and result.community["dispersion_p"].notna().any():
        sentences.append(
            "The groups' dispersion was tested in the same design, by each sample's distance to "
            "its centroid, adjusted for bias [@anderson2006dispersion]."
        )
    if diversity := result.details.get("diversity"):
        indices = ["Shannon's index (natural logarithms)", "the inverse Simpson index"]
        if depth := diversity["depth"]:
            indices.append(f"the richness expected in {depth:,.0f} reads [@hurlbert1971diversity]")
        sentences.append(f"Alpha diversity was tested in the same design, as {series(indices)}.")
    return [*sentences, *wording.contrasts(result)]


def method_name(result: Result, method: str) -> str:
    mirkat = "MiRKAT-S" if wording.is_survival(result) else "MiRKAT"
    return {"permanova": "PERMANOVA", "mirkat": mirkat, "omisa": "OMiSA"}[method]


def of_community(result: Result, method: str) -> CommunityDescription:
    distances, table = wording.distances(result), result.community
    names = COMBINATIONS | distances
    grid = wording.grid(result, "Distance", table.index, names)
    symbols = {"statistic": "F", "r2": "R²"} if "r2" in table else {"statistic": "Q"}
    statistics = {
        key: symbols
        for row in grid["rows"]
        for column, key in zip(grid["columns"], row["keys"], strict=True)
        if column != "combined" and row["name"] not in COMBINATIONS.values()
    }
    basis = f"{'Distances, combined' if len(distances) > 1 else 'Distance'}: "
    basis += series(distances.values())
    if method == "omisa":
        basis += ", with four kernels of abundances"
        for row in grid["rows"]:
            row["name"] = row["name"].replace("power_", "abundance to the power ")
    return CommunityDescription(
        name=method_name(result, method), basis=f"{basis}.", grid=grid, statistics=statistics
    )


def community_methods(result: Result, method: str) -> list[str]:
    name, on = method_name(result, method), series(wording.distances(result).values())
    by_smith = [step for step in wording.own_steps(result) if "Smith's method" in step]
    permutations = "permutations" if by_smith else "Freedman-Lane permutations"
    resampled = permutations + " [@hu2020ldm]" * (not by_smith)
    if result.parameters["sample_time"]:
        resampled = "redraws of who fails"
    elif wording.is_survival(result):
        residuals = series(each for each in CHOICES["residuals"] if each in result.samples)
        resampled = f"{permutations} of {residuals} residuals [@hu2022survival]"
    how = {
        "PERMANOVA": f"[@anderson2001permanova] on {on} distances, with {resampled}",
        "MiRKAT": f"[@zhao2015mirkat] on {on} distances",
        "MiRKAT-S": f"[@plantinga2017mirkats] on {on} distances",
        "OMiSA": f"[@koh2018omisa] on {on} distances and on four powers of the relative abundances",
    }[name]
    combined = " and combined the tests by their smallest p-value" * (len(result.community) > 1)
    return [
        f"The community was tested by {name} {how}.",
        f"We used {wording.community_permutations(result)}{combined}.",
        *by_smith,
    ]
