"""Measure error rates and power by simulation, and write the tables into the docs."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

from validation import (
    figures,
    per_taxon,
    power,
    spike_in,
    studies,
    survival,
    survival_shams,
    type_one,
)
from validation.compositional import section as effects
from validation.compositional.planted import SAMPLES
from validation.counts import Frequencies
from validation.pages import DOCS, replace_section
from validation.replicates import Runner
from validation.shams import section as shams
from validation.terms import section as terms


class Section(NamedTuple):
    run: Callable[[], str]
    needs: tuple[str, ...] = ()  # real studies
    page: str = "validation.md"


def sections(runner: Runner, frequencies: Frequencies) -> dict[str, Section]:
    return {
        "conditional": Section(
            lambda: import_module("validation.conditional").run(quick=runner.quick),
            ("melanoma", "pancreas", "mice", "infants", "moving-pictures"),
            "conditional.md",
        ),
        "conditional-large": Section(
            lambda: import_module("validation.conditional").run_large(quick=runner.quick),
            ("transplant",),
            "conditional.md",
        ),
        "shams": Section(partial(shams.error_rates, runner), shams.STUDIES),
        "shams-power": Section(partial(shams.power, runner), shams.STUDIES),
        "planted": Section(partial(effects.planted, runner), tuple(SAMPLES)),
        "compositional": Section(partial(effects.shams, runner), effects.STUDIES),
        "heterogeneity": Section(partial(effects.strata, runner), effects.STUDIES),
        "effects": Section(effects.real_studies, ("vaginosis", "colorectal")),
        "type-one": Section(partial(type_one.run, runner, frequencies)),
        "power": Section(partial(power.run, runner, frequencies)),
        "per-taxon": Section(partial(per_taxon.run, runner, frequencies)),
        "survival": Section(partial(survival.run, runner), (survival_shams.STUDY,)),
        **{
            f"terms-{name}": Section(partial(terms.run, name, runner), terms.STUDIES)
            for name in terms.EXPERIMENTS
        },
        "cat": Section(partial(spike_in.run, runner), (spike_in.STUDY,)),
    }


def main(argv: list[str] | None = None) -> None:
    built_in = Frequencies.built_in()
    known = list(sections(Runner(), built_in))
    parser = argparse.ArgumentParser(prog="python -m validation", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", default=known, help=f"{', '.join(known)} (default: all)")
    add(
        "--frequencies",
        metavar="TABLE",
        help="take mean frequencies from this real study, or this BIOM or TSV table of features "
        "by samples (default: a built-in formula)",
    )
    add("--workers", type=int, default=0, help="processes (default: 0, one for each core)")
    add("--quick", action="store_true", help="a trial on few replicates, which writes no page")
    arguments = parser.parse_args(argv)
    if unknown := set(arguments.sections) - set(known):
        parser.error(f"there is no section {min(unknown)!r}. Choose among {', '.join(known)}.")
    if arguments.workers < 0:
        parser.error("--workers must be 0 or more.")
    try:
        frequencies = Frequencies.read(arguments.frequencies) if arguments.frequencies else built_in
    except (ValueError, TypeError) as error:  # biom raises the second for what it cannot parse
        parser.error(f"--frequencies: {error}")

    available, missed = sections(Runner(arguments.workers, arguments.quick), frequencies), []
    for name in arguments.sections:
        section = available[name]
        print(f"\n## {name}\n", flush=True)
        if absent := [study for study in section.needs if not studies.is_present(study)]:
            print(
                f"Skipped: it needs {', '.join(absent)} in {studies.SHARED / 'data'}. "
                "Set Q2_CONDASSOC_SHARED to the folder that holds data/."
            )
            continue
        print(markdown := section.run(), flush=True)
        if not arguments.quick:
            replace_section(DOCS / section.page, name, markdown)
            missed += [name] * (figures.MISSED in markdown)
    if missed:
        sys.exit(f"A criterion was missed in: {', '.join(missed)}")


if __name__ == "__main__":
    main()
