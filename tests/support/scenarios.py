"""Workflows and scenario files as short texts."""

import textwrap

import pytest

from tests.support.workflow_text import HEAD


def workflow(body, name="bot"):
    return HEAD % name + textwrap.dedent(body)


def on_opening(*steps):
    return workflow("on:\n  issue.opened:\n    steps:\n" + "".join(f"      - {step}\n" for step in steps))


def scenario(*steps, head=""):
    """With no `head`, the first step is on line 6."""
    listed = "".join(f"      - {step}\n" for step in steps)
    start = "kind: WorkflowTest\nworkflow: bot\nscenarios:\n  - name: it\n    steps:\n"
    return start + listed + textwrap.dedent(head)


def report(treadle, *texts, **options):
    """What is said of scenarios that must fail."""
    with pytest.raises(AssertionError) as failure:
        treadle.run_text(*texts, **options)
    return str(failure.value)


GREETER = on_opening("{uses: issue.comment, id: greet, with: {body: Hello}}")
