"""What goes with more of a taxon. Only a discovery has a direction."""

from typing import Any, NamedTuple

from q2_condassoc.errors import series
from q2_condassoc.results import Result
from q2_condassoc.results.description import Effect, TaxaDescription

NO_SIDE = -1


class Direction(NamedTuple):
    side: int = NO_SIDE  # its place in `Directions.sides`, which gives its colour
    direction_in_words: str = ""  # as this test found it
    plain_direction: str = ""  # without regard to other taxa, if this test tells that


class Directions:
    """The sides that a result's taxa can take: the groups, or else down and up."""

    def __init__(self, result: Result, description: TaxaDescription) -> None:
        self._description = description
        self._levels = [] if result.parameters.get("interaction") else result.details["levels"]
        signs = result.details["outcome"]["directions"]
        self._ends = self._levels or [signs["-1"], signs["1"]]
        # With many groups no test has a sign, so the side is always the plain highest group.
        self._given = description["given"] if len(self._ends) == 2 else ""
        self._by_group = bool(self._levels) and not self._given
        lead = "higher in " if self._by_group else "goes with " if self._levels else ""
        given = f", {self._given}" if self._given else ""
        self.sides = [f"{lead}{end}{given}" for end in self._ends]

    def of(self, taxon: dict[str, Any]) -> Direction:
        if not taxon["detected"]:
            return Direction()
        side = self._side_of_sign(taxon)
        group = taxon["higher_in"] if self._description["highest_group"] else ""
        plain = f"higher in {group}" if group else ""
        if group and self._by_group:
            if side not in (NO_SIDE, self._levels.index(group)):
                return Direction(NO_SIDE, f"{plain}, but goes with {self._ends[side]} here", plain)
            side = self._levels.index(group)
        if side == NO_SIDE:
            return Direction(plain_direction=plain)
        return Direction(side, self.sides[side], plain if self._given else self.sides[side])

    def tally(self, sides: list[int]) -> str:
        """A sentence on how many discoveries take each side, or "" if none takes any."""
        taken = sorted(set(sides) - {NO_SIDE}, key=lambda side: (-sides.count(side), side))
        if not taken:
            return ""
        one = sides.count(taken[0]) == 1
        if self._by_group:
            first, link = "is higher in" if one else "are higher in", "in"
        else:
            first, link = "goes with" if one else "go with", "with"
        parts = [
            f"{sides.count(side):,} {link if place else first} {self._ends[side]}"
            for place, side in enumerate(taken)
        ]
        if len(set(sides)) == 1:
            given = f", {self._given}" if self._given else ""
            return f"All of them {first} {self._ends[taken[0]]}{given}."
        lead = f"Of these, {self._given}," if self._given else "Of these,"
        unclear = sides.count(NO_SIDE)
        rest = f" The direction of {unclear:,} is not clear." if unclear else ""
        return f"{lead} {series(parts, 6)}.{rest}"

    def _side_of_sign(self, taxon: dict[str, Any]) -> int:
        """By the effect on the scale that found the taxon, unless the usual one's interval is
        all on the other side."""
        usual = self._description["effect"]
        effect = self._description["scale_effects"].get(taxon["scale"], usual)
        if not effect["signed"]:
            return int(taxon["direction"] > 0) if taxon["direction"] else NO_SIDE
        side = _side_of(effect, taxon)
        return NO_SIDE if usual["interval"] and _side_of(usual, taxon) == 1 - side else side


def _side_of(effect: Effect, taxon: dict[str, Any]) -> int:
    """None if its interval holds no effect."""
    ends = [taxon[column] for column in effect["interval"] or [effect["column"]]]
    none = int(effect["ratio"])
    if all(end > none for end in ends):
        return 1
    return 0 if all(end < none for end in ends) else NO_SIDE
