"""Listing and deciding gates."""

from pydantic import Field

from orchestrator.engine.control import find_run
from orchestrator.engine.gates import Verdict
from orchestrator.engine.views import View, gate_view
from orchestrator.sdk import Model
from orchestrator.store import listings
from orchestrator.store.transaction import Tx
from orchestrator.web.api import shapes
from orchestrator.web.api.routes import Call, Paging, Routes
from orchestrator.web.api.shapes import Items

route = Routes()


class Vote(Model):
    reason: str | None = Field(default=None, max_length=10_000, pattern=r"^[^\x00]*$")
    subject: str | None = None
    """What was looked at. The vote is refused if the gate is now about something else."""


@route("GET", "/gates", "viewer", Items[shapes.Gate])
async def list_gates(call: Call, query: Paging) -> View:
    """Lists the open gates, newest first, each with its run's `workflow` and `runKey`."""

    def read(tx: Tx) -> View:
        page = listings.open_gates(tx, limit=query.limit, cursor=query.cursor)
        runs = {run.id: run for run in tx.runs.among("id", [gate.run_id for gate in page.items])}
        items = [
            gate_view(gate) | {"workflow": runs[gate.run_id].workflow, "runKey": runs[gate.run_id].key or ""}
            for gate in page.items
        ]
        return {"items": items, "next": page.next}

    return await call.backend.read(read)


@route("GET", "/runs/{id}/gates", "viewer", Items[shapes.Gate])
async def list_gates_of_run(call: Call, id: str) -> View:
    """Lists a run's gates, decided ones too, oldest first."""
    gates = await call.backend.read(lambda tx: tx.gates.all(run_id=find_run(tx, id).id))
    return {"items": list(map(gate_view, gates)), "next": None}


@route("POST", "/runs/{id}/gates/{key}/approve", "operator", shapes.Gate)
async def approve_gate(call: Call, id: str, key: str, body: Vote) -> View:
    """Approves a gate. It stays open if it needs more approvals."""
    return await _vote(call, id, key, "approve", body)


@route("POST", "/runs/{id}/gates/{key}/reject", "operator", shapes.Gate)
async def reject_gate(call: Call, id: str, key: str, body: Vote) -> View:
    """Rejects a gate."""
    return await _vote(call, id, key, "reject", body)


async def _vote(call: Call, run_id: str, key: str, verdict: Verdict, vote: Vote) -> View:
    control = call.backend.engine.control
    return gate_view(await control.decide(run_id, key, verdict, call.person, vote.reason or "", vote.subject))
