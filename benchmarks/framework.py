"""A study as QIIME 2 users run it: artifacts on disk, `qiime` commands and the Artifact API."""

import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from importlib import import_module
from pathlib import Path

import yaml

from benchmarks.cases import TESTS, Case
from benchmarks.processes import THREADS, Measured, call, run
from benchmarks.studies import Study
from validation.release import CHECKOUT

ACTIONS = (*TESTS, "report", "analyze")
TYPES = {
    "table": "FeatureTable[Frequency]",
    "taxonomy": "FeatureData[Taxonomy]",
    "phylogeny": "Phylogeny[Rooted]",
}
GROUPS = "groups"  # the name of the parameter, of its file and of its column


@dataclass(frozen=True)
class Workspace:
    """A folder with a study's files. A case's `test` may here be any of `ACTIONS`."""

    folder: Path
    package: Path = CHECKOUT

    def qiime(self, *words: object, env: Mapping[str, str] | None = None) -> Measured:
        command = [sys.executable, self.package / "scripts" / "run_qiime.py", *words]
        return run(command, {"PYTHONPATH": str(self.package), **(env or {})})

    def validate(self) -> Measured:
        return self.qiime("tools", "validate", self.folder / "table.qza")

    def command(self, case: Case, env: Mapping[str, str] | None = None) -> Measured:
        return self.qiime("condassoc", case.test, *self._words(case), env=env)

    def action(self, case: Case) -> Callable[[], object]:
        """Load the artifacts, and give the call of the Artifact API."""
        from qiime2 import Artifact, Metadata

        inputs = {name: Artifact.load(str(path)) for name, path in self._artifacts(case).items()}
        inputs["metadata"] = Metadata.load(str(self.folder / "metadata.tsv"))
        if self._groups.exists():
            inputs[GROUPS] = Metadata.load(str(self._groups)).get_column(GROUPS)
        action = getattr(import_module("qiime2.plugins.condassoc.actions"), case.test)
        return partial(action, **case.parameters | inputs, threads=THREADS)

    def seconds_in_analyze(self, test: str) -> float:
        """How long a test took in the last `analyze`, by its provenance."""
        with zipfile.ZipFile(self._output("analyze", f"{test}-results")) as archive:
            files = (name for name in archive.namelist() if name.endswith("/action.yaml"))
            records = [yaml.load(archive.read(name), yaml.BaseLoader) for name in files]
        (runtime,) = (
            each["execution"]["runtime"]
            for each in records
            if each["action"].get("action") == "run_partition"
        )
        start, end = (datetime.fromisoformat(runtime[each]) for each in ("start", "end"))
        return (end - start).total_seconds()

    def _words(self, case: Case) -> list[object]:
        if case.test == "report":
            if not (results := self._output("cat", "results")).exists():
                self.command(case.but("cat"))
            return ["--i-results", results, *self._outputs("report", "visualization")]
        words: list[object] = ["--m-metadata-file", self.folder / "metadata.tsv"]
        for name, path in self._artifacts(case).items():
            words += [f"--i-{name}", path]
        for name, value in (case.parameters | {"threads": THREADS}).items():
            option = f"--p-{name.replace('_', '-')}"
            if value is True:
                words.append(option)
            else:
                words += [option, *(value if isinstance(value, list) else [value])]
        if self._groups.exists():
            words += ["--m-groups-file", self._groups, "--m-groups-column", GROUPS]
        if case.test != "analyze":
            return words + self._outputs(case.test, "results")
        return words + self._outputs("analyze", *(f"{t}-results" for t in TESTS), "visualization")

    def _output(self, action: str, name: str) -> Path:
        extension = "qzv" if name == "visualization" else "qza"
        return self.folder / f"{self.package.name}-{action}-{name}.{extension}"

    def _outputs(self, action: str, *names: str) -> list[object]:
        return [word for name in names for word in (f"--o-{name}", self._output(action, name))]

    def _artifacts(self, case: Case) -> dict[str, Path]:
        return case.taken({path.stem: path for path in map(self._input, TYPES) if path.exists()})

    @property
    def _groups(self) -> Path:
        return self.folder / f"{GROUPS}.tsv"

    def _input(self, name: str) -> Path:
        return self.folder / f"{name}.qza"


@contextmanager
def workspace(study: Callable[[], Study]) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as folder:
        call(_save, study, Path(folder))
        yield Workspace(Path(folder))


def _save(read: Callable[[], Study], folder: Path) -> None:
    from qiime2 import Artifact

    study = read()
    study["taxonomy"] = study["taxonomy"].rename_axis("Feature ID").rename("Taxon")
    for name in TYPES.keys() & study.keys():
        Artifact.import_data(TYPES[name], study[name]).save(str(folder / name))
    study["metadata"].rename_axis("sample-id").to_csv(folder / "metadata.tsv", sep="\t")
    if GROUPS in study:
        study[GROUPS].rename_axis("id").rename(GROUPS).to_csv(folder / f"{GROUPS}.tsv", sep="\t")
