"""Several results side by side: a row for each taxon of any of them."""

import math
from collections import Counter
from dataclasses import dataclass, field

from q2_condassoc.errors import counted, series
from q2_condassoc.reporting.analyses import Analysis, Entry


@dataclass
class Row:
    id: str
    naming: int
    hypotheses: dict[int, str] = field(default_factory=dict)  # by the results that test it
    detected_by: tuple[str, ...] = ()
    evidence: float = 0  # grows with its places in the tests' own orders
    listed_as: str = ""  # the row that has the same reads wherever this one is tested


def rows_of(analysis: Analysis) -> list[Row]:
    """Taxa that most tests detect come first, and each before those that are listed as it."""
    rows: dict[str, Row] = {}
    for number, entry in enumerate(analysis.compared):
        taxa = entry.taxa[["naming", "hypothesis", "detected", "p"]]
        for place, (key, naming, hypothesis, detected, p) in enumerate(taxa.itertuples()):
            row = rows.setdefault(key, Row(key, naming))
            row.detected_by += (entry.title,) * detected
            if not math.isnan(p):
                row.hypotheses[number] = hypothesis
                row.evidence += math.log(1 + len(taxa) / (place + 1))
    by_naming = sorted(rows.values(), key=lambda row: (-len(row.hypotheses), -row.naming))
    _fold(by_naming)
    leads = {row.id: rows[row.listed_as] for row in by_naming}
    return sorted(
        by_naming, key=lambda row: (-len(leads[row.id].detected_by), -leads[row.id].evidence)
    )


def _fold(rows: list[Row]) -> None:
    listed: dict[tuple[int, str], list[Row]] = {}
    for row in rows:
        tests = row.hypotheses.items()
        alike = (other for test in tests for other in listed.get(test, []))
        covering = (other.id for other in alike if tests <= other.hypotheses.items())
        row.listed_as = next(covering, row.id)
        if row.listed_as == row.id:
            for test in tests:
                listed.setdefault(test, []).append(row)


def agreement(analysis: Analysis) -> str:
    """How many taxa each set of tests detects, the largest set first."""
    rows = [row for row in rows_of(analysis) if row.detected_by and row.listed_as == row.id]
    counts = Counter(row.detected_by for row in rows)
    parts = [
        f"{series(tests)}{' alone' * (len(tests) == 1)}: {counted(count, 'taxon', 'taxa')}"
        for tests, count in sorted(counts.items(), key=lambda item: (-len(item[0]), -item[1]))
    ]
    if not parts:
        return "No test detects any taxon. These are the top taxa, which are not discoveries."
    surplus = (_surplus(rows, number, entry) for number, entry in enumerate(analysis.compared))
    return " ".join([f"Detected by {'. By '.join(parts)}.", *filter(None, surplus)])


def _surplus(rows: list[Row], number: int, entry: Entry) -> str:
    """Why a test has more rows here than discoveries, as when it lacks the reads outside a tree."""
    found: dict[str, list[str]] = {}
    for row in rows:
        if entry.title in row.detected_by:
            found.setdefault(row.hypotheses[number], []).append(row.id)
    alike = [ids for ids in found.values() if len(ids) > 1]
    if not alike:
        return ""
    names = series(entry.taxa["label"][alike[0]])
    return (
        f"{entry.title} has {counted(len(found), 'discovery', 'discoveries')} in "
        f"{sum(map(len, found.values())):,} rows here, because {'taxa such as ' * (len(alike) > 1)}"
        f"{names} have the same reads in that test, but not in every test."
    )
