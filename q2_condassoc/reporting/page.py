"""Fill in the page's template, with its styles, scripts and data inline."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from q2_condassoc.errors import counted
from q2_condassoc.reporting import (
    answers,
    community,
    comparison,
    grid,
    methods_text,
    reference_set,
    scripts,
    study,
    survival,
    words,
)
from q2_condassoc.reporting.analyses import arrange
from q2_condassoc.reporting.payload import pack
from q2_condassoc.results import Result
from q2_condassoc.results.wording import number, p_value

STYLES = ("page", "summary", "panels", "tables", "print")  # later ones overrule earlier ones


def render(results: list[Result]) -> str:
    templates = Environment(
        loader=FileSystemLoader(scripts.ASSETS / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    modules = (
        answers,
        community,
        comparison,
        grid,
        methods_text,
        reference_set,
        study,
        survival,
        words,
    )
    templates.globals.update({module.__name__.rpartition(".")[2]: module for module in modules})
    templates.globals.update(counted=counted, number=number, p_value=p_value)
    analyses = arrange(results)
    styles = [(scripts.ASSETS / "styles" / f"{name}.css").read_text("utf-8") for name in STYLES]
    return templates.get_template("page.html").render(
        analyses=analyses,
        data=pack(analyses),
        styles="\n".join(styles),
        libraries=scripts.libraries(),
        import_map=scripts.import_map(),
    )
