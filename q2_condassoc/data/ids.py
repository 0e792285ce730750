"""IDs are text, and everything is matched by them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from q2_condassoc.errors import InputError, listed

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?inf(inity)?", re.IGNORECASE)
ID_HEADER = re.compile(r"#?(sample[ _.-]?(id|name)|id)|Unnamed: 0", re.IGNORECASE)


def clean(value: object) -> str:
    """Text without outer spaces, with each accent in its one standard spelling."""
    return unicodedata.normalize("NFC", str(value).strip())


def fold(text: str) -> str:
    """What labels share that differ only by letter case, spacing or the width of characters."""
    return _spaced(text).casefold()


def _spaced(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def as_text(value: object) -> str:
    """One blank cell makes pandas turn a column's whole numbers into floats. Undo that."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def text_ids(ids: Iterable[object], what: str) -> pd.Index:
    """IDs as text, checked to be distinct. `what` is, say, 'sample IDs in the table'."""
    given = ids.tolist() if isinstance(ids, np.ndarray | pd.Index) and ids.dtype == object else ids
    texts = [
        name.strip() if type(name) is str and name.isascii() else clean(as_text(name))
        for name in given
    ]
    index = pd.Index(texts, dtype=object)
    if index.has_duplicates:
        repeated = index[index.duplicated()].unique()
        raise InputError(f"Some {what} are duplicates: {listed(repeated)}. Make each one unique.")
    return index


def by_text_id(rows: Any, what: str) -> Any:
    """A DataFrame or Series with text IDs, and without the empty rows that spreadsheets leave."""
    is_blank = np.array([not str(name).strip() for name in rows.index.tolist()], dtype=bool)
    has_id = rows.index.to_flat_index().notna() & ~is_blank
    rows = rows if has_id.all() else rows[has_id]
    return rows.set_axis(text_ids(rows.index, what))


def rows_of(column: pd.Series, samples: pd.Index) -> pd.Series:
    """As `column.loc[samples]`, at a fraction of its fixed cost, for samples that it holds."""
    if column.index.equals(samples):
        return column
    return pd.Series(
        column.array[column.index.get_indexer(samples)], samples, column.dtype, column.name
    )


def has_number_ids(rows: Any) -> bool:
    return isinstance(rows, pd.DataFrame | pd.Series) and rows.index.dtype.kind in "iuf"


def check_indexed(frame: pd.DataFrame, what: str, samples: Iterable[str] = ()) -> None:
    """Refuse row numbers for an index: they would match numbered samples by position."""
    if frame.index.name is not None or not has_number_ids(frame):
        return
    wanted = set(samples)
    matched = len(wanted.intersection(map(as_text, frame.index)))
    for place, name in enumerate(frame.columns):
        has_header = ID_HEADER.fullmatch(str(name))
        if not has_header and matched == len(wanted):
            continue
        values = frame.iloc[:, place].tolist()
        matches_more = len(wanted.intersection(map(as_text, values))) > matched
        if matches_more or (has_header and not frame.index.equals(pd.Index(values))):
            raise InputError(
                f"The {what} is indexed by row number, and its sample IDs seem to be in the "
                f"column {name!r}. Make them the index, with .set_index({name!r})."
            )


def compare_ids(
    ours: pd.Index, theirs: pd.Index, kind: str, sides: tuple[str, str], were_numbers: bool = False
) -> list[str]:
    """Refuse IDs with none in common, or damaged by being read as numbers. Note near misses."""
    matched = ours.isin(theirs)
    if matched.all():
        return []
    unclaimed = {_outline(name): name for name in theirs[~theirs.isin(ours)]}
    near = [
        (name, unclaimed[key])
        for name in (ours[~matched] if unclaimed else ())
        if (key := _outline(name)) in unclaimed
    ]
    hint = "IDs are matched as text, exactly."
    if near:
        hint = (
            f"The {kind} ID {near[0][0]!r} in the {sides[0]} looks like {near[0][1]!r} in the "
            f"{sides[1]}"
            + (f", and {len(near) - 1:,} more are as close" if len(near) > 1 else "")
            + ", but IDs are matched as text, exactly. If they are the same, spell them the same."
        )
    if were_numbers:
        hint += " IDs that were read as numbers lose their zeros: read them with dtype=str."
    if not matched.any():
        raise InputError(
            f"The {sides[0]} and the {sides[1]} have no {kind} IDs in common. The {sides[0]} has "
            f"{listed(ours, 3) or 'none'}; the {sides[1]} has {listed(theirs, 3) or 'none'}. {hint}"
        )
    if near and were_numbers:
        raise InputError(hint)
    return [hint] if near else []


def _outline(name: str) -> float | str:
    """What is left of an ID once a spreadsheet, or R's check of column names, has been at it."""
    name = re.sub(r"^x(?=\d)", "", name.casefold())
    return float(name) if NUMBER.fullmatch(name) else re.sub(r"[\W_]", ".", name)


def spellings(
    values: Iterable[str], where: str, notes: list[str], keep_case: bool = False
) -> dict[str, str]:
    """Map each text to the commonest of those that differ from it only by case or spacing."""
    counts, key = Counter(values), _spaced if keep_case else fold
    chosen: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        chosen.setdefault(key(text), clean(text))
    spelling = {text: chosen[key(text)] for text in counts}
    if len(chosen) < len(spelling):
        merged = sorted(text for text in spelling if text != spelling[text])
        notes.append(
            f"In {where}, values that differ only by letter case or spaces were read as one "
            f"category: {listed(merged)} as {listed(spelling[text] for text in merged)}."
        )
    if keep_case and len(chosen) > 1:
        notes.append(f"In {where}, only letter case tells {listed(sorted(chosen))} apart.")
    return spelling
