"""Events that mean the same on every provider, worked out from those that connectors report."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from orchestrator.sdk import Event

_COMMAND = re.compile(r" {0,3}/([A-Za-z][\w-]{0,63})(?:[ \t]+(.*))?")
_MOST_COMMANDS = 20
_LONGEST_READ = 70_000
_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(pre|code|blockquote)\b.*?(?:</\1>|\Z)|^>>>[ \t]*$.*?(?:^>>>[ \t]*$|\Z)",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
_CODE_SPAN = re.compile(r"(?<!`)(`{1,8})(?!`).*?(?<!`)\1(?!`)", re.DOTALL)


def with_derived(events: list[Event], approval_label: str) -> Iterator[Event]:
    for event in events:
        yield event
        if event.name in ("issue.commented", "pr.commented") and not event.sender_actor:
            yield from _commands(event)
        elif (
            event.name == "issue.labeled"
            and event.fields.get("label", "").casefold() == approval_label.casefold()
        ):
            fields = event.fields | {"approver": event.sender}
            yield replace(event, name="issue.plan_approved", fields=fields, requires="write")


def _commands(comment: Event) -> Iterator[Event]:
    for rank, (name, args) in enumerate(commands_in(comment.fields.get("commentBody") or "")):
        try:
            argv = shlex.split(args)
        except ValueError:
            # An apostrophe in a sentence is not a quotation.
            argv = args.split()
        fields = {
            "command": name,
            "args": args,
            "argv": argv,
            "isPullRequest": comment.name == "pr.commented",
        }
        yield replace(
            comment,
            name=f"command:{name}",
            occurrence=f"{comment.occurrence}/{rank}",
            fields=comment.fields | fields,
        )


def commands_in(body: str) -> list[tuple[str, str]]:
    """The name and arguments of each line that starts `/name`, outside code, quotations and comments."""
    if not re.search(r"^ {0,3}/", body, re.MULTILINE):
        return []
    from markdown_it import MarkdownIt

    lines = re.split(r"\r\n|\r|\n", body)
    if len(body) > _LONGEST_READ:
        lines = re.split(r"\r\n|\r|\n", body[:_LONGEST_READ])[:-1]
    prose = [""] * len(lines)
    for token in MarkdownIt("commonmark").disable("inline").parse("\n".join(lines)):
        # Level 0 leaves out what sits in a quotation or a list, lazy continuation lines included.
        if token.map and token.level == 0 and token.type in ("paragraph_open", "heading_open", "html_block"):
            start, end = token.map
            prose[start:end] = _CODE_SPAN.sub(_blank, "\n".join(lines[start:end])).split("\n")
    for number, line in enumerate(lines):
        if line.rstrip() == ">>>":
            prose[number] = line
    visible = _HIDDEN.sub(_blank, "\n".join(prose)).split("\n")
    matches = (
        _COMMAND.fullmatch(line.rstrip())
        for line, shown in zip(lines, visible, strict=True)
        if _COMMAND.match(shown)
    )
    return [(match[1].lower(), match[2] or "") for match in matches if match][:_MOST_COMMANDS]


def _blank(hidden: re.Match[str]) -> str:
    """Keeps the lines, and keeps what follows from starting one."""
    return "\n".join("_" for _ in hidden[0].split("\n"))
