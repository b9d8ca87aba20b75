"""What the busiest units will read, fetched for a whole batch at once. On PostgreSQL each query is a trip."""

from orchestrator.engine.router import Claim, Decision
from orchestrator.store.tables import EventRow, RunRow
from orchestrator.store.transaction import Tx

Routed = tuple[EventRow, list[Claim | Decision]]


def taking(tx: Tx, run_ids: list[str]) -> None:
    tx.runs.preload("id", run_ids)
    _mailboxes(tx, run_ids)


def recording(tx: Tx, runs: list[RunRow]) -> None:
    tx.runs.preload_unchanged(runs)


def finishing(tx: Tx, runs: list[RunRow]) -> None:
    tx.runs.preload_unchanged(runs)
    _mailboxes(tx, [run.id for run in runs])


def _mailboxes(tx: Tx, run_ids: list[str]) -> None:
    queued = tx.mail.preload("run_id", run_ids, status="queued")
    tx.events.preload("id", list({mail.run_id: mail.event_id for mail in reversed(queued)}.values()))


def routing(tx: Tx, lanes: list[dict[int, list[Routed]]]) -> None:
    """Each lane gives its events by their place in the inbox."""
    tx.inbox.preload("id", [entry for lane in lanes for entry in lane])
    identities, repos, issues, keys = [], set(), [], dict[str, list[str]]()
    for event, answers in (routed for lane in lanes for events in lane.values() for routed in events):
        identities.append(event.identity)
        if event.repo:
            repos.add(f"repo:{event.source}:{event.repo['id']}")
        if event.name == "issue.assigned" and answers:
            issues.append(str(event.fields.get("issueRef")))
        for answer in answers:
            if isinstance(answer, Claim) and answer.key:
                keys.setdefault(answer.entry.workflow.name, []).append(answer.key)
    tx.events.preload("identity", identities)
    tx.facts.preload("name", list(repos))
    tx.correlations.preload("name", issues, kind="issue", explicit=True)
    for workflow, listed in keys.items():
        tx.runs.preload("key", listed, workflow=workflow, holds_key=True)
