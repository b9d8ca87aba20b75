"""The definitions in force, and starting runs of them."""

from dataclasses import asdict
from typing import Any

import structlog
from pydantic import Field

from orchestrator.engine.definitions import Entry
from orchestrator.engine.views import View, moment
from orchestrator.sdk import Model
from orchestrator.store import listings
from orchestrator.web.api import shapes
from orchestrator.web.api.routes import Call, Routes
from orchestrator.web.api.runs import shown
from orchestrator.web.api.shapes import Items

log = structlog.get_logger()
route = Routes()


class Start(Model):
    inputs: dict[str, Any] = Field(default_factory=dict)
    """Values for the workflow's declared `inputs`."""


def _summary(entry: Entry, counts: list[tuple[str, str, int]]) -> View:
    workflow = entry.workflow
    return {
        "name": workflow.name,
        "description": workflow.description,
        "version": workflow.version,
        "hash": workflow.hash,
        "file": workflow.file,
        "mode": entry.mode,
        "stale": entry.stale,
        "liveRuns": {status: count for name, status, count in counts if name == workflow.name},
    }


@route("GET", "/workflows", "viewer", shapes.Workflows)
async def list_workflows(call: Call) -> View:
    """Lists the workflows, and the files that did not load."""
    roster = await call.backend.roster()
    counts, skipped = await call.backend.read(
        lambda tx: (listings.live_run_counts(tx), tx.fact("skipped", []))
    )
    items = [_summary(entry, counts) for _, entry in sorted(roster.entries.items())]
    return {"items": items, "next": None, "skipped": skipped}


@route("GET", "/workflows/{name}", "viewer", shapes.WorkflowInFull)
async def show_workflow(call: Call, name: str) -> View:
    """Shows a workflow with its inputs, vars, graph and source."""
    entry = (await call.backend.roster()).entry(name)
    workflow = entry.workflow
    return _summary(entry, await call.backend.read(listings.live_run_counts)) | {
        "states": list(workflow.states),
        "events": sorted({event for rule in workflow.rules for event in rule.events}),
        "actions": sorted(workflow.actions_used),
        "inputs": {name: asdict(spec) for name, spec in workflow.inputs.specs.items()},
        "vars": dict(workflow.vars),
        "graph": workflow.machine.mermaid(),
        "source": workflow.source,
    }


@route("GET", "/workflows/{name}/history", "viewer", Items[shapes.Version])
async def show_history(call: Call, name: str) -> View:
    """Lists the versions of a workflow that have been in force, newest first."""
    roster = await call.backend.roster()
    versions = await call.backend.read(lambda tx: listings.versions(tx, name))
    current = roster.entry(name).workflow.hash if name in roster.entries or not versions else ""
    items = [
        {"hash": digest, "activatedAt": moment(at), "current": digest == current, "liveRuns": live}
        for digest, at, live in versions
    ]
    return {"items": items, "next": None}


@route("POST", "/workflows/{name}/start", "operator", shapes.Run, status=201)
async def start_workflow(call: Call, name: str, body: Start) -> View:
    """Starts a run."""
    return await shown(call, await call.backend.engine.control.start(name, body.inputs, call.person))


@route("POST", "/workflows/{name}/enable", "admin", shapes.Workflow)
async def enable_workflow(call: Call, name: str) -> View:
    """Lets a workflow start runs again."""
    return await _switch(call, name, enabled=True)


@route("POST", "/workflows/{name}/disable", "admin", shapes.Workflow)
async def disable_workflow(call: Call, name: str) -> View:
    """Stops a workflow from starting runs. Its live runs carry on."""
    return await _switch(call, name, enabled=False)


async def _switch(call: Call, name: str, enabled: bool) -> View:
    await call.backend.engine.control.set_enabled(name, enabled)
    log.info("workflow enabled" if enabled else "workflow disabled", workflow=name, by=call.person.name)
    return _summary(
        (await call.backend.roster()).entry(name), await call.backend.read(listings.live_run_counts)
    )
