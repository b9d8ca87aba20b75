"""Gates: opened by a step, voted on by people, decided once."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from orchestrator.engine import mail
from orchestrator.engine.errors import Conflict, Forbidden, Invalid, NotThere
from orchestrator.engine.settings import Person
from orchestrator.store.ids import new_id

if TYPE_CHECKING:
    from orchestrator.store.tables import EventRow, GateRow, MailRow, RunRow
    from orchestrator.store.transaction import Tx

Verdict = Literal["approve", "reject"]


def open_gate(tx: Tx, transition: MailRow, path: str, terms: dict[str, Any]) -> GateRow:
    """An open gate of the same key and subject carries its votes over. Any other is void."""
    run_id, key, subject = transition.run_id, terms["key"], terms["subject"]
    votes = []
    if earlier := tx.gates.first(run_id=run_id, key=key, status="open"):
        if earlier.terms["wait"] and earlier.mail_id == transition.id:
            raise Conflict(f"another step is waiting on the gate `{key}`; give each its own key")
        votes = earlier.votes if earlier.subject == subject else []
        _close(tx, earlier, "awaited again" if earlier.subject == subject else "its subject changed")
    gate = tx.gates.insert(
        id=new_id("gate"),
        run_id=run_id,
        life=transition.life,
        key=key,
        subject=subject,
        mail_id=transition.id,
        path=path,
        opened_at=tx.now,
        terms=terms,
        votes=votes,
    )
    if terms["timeout"]:
        tx.set_timer(gate.id, "gate", tx.now + terms["timeout"], run_id)
    return gate


def vote(
    tx: Tx,
    run_id: str,
    key: str,
    person: Person,
    verdict: Verdict,
    reason: str = "",
    subject: str | None = None,
) -> GateRow:
    """Counts a vote, or raises why it does not count."""
    gate = tx.gates.last(run_id=run_id, key=key)
    if gate is None:
        keys = ", ".join(f"`{other.key}`" for other in tx.gates.all(run_id=run_id, status="open"))
        raise NotThere(f"run {run_id} has no gate `{key}`; {f'try {keys}' if keys else 'none is open'}")
    if gate.status != "open":
        how = f"by {gate.decided_by}" if gate.decided_by else f"({gate.reason})"
        raise Conflict(f"the gate `{key}` was already {gate.status} {how}")
    if subject and subject != gate.subject:
        raise Conflict(f"the gate `{key}` is now about `{gate.subject}`, not `{subject}`; look at that first")
    _check_voter(gate, person, verdict, reason)
    cast = {
        "by": person.name,
        "names": sorted(person.names),
        "verdict": verdict,
        "reason": reason,
        "at": tx.now,
    }
    tx.gates.update(gate, votes=[*gate.votes, cast])
    deed = "approved" if verdict == "approve" else "rejected"
    tx.note(run_id, "vote", f"{deed} the gate `{key}`" + (f": {reason}" if reason else ""), person.name)
    if verdict == "reject" or len(gate.votes) >= (gate.terms["quorum"] or 1):
        decide(tx, gate, verdict, person.name, reason)
    return gate


def _check_voter(gate: GateRow, person: Person, verdict: Verdict, reason: str) -> None:
    terms, key = gate.terms, gate.key
    if terms["role"] and terms["role"] not in person.roles:
        raise Forbidden(f"the gate `{key}` needs the role `{terms['role']}`, which {person.name} lacks")
    if terms["requireReason"] and not reason.strip():
        raise Invalid(f"the gate `{key}` needs a reason; give one")
    if verdict == "reject":
        return
    if not person.names.isdisjoint(name.casefold() for name in terms["notBy"]):
        raise Forbidden(f"{person.name} may not approve the gate `{key}`; ask someone else")
    if terms["quorum"] and person.is_machine:
        raise Forbidden(f"the gate `{key}` counts people, not tokens or bots; log in as a person")
    if any(not person.names.isdisjoint(cast["names"]) for cast in gate.votes):
        raise Conflict(f"{person.name} has already approved the gate `{key}`; it needs someone else")


def decide(tx: Tx, gate: GateRow, verdict: Verdict, by: str, reason: str) -> None:
    status = "approved" if verdict == "approve" else "rejected"
    tx.gates.update(gate, status=status, decided_by=by, reason=reason, decided_at=tx.now)
    tx.timers.delete(name=gate.id)
    if gate.terms["wait"]:
        mail.rouse(tx, gate.mail_id, gate.path)
    else:
        _send_decision(tx, gate)


def _send_decision(tx: Tx, gate: GateRow) -> None:
    """Sends it again only if the run has ignored it so far."""
    run, event = tx.runs.get(id=gate.run_id), tx.events.first(identity=gate.id)
    if event is None:
        payload = {"key": gate.key, "by": gate.decided_by, "reason": gate.reason, "subject": gate.subject}
        name = f"gate-{gate.status}"
        mail.signal(tx, run, name, payload | {"gate": gate.id}, sender=gate.decided_by, identity=gate.id)
    elif all(sent.status == "ignored" for sent in tx.mail.all(event_id=event.id)):
        mail.post(tx, run, event)


def why_decision_lapsed(tx: Tx, run: RunRow, event: EventRow) -> str:
    gate = tx.gates.get(id=event.fields["gate"])
    if gate.stay != run.stay:
        return "the run had left the gate's state"
    latest = tx.gates.last(run_id=run.id, key=gate.key)
    return "the gate's subject had changed" if latest and latest.subject != gate.subject else ""


def after_transition(tx: Tx, run: RunRow, transition: MailRow) -> None:
    """Ties the transition's gates to where it left the run, and closes those of a state it left."""
    for gate in tx.gates.all(run_id=run.id, mail_id=transition.id):
        decided_too_early = gate.stay not in (None, run.stay) and gate.status in ("approved", "rejected")
        tx.gates.update(gate, stay=run.stay)
        if gate.terms["wait"] and gate.status == "open":
            _close(tx, gate, "its step stopped waiting")
        elif decided_too_early and not gate.terms["wait"]:
            # Decided while the transition lay failed, short of the state that handles the decision.
            _send_decision(tx, gate)
    if run.stay != transition.stay:
        for gate in tx.gates.all(run_id=run.id, status="open"):
            if gate.stay != run.stay:
                _close(tx, gate, "the run left its state")


def close_all(tx: Tx, run_id: str, life: int) -> None:
    match = {"run_id": run_id, "life": life, "status": "open"}
    tx.gates.update_where(match, status="closed", reason="the run ended", decided_at=tx.now)


def _close(tx: Tx, gate: GateRow, reason: str) -> None:
    tx.gates.update(gate, status="closed", reason=reason, decided_at=tx.now)
    tx.timers.delete(name=gate.id)
