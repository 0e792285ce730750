"""The parts of a description that several methods share."""

from collections.abc import Iterable, Mapping

from q2_condassoc.errors import counted, series
from q2_condassoc.results import Result
from q2_condassoc.results.description import Description, Effect, Grid, TaxaDescription
from q2_condassoc.results.wording import percent

METRICS = {
    "braycurtis": "Bray-Curtis",
    "braycurtis_counts": "Bray-Curtis on counts",
    "jaccard": "Jaccard",
    "jaccard_rarefied": "Jaccard over all rarefactions",
    "weighted_jaccard_counts": "weighted Jaccard on counts",
    "hellinger": "Hellinger",
    "aitchison": "Aitchison",
    "unweighted_unifrac": "unweighted UniFrac",
    "weighted_unifrac": "weighted UniFrac",
    "weighted_normalized_unifrac": "normalised weighted UniFrac",
    "generalized_unifrac": "generalised UniFrac",
}
SCALES = {
    "relative": "relative abundance",
    "arcsine": "arcsine root",
    "log": "log",
    "presence": "presence",
}


def heading(*, title: str, question: str, order: int, about: str, caution: str) -> Description:
    """All that is said of a test that was skipped."""
    return Description(
        title=title,
        question=question,
        order=order,
        about=about,
        caution=caution,
        methods=[],
        distances={},
        taxa=None,
        community=None,
    )


def of_taxa(*, verdict: str, finding: tuple[str, str], effect: Effect) -> TaxaDescription:
    """A test of taxa with nothing but an effect to show. Methods change what differs."""
    return TaxaDescription(
        verdict=verdict,
        finding=list(finding),
        caveat="",
        effect=effect,
        scales=SCALES,
        scale_effects={},
        given="",
        highest_group=True,
        by_effect=False,
        tree=False,
        components=None,
        residuals=[],
        null_shape="A peak at the left is signal.",
    )


def is_survival(result: Result) -> bool:
    return bool(result.details["outcome_kind"] == "survival")


def correlation(result: Result, column: str = "effect") -> Effect:
    outcome, is_product = result.details["outcome"], result.parameters["interaction"]
    levels = [] if is_product else result.details["levels"]
    signed = outcome.get("signed", len(levels) <= 2)
    name = "Partial correlation" if signed else "Multiple correlation"
    target = "hazard" if is_survival(result) and not is_product else outcome["subject"]
    axis = f"{name} with {target}" + (f" = {levels[1]}" if len(levels) == 2 else "")
    return Effect(name=name, axis=axis, column=column, interval=[], ratio=False, signed=signed)


def distances(result: Result) -> dict[str, str]:
    """A matrix that the user named keeps that name."""
    names = {name: name for name in result.parameters.get("distance_names", [])}
    return names | {metric: METRICS.get(metric, metric) for metric in result.parameters["metrics"]}


def grid(
    result: Result, corner: str, keys: Iterable[str], names: Mapping[str, str], prefix: str = ""
) -> Grid:
    """From keys that are a row's name, and for survival then "_" and a residual."""
    rows: dict[str, dict[str, str]] = {}
    for key in keys:
        name = key.removeprefix(prefix)
        row, _, column = name.rpartition("_") if is_survival(result) else (name, "", "p-value")
        rows.setdefault(names.get(row, row), {})[column] = key
    return Grid(
        corner=corner,
        columns=list(next(iter(rows.values()))),
        rows=[{"name": name, "keys": list(cells.values())} for name, cells in rows.items()],
    )


def scope(result: Result) -> str:
    """The start of a sentence, which says what taxa were tested."""
    parameters, tested = result.parameters, result.taxa[result.taxa["p"].notna()]
    if named := parameters.get("taxa"):
        together = " as one unit" if parameters.get("together") else ""
        return f"We tested {series(named, 20)}{together}"
    taxa = counted(int((tested["same_as"] == "").sum()), "distinct taxon", "distinct taxa")
    ranks = list(dict.fromkeys(result.taxa["rank"]))
    seen = f"seen in at least {counted(parameters['min_prevalence'], 'sample')}"
    return f"We tested {taxa} {seen}, at the {series(ranks)} level{'s' * (len(ranks) > 1)},"


def resamples(result: Result, noun: str) -> str:
    counts = result.taxa["resamples"][result.taxa["p"].notna()].tolist() or [0]
    least, most = min(counts), max(counts)
    return f"{least:,} {noun}" if least == most else f"{least:,} to {most:,} {noun}"


def resample(result: Result) -> str:
    """The noun for one resample of the outcome."""
    return "redraw" if result.parameters["sample_time"] else "permutation"


def community_permutations(result: Result) -> str:
    return counted(int(result.community["permutations"].max()), resample(result))


def contrasts(result: Result) -> list[str]:
    if result.contrasts.empty or not result.parameters["pairwise"]:
        return []
    family = "all taxa and pairs together" if len(result.taxa) else "the pairs [@benjamini1995fdr]"
    return [f"Each pair of groups was also tested on its own samples, with q-values over {family}."]


def own_steps(result: Result) -> list[str]:
    """The steps that the test recorded, as against those that prepared the data for it."""
    return list(result.details["test_steps"])


def multiplicity(result: Result) -> str:
    return (
        f"Taxa were detected at a false discovery rate of {percent(result.parameters['fdr'])}, "
        "with q-values taken over all ranks together [@benjamini1995fdr]. Taxa with the same "
        "reads counted as one hypothesis."
    )
