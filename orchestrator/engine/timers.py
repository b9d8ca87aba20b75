"""Firing the one table of timers."""

from orchestrator.engine import gates, mail, triggers
from orchestrator.engine.parts import Parts
from orchestrator.language.model import AFTER
from orchestrator.store.tables import TimerRow
from orchestrator.store.transaction import TIMERS, Tx


def fire_due(tx: Tx, parts: Parts) -> None:
    """Fires a batch of the timers that are due, and books the next wake."""
    for timer in tx.next_timers():
        if timer.due > tx.now:
            break
        # An earlier one of this batch may have removed or moved it.
        if tx.timers.first(name=timer.name, due=timer.due):
            tx.timers.delete(name=timer.name)
            _fire(tx, parts, timer)
    if soonest := tx.next_timers():
        tx.wake(TIMERS, soonest[0].due)


def _fire(tx: Tx, parts: Parts, timer: TimerRow) -> None:
    data = timer.data
    match timer.kind:
        case "step":
            mail.rouse(tx, data["mail"], data["path"])
        case "after":
            run = tx.runs.get(id=timer.run_id)
            mail.post(tx, run, mail.own_event(tx, AFTER, {"state": run.state, "entry": data["entry"]}))
        case "wake":
            tx.wake(f"run:{timer.run_id}")
        case "gate":
            if gate := tx.gates.first(id=timer.name, status="open"):
                tx.note(gate.run_id, "vote", f"the gate `{gate.key}` timed out")
                gates.decide(tx, gate, gate.terms["onTimeout"], "timeout", "nobody decided in time")
        case "held":
            tx.inbox.update_where({"id": data["entry"]}, held=False)
            tx.wake(f"lane:{data['lane']}")
        case "schedule" | "watch":
            triggers.fire(tx, parts, timer)
