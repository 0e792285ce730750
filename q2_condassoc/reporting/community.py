"""The tables beside a test of the community: terms, pairs of groups, spread and diversity."""

import math
from typing import Any

import pandas as pd

from q2_condassoc.errors import series
from q2_condassoc.reporting.analyses import Entry
from q2_condassoc.reporting.sheet import Sheet, cell, interval, p_cell
from q2_condassoc.reporting.words import SIGNIFICANT, capitalised
from q2_condassoc.results import Result
from q2_condassoc.results.wording import number, percent

INDICES = {"shannon": "Shannon", "inverse_simpson": "Inverse Simpson", "richness": "Richness"}
MOST_PAIRS = 28  # those of eight groups


def of_composition(entry: Entry) -> list[Sheet]:
    return list(filter(None, [_terms(entry.result), _pairs(entry), _spread(entry.result)]))


def of_diversity(entry: Entry) -> list[Sheet]:
    return list(filter(None, [_diversity(entry.result), _diversity_in_pairs(entry.result)]))


def caution(result: Result) -> str:
    """Where a difference in spread could explain the community's p-value."""
    return result.details.get("dispersion", {}).get("caution", "")


def _distance(result: Result, metric: str) -> str:
    return result.description["distances"].get(metric, metric)


def _terms(result: Result) -> Sheet | None:
    terms = result.terms
    if terms["term"].nunique() < 2:
        return None
    rows: list[tuple[str, ...]] = []
    for metric, own in terms.groupby("metric", sort=False):
        rows.append((capitalised(_distance(result, metric)),))
        for term in own.to_dict("records"):
            compared = f" ({term['compared']} clusters)" if term.get("compared") else ""
            numbers = [
                f"{term['df']:,}",
                cell(term["r2"]),
                cell(term["statistic"]),
                p_cell(term["p"]),
            ]
            rows.append(
                (
                    term["term"] + compared,
                    *(numbers if term["df"] else ["explained by the other terms"]),
                )
            )
    return Sheet(
        "Each term, given the others",
        ("Term", "df", "R²", "F", "p"),
        tuple(rows),
        "R² is a share of all the variation here, and not of what adjustment leaves. The shares "
        "leave out what the terms have in common. df: degrees of freedom.",
        download="terms",
    )


def _contrasts(result: Result, of: str) -> pd.DataFrame:
    """Only `pairwise` says what each row is `of`."""
    contrasts = result.contrasts
    return contrasts[contrasts["of"] == of] if "of" in contrasts else contrasts[:0]


def _leading(pairs: pd.DataFrame) -> tuple[list[dict[str, Any]], str]:
    """The rows to list, and a sentence if they are not all."""
    if len(pairs) <= MOST_PAIRS:
        return pairs.to_dict("records"), ""
    cut = f" These are the {MOST_PAIRS} smallest p-values of {len(pairs):,}; the TSV has all."
    return pairs.nsmallest(MOST_PAIRS, "p").to_dict("records"), cut


def _pairs(entry: Entry) -> Sheet | None:
    result = entry.result
    pairs = _contrasts(result, "community")
    pairs = pairs[pairs["id"].isin(result.community.index[result.community["headline"].eq(True)])]
    if pairs.empty:
        return None
    caption = "Each pair is tested on its own samples, as for the boxed p-value, and q allows for "
    caption += "testing all pairs."
    columns = {"R²": ("estimate", cell), "p": ("p", p_cell), "q": ("q", p_cell)}
    columns |= {"Spread p": ("dispersion_p", p_cell), "Taxa": ("taxa", "{:,}".format)}
    pairs = pairs.assign(taxa=math.nan)
    if len(result.taxa):
        fdr, taxa = result.parameters["fdr"], _contrasts(result, "taxon")
        found = taxa["contrast"][(taxa["q"] <= fdr) & (taxa["same_as"] == "")].value_counts()
        pairs["taxa"] = found.reindex(pairs["contrast"], fill_value=0).to_numpy()
        caption += (
            f" The last column counts the taxa that differ, at a false discovery rate of "
            f"{percent(fdr)} over all taxa and pairs."
        )
    columns = {title: each for title, each in columns.items() if pairs[each[0]].notna().any()}
    caption += " Spread p tests whether the two differ in spread." * ("Spread p" in columns)
    listed, cut = _leading(pairs)
    return Sheet(
        "Pairs of groups",
        ("Pair", *columns),
        tuple(
            (pair["contrast"], *(text(pair[key]) for key, text in columns.values()))
            for pair in listed
        ),
        caption + cut,
        download="contrasts",
    )


def _spread(result: Result) -> Sheet | None:
    means = result.details.get("dispersion", {}).get("means")
    if not means or (p := result.community["dispersion_p"]).isna().all():
        return None

    def listed(of_groups: dict[str, float]) -> str:
        return "; ".join(f"{group} {number(mean, 2)}" for group, mean in of_groups.items())

    if p[list(means)].min() > SIGNIFICANT:
        conclusion = "There is no clear evidence that the groups differ in their spread."
    elif caution(result):
        conclusion = "A difference in spread can by itself give the community a small p-value."
    else:
        differing = [_distance(result, metric) for metric in means if p[metric] <= SIGNIFICANT]
        conclusion = f"The groups seem to differ in their spread, by {series(differing)}."
    return Sheet(
        "Spread within the groups",
        ("Distance", "Spread", "p"),
        tuple(
            (capitalised(_distance(result, metric)), listed(each), p_cell(p[metric]))
            for metric, each in means.items()
        ),
        f"{conclusion} Spread, or dispersion, is the mean distance to the group's centroid.",
        labels=2,
    )


def _diversity(result: Result) -> Sheet | None:
    table = result.diversity.dropna(subset="p")
    if table.empty:
        return None
    details, sized = result.details["diversity"], bool(table["estimate"].notna().any())
    sentences = [
        f"Estimate: {details['estimate']}." * sized,
        "The tests adjust for the same columns as the community test. Their p-values are not "
        "corrected for trying several indices.",
        details["depth"]
        and f"Richness is the number of features expected in {details['depth']:,.0f} reads.",
    ]
    return Sheet(
        "Alpha diversity",
        ("Index", *("Estimate", "95% interval") * sized, "p"),
        tuple(
            (INDICES.get(index, index), *interval(*numbers) * sized, p_cell(p))
            for index, *numbers, p in table[["estimate", "low", "high", "p"]].itertuples()
        ),
        " ".join(filter(None, sentences)),
        download="diversity",
    )


def _diversity_in_pairs(result: Result) -> Sheet | None:
    pairs = _contrasts(result, "diversity")
    if pairs["contrast"].nunique() < 2:
        return None
    listed, cut = _leading(pairs)
    rows: list[tuple[str, ...]] = []
    for index in result.diversity.index:
        own = [
            (
                pair["contrast"],
                *interval(pair["estimate"], pair["low"], pair["high"]),
                p_cell(pair["q"]),
            )
            for pair in listed
            if pair["id"] == index
        ]
        rows += [(INDICES.get(index, index),), *own] if own else []
    return Sheet(
        "Alpha diversity in pairs of groups",
        ("Pair", "Difference", "95% interval", "q"),
        tuple(rows),
        f"Each index's q-values allow for testing all pairs. The intervals do not.{cut}",
        download="contrasts",
    )
