"""Registration with QIIME 2. `qiime` imports this on every command, so it loads nothing heavy."""

import inspect
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from qiime2.plugin import Citations, Plugin, Visualization

from q2_condassoc import api
from q2_condassoc.descriptions import describe
from q2_condassoc.plugin import actions, formats
from q2_condassoc.plugin.examples import EXAMPLES
from q2_condassoc.plugin.formats import CondAssocResults
from q2_condassoc.plugin.signatures import INPUTS, defaults_of, kind_of

citations = Citations.load("citations.bib", package="q2_condassoc")
CITED = {
    "cat": ["shi2023cat", "anderson2001permanova", "zhao2015mirkat", "benjamini1995fdr"],
    "ldm": ["hu2022survival", "hu2020ldm", "benjamini1995fdr", "sandve2011fdr", "heinze2001firth"],
    "community": [
        *("anderson2001permanova", "hu2020ldm", "hu2022survival"),
        *("zhao2015mirkat", "plantinga2017mirkats", "koh2018omisa"),
    ],
    "conditional": ["benjamini1995fdr"],
    "analyze": ["shi2023cat", "hu2022survival", "hu2020ldm", "anderson2001permanova"],
}
TESTS = (actions.cat, actions.ldm, actions.community, actions.conditional)

plugin = Plugin(
    name="condassoc",
    version=version("q2-condassoc"),
    website="https://library.qiime2.org",
    package="q2_condassoc",
    short_description="Find the taxa behind a community's association with an outcome.",
    description=(
        "Tests which taxa are responsible when a community differs with treatment response, "
        "survival or another outcome: CAT, the LDM, community tests, and a conditional test."
    ),
    citations=[citations["shi2023cat"], citations["hu2022survival"]],
)

plugin.register_formats(*formats.FORMATS)
plugin.register_semantic_types(CondAssocResults)
plugin.register_artifact_class(
    CondAssocResults,
    formats.CondAssocResultsDirFmt,
    description="The result of a test of association, with all that its report needs.",
)
for transformer in formats.TRANSFORMERS:
    plugin.register_transformer(transformer)


def register(
    kind: Any, action: Callable[..., Any], name: str, description: str, **outputs: str
) -> None:
    """Register an action, with a description for each of its outputs."""
    key = action.__name__
    arguments = defaults_of(action)
    inputs = [each for each in arguments if each in INPUTS]
    parameters = [each for each in arguments if each not in INPUTS]
    types = [
        (each, Visualization if each == "visualization" else CondAssocResults) for each in outputs
    ]
    kind.register_function(
        function=action,
        name=name,
        description=description,
        inputs={each: kind_of(each).qiime_type for each in inputs},
        parameters={each: kind_of(each).qiime_type for each in parameters},
        input_descriptions={each: describe(key, each) for each in inputs},
        parameter_descriptions={each: describe(key, each) for each in parameters},
        citations=[citations[each] for each in CITED.get(key, [])],
        examples={example.__name__: example for example in EXAMPLES[key]},
        **({"outputs": types, "output_descriptions": outputs} if outputs else {}),
    )


for test in TESTS:
    question, explanation, *_ = str(inspect.getdoc(getattr(api, test.__name__))).split("\n\n")
    register(
        plugin.methods,
        test,
        question,
        " ".join(explanation.split()),
        results="The p-values and effect sizes. Give them to `report` to see them.",
    )
register(
    plugin.visualizers,
    actions.report,
    "Show one or several results on one page",
    "The answer in plain sentences, with plots, a searchable table of the taxa, downloads and a "
    "methods paragraph. With several results, each taxon's verdicts stand side by side.",
)
register(
    plugin.pipelines,
    actions.analyze,
    "Run every test on a study, and report on them",
    "Runs CAT, the LDM, PERMANOVA and the conditional test. A test that does not apply to the "
    "study is marked as skipped, with the reason.",
    cat_results="Which taxa carry the community's association.",
    ldm_results="Which taxa are associated with the outcome.",
    community_results="Whether the community is associated with the outcome.",
    conditional_results="Which taxa tell us something that the rest do not.",
    visualization="The report on all four tests.",
)
register(
    plugin.methods,
    actions.run_partition,
    "One task of `analyze`: a test on a share of the taxa",
    "You need this only to spread a test over jobs of your own. Join the shares with `collate`.",
    results="The share's p-values. With more than one partition, it has no q-values yet.",
)
register(
    plugin.methods,
    actions.collate,
    "Join the shares from `run-partition`",
    "Gives the result that one run on all of the taxa gives, with q-values taken over all.",
    results="The whole test's results. Give them to `report` to see them.",
)
