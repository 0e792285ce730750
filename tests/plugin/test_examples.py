"""Every usage example runs."""

import pytest
from qiime2.sdk.usage import DiagnosticUsage, ExecutionUsage

from q2_condassoc.plugin.examples import EXAMPLES

each_example = pytest.mark.parametrize(
    ("action", "name"),
    [(action, each.__name__) for action, examples in EXAMPLES.items() for each in examples],
)


def test_every_action_has_an_example(actions):
    assert [name for name, action in actions.items() if not action.examples] == []


@each_example
def test_example_runs(actions, action, name):
    use = ExecutionUsage()
    actions[action].examples[name](use)
    made = [each.value for each in use.render().values() if each.var_type == "visualization"]
    assert len(made) == (action in ("report", "analyze"))


@each_example
def test_example_runs_its_own_action_alone(actions, action, name):
    """q2galaxy turns an example into a test of one tool."""
    use = DiagnosticUsage()
    actions[action].examples[name](use)
    steps = [each.variable for each in use.render() if each.source == "action"]
    assert len(steps) == 1
