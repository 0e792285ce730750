"""How the page's own sentences write p-values, parameters and messages."""

import re
from typing import Any

from markupsafe import Markup, escape

from q2_condassoc.results.wording import number

SIGNIFICANT = 0.05  # for a community test, and for a check of the model


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def setting(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "not given"
    return "not given" if value is None else str(value)


def p_value(p: float) -> str:
    """Three decimals, so that 0.104 does not pass for 0.1, or else up to two digits."""
    return f"{p:.3f}" if p >= 0.01 else re.sub(r"(?<=[1-9])0$", "", number(p, 2))


def with_aside(label: str, aside: str) -> str:
    """A label that tells a namesake apart, as "Blautia (in X)" does, shares its brackets."""
    if not aside:
        return label
    shared = " (in " in label and label.endswith(")")
    return f"{label[:-1]}; {aside})" if shared else f"{label} ({aside})"


def unbroken(text: str) -> str:
    """Keep each 'p = 0.01' on one line."""
    return re.sub(r"\b([pq]) = ", "\\1\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}", text)


def with_code(text: str) -> Markup:
    """A message, with the `parameters` that it names set as code."""
    return Markup(re.sub(r"`([a-z_]+)`", r"<code>\1</code>", str(escape(text))))
