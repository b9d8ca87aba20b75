"""Pieces of workflow files, for tests that are about something else."""

import textwrap

HEAD = "apiVersion: smithy.ai/v1alpha1\nkind: Workflow\nmetadata: {name: %s}\n"
KEY = '"{{ repo.fullName }}#{{ event.issueRef }}"'
ON_AN_ISSUE = f"""
routing:
  - {{event: issue.assigned, action: create, key: {KEY}}}
  - {{event: [issue.commented, issue.labeled], action: dispatch, by: issue}}
"""


def say(text, uses="test.do", **fields):
    """One step, in flow style. Each field's value is YAML."""
    rest = "".join(f", {name.rstrip('_')}: {value}" for name, value in fields.items())
    return f'{{uses: {uses}, with: {{say: "{text}"}}{rest}}}'


def on_start(*steps, top=""):
    """A short-form workflow that runs the steps when it is started."""
    listed = "".join(f"    - {step}\n" for step in steps)
    return f"{textwrap.dedent(top)}\non:\n  start:\n    steps:\n{listed}"


def on_an_issue(states):
    return ON_AN_ISSUE + "state:\n" + textwrap.indent(textwrap.dedent(states), "  ")
