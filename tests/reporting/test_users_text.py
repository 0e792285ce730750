"""Whatever a user's IDs, labels and values hold stays text."""

import csv
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

MARKUP = "</script><img src=x onerror=alert(1)><!--"
EXPRESSION = "a.b[0]\\\"'+datum.x+{{7*7}}"
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd"]
FEATURES = [*FORMULAS, "__proto__", "constructor", MARKUP, EXPRESSION, 'tab\tand "quote"']


@pytest.fixture(scope="module")
def inputs(study):
    names = dict(zip(study.table.columns, FEATURES, strict=False))
    samples = {"P01": MARKUP, "P02": "=P02"}
    levels = {"north": MARKUP, "south": EXPRESSION, "west": "constructor"}
    metadata = study.metadata.replace({"centre": levels})
    return {
        "table": study.table.rename(index=samples, columns=names),
        "metadata": metadata.rename(
            index=samples, columns={"centre": EXPRESSION, "time": "constructor"}
        ),
        "taxonomy": study.taxonomy.rename(names).str.replace("g__", "g__<b>", regex=False),
    }


def assert_no_markup_ran(reader):
    assert reader.page.locator("img, main script").count() == 0
    expect(reader.page.locator("h1").first).to_be_visible()


def test_in_the_page_and_its_plots(show, run, inputs):
    result = run("cat", **inputs, outcome=EXPRESSION, taxa=FEATURES, draws=20)
    reader = show(result)
    section = reader.section("cat")
    expect(reader.page.locator("h1")).to_have_text(f"The microbiome and {EXPRESSION}")
    expect(reader.page.locator(".lead")).to_contain_text(MARKUP)
    for feature in ("__proto__", MARKUP):
        chosen = reader.pick(section, feature)
        expect(chosen.locator("h3")).to_contain_text("<b>")
        expect(chosen.locator("h3")).to_contain_text(feature)
        expect(chosen.locator("svg")).to_have_count(2)
    pair = chosen.get_by_label("The community with and without it")
    texts = list(ElementTree.parse(reader.download(pair, "SVG")).getroot().itertext())
    assert {MARKUP, EXPRESSION, "constructor"} <= set(texts)

    forest = section.get_by_label("ΔR² of the top taxa")
    forest.locator(".role-mark.mark-symbol > *").last.hover()
    expect(reader.page.locator("#tip")).to_contain_text(MARKUP)
    assert_no_markup_ran(reader)


def test_in_spreadsheets(show, run, inputs):
    result = run("ldm", **inputs, time="constructor", event="event", covariates=[EXPRESSION])
    reader = show(result)
    assert_no_markup_ran(reader)

    def rows_of(table):
        with reader.download(table, "TSV").open(encoding="utf-8", newline="") as file:
            return {row["id"]: row for row in csv.DictReader(file, delimiter="\t")}

    taxa = rows_of(reader.section("ldm").locator(".table"))
    assert set(taxa) == {f"'{each}" if each in FORMULAS else each for each in result.taxa.index}
    assert all(taxa[f"'{formula}"]["name"] == f"'{formula}" for formula in FORMULAS)
    assert (
        min(float(row["effect"] or 0) for row in taxa.values()) == result.taxa["effect"].min() < 0
    )
    record = reader.section("ldm-record")
    record.locator("summary").click()
    assert {MARKUP, "'=P02"} < set(rows_of(record))
