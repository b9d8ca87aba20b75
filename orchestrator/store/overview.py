"""What the dashboard asks besides the lists. Each is a query for `Store.read`."""

from collections.abc import Sequence

from sqlalchemy import func, select
from sqlmodel import col

from orchestrator.store.rows import constant
from orchestrator.store.tables import EventRow, GateRow, MailRow, RunRow, TranscriptRow
from orchestrator.store.transaction import Tx


def first_events(tx: Tx, run_ids: Sequence[str]) -> dict[str, EventRow]:
    """By run, the event that began it."""
    first = select(func.min(col(MailRow.id))).where(col(MailRow.run_id).in_(run_ids))
    mail = select(col(MailRow.run_id), col(MailRow.event_id))
    found = tx.select(mail.where(col(MailRow.id).in_(first.group_by(col(MailRow.run_id))))) if run_ids else []
    events = {event.id: event for event in tx.events.among("id", [event_id for _, event_id in found])}
    return {run_id: events[event_id] for run_id, event_id in found if event_id in events}


def paused_runs(tx: Tx) -> list[str]:
    """Their ids, newest first."""
    found = select(col(RunRow.id)).where(col(RunRow.ended_at).is_(None), col(RunRow.paused) != "")
    return sorted((run_id for (run_id,) in tx.select(found)), reverse=True)


def live_states(tx: Tx) -> dict[str, dict[str, int]]:
    """By workflow and state, how many live runs are there."""
    by = col(RunRow.workflow), col(RunRow.state)
    counts: dict[str, dict[str, int]] = {}
    found = select(*by, func.count()).where(col(RunRow.ended_at).is_(None)).group_by(*by).order_by(*by)
    for workflow, state, count in tx.select(found):
        counts.setdefault(workflow, {})[state] = count
    return counts


def past_gates(tx: Tx, limit: int) -> list[GateRow]:
    """Of those opened last, latest decision first."""
    found = select(GateRow).where(col(GateRow.status) != constant("open")).order_by(col(GateRow.id).desc())
    gates = map(tx.gates.shape.decode, tx.select(found.limit(limit)))
    return sorted(gates, key=lambda gate: gate.decided_at or 0, reverse=True)


def event_names(tx: Tx, limit: int) -> list[str]:
    found = select(col(EventRow.name)).distinct().order_by(col(EventRow.name)).limit(limit)
    return [name for (name,) in tx.select(found)]


def transcript_end(tx: Tx, run_id: str, limit: int, before: int = 0) -> list[TranscriptRow]:
    """The last entries, or the last before an id. Oldest first."""
    found = select(TranscriptRow).where(
        col(TranscriptRow.run_id) == run_id, *([col(TranscriptRow.id) < before] if before else [])
    )
    newest_first = tx.select(found.order_by(col(TranscriptRow.id).desc()).limit(limit))
    return [tx.transcripts.shape.decode(stored) for stored in reversed(newest_first)]


def agent_cost(tx: Tx, run_id: str) -> float:
    """Of all the turns that have ended."""
    entry = tx.transcripts.shape.table.c.entry
    found = select(TranscriptRow).where(col(TranscriptRow.run_id) == run_id, entry.like('%"cost":%'))
    return sum(row.entry.get("cost") or 0 for row in map(tx.transcripts.shape.decode, tx.select(found)))
