"""Numbers, as the sentences about a result write them."""

import math
import re

MINUS = "\N{MINUS SIGN}"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float, digits: int = 3) -> str:
    """To so many significant digits, with a power of ten where it is very large or small."""
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "∞"
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    if -4 <= int(power) < 5:
        text = f"{value:,.{max(digits - 1 - int(power), 0)}f}" if value else "0"
    else:
        text = f"{mantissa}\N{MULTIPLICATION SIGN}10{str(int(power)).translate(SUPERSCRIPTS)}"
    return text.replace("-", MINUS)


def p_value(p: float) -> str:
    """Three decimals, so that 0.104 does not pass for 0.1, or else up to two digits."""
    return f"{p:.3f}" if p >= 0.01 else re.sub(r"(?<=[1-9])0$", "", number(p, 2))


def percent(share: float) -> str:
    return f"{100 * share:g}%"
