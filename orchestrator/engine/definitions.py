"""Which definitions are in force. The store says, so that every node routes alike."""

from __future__ import annotations

import hashlib
from collections import OrderedDict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import orjson

from orchestrator.engine.errors import Conflict, NotThere
from orchestrator.language.loader import Unrestorable, restore
from orchestrator.language.model import Library, Rule, Toolbox, Workflow
from orchestrator.language.yaml_reader import nearest

if TYPE_CHECKING:
    from orchestrator.store.tables import RunRow
    from orchestrator.store.transaction import Tx

Mode = Literal["active", "disabled", "shadowed", "removed"]
"""Only an active workflow starts runs. The others still feed their live ones."""

_OLD_VERSIONS_KEPT = 64


@dataclass(frozen=True, slots=True)
class Entry:
    workflow: Workflow
    mode: Mode
    stale: bool = False
    """Its file is broken now, and this is the last good version."""


class Roster:
    """One set of definitions, indexed for routing."""

    def __init__(self, id: str, entries: dict[str, Entry]) -> None:
        self.id = id
        self.entries = entries
        self.event_fields = frozenset().union(*(entry.workflow.event_fields for entry in entries.values()))
        self._listeners: dict[str, list[tuple[Entry, list[Rule]]]] = {}
        self._routed = {
            name for entry in entries.values() for rule in entry.workflow.rules for name in rule.events
        }

    def listeners(self, event: str) -> list[tuple[Entry, list[Rule]]]:
        """The workflows that have rules for an event, each with those rules in order."""
        if event not in self._routed:
            if not event.startswith("command:"):
                return []
            event = "command:*"
        if event not in self._listeners:
            names = {event, "command:*"} if event.startswith("command:") else {event}
            rules_by_entry = (
                (entry, [rule for rule in entry.workflow.rules if not names.isdisjoint(rule.events)])
                for entry in self.entries.values()
            )
            self._listeners[event] = [(entry, rules) for entry, rules in rules_by_entry if rules]
        return self._listeners[event]

    def entry(self, name: str) -> Entry:
        if name not in self.entries:
            raise NotThere(
                f"there is no workflow `{name}`{nearest(name, self.entries) or '; list them first'}"
            )
        return self.entries[name]

    def startable(self, name: str) -> Workflow:
        """The workflow that a new run of this name belongs to: itself, or the one that extends it."""
        entry = self.entry(name)
        if entry.mode == "shadowed":
            heirs = [
                e.workflow for e in self.entries.values() if e.mode == "active" and name in e.workflow.bases
            ]
            if len(heirs) == 1:
                return heirs[0]
            names = ", ".join(heir.name for heir in heirs) or "a workflow that is not running"
            raise Conflict(f"`{name}` is extended by {names}; name the one to start")
        if entry.mode != "active":
            raise Conflict(f"workflow `{name}` is {entry.mode}, so it starts no run; enable it first")
        return entry.workflow


class Definitions:
    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._roster = Roster("", {})
        self._loaded: dict[str, Workflow] = {}
        self._restored: OrderedDict[str, Workflow] = OrderedDict()

    def current(self, tx: Tx) -> Roster:
        if "roster" not in tx.memo:
            roster_id = tx.fact("roster", "")
            tx.memo["roster"] = (
                self._roster if roster_id == self._roster.id else self._read_roster(tx, roster_id)
            )
            self._roster = tx.memo["roster"]
        roster: Roster = tx.memo["roster"]
        return roster

    def by_hash(self, tx: Tx, hash: str) -> Workflow:
        """Any version that was ever in force, or Unrestorable."""
        workflow = self._loaded.get(hash) or self._restored.get(hash)
        if workflow is None:
            workflow = self._restored[hash] = restore(tx.definitions.get(hash=hash).bundle, self._toolbox)
            if len(self._restored) > _OLD_VERSIONS_KEPT:
                self._restored.popitem(last=False)
        return workflow

    def for_run(self, tx: Tx, run: RunRow) -> Workflow:
        """The current definition, or the run's last one if its state is gone from that."""
        entry = self.current(tx).entries.get(run.workflow)
        if entry and run.state in entry.workflow.states:
            return entry.workflow
        return self.by_hash(tx, run.definition)

    def publish(self, tx: Tx, library: Library) -> Roster:
        """Puts what was loaded in force. What is broken or gone stays for as long as it is needed."""
        self._loaded = {workflow.hash: workflow for workflow in library.workflows.values()}
        before = stored_roster(tx, tx.fact("roster", ""))
        broken = [skipped for skipped in library.skipped if not skipped.unavailable]
        listed = {
            name: {"hash": workflow.hash, "file": workflow.file, "standing": "loaded"}
            for name, workflow in library.workflows.items()
        }
        for name, old in before.items():
            if old["standing"] != "removed" and any(
                skipped.file == old["file"] or skipped.name == name for skipped in broken
            ):
                listed[name] = {"hash": old["hash"], "file": old["file"], "standing": "stale"}
            elif name not in listed and tx.has_live_runs(name):
                listed[name] = {"hash": old["hash"], "file": old["file"], "standing": "removed"}
        for name, item in listed.items():
            if item["hash"] != before.get(name, {}).get("hash"):
                bundle = self._loaded[item["hash"]].bundle
                tx.definitions.put(
                    tx.definitions.new(hash=item["hash"], workflow=name, activated_at=tx.now, bundle=bundle)
                )
        tx.set_fact("shadowed", sorted(library.shadowed))
        tx.set_fact(
            "skipped",
            [
                {
                    "file": s.file,
                    "name": s.name,
                    "unavailable": s.unavailable,
                    "problems": list(map(str, s.problems)),
                }
                for s in library.skipped
            ],
        )
        return self._write_roster(tx, listed)

    def set_enabled(self, tx: Tx, name: str, enabled: bool) -> Roster:
        roster = self.current(tx)
        if enabled and not roster.entry(name).workflow.enabled:
            raise Conflict(f"`{name}` has `enabled: false` in its file; change it there")
        disabled = set(tx.fact("disabled", [])) - {roster.entry(name).workflow.name}
        tx.set_fact("disabled", sorted(disabled if enabled else disabled | {name}))
        return self._write_roster(tx, stored_roster(tx, roster.id))

    def _write_roster(self, tx: Tx, listed: dict[str, dict[str, Any]]) -> Roster:
        workflows = self._restorable(tx, listed)
        shadowed = set(tx.fact("shadowed", []))
        shadowed.update(
            base
            for name, flow in workflows.items()
            if listed[name]["standing"] == "stale"
            for base in flow.bases
        )
        disabled = set(tx.fact("disabled", []))

        def mode(name: str) -> Mode:
            if listed[name]["standing"] == "removed":
                return "removed"
            if name in shadowed:
                return "shadowed"
            return "active" if workflows[name].enabled and name not in disabled else "disabled"

        stored = {name: listed[name] | {"mode": mode(name)} for name in sorted(workflows)}
        roster_id = hashlib.sha256(orjson.dumps(stored)).hexdigest()[:16]
        tx.set_fact(f"roster:{roster_id}", stored)
        tx.set_fact("roster", roster_id)
        tx.memo.pop("roster", None)
        return self.current(tx)

    def _read_roster(self, tx: Tx, roster_id: str) -> Roster:
        listed = stored_roster(tx, roster_id)
        entries = {
            name: Entry(workflow, listed[name]["mode"], listed[name]["standing"] == "stale")
            for name, workflow in self._restorable(tx, listed).items()
        }
        self._loaded = self._loaded | {entry.workflow.hash: entry.workflow for entry in entries.values()}
        return Roster(roster_id, entries)

    def _restorable(self, tx: Tx, listed: dict[str, dict[str, Any]]) -> dict[str, Workflow]:
        workflows = {}
        for name, item in listed.items():
            try:
                workflows[name] = self.by_hash(tx, item["hash"])
            except Unrestorable:
                # Its runs say so, each when it next needs the definition.
                continue
        return workflows


def stored_roster(tx: Tx, roster_id: str) -> dict[str, dict[str, Any]]:
    """By name, each workflow's `hash`, `file`, `standing` and `mode` in a present or past roster."""
    listed: dict[str, dict[str, Any]] = tx.fact(f"roster:{roster_id}", {})
    return listed
