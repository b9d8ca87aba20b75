"""What needs a person, and then what has been happening."""

from collections import Counter

from aiohttp import web

from orchestrator.engine.views import View, explain
from orchestrator.store import listings, overview
from orchestrator.store.transaction import Tx
from orchestrator.web.dashboard.summaries import failure_of, gate_cards, titled
from orchestrator.web.dashboard.visit import Pages, Visit

page = Pages()

_OF_EACH_KIND = 8


@page("GET", "/", "viewer")
async def home(visit: Visit) -> web.Response:
    connectors, roster = visit.backend.connectors, await visit.backend.roster()
    throttled = [(id, *pause) for id, each in connectors.items() for pause in each.throttled().items()]

    def read(tx: Tx) -> View:
        statuses = Counter[str]()
        for _, status, count in listings.live_run_counts(tx):
            statuses[status] += count
        failed = listings.runs(tx, status="failed", limit=_OF_EACH_KIND).items if statuses["failed"] else []
        failures = zip(titled(tx, roster, failed), (failure_of(tx, run) for run in failed), strict=True)
        paused = overview.paused_runs(tx)
        broken = [file for file in tx.fact("skipped", []) if not file["unavailable"]]
        gaps = [(id, gap) for id in connectors for gap in tx.fact(f"recovered:{id}", {}).get("gaps", ())]
        others = sum(map(len, (paused, broken, throttled, gaps)))
        return {
            "statuses": statuses,
            "needed": tx.gates.count(status="open") + statuses["failed"] + others,
            "gates": gate_cards(tx, roster, listings.open_gates(tx, limit=_OF_EACH_KIND).items[::-1]),
            "failures": [(run, failure) for run, failure in failures if failure],
            "paused": titled(tx, roster, [tx.runs.get(id=id) for id in paused[:_OF_EACH_KIND]]),
            "broken": broken,
            "gaps": gaps,
            "runs": titled(tx, roster, listings.runs(tx, limit=_OF_EACH_KIND).items),
            "events": [explain(tx, event) for event in listings.events(tx, limit=_OF_EACH_KIND).items],
        }

    return await visit.show("home", throttled=throttled, **await visit.backend.read(read))
