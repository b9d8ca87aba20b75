"""Runs, gates and failures as several pages show them."""

from collections.abc import Iterator, Sequence
from typing import Literal

from orchestrator.engine import retries
from orchestrator.engine.definitions import Roster
from orchestrator.engine.errors import Conflict
from orchestrator.engine.scopes import repo_from, subject_name
from orchestrator.engine.views import View, gate_view, run_view
from orchestrator.sdk import Refused, Subject
from orchestrator.store import overview
from orchestrator.store.tables import GateRow, RunRow
from orchestrator.store.transaction import Tx
from orchestrator.web.dashboard.formats import web_address
from orchestrator.web.dashboard.visit import Visit, local_forge_id

Kind = Literal["issue", "pr"]

_KINDS: dict[Kind, str] = {"issue": "Issue", "pr": "Pull request"}
_LONGEST_TITLE = 200


def titled(tx: Tx, roster: Roster, runs: Sequence[RunRow]) -> list[View]:
    """Each with a `title`: the one that its parent gave it, else that of its issue or pull request."""
    events = overview.first_events(tx, [run.id for run in runs])

    def title(run: RunRow) -> str:
        fields = events[run.id].fields if run.id in events else {}
        found = run.spawn_vars.get("title") or fields.get("issueTitle") or fields.get("prTitle") or ""
        return str(found).strip()[:_LONGEST_TITLE]

    return [run_view(run, roster) | {"title": title(run)} for run in runs]


def gate_cards(tx: Tx, roster: Roster, gates: Sequence[GateRow]) -> list[View]:
    runs = {
        run["id"]: run for run in titled(tx, roster, tx.runs.among("id", [gate.run_id for gate in gates]))
    }
    return [gate_view(gate) | {"id": gate.id, "run": runs[gate.run_id]} for gate in gates]


def failure_of(tx: Tx, run: RunRow) -> View | None:
    """The failure that a retry would carry on from. Its `mark` tells it from any later one."""
    try:
        failed = retries.failed_transition(tx, run)
    except Conflict:
        return None
    error = failed.error or {"message": failed.reason}
    return {"error": error, "at": failed.ended_at or run.updated_at, "mark": f"{failed.id}.{failed.attempt}"}


def subjects(visit: Visit, about: View) -> Iterator[tuple[str, str, str]]:
    """For the issue and the pull request: what it is, its name, and where it can be read or ''."""
    for kind, label in _KINDS.items():
        if kind in about:
            repo, ref = about[kind]["repo"], about[kind]["ref"]
            yield label, subject_name(kind, repo["fullName"], ref), _link(visit, kind, repo, ref)


def _link(visit: Visit, kind: Kind, repo: dict[str, str], ref: str) -> str:
    source = repo["source"]
    if source == local_forge_id(visit.backend):
        return visit.url("playground", repo=repo["fullName"], number=ref)
    connector = visit.backend.connectors.get(source)
    if connector is None or not connector.settings.actors:
        return ""
    try:
        forge = connector.forge(next(iter(connector.settings.actors)))
        return web_address(forge.link(Subject(kind, repo_from(repo), ref)))
    except Refused:
        return ""
