"""A table of community tests as a grid: scales or metrics down, residuals across."""

from typing import Any, NamedTuple

from q2_condassoc.reporting import words
from q2_condassoc.results import Result

ROWS = words.SCALES | {
    "sparse": "sparse signals",
    "omnibus": "omnibus",
    "omisaln": "OMiSALN: the four powers",
    "omirkat": "OMiRKAT-S: the four distances",
}


class Cell(NamedTuple):
    p: float
    shade: int  # how many of 0.05, 0.01 and 0.001 the p-value passes
    statistics: list[str]
    headline: bool


class Grid(NamedTuple):
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


def grid_of(result: Result) -> Grid:
    rows: dict[str, dict[str, Cell]] = {}
    for test, values in result.community.to_dict("index").items():
        name, _, residual = test.rpartition("_") if words.is_survival(result) else (test, "", "")
        combined = residual == "combined" or name in ("omnibus", "omisaln", "omirkat")
        rows.setdefault(name, {})[residual] = Cell(
            values["p"],
            sum(values["p"] <= level for level in (words.SIGNIFICANT, 0.01, 0.001)),
            [] if combined or result.test == "ldm" else _statistics(values),
            values["headline"],
        )
    return Grid(
        [residual.capitalize() or "p-value" for residual in next(iter(rows.values()))],
        [(_row_name(name, result), list(cells.values())) for name, cells in rows.items()],
    )


def _statistics(values: dict[str, Any]) -> list[str]:
    statistic = words.number(values["statistic"])
    if "r2" in values:
        return [f"F {statistic}", f"R² {words.number(values['r2'], 2)}"]
    return [f"Q {statistic}"]


def _row_name(name: str, result: Result) -> str:
    if name in result.parameters.get("distance_names", []):
        return name
    text = ROWS.get(name) or words.metric_name(name).replace("power_", "abundance to the power ")
    return text[0].upper() + text[1:]
