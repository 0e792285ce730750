"""CAT's statistic: R^2 with a taxon and without it, in the data and in each bootstrap draw."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from q2_condassoc.distances.base import Distances
from q2_condassoc.methods.cat.cost import FIRST_IN_DRAWS
from q2_condassoc.methods.cat.draws import Resampler, pieces
from q2_condassoc.methods.cat.guard import PermutedOutcome
from q2_condassoc.methods.cat.measures import MEASURES, forms
from q2_condassoc.methods.cat.regression import Draws, joined
from q2_condassoc.methods.cat.removal import Community, drop_of
from q2_condassoc.methods.cat.screen import FEWEST_DRAWS, INTERVAL, Pilot, Screen, can_screen
from q2_condassoc.methods.taxon_table import TaxonTable
from q2_condassoc.resampling.engine import (
    ENOUGH_EXCEEDANCES,
    FIRST_STAGE,
    MOST_VALUES,
    Statistic,
    smallest_p,
)
from q2_condassoc.runtime import Array, parallel_map, progress, spans

COLUMNS = ("r2", "r2_without", "delta_r2", "ci_low", "ci_high")
FIRST = slice(0, FIRST_STAGE + 1)
SKETCH_VALUES = 12  # for each unit and metric: the room that a taxon's screen takes


class DropInR2:
    def __init__(
        self,
        table: TaxonTable,
        metrics: Sequence[Distances],
        resampler: Resampler | PermutedOutcome,
        measure: str,
    ) -> None:
        self._table, self._resampler = table, resampler
        self._community = Community(metrics, resampler, MEASURES[measure])
        self._n_units = resampler.design.n_units
        self._draw_size = self._n_units * (1 + resampler.design.outcome.shape[1])
        self._can_screen = can_screen(resampler.design)
        self._permutes = isinstance(resampler, PermutedOutcome)
        self._screens: dict[int, Screen] = {}  # by row

    def statistic(self, taxa: Array) -> Statistic:
        """For the engine, which tests these rows of the table. It describes each by COLUMNS."""
        return Statistic(
            width=2,
            compute=lambda which, numbers: self.r2(taxa[which], numbers),
            count=lambda values: (drop_of(values[..., 1:]) <= 0).sum(axis=-1, keepdims=True),
            describe=lambda values: _describe(values[..., FIRST] if self._can_screen else values),
        )

    def against_permutations(self, taxa: Array) -> Statistic:
        """The test of whether the data's drop is larger than those of the other draws."""

        def drop(which: Array, numbers: slice) -> Array:
            return drop_of(self.r2(taxa[which], numbers))[:, None]

        return smallest_p(drop, [np.array([True])])

    def r2(self, taxa: Array, numbers: slice) -> Array:
        """Rows by [with, without] by draws: the largest R^2 over the metrics.

        In a large study, that of a draw whose drop is far from the threshold is only close.
        """
        screens = self._can_screen and numbers.stop > FEWEST_DRAWS
        if screens and numbers.start == 0:  # the first stage is the same, whatever follows it
            self._screens = {row: self._screens[row] for row in self._screens.keys() - set(taxa)}
            if numbers.stop > FIRST.stop:
                stages = FIRST, slice(FIRST.stop, numbers.stop)
                timed = progress(stages, [FIRST_IN_DRAWS, numbers.stop - FIRST.stop], "draws")
                return np.concatenate([self.r2(taxa, stage) for stage in timed], axis=-1)
        values = np.empty((len(taxa), 2, numbers.stop - numbers.start))
        room = MOST_VALUES / (SKETCH_VALUES * self._n_units * len(self._community.whole))
        groups = spans(0, len(taxa), room if screens else len(taxa))
        for group in progress(groups, len(groups), "taxa"):
            self._fill(values[group], taxa[group], numbers, self._pilot if screens else None)
            self._forget_settled(taxa[group], drop_of(values[group]))
        return values

    @cached_property
    def _pilot(self) -> Pilot:
        return Pilot(self._community, self._permutes)

    def _fill(self, values: Array, taxa: Array, numbers: slice, pilot: Pilot | None) -> None:
        """Screen the draws, and gather those that are in doubt until they are worth a pass."""
        in_doubt = np.ones((len(taxa), values.shape[-1]), dtype=bool)
        is_data = np.arange(numbers.start, numbers.stop) == 0

        def screened(piece: slice) -> Draws:
            first = numbers.start
            draws = self._resampler.draws(slice(first + piece.start, first + piece.stop))
            known = {at: each for at, row in enumerate(taxa) if (each := self._screens.get(row))}
            if pilot and known:
                rough = pilot.rough(draws)
                for at, screen in known.items():
                    values[at, :, piece], in_doubt[at, piece] = screen.r2(rough)
            return draws.take(in_doubt[:, piece].any(axis=0))

        def in_full(draws: Draws, places: Array) -> None:
            of_whole = parallel_map(partial(forms, draws=draws), self._community.whole)
            rough = pilot.rough(draws) if pilot and not self._screens.keys() >= set(taxa) else None

            def of_taxon(at: int) -> None:
                row, wanted = taxa[at], in_doubt[at, places]
                removal = self._community.without(
                    self._table.features(row), self._table.kept_without(row)
                )
                if pilot and rough and row not in self._screens:
                    self._screens[row] = screen = pilot.screen(removal)
                    values[at][:, places], wanted = screen.r2(rough)
                    if is_data[places[0]]:
                        wanted |= is_data[places] | screen.near_ends(values[at][:, places])
                shared = [each[..., wanted] for each in of_whole]
                exact = self._community.r2(removal, draws.take(wanted), shared)
                values[at][:, places[wanted]] = np.fmax.reduce(exact)

            parallel_map(of_taxon, np.flatnonzero(in_doubt[:, places].any(axis=1)).tolist(), "taxa")

        room = max(MOST_VALUES / 2 / self._draw_size, FIRST.stop if pilot else 1)
        gathered, start = list[Draws](), 0
        slabs = spans(0, len(is_data), room)
        for slab in progress(slabs, len(slabs), "draws"):
            gathered += parallel_map(screened, pieces(slab, self._resampler.design))
            places = start + np.flatnonzero(in_doubt[:, start : slab.stop].any(axis=0))
            if len(places) > (0 if slab.stop == len(is_data) else room / 3):
                draws, gathered, start = joined(gathered), [], slab.stop
                in_full(draws, places)

    def _forget_settled(self, taxa: Array, drops: Array) -> None:
        """Free the screens of the taxa that are unlikely to get more draws."""
        for row, own in zip(taxa, drops, strict=True):
            if screen := self._screens.get(row):
                against = own >= screen.threshold if self._permutes else own <= 0
                if against.sum() > ENOUGH_EXCEEDANCES:
                    del self._screens[row]


def _describe(values: Array) -> Array:
    drop = drop_of(values)
    interval = np.percentile(drop[:, 1:], INTERVAL, axis=1).reshape(2, -1)
    return np.column_stack([values[:, :, 0], drop[:, 0], *interval])
