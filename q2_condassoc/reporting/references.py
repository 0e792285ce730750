"""The works that a methods paragraph can cite, from the plugin's own citations.bib."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

BIBLIOGRAPHY = Path(__file__).parents[1] / "citations.bib"


class Reference(NamedTuple):
    short: str
    full: str


def cite(*keys: str) -> str:
    return f"({'; '.join(_references()[key].short for key in keys)})"


def cited_in(text: str) -> list[str]:
    return sorted(each.full for each in _references().values() if each.short in text)


@cache
def _references() -> dict[str, Reference]:
    """Not a reader of BibTeX at large: our file has one field on each line."""
    entries = re.findall(r"@\w+\{(\w+),(.*?)\n\}", BIBLIOGRAPHY.read_text("utf-8"), re.DOTALL)
    return {key: _reference(re.sub("[{}]", "", body)) for key, body in entries}


def _reference(body: str) -> Reference:
    field = dict(re.findall(r"^\s*(\w+) = (.*?),?$", body, re.MULTILINE))
    surnames = [author.partition(",")[0] for author in field["author"].split(" and ")]
    authors = f"{surnames[0]} et al." if len(surnames) > 2 else " and ".join(surnames)
    source = f"{field['journal']} {field.get('volume', '')}".strip()
    pages = field.get("pages", "").replace("--", "\N{EN DASH}")
    doi = f" doi:{field['doi']}" if "doi" in field else ""
    return Reference(
        f"{authors} {field['year']}",
        f"{authors} ({field['year']}). {field['title']}. {source}:{pages}.{doi}",
    )
