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
from typing import Any, Protocol

from benchmarks.cases import Case
from benchmarks.exports import export_intervals, export_study
from benchmarks.processes import THREADS, Failed, call, run

DRIVERS = Path(__file__).parent / "drivers"


class Peer(Protocol):
    @property
    def name(self) -> str: ...

    def version(self) -> str | None:
        """None where the peer is not installed."""

    def answers(self, case: Case, *arguments: Any) -> dict[str, float]:
        """Its `seconds` for the case, and any statistics to compare."""


@dataclass(frozen=True)
class Program:
    name: str
    driver: str
    variable: str  # names its R libraries, or its Python interpreter
    workers: tuple[int, ...] = (THREADS,)  # numbers of R processes to try; the quickest counts
    export: Callable[[Case, Path], None] = export_study

    def version(self) -> str | None:
        """A driver without arguments prints only this."""
        try:
            return self._drive().splitlines()[-1]
        except (Failed, OSError):
            return None

    def answers(self, case: Case, *arguments: Any) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as folder:
            call(self.export, case, Path(folder))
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


CAT_BOOTSTRAP = Program("CATMicrobiome at 806b38d", "cat_bootstrap.R", "BENCH_CAT_BOOTSTRAP_LIBS")
CAT_PERMUTATION = Program(
    "CATMicrobiome at 17cb6b9", "cat_permutation.R", "BENCH_CAT_PERMUTATION_LIBS"
)
LDM = Program("LDM `ldm`", "ldm.R", "BENCH_LDM_LIBS", (1, THREADS))
PERMANOVA_FL = Program("LDM `permanovaFL`", "permanova_fl.R", "BENCH_LDM_LIBS", (1, THREADS))
UNIFRAC = Program("unifrac", "unifrac_per_taxon.py", "BENCH_UNIFRAC_PYTHON")
SKBIO = Program("scikit-bio", "skbio_permanova.py", "BENCH_SKBIO_PYTHON")
COXPH = Program("a loop of `coxph`", "coxph.R", "BENCH_SURVIVAL_LIBS", (1,), export_intervals)


class Strata:
    """This package, with the case's one covariate as `strata`."""

    name = "the column as `strata`"

    def version(self) -> str:
        return "q2-condassoc"

    def answers(self, case: Case, *arguments: Any) -> dict[str, float]:
        (column,) = case.parameters["covariates"]
        return {"seconds": case.but(covariates=[], strata=column).time().seconds}
