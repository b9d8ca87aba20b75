"""What came in, and what was made of it."""

from orchestrator.engine.control import find_event
from orchestrator.engine.errors import NotThere
from orchestrator.engine.views import View, event_view, explain
from orchestrator.store import listings
from orchestrator.store.transaction import Tx
from orchestrator.web.api import shapes
from orchestrator.web.api.routes import Call, Paging, Routes
from orchestrator.web.api.shapes import Items

route = Routes()


class EventFilter(Paging):
    name: str = ""
    subject: str = ""
    """An issue as `acme/api#7`, or a pull request as `acme/api!7`."""
    search: str = ""
    """Any part of a subject."""


@route("GET", "/events", "viewer", Items[shapes.Event])
async def list_events(call: Call, query: EventFilter) -> View:
    """Lists events, newest first, with the decisions of the workflows that had a rule for them."""
    page = await call.backend.read(lambda tx: listings.events(tx, **dict(query)))
    return {"items": list(map(event_view, page.items)), "next": page.next}


@route("GET", "/events/{id}", "viewer", shapes.Event)
async def explain_event(call: Call, id: str) -> View:
    """Shows an event with every workflow's decision and reason."""
    return await call.backend.read(lambda tx: explain(tx, find_event(tx, id)))


@route("POST", "/events/{id}/resend", "operator", shapes.Effects)
async def resend_event(call: Call, id: str) -> View:
    """Offers an event again to the workflows that have not handled it."""
    return {"effects": await call.backend.engine.control.resend(id, call.person)}


@route("GET", "/deliveries/{id}", "viewer", shapes.Delivery)
async def show_delivery(call: Call, id: str) -> View:
    """Shows the events of a webhook, by the id in its acknowledgement."""

    def read(tx: Tx) -> View:
        events = listings.events_of_delivery(tx, id)
        if events is None:
            raise NotThere(f"there is no delivery {id}; one that only repeats known events is not kept")
        return {"id": id, "events": [explain(tx, event) for event in events]}

    return await call.backend.read(read)
