"""A simulated study with planted taxa, for the demo, the tutorials and the tests.

`python -m q2_condassoc.simulate FOLDER` writes it as files that QIIME 2 can import.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from biom import Table
from biom.util import biom_open
from numpy.typing import NDArray
from skbio import TreeNode

PREFIXES = "pcofg"
SPLITS = (4, 2, 2, 2, 2)  # the children of a taxon, from the kingdom down to the family
SYLLABLES = ("ba", "ce", "di", "fo", "gu", "la", "me", "ni", "po", "ru", "sa", "te", "vi", "zo")
ENDINGS = ("ota", "ia", "ales", "aceae", "ella")
# Places in the order of the genera's abundance.
HELPFUL, HARMFUL, PASSENGER = 1, 3, 6


@dataclass(frozen=True)
class SimulatedStudy:
    """`planted` names a `helpful` and a `harmful` genus, and a `passenger` tied to the first."""

    table: pd.DataFrame
    metadata: pd.DataFrame
    taxonomy: pd.Series
    phylogeny: TreeNode
    planted: dict[str, str]

    def biom_table(self) -> Table:
        return Table(self.table.to_numpy().T, list(self.table.columns), list(self.table.index))

    def write(self, folder: Path) -> None:
        """Write table.biom, metadata.tsv, taxonomy.tsv and tree.nwk."""
        folder.mkdir(parents=True, exist_ok=True)
        with biom_open(str(folder / "table.biom"), "w") as file:
            self.biom_table().to_hdf5(file, "q2-condassoc")
        self.metadata.to_csv(folder / "metadata.tsv", sep="\t")
        self.taxonomy.to_csv(folder / "taxonomy.tsv", sep="\t")
        self.phylogeny.write(str(folder / "tree.nwk"))


def simulate(
    samples: int = 96, features: int = 300, seed: int = 0, effect: float = 1.0
) -> SimulatedStudy:
    """Patients at three centres, with a treatment `response`, a `tumor_change` and survival.

    All three outcomes depend on age and, as strongly as `effect` says, on the two planted genera.
    The taxa's names are made up.
    """
    rng = np.random.default_rng(seed)
    n_genera = int(np.prod(SPLITS))
    genus_at = rng.permutation(n_genera)  # the genus at each place in the order of abundance
    place = np.arange(features) % n_genera
    ids = [f"ASV{number + 1:0{len(str(features))}}" for number in range(features)]
    labels = _labels(rng)

    blooms = rng.normal(size=(samples, n_genera))
    blooms[:, PASSENGER] = 0.85 * blooms[:, HELPFUL] + 0.5 * blooms[:, PASSENGER]
    typical = -1.2 * np.log1p(place) - 0.9 * (np.arange(features) // n_genera) ** 0.8
    shares = np.exp(typical + blooms[:, place]) * rng.gamma(
        np.clip(4 * np.exp(typical / 1.5), 0.05, None), size=(samples, features)
    )
    depths = rng.lognormal(np.log(8000), 0.4, samples).astype(int)
    counts = rng.multinomial(depths, shares / shares.sum(axis=1, keepdims=True))

    metadata = _metadata(rng, effect * (blooms[:, HARMFUL] - blooms[:, HELPFUL]))
    lineages = [labels[genus] for genus in genus_at[place]]
    taxonomy = pd.Series(map("; ".join, lineages), pd.Index(ids, name="Feature ID"), name="Taxon")
    roles = {"helpful": HELPFUL, "harmful": HARMFUL, "passenger": PASSENGER}
    return SimulatedStudy(
        pd.DataFrame(counts, metadata.index, ids),
        metadata,
        taxonomy,
        _tree(rng, ids, lineages),
        {role: labels[genus_at[at]][-1] for role, at in roles.items()},
    )


def _labels(rng: np.random.Generator) -> list[list[str]]:
    """The lineage of each genus."""
    stems = iter(
        rng.permutation([a + b + c for a in SYLLABLES for b in SYLLABLES for c in "lmnrst"])
    )
    lineages = [["k__Bacteria"]]
    for prefix, splits, ending in zip(PREFIXES, SPLITS, ENDINGS, strict=True):
        lineages = [
            [*lineage, f"{prefix}__{next(stems).capitalize()}{ending}"]
            for lineage in lineages
            for _ in range(splits)
        ]
    return lineages


def _metadata(rng: np.random.Generator, harm: NDArray[np.float64]) -> pd.DataFrame:
    n = len(harm)
    age = rng.normal(62, 10, n).round()
    risk = harm + (age - 62) / 25
    change = 18 * (risk + rng.normal(size=n))
    death, last_visit = 24 * rng.weibull(1.3, n) / np.exp(0.6 * risk), rng.uniform(12, 60, n)
    columns = {
        "response": np.where(change < np.median(change), "responder", "non-responder"),
        "tumor_change": change.round(1),
        "time": np.minimum(death, last_visit).round(1) + 0.1,
        "event": (death <= last_visit).astype(int),
        "age": age,
        "sex": rng.choice(["female", "male"], n),
        "centre": rng.choice(["north", "south", "west"], n),
    }
    ids = [f"P{number + 1:0{len(str(n))}}" for number in range(n)]
    return pd.DataFrame(columns, pd.Index(ids, name="sample-id")).round(1)


def _tree(rng: np.random.Generator, ids: list[str], lineages: list[list[str]]) -> TreeNode:
    """The taxonomy as a tree, with random branch lengths."""
    tree = TreeNode.from_taxonomy(
        (i, lineage[1:]) for i, lineage in zip(ids, lineages, strict=True)
    )
    for node in tree.preorder(include_self=False):
        node.length = round(rng.gamma(4, 0.01 if node.is_tip() else 0.02), 5)
    return tree


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a simulated study with planted taxa.")
    parser.add_argument("folder", type=Path)
    study = simulate()
    study.write(parser.parse_args().folder)
    print("Planted:", ", ".join(f"{name} ({role})" for role, name in study.planted.items()))


if __name__ == "__main__":
    main()
