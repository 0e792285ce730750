"""Metadata columns, each read as numbers or as categories, whichever its author meant.

A column comes out as a Series of floats or of text, with NaN where a value is missing.
"""

import re
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from q2_condassoc.data import measurements
from q2_condassoc.data.dates import are_dates, days_since_first
from q2_condassoc.data.ids import NUMBER, as_text, by_text_id, clean, fold, rows_of, spellings
from q2_condassoc.data.measurements import finite, not_numbers
from q2_condassoc.data.qiime_metadata import QiimeMetadata
from q2_condassoc.errors import InputError, listed, suggestions
from q2_condassoc.runtime import Array
from q2_condassoc.settings import Settings

# Missing in any column: the words of R, the spreadsheets, the INSDC, REDCap and TCGA.
MISSING = re.compile(
    r"|#?n/?a|n\.a\.|<na>|nan|null|restricted access|#(value!|div/0!|ref!|num!|null!|name\?)"
    r"|(missing|not[ _-](provided|applicable|collected|available|recorded|reported))(\s*:.*)?"
    r"|nask|asku|navu|'--|\[(not[ _]\w+|unknown|discrepancy|pending|completed|redacted)\]",
    re.IGNORECASE,
)
# Missing only among numbers, since 'none' or '-' is a fair name for a category.
MISSING_NUMBER = re.compile(r"none|unknown|unk|unspecified|n/?d|no data|[-\u2013\u2014.?]+", re.I)
MINUS_SIGN = re.compile(r"^\u2212(?=[\d.]+$)")  # as word processors and PDF tables write it
DIRECTIVES = ("#q2:types", "#q2:missing")  # rows of a metadata file that pandas read
EARLIEST_DATE = 19000101  # among numbers
TRUTH = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0}


class Metadata:
    """Reads columns for given samples, and adds to `notes` and `steps` what it decided."""

    def __init__(
        self, given: QiimeMetadata, settings: Settings, notes: list[str], steps: list[str]
    ) -> None:
        frame = given.frame
        if not isinstance(frame, pd.DataFrame):
            raise InputError(
                "`metadata` must be a DataFrame indexed by sample ID, or a qiime2.Metadata, not a "
                f"{type(frame).__name__}."
            )
        self._as_given, self._frame = frame, by_text_id(frame, "sample IDs in the metadata")
        self.ids = self._frame.index
        self._names = [clean(name) for name in frame.columns]
        self._notes, self._steps, self._column = notes, steps, cache(self._read_column)
        self._dates: set[str] = set()  # the columns that were turned into days
        self._no_missing = set(map(clean, given.no_missing))
        self._missing_values = set(map(_key, settings.missing_values))
        self._as_numbers = set(map(clean, settings.as_numbers))
        self._as_categories = set(map(clean, settings.as_categories))
        for name in (*settings.as_numbers, *settings.as_categories):
            self._place(name)
        if settings.missing_values:
            values = listed(settings.missing_values, len(settings.missing_values))
            steps.append(f"These values in the metadata were read as missing: {values}.")

    def variable(self, name: str, samples: pd.Index) -> pd.Series:
        """An outcome or a covariate: numbers or categories. `settled` has the last word."""
        column = self._column(name)
        if clean(name) in self._as_categories:
            self._steps.append(f"The values of {name!r} were read as categories.")
            return self.labels(name, samples)
        is_forced = clean(name) in self._as_numbers
        if is_forced:
            self._steps.append(f"The values of {name!r} were read as numbers.")
        elif column.dtype == "category" or self._declared_categorical(name, column):
            return self.labels(name, samples)
        if _holds_numbers(column):
            measured = self.numbers(name, samples)
            if is_forced or not measured.min() >= EARLIEST_DATE:
                return measured
        values = self._values(rows_of(column, samples))
        if are_dates(values):
            return self._days(rows_of(column, samples), values)
        numbers = [value for value in values if NUMBER.fullmatch(value.strip())]
        others = [value for value in values if not NUMBER.fullmatch(value.strip())]
        if is_forced or _holds_numbers(column) or (numbers and not others):
            return self.numbers(name, samples)
        if measurements.are_mistyped(numbers, others):
            raise not_numbers(name, others)
        if set(map(float, numbers)) == {0, 1} and not self._lacks_nothing(name):
            raise InputError(
                f"Column {name!r} holds {listed(others)} among its values of 0 and 1. If that "
                "means missing, give it in `missing_values`. If it is a group of its own, give "
                "the column in `as_categories`."
            )
        return self.labels(name, samples)

    def settled(self, column: pd.Series, is_covariate: bool) -> pd.Series:
        """A variable of the samples in use, once its numbers have been looked at for codes."""
        name = str(column.name)
        if not _holds_numbers(column) or clean(name) in self._as_numbers:
            return column
        if not self._lacks_nothing(name) and name not in self._dates:
            measurements.check_no_missing_codes(column)
        if not measurements.may_be_categories(column):
            return column
        codes = f"{column.nunique()} whole numbers, {column.min():.0f} to {column.max():.0f}"
        if not is_covariate:
            self._notes.append(
                f"Column {name!r} holds {codes}, and was tested as a number. If they stand for "
                "groups, give it in `as_categories`."
            )
            return column
        self._notes.append(  # which adjusts for a slope too
            f"Column {name!r} holds {codes}, and was adjusted for as categories. To adjust for "
            "one slope, give it in `as_numbers`."
        )
        self._steps.append(f"The covariate {name!r} ({codes}) was read as categories.")
        return self._texts(column)

    def numbers(self, name: str, samples: pd.Index) -> pd.Series:
        column = rows_of(self._column(name), samples)
        if _holds_numbers(column):
            return finite(column)
        values = self._values(column)
        if others := [value for value in values if not NUMBER.fullmatch(value.strip())]:
            raise not_numbers(name, others)
        numbers = self._texts(column).map({value: float(value) for value in values})
        if gaps := sorted(set(column[numbers.isna()].dropna().map(clean)) - {""}):
            self._notes.append(f"Column {name!r} was read as numbers, with {listed(gaps)} missing.")
        return finite(numbers)

    def labels(self, name: str, samples: pd.Index) -> pd.Series:
        """Categories, whatever the column looks like."""
        codes, texts = self._coded(self._column(name))
        of_samples = np.delete(codes, [self.ids.get_loc(at) for at in DIRECTIVES if at in self.ids])
        known = {text for text in texts[np.unique(of_samples)] if type(text) is str}
        codes = codes[self.ids.get_indexer(samples)]
        keep_case = len(set(map(fold, known))) == 1  # as in the genotypes AA, Aa and aa
        filled = [text for text in texts[codes] if type(text) is str]
        spelling = spellings(filled, f"column {name!r}", self._notes, keep_case)
        if len(set(spelling.values())) < len(spelling):
            self._steps.append(
                f"Values of {name!r} that differed only by letter case or spaces were merged."
            )
        labels = np.array([spelling.get(text, np.nan) for text in texts], dtype=object)
        return pd.Series(labels[codes], samples, object, name)

    def times(self, name: str, samples: pd.Index, parameter: str = "time") -> pd.Series:
        """Only a sample may come before the clock starts."""
        if clean(name) in self._as_categories:
            raise InputError(f"Column {name!r} holds times, so it cannot be in `as_categories`.")
        values = self._values(rows_of(self._column(name), samples))
        if are_dates(values):
            raise InputError(
                f"Column {name!r} holds dates, such as {values[0]!r}. `{parameter}` needs the "
                "length of follow-up: subtract each subject's start date, and give days or months."
            )
        times = self.numbers(name, samples)
        if parameter == "time" and (times.to_numpy() < 0).any():
            raise InputError(
                f"Column {name!r} holds a negative time for {listed(times.index[times < 0])}. "
                "Correct it, or give it in `missing_values` to leave the sample out."
            )
        return times

    def events(
        self, name: str, event_value: str | None, samples: pd.Index, competing: Collection[str] = ()
    ) -> pd.Series:
        """1 where the event happened, and 0 where the time is censored or another event came."""
        labels = self.labels(name, samples)
        keys = {label: _key(label) for label in sorted(filter(pd.notna, set(labels.tolist())))}
        if all(map(NUMBER.fullmatch, filled := self._values(labels))):
            keys = {label: key for label, key in keys.items() if label in filled}
        rivals = set(map(_key, competing))
        if event_value is None:
            if set(keys.values()) == {"1"}:  # coded 1/2, these would all be censored
                elsewhere = self._values(self._column(name))
                keys |= {text: _key(text) for text in elsewhere if _key(text) == "2"}
            if not set(keys.values()) - rivals <= set(TRUTH):
                raise InputError(
                    f"Column {name!r} holds {listed(keys, 10)}, so it is unclear which value "
                    "means that the event happened. Name that value with `event_value`, and give "
                    "any that mean missing in `missing_values`."
                )
            truth = TRUTH | dict.fromkeys(rivals, 0.0)
            return _numbered(labels, {label: truth[key] for label, key in keys.items()})
        if _key(event_value) in rivals:
            raise InputError(f"{event_value!r} is the event, so remove it from `competing`.")
        happened = {label: key == _key(event_value) for label, key in keys.items()}
        if not any(happened.values()):
            raise InputError(
                f"There are no events: `event_value` is {event_value!r}, but column {name!r} "
                f"holds {listed(keys, 10) or 'no values'}."
            )
        if censored := [label for label in keys if not (happened[label] or keys[label] in rivals)]:
            self._notes.append(
                f"In column {name!r}, {event_value!r} is the event, and these values are "
                f"censored: {listed(censored, 20)}."
            )
        return _numbered(labels, happened)

    def competing(self, name: str, values: Collection[str], samples: pd.Index) -> pd.Series:
        """Which of these values each sample has, or "" for none of them."""
        texts, by_key = self._texts(self._column(name)), {_key(value): value for value in values}
        keys = {text: _key(clean(text)) for text in texts.dropna().unique()}
        if absent := [value for key, value in by_key.items() if key not in keys.values()]:
            raise InputError(
                f"`competing` names {absent[0]!r}, which column {name!r} does not hold. "
                f"{suggestions(absent[0], keys)}"
            )
        named = {text: by_key[key] for text, key in keys.items() if key in by_key}
        return rows_of(texts, samples).map(lambda text: named.get(text, "")).astype(object)

    def _days(self, column: pd.Series, dates: list[str]) -> pd.Series:
        name = str(column.name)
        days = days_since_first(name, dates)
        self._dates.add(name)
        first = min(dates, key=days.__getitem__)
        self._notes.append(
            f"Column {name!r} holds dates, which were read as days since the first, {first!r}. "
            "If they only name batches, give it in `as_categories`."
        )
        self._steps.append(f"The dates in {name!r} were turned into days since the first.")
        return _numbered(self._texts(column), days)

    def _place(self, name: str) -> int:
        found = self._names.count(clean(name))
        if found == 0:
            raise InputError(
                f"The metadata has no column {name!r}. {suggestions(name, self._names)}"
            )
        if found > 1:
            raise InputError(f"The metadata has {found} columns named {name!r}. Rename them.")
        return self._names.index(clean(name))

    def _read_column(self, name: str) -> pd.Series:
        column = self._frame.iloc[:, self._place(name)].infer_objects()
        column.name = name
        if self._directive("#q2:missing", name) == "no-missing" and column.isna().any():
            raise InputError(
                f"Column {name!r} is declared no-missing, but has no value for "
                f"{listed(column.index[column.isna()], 3)}. If pandas took a category such as "
                "'NA' for missing, read the file with keep_default_na=False."
            )
        if column.dtype.kind == "m":
            column = column / pd.Timedelta(days=1)
        if self._missing_values:
            column = column.mask([_key(clean(value)) in self._missing_values for value in column])
        return column

    def _texts(self, column: pd.Series) -> pd.Series:
        """Values as text, with whole numbers free of '.0', and NaN for any word for missing."""
        codes, texts = self._coded(column)
        return pd.Series(texts[codes], index=column.index, name=column.name, dtype=object)

    def _coded(self, column: pd.Series) -> tuple[Array, Array]:
        """The same, as a code for each value and the text of each code."""
        codes, values = pd.factorize(column.to_numpy(object))
        texts: list[Any] = [MINUS_SIGN.sub("-", as_text(value)) for value in values]
        if not self._lacks_nothing(str(column.name)):
            texts = [np.nan if MISSING.fullmatch(text.strip()) else text for text in texts]
        return codes, np.array([*texts, np.nan], dtype=object)  # a missing value's code is -1

    def _values(self, column: pd.Series) -> list[str]:
        """The distinct texts, without those that would be missing among numbers."""
        texts = [text for text in dict.fromkeys(self._coded(column)[1]) if type(text) is str]
        if self._lacks_nothing(str(column.name)):
            return texts
        return [text for text in texts if not MISSING_NUMBER.fullmatch(text.strip())]

    def _lacks_nothing(self, name: str) -> bool:
        return (
            clean(name) in self._no_missing or self._directive("#q2:missing", name) == "no-missing"
        )

    def _directive(self, row: str, name: str) -> str | None:
        """From a QIIME 2 metadata file that was read with pandas."""
        if row not in self.ids:
            return None
        return clean(self._frame.iloc[self.ids.get_loc(row), self._place(name)]).casefold()

    def _declared_categorical(self, name: str, column: pd.Series) -> bool:
        """Readers make numbers of a column of nothing but numbers, unless told not to."""
        if _holds_numbers(column):
            return False
        if (declared := self._directive("#q2:types", name)) is not None:
            return declared == "categorical" and not are_dates(self._values(column))
        values = pd.factorize(self._as_given.iloc[:, self._place(name)].to_numpy(object))[1]
        is_text = all(isinstance(x, str) and measurements.is_plain_number(x) for x in values)
        if is_text and len(values) > 2:
            self._notes.append(
                f"Column {name!r} holds numbers stored as text, so it was read as "
                "categories. To read it as numbers, give it in `as_numbers`."
            )
            self._steps.append(f"The values of {name!r} were read as categories.")
        return is_text


def _holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _numbered(texts: pd.Series, numbers: Mapping[str, float]) -> pd.Series:
    values = np.array([numbers.get(text, np.nan) for text in texts.tolist()], dtype=float)
    return pd.Series(values, texts.index, name=texts.name)


def _key(text: str) -> str:
    """What a value shares with its other spellings, as '1' does with '1.0' and 'NR' with 'nr'."""
    return str(float(text)).removesuffix(".0") if NUMBER.fullmatch(text) else fold(text)
