"""What the page calls things, and how its sentences write numbers."""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from q2_condassoc.results import Result

SIGNIFICANT = 0.05  # for a community test
MINUS = "\N{MINUS SIGN}"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Test(NamedTuple):
    name: str
    question: str
    verdict: str  # what a discovery is


# In the order of the page: each asks more than the one before.
TESTS = {
    "community": Test("Community", "Is the community as a whole associated?", ""),
    "ldm": Test("LDM", "Which taxa are associated?", "Associated"),
    "cat": Test("CAT", "Which taxa carry the community's signal?", "Carries the signal"),
    "conditional": Test("Conditional", "Which taxa add something of their own?", "Adds its own"),
}
METRICS = {
    "braycurtis": "Bray-Curtis",
    "braycurtis_counts": "Bray-Curtis on counts",
    "jaccard": "Jaccard",
    "jaccard_rarefied": "Jaccard over all rarefactions",
    "hellinger": "Hellinger",
    "aitchison": "Aitchison",
    "unweighted_unifrac": "unweighted UniFrac",
    "weighted_unifrac": "weighted UniFrac",
    "weighted_normalized_unifrac": "normalised weighted UniFrac",
    "generalized_unifrac": "generalised UniFrac",
}
SCALES = {"relative": "relative abundance", "arcsine": "arcsine root", "presence": "presence"}


def metric_name(metric: str) -> str:
    """A matrix that the user named keeps that name."""
    return METRICS.get(metric, metric)


def metrics_of(result: Result) -> str:
    given = result.parameters.get("distance_names", [])
    return series([*given, *map(metric_name, result.parameters["metrics"])])


def is_survival(result: Result) -> bool:
    return result.parameters["time"] is not None


def outcome_of(result: Result) -> str:
    parameters = result.parameters
    return f"survival ({parameters['time']})" if is_survival(result) else parameters["outcome"]


def community_method(result: Result) -> str:
    if result.test == "ldm":
        return "LDM"
    method = result.parameters.get("method") or result.parameters["measure"]
    mirkat = "MiRKAT-S" if is_survival(result) else "MiRKAT"
    return {"permanova": "PERMANOVA", "mirkat": mirkat, "omisa": "OMiSA"}[method]


def series(items: Iterable[str], most: int = 12) -> str:
    """'a, b and c', or 'a, b and 3 more'."""
    items = list(items)
    if len(items) > most:
        items[most:] = [f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def setting(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value) or "not given"
    return "not given" if value is None else str(value)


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


def unbroken(text: str) -> str:
    """Keep each 'p = 0.01' on one line."""
    return re.sub(r"\b([pq]) = ", "\\1\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}", text)


def with_code(text: str) -> Markup:
    """A message, with the `parameters` that it names set as code."""
    return Markup(re.sub(r"`([a-z_]+)`", r"<code>\1</code>", str(escape(text))))
