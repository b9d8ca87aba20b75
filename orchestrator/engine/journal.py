"""One transition's step records, and the only way in which its worker writes."""

import asyncio
import hashlib
import re
from collections.abc import Callable
from typing import Any, TypeVar

from orchestrator.engine import preloads
from orchestrator.engine.mailbox import Job
from orchestrator.engine.parts import Parts
from orchestrator.language.model import Step
from orchestrator.store.base import Preload
from orchestrator.store.errors import NotBegun
from orchestrator.store.tables import RunRow, StepRow
from orchestrator.store.text import storable
from orchestrator.store.transaction import Tx

T = TypeVar("T")

_PAUSE_WHILE_DOWN = 1
_ITERATION = re.compile(r"\[\d+\]")


class Superseded(Exception):
    """The run was cancelled or taken by another worker."""


class Parked(Exception):
    """A step waits. The transition is walked again when it is roused."""


class Failure(Exception):
    """A step failed. `error` is what templates and the timeline see."""

    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(error["message"])
        self.error = error


def error_of(
    step: Step, path: str, message: str, timed_out: bool = False, in_doubt: bool = False
) -> dict[str, Any]:
    return {
        "message": storable(message[:4000]),
        "step": step.id or step.uses,
        "uses": step.uses,
        "path": path,
        "place": f"{step.place.file}:{step.place.line}",
        "timedOut": timed_out,
        "inDoubt": in_doubt,
    }


class Journal:
    def __init__(self, parts: Parts, job: Job) -> None:
        self.parts = parts
        self.job = job
        self.attempt = job.mail.attempt
        self.pokes = job.mail.pokes
        self.records = {record.path: record for record in job.records}
        self._epoch = job.run.epoch
        self._committed_run = job.run
        self._begun = {path[: end.start()] for path in self.records for end in re.finditer("/", path)}

    async def commit(self, unit: Callable[[Tx], T], preload: Preload = preloads.recording) -> T:
        """Runs a unit, with `job.run` fresh, unless the run is no longer this worker's."""
        job = self.job

        def fenced(tx: Tx) -> tuple[RunRow, T] | None:
            run = tx.runs.get(id=job.run.id)
            if run.epoch != self._epoch:
                return None
            job.run = run
            return run, unit(tx)

        while True:
            try:
                result = await self.parts.store.transact(fenced, preload, self._committed_run)
                break
            except NotBegun:
                # Giving up would throw away a step's result, and leave the step in doubt.
                await asyncio.sleep(_PAUSE_WHILE_DOWN)
        if result is None:
            raise Superseded
        self._committed_run, value = result
        return value

    async def record(self, step: Step, path: str, **columns: Any) -> StepRow:
        return await self.record_with(lambda tx: self.write(tx, step, path, **columns))

    async def record_with(self, unit: Callable[[Tx], StepRow]) -> StepRow:
        """Commits a unit that ends by writing a record."""
        record = await self.commit(unit)
        self.records[record.path] = record
        await self.parts.settings.probe.recorded(self.job.run.id, record.path, record.status)
        return record

    def write(self, tx: Tx, step: Step, path: str, **columns: Any) -> StepRow:
        """Writes the step's record as changed by `columns`."""
        earlier = self.records.get(path)
        if earlier is None:
            values = {"mail_id": self.job.mail.id, "path": path, "first_tried_at": tx.now}
        else:
            values = dict(vars(earlier))
        if earlier is None or earlier.attempt != self.attempt:
            values |= {"attempt": self.attempt, "started_at": tx.now, "tries": 0, "failing_since": None}
        over = columns["status"] in ("done", "skipped", "degraded", "failed")
        values |= {"uses": step.uses, "step_id": step.id, "error": None, "ended_at": tx.now if over else None}
        return tx.steps.put(tx.steps.new(**values | columns), unique=("mail_id", "path"))

    def this_attempt(self, path: str) -> StepRow | None:
        record = self.records.get(path)
        return record if record and record.attempt == self.attempt else None

    def had_begun(self, path: str) -> bool:
        """Whether anything under this path was recorded before this walk."""
        return path in self._begun

    def marker(self, path: str) -> str:
        record = self.records.get(path)
        if record and record.marker:
            return record.marker
        return hashlib.sha256(f"{self.job.run.id} {self.job.mail.id} {path}".encode()).hexdigest()[:32]

    async def refresh(self) -> None:
        """Learns which waiting steps have been roused since the walk began."""
        mail_id, known = self.job.mail.id, self.pokes

        def read(tx: Tx) -> tuple[int, list[StepRow]]:
            pokes = tx.mail.get(id=mail_id).pokes
            return pokes, [] if pokes == known else tx.steps.all(mail_id=mail_id, status="ready")

        self.pokes, ready = await self.commit(read)
        self.records.update((record.path, record) for record in ready)

    async def fold(self, loop: str, iterations: int) -> None:
        """Leaves the records of a loop's first iterations out of later walks."""
        own = re.compile(re.escape(loop) + r"\[(\d+)\]")
        paths = [path for path in self.records if (index := own.match(path)) and int(index[1]) < iterations]
        mail_id = self.job.mail.id

        def unit(tx: Tx) -> StepRow:
            for path in paths:
                tx.steps.update_where({"mail_id": mail_id, "path": path}, folded_into=loop)
            return tx.steps.update(tx.steps.get(mail_id=mail_id, path=loop), waits_for=iterations)

        self.records[loop] = await self.commit(unit)

    async def unfold(self, loop: str) -> None:
        folded = await self.commit(lambda tx: tx.steps.all(mail_id=self.job.mail.id, folded_into=loop))
        self.records.update((record.path, record) for record in folded)

    async def inherit_intent(self, step: Step, path: str, step_keys: Callable[[], set[str]]) -> None:
        """Hands an edited step the open intent of what it was before the edit, so that it is settled."""
        if path in self.records or self.attempt == 1 or "!" in path:
            return
        for old in self.job.records:
            still_open = old.intent and self.records.get(old.path) is old
            if not still_open or old.uses != step.uses or "!" in old.path:
                continue
            same_iteration = _ITERATION.findall(old.path) == _ITERATION.findall(path)
            if same_iteration and not step_keys().issuperset(_ITERATION.sub("", old.path).split("/")):
                del self.records[old.path]
                self.records[path] = await self.commit(lambda tx, old=old: tx.steps.update(old, path=path))  # type: ignore[misc]
                return
