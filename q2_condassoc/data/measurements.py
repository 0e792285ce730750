"""What tells a measurement from categories, and a value from a code for missing."""

import re

import numpy as np
import pandas as pd

from q2_condassoc.data.ids import NUMBER, as_text
from q2_condassoc.errors import InputError, counted, listed

# A number with a decimal comma, a separator, a bound or a unit. '3a' and '2nd' are names.
DRESSED_NUMBER = re.compile(
    r"(?P<bound>[<>\u2264\u2265])?[=~]?\s*[-+\u2212$\u20ac\u00a3]?\d[\d.,'\u2019\s]*"
    r"(\s[^\W\d]\S*|(?!(st|nd|rd|th)$)[^\W\d_]{2}\S*|[%\u00b0$\u20ac\u00a3]\w?|[glmywdh](/\S+)?)?",
    re.IGNORECASE,
)
MOST_NUMERIC_LEVELS = 4  # more distinct numbers than this, beside a few words, are a measurement
CODES = range(3, 9)  # so many distinct whole numbers may be the codes of categories,
SAMPLES_PER_CODE = 5  # if they have this many samples each, on average
# What questionnaires and statistics programs write for "refused", "unknown" and the like.
_NINES = [
    float("9" * digits + decimals) for digits in range(2, 8) for decimals in ("", ".9", ".99")
]
_OTHERS = [777, 888, 997, 998, 7777, 8888, 9997, 9998]
MISSING_CODES = np.r_[_NINES, _OTHERS, -np.r_[_NINES, _OTHERS, 9, 77, 88, 97, 98]]


def is_plain_number(text: str) -> bool:
    return bool(text.isascii() and NUMBER.fullmatch(text) and np.isfinite(float(text)))


def finite(column: pd.Series) -> pd.Series:
    numbers = pd.Series(column.to_numpy(float, na_value=np.nan), column.index, name=column.name)
    if np.isinf(numbers.to_numpy()).any():
        raise InputError(
            f"Column {column.name!r} is infinite for {listed(numbers.index[np.isinf(numbers)])}. "
            "Correct the value, or leave it blank to leave the sample out."
        )
    return numbers


def are_mistyped(numbers: list[str], others: list[str]) -> bool:
    """Whether a column's distinct values are a measurement, though `others` are not numbers."""
    dressed = [match for text in others if (match := DRESSED_NUMBER.fullmatch(text.strip()))]
    if not numbers and all(match["bound"] for match in dressed):  # '<50' and '>=50' are groups
        return False
    words = len(others) - len(dressed)
    return len(numbers) + len(dressed) > (max(MOST_NUMERIC_LEVELS, words) if words else 1)


def not_numbers(name: str, values: list[str]) -> InputError:
    return InputError(
        f"Column {name!r} holds values that are not plain numbers: {listed(values)}. Write "
        "numbers with a decimal point, without commas or units. Leave missing ones blank, or give "
        "their words in `missing_values`. If the values are categories, give the column in "
        "`as_categories`."
    )


def may_be_categories(numbers: pd.Series) -> bool:
    codes = numbers.unique()
    is_few = len(codes) in CODES and len(numbers) >= SAMPLES_PER_CODE * len(codes)
    return is_few and not (codes % 1).any()


def check_no_missing_codes(numbers: pd.Series) -> None:
    """Refuse a value such as 999 that stands far outside the column's other numbers."""
    distinct = np.unique(numbers)
    is_code = np.isin(distinct, MISSING_CODES)
    if is_code.all():
        return
    codes, (least, greatest) = distinct[is_code], distinct[~is_code][[0, -1]]
    gaps = np.maximum(least - codes, codes - greatest)
    is_far = gaps > np.maximum(2 * (greatest - least), abs(codes) / 2)
    # However widely an amount varies, it is never negative.
    is_far |= (least >= 0) & (codes < -9)
    if is_far.any():
        holders = numbers.index[numbers.isin(codes[is_far])]
        raise InputError(
            f"Column {numbers.name!r} holds {listed(map(as_text, codes[is_far].tolist()))} in "
            f"{counted(len(holders), 'sample')} ({listed(holders, 3)}), far outside its other "
            f"numbers, {least:g} to {greatest:g}. If that means missing, give it in "
            "`missing_values`. To keep it as a number, give the column in `as_numbers`."
        )
