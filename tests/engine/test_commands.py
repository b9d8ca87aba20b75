"""Which lines of a comment are commands."""

import pytest

from orchestrator.engine.derived import commands_in
from tests.support.rig import REPO
from tests.support.workflow_text import say


@pytest.mark.parametrize(
    ("body", "commands"),
    [
        ("/close", [("close", "")]),
        ("Thanks!\r\n/Label  bug, ui \r\n/hold", [("label", "bug, ui"), ("hold", "")]),
        ("```\n/a\n```\n/b", [("b", "")]),
        ("> quoted\n\n/b", [("b", "")]),
        ("/label `bug`", [("label", "`bug`")]),
    ],
)
def test_a_line_that_starts_with_a_slash_is_a_command(body, commands):
    assert commands_in(body) == commands


@pytest.mark.parametrize(
    "body",
    [
        "please /close",
        "/usr/bin/env fails",
        "> /close",
        "> quoted\n/close",
        ">>>\n/close\n>>>",
        "    /close",
        "~~~\n/close\n~~~",
        "```\n/close",
        "`a\n/close\n`",
        "<!--\n/close\n-->",
        "text <!--\n/close\n-->",
        "<pre>\n\n/close\n</pre>",
        "<!-- x -->/close",
    ],
)
def test_code_quotations_and_hidden_text_hold_no_commands(body):
    assert commands_in(body) == []


async def test_two_commands_in_one_comment_are_two_events_and_an_echo_is_none(rig):
    echo = "{uses: issue.comment, with: {actor: other, body: '/{{ event.command }}'}}"
    told = say("{{ event.argv | join('+') }}")
    await rig.boot(flow=f"on: {{'command:*': {{steps: [{told}, {echo}]}}}}")
    await rig.person().open_issue(REPO, "Crash")
    await rig.comment('/label "needs info" bug\n/label it\'s odd')
    assert rig.calls == ["needs info+bug", "it's+odd"]
    assert len(rig.replies()) == 2
