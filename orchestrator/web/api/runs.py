"""Reading and steering runs."""

from typing import Any
from urllib.parse import quote

from aiohttp import web
from pydantic import Field, RootModel

from orchestrator.engine.control import find_run
from orchestrator.engine.errors import NotThere
from orchestrator.engine.views import View, event_view, moment, run_view, timeline
from orchestrator.sdk import Model
from orchestrator.store import listings
from orchestrator.store.tables import RunRow, RunStatus
from orchestrator.store.transaction import Tx
from orchestrator.web.api import shapes
from orchestrator.web.api.routes import Call, Paging, Routes
from orchestrator.web.api.shapes import Items

route = Routes()

# An artifact may be anybody's HTML or SVG, so a browser is told in every way to do nothing but save it.
_DOWNLOAD_HEADERS = {
    "Content-Type": "application/octet-stream",
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class RunFilter(Paging):
    workflow: str = ""
    status: RunStatus | None = None
    state: str = ""
    key: str = ""
    parent: str = ""
    """The id of the run that spawned them."""
    search: str = Field(default="", max_length=200)
    """Any part of a key, or of an issue's name such as `acme/api#7`."""


class TranscriptPaging(Model):
    limit: int = Field(default=200, ge=1, le=500)
    cursor: int = Field(default=0, ge=0, lt=2**63)
    """The `id` of the last entry seen."""


class SignalPayload(RootModel[dict[str, Any]]):
    """The fields of the signal's event."""


async def shown(call: Call, run: RunRow) -> View:
    return run_view(run, await call.backend.roster())


@route("GET", "/runs", "viewer", Items[shapes.Run])
async def list_runs(call: Call, query: RunFilter) -> View:
    """Lists runs, newest first."""
    roster = await call.backend.roster()
    page = await call.backend.read(lambda tx: listings.runs(tx, **dict(query)))
    return {"items": [run_view(run, roster) for run in page.items], "next": page.next}


@route("GET", "/runs/{id}", "viewer", shapes.Run)
async def show_run(call: Call, id: str) -> View:
    """Shows a run."""
    return await shown(call, await call.backend.read(lambda tx: find_run(tx, id)))


@route("GET", "/runs/{id}/timeline", "viewer", Items[shapes.TimelineEntry])
async def show_timeline(call: Call, id: str) -> View:
    """Shows a run's events, steps and notes, oldest first."""
    return {"items": await call.backend.read(lambda tx: timeline(tx, find_run(tx, id).id)), "next": None}


@route("GET", "/runs/{id}/definition", "viewer", shapes.Definition)
async def show_definition(call: Call, id: str) -> View:
    """Shows the definition under which a run last ran."""
    engine = call.backend.engine
    workflow = await engine.store.transact(
        lambda tx: engine.parts.definitions.by_hash(tx, find_run(tx, id).definition)
    )
    return {
        "workflow": workflow.name,
        "hash": workflow.hash,
        "source": workflow.source,
        "bundle": workflow.bundle,
    }


@route("GET", "/runs/{id}/transcript", "viewer", Items[shapes.TranscriptEntry])
async def show_transcript(call: Call, id: str, query: TranscriptPaging) -> View:
    """Shows what a run's agents said and did, oldest first."""
    page = await call.backend.read(
        lambda tx: listings.transcript(tx, find_run(tx, id).id, after=query.cursor, limit=query.limit)
    )
    items = [{"id": row.id, "turn": row.turn, "at": moment(row.at), "entry": row.entry} for row in page.items]
    return {"items": items, "next": page.next}


@route("GET", "/runs/{id}/artifacts", "viewer", Items[shapes.Artifact])
async def list_artifacts(call: Call, id: str) -> View:
    """Lists every version of a run's artifacts."""
    rows = await call.backend.read(lambda tx: tx.artifacts.all(run_id=find_run(tx, id).id))
    items = [
        {"name": row.name, "version": row.version, "hash": row.hash, "size": row.size, "at": moment(row.at)}
        for row in rows
    ]
    return {"items": items, "next": None}


@route("GET", "/runs/{id}/artifacts/{hash}", "viewer", bytes)
async def download_artifact(call: Call, id: str, hash: str) -> web.Response:
    """Downloads an artifact."""

    def query(tx: Tx) -> tuple[str, bytes]:
        if artifact := tx.artifacts.last(run_id=find_run(tx, id).id, hash=hash):
            return artifact.name, bytes(tx.blobs.get(hash=hash).content)
        raise NotThere(f"run {id} has no artifact with this hash; list its artifacts")

    name, content = await call.backend.read(query)
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return web.Response(body=content, headers=_DOWNLOAD_HEADERS | {"Content-Disposition": disposition})


@route("POST", "/runs/{id}/retry", "operator", shapes.Run)
async def retry_run(call: Call, id: str) -> View:
    """Carries on from the failed step, lifts a pause, or cuts a back-off short."""
    return await shown(call, await call.backend.engine.control.retry(id, call.person))


@route("POST", "/runs/{id}/skip", "operator", shapes.Run)
async def skip_step(call: Call, id: str) -> View:
    """Carries on without the failed step."""
    return await shown(call, await call.backend.engine.control.skip(id, call.person))


@route("POST", "/runs/{id}/cancel", "operator", shapes.Run)
async def cancel_run(call: Call, id: str) -> View:
    """Cancels a run. Its children go on."""
    return await shown(call, await call.backend.engine.control.cancel(id, call.person))


@route("POST", "/runs/{id}/signals/{name}", "operator", shapes.Event)
async def signal_run(call: Call, id: str, name: str, body: SignalPayload) -> View:
    """Sends a run the event `signal:NAME`."""
    return event_view(await call.backend.engine.control.signal(id, name, body.root, call.person))
