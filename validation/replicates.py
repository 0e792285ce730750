"""Run a simulation many times. A replicate's seed depends on its name and number alone."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from q2_condassoc.runtime import thread_count, threads
from validation import release

QUICK_SHARE = 100  # a quick run has one replicate in so many
Simulation = Callable[[np.random.Generator], Mapping[Any, float]]


def generator(name: str, number: int = 0) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(name.encode()), number])


def seed_from(rng: np.random.Generator) -> int:
    """A seed for one of the package's functions, so that no two replicates share resamples."""
    return int(rng.integers(2**31))


@dataclass(frozen=True)
class Runner:
    workers: int = 1  # 0 means one for each core
    quick: bool = False
    release: bool = False  # whether to run the first release in place of this code

    def repeat(self, name: str, simulation: Simulation, replicates: int) -> pd.DataFrame:
        """A row per replicate, and a column for each figure that the simulation returns."""
        if self.quick:
            replicates = max(replicates // QUICK_SHARE, 3)
        one, numbers = partial(_replicate, name, simulation), range(replicates)
        if (workers := thread_count(self.workers)) == 1 and not self.release:
            rows: Iterable[Mapping[Any, float]] = map(one, numbers)
        else:
            rows = _pool(workers, self.release).map(one, numbers, chunksize=1 + replicates // 100)
        return _frame(tqdm(rows, name, replicates, leave=False, disable=None))


@cache
def _pool(workers: int, of_release: bool) -> ProcessPoolExecutor:
    """Kept from cell to cell, since a worker takes seconds to start and to load its studies."""
    folder = release.unpacked().name if of_release else None
    return ProcessPoolExecutor(workers, get_context("spawn"), release.import_from, (folder,))


def _replicate(name: str, simulation: Simulation, number: int) -> Mapping[Any, float]:
    with threads(1):
        return simulation(generator(name, number))


def _frame(rows: Iterable[Mapping[Any, float]]) -> pd.DataFrame:
    """Keys that are tuples become levels of the columns."""
    frame = pd.DataFrame(rows)
    return frame.set_axis(pd.Index(list(frame.columns)), axis=1)
