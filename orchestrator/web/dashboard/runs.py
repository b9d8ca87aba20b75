"""Finding, reading and steering runs."""

import asyncio
from itertools import groupby
from typing import get_args

from aiohttp import web

from orchestrator.engine.control import find_run
from orchestrator.engine.errors import Conflict, Invalid
from orchestrator.engine.mail import reserved_signal_problem
from orchestrator.engine.views import View
from orchestrator.language.loader import Unrestorable
from orchestrator.language.model import Workflow
from orchestrator.sdk import Malformed, parse_payload
from orchestrator.store import listings, overview
from orchestrator.store.tables import RunRow, RunStatus
from orchestrator.store.transaction import Tx
from orchestrator.web.dashboard.diagram import draw
from orchestrator.web.dashboard.story import story
from orchestrator.web.dashboard.summaries import failure_of, subjects, titled
from orchestrator.web.dashboard.visit import Pages, Visit

page = Pages()

_STATUSES: dict[str, RunStatus] = {status: status for status in get_args(RunStatus)}
_TRANSCRIPT_PAGE = 300


@page("GET", "/runs", "viewer")
async def list_runs(visit: Visit) -> web.Response:
    roster = await visit.backend.roster()
    filters = visit.filters("q", "workflow", "status", "state", "parent", "cursor")
    if filters["status"] and filters["status"] not in _STATUSES:
        raise Invalid(f"there is no such status; choose among {', '.join(_STATUSES)}")

    def read(tx: Tx) -> View:
        found = listings.runs(
            tx,
            search=filters["q"],
            workflow=filters["workflow"],
            status=_STATUSES.get(filters["status"]),
            state=filters["state"],
            parent=filters["parent"],
            cursor=filters["cursor"],
        )
        return {"runs": titled(tx, roster, found.items), "following": found.next}

    values = await visit.backend.read(read)
    return await visit.show("runs", filters=filters, workflows=roster.entries, statuses=_STATUSES, **values)


@page("GET", "/runs/{id}", "viewer")
async def show_run(visit: Visit, id: str) -> web.Response:
    backend = visit.backend
    roster, definitions = await backend.roster(), backend.engine.parts.definitions

    def read(tx: Tx) -> tuple[RunRow, View]:
        run = find_run(tx, id)
        return run, story(tx, roster, run)

    def definition(tx: Tx) -> Workflow | None:
        try:
            return definitions.by_hash(tx, run.definition) if run.ended_at else definitions.for_run(tx, run)
        except Unrestorable:
            return None

    run, values = await backend.read(read)
    if workflow := await backend.engine.store.transact(definition):
        diagram = await asyncio.to_thread(draw, workflow, run.state, values["moves"])
        values |= {"version": workflow.hash, "diagram": diagram, "signals": _signals(workflow, run.state)}
    return await visit.show("run", subjects=list(subjects(visit, run.about)), **values)


def _signals(workflow: Workflow, state: str) -> list[str]:
    """Those that a person may send and the state handles."""
    events = {each.event for each in workflow.transitions if each.event.startswith("signal:")}
    names = (event.removeprefix("signal:") for event in events if workflow.machine.candidates(state, event))
    return sorted(name for name in names if not reserved_signal_problem(name))


@page("GET", "/runs/{id}/transcript", "viewer")
async def show_transcript(visit: Visit, id: str) -> web.Response:
    roster, cursor = await visit.backend.roster(), visit.filters("cursor")["cursor"]
    if cursor and not (cursor.isdecimal() and len(cursor) < 19):
        raise Invalid("the cursor is not an entry's id; open the transcript from its run")

    def read(tx: Tx) -> View:
        rows = overview.transcript_end(tx, id, _TRANSCRIPT_PAGE + 1, before=int(cursor or 0))
        return {
            "run": titled(tx, roster, [find_run(tx, id)])[0],
            "turns": [list(turn) for _, turn in groupby(rows[-_TRANSCRIPT_PAGE:], lambda row: row.turn)],
            "earlier": rows[1].id if len(rows) > _TRANSCRIPT_PAGE else None,
            "cost": overview.agent_cost(tx, id),
        }

    return await visit.show("transcript", cursor=cursor, **await visit.backend.read(read))


@page("POST", "/runs/{id}/retry", "operator")
async def retry(visit: Visit, id: str) -> web.Response:
    await _refuse_if_stale(visit, id)
    await visit.backend.engine.control.retry(id, visit.person)
    return visit.done("The run carries on.")


@page("POST", "/runs/{id}/skip", "operator")
async def skip(visit: Visit, id: str) -> web.Response:
    await _refuse_if_stale(visit, id)
    await visit.backend.engine.control.skip(id, visit.person)
    return visit.done("The run carries on without that step.")


async def _refuse_if_stale(visit: Visit, id: str) -> None:
    """A click meant for one failure must not skip or repeat a step that failed after it."""
    failure = await visit.backend.read(lambda tx: failure_of(tx, find_run(tx, id)))
    if "failure" in visit.form and visit.form["failure"] != (failure and failure["mark"]):
        raise Conflict("that failure has already been dealt with; see where the run is now")


@page("POST", "/runs/{id}/cancel", "operator")
async def cancel(visit: Visit, id: str) -> web.Response:
    await visit.backend.engine.control.cancel(id, visit.person)
    return visit.done("The run is cancelled.")


@page("POST", "/runs/{id}/signal", "operator")
async def signal(visit: Visit, id: str) -> web.Response:
    name = visit.form.get("name", "").strip().removeprefix("signal:")
    try:
        payload = parse_payload(visit.form.get("payload", "").strip().encode() or b"{}")
    except Malformed:
        raise Invalid('the payload is not a JSON object; write it like {"note": "ready"}') from None
    await visit.backend.engine.control.signal(id, name, payload, visit.person)
    return visit.done(f"The signal `{name}` is sent.")
