"""The random parts of resampling: permutations, sign flips and bootstrap draws, by group."""

from collections.abc import Callable

import numpy as np

from q2_condassoc.runtime import Array, compiled, parallel_map, spans

VALUES_PER_PIECE = 2**17  # a piece of work that stays in the processor's cache
FEWEST_PER_PIECE = 256  # vectors: narrower matrix products are slow


def over_resamples(compute: Callable[[slice], Array], total: int, shape: tuple[int, ...]) -> Array:
    """Compute resamples 0 to `total`, each of units by columns, and join them on the last axis."""
    units, columns = shape
    pieces = spans(0, total + 1, max(VALUES_PER_PIECE / units, FEWEST_PER_PIECE) / columns)
    return np.concatenate(parallel_map(compute, pieces, "permutations"), axis=-1)


class _Stream:
    """Random choices among units, each unit keeping to its group."""

    def __init__(self, groups: Array, seed: int) -> None:
        self._members = np.argsort(groups, kind="stable")
        in_order = groups[self._members]
        self._first = np.searchsorted(in_order, in_order, side="left")
        self._stop = np.searchsorted(in_order, in_order, side="right")
        self._seed = seed
        self._sequence = np.random.SeedSequence([0, seed])

    def _words(self, numbers: slice, attempt: int = 0) -> Array:
        """32 random bits per resample and unit, from that resample's own place in the stream."""
        stream = np.random.PCG64([attempt, self._seed] if attempt else self._sequence)
        each = (len(self._members) + 1) // 2
        stream.advance(int(numbers.start * each))
        shape = numbers.stop - numbers.start, each  # `random_raw` gives the same at half the speed
        return np.random.Generator(stream).integers(2**64, size=shape, dtype="u8").view(np.uint32)


class Permutations(_Stream):
    def orders(self, numbers: slice) -> Array:
        """Permutations by units: the unit that takes each unit's place."""
        orders = np.empty((numbers.stop - numbers.start, len(self._members)), dtype=np.uint32)
        members, first = self._members.astype(np.uint32), self._first.astype(np.uint64)
        _shuffle(self._words(numbers), members, first, orders)
        if numbers.start == 0:
            orders[0] = np.arange(len(self._members))
        return orders

    def of(self, columns: Array, numbers: slice) -> Array:
        """Units by columns by permutations: the columns with their rows reordered."""
        orders = self.orders(numbers)
        permuted = np.empty((*columns.shape, len(orders)))
        _gather(np.ascontiguousarray(columns.T), orders, permuted)
        return permuted


class Uniforms(_Stream):
    def __init__(self, size: int, seed: int) -> None:
        super().__init__(np.zeros(size, dtype=np.int64), seed)

    def of(self, numbers: slice) -> Array:
        """Resamples by `size`: numbers between 0 and 1."""
        return (self._words(numbers)[:, : len(self._members)] + 0.5) / 2**32


class Signs(_Stream):
    """A random sign for each group."""

    def __init__(self, groups: Array, seed: int) -> None:
        super().__init__(np.arange(groups.max() + 1), seed)
        self._groups = groups

    def signs(self, numbers: slice) -> Array:
        """Units by resamples. They come from a stream apart from that of the permutations."""
        signs = 1.0 - 2 * (self._words(numbers, attempt=1).T & 1)
        if numbers.start == 0:
            signs[:, 0] = 1
        return signs[self._groups]

    def of(self, columns: Array, numbers: slice) -> Array:
        """Units by columns by resamples: the columns with each group's rows flipped or not."""
        return np.multiply(columns[:, :, None], self.signs(numbers)[:, None], order="C")


class Bootstrap(_Stream):
    def counts(self, numbers: slice, attempt: int = 0) -> Array:
        """Draws by units: how often each is drawn. A further attempt gives other draws."""
        counts = np.zeros((numbers.stop - numbers.start, len(self._members)))
        _draw(self._words(numbers, attempt), self._members, self._first, self._stop, counts)
        if numbers.start == 0:
            counts[0] = 1
        return counts


# Both loops turn a word into a choice among k by (word * k) >> 32, whose bias is under k / 2^32.
# Unsigned indices spare numba its check for negative ones.


@compiled
def _shuffle(words: Array, members: Array, first: Array, orders: Array) -> None:
    """Fisher and Yates's shuffle, inside out."""
    for number in range(len(orders)):
        order, word = orders[number], words[number]
        for place in range(len(members)):
            choices = np.uint64(place + 1) - first[place]
            other = members[first[place] + ((word[place] * choices) >> np.uint64(32))]
            order[members[place]] = order[other]
            order[other] = members[place]


@compiled
def _draw(words: Array, members: Array, first: Array, stop: Array, counts: Array) -> None:
    for number in range(len(counts)):
        for place in range(len(members)):
            choice = (np.int64(words[number, place]) * (stop[place] - first[place])) >> 32
            counts[number, members[first[place] + choice]] += 1


@compiled
def _gather(columns: Array, orders: Array, permuted: Array) -> None:
    for unit in range(permuted.shape[0]):
        for index in range(permuted.shape[1]):
            column, out = columns[index], permuted[unit, index]
            for number in range(len(orders)):
                out[number] = column[orders[number, unit]]
