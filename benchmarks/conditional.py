"""The conditional test, which has no peer."""

from benchmarks import cases, markdown
from benchmarks.cases import INFANTS, MELANOMA


def run() -> None:
    markdown.table("The conditional test", ["Study, every rank", *cases.COLUMNS])
    markdown.row("`melanoma`", cases.measure, MELANOMA.but("conditional"))
    markdown.row("`infants`", cases.measure, INFANTS.but("conditional"), 1)
