"""Without a mouse, and on paper: in Chromium, and in Firefox."""

import re
import shutil
import subprocess

import pytest
from browsers import Chromium, Firefox

import q2_condassoc
from q2_condassoc.results.wording import number, p_value

FOCUS = """
    const e = document.activeElement;
    return [e.closest("section, header.summary, nav")?.id ?? "", e.tagName];
"""
needs_pdftotext = pytest.mark.skipif(
    not shutil.which("pdftotext"), reason="there is no pdftotext on PATH"
)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def driver(request, tmp_path_factory):
    if request.param == "chromium":
        driver = Chromium(request.getfixturevalue("browser"))
    elif program := shutil.which("firefox-esr"):
        driver = Firefox(program, tmp_path_factory.mktemp("profile"))
    else:
        pytest.skip("there is no firefox-esr on PATH")
    yield driver
    driver.close()


def test_the_keyboard_goes_from_the_top_to_methods(driver, four, tmp_path):
    driver.open(q2_condassoc.report(list(four.values()), tmp_path))
    assert driver.run("return document.querySelectorAll('.chart:not(:has(svg))').length") == 0
    stops = []
    while len(stops) < 250 and ("analysis-1-methods", "SUMMARY") not in stops:
        driver.press("Tab")
        stops.append(tuple(driver.run(FOCUS)))
        if stops[-1] == ("analysis-1-ldm", "TR") and stops.count(stops[-1]) == 3:
            driver.press("Enter")
            assert driver.run("return document.activeElement.className") == "chosen"
            row, panel = driver.run("""
                const text = (where) => document.querySelector(where).firstChild.textContent;
                return [text("#analysis-1-ldm .chosen .taxon"), text("#analysis-1-ldm article h3")];
            """)
            assert row == panel
    visited = list(dict.fromkeys(section.removeprefix("analysis-1") for section, _ in stops))
    assert visited == ["", "-comparison", "-community", "-ldm", "-cat", "-conditional", "-methods"]
    assert sum(tag == "TR" for _, tag in stops) == 4 * 10
    assert_a_row_cancels_no_key(driver)
    assert_a_section_link_takes_the_focus_and_back_returns(driver)


def assert_a_row_cancels_no_key(driver):
    assert driver.run("""
        const row = document.querySelector(".rows tbody tr");
        const options = { ctrlKey: true, bubbles: true, cancelable: true };
        const press = (key) => new KeyboardEvent("keydown", { key, ...options });
        return ["c", "f", "ArrowDown", "End"].every((key) => row.dispatchEvent(press(key)));
    """)


def assert_a_section_link_takes_the_focus_and_back_returns(driver):
    for section in ("analysis-1-ldm", "analysis-1-methods"):
        driver.run(f"document.querySelector('nav a[href=\"#{section}\"]').focus()")
        driver.press("Enter")
        assert driver.run(FOCUS) == [section, "SECTION"]
    driver.run("history.back()")
    driver.wait_for("#analysis-1-ldm:focus")


@needs_pdftotext
def test_portrait_paper_has_every_discovery_with_its_columns(driver, run, tmp_path):
    given = {"time": "time", "event": "event", "covariates": ["age"], "scales": ["arcsine"]}
    result = run("ldm", **given, taxonomy=None, fdr=0.9)
    detected = result.taxa.query("detected")
    assert 10 < len(detected) < len(result.taxa)
    driver.open(q2_condassoc.report(result, tmp_path))
    command = ["pdftotext", "-raw", "-", "-"]
    text = " ".join(subprocess.check_output(command, input=driver.a4()).decode().split())

    assert f"Printed: {len(detected)} of {len(result.taxa)} taxa, with every discovery." in text
    assert re.search("Taxon .*Hazard ratio per SD 95% interval .*Direction p q Verdict", text)
    for name, taxon in detected.iterrows():
        ratio, low, high = map(number, taxon.filter(like="hazard_ratio"))
        row = rf"{name} {taxon['prevalence']} \S+% {ratio} {low} to {high} \D*"
        assert re.search(f"{row}{p_value(taxon['p'])} {p_value(taxon['q'])}", text), name
    assert "All together" in text and "min_prevalence" in text  # from blocks that were closed
    driver.wait_for("body:not(:has(.methods details[open], .rows tbody tr:nth-child(11)))")


@needs_pdftotext
@pytest.mark.parametrize("width", [1024, 1280, 1600])
def test_no_plot_is_shrunk_to_tiny_print(show, four, survival, width):
    results = [survival, four["cat"], four["conditional"]]
    paper = show(results, width=width).page.pdf(format="A4")
    boxes = subprocess.check_output(["pdftotext", "-bbox", "-", "-"], input=paper).decode()
    words = re.findall(r'yMin="(.+?)".*yMax="(.+?)">(\w{4,})<', boxes)
    assert "Expected" in [word for _, _, word in words]  # from the axis of a diagnostic plot
    assert [word for top, bottom, word in words if float(bottom) - float(top) < 7] == []  # points
