"""A small clean study, for the tests of input to spoil. They must not change it in place."""

import re
from dataclasses import dataclass
from types import SimpleNamespace

import pandas as pd
import pytest
from small_study import built

import q2_condassoc
from q2_condassoc.api import sort_arguments
from q2_condassoc.data.cohort import read_cohort
from q2_condassoc.methods.registry import METHODS
from q2_condassoc.simulate import simulate

STUDY = simulate(samples=30, features=24, seed=3)
TABLE, METADATA, TAXONOMY, TREE = STUDY.table, STUDY.metadata, STUDY.taxonomy, STUDY.phylogeny
SURVIVAL = {"time": "time", "event": "event"}
QUICK = {"draws": 99, "permutations": 99, "ranks": ["family"]}


def arguments(**changes):
    outcome = {} if "time" in changes else {"outcome": "response"}
    return {"table": TABLE, "metadata": METADATA, "taxonomy": TAXONOMY} | outcome | changes


def build(**changes):
    """What every test would be given."""
    study = built(**arguments(**changes))
    cohort, outcome = study.cohort, study.null.outcome.term
    return SimpleNamespace(
        **{
            name: getattr(study, name) for name in ("cohort", "design", "samples", "notes", "steps")
        },
        **{name: getattr(cohort, name) for name in ("table", "taxonomy", "tree")},
        distances={each.name: each.squared_half(cohort.table.samples) for each in cohort.matrices},
        levels=outcome.levels,
        outcome=outcome.values.to_numpy(),
    )


def cohort(**changes):
    """The data as they were read, before any model."""
    return read_cohort(*sort_arguments(arguments(**changes)))


def cycled(*values):
    return [values[at % len(values)] for at in range(len(METADATA))]


def with_column(name, values, **changes):
    """Changes that replace or add one column of the metadata."""
    return {"metadata": METADATA.assign(**{name: values}), **changes}


def with_cells(name, cells):
    """The metadata, with the first few values of a column replaced."""
    return METADATA.assign(**{name: [*cells, *METADATA[name].iloc[len(cells) :]]})


def refused(*phrases):
    """Expect an InputError that says all of these, in order."""
    return pytest.raises(q2_condassoc.InputError, match=".*".join(map(re.escape, phrases)))


def noted(result, *phrases):
    return any(all(phrase in note for phrase in phrases) for note in result.notes)


def stepped(cohort, *phrases):
    return any(all(phrase in step for phrase in phrases) for step in cohort.steps)


def assert_same_findings(ours, theirs):
    for name in ("taxa", "community"):
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name), rtol=1e-9)


@dataclass
class Runner:
    test: str

    def options(self):
        return {
            name: value for name, value in QUICK.items() if name in METHODS[self.test].parameters
        }

    def __call__(self, **changes):
        return getattr(q2_condassoc, self.test)(**self.options() | arguments(**changes))

    def same(self, messy, clean=None, **both):
        """Check that two sets of changes give the same findings, and return the first result."""
        result = self(**both | messy)
        assert_same_findings(result, self(**both | (clean or {})))
        return result
