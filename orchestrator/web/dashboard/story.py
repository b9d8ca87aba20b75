"""All that the page of one run tells."""

from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from orchestrator.engine.actions.children import dependencies
from orchestrator.engine.definitions import Roster
from orchestrator.engine.views import View, timeline
from orchestrator.store import overview
from orchestrator.store.tables import RunRow
from orchestrator.store.transaction import Tx
from orchestrator.web.dashboard.diagram import Move
from orchestrator.web.dashboard.summaries import failure_of, gate_cards, titled

_MOST_LINES = 2500
"""Of the timeline, counting its entries and their steps."""
_SHOWN_OF_A_WAVE = 12


def story(tx: Tx, roster: Roster, run: RunRow) -> View:
    entries = timeline(tx, run.id)
    shown, left_out = _latest(entries)
    parent = tx.runs.first(id=run.parent_id) if run.parent_id else None
    children = tx.runs.all(parent_id=run.id, parent_life=run.life) if run.children else []
    waiting = tx.steps.all(mail_id=run.open_mail, status="waiting") if run.open_mail else []
    has_transcript = overview.transcript_end(tx, run.id, 1)
    return {
        "run": titled(tx, roster, [run])[0],
        "own_run": run.id,
        "is_live": run.ended_at is None,
        "took": run.ended_at and run.ended_at - run.created_at,
        "parent": titled(tx, roster, [parent])[0] if parent else None,
        "timeline": shown,
        "left_out": left_out,
        "moves": _moves(entries),
        "gates": gate_cards(tx, roster, tx.gates.all(run_id=run.id, status="open")),
        "failure": failure_of(tx, run),
        "backing_off": any(step.error for step in waiting),
        "wakes_at": min((timer.due for timer in tx.timers.all(run_id=run.id)), default=None),
        "children": len(children),
        "waves": [
            {
                "name": name,
                "size": len(wave),
                "completed": sum(child.status == "completed" for child in wave),
                "shown": titled(tx, roster, wave[:_SHOWN_OF_A_WAVE]),
            }
            for name, wave in _waves(children)
        ],
        "cost": overview.agent_cost(tx, run.id) if has_transcript else None,
        "artifacts": tx.artifacts.all(run_id=run.id),
    }


def _latest(entries: list[View]) -> tuple[list[View], bool]:
    """As much of the end as a page holds, and whether anything was left out."""
    kept: list[View] = []
    room = _MOST_LINES
    for entry in reversed(entries):
        steps = entry.get("steps", [])
        if len(steps) >= room:
            return [entry | {"steps": steps[len(steps) - room :]}, *reversed(kept)], True
        kept.append(entry)
        room -= len(steps) + 1
    return entries, False


def _moves(entries: list[View]) -> list[Move]:
    """Since it last started over."""
    moves: list[Move] = []
    for entry in entries:
        if entry["kind"] == "restarted":
            moves.clear()
        elif entry["kind"] == "event" and entry["to"]:
            moves.append(Move(entry["from"], entry["name"], entry["to"]))
    return moves


def _waves(children: list[RunRow]) -> Iterator[tuple[str, list[RunRow]]]:
    """Each wave holds the children that depend only on those of earlier waves."""
    spawned = {child.id: child for child in children if not child.caller}
    order = TopologicalSorter(dependencies(list(spawned.values())))
    # What is outside a cycle can still be ordered.
    with suppress(CycleError):
        order.prepare()
    for number, ready in enumerate(iter(order.get_ready, ()), 1):
        yield f"Wave {number}", [spawned.pop(id) for id in sorted(ready)]
        order.done(*ready)
    if spawned:
        yield "Waiting on each other", list(spawned.values())
    if called := [child for child in children if child.caller]:
        yield "Called", called
