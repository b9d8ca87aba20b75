"""What came in, and why each workflow did or did not act on it."""

import re

from aiohttp import web

from orchestrator.engine.control import find_event
from orchestrator.engine.definitions import stored_roster
from orchestrator.engine.scopes import about_event
from orchestrator.engine.views import View, explain
from orchestrator.store import listings, overview
from orchestrator.store.transaction import Tx
from orchestrator.web.dashboard.summaries import subjects
from orchestrator.web.dashboard.visit import Pages, Visit

page = Pages()

_MOST_NAMES = 300
_WHOLE_SUBJECT = re.compile(r"[^\s/]+/[^\s#!]+[#!]\S+")


@page("GET", "/events", "viewer")
async def list_events(visit: Visit) -> web.Response:
    filters = visit.filters("q", "name", "cursor")
    # Whoever asks for issue 7 does not want issue 70.
    subject, search = (filters["q"], "") if _WHOLE_SUBJECT.fullmatch(filters["q"]) else ("", filters["q"])

    def read(tx: Tx) -> View:
        found = listings.events(
            tx, name=filters["name"], subject=subject, search=search, cursor=filters["cursor"]
        )
        events = [explain(tx, event) for event in found.items]
        return {"events": events, "following": found.next, "names": overview.event_names(tx, _MOST_NAMES)}

    return await visit.show("events", filters=filters, **await visit.backend.read(read))


@page("GET", "/events/{id}", "viewer")
async def show_event(visit: Visit, id: str) -> web.Response:
    def read(tx: Tx) -> tuple[View, View, dict[str, str]]:
        event = find_event(tx, id)
        versions = {name: listed["hash"] for name, listed in stored_roster(tx, event.roster).items()}
        return explain(tx, event), about_event(event), versions

    event, about, versions = await visit.backend.read(read)
    link = next((link for _, _, link in subjects(visit, about)), "")
    return await visit.show("event", event=event, link=link, versions=versions)


@page("POST", "/events/{id}/resend", "operator")
async def resend(visit: Visit, id: str) -> web.Response:
    effects = await visit.backend.engine.control.resend(id, visit.person)
    if not effects:
        return visit.done("Re-sent, to no effect: each workflow has handled it, or still does not want it.")
    return visit.done(f"Re-sent. {'; '.join(effects)}.")
