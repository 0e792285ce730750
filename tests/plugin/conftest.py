"""The plugin as the framework loads it, and one small study as artifacts."""

import warnings

import pytest
import qiime2
from qiime2.sdk import PluginManager

from q2_condassoc.simulate import simulate


@pytest.fixture(scope="session")
def plugin():
    return PluginManager().get_plugin(id="condassoc")


@pytest.fixture(scope="session")
def actions(plugin):
    return plugin.actions


@pytest.fixture(scope="session")
def study():
    """Its first sample has no age, so that there is something to leave out."""
    study = simulate(samples=36, features=70, seed=2, effect=3)
    study.metadata.loc["P01", "age"] = None
    return study


@pytest.fixture(scope="session")
def artifacts(plugin, study):
    load = qiime2.Artifact.import_data
    return {
        "table": load("FeatureTable[Frequency]", study.biom_table()),
        "taxonomy": load("FeatureData[Taxonomy]", study.taxonomy),
        "phylogeny": load("Phylogeny[Rooted]", study.phylogeny),
        "metadata": qiime2.Metadata(study.metadata),
    }


@pytest.fixture(scope="session")
def ldm_artifact(actions, artifacts):
    given = {name: artifacts[name] for name in ("table", "taxonomy", "metadata")}
    return actions["ldm"](**given, time="time", event="event", permutations=999, fdr=0.8).results


@pytest.fixture
def told(capsys):
    """Gives the sentences so far: RachisWarnings where the framework has them, else printed."""
    shown = getattr(qiime2.core.exceptions, "RachisWarning", None)
    with warnings.catch_warnings(record=True) as caught:
        if shown:
            warnings.simplefilter("always", shown)
            yield lambda: [str(each.message) for each in caught if each.category is shown]
        else:
            yield lambda: capsys.readouterr().out.splitlines()
