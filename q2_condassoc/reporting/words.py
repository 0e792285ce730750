"""How the page's own sentences write names, parameters and messages."""

import re
from typing import Any

from markupsafe import Markup, escape

SIGNIFICANT = 0.05  # for a community test, and for a check of the model


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def setting(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "not given"
    return "not given" if value is None else str(value)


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
