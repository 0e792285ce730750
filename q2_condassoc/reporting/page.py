"""Fill in the page's template, with its styles, scripts and data inline."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from q2_condassoc.errors import counted
from q2_condassoc.reporting import answers, grid, methods_text, words
from q2_condassoc.reporting.analyses import arrange
from q2_condassoc.reporting.payload import pack
from q2_condassoc.results import Result

ASSETS = Path(__file__).parent / "assets"


def render(results: list[Result]) -> str:
    templates = Environment(
        loader=FileSystemLoader(ASSETS / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        answers=answers, counted=counted, grid=grid, methods_text=methods_text, words=words
    )
    analyses = arrange(results)
    return templates.get_template("page.html").render(
        analyses=analyses,
        data=pack(analyses),
        styles=_joined("styles", "*.css"),
        libraries=_libraries(),
        scripts=_joined("scripts", "*.js"),
    )


def _joined(folder: str, pattern: str) -> str:
    """Our own files, in any order: none runs anything of another's until the page has loaded."""
    return "\n".join(map(_read, sorted((ASSETS / folder).rglob(pattern))))


def _libraries() -> list[str]:
    vendor = ASSETS / "vendor"
    code = {
        "vega": _read(vendor / "vega.min.js"),
        "vega-lite": _read(vendor / "vega-lite.min.js"),
        "vega-interpreter": _as_part_of_vega(_read(vendor / "vega-interpreter.js")),
    }
    return [
        f"/* {name}\n{_read(vendor / f'{name}.LICENSE')}*/\n{_without_source_map(text)}"
        for name, text in code.items()
    ]


def _as_part_of_vega(module: str) -> str:
    """The interpreter is published only as a module, and an inline module cannot import."""
    module = re.sub(r"import (\{.*\}) from 'vega-util';", r"const \1 = vega;", module)
    module = re.sub(r"export \{ (\w+) as (\w+) \};", r"vega.\2 = \1;", module)
    return f"(() => {{\n{module}\n}})();"


def _without_source_map(code: str) -> str:
    """A browser's developer tools would ask the network for it."""
    return re.sub(r"//# sourceMappingURL=\S+", "", code)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
