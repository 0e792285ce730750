"""IDs are text, and everything is matched by them."""

import unicodedata
from collections.abc import Iterable

import pandas as pd

from q2_condassoc.errors import InputError, listed


def clean(value: object) -> str:
    """Text without outer spaces, with each accent in its one standard spelling."""
    return unicodedata.normalize("NFC", str(value).strip())


def text_ids(ids: Iterable[object], what: str) -> pd.Index:
    """IDs as text, checked to be distinct. `what` is, say, 'sample IDs in the table'."""
    index = pd.Index([clean(name) for name in ids], dtype=object)
    if index.has_duplicates:
        repeated = index[index.duplicated()].unique()
        raise InputError(f"Some {what} are duplicates: {listed(repeated)}. Make each one unique.")
    return index


def require_overlap(ours: pd.Index, theirs: pd.Index, kind: str, sides: tuple[str, str]) -> None:
    if not ours.isin(theirs).any():
        raise InputError(
            f"The {sides[0]} and the {sides[1]} have no {kind} IDs in common. The {sides[0]} "
            f"has {listed(ours, 3) or 'none'}; the {sides[1]} has {listed(theirs, 3) or 'none'}. "
            "IDs are matched as text, exactly."
        )


def spellings(values: pd.Series) -> dict[str, str]:
    """Map each text to the commonest of those that differ from it only by case or outer spaces."""
    counts = values.value_counts()
    chosen: dict[str, str] = {}
    for text, _ in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        chosen.setdefault(clean(text).casefold(), clean(text))
    return {text: chosen[clean(text).casefold()] for text in counts.index}
