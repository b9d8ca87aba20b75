"""Values and timelines as plain text."""

import difflib
import re
from collections.abc import Iterator
from textwrap import indent
from typing import Any

import orjson
import yaml

from orchestrator.engine import views
from orchestrator.language.model import Problem
from orchestrator.store.transaction import Tx

_CONTROL = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_OWN_ID = re.compile(r"(run|evt|gate|dlv)_[0-9a-f]{21}")
_MOST_LINES = 60
_MOST_RUNS = 8
_MOST_EVENTS = 12


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def printable(text: str) -> str:
    """With nothing in it that could steer a terminal or break an XML file."""
    return _CONTROL.sub(lambda control: repr(control[0])[1:-1], text)


def without_ids(text: str) -> str:
    """For comparing two playings, whose runs and events have ids of their own."""
    return _OWN_ID.sub(r"\1_ID", text)


def as_yaml(value: Any) -> str:
    plain = orjson.loads(orjson.dumps(value))
    text = yaml.dump(plain, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10**6)
    return text.removesuffix("...\n").rstrip("\n")


def side_by_side(expected: Any, actual: Any) -> str:
    shown = f"{_labelled('expected:', expected)}\n{_labelled('actual:', actual)}"
    if not (isinstance(expected, str) and isinstance(actual, str)):
        return shown
    if "\n" in expected.rstrip("\n") + actual.rstrip("\n"):
        lines = [*difflib.unified_diff(expected.splitlines(), actual.splitlines(), lineterm="", n=1)][3:]
        return f"{shown}\ndifference:\n{indent(_shortened(lines), '  ')}"
    return shown


def _labelled(label: str, value: Any) -> str:
    text = _shortened(as_yaml(value).split("\n"))
    return f"{label:<9} {text}" if "\n" not in text else f"{label}\n{indent(text, '  ')}"


def _shortened(lines: list[str]) -> str:
    rest = [f"... and {len(lines) - _MOST_LINES} more lines"] if len(lines) > _MOST_LINES else []
    return "\n".join([*lines[:_MOST_LINES], *rest])


def problem_text(problem: Problem) -> str:
    if not problem.source_line:
        return str(problem)
    return f"{problem}\n  {problem.place.line} | {problem.source_line}"


def timelines(tx: Tx) -> str:
    """The latest runs step by step, and why the latest other events reached none."""
    lines = []
    runs = tx.runs.all()
    if len(runs) > _MOST_RUNS:
        lines.append(f"({len(runs) - _MOST_RUNS} earlier runs are left out)")
    for run in runs[-_MOST_RUNS:]:
        lines.append(
            f"run of {run.workflow} {run.key or run.subject}".rstrip() + f": {run.status}, in {run.state}"
        )
        # The clock stands still, so a note is put after the events of its moment. A failure's is a repeat.
        dated = sorted(views.timeline(tx, run.id), key=lambda entry: (entry["at"], entry["kind"] != "event"))
        entries = [line for entry in dated if entry["kind"] != "failed" for line in _entry_lines(entry)]
        lines += ["  ...", *entries[-_MOST_LINES:]] if len(entries) > _MOST_LINES else entries
    unclaimed = [event for event in tx.events.all() if not tx.mail.first(event_id=event.id)]
    unclaimed = [event for event in unclaimed if event.decisions or not event.sender_actor][-_MOST_EVENTS:]
    if unclaimed:
        lines.append("events that reached no run:")
    for event in unclaimed:
        reasons = "; ".join(f"{made['workflow']}: {made['reason']}" for made in event.decisions)
        sender = f" by {event.sender}" if event.sender else ""
        lines.append(f"  {event.name}{sender}: {reasons or event.error or 'no rule names it'}")
    return "\n".join(lines)


def _entry_lines(entry: views.View) -> Iterator[str]:
    time = entry["at"][:19].replace("T", " ")
    if entry["kind"] != "event":
        yield (
            f"  {time}  {entry['by']} {entry['message']}" if entry["by"] else f"  {time}  {entry['message']}"
        )
        return
    sender = f" by {entry['by']}" if entry["by"] else ""
    move = f", {entry['from']} -> {entry['to']}" if entry["to"] and entry["to"] != entry["from"] else ""
    yield f"  {time}  {entry['name']}{sender}: {entry['status']}{move}" + (
        f" ({entry['reason']})" if entry["reason"] else ""
    )
    for step in entry["steps"]:
        name = f"{step['uses']} ({step['id']})" if step["id"] else step["uses"]
        error = f": {step['error']['message']}" if step["error"] else ""
        yield f"      {step['status']:<8} {name}{error}"
