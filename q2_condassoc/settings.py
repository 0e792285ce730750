"""Every parameter of the tests, with its default and the values that it may take.

The plugin reads this module whenever `qiime` starts, so it imports nothing heavy.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from q2_condassoc.errors import InputError, suggestions

TREE_METRICS = (
    "unweighted_unifrac",
    "weighted_unifrac",
    "weighted_normalized_unifrac",
    "generalized_unifrac",
)
CHOICES: dict[str, tuple[str, ...]] = {
    "metrics": (
        "braycurtis",
        "braycurtis_counts",
        "jaccard",
        "jaccard_rarefied",
        "hellinger",
        "aitchison",
        *TREE_METRICS,
    ),
    "scales": ("relative", "arcsine", "presence"),
    "residuals": ("martingale", "deviance"),
    "measure": ("permanova", "mirkat"),
    "resampling": ("bootstrap", "permutation"),
    "method": ("permanova", "mirkat", "omisa"),
}
# The least and the greatest value of each whole-number parameter.
RANGES: dict[str, tuple[int, int | None]] = {
    "min_depth": (0, None),
    "min_prevalence": (0, None),
    "seed": (0, None),
    "threads": (0, None),
    "draws": (1, 10_000_000),
    "permutations": (1, 10_000_000),
    "num_partitions": (1, 1000),
}
LISTS = ("covariates", "metrics", "taxa", "ranks", "scales", "residuals", "distance_names")
# The parameters that decide each test's result. `threads` is not among them.
SHARED = (
    *("outcome", "time", "event", "event_value", "covariates", "cluster", "strata"),
    *("min_depth", "min_prevalence", "fdr", "seed"),
)
PARAMETERS = {
    "cat": (*SHARED, "metrics", "taxa", "together", "ranks", "measure", "resampling", "draws"),
    "ldm": (*SHARED, "ranks", "scales", "residuals", "rarefy", "permutations"),
    "community": (*SHARED, "method", "metrics", "distance_names", "permutations"),
    "conditional": (*SHARED, "metrics", "taxa", "ranks"),
}


@dataclass
class Settings:
    """Checked parameters. A list that was left out is empty."""

    outcome: str | None = None
    time: str | None = None
    event: str | None = None
    event_value: str | None = None
    covariates: Sequence[str] = ()
    cluster: str | None = None
    strata: str | None = None
    min_depth: int = 500
    min_prevalence: int = 5
    fdr: float = 0.1
    seed: int = 0
    threads: int = 1
    metrics: Sequence[str] = ()
    taxa: Sequence[str] = ()
    together: bool = False
    ranks: Sequence[str] = ()
    measure: str = "permanova"
    resampling: str = "bootstrap"
    draws: int | None = None
    scales: Sequence[str] = ()
    residuals: Sequence[str] = ()
    rarefy: bool = True
    permutations: int | None = None
    method: str = "permanova"
    distance_names: Sequence[str] = ()
    num_partitions: int = 1

    def __post_init__(self) -> None:
        for name in ("outcome", "time", "event", "event_value", "cluster", "strata"):
            setattr(self, name, _one_text(name, getattr(self, name)))
        for name in LISTS:
            setattr(self, name, _distinct_texts(name, getattr(self, name)))
        for name, choices in CHOICES.items():
            _check_choices(name, getattr(self, name), choices)
        for name, (least, greatest) in RANGES.items():
            if getattr(self, name) is not None or getattr(Settings, name) is not None:
                setattr(self, name, _whole_number(name, getattr(self, name), least, greatest))
        for name in ("together", "rarefy"):
            if getattr(self, name) not in (True, False):
                raise InputError(f"`{name}` must be True or False, not {getattr(self, name)!r}.")
            setattr(self, name, bool(getattr(self, name)))
        if not (isinstance(self.fdr, Real) and 0 < self.fdr < 1):
            raise InputError(f"`fdr` must lie between 0 and 1, such as 0.1, not {self.fdr!r}.")
        self.fdr = float(self.fdr)
        if self.together and not self.taxa:
            raise InputError("`together` leaves out all of `taxa` as one unit. Name some `taxa`.")
        self._check_outcome()

    @property
    def survival(self) -> bool:
        return self.time is not None

    def _check_outcome(self) -> None:
        if self.outcome and (self.time or self.event):
            raise InputError("Give either `outcome`, or `time` and `event`, but not both.")
        if not (self.outcome or (self.time and self.event)):
            raise InputError(
                "Name the outcome: give `outcome`, or both `time` and `event` for survival."
            )
        if self.outcome and (self.event_value or self.residuals):
            name = "event_value" if self.event_value else "residuals"
            raise InputError(
                f"`{name}` applies only to survival. Drop it, or give `time` and `event` "
                "in place of `outcome`."
            )
        if self.survival and self.cluster:
            raise InputError(
                "Survival with `cluster` is refused: those who survive longer give later "
                "samples, so repeated samples reveal the outcome and inflate false positives. "
                "Keep one baseline sample per subject, and use `strata` for cages or centres."
            )
        if self.survival and self.time == self.event:
            raise InputError(f"`time` and `event` both name {self.time!r}. Give two columns.")
        for column in {self.time, self.event} & {*self.covariates, self.strata} - {None}:
            raise InputError(
                f"Column {column!r} is part of the outcome, so it cannot be adjusted for. "
                "Remove it from `covariates` and `strata`."
            )


def _one_text(name: str, value: object) -> str | None:
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise InputError(f"`{name}` needs a name or value here, not a {type(value).__name__}.")
    return None if value is None else str(value).strip() or None


def _distinct_texts(name: str, values: object) -> list[str]:
    """One value stands for a list of one. Blanks, which forms send when unset, are dropped."""
    items = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    texts = [text for item in items if (text := _one_text(name, item))]
    return list(dict.fromkeys(sorted(texts) if isinstance(values, set | frozenset) else texts))


def _check_choices(name: str, given: Any, choices: tuple[str, ...]) -> None:
    for value in given if name in LISTS else [given]:
        if value not in choices:
            raise InputError(f"`{name}` cannot be {value!r}. {suggestions(str(value), choices)}")


def _whole_number(name: str, value: object, least: int, greatest: int | None) -> int:
    if isinstance(value, Integral) or (isinstance(value, Real) and float(value).is_integer()):
        number = int(value)  # type: ignore[call-overload]
        if number >= least and (greatest is None or number <= greatest):
            return number
    span = f"{least} or more" if greatest is None else f"from {least} to {greatest:,}"
    raise InputError(f"`{name}` must be a whole number, {span}, not {value!r}.")
