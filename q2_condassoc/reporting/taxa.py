"""A result's taxa as the page lists them."""

import numpy as np
import pandas as pd

from q2_condassoc.reporting.directions import Direction, Directions
from q2_condassoc.reporting.labels import Labels
from q2_condassoc.results import Result
from q2_condassoc.results.description import TaxaDescription

# Columns that a test need not give.
BLANK = {"direction": 0} | dict.fromkeys(("same_as", "lineage", "higher_in", "scale", "rivals"), "")
FEATURE_DEPTH = 1000  # below every lineage


def listed_taxa(result: Result, description: TaxaDescription, labels: Labels) -> pd.DataFrame:
    """The top taxa first, with these further columns:

    label, rival_labels, and those of a `Direction`
    depth: in the taxonomy, where a group's is 0
    effect_size: how far its effect is from none
    naming: larger for the taxon that better names the reads that it shares with others
    hypothesis: the same for all taxa with the same reads, which are one test
    stands_for_it: true for the one of those that the page lists and counts
    specific: whether any of those is among the most specific discoveries, where ranks are several
    """
    defaults = BLANK | {"most_specific": result.taxa["detected"]}
    taxa = result.taxa.assign(**{k: v for k, v in defaults.items() if k not in result.taxa})
    depths = {key: len(labels.above(key)) for key in result.lineages.index}
    depth = np.select(
        [taxa["rank"] == "feature", taxa["rank"] == "group"],
        [FEATURE_DEPTH, 0],
        [depths.get(key, 1) for key in taxa.index],
    )
    # The deepest lineage with a name of its own, else a feature, else a vague lineage.
    vague = np.array([labels.is_vague(key) for key in taxa.index], dtype=bool)
    naming = np.select([depth == FEATURE_DEPTH, vague], [0, -depth], depth + 1)
    taxa = taxa.assign(
        label=labels.of(taxa),
        rival_labels=_rival_labels(result, taxa, labels),
        depth=depth,
        naming=naming,
        hypothesis=taxa["same_as"].where(taxa["same_as"] != "", taxa.index),
        **_directions(taxa, Directions(result, description)),
    )
    size = taxa[description["effect"]["column"]]
    size = np.log(size).abs() if description["effect"]["ratio"] else size.abs()
    p = taxa["p"].mask(taxa["detected"] & description["by_effect"], 0)
    taxa = taxa.assign(effect_size=size).iloc[np.lexsort([-naming, -size, p, ~taxa["detected"]])]
    return taxa.assign(
        stands_for_it=~taxa["hypothesis"].duplicated(),
        specific=taxa.groupby("hypothesis")["most_specific"].transform("any")
        & (taxa["rank"].nunique() > 1),
    )


def _directions(taxa: pd.DataFrame, directions: Directions) -> dict[str, pd.Series]:
    rows = [directions.of(taxon) for taxon in taxa.to_dict("records")]
    return dict(pd.DataFrame(rows, taxa.index, Direction._fields).items())


def _rival_labels(result: Result, taxa: pd.DataFrame, labels: Labels) -> list[str]:
    """A rival is named by a lineage's label, or by a feature's ID."""
    if not any(taxa["rivals"]):
        return list(taxa["rivals"])
    known = {name: labels.name(key) for key, name in result.lineages["name"].items()}
    ambiguous = result.lineages["name"][result.lineages["name"].duplicated()]
    features = taxa[taxa["rank"] == "feature"]
    above = dict(zip(features["name"], features["lineage"], strict=True))
    above |= result.plots.get("rivals", {})
    for name in set(ambiguous):
        del known[name]

    def label(rival: str) -> str:
        return known.get(rival) or labels.feature(rival, above.get(rival, ""))

    return [", ".join(map(label, rivals.split(", "))) for rivals in taxa["rivals"]]
