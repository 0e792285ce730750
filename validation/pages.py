"""Put a section's tables between its markers in a page, and leave the prose alone."""

from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def replace_section(page: Path, section: str, markdown: str) -> None:
    begin, end = f"<!-- begin {section} -->", f"<!-- end {section} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"{page} has no {begin} followed by {end}")
    page.write_text(f"{before}{begin}\n\n{markdown.strip()}\n\n{end}{after}", encoding="utf-8")
