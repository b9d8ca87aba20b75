"""The tables. Times are seconds since the epoch, and each unique index names the promise it keeps."""

from typing import Any, Literal

import orjson
from sqlalchemy import (
    BigInteger,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    String,
    Text,
    TypeDecorator,
    text,
)
from sqlalchemy.ext.compiler import compiles
from sqlmodel import Field, SQLModel

RunStatus = Literal["pending", "running", "waiting", "failed", "completed", "cancelled"]
MailKind = Literal["event", "create", "cancel", "restart"]
MailStatus = Literal[
    "queued", "running", "parked", "done", "failed", "ignored", "dropped", "merged", "stopped"
]
StepStatus = Literal["running", "waiting", "ready", "done", "skipped", "degraded", "failed"]
GateStatus = Literal["open", "approved", "rejected", "closed"]


class Json(TypeDecorator[Any]):
    """JSON kept as text, which both databases return byte for byte."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else orjson.dumps(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(value)


@compiles(String, "postgresql")
def _text_in_byte_order(*_: Any, **__: Any) -> str:
    """As SQLite sorts it, and faster to index than in the database's language."""
    return 'VARCHAR COLLATE "C"'


# SQLite numbers rows by itself only in a column declared exactly INTEGER.
Serial = BigInteger().with_variant(Integer(), "sqlite")


def _column(kind: Any, default: Any = ..., **options: Any) -> Any:
    return Field(default, sa_type=kind, nullable=default is None, **options)


def _serial() -> Any:
    return Field(None, sa_type=Serial, primary_key=True)


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


class DeliveryRow(SQLModel, table=True):
    """A webhook as accepted. Never updated, since that would rewrite its body."""

    __tablename__ = "deliveries"

    id: str = Field(primary_key=True)
    source: str
    kind: str
    key: str
    lane: str
    subject: str
    received_at: float = _column(Double)
    body: bytes = _column(LargeBinary)


class InboxRow(SQLModel, table=True):
    """A delivery that waits to be routed."""

    __tablename__ = "inbox"
    __table_args__ = (Index("inbox_by_lane", "lane", "id"), _partial("inbox_held", "lane", where="held"))

    id: int = _serial()
    lane: str
    delivery_id: str
    subject: str
    size: int
    held: bool = False
    tries: int = 0


class EventRow(SQLModel, table=True):
    __tablename__ = "events"
    __table_args__ = (
        Index("one_event_an_occurrence", "identity", unique=True),
        Index("events_by_name", "name", "id"),
        # Led by the id, it grows only at its end, and a search reads it in place of the wide rows.
        Index("events_with_subject", "id", "subject"),
    )

    id: str = Field(primary_key=True)
    identity: str
    name: str
    source: str = ""
    provider: str = ""
    delivery_id: str | None = Field(default=None, index=True)
    subject: str = ""
    """Its issue or pull request, as `owner/repo#7` or `owner/repo!7`."""
    time: float = _column(Double)
    received_at: float = _column(Double)
    sender: str = ""
    sender_is_bot: bool = False
    sender_actor: str = ""
    requires: str | None = None
    access: str | None = None
    """The sender's, if it mattered and the forge told."""
    roster: str = ""
    """The set of workflows that it was offered to. Those without a decision had no rule for it."""
    duplicates: int = 0
    error: str = ""
    decisions: list[dict[str, Any]] = _column(Json, [])
    repo: dict[str, str] | None = _column(Json, None)
    fields: dict[str, Any] = _column(Json, {})


class RunRow(SQLModel, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        Index("one_live_run_a_key", "workflow", "key", "holds_key", unique=True),
        Index("runs_by_workflow", "workflow", "id"),
        _partial("runs_by_parent", "parent_id", where="parent_id IS NOT NULL"),
        _partial("runs_live", "workflow", "status", where="ended_at IS NULL"),
    )

    id: str = Field(primary_key=True)
    workflow: str
    key: str | None = None
    holds_key: bool | None = Field(default=True, nullable=True)
    """Null once completed, as nulls never collide. A cancelled run keeps its key for a restart."""
    status: RunStatus = _column(Text, "pending")
    state: str
    definition: str
    """The hash under which it last ran."""
    life: int = 1
    epoch: int = 0
    """Raised by whoever takes or cancels the run. A worker holding an older one can record nothing."""
    revision: int = 0
    """Raised by every write, so that a worker need not read again a row that has not changed."""
    entry: int = 0
    """Counts entries into states, re-entries included."""
    stay: int = 0
    """Counts changes of state."""
    started: bool = False
    open_mail: int | None = _column(BigInteger, None)
    """The transition that is running or parked."""
    last_mail: int | None = _column(BigInteger, None)
    last_failed: bool = False
    degraded: bool = False
    paused: str = ""
    """Why, if it is."""
    parent_id: str | None = None
    parent_life: int = 0
    depth: int = 0
    children: int = 0
    released_by: int | None = _column(BigInteger, None)
    """The parent's transition whose wave listed it."""
    source: str = ""
    subject: str = ""
    own_repo: bool = False
    """False while `repo` is only its parent's."""
    created_at: float = _column(Double)
    updated_at: float = _column(Double)
    ended_at: float | None = _column(Double, None)
    """Null while it is live."""
    caller: dict[str, Any] | None = _column(Json, None)
    """The `mail` and `path` of the run.call step that waits for it."""
    groups: list[str] = _column(Json, [])
    repo: dict[str, str] | None = _column(Json, None)
    about: dict[str, Any] = _column(Json, {})
    spawn_vars: dict[str, Any] = _column(Json, {})
    vars: dict[str, Any] = _column(Json, {})
    inputs: dict[str, Any] = _column(Json, {})
    outputs: dict[str, Any] | None = _column(Json, None)


class MailRow(SQLModel, table=True):
    """An event in a run's mailbox, and then the record of the transition that it caused."""

    __tablename__ = "mail"
    __table_args__ = (
        Index("mail_by_run", "run_id", "status", "id"),
        Index("mail_by_event", "event_id"),
        _partial("mail_unfinished", "run_id", "status", where="status IN ('queued', 'running')"),
    )

    id: int = _serial()
    run_id: str
    life: int
    event_id: str
    name: str
    kind: MailKind = _column(Text, "event")
    status: MailStatus = _column(Text, "queued")
    reason: str = ""
    definition: str = ""
    state_from: str = ""
    state_to: str = ""
    stay: int = 0
    attempt: int = 0
    pokes: int = 0
    """Counts the times that a waiting step became ready, so that parking cannot miss one."""
    queued_at: float = _column(Double)
    started_at: float | None = _column(Double, None)
    ended_at: float | None = _column(Double, None)
    chosen: dict[str, Any] | None = _column(Json, None)
    batch: list[str] | None = _column(Json, None)
    error: dict[str, Any] | None = _column(Json, None)


class StepRow(SQLModel, table=True):
    """The journal."""

    __tablename__ = "steps"
    __table_args__ = (
        Index("one_record_a_step", "mail_id", "path", unique=True),
        Index("steps_by_fold", "mail_id", "folded_into"),
    )

    id: int = _serial()
    mail_id: int = _column(BigInteger)
    path: str
    folded_into: str = ""
    """The path of a parked loop that is past this record, and reads it again only when it ends."""
    uses: str
    step_id: str = ""
    status: StepStatus = _column(Text)
    attempt: int
    """Of the transition."""
    tries: int = 0
    """Within that attempt."""
    marker: str = ""
    intent: bool = False
    """It may have acted, and must not simply act again."""
    settles_at: float | None = _column(Double, None)
    """Until then a request of its may still land."""
    first_tried_at: float = _column(Double)
    started_at: float = _column(Double)
    failing_since: float | None = _column(Double, None)
    ended_at: float | None = _column(Double, None)
    error: dict[str, Any] | None = _column(Json, None)
    waits_for: Any = _column(Json, None)
    inputs: dict[str, Any] | None = _column(Json, None)
    outputs: dict[str, Any] | None = _column(Json, None)


class NoteRow(SQLModel, table=True):
    """A line of a timeline that is neither an event nor a step."""

    __tablename__ = "notes"

    id: int = _serial()
    run_id: str = Field(index=True)
    at: float = _column(Double)
    kind: str
    by: str = ""
    message: str
    data: dict[str, Any] | None = _column(Json, None)


class CorrelationRow(SQLModel, table=True):
    __tablename__ = "correlations"
    __table_args__ = (Index("correlations_by_ref", "name", "repo", "kind"),)

    id: int = _serial()
    run_id: str = Field(index=True)
    workflow: str
    kind: str
    repo: str
    name: str
    source: str = ""
    """The one connector that it matches, or empty for any."""
    explicit: bool = False


class StrayRow(SQLModel, table=True):
    """An event that found no run through a correlation, and that one made soon after may claim."""

    __tablename__ = "strays"
    __table_args__ = (Index("strays_by_ref", "repo", "name", "kind"),)

    id: int = _serial()
    workflow: str
    kind: str
    repo: str
    name: str
    event_id: str
    action: str
    at: float = _column(Double)


class GateRow(SQLModel, table=True):
    __tablename__ = "gates"
    __table_args__ = (
        Index("gates_by_run", "run_id", "status"),
        _partial("gates_open", "id", where="status = 'open'"),
    )

    id: str = Field(primary_key=True)
    run_id: str
    life: int
    key: str
    subject: str = ""
    status: GateStatus = _column(Text, "open")
    mail_id: int = _column(BigInteger)
    path: str
    stay: int | None = None
    """The run's stay in which it counts. Null until the transition that opened it ends."""
    opened_at: float = _column(Double)
    decided_at: float | None = _column(Double, None)
    decided_by: str = ""
    reason: str = ""
    terms: dict[str, Any] = _column(Json)
    """The inputs of its gate.await step."""
    votes: list[dict[str, Any]] = _column(Json, [])


class TimerRow(SQLModel, table=True):
    """Everything that happens at a time."""

    __tablename__ = "timers"

    name: str = Field(primary_key=True)
    kind: str
    due: float = _column(Double, index=True)
    run_id: str = Field(default="", index=True)
    data: dict[str, Any] = _column(Json, {})


class PlaceRow(SQLModel, table=True):
    """A run's place in a concurrency group. The lowest id goes first."""

    __tablename__ = "places"
    __table_args__ = (Index("places_by_group", "group", "id"),)

    id: int = _serial()
    group: str
    run_id: str = Field(index=True)


class ClaimRow(SQLModel, table=True):
    """Which of PGQueuer's jobs a mailbox with work belongs to. Empty on SQLite."""

    __tablename__ = "claims"

    mailbox: str = Field(primary_key=True)
    job: int = _column(BigInteger, index=True)
    rank: int
    wakes: int = _column(BigInteger)
    due: float | None = _column(Double, None)


class DefinitionRow(SQLModel, table=True):
    __tablename__ = "definitions"

    hash: str = Field(primary_key=True)
    workflow: str = Field(index=True)
    activated_at: float = _column(Double)
    bundle: str


class FactRow(SQLModel, table=True):
    """A small named value. One with a `run_id` goes when its run does."""

    __tablename__ = "facts"

    name: str = Field(primary_key=True)
    run_id: str = Field(default="", index=True)
    at: float = _column(Double)
    value: Any = _column(Json, None)


class ArtifactRow(SQLModel, table=True):
    __tablename__ = "artifacts"

    run_id: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    version: int = Field(primary_key=True)
    hash: str = Field(index=True)
    size: int
    at: float = _column(Double)


class BlobRow(SQLModel, table=True):
    __tablename__ = "blobs"

    hash: str = Field(primary_key=True)
    content: bytes = _column(LargeBinary)


class TranscriptRow(SQLModel, table=True):
    __tablename__ = "transcripts"
    __table_args__ = (Index("transcripts_by_run", "run_id", "id"),)

    id: int = _serial()
    run_id: str
    turn: str
    at: float = _column(Double)
    entry: dict[str, Any] = _column(Json)
