"""The manual's commands run as written, and find what the text says."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import qiime2

from q2_condassoc import Result
from q2_condassoc.simulate import simulate

DOCS = Path(__file__).parents[1] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


STUDY, _, SHOTGUN = page("tutorial").partition("## A MetaPhlAn table")
RESPONSE, _, SURVIVAL = STUDY.partition("\n## Survival\n")


def follow(text, folder):
    """Run its shell blocks as one session and then its Python blocks. Gives what they printed."""
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    printed = ""
    for language, command in {"sh": ["bash", "-e"], "python": [sys.executable]}.items():
        script = "".join(re.findall(rf"^```{language}\n(.*?)^```$", text, re.M | re.S))
        printed += subprocess.check_output(
            [*command, "-c", script], cwd=folder, env=os.environ | {"PATH": path}, text=True
        )
    return printed


def load(path):
    return qiime2.Artifact.load(str(path)).view(Result)


def genera(path):
    taxa = load(path).taxa
    return taxa.set_index(taxa["name"].str.removeprefix("g__"))


def community_p(path):
    return load(path).community.query("headline")["p"].item()


def test_the_shotgun_tutorial(tmp_path):
    follow(SHOTGUN, tmp_path)
    study = tmp_path / "shotgun"
    ldm, conditional = (
        genera(study / "response" / f"{t}_results.qza") for t in ("ldm", "conditional")
    )
    table, taxonomy = simulate().table, simulate().taxonomy
    share = table.loc[:, taxonomy.str.endswith("Zonitella")].sum(axis=1) / table.sum(axis=1)
    assert ldm["mean_abundance"]["Zonitella"] == pytest.approx(share.mean(), rel=1e-4)
    assert ldm["detected"][["Zonitella", "Divisella"]].tolist() == [True, True]
    assert conditional["detected"][["Zonitella", "Divisella"]].tolist() == [True, False]
    page = (study / "response" / "report" / "index.html").read_text("utf-8")
    assert "nested rows" in page
    used = load(study / "south.qza").samples["used"]
    assert used.equals((simulate().metadata["centre"] != "north").rename_axis("id"))


def test_response_and_then_survival(tmp_path):
    """One test, since the second goes on in the first one's folder."""
    planted = {"helpful": "g__Zonitella", "harmful": "g__Celasella", "passenger": "g__Divisella"}
    assert simulate().planted == planted
    study = tmp_path / "study"

    follow(RESPONSE, tmp_path)
    cat, ldm, conditional = (
        genera(study / "response" / f"{test}_results.qza") for test in ("cat", "ldm", "conditional")
    )
    assert community_p(study / "response" / "community_results.qza") < 0.002
    assert ldm["detected"][["Zonitella", "Divisella", "Celasella"]].tolist() == [True, True, False]
    assert cat["delta_r2"]["Zonitella"] > 2 * cat["delta_r2"].drop("Zonitella").max()
    assert conditional["detected"][["Zonitella", "Divisella"]].tolist() == [True, False]
    assert "Zonitella" in (study / "response" / "report" / "index.html").read_text("utf-8")
    assert Result.load(study / "together").taxa["ci_low"].item() > 0

    printed = follow(SURVIVAL, study)
    hazard_ratio = genera(study / "ldm.qza")["hazard_ratio"]
    assert community_p(study / "ldm.qza") == pytest.approx(0.03, abs=0.01)
    assert community_p(study / "mirkat.qza") == pytest.approx(0.06, abs=0.01)
    assert "Celasella" in printed
    assert hazard_ratio["Zonitella"] < 1 < hazard_ratio["Celasella"]
    assert "Celasella" in (study / "survival" / "index.html").read_text("utf-8")
    for first_samples in (genera(study / "competing.qza"), genera(study / "delayed.qza")):
        assert not first_samples["detected"].any()
        assert first_samples["hazard_ratio"]["Celasella"] == pytest.approx(1.3, abs=0.05)
    updated = genera(study / "updated.qza").query("detected")["hazard_ratio"]
    assert set(updated.index) == {"Celasella", "Babanella"}
    assert updated["Celasella"] == pytest.approx(1.7, abs=0.05)

    follow(page("report"), study)
    assert (study / "report.qzv").is_file()


def test_the_python_of_the_reference(tmp_path):
    assert "Celasella" in follow(page("reference"), tmp_path)
    assert (tmp_path / "report.html").is_file()
