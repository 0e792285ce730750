"""Provenance records the parameters and citations, and can be replayed."""

import re
import runpy
import zipfile

import pytest
import qiime2
import yaml
from same import assert_same

from q2_condassoc import Result


@pytest.fixture(scope="module")
def saved(ldm_artifact, tmp_path_factory):
    return ldm_artifact.save(str(tmp_path_factory.mktemp("provenance") / "ldm.qza"))


def test_parameters_are_recorded(actions, ldm_artifact, saved):
    with zipfile.ZipFile(saved) as archive:
        text = archive.read(f"{ldm_artifact.uuid}/provenance/action/action.yaml")
    action = yaml.load(text, yaml.BaseLoader)["action"]
    recorded = {name: value for each in action["parameters"] for name, value in each.items()}
    assert recorded.keys() == actions["ldm"].signature.parameters.keys()
    assert [recorded[name] for name in ("time", "permutations", "seed")] == ["time", "999", "0"]


def test_citations_are_recorded(ldm_artifact):
    cited = [each for key, each in ldm_artifact.citations.items() if "|method:ldm|" in key]
    assert "10.1371/journal.pcbi.1010509" in [each.fields.get("doi") for each in cited]


def test_replay_gives_the_same_result(artifacts, study, ldm_artifact, saved, tmp_path, monkeypatch):
    replay = pytest.importorskip("qiime2.core.archive.provenance_lib")
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "replay.py"
    replay.replay_provenance(
        replay.ReplayPythonUsage, saved, str(script), use_recorded_metadata=True
    )
    study.write(tmp_path)
    # Replay leaves a blank for the source of each import.
    sources = {"FeatureTable[Frequency]": "table.biom", "FeatureData[Taxonomy]": "taxonomy.tsv"}
    blank = r"'(\S+)',\s*<your data here>"
    script.write_text(re.sub(blank, lambda m: f"{m[1]!r}, {sources[m[1]]!r}", script.read_text()))
    runpy.run_path(str(script))
    (again,) = tmp_path.glob("results*.qza")
    assert_same(qiime2.Artifact.load(str(again)).view(Result), ldm_artifact.view(Result))
