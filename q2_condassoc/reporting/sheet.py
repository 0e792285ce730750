"""A small table that Python writes into the page, so that it needs no JavaScript."""

import math
from typing import NamedTuple

from q2_condassoc.results.wording import number, p_value

BLANK = "\N{EN DASH}"


class Sheet(NamedTuple):
    title: str
    head: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]  # a lone cell is a heading; else the last fills its row
    caption: str
    download: str = ""  # the payload's table that holds it in full
    labels: int = 1  # how many of the first columns are text


def cell(value: float) -> str:
    return BLANK if math.isnan(value) else number(value)


def p_cell(p: float) -> str:
    return BLANK if math.isnan(p) else p_value(p)


def interval(estimate: float, low: float, high: float) -> tuple[str, str]:
    """The cells of an estimate and of its interval."""
    ends = BLANK if math.isnan(low) else f"{number(low)} to {number(high)}"
    return cell(estimate), ends
