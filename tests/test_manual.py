"""The manual's links lead somewhere, and it names the options and files that there are."""

import re
from pathlib import Path

import pytest
from qiime2.sdk import PluginManager

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
}


def anchors(text):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", text, flags=re.S), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def parameters():
    actions = PluginManager().get_plugin(id="condassoc").actions.values()
    return {name for action in actions for name in action.signature.parameters}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8"))


def test_the_code_points_to_pages_that_exist():
    for folder in ("q2_condassoc", "validation", "benchmarks"):
        for source in (ROOT / folder).rglob("*.py"):
            named = re.findall(r"docs/[\w-]+\.md", source.read_text(encoding="utf-8"))
            assert all(ROOT / name in PAGES for name in named), source


def test_every_option_that_is_named_exists(parameters):
    options = re.findall(r"--p-(?:no-)?([a-z-]+)", " ".join(PAGES.values()))
    assert {option.replace("-", "_") for option in options} <= parameters


def test_the_reference_lists_every_parameter(parameters):
    listed = set(re.findall(r"`(\w+)`", PAGES[ROOT / "docs" / "reference.md"]))
    assert parameters <= listed


def test_the_architecture_names_files_that_exist():
    named = re.findall(r"`([a-z_/0-9]+(?:\.py|/))`", PAGES[ROOT / "docs" / "architecture.md"])
    package = ROOT / "q2_condassoc"
    assert [
        n for n in named if not (ROOT / n).exists() and not any(package.rglob(n.rstrip("/")))
    ] == []
