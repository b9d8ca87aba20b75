"""What a unit of work may do while it holds the store."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import bindparam, literal_column, select
from sqlmodel import col

from orchestrator.store import tables
from orchestrator.store.rows import Connection, Rows, constant
from orchestrator.store.tables import InboxRow, MailRow, PlaceRow, RunRow, TimerRow

TIMERS = "timers"
"""The mailbox that is woken when a timer is due."""


class Tx:
    """One transaction. Writers take turns, on every database, so what a unit reads stays true.

    A unit may be run again after a rollback: whatever it does outside the store goes in `afterwards`.
    """

    def __init__(self, connection: Connection, now: float) -> None:
        self.connection = connection
        self.now = now
        self.wakes: dict[str, float] = {}
        self.afterwards: list[Callable[[], object]] = []
        self.interrupts: dict[str, int] = {}
        self.memo: dict[str, Any] = {}
        """For values that many units of one transaction would each read."""
        self.deliveries = Rows(tables.DeliveryRow, connection)
        self.inbox = Rows(InboxRow, connection)
        self.events = Rows(tables.EventRow, connection)
        self.runs = Rows(RunRow, connection)
        self.mail = Rows(MailRow, connection)
        self.steps = Rows(tables.StepRow, connection)
        self.notes = Rows(tables.NoteRow, connection)
        self.correlations = Rows(tables.CorrelationRow, connection)
        self.strays = Rows(tables.StrayRow, connection)
        self.gates = Rows(tables.GateRow, connection)
        self.timers = Rows(TimerRow, connection)
        self.places = Rows(PlaceRow, connection)
        self.claims = Rows(tables.ClaimRow, connection)
        self.definitions = Rows(tables.DefinitionRow, connection)
        self.facts = Rows(tables.FactRow, connection)
        self.artifacts = Rows(tables.ArtifactRow, connection)
        self.blobs = Rows(tables.BlobRow, connection)
        self.transcripts = Rows(tables.TranscriptRow, connection)

    def wake(self, mailbox: str, at: float = 0) -> None:
        """Has a worker drain the mailbox once this commits, or at that time."""
        self.wakes[mailbox] = min(at, self.wakes.get(mailbox, at))

    def interrupt(self, run: RunRow) -> None:
        """Once this commits, stops the step of any worker that holds an older epoch of the run."""
        self.interrupts[run.id] = run.epoch

    def set_timer(self, name: str, kind: str, due: float, run_id: str = "", **data: Any) -> None:
        """Replaces any timer of the same name."""
        self.timers.put(self.timers.new(name=name, kind=kind, due=due, run_id=run_id, data=data))
        self.wake(TIMERS, due)

    def fact(self, name: str, default: Any = None) -> Any:
        row = self.facts.first(name=name)
        return default if row is None else row.value

    def set_fact(self, name: str, value: Any, run_id: str = "") -> None:
        self.facts.put(self.facts.new(name=name, run_id=run_id, at=self.now, value=value))

    def note(self, run_id: str, kind: str, message: str, by: str = "", data: Any = None) -> None:
        self.notes.insert(run_id=run_id, at=self.now, kind=kind, by=by, message=message, data=data)

    def next_timers(self) -> list[TimerRow]:
        """The hundred that are due soonest."""
        return self.timers.query(
            "next",
            lambda: select(TimerRow).order_by(col(TimerRow.due)).limit(literal_column("100")),
        )

    def lane_head(self, lane: str) -> list[InboxRow]:
        """The lane's first deliveries, less those behind a held one about the same subject."""

        def build() -> Any:
            held = self.inbox.shape.table.alias("held")
            held_subjects = select(held.c.subject).where(
                held.c.lane == bindparam("lane"), literal_column("held.held")
            )
            waiting = select(InboxRow).where(col(InboxRow.lane) == bindparam("lane"))
            free = waiting.where(col(InboxRow.subject).not_in(held_subjects))
            return free.order_by(col(InboxRow.id)).limit(literal_column("100"))

        return self.inbox.query("head", build, lane=lane)

    def queued_mail(self, run_id: str, after: int) -> list[MailRow]:
        """A page of a run's mailbox."""
        return self.mail.query(
            "queued",
            lambda: (
                select(MailRow)
                .where(col(MailRow.run_id) == bindparam("run_id"), col(MailRow.status) == constant("queued"))
                .where(col(MailRow.id) > bindparam("after"))
                .order_by(col(MailRow.id))
                .limit(literal_column("200"))
            ),
            run_id=run_id,
            after=after,
        )

    def has_live_runs(self, workflow: str) -> bool:
        return bool(
            self.runs.query("any live", lambda: _live_runs().limit(literal_column("1")), workflow=workflow)
        )

    def restartable_runs_in(self, source: str, repo_id: str) -> list[RunRow]:
        """Live and cancelled runs whose repository has this id. It scans, as renames are rare."""
        candidates = self.runs.query(
            "in repo",
            lambda: select(RunRow).where(
                col(RunRow.status) != constant("completed"),
                self.runs.shape.table.c.repo.like(bindparam("pattern")),
            ),
            pattern=f'%"id":"{repo_id}"%',
        )
        return [
            run
            for run in candidates
            if run.repo and (run.repo["source"], run.repo["id"]) == (source, repo_id)
        ]

    def mailboxes_with_work(self) -> list[str]:
        """What a scheduler wakes at start."""
        lanes = self.inbox.project("lanes", lambda: select(col(InboxRow.lane)).distinct())
        runs = self.mail.project(
            "unfinished",
            lambda: select(col(MailRow.run_id)).where(
                col(MailRow.status).in_([constant("queued"), constant("running")])
            ),
        )
        return [
            TIMERS,
            *(f"lane:{lane}" for (lane,) in lanes),
            *dict.fromkeys(f"run:{run_id}" for (run_id,) in runs),
        ]

    def select(self, statement: Any) -> list[Any]:
        """Runs a Core select that is too rare or too varied to keep compiled. JSON comes as text."""
        compiled = statement.compile(
            dialect=self.connection.dialect, compile_kwargs={"render_postcompile": True}
        )
        values = compiled.params
        return list(self.connection.query(compiled.string, [values[name] for name in compiled.positiontup]))


def _live_runs() -> Any:
    return select(RunRow).where(col(RunRow.workflow) == bindparam("workflow"), col(RunRow.ended_at).is_(None))
