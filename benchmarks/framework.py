"""A case as QIIME 2 users run it: artifacts on disk, `qiime` commands and the Artifact API."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.cases import Case
from benchmarks.processes import call, run

QIIME = Path(sys.prefix, "bin", "qiime")
TESTS = ("cat", "ldm", "community", "conditional")
ACTIONS = (*TESTS, "report", "analyze")
TYPES = {
    "table": "FeatureTable[Frequency]",
    "taxonomy": "FeatureData[Taxonomy]",
    "phylogeny": "Phylogeny[Rooted]",
}


@dataclass(frozen=True)
class Workspace:
    """A folder with a case's study. Any action can run there, with the case's parameters."""

    case: Case
    folder: Path

    def validation(self) -> list[object]:
        return [QIIME, "tools", "validate", self.folder / "table.qza"]

    def command(self, action: str) -> list[object]:
        words = [QIIME, "condassoc", action]
        if action == "report":
            results = self.folder / "cat-results.qza"
            if not results.exists():
                run(self.command("cat"))
            return [*words, "--i-results", results, "--o-visualization", self.folder / "report"]
        for name, path in self._artifacts(action).items():
            words += [f"--i-{name}", path]
        words += ["--m-metadata-file", self.folder / "metadata.tsv"]
        for name, value in self.case.parameters.items():
            words += [f"--p-{name.replace('_', '-')}", value]
        outputs = ["results"]
        if action == "analyze":
            outputs = [*(f"{test}-results" for test in TESTS), "visualization"]
        for name in outputs:
            words += [f"--o-{name}", self.folder / f"{action}-{name}"]
        return words

    def prepare(self, test: str) -> Callable[[], object]:
        """Load the artifacts, and give the call of the action."""
        from qiime2 import Artifact, Metadata

        inputs = {name: Artifact.load(str(path)) for name, path in self._artifacts(test).items()}
        metadata = Metadata.load(str(self.folder / "metadata.tsv"))
        action = getattr(import_module("qiime2.plugins.condassoc.actions"), test)
        return partial(action, **inputs, metadata=metadata, **self.case.parameters)

    def _artifacts(self, action: str) -> dict[str, Path]:
        return self.case.but(action).taken({name: self.folder / f"{name}.qza" for name in TYPES})


@contextmanager
def workspace(case: Case) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as folder:
        call(_save, case, Path(folder))
        yield Workspace(case, Path(folder))


def _save(case: Case, folder: Path) -> None:
    from qiime2 import Artifact

    study = case.study()
    study["taxonomy"] = study["taxonomy"].rename_axis("Feature ID").rename("Taxon")
    for name, semantic_type in TYPES.items():
        Artifact.import_data(semantic_type, study[name]).save(str(folder / name))
    study["metadata"].rename_axis("sample-id").to_csv(folder / "metadata.tsv", sep="\t")
