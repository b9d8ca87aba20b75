"""A run's timeline as lines of text, whole or as it grows."""

import shlex
import textwrap
import time
from collections.abc import Callable, Iterator
from typing import Any

from orchestrator.cli.client import Client
from orchestrator.cli.output import one_line

View = dict[str, Any]

IN_PROGRESS = frozenset({"queued", "running"})


def when(moment: str | None) -> str:
    return f"{moment[:10]} {moment[11:19]}Z" if moment else ""


def entry_lines(entry: View) -> Iterator[str]:
    yield _head(entry)
    for step in entry.get("steps", ()):
        yield _step(step)
    if ending := _ending(entry):
        yield ending


def _head(entry: View) -> str:
    by = entry["by"]
    if entry["kind"] != "event":
        return one_line(f"{when(entry['at'])} {by + ': ' if by else ''}{entry['message']}")
    return one_line(f"{when(entry['at'])} {entry['name']}{' from ' + by if by else ''}")


def _step(step: View) -> str:
    name = f"{step['id']} ({step['uses']})" if step["id"] else step["uses"]
    tries = f" after {step['attempts']} tries" if step["attempts"] > 1 else ""
    error = f": {step['error']['message']}" if step["error"] else ""
    line = "  " + one_line(f"{name} {step['status']}{tries}{error}")
    said = (step["inputs"] or {}).get("body") if step["status"] == "done" else None
    return (
        f"{line}\n{textwrap.indent(said.strip(), '    > ', bool)}" if said and isinstance(said, str) else line
    )


def _ending(entry: View) -> str:
    status = entry.get("status")
    if status in (None, "parked", *IN_PROGRESS):
        return ""
    if status == "done":
        return f"  {entry['from']} -> {entry['to']}" if entry["to"] not in ("", entry["from"]) else ""
    why = (entry["error"] or {}).get("message") or entry["reason"]
    told = any(step["error"] and step["error"]["message"] == why for step in entry["steps"])
    return "" if told else "  " + one_line(f"{status}: {why}" if why else status)


def pauses() -> Iterator[None]:
    """Turns of a loop that asks the server: quick at first, then one a second."""
    pause = 0.05
    while True:
        yield
        time.sleep(pause)
        pause = min(pause * 1.3, 1)


class Follower:
    """Tells each line of a timeline once."""

    def __init__(self, server: Client, run_id: str, tell: Callable[[str], None]) -> None:
        self._server, self._run_id, self._tell = server, run_id, tell
        self._told: set[tuple[str, ...]] = set()

    def catch_up(self, event_id: str = "") -> set[str]:
        """Returns the statuses of the transitions. Given an event, it minds that one's alone."""
        entries = self._server.get("runs", self._run_id, "timeline")["items"]
        entries = [entry for entry in entries if not event_id or entry.get("event") == event_id]
        for entry in entries:
            where = entry.get("event") or entry["at"]
            if not event_id:
                self._once(entry.get("event") or _head(entry), where, line=_head(entry))
            for step in entry.get("steps", ()):
                if step["status"] != "running":
                    self._once(where, step["path"], _step(step), line=_step(step))
            if ending := _ending(entry):
                self._once(where, ending, line=ending)
        return {entry["status"] for entry in entries if entry["kind"] == "event"}

    def mention_gates(self) -> None:
        for gate in self._server.get("runs", self._run_id, "gates")["items"]:
            if gate["status"] == "open":
                key = shlex.quote(gate["key"])
                line = f"  the gate `{gate['key']}` is open: treadle gates approve {self._run_id} {key}"
                self._once(gate["key"], gate["openedAt"], line=line)

    def _once(self, *identity: str, line: str) -> None:
        if identity not in self._told:
            self._told.add(identity)
            self._tell(line)
