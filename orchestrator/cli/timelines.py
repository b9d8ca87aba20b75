"""Following a run's timeline as it grows."""

import shlex
import time
from collections.abc import Callable, Iterator

from orchestrator.cli.client import Client
from orchestrator.terminal import ending_line, head_line, step_line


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
                self._once(entry.get("event") or head_line(entry), where, line=head_line(entry))
            for step in entry.get("steps", ()):
                if step["status"] != "running":
                    self._once(where, step["path"], step_line(step), line=step_line(step))
            if ending := ending_line(entry):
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
