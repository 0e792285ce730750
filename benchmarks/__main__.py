"""Print the benchmark tables as Markdown. benchmarks/README.md says where the peers are sought."""

import argparse
import sys
from functools import partial

from benchmarks import (
    against_peers,
    against_release,
    designs,
    growth,
    machine,
    markdown,
    options,
    sizes,
    startup,
)
from benchmarks.processes import confine
from validation.studies import SHARED

SECTIONS = {
    "goals": against_peers.run,
    "sizes": sizes.run,
    "growth": growth.run,
    "designs": designs.run,
    "release": against_release.run,
    "options": options.run,
    "startup": startup.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    numbers = list(map(str, against_peers.ROWS))
    known = f"{', '.join(SECTIONS)}, all, or a row of the goals, {numbers[0]} to {numbers[-1]}"
    parser.add_argument("what", nargs="*", default=["goals"], help=f"{known} (default: goals)")
    parser.add_argument("--no-peers", action="store_true", help="time only q2-condassoc")
    parser.add_argument("--whole", action="store_true", help="give the release all of row 10")
    arguments = parser.parse_args()

    chosen = set(SECTIONS if "all" in arguments.what else arguments.what)
    if unknown := set(arguments.what) - {*SECTIONS, *numbers, "all"}:
        parser.error(f"there is no {min(unknown)!r}. Choose among {known}.")
    if chosen != {"growth"} and not SHARED.is_dir():
        parser.error(
            f"the studies are not in {SHARED}. Set Q2_CONDASSOC_SHARED to the "
            "folder that holds data/. Only `growth` runs without them."
        )
    rows = [row for row in against_peers.ROWS if chosen & {str(row), "goals"}]
    if rows:
        chosen.add("goals")
    sections = SECTIONS | {
        "goals": partial(against_peers.run, rows, not arguments.no_peers, arguments.whole)
    }

    confine()
    print(machine.describe(), flush=True)
    for name, section in sections.items():
        if name in chosen:
            section()
    if markdown.failures:
        sys.exit(f"These rows failed: {'; '.join(markdown.failures)}")


if __name__ == "__main__":
    main()
