"""What the report says of `ldm`."""

from q2_condassoc.errors import series
from q2_condassoc.methods import wording
from q2_condassoc.results import Result
from q2_condassoc.results.description import Description, Effect, TaxaDescription
from q2_condassoc.results.wording import number

HEADING = wording.heading(
    title="LDM",
    question="Which taxa are associated?",
    order=20,
    about="The linear decomposition model tests each taxon on its own. A taxon is detected if it "
    "goes with the outcome for any reason, even if it only travels with another that does.",
    caution="",
)
ROWS = wording.SCALES | {"sparse": "sparse signals"}
# The usual effect is on the arcsine-root scale. These are the hazard ratios on the others.
OTHER_SCALES = {
    "relative": "Hazard ratio per SD of relative abundance",
    "presence": "Hazard ratio",
}
OF_SHARES = (
    "These are changes in a taxon's share of the reads, which also falls when other taxa rise."
)
OF_REFERENCE = (
    "These are changes against a reference set of taxa that seem not to change, and not changes in "
    "cell counts."
)


def describe(result: Result) -> Description:
    if result.skipped:
        return HEADING
    grid = wording.grid(result, "Scale", result.community.index, ROWS)
    return HEADING | {
        "methods": _methods(result),
        "taxa": _with_fold_change(_taxa(result), result),
        "community": {"name": "LDM", "basis": "", "grid": grid, "statistics": {}},
    }


def _taxa(result: Result) -> TaxaDescription:
    subject = result.details["outcome"]["subject"]
    if wording.is_survival(result) and result.parameters["interaction"]:
        effect = _hazard_ratio("hazard_ratio", "Ratio of hazard ratios")
        effect["axis"] += (
            f" per SD of arcsine-root abundance: {result.details['outcome']['across']}"
        )
        others = dict.fromkeys(OTHER_SCALES, wording.correlation(result, "scale_effect"))
    elif wording.is_survival(result):
        effect = _hazard_ratio("hazard_ratio", "Hazard ratio per SD")
        effect["axis"] += " of arcsine-root abundance" + _measured_against(result)
        others = {key: _hazard_ratio("scale_effect", name) for key, name in OTHER_SCALES.items()}
        others["presence"]["step"] = "present against absent"
        for each in (effect, *others.values()):
            hazard = result.details["survival"]["hazard"].capitalize()
            each["axis"] = each["axis"].replace("Hazard", hazard)
    else:
        effect = wording.correlation(result)
        others = dict.fromkeys(OTHER_SCALES, wording.correlation(result, "scale_effect"))
    caveat = OF_REFERENCE if result.parameters["compositional"] else OF_SHARES
    finding = (f"is associated with {subject}", f"are associated with {subject}")
    p_values = [column for column in result.taxa if column.startswith("p_")]
    return wording.of_taxa(verdict="Associated", finding=finding, effect=effect) | {
        "caveat": caveat,
        "scale_effects": others if "scale_effect" in result.taxa else {},
        "components": wording.grid(result, "Scale", p_values, ROWS, prefix="p_"),
        "residuals": list(result.parameters["residuals"]),
        "null_shape": "A peak at the left is signal. Rare taxa can make a peak further right.",
    }


def _measured_against(result: Result) -> str:
    return ", relative to the reference set" * result.parameters["compositional"]


def _hazard_ratio(column: str, name: str) -> Effect:
    interval = [f"{column}_low", f"{column}_high"]
    return Effect(name=name, axis=name, column=column, interval=interval, ratio=True, signed=True)


def _methods(result: Result) -> list[str]:
    parameters, survival = result.parameters, wording.is_survival(result)
    scales = [wording.SCALES.get(scale, scale) for scale in parameters["scales"]]
    residuals = f", against {series(parameters['residuals'])} residuals" if survival else ""
    papers = "[@hu2020ldm; @hu2022survival]" if survival else "[@hu2020ldm]"
    sentences = [
        f"{wording.scope(result)} with the linear decomposition model {papers}, on the "
        f"{series(scales)} scale{'s' * (len(scales) > 1)}{residuals}."
    ]
    if len(scales) > 1 or len(parameters["residuals"]) > 1:
        sentences.append("These tests were combined by their smallest p-value [@zhu2022omnibus].")
    if parameters["compositional"]:
        sentences += _reference_set(result)
    if "presence" in parameters["scales"] and (depth := result.details["rarefaction_depth"]):
        lead = "In that test, presence" if parameters["compositional"] else "Presence"
        sentences.append(
            f"{lead} was averaged over all rarefactions to {depth:,.0f} reads [@hu2021presence]."
        )
    sentences += [
        f"P-values came from {wording.resamples(result, wording.resample(result) + 's')} per "
        f"taxon, and from {wording.community_permutations(result)} for the community.",
        *wording.own_steps(result),
        wording.multiplicity(result),
        *wording.contrasts(result),
    ]
    if survival:
        share = "share" if parameters["compositional"] else "relative abundance"
        sentences.append(
            f"Hazard ratios, per standard deviation of arcsine-root {share}, came from "
            f"Firth-penalised {result.details['survival']['model']}s [@heinze2001firth], with 95% "
            "Wald intervals. They were not used to select taxa. Proportional hazards were checked "
            "by score tests [@grambsch1994hazards]."
        )
        if parameters["interaction"]:
            across = result.details["outcome"]["across"]
            sentences.append(f"The interaction is the ratio of two such hazard ratios: {across}.")
    elif not parameters["interaction"]:
        sentences.append(_fold_changes(result))
    if len(result.by_stratum):
        sentences.append(_strata(result))
    return sentences


def _reference_set(result: Result) -> list[str]:
    reference = result.details["reference_set"]
    sentences = [
        "The tests were compositional: each taxon was measured as its share of itself and a "
        "reference set [@brill2022dacomp], without its own part of that set.",
        f"The set held {len(reference['features']):,} features, with "
        f"{number(100 * reference['share'], 2)}% of the average sample's reads, whose change with "
        "the outcome was closest to the median change of the common features. The most abundant "
        "were weighed down. This assumes that most common features do not change.",
        reference["thinned"],
        "The community was tested on shares of all reads.",
    ]
    return list(filter(None, sentences))


def _strata(result: Result) -> str:
    rows = result.by_stratum
    return (
        f"These effects were also estimated within {rows['stratum'].nunique():,} strata of "
        f"{result.parameters['strata']}, each by a model of its own, and compared by Cochran's Q "
        "and I² [@higgins2002heterogeneity]. The p-values of heterogeneity allowed for heavy "
        "tails, by taking each stratum's deviation as Student's t. They were "
        + "corrected for the number of groups, but " * ("contrast" in rows)
        + "not corrected for the number of taxa."
    )


def _fold_changes(result: Result) -> str:
    parameters, levels = result.parameters, result.details["levels"]
    step = (
        f"against {levels[0]}" if levels else f"per standard deviation of {parameters['outcome']}"
    )
    adjusted = any(parameters[name] for name in ("covariates", "strata", "cluster"))
    measure = "mean reads over the reference set's" if parameters["compositional"] else "mean share"
    return (
        f"Fold changes are those of a taxon's {measure}, {step}, from a multiplicative model"
        + " with the same design as the tests" * adjusted
        + ". Their 95% intervals came from sandwich standard errors"
        + f" by {parameters['cluster']}" * bool(parameters["cluster"])
        + ", with Student's t on the effective number of samples. They were not used to select "
        "taxa."
    )


def _with_fold_change(taxa: TaxaDescription, result: Result) -> TaxaDescription:
    """The effect to show, where there is one. Directions stay those of the scales tested."""
    if wording.is_survival(result) or result.parameters.get("interaction"):
        return taxa
    levels, name, column = result.details["levels"], "Log₂ fold change", "log2_fold_change"
    step = f"{levels[1]} against {levels[0]}" if len(levels) == 2 else ""
    per = "" if levels else f" per SD of {result.parameters['outcome']}"
    change = Effect(
        name=name + " per SD" * bool(per),
        axis=", ".join(filter(None, [name + per, step])) + _measured_against(result),
        step=step,
        column=column,
        interval=[f"{column}_low", f"{column}_high"],
        ratio=False,
        signed=True,
        furthest=10,
    )
    if len(levels) > 2:
        return taxa | {"part_effect": change}
    on_scales = dict.fromkeys(result.parameters["scales"], taxa["effect"]) | taxa["scale_effects"]
    return taxa | {"effect": change, "scale_effects": on_scales}
