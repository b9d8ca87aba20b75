"""A small set of actions to compile workflows against, and shorthands for loading them."""

from dataclasses import replace
from textwrap import dedent
from typing import Any, Literal

from pydantic import ConfigDict, Field, create_model

from orchestrator.language.loader import load_texts
from orchestrator.language.model import Toolbox
from orchestrator.sdk import Action, Duration, Effect, Many, Model


class Open(Model):
    model_config = ConfigDict(extra="allow")


class ReviewComment(Model):
    path: str
    line: int


def declare(name, inputs, outputs=(), effect=Effect.ONCE, capability="", base=Model):
    return Action(
        name,
        create_model("Inputs", __base__=base, **inputs),
        create_model("Outputs", __base__=base, **dict.fromkeys(outputs, (Any, None))),
        lambda step, inputs: None,
        effect,
        capability,
    )


def by_method(inputs):
    return Effect.READ if inputs.method == "GET" else Effect.ONCE


TEXT, NAMES = (str, ""), (Many[str], [])
ACTIONS = [
    declare(
        "issue.comment", {"body": str, "sticky": TEXT, "issue": TEXT}, ["comment_id"], capability="issues"
    ),
    declare("issue.label", {"label": TEXT, "labels": NAMES}, ["labels"], capability="issues"),
    declare("issue.read", {}, ["title", "state"], Effect.READ, "issues"),
    declare("issue.list", {"limit": (int, Field(10, ge=1))}, ["items", "count"], Effect.READ, "issues"),
    declare("pr.merge", {"sha": str, "method": (Literal["merge", "squash"], "merge")}, capability="pulls"),
    declare("pr.review", {"comments": (Many[ReviewComment], [])}, capability="pulls"),
    declare(
        "http.request", {"endpoint": str, "method": (str, "GET"), "limit": (int, 1)}, ["body"], by_method
    ),
    declare("exec", {"shell": TEXT, "env": (dict[str, str], {}), "secrets": NAMES}, capability="workspace"),
    declare("container.init", {"vcs_token": TEXT}, capability="workspace"),
    declare(
        "agent.run",
        {"prompt": TEXT, "template": TEXT, "guidelines": NAMES, "tools": NAMES},
        ["reply"],
        capability="agent",
    ),
    declare("state.set", {"state": str}),
    declare("state.var", {}, base=Open),
    declare("gate.await", {"key": str, "wait": (bool, False)}),
    declare("gate.decide", {"key": str, "run": TEXT}),
    declare("run.spawn", {"workflow": str, "state": TEXT}, base=Open),
    declare("run.await", {"count": (int | Literal["all"], "all")}),
    declare("sleep", {"duration": Duration}),
]
TOOLBOX = Toolbox({action.name: action for action in ACTIONS})

EVERYTHING = """
vars: {quiet: 14d, who: write}
inputs: {env: {type: string, enum: [test, live], default: test}}
outputs: {title: "{{ steps.read.title }}"}
permissions: {allow: ["issue.*", "gate.*"], deny: issue.label}
concurrency: {group: "{{ inputs.env }}", mode: skip}
defaults: {retry: {maxAttempts: "5", delay: 2s}, timeout: PT1M}
triggers:
  - {schedule: "0 9 * * MON", timezone: Europe/Oslo, inputs: {env: live}}
  - watch: {uses: issue.list, with: {limit: 3}, items: "{{ items }}", key: "{{ item.id }}", every: 2m}
routing:
  - {event: issue.opened, action: create, key: "{{ event.issueRef }}", from: "{{ vars.who }}"}
actions:
  thank: {inputs: {n: {type: integer}}, outputs: {twice: "{{ inputs.n * 2 }}"}, steps: {uses: issue.read}}
state:
  initial: new
  terminal: [done]
  new:
    after: {delay: "{{ vars.quiet }}", to: done}
    on:
      start:
      issue.opened:
        when: "{{ event.author != '' }}"
        debounce: 30s
        steps:
          - uses: parallel
            steps:
              - {uses: thank, with: {n: 1}, needs: read, if: "{{ steps.read.title != '' }}"}
              - {uses: issue.read, id: read, optional: true, retry: {backoff: 3}}
          - {uses: foreach, with: {matrix: {os: [a]}, as: job}, steps: [{uses: issue.read}]}
  done:
onCancel: {uses: issue.read}
onFailure: [{uses: issue.comment, with: {body: "{{ error.message }}"}}]
"""


def workflow(body="on: {start: {}}", name="w", metadata="", kind="Workflow"):
    """The body starts on line 4."""
    head = f"apiVersion: smithy.ai/v1alpha1\nkind: {kind}\nmetadata: {{name: {name}, {metadata}}}\n"
    return head + dedent(body).lstrip("\n")


def load(body, files=None, permits=None, **toolbox):
    return load_texts({"w.yml": workflow(body), **(files or {})}, replace(TOOLBOX, **toolbox), permits)


def compiled(body, files=None, **toolbox):
    """The workflow, which must draw no error and no warning."""
    library = load(body, files, **toolbox)
    assert (problems(library), library.warnings) == ([], ())
    return library.workflows["w"]


def problems(library):
    return [str(problem) for skipped in library.skipped for problem in skipped.problems]
