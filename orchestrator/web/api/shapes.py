"""What the API answers with, as its description promises. Later versions may add fields."""

from typing import Any, Generic, Literal, TypeVar

from pydantic import ConfigDict

from orchestrator.sdk import Model
from orchestrator.store.tables import GateStatus, RunStatus

T = TypeVar("T")


class Shape(Model):
    model_config = ConfigDict(extra="allow")


class Items(Shape, Generic[T]):
    items: list[T]
    next: str | None
    """The `cursor` of the page that follows."""


class Problem(Shape):
    type: str
    title: str
    status: int
    detail: str


class Run(Shape):
    id: str
    workflow: str
    key: str
    state: str
    status: RunStatus
    parent: str | None
    vars: dict[str, Any]
    inputs: dict[str, Any]
    outputs: dict[str, Any] | None
    subject: str
    flags: dict[str, str]
    """Any of `paused`, `degraded` and `orphaned`, each with why."""
    definition: str
    created_at: str
    updated_at: str


class TimelineEntry(Shape):
    kind: str
    """`event`, which has `name`, `status` and `steps`, or the kind of a note, which has `message`."""
    at: str
    by: str


class Definition(Shape):
    workflow: str
    hash: str
    source: str
    bundle: str
    """Every file that went into it."""


class Artifact(Shape):
    name: str
    version: int
    hash: str
    size: int
    at: str


class TranscriptEntry(Shape):
    id: int
    turn: str
    at: str
    entry: dict[str, Any]


class Gate(Shape):
    run: str
    key: str
    status: GateStatus
    subject: str
    prompt: str
    quorum: int
    votes: list[dict[str, str]]
    by: str
    reason: str
    opened_at: str


class Decision(Shape):
    workflow: str
    outcome: str
    reason: str


class Event(Shape):
    id: str
    name: str
    source: str
    subject: str
    sender: str
    received_at: str
    fields: dict[str, Any]
    decisions: list[Decision]


class Delivery(Shape):
    id: str
    events: list[Event]
    """Empty while it waits to be routed."""


class Effects(Shape):
    effects: list[str]


class Workflow(Shape):
    name: str
    description: str
    version: str
    hash: str
    file: str
    mode: Literal["active", "disabled", "shadowed", "removed"]
    stale: bool
    """Its file is broken now, and this is the last good version."""
    live_runs: dict[str, int]


class SkippedFile(Shape):
    file: str
    name: str
    unavailable: bool
    """It is shipped, and needs something that is not configured."""
    problems: list[str]


class Workflows(Items[Workflow]):
    skipped: list[SkippedFile]


class WorkflowInFull(Workflow):
    states: list[str]
    events: list[str]
    actions: list[str]
    inputs: dict[str, dict[str, Any]]
    vars: dict[str, Any]
    graph: str
    """In Mermaid."""
    source: str


class Version(Shape):
    hash: str
    activated_at: str
    current: bool
    live_runs: int
