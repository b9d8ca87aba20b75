"""Listing and deciding gates."""

from aiohttp import web

from orchestrator.engine.errors import Conflict, Invalid, NotThere
from orchestrator.engine.views import View
from orchestrator.store import listings, overview
from orchestrator.store.tables import GateRow
from orchestrator.store.transaction import Tx
from orchestrator.web.dashboard.summaries import gate_cards
from orchestrator.web.dashboard.visit import Pages, Visit

page = Pages()

_LONGEST_REASON = 10_000


@page("GET", "/gates", "viewer")
async def list_gates(visit: Visit) -> web.Response:
    roster, filters = await visit.backend.roster(), visit.filters("cursor")

    def read(tx: Tx) -> View:
        found = listings.open_gates(tx, cursor=filters["cursor"])
        return {
            # Oldest first, so that a new gate does not slide under a pointer aimed at another.
            "gates": gate_cards(tx, roster, found.items[::-1]),
            "following": found.next,
            "decided": gate_cards(tx, roster, overview.past_gates(tx, 15)),
        }

    return await visit.show("gates", filters=filters, **await visit.backend.read(read))


@page("POST", "/runs/{id}/gates/{gate_id}", "operator")
async def decide(visit: Visit, id: str, gate_id: str) -> web.Response:
    verdict, reason = visit.form.get("verdict"), visit.form.get("reason", "").strip()
    if verdict not in ("approve", "reject"):
        raise Invalid("the form says neither approve nor reject; press one of the two buttons")
    if len(reason) > _LONGEST_REASON:
        raise Invalid(f"the reason is over the limit of {_LONGEST_REASON:,} characters; shorten it")

    def as_seen(tx: Tx) -> GateRow:
        if (gate := tx.gates.first(id=gate_id, run_id=id)) is None:
            raise NotThere("there is no such gate; reload the page")
        if (latest := tx.gates.last(run_id=id, key=gate.key)) and latest.id != gate.id:
            raise Conflict(f"the gate `{gate.key}` was opened anew since you saw it; look at it again")
        return gate

    seen = await visit.backend.read(as_seen)
    gate = await visit.backend.engine.control.decide(
        id, seen.key, "approve" if verdict == "approve" else "reject", visit.person, reason, seen.subject
    )
    if gate.status == "open":
        return visit.done(f"Your approval of `{gate.key}` is {len(gate.votes)} of {gate.terms['quorum']}.")
    return visit.done(f"You {gate.status} `{gate.key}`.")
