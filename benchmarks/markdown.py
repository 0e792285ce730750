"""Tables that are printed a row at a time, and the figures in them."""

import sys
from collections.abc import Callable, Iterable, Sequence

from benchmarks.processes import Failed, Measured

GIB = 2**30
failures: list[str] = []


def table(title: str, columns: Sequence[str]) -> None:
    print(f"\n## {title}\n")
    _line(columns)
    _line(["---"] * len(columns))


def row(label: str, measure: Callable[..., Sequence[str]], *arguments: object) -> None:
    """Measure and print a row. One that fails says so, and the run goes on."""
    try:
        _line([label, *measure(*arguments)])
    except Failed as error:
        failures.append(label)
        _line([label, "**failed**"])
        print(error, file=sys.stderr)


def notes(lines: Iterable[str]) -> None:
    print("", *(f"- {line}" for line in lines), sep="\n", flush=True)


def _line(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def figure(number: float) -> str:
    """Three significant digits, or a whole number where that has more."""
    return f"{number:,.0f}" if abs(number) >= 99.95 else f"{number:#.3g}"


def duration(seconds: float) -> str:
    if seconds >= 300:
        return f"{figure(seconds / 60)} min"
    return f"{figure(1000 * seconds)} ms" if abs(seconds) < 1 else f"{figure(seconds)} s"


def memory(size: int) -> str:
    return f"{size / 2**20:,.0f} MiB"


def costs(measured: Measured) -> str:
    return f"{duration(measured.seconds)}, {memory(measured.peak)}"


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"
