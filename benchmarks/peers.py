"""Find the peers, hand them a study as files, and read back their time and their answers.

Each script in drivers/ takes a folder and its own arguments, times only the peer's own call, and
writes `name<TAB>number` lines to answers.tsv there: `seconds`, and statistics to compare.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.processes import THREADS, Failed, call, run
from benchmarks.studies import Study

DRIVERS = Path(__file__).parent / "drivers"


@dataclass(frozen=True)
class Peer:
    name: str
    driver: str
    variable: str  # names its R libraries, or its Python interpreter
    workers: tuple[int, ...] = (THREADS,)  # numbers of R processes to try; the quickest counts

    def version(self) -> str | None:
        """None where the peer is not installed. A driver without arguments prints only this."""
        try:
            return self._drive().splitlines()[-1]
        except (Failed, OSError):
            return None

    def answers(self, study: Callable[[], Study], *arguments: object) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as folder:
            call(_export, study, Path(folder))
            tries = [self._try(Path(folder), arguments, workers) for workers in self.workers]
        return min(tries, key=lambda answers: answers["seconds"])

    def _try(self, folder: Path, arguments: Sequence[object], workers: int) -> dict[str, float]:
        self._drive([folder, *arguments], workers)
        lines = (folder / "answers.tsv").read_text().splitlines()
        return {name: float(number) for name, number in (line.split("\t") for line in lines)}

    def _drive(self, arguments: Sequence[object] = (), workers: int = 1) -> str:
        given, command = os.environ.get(self.variable), [DRIVERS / self.driver, *arguments]
        if self.driver.endswith(".py"):
            return run([given or sys.executable, *command]).value
        env = {
            "R_LIBS": os.pathsep.join(filter(None, [given, os.environ.get("R_LIBS")])),
            "OPENBLAS_NUM_THREADS": str(THREADS // workers),
            "WORKERS": str(workers),
            "DRIVERS": str(DRIVERS),
        }
        return run(["Rscript", *command], env).value


CAT_BOOTSTRAP = Peer("CATMicrobiome at 806b38d", "cat_bootstrap.R", "BENCH_CAT_BOOTSTRAP_LIBS")
CAT_PERMUTATION = Peer(
    "CATMicrobiome at 17cb6b9", "cat_permutation.R", "BENCH_CAT_PERMUTATION_LIBS"
)
LDM = Peer("LDM `ldm`", "ldm.R", "BENCH_LDM_LIBS", (1, THREADS))
PERMANOVA_FL = Peer("LDM `permanovaFL`", "permanova_fl.R", "BENCH_LDM_LIBS", (1, THREADS))
UNIFRAC = Peer("unifrac", "unifrac_per_taxon.py", "BENCH_UNIFRAC_PYTHON")
SKBIO = Peer("scikit-bio with its binaries", "skbio_permanova.py", "BENCH_SKBIO_PYTHON")


def _export(read: Callable[[], Study], folder: Path) -> None:
    """Write a study's files, with the samples in one order throughout."""
    study = read()
    if "table" in study:
        counts = study["table"].to_dataframe(dense=True).T
        counts.to_csv(folder / "table.tsv", sep="\t")
        samples = counts.index
    else:
        (matrix,) = study["distance_matrices"]
        np.save(folder / "distances.npy", matrix.data)
        samples = list(matrix.ids)
    study["metadata"].loc[samples].to_csv(folder / "metadata.tsv", sep="\t")
    if "taxonomy" in study:
        labels = study["taxonomy"].loc[counts.columns].str.split("; ", expand=True)
        labels.to_csv(folder / "taxonomy.tsv", sep="\t")
        study["phylogeny"].write(str(folder / "tree.nwk"))
